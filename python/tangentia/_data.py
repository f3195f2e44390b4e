"""Training and test points together, so that both mean the same."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Array, aligned, as_matrix, column_names, plain, point_shape
from ._model import Adapter, Inputs, Model, Points
from ._network import GivenNetwork, Network, core_of
from ._operator import Operator
from ._progress import call
from ._terms import Loss, are_terms, bind

_Result = TypeVar("_Result")


@dataclass
class Data:
    x: Array | None = None
    y: Array | None = None
    test_x: Array | None = None
    test_y: Array | None = None
    classes: NDArray[Any] | None = None
    notes: tuple[str, ...] = ()
    operator: Operator | None = None
    model: _core.CalledModel | None = None
    shape: tuple[int, ...] = ()  # Of an image.
    points: int = 0  # The model's first so many train.
    adapter: Adapter | None = None
    losses: Sequence[Loss] = ()  # In place of all the above. A tuning has one for each model.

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
    y: ArrayLike, test_y: ArrayLike | None, classes: bool, outputs: int = 0
) -> tuple[Array, Array | None, NDArray[Any] | None]:
    """Both targets, and the classes if they are coded one-hot: those are text, or asked for.

    For a model with so many `outputs`, whole numbers below that are their positions, as in PyTorch.
    """
    labels = y if type(y) is np.ndarray else plain(y)
    is_text = labels.dtype.kind in "USO" and isinstance(next(labels.flat, None), str | bytes)
    if not classes and not is_text:
        return as_points(y, "y"), as_test(test_y, y, "test_y"), None
    if labels.size != len(labels) or (labels != labels).any():
        raise ValueError("classes need one label for each point, and none missing")
    names = np.unique(labels)
    if labels.dtype.kind in "iu" and np.isin(names, np.arange(outputs)).all():
        names = np.arange(outputs)
    if len(names) < 2:
        raise ValueError("y has only one class; two or more are needed")

    def coded(values: NDArray[Any]) -> Array:
        matches = values.reshape(-1, 1) == names
        if not matches.any(axis=1).all():
            raise ValueError("test_y has a class that y lacks")
        return as_matrix(matches)

    return coded(labels), None if test_y is None else coded(plain(test_y)), names


def unlabelled(
    net: Network | str | None, x: Points | Operator, test_x: Points | None = None
) -> Data:
    if isinstance(x, Operator):
        return Data(operator=x)
    if not isinstance(net, Model):
        points: Any = x, test_x
        own, test = as_points(points[0]), as_test(points[1], points[0], "test_x")
        return Data(own, test_x=test, shape=point_shape(*points))
    inputs = Inputs.of(x, "x")
    model, adapter = net._bind(inputs.then(None if test_x is None else Inputs.of(test_x, "test_x")))
    return Data(model=model, points=len(inputs), adapter=adapter)


def call_on(
    function: Callable[..., _Result], net: Any, /, *arguments: Any, **options: Any
) -> _Result:
    """For the workflows that take a model of the user's own, which serves one call at a time."""
    if losses := arguments[0].losses:
        return call(function, losses[0].net, *arguments, **options)
    if not isinstance(net, Model):
        return call(function, core_of(net), *arguments, **options)
    if arguments[0].operator is not None:
        raise ValueError("net describes a network, and cannot go with an operator")
    with net._lock:
        return call(function, net._core, *arguments, **options)


def of_terms(
    models: Sequence[Any], terms: Any, test_terms: Any, weights: Any, *targets: object
) -> Data:
    if any(target is not None and target is not False for target in targets):
        raise ValueError("terms have no targets or classes; their residuals are to be zero")
    losses = [bind(model, terms, test_terms, weights) for model in models]
    if len(losses) > 1:
        losses[0].net = _core.for_own_model(f"{len(losses)} models of your own")
    return Data(adapter=losses[0].adapter, losses=losses)


def as_data(
    net: Any,
    x: Any,
    y: ArrayLike | None,
    test_x: Any,
    test_y: ArrayLike | None,
    classes: bool,
    loss: object = None,
    loss_weights: Mapping[str, float] | None = None,
) -> Data:
    if are_terms(x):
        return of_terms([net], x, test_x, loss_weights, y, test_y, classes)
    if y is None or loss_weights is not None:
        raise TypeError("points need their targets y, and only terms take loss_weights")
    if isinstance(x, Operator) and (
        test_x is not None or (test_y is not None and x._cross is None)
    ):
        raise ValueError("an Operator takes its test points as `cross`, and has no test_x")
    data = unlabelled(net, x, test_x)
    classes = classes or (loss == "cross-entropy" and np.ndim(y) == 1)
    outputs = data.adapter.output_count if data.adapter else 0
    if isinstance(net, GivenNetwork):
        outputs = len(net._settings["layers"][-1][0])
    target, test_target, names = as_targets(y, test_y, classes, outputs)
    notes: tuple[str, ...] = ()
    if target.shape[1] == 1 and (count := _core.likely_classes(target)):
        notes = (
            f"y has only {count} whole values, and is fitted as a number; "
            "classes=True makes them classes.",
        )
    data.y, data.test_y, data.classes, data.notes = target, test_target, names, notes
    return data
