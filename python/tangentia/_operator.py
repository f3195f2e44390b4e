"""A model that is known by its tangent Gram matrix."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, as_matrix, as_optional


def _on_rows(operator: Any, name: str) -> Callable[[Array], Array]:
    matrix = None if callable(operator) else as_matrix(operator, name)

    def multiply(rows: Array) -> Array:
        shape = getattr(operator if matrix is None else matrix, "shape", None)
        if shape is not None and shape[1] != rows.shape[1]:
            raise ValueError(f"{name} has {shape[1]} columns, but needs {rows.shape[1]}")
        if matrix is not None:
            products = rows @ matrix.T
        elif hasattr(operator, "matmat"):
            products = as_matrix(operator.matmat(rows.T).T, "the product")
        else:
            products = np.stack([as_matrix(operator(row), "the product").ravel() for row in rows])
        if not np.isfinite(products).all():
            raise ValueError(f"the product of {name} is not finite")
        return products

    return multiply


class Operator:
    """Any model's tangent Gram matrix G. `forecast`, `predict` and `spectrum` take it as `x`.

    `gram` is a matrix, a SciPy LinearOperator, or a function from a vector v to G v. With n points
    and C outputs, G is n x n, or nC x nC with the outputs of one point adjacent. A function gets
    vectors of length `size`, which is nC by default. Values that come from float32 are taken to
    have its rounding.

    `cross` is the kernel of the test points against the training points, in any of the three forms.
    The initial outputs are the model's before training, and zero by default.
    """

    def __init__(
        self,
        gram: Any,
        *,
        cross: Any = None,
        initial_outputs: ArrayLike | None = None,
        test_initial_outputs: ArrayLike | None = None,
        size: int | None = None,
    ) -> None:
        self._matrix = None if callable(gram) else as_matrix(gram, "gram")
        self._multiply = _on_rows(gram, "the Gram matrix") if callable(gram) else None
        self._cross = None if cross is None else _on_rows(cross, "cross")
        self._float32 = bool(getattr(gram, "dtype", None) == np.float32)
        self._size: int | None = getattr(gram if callable(gram) else self._matrix, "shape", [size])[
            0
        ]
        self._initial_outputs = as_optional(initial_outputs, "initial_outputs")
        self._test_initial_outputs = as_optional(test_initial_outputs, "test_initial_outputs")
