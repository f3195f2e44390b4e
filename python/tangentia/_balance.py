"""Weights for the terms of a loss, from the tangent kernel."""

from collections.abc import Callable, Mapping
from typing import Any

from . import _core
from ._arrays import Array
from ._progress import call
from ._results import Balance
from ._tables import takes
from ._terms import Terms, bind, is_module


@takes("balance")
def balance(
    model: Any, terms: Terms, *, loss_weights: Mapping[str, float] | None = None, **options: Any
) -> Balance:
    """Which term of a loss is slow at the model's present weights, and the weights that cure it.

    `model` is a PyTorch module, or comes from `from_jax`. `terms` maps each name to a function and
    its points. `function(u, x)` is the residual at one point x, where `u` maps a point to the
    model's outputs. The loss is the sum of the terms' mean squares, times their `loss_weights`.
    """
    loss = bind(model, terms, None, loss_weights)
    fields = call(_core.balance, loss.net, loss.terms, **options)
    for name, kind in Balance.__annotations__.items():
        if kind.startswith("dict"):
            fields[name] = dict(zip(terms, fields[name], strict=True))
    return Balance(**fields)


class Balancer:
    """Renews the weights of the terms inside your own training loop.

    A renewal takes one backward pass for each term, and comes at one step in `every`.
    """

    def __init__(self, every: int = 25) -> None:
        if every < 1:
            raise ValueError(f"every is {every}; it must be at least 1")
        self.every = every
        self.weights: dict[str, float] = {}
        self.traces: dict[str, float] = {}
        self._core = _core.Balancer()
        self._steps = 0
        self._jax_probes: Any = None

    def update(self, residuals: Any, parameters: Any, *arguments: Any) -> dict[str, float]:
        """Call it at each step. It returns a weight for the mean square of each term's residuals.

        In PyTorch, `residuals` maps names to tensors, before the backward pass. `parameters` is
        the module, or all tensors that are trained. In JAX, `residuals(parameters, *arguments)`
        returns such a dict, and is the same function at each step.
        """
        if self.is_due():
            self.renew(residuals, parameters, *arguments)
        return self.weights

    def is_due(self) -> bool:
        """Counts a step, and says whether `renew` belongs to it. `update` calls both."""
        self._steps += 1
        return (self._steps - 1) % self.every == 0

    def renew(self, residuals: Any, parameters: Any, *arguments: Any) -> None:
        if not callable(residuals):
            sizes, probe = _torch_probes(residuals, parameters)
        else:
            from ._jax_probes import Probes

            if self._jax_probes is None or self._jax_probes.function is not residuals:
                self._jax_probes = Probes(residuals)
            sizes, probe = self._jax_probes.at(parameters, arguments)
        names = list(self.weights or sizes)
        if set(names) != set(sizes):
            raise ValueError(f"the terms were {names}, and are now {list(sizes)}")
        self._core.renew([sizes[name] for name in names], lambda i, signs: probe(names[i], signs))
        self.weights = dict(zip(names, self._core.weights, strict=True))
        self.traces = dict(zip(names, self._core.traces, strict=True))


def _torch_probes(
    residuals: Any, parameters: Any
) -> tuple[dict[str, int], Callable[[str, Array], float]]:
    if not isinstance(residuals, Mapping) or not all(
        hasattr(values, "requires_grad") for values in residuals.values()
    ):
        raise TypeError(
            "the residuals must be a dict with one PyTorch tensor for each term, or for JAX a "
            "function of the parameters that returns such a dict of arrays"
        )
    import torch

    given = parameters.parameters() if is_module(parameters) else parameters
    trained = [values for values in given if values.requires_grad]
    if not trained or not any(values.requires_grad for values in residuals.values()):
        raise ValueError("the residuals need a gradient with respect to the parameters")

    def probe(name: str, signs: Array) -> float:
        values = residuals[name]
        if not values.requires_grad:
            return 0
        slopes = torch.from_numpy(signs).to(values).reshape(values.shape)
        found = torch.autograd.grad(values, trained, slopes, retain_graph=True, allow_unused=True)
        return sum(float(part.norm()) ** 2 for part in found if part is not None)

    return {name: values.numel() for name, values in residuals.items()}, probe
