"""The residuals of a JAX function at single points, which may take its derivatives."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ._arrays import Array
from ._jax_model import Compiled, JaxAdapter
from ._model import Inputs
from ._terms import Residual, Term


class JaxResiduals:
    def __init__(self, model: Any) -> None:
        self.model = model
        self.description: str = model._core.description

    def _batched(self, function: Residual, factor: int = 1) -> Callable[[Any, Any], Any]:
        def apply(params: Any, points: Any) -> Any:
            def u(x: Any) -> Any:
                return factor * self.model._apply(params, x.reshape(1, -1)).reshape(-1)

            def components(x: Any) -> Any:
                return jnp.concatenate(list(map(jnp.ravel, jax.tree.leaves(function(u, x)))))

            vars(u)["params"] = params
            return jax.vmap(components)(points)

        return apply

    def _points(self, term: Term) -> Any:
        return term[1].astype(self.model._flat.dtype)

    def adapter(self, term: Term) -> JaxAdapter:
        points = self._points(term)
        form = Inputs([points[:1]])
        compiled = Compiled(self._batched(term[0]), self.model._params, form, by_layers=False)
        return JaxAdapter(compiled, self.model._flat, [points])

    def blank(self, term: Term) -> Array:
        found = jax.jit(self._batched(term[0], 0))(self.model._params, self._points(term))
        return np.array(found, np.float64)
