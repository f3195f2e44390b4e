"""Evaluates and differentiates a JAX function."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree

from ._arrays import Array
from ._jax_factors import Factoring
from ._model import Adapter, Factor, Inputs, Model, Pull, Rows, chunk_for, is_within_rounding


def _as_array(values: Any) -> Array:
    return np.array(values, dtype=np.float64, order="C")


class JaxModel(Model):
    def __init__(self, apply: Callable[[Any, Any], Any], params: Any) -> None:
        self._apply = apply
        self._params = jax.tree.map(jnp.array, params)
        leaves = jax.tree.leaves(self._params)
        if not leaves or not all(jnp.issubdtype(leaf.dtype, jnp.floating) for leaf in leaves):
            raise ValueError("params must be a tree of real arrays; close over anything else")
        self._flat = ravel_pytree(self._params)[0]
        if self._flat.dtype.itemsize < 4:
            raise ValueError("params have too few digits for a kernel; make them float32")
        self._compiled: dict[str, Compiled] = {}
        super().__init__(f"your JAX function, with {self._flat.size:,} trained weights")

    def _adapter(self, inputs: Inputs) -> Adapter:
        dtype = self._flat.dtype
        arrays = [part.astype(dtype) if part.dtype.kind == "f" else part for part in inputs.arrays]
        form = Inputs([part[:1].copy() for part in arrays], inputs.keys, inputs.is_tuple)
        if (key := form.layout()) not in self._compiled:
            self._compiled[key] = Compiled(self._apply, self._params, form)
        return JaxAdapter(self._compiled[key], self._flat, arrays)


class Compiled:
    """The jitted functions for points like the one in `inputs`."""

    def __init__(
        self, apply: Callable[[Any, Any], Any], params: Any, inputs: Inputs, by_layers: bool = True
    ) -> None:
        self.unravel = unravel = ravel_pytree(params)[1]

        def rows_of(tree: Any, parts: Sequence[Any]) -> Any:
            found = apply(tree, inputs.packed(parts))
            count = len(parts[0])
            if not isinstance(found, jax.Array) or (count > 1 and found.shape[:1] != (count,)):
                raise ValueError("apply must return an array with a row for each point")
            return found.reshape(count, -1)

        def on(parts: Sequence[Any]) -> Callable[[Any], Any]:
            return lambda weights: rows_of(unravel(weights), parts)

        self.outputs = jax.jit(lambda weights, parts: on(parts)(weights))
        self.vjp = jax.jit(lambda weights, parts: jax.vjp(on(parts), weights))
        self.pull = jax.jit(lambda pull_back, slopes: pull_back(slopes)[0])
        self.push = jax.jit(lambda w, parts, direction: jax.jvp(on(parts), (w,), (direction,))[1])
        self.factoring = Factoring(rows_of, params, [part[0] for part in inputs.arrays], by_layers)


class JaxAdapter:
    def __init__(self, compiled: Compiled, weights: Any, arrays: Sequence[Any]) -> None:
        self.compiled = compiled
        self.weights = weights
        self.arrays = arrays
        self.points = len(arrays[0])
        self.is_float64 = bool(weights.dtype == np.float64)
        self.initial = _as_array(weights)
        self.chunk = chunk_for(compiled.factoring.pass_bytes)
        self.factor_bytes = compiled.factoring.point_bytes

        probe: Rows = np.arange(3) % self.points
        outputs = self.outputs(probe)
        if not np.isfinite(outputs).all():
            raise ValueError("the model's outputs are not finite")
        alone = np.array([self.outputs(probe[[i, i, i]])[i - 1] for i in range(3)])
        if not is_within_rounding(outputs, alone, self.is_float64):
            raise ValueError(
                "the model's output for a point depends on its batch, as with batch statistics or "
                "dropout; use running statistics and turn dropout off"
            )
        self.output_count = outputs.shape[1]

    def _parts(self, rows: Rows) -> list[Any]:
        return [part[rows] for part in self.arrays]

    def _own(self, values: Array) -> Any:
        return jnp.asarray(values.astype(self.weights.dtype))

    def unflattened(self, weights: Array) -> Any:
        return self.compiled.unravel(self._own(weights))

    def load(self, weights: Array) -> None:
        self.weights = self._own(weights)

    def outputs(self, rows: Rows) -> Array:
        return _as_array(self.compiled.outputs(self.weights, self._parts(rows)))

    def linearize(self, rows: Rows) -> tuple[Array, Pull]:
        outputs, pull_back = self.compiled.vjp(self.weights, self._parts(rows))

        def pull(slopes: Array, gradient: Array) -> None:
            gradient[:] = self.compiled.pull(pull_back, slopes.astype(outputs.dtype))

        return _as_array(outputs), pull

    def push(self, rows: Rows, direction: Array) -> Array:
        return _as_array(self.compiled.push(self.weights, self._parts(rows), self._own(direction)))

    def factors(self, rows: Rows) -> list[Callable[[], Factor]]:
        found = self.compiled.factoring.at(self._parts(rows))
        return [partial(found.__getitem__, position) for position in range(len(found))]
