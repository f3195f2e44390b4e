"""Training and test points together, so that both mean the same."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Array, aligned, as_matrix, column_names, plain
from ._operator import Operator


@dataclass
class Data:
    x: Array | None = None
    y: Array | None = None
    test_x: Array | None = None
    test_y: Array | None = None
    classes: NDArray[Any] | None = None
    notes: tuple[str, ...] = ()
    operator: Operator | None = None

    @property
    def size(self) -> int:
        """Of the operator."""
        if self.operator is not None and self.operator._size is not None:
            return self.operator._size
        if self.y is None:
            raise ValueError("an Operator of a function needs its size")
        return self.y.size


def as_points(values: ArrayLike, name: str = "x") -> Array:
    """The training points or their target. A data frame's row numbers are neither."""
    matrix = as_matrix(values, name)
    names = column_names(values) or []
    for column, title in enumerate(names if len(names) > 1 else []):
        if isinstance(title, str) and _core.numbers_rows(title, matrix, column):
            raise ValueError(
                f"column {title!r} of {name} numbers the rows; drop it, "
                f"or pass {name}.to_numpy() if it is data"
            )
    return matrix


def as_test(values: ArrayLike | None, like: ArrayLike, name: str) -> Array | None:
    matrix = None if values is None else as_matrix(aligned(values, like, name), name)
    if matrix is not None and len(matrix) == 0:
        raise ValueError(f"{name} needs at least one row of values")
    return matrix


def as_targets(
    y: ArrayLike, test_y: ArrayLike | None, classes: bool
) -> tuple[Array, Array | None, NDArray[Any] | None]:
    """Both targets, and the classes if they are coded one-hot: those are text, or asked for."""
    labels = y if type(y) is np.ndarray else plain(y)
    is_text = labels.dtype.kind in "USO" and isinstance(next(labels.flat, None), str | bytes)
    if not classes and not is_text:
        return as_points(y, "y"), as_test(test_y, y, "test_y"), None
    if labels.size != len(labels) or (labels != labels).any():
        raise ValueError("classes need one label for each point, and none missing")
    names = np.unique(labels)
    if len(names) < 2:
        raise ValueError("y has only one class; two or more are needed")

    def coded(values: NDArray[Any]) -> Array:
        matches = values.reshape(-1, 1) == names
        if not matches.any(axis=1).all():
            raise ValueError("test_y has a class that y lacks")
        return as_matrix(matches)

    return coded(labels), None if test_y is None else coded(plain(test_y)), names


def as_data(
    x: ArrayLike | Operator,
    y: ArrayLike,
    test_x: ArrayLike | None,
    test_y: ArrayLike | None,
    classes: bool,
) -> Data:
    target, test_target, names = as_targets(y, test_y, classes)
    notes: tuple[str, ...] = ()
    if target.shape[1] == 1 and (count := _core.likely_classes(target)):
        notes = (
            f"y has only {count} whole values, and is fitted as a number; "
            "classes=True makes them classes.",
        )
    if isinstance(x, Operator):
        if test_x is not None or (test_y is not None and x._cross is None):
            raise ValueError("an Operator takes its test points as `cross`, and has no test_x")
        return Data(None, target, None, test_target, names, notes, x)
    return Data(as_points(x), target, as_test(test_x, x, "test_x"), test_target, names, notes)
