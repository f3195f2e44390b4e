"""Evaluates and differentiates any PyTorch module. It works on a copy, and never on the user's."""

import contextlib
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.autograd import forward_ad
from torch.nn.attention import SDPBackend, sdpa_kernel

from ._arrays import Array
from ._model import Adapter, Factor, Inputs, Model, Rows, chunk_for, is_within_rounding
from ._torch_factors import Factoring
from ._torch_frozen import FrozenLayers
from ._torch_module import EVAL, check_supported, description_of, private_copy, trained_of
from ._torch_passes import Passes, as_array, as_in_training, parts_of


class TorchModel(Model):
    def __init__(self, module: Any) -> None:
        check_supported(module)
        self._originals = list(trained_of(module).values())
        with as_in_training():
            self._module = private_copy(module)
        super().__init__(description_of(module, self._originals))

    def _adapter(self, inputs: Inputs) -> Adapter:
        with as_in_training(), torch.random.fork_rng(devices=[]):
            return TorchAdapter(private_copy(self._module), inputs, self._originals)


class TorchAdapter(Passes):
    def __init__(self, module: Any, inputs: Inputs, originals: Sequence[Any]) -> None:
        self.module = module
        self.inputs = inputs
        super().__init__(trained_of(module), len(inputs))
        first = self.trained[0]
        self.tensors = [
            torch.from_numpy(part).to(first.device, first.dtype if part.dtype.kind == "f" else None)
            for part in inputs.arrays
        ]
        inputs.arrays = []
        self.is_spread = inputs.is_tuple or self._takes_keywords()

        self.frozen = FrozenLayers(module)
        self.output_count = self._check(originals).shape[1]
        self.chunk = chunk_for(self._saved_bytes())
        self.is_routed = self._drop_idle()
        self.initial = self.flattened()
        self.frozen.keep(self)
        self.factoring = Factoring(self)
        self.factor_bytes = self._saved_bytes() + self.factoring.point_bytes

    def _takes_keywords(self) -> bool:
        if self.inputs.keys is None:
            return False
        try:
            inspect.signature(self.module.forward).bind(**dict.fromkeys(self.inputs.keys))
        except TypeError:
            return False
        return True

    def call(self, parts: Sequence[Any], weights: Mapping[str, Any] | None = None) -> Any:
        """The outputs, with a row for each point. `weights` take the place of its own."""
        packed = self.inputs.packed(parts)
        args: Any = (packed,)
        kwargs = {}
        if self.is_spread:
            args, kwargs = (packed, {}) if self.inputs.is_tuple else ((), packed)
        if weights is None:
            found = self.module(*args, **kwargs)
        else:
            found = torch.func.functional_call(self.module, dict(weights), args, kwargs)
        if isinstance(found, Mapping):
            found = found.get("logits", found)
        count = len(parts[0])
        if not isinstance(found, torch.Tensor) or (count > 1 and found.shape[:1] != (count,)):
            raise ValueError(
                "the model must return `logits`, or a tensor with a row for each point; "
                "wrap it in a module that does"
            )
        return found.reshape(count, -1)

    def run(self, rows: Rows, weights: Mapping[str, Any] | None = None) -> Any:
        with self.frozen.at(rows):
            return self.call([part[rows] for part in self.tensors], weights)

    def agree(self, first: Any, second: Any) -> bool:
        return is_within_rounding(as_array(first), as_array(second), self.is_float64)

    def chunks(self) -> Iterator[Rows]:
        for first in range(0, self.points, self.chunk):
            yield np.arange(first, min(first + self.chunk, self.points))

    def _drop_idle(self) -> bool:
        """Freezes the parameters that no point reaches, which PyTorch would not decay either.

        Returns whether some are reached by only some points.
        """

        def unreached(rows: Rows, names: list[str]) -> list[str]:
            wanted = [self.named[name] for name in names]
            found = torch.autograd.grad(self.run(rows).sum(), wanted, allow_unused=True)
            return [name for name, gradient in zip(names, found, strict=True) if gradient is None]

        idle = at_first = unreached(self.probe, list(self.named))
        for rows in self.chunks():
            idle = idle and unreached(rows, idle)
        for name in idle:
            self.named.pop(name).requires_grad_(False)
        return idle != at_first

    def _check(self, originals: Sequence[Any]) -> Any:
        buffers = [values.clone() for values in self.module.buffers()]
        state = torch.random.get_rng_state()
        outputs = self.run(self.probe)
        if not outputs.isfinite().all():
            raise ValueError("the model's outputs are not finite")
        if not all(map(torch.equal, buffers, self.module.buffers())):
            raise ValueError(f"the model changes its buffers as it runs; {EVAL}")
        is_random = not torch.equal(state, torch.random.get_rng_state())
        if is_random or not self.agree(outputs, self.run(self.probe)):
            raise ValueError(f"the model's outputs are random; {EVAL}")
        pairs = ([1, 0], [2, 1], [0, 2])
        if not all(self.agree(outputs[pair], self.run(self.probe[pair])) for pair in pairs):
            raise ValueError(
                "the model's output for a point depends on the others in its batch; "
                "normalise by running statistics, or by GroupNorm or LayerNorm"
            )
        if not outputs.requires_grad:
            raise ValueError("the model's outputs depend on none of its trained parameters")
        reached = torch.autograd.grad(outputs.sum(), originals, allow_unused=True)
        if any(gradient is not None for gradient in reached):
            raise ValueError(
                "the model reaches its parameters through a function that it keeps, which a copy "
                "cannot follow; use them through `self`"
            )
        return outputs

    def _saved_bytes(self) -> float:
        """What a pass keeps for each point."""

        def saved(rows: Rows) -> float:
            sizes = []

            def count(values: Any) -> Any:
                sizes.append(values.nbytes)
                return values.detach()

            with torch.autograd.graph.saved_tensors_hooks(count, lambda values: values):
                self.run(rows)
            return float(sum(sizes))

        inputs = sum(part[0].nbytes for part in self.tensors)
        return float(max(saved(self.probe) - saved(self.probe[:2]), 0) + 8 * inputs)

    @as_in_training()
    def push(self, rows: Rows, direction: Array) -> Array:
        # The fused kernels of attention and of recurrent layers have no forward derivative.
        is_recurrent = any(isinstance(part, nn.RNNBase) for part in self.module.modules())
        unfused = torch.backends.mkldnn.flags(False) if is_recurrent else contextlib.nullcontext()
        with forward_ad.dual_level(), sdpa_kernel(SDPBackend.MATH), unfused:
            pairs = zip(self.named.items(), parts_of(direction, self.trained), strict=True)
            duals = {name: forward_ad.make_dual(own, part.to(own)) for (name, own), part in pairs}
            try:
                return as_array(forward_ad.unpack_dual(self.run(rows, duals)).tangent)
            except NotImplementedError as error:
                raise ValueError(
                    "a layer has no forward derivative, which the kernel needs for weight decay, "
                    "or if its matrix cannot be stored"
                ) from error

    @as_in_training()
    def factors(self, rows: Rows) -> list[Callable[[], Factor]]:
        self.load(self.initial)
        return self.factoring.at(rows)
