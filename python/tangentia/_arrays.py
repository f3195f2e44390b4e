"""From users' arrays to the library's, and points to experiment with."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core

Array: TypeAlias = NDArray[np.float64]


def _plain(values: Any) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError("the array has masked entries; fill them or drop their rows")
    if hasattr(values, "detach"):
        values = values.detach()
        values = values.double() if values.is_floating_point() else values
    return np.asarray(values.toarray() if hasattr(values, "toarray") else values)


def as_matrix(values: ArrayLike, name: str = "x") -> Array:
    """One row for each entry of the first axis. Contiguous float64 rows are not copied."""
    array = values if type(values) is np.ndarray else _plain(values)
    if array.dtype != np.float64:
        try:
            if array.dtype.kind not in "biufO":
                raise TypeError(f"its type is {array.dtype}")
            array = array.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise TypeError(f"{name} must hold real numbers: {error}") from None
    if array.ndim != 2:
        if array.ndim == 0 or array.size == 0:
            raise ValueError(f"{name} needs at least one row of values")
        array = array.reshape(len(array), -1)
    rows, step = array.strides
    if step != 8 or rows < 8 * array.shape[1] or not array.flags.aligned:
        return np.require(array, requirements=["C", "A"])
    return array


def as_optional(values: ArrayLike | None, name: str) -> Array | None:
    return None if values is None else as_matrix(values, name)


def as_targets(
    y: ArrayLike, test_y: ArrayLike | None, classes: bool
) -> tuple[Array, Array | None, NDArray[Any] | None]:
    """Both targets, and the classes if they are coded one-hot: those are text, or asked for."""
    labels = y if type(y) is np.ndarray else _plain(y)
    if not classes and not (labels.dtype.kind in "USO" and isinstance(labels.flat[0], str | bytes)):
        return as_matrix(labels, "y"), as_optional(test_y, "test_y"), None
    if labels.size != len(labels) or (labels != labels).any():
        raise ValueError("classes need one label for each point, and none missing")
    names = np.unique(labels)

    def coded(values: NDArray[Any]) -> Array:
        matches = values.reshape(-1, 1) == names
        if not matches.any(axis=1).all():
            raise ValueError("test_y has a class that y lacks")
        return as_matrix(matches)

    return coded(labels), None if test_y is None else coded(_plain(test_y)), names


def sphere_points(dimension: int, count: int, seed: int = 0) -> Array:
    """Uniform random points on the unit sphere in R^dimension."""
    return _core.sphere_points(dimension, count, seed)


def circle_grid(count: int) -> Array:
    """Even points on the unit circle."""
    return _core.circle_grid(count)


def harmonics(x: ArrayLike, max_frequency: int) -> Array:
    """Real spherical harmonics of mean square 1: a row for each point, and columns by frequency."""
    return _core.harmonics(as_matrix(x), max_frequency)


def scale(x: ArrayLike, scaling: str = "standard", *, like: ArrayLike | None = None) -> Array:
    """Scales as the command line does: "standard", "centered" or "unit".

    The statistics are those of `like`, such as the training points, or else of `x`.
    """
    points = as_matrix(x)
    return _core.scale(points if like is None else as_matrix(like, "like"), points, scaling)
