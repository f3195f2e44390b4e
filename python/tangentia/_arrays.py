"""From users' arrays to the library's, and points to experiment with."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core

Array: TypeAlias = NDArray[np.float64]


def plain(values: Any) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError("the array has masked entries; fill them or drop their rows")
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.double() if values.is_floating_point() else values
    return np.asarray(values.toarray() if hasattr(values, "toarray") else values)


def as_matrix(values: ArrayLike, name: str = "x") -> Array:
    """One row for each entry of the first axis. Contiguous float64 rows are not copied."""
    array = values if type(values) is np.ndarray else plain(values)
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


def point_shape(values: Any, *others: Any) -> tuple[int, ...]:
    """That of one point, if it has several axes. The `others` must not be other images."""
    shape, *rest = (
        tuple(np.shape(one))[1:] if one is not None else () for one in (values, *others)
    )
    for other in rest:
        if len(other) == len(shape) > 1 and other != shape:
            raise ValueError(f"some images have the shape {shape}, and others {other}")
    return shape if len(shape) > 1 else ()


def as_optional(values: ArrayLike | None, name: str) -> Array | None:
    return None if values is None else as_matrix(values, name)


def column_names(values: Any) -> list[Any] | None:
    """Those of a data frame."""
    if type(values) is np.ndarray:
        return None
    names = list(getattr(values, "column_names", getattr(values, "columns", ())))
    return names or None


def aligned(values: Any, like: Any, name: str) -> Any:
    """If both are data frames, the columns of `like`, by name."""
    own, wanted = column_names(values), column_names(like)
    if own is None or wanted is None or own == wanted:
        return values
    # Pandas numbers the columns that have no names.
    unnamed = [names == list(range(len(names))) for names in (own, wanted)]
    missing = [title for title in wanted if own.count(title) != 1 or wanted.count(title) != 1]
    if missing and any(unnamed):
        return values
    if missing:
        raise ValueError(f"{name} needs one column named {missing[0]!r}, like the training points")
    return values.select(wanted) if hasattr(values, "column_names") else values[wanted]


def sphere_points(
    dimension: int,
    count: int,
    seed: int = 0,
    *,
    density: Callable[[Array], ArrayLike] | None = None,
) -> Array:
    """Random points on the unit sphere in R^dimension.

    They are uniform, or drawn in proportion to `density`, which takes points as rows.
    """
    if density is None:
        return _core.sphere_points(dimension, count, seed)
    return _core.density_points(
        dimension, count, seed, lambda x: as_matrix(density(x), "the density")
    )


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
    if like is None:
        points = as_matrix(x)
        return _core.scale(points, points, scaling)
    return _core.scale(as_matrix(like, "like"), as_matrix(aligned(x, like, "x")), scaling)
