"""From a JAX function to a model."""

from collections.abc import Callable
from typing import Any

from ._network import Network


def from_jax(apply: Callable[[Any, Any], Any], params: Any) -> Network:
    """Any function `apply(params, batch)` that gives a row of outputs for each point of the batch.

    Every array in the tree `params` is trained; close over those that are not. The loss is the mean
    squared error unless you choose another.
    """
    from ._jax_model import JaxModel

    return JaxModel(apply, params)
