"""A model that is known by its tangent Gram matrix."""

from functools import partial
from operator import index
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, as_matrix, as_optional


def _products(operator: Any, name: str, rows: Array) -> Array:
    shape = getattr(operator, "shape", None)
    if shape is not None and shape[1] != rows.shape[1]:
        raise ValueError(f"{name} has {shape[1]} columns, but needs {rows.shape[1]}")
    if callable(operator) and not hasattr(operator, "matmat"):
        products = np.stack([as_matrix(operator(row), "the product").ravel() for row in rows])
    else:
        products = as_matrix(
            (operator.matmat(rows.T) if callable(operator) else operator @ rows.T).T, "the product"
        )
    if not np.isfinite(products).all():
        raise ValueError(f"the product of {name} is not finite")
    return products


class Operator:
    """Any model's tangent Gram matrix G. `forecast`, `predict` and `spectrum` take it as `x`.

    `gram` is a matrix, a SciPy LinearOperator, or a function from a vector v to G v. With n points
    and C outputs, G is n x n, or nC x nC with the outputs of one point adjacent. A function gets
    vectors of length `size`, which is nC by default. Values that come from float32 are taken to
    have its rounding.

    `cross` is the kernel of the test points against the training points, in any of the three forms.
    The initial outputs are the model's before training, and zero by default. With `cross`, give
    both kinds or neither.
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
        if cross is None and test_initial_outputs is not None:
            raise ValueError("test_initial_outputs needs cross")
        self._matrix = None if callable(gram) else as_matrix(gram, "gram")
        self._multiply = partial(_products, gram, "the Gram matrix") if callable(gram) else None
        if cross is not None:
            cross = partial(
                _products, cross if callable(cross) else as_matrix(cross, "cross"), "cross"
            )
        self._cross = cross
        self._float32 = bool(getattr(gram, "dtype", None) == np.float32)
        own = getattr(gram if callable(gram) else self._matrix, "shape", [size])[0]
        if size not in (None, own):
            raise ValueError(f"size is {size}, but the Gram matrix has {own} rows")
        self._size = None if own is None else index(own)
        self._initial_outputs = as_optional(initial_outputs, "initial_outputs")
        self._test_initial_outputs = as_optional(test_initial_outputs, "test_initial_outputs")
