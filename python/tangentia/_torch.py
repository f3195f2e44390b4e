"""From a PyTorch model to a Network."""

from collections.abc import Iterator
from typing import Any

from ._arrays import as_matrix
from ._network import GivenNetwork, Network

_OTHERS = "use forecast_operator for other models"


_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")


def _check_unaltered(model: Any, nn: Any) -> None:
    """Pruning, weight norm and hooks change outputs or gradients, but not a layer's type."""
    if any(getattr(nn.modules.module, f"_global{hooks}") for hooks in _HOOKS):
        raise ValueError(f"a global hook may change any module; remove it, or {_OTHERS}")
    for module in model.modules():
        if any(getattr(module, hooks) for hooks in _HOOKS) or "forward" in vars(module):
            raise ValueError(
                f"{type(module).__name__} has a hook or a forward of its own, as pruning and "
                f"weight norm give it; remove that, or {_OTHERS}"
            )
    for name, values in model.named_parameters():
        if values._backward_hooks or getattr(values, "_post_accumulate_grad_hooks", None):
            raise ValueError(f"{name} has a hook on its gradient; remove it, or {_OTHERS}")


def _modules(model: Any, nn: Any) -> Iterator[Any]:
    if type(model) is nn.Sequential:
        for module in model:
            yield from _modules(module, nn)
    elif type(model) is not nn.Identity and not (type(model) is nn.Dropout and not model.training):
        yield model


def _activation(module: Any, nn: Any) -> tuple[str, float] | None:
    if type(module) is nn.LeakyReLU:
        return "leaky-relu", module.negative_slope
    names = {nn.ReLU: "relu", nn.Tanh: "tanh", nn.Sigmoid: "sigmoid", nn.GELU: "gelu"}
    exact = getattr(module, "approximate", "none") == "none"
    return (names[type(module)], 0.0) if type(module) in names and exact else None


def from_torch(model: Any) -> Network:
    """An nn.Sequential of Linear layers with one activation between them, with its real weights.

    The weights are copied. Forecasts are then for that very model, under torch.optim.SGD and
    MSELoss. Parameters that need no gradient are frozen. The activation is ReLU, LeakyReLU, Tanh,
    Sigmoid or GELU.
    """
    from torch import nn

    _check_unaltered(model, nn)
    modules = list(_modules(model, nn))
    if (
        modules
        and type(first := modules[0]) is nn.Flatten
        and (first.start_dim, first.end_dim) == (1, -1)
    ):
        del modules[0]
    for position, module in enumerate(modules):
        if type(module) is not nn.Linear and _activation(module, nn) is None:
            raise ValueError(f"{type(module).__name__} is not a supported layer; {_OTHERS}")
        if (type(module) is nn.Linear) != (position % 2 == 0):
            raise ValueError(
                f"{module} is out of place: Linear layers and activations must alternate"
            )
    if len(modules) < 3 or len(modules) % 2 == 0:
        raise ValueError(f"the model needs a hidden layer, and a Linear layer last; {_OTHERS}")
    activation, *others = {_activation(module, nn) for module in modules[1::2]}
    if others or activation is None:
        raise ValueError(f"the model mixes activations; {_OTHERS}")
    linears = modules[::2]
    parts = [part for layer in linears for part in (layer.weight, layer.bias) if part is not None]
    if not all(isinstance(part, nn.Parameter) or not part.requires_grad for part in parts):
        raise ValueError(f"a layer's weights are computed from others; {_OTHERS}")
    if len({part.data_ptr() for part in parts}) < len(parts):
        raise ValueError(f"the model's layers share weights; {_OTHERS}")
    layers = [
        (
            as_matrix(layer.weight.cpu()).copy(),
            None if layer.bias is None else as_matrix(layer.bias.cpu()[None]).copy(),
            layer.weight.requires_grad,
            layer.bias is not None and layer.bias.requires_grad,
        )
        for layer in linears
    ]
    return GivenNetwork(layers, *activation)
