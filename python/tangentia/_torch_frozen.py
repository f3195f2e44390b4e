"""Runs the frozen layers at the start of a PyTorch model once, and looks their outputs up later."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import torch

from ._model import Rows

# More outputs than this are not kept, and the layers then run in every pass.
_MOST_BYTES = 2e9

Handler = Callable[[Any, Callable[[], Any]], Any]


@contextlib.contextmanager
def _intercepted(modules: Iterable[Any], handler: Handler) -> Iterator[None]:
    """The handler gets the module and a function that runs it. The module's hooks still apply."""

    def replacement(module: Any, own: Any) -> Any:
        return lambda *args, **kwargs: handler(module, lambda: own(*args, **kwargs))

    earlier = {module: vars(module).get("forward") for module in modules}
    for module in earlier:
        vars(module)["forward"] = replacement(module, module.forward)
    try:
        yield
    finally:
        for module, own in earlier.items():
            del vars(module)["forward"]
            if own is not None:
                vars(module)["forward"] = own


class FrozenLayers:
    def __init__(self, model: Any) -> None:
        self.model = model
        # For every point. Zeros stand in for an output that only feeds other such layers.
        self.outputs: dict[Any, Any] = {}

    def at(self, rows: Rows) -> contextlib.AbstractContextManager[None]:
        return _intercepted(self.outputs, lambda module, _: self.outputs[module][rows])

    def keep(self, adapter: Any) -> None:
        samples = {} if adapter.is_routed else self._leading(adapter)
        if not any(any(True for _ in module.parameters()) for module in samples):
            return
        used = self._used(adapter, samples)
        if sum(samples[module][0].nbytes for module in used) * adapter.points > _MOST_BYTES:
            return
        pieces: dict[Any, list[Any]] = {module: [] for module in used}

        def record(module: Any, run: Callable[[], Any]) -> Any:
            pieces[module].append((found := run()).clone())
            return found

        with _intercepted(used, record):
            for rows in adapter.chunks():
                adapter.run(rows)
        outputs = {
            module: torch.cat(pieces[module])
            if module in used
            else sample.new_zeros(()).expand(adapter.points, *sample.shape[1:])
            for module, sample in samples.items()
        }
        if all(len(values) == adapter.points for values in outputs.values()):
            self._keep_if_right(adapter, outputs)

    def _leading(self, adapter: Any) -> dict[Any, Any]:
        """The outermost modules that run once, on nothing that is trained, with their outputs."""
        calls: Counter[Any] = Counter()
        outermost = {}
        depth = 0

        def watch(module: Any, run: Callable[[], Any]) -> Any:
            nonlocal depth
            calls[module] += 1
            depth += 1
            found = run()
            depth -= 1
            is_rows = isinstance(found, torch.Tensor) and found.shape[:1] == adapter.probe.shape
            if depth == 0 and is_rows and found.is_floating_point() and not found.requires_grad:
                outermost[module] = found
            return found

        frozen = (
            module
            for module in self.model.modules()
            if not any(values.requires_grad for values in module.parameters())
        )
        with _intercepted(frozen, watch):
            adapter.run(adapter.probe)
        return {module: found for module, found in outermost.items() if calls[module] == 1}

    @staticmethod
    def _used(adapter: Any, samples: dict[Any, Any]) -> list[Any]:
        leaves = {module: found.clone().requires_grad_() for module, found in samples.items()}
        with _intercepted(leaves, lambda module, _: leaves[module].clone()):
            total = adapter.run(adapter.probe).sum()
        slopes = torch.autograd.grad(total, list(leaves.values()), allow_unused=True)
        return [module for module, slope in zip(leaves, slopes, strict=True) if slope is not None]

    def _keep_if_right(self, adapter: Any, outputs: dict[Any, Any]) -> None:
        """Gradients do not show every use of a value, but other weights and other points do."""
        moved = {
            name: (own + 0.1 * (own.abs().mean() + 0.01) * torch.randn(own.shape).to(own))
            for name, own in adapter.named.items()
        }
        rows = np.linspace(adapter.points - 1, 0, 5).astype(np.int64)
        expected = adapter.run(rows, moved)
        adapter.run(adapter.probe)
        self.outputs = outputs
        try:
            is_right = adapter.agree(expected, adapter.run(rows, moved))
        except RuntimeError:
            is_right = False
        if not is_right:
            self.outputs = {}
