"""Forecasts, predictions and tuning."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, as_matrix, as_optional
from ._data import Data, as_data
from ._network import Network, core_of
from ._progress import call
from ._results import Candidate, Forecast, Prediction, Training, Tuning


def forecast(
    x: ArrayLike,
    y: ArrayLike,
    *,
    net: Network | str | None = None,
    test_x: ArrayLike | None = None,
    test_y: ArrayLike | None = None,
    classes: bool = False,
    **options: Any,
) -> Forecast:
    """How full-batch gradient descent will train the network on the rows of `x`.

    Nothing is scaled. Text labels are coded one-hot, as are numbers with `classes=True`. With
    `kernel="precomputed"`, `x` is your own Gram matrix.

    Options: learning_rate (half the stable limit), steps (1e6), tolerance (0.05), at, loss,
    momentum, accuracy (1e-3), kernel, normalize, ridge, precision, max_products, trust (True),
    snapshots (steps at which to sample the function), and verify (also train the real network).

    After Ctrl-C, the KeyboardInterrupt has what was finished, if anything, as its `forecast`.
    """
    data = as_data(x, y, test_x, test_y, classes)
    try:
        fields = call(
            _core.forecast, core_of(net), data.x, data.y, data.test_x, data.test_y, **options
        )
    except BaseException as error:
        if isinstance(known := vars(error).get("forecast"), dict):
            vars(error)["forecast"] = _forecast_of(known, data)
        raise
    return _forecast_of(fields, data)


def _forecast_of(fields: dict[str, Any], data: Data) -> Forecast:
    if "trained" in fields:
        fields["trained"] = Training(**fields["trained"])
    return Forecast(**fields, notes=data.notes)


def forecast_operator(
    gram: Any, y: ArrayLike, *, initial_outputs: ArrayLike | None = None, **options: Any
) -> Forecast:
    """The forecast for any model, from its tangent Gram matrix G.

    `gram` is a matrix, a SciPy LinearOperator, or a function from a vector v to G v. With n points
    and C outputs, G is n x n, or nC x nC with the outputs of one point adjacent; a function gets
    vectors of length nC. `initial_outputs` are the model's before training, zero by default. The
    options are those of `forecast` for the dynamics, and for a matrix the ridge. Values that come from
    float32 are taken to have its rounding.
    """
    target = as_matrix(y, "y")
    start = as_optional(initial_outputs, "initial_outputs")
    if not callable(gram):
        return Forecast(
            **call(_core.forecast_matrix, as_matrix(gram, "gram"), target, start, **options)
        )
    is_operator = hasattr(gram, "matmat")

    def multiply(rows: Array) -> Array:
        if is_operator:
            products = as_matrix(gram.matmat(rows.T).T, "the product")
        else:
            products = np.stack([as_matrix(gram(row), "the product").ravel() for row in rows])
        if not np.isfinite(products).all():
            raise ValueError("the product of the Gram matrix is not finite")
        return products

    size = gram.shape[0] if is_operator else target.size
    float32 = getattr(gram, "dtype", None) == np.float32
    return Forecast(
        **call(_core.forecast_operator, multiply, size, bool(float32), target, start, **options)
    )


def forecast_sphere(
    dimension: int,
    target: Callable[[Array], ArrayLike],
    *,
    net: Network | str | None = None,
    **options: Any,
) -> Forecast:
    """The forecast for infinitely many uniform points on the unit sphere in R^dimension.

    `target` takes points as rows, and returns their values. The options are those of `forecast`.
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


def predict(
    x: ArrayLike,
    y: ArrayLike,
    test_x: ArrayLike,
    *,
    net: Network | str | None = None,
    classes: bool = False,
    **options: Any,
) -> Prediction:
    """The linearised network's outputs at `test_x`, after `steps` or else at convergence.

    Options: steps, learning_rate, loss, momentum, accuracy, kernel, normalize, ridge, dense_limit,
    and variance: that of a Gaussian process with this kernel, given the training points and without
    the ridge's noise. With kernel="nngp" it is the Bayesian network's posterior variance. It is never the
    spread of networks that gradient descent trains.
    """
    data = as_data(x, y, test_x, None, classes)
    fields = call(_core.predict, core_of(net), data.x, data.y, data.test_x, **options)
    result = Prediction(**fields, notes=data.notes)
    if data.classes is not None:
        result.classes = data.classes[result.predictions.argmax(axis=1)]
    elif np.ndim(y) == 1:
        result.predictions = result.predictions[:, 0]
    return result


def tune(
    x: ArrayLike,
    y: ArrayLike,
    test_x: ArrayLike,
    test_y: ArrayLike,
    candidates: dict[str, Sequence[Any]],
    *,
    net: Network | str | None = None,
    classes: bool = False,
    **options: Any,
) -> Tuning:
    """Ranks settings of `net` by their forecast test residual within `steps`.

    `candidates` lists the values of each setting, such as {"fourier_scale": [1, 3, 10]}, and every
    combination runs at its own stable rate. The options are those of `forecast`, but for the tolerance.
    """
    base = net if isinstance(net, Network) else Network(net)
    settings = [
        dict(zip(candidates, values, strict=True))
        for values in itertools.product(*candidates.values())
    ]
    if not settings or "net" in candidates:
        raise ValueError("candidates must list at least one value for each setting of one family")
    labels = [", ".join(f"{name}={value}" for name, value in one.items()) for one in settings]
    nets = [core_of(base.replace(**one)) for one in settings]
    data = as_data(x, y, test_x, test_y, classes)
    fields = call(_core.tune, nets, labels, data.x, data.y, data.test_x, data.test_y, **options)
    fields["candidates"] = [
        Candidate(settings=settings[i], **own) for i, own in fields["candidates"]
    ]
    return Tuning(**fields, notes=data.notes)
