"""Forecasts, predictions and tuning."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, as_matrix
from ._data import as_data, call_on, of_terms
from ._model import Points
from ._network import Network, core_of
from ._operator import Operator
from ._progress import call
from ._results import Forecast, Prediction, Tuning
from ._tables import takes
from ._terms import Module, Terms, are_terms, is_module


@takes("forecast")
def forecast(
    x: Points | Operator | Terms,
    y: ArrayLike | None = None,
    *,
    net: Network | str | Module | None = None,
    test_x: Points | Terms | None = None,
    test_y: ArrayLike | None = None,
    classes: bool = False,
    loss_weights: Mapping[str, float] | None = None,
    **options: Any,
) -> Forecast:
    """How gradient descent will train the network on the rows of `x`.

    Nothing is scaled. Text labels are coded one-hot, as are numbers with `classes=True`. With
    `kernel="precomputed"`, `x` is your own Gram matrix. `x` may also be the terms of a loss, as
    `balance` takes them, with their model as `net`.

    After Ctrl-C, the KeyboardInterrupt has what was finished, if anything, as its `forecast`.
    """
    data = as_data(net, x, y, test_x, test_y, classes, options.get("loss"), loss_weights)
    try:
        return Forecast(**call_on(_core.forecast, net, data, **options))
    except BaseException as error:
        if isinstance(known := vars(error).get("forecast"), dict):
            vars(error)["forecast"] = Forecast(**known)
        raise


@takes(
    "forecast",
    [
        "kernel",
        "normalize",
        "trust",
        "effort",
        "repeats",
        "verify",
        "max_frequency",
        "optimizer",
        "weight_decay",
    ],
)
def forecast_operator(
    gram: Any, y: ArrayLike, *, initial_outputs: ArrayLike | None = None, **options: Any
) -> Forecast:
    """The linearised model's forecast, from its tangent Gram matrix as `Operator` describes it.

    The model itself can train far faster or slower. `from_torch` and `from_jax` answer for it.
    """
    return forecast(Operator(gram, initial_outputs=initial_outputs), y, **options)


@takes(
    "forecast",
    [
        "verify",
        "precision",
        "max_products",
        "snapshots",
        "trust",
        "effort",
        "repeats",
        "ridge",
        "optimizer",
        "batch_size",
        "weight_decay",
        "schedule",
        "warmup",
        "target_loss",
    ],
)
def forecast_sphere(
    dimension: int,
    target: Callable[[Array], ArrayLike],
    *,
    net: Network | str | None = None,
    **options: Any,
) -> Forecast:
    """The forecast for infinitely many uniform points on the unit sphere in R^dimension.

    `target` takes points as rows, and returns their values.
    """
    return Forecast(
        **call(
            _core.forecast_sphere,
            core_of(net),
            dimension,
            lambda x: as_matrix(target(x), "the target"),
            **options,
        )
    )


@takes("predict")
def predict(
    x: Points | Operator,
    y: ArrayLike,
    test_x: Points | None = None,
    *,
    net: Network | str | None = None,
    test_y: ArrayLike | None = None,
    classes: bool = False,
    **options: Any,
) -> Prediction:
    """The linearised network's outputs at `test_x`, after `steps` or else at convergence.

    Without test points, it predicts the training points. `test_y` adds the error or the accuracy.

    The variance is that of a Gaussian process with this kernel, given the training points and
    without the ridge's noise. With kernel="nngp" it is the Bayesian network's posterior variance.
    It is never the spread of networks that gradient descent trains.
    """
    if are_terms(x):
        raise TypeError("terms have no outputs to predict; forecast, train and tune take them")
    data = as_data(net, x, y, test_x, test_y, classes, options.get("loss"))
    options["variance"] = options.get("variance") or False
    fields = call_on(_core.predict, net, data, **options)
    if data.classes is not None:
        fields["classes"] = data.classes[fields["predictions"].argmax(axis=1)]
    elif np.ndim(y) == 1:
        fields["predictions"] = fields["predictions"][:, 0]
    return Prediction(**fields)


@takes("tune")
def tune(
    x: Points | Terms,
    y: ArrayLike | None = None,
    test_x: Points | Terms | None = None,
    test_y: ArrayLike | None = None,
    candidates: Mapping[str, Iterable[Any]] | None = None,
    *,
    net: Network | str | Module | None = None,
    classes: bool = False,
    loss_weights: Mapping[str, float] | None = None,
    learning_rate: float | Iterable[float] | None = None,
    batch_size: int | Iterable[int] | None = None,
    **options: Any,
) -> Tuning:
    """Ranks settings of `net` by their forecast test residual within `steps`.

    `candidates` lists the values of each setting, such as {"fourier_scale": [1, 3, 10]}.
    `learning_rate` and `batch_size` may be lists too. By default every combination runs at its own
    stable rate. With None for the test points, it ranks by the fit of the training points.

    With the terms of a loss, `net` may be a function that makes a model from such settings.
    """
    candidates = candidates or {}
    given: dict[str, Any] = {"learning_rate": learning_rate, "batch_size": batch_size}
    for name, value in given.items():
        if np.iterable(value) and name not in candidates:
            candidates = {**candidates, name: value}
        else:
            options[name] = value
    listed = {str(name): list(values) for name, values in candidates.items()}
    if are_terms(x) and callable(net) and not is_module(net):
        own = {name: values for name, values in listed.items() if name not in given}
        training = {name: values for name, values in listed.items() if name in given}
        settings = _combinations(own)
        if not settings:
            raise ValueError("each setting needs at least one candidate")
        data = of_terms(
            [net(**one) for one in settings], x, test_x, loss_weights, y, test_y, classes
        )
        labels = [", ".join(f"{name}={value}" for name, value in one.items()) for one in settings]
        listed, passed = own | training, {"model": labels} | training
    else:
        data = as_data(net, x, y, test_x, test_y, classes, options.get("loss"), loss_weights)
        passed = listed
    fields = call_on(_core.tune, net, data, passed, **options)
    # The caller's own objects, in place of the library's copies.
    combinations = _combinations(listed)
    for one in fields["candidates"]:
        one["settings"] = combinations[one["position"]]
    return Tuning(**fields)


def _combinations(listed: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(listed, one, strict=True)) for one in itertools.product(*listed.values())]
