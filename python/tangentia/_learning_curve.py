"""The test residual against the number of points."""

from collections.abc import Callable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, as_matrix, plain
from ._data import as_data, call_on
from ._model import Inputs, Model, Points, are_arrays
from ._network import Network, core_of
from ._operator import Operator
from ._progress import call
from ._results import LearningCurve
from ._tables import takes
from ._terms import are_terms


def _rows_of(values: Any, rows: list[int]) -> Any:
    if isinstance(values, Mapping):
        return {name: _rows_of(part, rows) for name, part in values.items()}
    if are_arrays(values):
        return tuple(_rows_of(part, rows) for part in values)
    return values.iloc[rows] if hasattr(values, "iloc") else plain(values)[rows]


@takes("learning_curve")
def learning_curve(
    x: Points | Operator,
    y: ArrayLike,
    *,
    net: Network | str | None = None,
    test_x: Points | None = None,
    test_y: ArrayLike | None = None,
    classes: bool = False,
    **options: Any,
) -> LearningCurve:
    """The linearised network's test residual with fewer points than those at hand, and with more.

    Without test points, a fifth of the rows are held out at random.
    """
    if are_terms(x):
        raise TypeError("terms have no learning curve; forecast, train and tune take them")
    is_given = isinstance(x, Operator) or options.get("kernel") == "precomputed"
    if test_x is None and test_y is None and not is_given:
        points: Any = x
        count = len(Inputs.of(points, "x") if isinstance(net, Model) else as_matrix(points))
        if count != len(plain(y)):
            raise ValueError(f"the target has {len(plain(y))} rows but there are {count} points")
        kept, held = _core.hold_out(count)
        x, test_x = _rows_of(x, kept), _rows_of(x, held)
        y, test_y = _rows_of(y, kept), _rows_of(y, held)
    data = as_data(net, x, y, test_x, test_y, classes)
    return LearningCurve(**call_on(_core.learning_curve, net, data, **options))


@takes("learning_curve")
def learning_curve_sphere(
    dimension: int,
    target: Callable[[Array], ArrayLike],
    *,
    net: Network | str | None = None,
    label_noise: float = 0,
    **options: Any,
) -> LearningCurve:
    """The same for uniform points on the unit sphere in R^dimension, from its exact spectrum.

    `target` takes points as rows, and returns their values. `label_noise` is the standard deviation
    of noise on the training target.
    """

    def values(x: Array) -> Array:
        return as_matrix(target(x), "the target")

    return LearningCurve(
        **call(_core.learning_curve_sphere, core_of(net), dimension, values, label_noise, **options)
    )
