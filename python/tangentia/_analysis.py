"""Kernels, spectra and the theorems."""

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array
from ._data import as_points, as_test
from ._network import Network, core_of
from ._progress import call
from ._results import Bounds, Spectrum, SphereSpectrum


def kernel(
    x: ArrayLike,
    other: ArrayLike | None = None,
    *,
    net: Network | str | None = None,
    **options: Any,
) -> Array:
    """The float64 matrix K(x_i, other_j), or the Gram matrix of `x`.

    Options: kernel ("ntk", "nngp" or "finite"), normalize, ridge, and outputs (of a finite kernel).
    """
    matrix: Array = call(
        _core.kernel, core_of(net), as_points(x), as_test(other, x, "other"), **options
    )["matrix"]
    return matrix


def spectrum(x: ArrayLike, *, net: Network | str | None = None, **options: Any) -> Spectrum:
    """The leading eigenpairs of G / n. Options: top (10), dense_limit, kernel, normalize, ridge."""
    return Spectrum(**call(_core.spectrum, core_of(net), as_points(x), **options))


def sphere_spectrum(
    dimension: int,
    max_frequency: int,
    *,
    net: Network | str | None = None,
    formula: Callable[[float], float] | None = None,
    **options: Any,
) -> SphereSpectrum:
    """The exact eigenvalue of each frequency on the unit sphere in R^dimension.

    `formula` is your own kernel as a function of t = x·x', in place of `net`. Options: kernel and
    normalize.
    """
    if formula is not None and (net is not None or options):
        raise ValueError("a formula takes the place of the network and its options")
    return SphereSpectrum(
        **call(_core.sphere_spectrum, core_of(net), formula, dimension, max_frequency, **options)
    )


def bounds(
    x: ArrayLike, y: ArrayLike, *, net: Network | str | None = None, **options: Any
) -> Bounds:
    """What the papers' theorems guarantee. The default network is Su and Yang's.

    Options: delta, degree (on a sphere) or top, learning_rate, steps, tolerance, dense_limit, and
    samples (the theorems' n, if it is larger than that of `x`).
    """
    return Bounds(
        **call(_core.bounds, core_of(net, "bounds"), as_points(x), as_points(y, "y"), **options)
    )
