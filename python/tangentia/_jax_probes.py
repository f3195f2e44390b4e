"""Random probes of the traces of a JAX function's residuals."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from ._arrays import Array


class Probes:
    def __init__(self, function: Callable[..., Any]) -> None:
        def squared_gradient(name: str, signs: Any, params: Any, arguments: Sequence[Any]) -> Any:
            found = jax.grad(lambda own: function(own, *arguments)[name].ravel() @ signs)(params)
            return sum(jnp.vdot(part, part) for part in jax.tree.leaves(found))

        self.function = function
        self.jitted = jax.jit(function)
        self.squared_gradient = jax.jit(squared_gradient, static_argnums=0)

    def at(
        self, params: Any, arguments: Sequence[Any]
    ) -> tuple[dict[str, int], Callable[[str, Array], float]]:
        shapes = self.jitted.eval_shape(params, *arguments)
        sizes = {name: shape.size for name, shape in shapes.items()}
        return sizes, lambda name, signs: float(
            self.squared_gradient(name, signs, params, arguments)
        )
