"""Kernels, spectra and the theorems."""

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, point_shape
from ._data import Data, as_points, as_test, call_on, unlabelled
from ._model import Model, Points
from ._network import Network, core_of
from ._operator import Operator
from ._progress import call
from ._results import Bounds, Spectrum, SphereSpectrum
from ._tables import takes


@takes("kernel")
def kernel(
    x: Points,
    other: Points | None = None,
    *,
    net: Network | str | None = None,
    **options: Any,
) -> Array:
    """The float64 matrix K(x_i, other_j), or the Gram matrix of `x`."""
    if isinstance(net, Model):
        data = unlabelled(net, x) if other is None else unlabelled(net, other, x)
    else:
        given: Any = x, other
        points, columns = as_points(given[0]), as_test(given[1], given[0], "other")
        if len(points) == 0:
            raise ValueError("x needs at least one row of values")
        data = Data(points) if columns is None else Data(columns, test_x=points)
        data.shape = point_shape(*given)
    return call_on(_core.kernel, net, data, **options)


@takes("spectrum")
def spectrum(x: Points | Operator, *, net: Network | str | None = None, **options: Any) -> Spectrum:
    """The leading eigenpairs of G / n. For an `Operator`, n is its size."""
    return Spectrum(**call_on(_core.spectrum, net, unlabelled(net, x), **options))


@takes("sphere_spectrum", ["ridge"])
def sphere_spectrum(
    dimension: int,
    max_frequency: int,
    *,
    net: Network | str | None = None,
    formula: Callable[[float], float] | None = None,
    **options: Any,
) -> SphereSpectrum:
    """The exact eigenvalue of each frequency on the unit sphere in R^dimension.

    `formula` is your own kernel as a function of t = x·x', in place of `net`.
    """
    options["max_frequency"] = max_frequency
    return SphereSpectrum(
        **call(_core.sphere_spectrum, core_of(net), dimension, formula, **options)
    )


@takes("bounds")
def bounds(
    x: ArrayLike, y: ArrayLike, *, net: Network | str | None = None, **options: Any
) -> Bounds:
    """What the papers' theorems guarantee. The default network is Su and Yang's."""
    data = Data(as_points(x), as_points(y, "y"))
    return Bounds(**call(_core.bounds, core_of(net, "bounds"), data, **options))
