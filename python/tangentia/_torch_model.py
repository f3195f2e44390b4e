"""Evaluates and differentiates any PyTorch module. It works on a copy, and never on the user's."""

import contextlib
import copy
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.autograd import forward_ad
from torch.nn.attention import SDPBackend, sdpa_kernel

from ._arrays import Array
from ._model import PASS_BYTES, Adapter, Factor, Inputs, Model, Pull, Rows
from ._torch_factors import Factoring
from ._torch_frozen import FrozenLayers

_EVAL = "call model.eval() first, and train it in that mode too"


def _private_copy(module: Any) -> Any:
    # Pruning and weight norm leave computed tensors on a module, which deepcopy refuses.
    computed = {
        id(value): value.detach().clone()
        for part in module.modules()
        for value in vars(part).values()
        if isinstance(value, torch.Tensor) and not value.is_leaf
    }
    own = copy.deepcopy(module, computed)
    for theirs, ours in zip(module.parameters(), own.parameters(), strict=True):
        ours.grad = None
        for hook in (theirs._backward_hooks or {}).values():
            ours.register_hook(hook)
    return own


def _check_supported(module: Any) -> None:
    for name, part in module.named_modules():
        title = f"{type(part).__name__} {name!r}"
        if isinstance(part, nn.modules.batchnorm._BatchNorm) and part.training:
            raise ValueError(f"{title} couples the points in training mode; {_EVAL}")
        if isinstance(part, nn.modules.dropout._DropoutNd) and part.training and part.p > 0:
            raise ValueError(f"{title} is random in training mode; {_EVAL}")
    for name, values in module.named_parameters():
        if getattr(values, "_post_accumulate_grad_hooks", None):
            raise ValueError(f"{name} has a hook that acts after its gradient is summed; remove it")
        if values.requires_grad and (nn.parameter.is_lazy(values) or values.is_complex()):
            raise ValueError(f"{name} has no real values; run a lazy model once before this")
        if values.requires_grad and values.element_size() < 4:
            raise ValueError(f"{name} has too few digits for a kernel; call model.float() first")


def _trained(module: Any) -> dict[str, Any]:
    return {name: values for name, values in module.named_parameters() if values.requires_grad}


def _fill(flat: Array, tensors: Sequence[Any]) -> Array:
    for part, tensor in zip(_parts(flat, tensors), tensors, strict=True):
        part.copy_(tensor.detach().to_dense())
    return flat


def _parts(flat: Array, like: Sequence[Any]) -> list[Any]:
    pieces = torch.from_numpy(flat).split([tensor.numel() for tensor in like])
    return [piece.view(tensor.shape) for piece, tensor in zip(pieces, like, strict=True)]


def _as_array(outputs: Any) -> Array:
    array: Array = outputs.detach().to("cpu", torch.float64).contiguous().numpy()
    return array


@contextlib.contextmanager
def _as_in_training() -> Iterator[None]:
    """Without gradients, some layers take other paths, which give other outputs."""
    with torch.inference_mode(False), torch.enable_grad():
        yield


class TorchModel(Model):
    def __init__(self, module: Any) -> None:
        _check_supported(module)
        self._originals = list(_trained(module).values())
        if not self._originals:
            raise ValueError("the model has no parameter that requires a gradient")
        with _as_in_training():
            self._module = _private_copy(module)
        count = sum(values.numel() for values in self._originals)
        super().__init__(f"your PyTorch {type(module).__name__}, with {count:,} trained weights")

    def _adapter(self, inputs: Inputs) -> Adapter:
        with _as_in_training(), torch.random.fork_rng(devices=[]):
            return TorchAdapter(_private_copy(self._module), inputs, self._originals)


class TorchAdapter:
    def __init__(self, module: Any, inputs: Inputs, originals: Sequence[Any]) -> None:
        self.module = module
        self.inputs = inputs
        self.named = _trained(module)
        self.trained = list(self.named.values())
        first = self.trained[0]
        self.tensors = [
            torch.from_numpy(part).to(first.device, first.dtype if part.dtype.kind == "f" else None)
            for part in inputs.arrays
        ]
        inputs.arrays = []
        self.is_spread = inputs.is_tuple or self._takes_keywords()
        self.points = len(self.tensors[0])
        self.is_float64 = first.dtype == torch.float64
        self.rounding = torch.finfo(first.dtype).eps ** 0.5

        self.frozen = FrozenLayers(module)
        self.probe: Rows = np.arange(3) % self.points
        self.output_count = self._check(originals).shape[1]
        self.chunk = max(int(PASS_BYTES / self._saved_bytes()), 1)
        self.is_routed = self._drop_idle()
        self.initial = _fill(np.empty(sum(own.numel() for own in self.trained)), self.trained)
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
        """Passes differ by their rounding, which depends on the size of the batch."""
        size = 3 * (first - first.mean(0)).norm() + 0.2 * first.norm()
        return bool((first - second).norm() <= self.rounding * size)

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
        self.trained = list(self.named.values())
        return idle != at_first

    def _check(self, originals: Sequence[Any]) -> Any:
        buffers = [values.clone() for values in self.module.buffers()]
        state = torch.random.get_rng_state()
        outputs = self.run(self.probe)
        if not outputs.isfinite().all():
            raise ValueError("the model's outputs are not finite")
        if not all(map(torch.equal, buffers, self.module.buffers())):
            raise ValueError(f"the model changes its buffers as it runs; {_EVAL}")
        is_random = not torch.equal(state, torch.random.get_rng_state())
        if is_random or not self.agree(outputs, self.run(self.probe)):
            raise ValueError(f"the model's outputs are random; {_EVAL}")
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

    def unflattened(self, weights: Array) -> Any:
        pairs = zip(self.named.items(), _parts(weights, self.trained), strict=True)
        return {name: part.to(own) for (name, own), part in pairs}

    def load(self, weights: Array) -> None:
        for values, part in zip(self.trained, _parts(weights, self.trained), strict=True):
            values.detach().copy_(part)

    @_as_in_training()
    def outputs(self, rows: Rows) -> Array:
        return _as_array(self.run(rows))

    @_as_in_training()
    def linearize(self, rows: Rows) -> tuple[Array, Pull]:
        outputs = self.run(rows)

        def pull(slopes: Array, gradient: Array) -> None:
            weighted = torch.from_numpy(slopes).to(outputs)
            found = torch.autograd.grad(outputs, self.trained, weighted, materialize_grads=True)
            _fill(gradient, found)

        return _as_array(outputs), pull

    @_as_in_training()
    def push(self, rows: Rows, direction: Array) -> Array:
        # The fused kernels of attention and of recurrent layers have no forward derivative.
        is_recurrent = any(isinstance(part, nn.RNNBase) for part in self.module.modules())
        unfused = torch.backends.mkldnn.flags(False) if is_recurrent else contextlib.nullcontext()
        with forward_ad.dual_level(), sdpa_kernel(SDPBackend.MATH), unfused:
            pairs = zip(self.named.items(), _parts(direction, self.trained), strict=True)
            duals = {name: forward_ad.make_dual(own, part.to(own)) for (name, own), part in pairs}
            try:
                return _as_array(forward_ad.unpack_dual(self.run(rows, duals)).tangent)
            except NotImplementedError as error:
                raise ValueError(
                    "a layer has no forward derivative, which the kernel needs for weight decay, "
                    "or if its matrix cannot be stored"
                ) from error

    @_as_in_training()
    def factors(self, rows: Rows) -> list[Callable[[], Factor]]:
        self.load(self.initial)
        return self.factoring.at(rows)
