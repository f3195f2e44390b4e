"""The Jacobian of a JAX function, layer by layer.

The share of a parameter that is only multiplied or convolved with follows from the other operand
and the slopes at the result. Any other parameter gets its columns in full.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend import core

from ._model import Factor


@dataclass
class Use:
    """One product or convolution with a parameter."""

    equation: Any
    side: int  # The parameter's position among the two operands.
    layout: object  # Uses of one parameter add up only if they agree in this.
    unit_axis: int  # Of the result.

    def inputs(self, operand: Any) -> Any:
        """By position."""
        settings = self.equation.params
        if self.equation.primitive.name == "dot_general":
            (axis,) = settings["dimension_numbers"][0][1 - self.side]
        else:
            shape = self.equation.invars[1].aval.shape
            sizes = [shape[axis] for axis in settings["dimension_numbers"].rhs_spec[2:]]
            names = "window_strides padding lhs_dilation rhs_dilation dimension_numbers precision"
            operand = jax.lax.conv_general_dilated_patches(
                operand, sizes, **{name: settings[name] for name in names.split()}
            )
            axis = self.unit_axis
        return jnp.moveaxis(operand, axis, -1).reshape(-1, operand.shape[axis])

    def slopes(self, values: Any) -> Any:
        """From the Jacobian of the result, by output and position."""
        values = jnp.moveaxis(values, 1 + self.unit_axis, -1)
        return values.reshape(len(values), -1, values.shape[-1])


def _use_in(equation: Any, side: int, is_transposed: bool) -> Use | None:
    numbers = equation.params.get("dimension_numbers")
    if equation.primitive.name == "dot_general" and equation.invars[side].aval.ndim == 2:
        summed, batched = numbers
        if len(summed[0]) == 1 and not batched[0]:
            unit_axis = side * (equation.outvars[0].aval.ndim - 1)
            return Use(equation, side, summed[side][0] ^ is_transposed, unit_axis)
    groups = {equation.params.get(f"{kind}_group_count") for kind in ("feature", "batch")}
    if equation.primitive.name == "conv_general_dilated" and side == 1 and groups == {1}:
        return Use(equation, side, numbers.rhs_spec, numbers.out_spec[1])
    return None


def _uses_of(jaxpr: Any, variable: Any, is_transposed: bool = False) -> list[Use] | None:
    """None if the parameter is used in any other way too."""
    if any(variable is own for own in jaxpr.outvars):
        return None
    uses: list[Use] = []
    for equation in jaxpr.eqns:
        sides = [side for side, own in enumerate(equation.invars) if own is variable]
        if not sides:
            continue
        if equation.primitive.name == "transpose" and equation.params["permutation"] == (1, 0):
            found = _uses_of(jaxpr, equation.outvars[0], not is_transposed)
        else:
            use = _use_in(equation, sides[0], is_transposed) if len(sides) == 1 else None
            found = [use] if use else None
        if found is None:
            return None
        uses += found
    return uses if len({use.layout for use in uses}) <= 1 else None


def _tapped(traced: Any, uses: Sequence[Use]) -> Callable[..., Any]:
    """The function with a further summand for each use, whose operand is a further output."""
    jaxpr = traced.jaxpr
    equations, taps = [], {}
    for equation in jaxpr.eqns:
        equations.append(equation)
        for position in (i for i, use in enumerate(uses) if use.equation is equation):
            shape = _shape_of(equation.outvars[0])
            # Only a new function is traced anew, to variables of its own.
            addition = jax.make_jaxpr(lambda own, tap: jax.lax.add(own, tap))(shape, shape).jaxpr
            bare, taps[position] = addition.invars
            equations[-1] = equations[-1].replace(outvars=[bare])
            equations.append(addition.eqns[0].replace(outvars=equation.outvars))
    changed = jaxpr.replace(
        invars=[*jaxpr.invars, *(taps[position] for position in range(len(uses)))],
        outvars=[*jaxpr.outvars, *(use.equation.invars[1 - use.side] for use in uses)],
        eqns=equations,
    )
    function: Callable[..., Any] = core.jaxpr_as_fun(core.ClosedJaxpr(changed, traced.consts))
    return function


def _shape_of(variable: Any) -> Any:
    return jax.ShapeDtypeStruct(variable.aval.shape, variable.aval.dtype)


def _bytes_of(tree: Any) -> float:
    return float(sum(math.prod(own.shape) * own.dtype.itemsize for own in jax.tree.leaves(tree)))


class Factoring:
    def __init__(
        self, rows_of: Callable[..., Any], params: Any, point: Sequence[Any], by_layers: bool
    ) -> None:
        self.leaves, tree = jax.tree.flatten(params)

        def outputs(leaves: Sequence[Any], parts: Sequence[Any]) -> Any:
            return rows_of(jax.tree.unflatten(tree, leaves), [part[None] for part in parts])[0]

        # Inner functions that are jitted would hide their products.
        with jax.disable_jit():
            traced = jax.make_jaxpr(outputs)(self.leaves, point)
        variables = traced.jaxpr.invars[: len(self.leaves)]
        found = [_uses_of(traced.jaxpr, variable) if by_layers else None for variable in variables]
        self.groups = [uses for uses in found if uses]
        self.others = [position for position, uses in enumerate(found) if uses is None]
        self.uses = [use for uses in self.groups for use in uses]
        self.function = _tapped(traced, self.uses)
        self.batched = jax.jit(jax.vmap(self._at_point, (None, 0)))
        values = [own.aval for equation in traced.jaxpr.eqns for own in equation.outvars]
        self.pass_bytes = _bytes_of([own for own in values if hasattr(own, "shape")]) + 8
        kept = _bytes_of(jax.eval_shape(self._at_point, self.leaves, point))
        self.point_bytes = 2 * kept + self.pass_bytes * (1 + traced.out_avals[0].size) / 2

    def _at_point(self, leaves: Sequence[Any], point: Sequence[Any]) -> list[tuple[Any, Any]]:
        def outputs(taps: Sequence[Any], others: dict[int, Any]) -> tuple[Any, list[Any]]:
            merged = [others.get(position, leaf) for position, leaf in enumerate(leaves)]
            found, *operands = self.function(*merged, *point, *taps)
            return found, operands

        shapes = [_shape_of(use.equation.outvars[0]) for use in self.uses]
        taps = [jnp.zeros(shape.shape, shape.dtype) for shape in shapes]
        others = {position: leaves[position] for position in self.others}
        (slopes, columns), operands = jax.jacrev(outputs, (0, 1), has_aux=True)(taps, others)
        parts = {
            id(use): (use.slopes(slope), use.inputs(operand))
            for use, slope, operand in zip(self.uses, slopes, operands, strict=True)
        }
        factors = [
            tuple(jnp.concatenate([parts[id(use)][k] for use in uses], axis=-2) for k in (0, 1))
            for uses in self.groups
        ]
        rows = [values.reshape(len(values), -1) for values in columns.values()]
        return factors + ([(jnp.concatenate(rows, axis=1), None)] if rows else [])

    def at(self, parts: Sequence[Any]) -> list[Factor]:
        def rows(values: Any) -> Any:
            dtype = np.float64 if self.leaves[0].dtype == np.float64 else np.float32
            return np.ascontiguousarray(values, dtype).reshape(-1, values.shape[-1])

        return [
            (rows(slopes), None, 1)
            if inputs is None
            else (rows(slopes), rows(inputs), inputs.shape[1])
            for slopes, inputs in self.batched(self.leaves, parts)
        ]
