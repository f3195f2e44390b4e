"""The Jacobian of a PyTorch model, layer by layer.

The share of a linear or convolutional layer follows from its inputs and the slopes at its outputs.
Parameters that are used in any other way get their columns in full.
"""

import math
import weakref
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode
from torch.utils.checkpoint import CheckpointError

from ._model import Factor, Rows

_CONVOLUTION = "input weight bias stride padding dilation groups"
_PRODUCTS = {
    functional.linear: "input weight bias",
    functional.conv1d: _CONVOLUTION,
    functional.conv2d: _CONVOLUTION,
    functional.conv3d: _CONVOLUTION,
}
_NORMS = {
    functional.batch_norm: "input running_mean running_var weight bias training momentum eps",
    functional.group_norm: "input num_groups weight bias eps",
    functional.layer_norm: "input normalized_shape weight bias eps",
}
_FEATURES_LAST = (functional.linear, functional.layer_norm)


@dataclass
class Use:
    """One call of a layer. The gradient of `tap` is the slope at its output."""

    function: Any
    arguments: dict[str, Any]
    role: str
    tap: Any

    @property
    def is_product(self) -> bool:
        return self.role == "weight" and self.function in _PRODUCTS

    @property
    def units(self) -> int:
        own = self.arguments[self.role]
        return int(len(own) if self.is_product else own.numel())

    def spread(self, values: Any, points: int) -> Any:
        """Values like the output, by point, position, position and unit."""
        inner = 1 if self.function in _FEATURES_LAST else math.prod(values.shape[2:])
        return values.reshape(points, -1, self.units, inner).transpose(2, 3)

    def patches(self, points: int) -> Any:
        """The inputs by point and position. Their order within a patch does not matter."""
        values, weight = self.arguments["input"], self.arguments["weight"]
        if self.function is not functional.linear:
            sizes = weight.shape[2:]
            strides, pads, gaps = (
                self.per_axis(name) for name in ("stride", "padding", "dilation")
            )
            edges = [pad for pad in reversed(pads) for _ in range(2)]
            values = functional.pad(values.movedim(1, -1), [0, 0, *edges]).contiguous()
            for axis, (size, stride, gap) in enumerate(zip(sizes, strides, gaps, strict=True)):
                values = values.unfold(1 + axis, gap * (size - 1) + 1, stride)[..., ::gap]
            values = values.movedim(1 + len(sizes), -1)
        return values.reshape(points, -1, weight[0].numel())

    def per_axis(self, name: str) -> list[int]:
        sizes = self.arguments["weight"].shape[2:]
        value = self.arguments.get(name, int(name != "padding"))
        if value == "same":
            gaps = self.per_axis("dilation")
            return [gap * (size - 1) // 2 for size, gap in zip(sizes, gaps, strict=True)]
        values = [0] if value == "valid" else [value] if isinstance(value, int) else list(value)
        return values * (len(sizes) // len(values))

    def normalized(self) -> Any:
        return self.function(**self.arguments | {"weight": None, "bias": None})


def _is_plain(function: Any, arguments: Mapping[str, Any]) -> bool:
    if function not in _PRODUCTS:
        return True
    weight = arguments["weight"]
    if function is functional.linear:
        return bool(weight.ndim == 2)
    is_lopsided = arguments.get("padding") == "same" and any(s % 2 == 0 for s in weight.shape[2:])
    has_batch = arguments["input"].ndim == weight.ndim
    return bool(arguments.get("groups", 1) == 1 and has_batch and not is_lopsided)


class Taps(TorchFunctionMode):  # type: ignore[misc]
    """Records the uses of some parameters, and hides those uses from the parameters' gradients."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        super().__init__()
        self.names = {id(values): name for name, values in parameters.items()}
        self.uses: dict[str, list[Use]] = {}

    def __torch_function__(
        self, function: Any, _types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        order = _PRODUCTS.get(function) or _NORMS.get(function)
        named = dict(zip(order.split(), args, strict=False)) | (kwargs or {}) if order else {}
        roles = [role for role in ("weight", "bias") if id(named.get(role)) in self.names]
        if not roles or not _is_plain(function, named):
            return function(*args, **kwargs or {})
        outputs = function(**named | {role: named[role].detach() for role in roles})
        # Later steps may change the outputs in place, so a summand stands for them.
        tap = outputs.new_zeros((), requires_grad=True).expand(outputs.shape)
        kept = {
            key: value.detach() if torch.is_tensor(value) else value for key, value in named.items()
        }
        for role in roles:
            self.uses.setdefault(self.names[id(named[role])], []).append(
                Use(function, kept, role, tap)
            )
        return outputs + tap


def _array(values: Any) -> Any:
    dtype = torch.float64 if values.dtype == torch.float64 else torch.float32
    return values.detach().to("cpu", dtype).reshape(-1, values.shape[-1]).contiguous().numpy()


def _joined(parts: Sequence[Any], axis: int) -> Any:
    return parts[0] if len(parts) == 1 else torch.cat(list(parts), axis)


def _product_factor(uses: Sequence[Use], slopes: Sequence[Any]) -> Factor:
    inputs = _joined([use.patches(len(slopes[0])) for use in uses], 1)
    return _array(_joined(slopes, 2)), _array(inputs), inputs.shape[1]


def _column_factor(columns: Sequence[Any]) -> Factor:
    return _array(_joined(columns, 2)), None, 1


def _changes_gradients(adapter: Any) -> bool:
    hooks = ("_backward_hooks", "_backward_pre_hooks")
    return (
        any(values._backward_hooks for values in adapter.trained)
        or any(getattr(part, name) for part in adapter.module.modules() for name in hooks)
        or any(getattr(torch.nn.modules.module, f"_global{name}") for name in hooks)
    )


class Factoring:
    def __init__(self, adapter: Any) -> None:
        # The adapter owns this, and a cycle would keep both from being freed.
        self.adapter = weakref.proxy(adapter)
        self.tapped: dict[str, Any] = {}
        self.others: dict[str, Any] = {}
        self.point_bytes = 0.0
        self.can_map = True
        # Steps then follow no Jacobian, and only passes forth and back show what they do.
        if _changes_gradients(adapter):
            return
        with Taps(adapter.named) as taps:
            outputs = adapter.run(adapter.probe)
        try:
            unfit = self._unfit(outputs, taps.uses)
        except CheckpointError:
            return  # A checkpointed layer runs again, without its taps.
        self.tapped = {name: adapter.named[name] for name in taps.uses if name not in unfit}
        self.others = {name: adapter.named[name] for name in adapter.named if name in unfit}
        uses = [use for name in self.tapped for use in taps.uses[name]]
        kept = sum(use.tap.nbytes for use in uses if use.is_product) / len(outputs)
        patches = max((use.patches(1).nbytes for use in uses if use.is_product), default=0)
        columns = sum(values.nbytes for values in self.others.values())
        self.point_bytes = (outputs.shape[1] + 2) * (kept + 2 * columns) + patches

    def _unfit(self, outputs: Any, uses: Mapping[str, list[Use]]) -> Collection[str]:
        """The parameters with other uses too, and those whose layers mix up the points."""
        named = self.adapter.named
        calls = [(name, use) for name in uses for use in uses[name]]
        # Where each point takes its own way through the layers, a few show nothing of the others.
        if self.adapter.is_routed or any(use.tap.numel() == 0 for _, use in calls):
            return set(named)
        middle = torch.zeros_like(outputs)
        middle[1] = torch.randn(outputs.shape[1])
        wanted = [*named.values(), *(use.tap for _, use in calls)]
        found = torch.autograd.grad(outputs, wanted, middle, allow_unused=True)
        unfit = {name for name, gradient in zip(named, found, strict=False) if gradient is not None}
        for (name, use), slopes in zip(calls, found[len(named) :], strict=True):
            is_whole = use.tap.ndim > 1 and len(use.tap) % len(outputs) == 0
            if not is_whole or (slopes is not None and slopes.reshape(3, -1)[::2].any()):
                unfit.add(name)
        return unfit

    def at(self, rows: Rows) -> list[Callable[[], Factor]]:
        factors = self._tapped_factors(rows) if self.tapped else []
        columns = self._columns(rows) if self.others else []
        return factors + [partial(_column_factor, [part]) for part in columns]

    def _tapped_factors(self, rows: Rows) -> list[Callable[[], Factor]]:
        with Taps(self.tapped) as taps:
            outputs = self.adapter.run(rows)
        points, count = outputs.shape
        uses = [use for name in self.tapped for use in taps.uses.get(name, ())]
        gains = [
            use.normalized() if use.role == "weight" and not use.is_product else None
            for use in uses
        ]
        kept = {
            id(use): use.tap.new_empty(
                points,
                count,
                use.tap.numel() // (points * use.units) if use.is_product else 1,
                use.units,
            )
            for use in uses
        }
        for c in range(count):
            slopes = torch.autograd.grad(
                outputs[:, c].sum(),
                [use.tap for use in uses],
                retain_graph=c + 1 < count,
                allow_unused=True,
            )
            for use, gain, slope in zip(uses, gains, slopes, strict=True):
                slope = torch.zeros_like(use.tap) if slope is None else slope
                spread = use.spread(slope if gain is None else slope * gain, points)
                if not use.is_product:
                    spread = spread.sum((1, 2), keepdim=True)
                kept[id(use)][:, c].view(spread.shape).copy_(spread)
        factors: list[Callable[[], Factor]] = []
        columns = []
        for own in filter(None, map(taps.uses.get, self.tapped)):
            parts = [kept[id(use)] for use in own]
            if own[0].is_product:
                factors.append(partial(_product_factor, own, parts))
            else:
                columns.append(torch.stack(parts).sum(0)[:, :, 0])
        return factors + [partial(_column_factor, columns)] * bool(columns)

    def _columns(self, rows: Rows) -> list[Any]:
        """For each of the other parameters, by point, output and entry."""
        adapter = self.adapter
        parts = [part[rows] for part in adapter.tensors]

        def outputs(weights: dict[str, Any], *point: Any) -> Any:
            return adapter.call([part[None] for part in point], weights)[0]

        if self.can_map:
            jacobians = torch.func.vmap(torch.func.jacrev(outputs), (None, *[0] * len(parts)))
            try:
                with sdpa_kernel(SDPBackend.MATH):
                    found = jacobians(self.others, *parts)
                return [values.detach().reshape(*values.shape[:2], -1) for values in found.values()]
            except RuntimeError:
                self.can_map = False  # Its path depends on the values of a point.
        weights = list(self.others.values())
        columns = [own.new_empty(len(rows), adapter.output_count, own.numel()) for own in weights]
        for i in range(len(rows)):
            for c, output in enumerate(adapter.run(rows[i : i + 1])[0]):
                row = torch.autograd.grad(
                    output, weights, retain_graph=True, materialize_grads=True
                )
                for part, gradient in zip(columns, row, strict=True):
                    part[i, c] = gradient.to_dense().ravel()
        return columns
