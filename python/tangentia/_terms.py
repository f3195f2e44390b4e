"""The terms of a loss, each of which is a model of its own for the library."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, as_matrix
from ._model import Adapter, Model

Residual: TypeAlias = Callable[[Any, Any], Any]
Terms: TypeAlias = Mapping[str, tuple[Residual, ArrayLike]]
Term: TypeAlias = tuple[Residual, Array]
# A PyTorch module, or for a tuning a function that makes models.
Module: TypeAlias = Callable[..., Any]


class Residuals(Protocol):
    """Any residuals of one model, all with the same weights."""

    description: str

    def adapter(self, term: Term) -> Adapter: ...

    def blank(self, term: Term) -> Array:
        """With zero in place of the model."""


@dataclass
class Loss:
    """As the library takes it: for each term its name, model, weight and blank residuals."""

    net: _core.Net
    adapter: Adapter
    terms: list[Any]
    test_terms: list[Any]


def are_terms(given: object) -> bool:
    return isinstance(given, Mapping) and any(map(_is_term, given.values()))


def _is_term(given: object) -> bool:
    return isinstance(given, tuple | list) and len(given) == 2 and callable(given[0])


def _checked(terms: Any) -> dict[str, Term]:
    if not are_terms(terms) or not all(map(_is_term, terms.values())):
        raise TypeError("the terms must map each name to a pair of a function and its points")
    found = {name: (own[0], as_matrix(own[1], f"{name}'s points")) for name, own in terms.items()}
    for name, (_, points) in found.items():
        if not isinstance(name, str) or points.size == 0:
            raise ValueError(f"the term {name!r} needs text as its name, and at least one point")
    return found


@contextlib.contextmanager
def about_term(name: str, term: Term) -> Iterator[None]:
    """For the first calls of a user's function, whose own errors name neither it nor the cause."""
    try:
        yield
    except Exception as error:
        raise ValueError(
            f'the term "{name}" fails at one point x of the shape {term[1].shape[1:]}, where u '
            f"takes one point and gives a vector: {error}"
        ) from error


def is_module(model: object) -> bool:
    return "torch" in sys.modules and isinstance(model, sys.modules["torch"].nn.Module)


def _residuals_of(model: Any, terms: Sequence[tuple[str, Term]]) -> Residuals:
    if is_module(model):
        from ._torch_terms import TorchResiduals

        return TorchResiduals(model, terms)
    if isinstance(model, Model) and hasattr(model, "_apply"):
        from ._jax_terms import JaxResiduals

        return JaxResiduals(model)
    raise TypeError("terms need a PyTorch module itself, or what from_jax gives, as their model")


def bind(model: Any, terms: Any, test_terms: Any, weights: Mapping[str, float] | None) -> Loss:
    sets = _checked(terms), {} if test_terms is None else _checked(test_terms)
    weights = weights or {}
    if unknown := set(weights) - {*sets[0], *sets[1]}:
        raise ValueError(f"there is a weight for {unknown.pop()!r}, but no such term")
    residuals = _residuals_of(model, [*sets[0].items(), *sets[1].items()])
    adapters = []

    def bound(name: str, term: Term) -> tuple[str, _core.CalledModel, float, Array]:
        with about_term(name, term):
            adapters.append(residuals.adapter(term))
            blank = residuals.blank(term)
        return name, _core.CalledModel(adapters[-1]), float(weights.get(name, 1)), blank

    training, test = ([bound(*item) for item in one.items()] for one in sets)
    return Loss(_core.for_own_model(residuals.description), adapters[0], training, test)
