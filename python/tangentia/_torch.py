"""From a PyTorch model to a Network."""

from collections.abc import Iterator
from typing import Any

from ._arrays import as_matrix
from ._network import GivenNetwork, Network

_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")


def _is_altered(model: Any, nn: Any) -> bool:
    """Pruning, weight norm and hooks change outputs or gradients, but not a layer's type."""
    return (
        any(getattr(nn.modules.module, f"_global{hooks}") for hooks in _HOOKS)
        or any(getattr(module, hooks) for module in model.modules() for hooks in _HOOKS)
        or any("forward" in vars(module) for module in model.modules())
        or any(
            values._backward_hooks or getattr(values, "_post_accumulate_grad_hooks", None)
            for values in model.parameters()
        )
    )


def _modules(model: Any, nn: Any) -> Iterator[Any]:
    if type(model) is nn.Sequential:
        for module in model:
            yield from _modules(module, nn)
    elif type(model) is not nn.Identity and not (type(model) is nn.Dropout and not model.training):
        yield model


def _activation(module: Any, nn: Any) -> tuple[str, float] | None:
    if type(module) is nn.LeakyReLU:
        return ("leaky-relu", module.negative_slope) if 0 <= module.negative_slope < 1 else None
    names = {
        nn.ReLU: "relu",
        nn.Tanh: "tanh",
        nn.Sigmoid: "sigmoid",
        nn.GELU: "gelu",
        nn.SiLU: "silu",
    }
    exact = getattr(module, "approximate", "none") == "none"
    return (names[type(module)], 0.0) if type(module) in names and exact else None


def _plain_network(model: Any, nn: Any) -> Network | None:
    """For Linear layers with one activation between them, which the library's own engines run."""
    modules = list(_modules(model, nn))
    if (
        modules
        and type(first := modules[0]) is nn.Flatten
        and (first.start_dim, first.end_dim) == (1, -1)
    ):
        del modules[0]
    linears = modules[::2]
    if len(modules) < 3 or len(modules) % 2 == 0 or {type(one) for one in linears} != {nn.Linear}:
        return None
    activation, *others = {_activation(module, nn) for module in modules[1::2]}
    parts = [part for layer in linears for part in (layer.weight, layer.bias) if part is not None]
    is_own = all(isinstance(part, nn.Parameter) or not part.requires_grad for part in parts)
    is_shared = len({part.data_ptr() for part in parts}) < len(parts)
    if others or activation is None or not is_own or is_shared or _is_altered(model, nn):
        return None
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


def from_torch(model: Any) -> Network:
    """Any nn.Module, as it is now. It is copied, and never changed.

    Forecasts are then for that very model under torch.optim.SGD, and by default MSELoss. Parameters
    that need no gradient are frozen. BatchNorm and dropout must be in eval mode.
    """
    from torch import nn

    if not isinstance(model, nn.Module):
        raise TypeError(f"the model must be an nn.Module, not {type(model).__name__}")
    if network := _plain_network(model, nn):
        return network
    from ._torch_model import TorchModel

    return TorchModel(model)
