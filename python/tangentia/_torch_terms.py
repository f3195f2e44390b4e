"""The residuals of a PyTorch module at single points, which may take its derivatives."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from ._arrays import Array
from ._model import Factor, Rows, chunk_for
from ._terms import Term, about_term
from ._torch_module import check_supported, description_of, private_copy, trained_of
from ._torch_passes import Passes, as_array, as_in_training, parts_of


class Substituted(TorchFunctionMode):  # type: ignore[misc]
    """Gives every operation other tensors in place of some, wherever a function keeps those."""

    def __init__(self, by_id: Mapping[int, Any]) -> None:
        super().__init__()
        self.by_id = by_id

    def swapped(self, value: Any) -> Any:
        if type(value) in (tuple, list):
            return type(value)(map(self.swapped, value))
        return self.by_id.get(id(value), value)

    def __torch_function__(
        self, function: Any, _types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        named = {name: self.swapped(value) for name, value in (kwargs or {}).items()}
        return function(*self.swapped(args), **named)


def _leaves(outputs: Any) -> Iterator[Any]:
    seen, waiting = set(), [outputs.grad_fn]
    while waiting:
        if (node := waiting.pop()) is not None and node not in seen:
            seen.add(node)
            waiting += (earlier for earlier, _ in node.next_functions)
            if hasattr(node, "variable"):
                yield node.variable


class TorchResiduals:
    @as_in_training()
    def __init__(self, module: Any, terms: Sequence[tuple[str, Term]]) -> None:
        check_supported(module)
        self.module = private_copy(module)
        self.named = trained_of(self.module)
        self.first = next(iter(self.named.values()))
        # The user's own tensors that the functions reach, by the name of our copy.
        self.reached: dict[str, Any] = {}
        names = {id(values): name for name, values in trained_of(module).items()}
        copies = set(map(id, self.named.values()))
        leaves = [leaf for name, term in terms for leaf in self._leaves_of(name, term)]
        if not any(id(leaf) in copies or id(leaf) in names for leaf in leaves):
            raise ValueError("no term depends on the model; call it as u, the first argument")
        for leaf in (leaf for leaf in leaves if id(leaf) not in copies):
            name = names.setdefault(id(leaf), f"constant {len(names) - len(copies) + 1}")
            self.reached[name] = leaf
            self.named.setdefault(name, leaf.detach().clone().requires_grad_())
        self.description = description_of(module, self.named.values())

    def _leaves_of(self, name: str, term: Term) -> Iterator[Any]:
        few = term[0], term[1][:3]
        with about_term(name, term):
            values, blank = self.values(few[0], self.points(few)), self.blank(few)
        if not values.requires_grad and not np.array_equal(as_array(values), blank):
            raise ValueError(
                f'the term "{name}" depends on the model but has no gradient; pass '
                "create_graph=True to torch.autograd.grad, and detach nothing"
            )
        return _leaves(values)

    def _tensor(self, values: Any) -> Any:
        return (values if torch.is_tensor(values) else torch.tensor(np.array(values))).to(
            self.first
        )

    def u(self, *parts: Any) -> Any:
        rows = (self._tensor(part).reshape(1, -1) for part in parts)
        return self.module(*rows).reshape(-1)

    def points(self, term: Term) -> Any:
        return self._tensor(term[1])

    def at_point(self, function: Any, x: Any, weights: Mapping[str, Any] | None = None) -> Any:
        def components(x: Any) -> Any:
            found = function(self.u, x)
            parts = found if isinstance(found, tuple | list) else [found]
            return torch.cat([part.reshape(-1) for part in parts])

        own = self.named if weights is None else weights
        by_id = {id(values): own[name] for name, values in self.reached.items()}
        by_id |= {id(self.named[name]): values for name, values in (weights or {}).items()}
        with Substituted(by_id) if by_id else contextlib.nullcontext():
            # Inside this transform, x has a gradient for torch.autograd.grad too.
            return torch.func.vjp(components, x)[0]

    def values(self, function: Any, points: Any, weights: Mapping[str, Any] | None = None) -> Any:
        return torch.func.vmap(lambda x: self.at_point(function, x, weights))(points)

    @as_in_training()
    def adapter(self, term: Term) -> "TermAdapter":
        return TermAdapter(self, term)

    @as_in_training()
    def blank(self, term: Term) -> Array:
        def without(u: Any, x: Any) -> Any:
            return term[0](lambda *parts: 0 * u(*parts), x)

        return as_array(self.values(without, self.points(term)))


class TermAdapter(Passes):
    def __init__(self, residuals: TorchResiduals, term: Term) -> None:
        self.residuals = residuals
        self.function = term[0]
        self.inputs = residuals.points(term)
        super().__init__(residuals.named, len(self.inputs))
        self.output_count = self.run(self.probe).shape[1]
        # PyTorch cannot count what its transforms save. Derivatives take many copies of each unit.
        saved = 64 * sum(len(own) * own.element_size() for own in self.trained if own.ndim)
        self.chunk = chunk_for(saved + 8)
        self.initial = self.flattened()
        weights = sum(values.nbytes for values in self.trained)
        self.factor_bytes = (self.output_count + 1) * (saved + 4 * weights)

    def run(self, rows: Rows, weights: Mapping[str, Any] | None = None) -> Any:
        found = self.residuals.values(self.function, self.inputs[rows], weights)
        # A term that no weight enters still needs a gradient, of zero.
        return found if found.requires_grad else found + 0 * self.trained[0].sum()

    def _detached(self) -> dict[str, Any]:
        return {name: values.detach() for name, values in self.named.items()}

    @as_in_training()
    def push(self, rows: Rows, direction: Array) -> Array:
        # The functions may take forward derivatives, which nest only inside this transform.
        own = self._detached()
        pairs = zip(own.items(), parts_of(direction, self.trained), strict=True)
        tangents = {name: part.to(values) for (name, values), part in pairs}
        return as_array(torch.func.jvp(lambda w: self.run(rows, w), (own,), (tangents,))[1])

    @as_in_training()
    def factors(self, rows: Rows) -> list[Callable[[], Factor]]:
        self.load(self.initial)
        jacobian = torch.func.jacrev(lambda w, x: self.residuals.at_point(self.function, x, w))
        found = torch.func.vmap(jacobian, (None, 0))(self._detached(), self.inputs[rows])
        count = len(rows) * self.output_count
        columns = torch.cat([part.detach().reshape(count, -1) for part in found.values()], 1)
        return [lambda: (np.ascontiguousarray(columns.cpu()), None, 1)]
