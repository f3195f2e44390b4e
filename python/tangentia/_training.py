"""Training the real network."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, as_matrix
from ._data import as_data, as_points, as_targets, call_on
from ._model import Points
from ._network import Network, core_of
from ._progress import call
from ._results import Figure, Sweep, Training
from ._tables import takes
from ._terms import Module, Terms


@takes("train")
def train(
    x: Points | Terms,
    y: ArrayLike | None = None,
    *,
    net: Network | str | Module | None = None,
    test_x: Points | Terms | None = None,
    test_y: ArrayLike | None = None,
    classes: bool = False,
    loss_weights: Mapping[str, float] | None = None,
    **options: Any,
) -> Training:
    """Trains the real network, until the tolerance or the budget of steps.

    For a model of your own, `weights` is a dict for `load_state_dict`, or a tree like JAX's params.
    Constants of an equation that are no part of the module are in it as "constant 1" and so on.
    """
    data = as_data(net, x, y, test_x, test_y, classes, options.get("loss"), loss_weights)
    result = Training(**call_on(_core.train, net, data, **options))
    if data.adapter and result.weights:
        vars(result)["weights"] = data.adapter.unflattened(result.weights[0][0].ravel())
    return result


@takes("sweep")
def sweep(
    data: Callable[[int, int], tuple[ArrayLike, ArrayLike]],
    frequencies: Iterable[int],
    *,
    net: Network | str | None = None,
    **options: Any,
) -> Sweep:
    """Steps to the tolerance against frequency, trained and forecast, with the fitted exponents.

    `data(k, seed)` returns x and y. The default network is a two-layer one for which the theory
    holds.
    """

    def draw(k: int, seed: int) -> tuple[Array, Array]:
        x, y = data(k, seed)
        return as_points(x), as_points(y, "y")

    return Sweep(
        **call(_core.sweep, core_of(net, "sweep"), draw, frequencies=list(frequencies), **options)
    )


def experiments() -> dict[str, str]:
    """The title of each experiment of the papers, by its id."""
    return _core.experiments()


@takes("reproduce")
def reproduce(
    id: str,
    *,
    images: tuple[ArrayLike, ArrayLike, ArrayLike, ArrayLike] | None = None,
    **options: Any,
) -> Figure:
    """Runs an experiment of the papers.

    basri-1a needs `images`: the training images, their classes, the test images, and theirs.
    """
    if images is not None and id not in ("basri-1a", "all"):
        raise ValueError(f"{id} takes no images")

    def load(test: bool) -> tuple[Array, Array | None]:
        if images is None:
            raise ValueError(f"{id} needs images=(x, y, test_x, test_y)")
        target, test_target, _ = as_targets(images[1], images[3], True)
        return (as_matrix(images[2]), test_target) if test else (as_matrix(images[0]), target)

    return Figure(**call(_core.reproduce, id, load, **options))
