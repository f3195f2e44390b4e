"""From one of the library's networks to a PyTorch module."""

import copy
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from ._arrays import Array

# The values, their multiplier, and whether they are trained.
Part = tuple[Array, float, bool]


class Entrywise(nn.Module):  # type: ignore[misc]
    def __init__(self, function: Callable[[Any], Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, x: Any) -> Any:
        return self.function(x)


class ScaledLinear(nn.Linear):  # type: ignore[misc]
    multipliers = (1.0, 1.0)

    def forward(self, x: Any) -> Any:
        outputs = self.multipliers[0] * nn.functional.linear(x, self.weight)
        return outputs if self.bias is None else outputs + self.multipliers[1] * self.bias


class ScaledConvolution(nn.Module):  # type: ignore[misc]
    def __init__(self, layer: Any, sides: tuple[int, int]) -> None:
        super().__init__()
        weights = layer.weight.reshape(len(layer.weight), -1, *sides)
        self.weight = nn.Parameter(weights.detach(), layer.weight.requires_grad)
        self.bias = layer.bias
        self.multipliers = getattr(layer, "multipliers", ScaledLinear.multipliers)
        self.padding = [pad for side in reversed(sides) for pad in ((side - 1) // 2, side // 2)]

    def forward(self, x: Any) -> Any:
        # The weights and the bias go to the layer unscaled, which keeps their Gram matrix fast.
        scale, shift = self.multipliers
        shift = shift or 1
        padded = nn.functional.pad(x * (scale / shift), self.padding)
        return shift * nn.functional.conv2d(padded, self.weight, self.bias)


class ChannelsFirst(nn.Module):  # type: ignore[misc]
    def __init__(self, shape: tuple[int, int, int]) -> None:
        super().__init__()
        self.shape = shape

    def forward(self, x: Any) -> Any:
        sides, own = ([size for size in shape if size != 1] for shape in (x.shape[1:], self.shape))
        if len(sides) > 1 and sides != own:
            raise ValueError(f"the images must have the shape {self.shape}, with the channels last")
        return x.reshape(len(x), *self.shape).movedim(-1, 1)


class Skip(nn.Sequential):  # type: ignore[misc]
    def forward(self, x: Any) -> Any:
        return x + super().forward(x)


class Encoding(nn.Module):  # type: ignore[misc]
    def __init__(self, frequencies: Any) -> None:
        super().__init__()
        self.register_buffer("frequencies", frequencies)

    def forward(self, x: Any) -> Any:
        angles = 2 * math.pi * x @ self.frequencies.T
        return torch.cat([angles.cos(), angles.sin()], dim=-1)


class FromZero(nn.Module):  # type: ignore[misc]
    """Subtracts the outputs of the initial weights."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network
        self.initial = copy.deepcopy(network).requires_grad_(False)

    def forward(self, x: Any) -> Any:
        return self.network(x) - self.initial(x)


def _activation(name: str, leak: float) -> Any:
    if name in ("erf", "sine"):
        return Entrywise(torch.erf if name == "erf" else torch.sin)
    kinds = {
        "relu": nn.ReLU,
        "gelu": nn.GELU,
        "tanh": nn.Tanh,
        "sigmoid": nn.Sigmoid,
        "silu": nn.SiLU,
    }
    return kinds[name]() if name in kinds else nn.LeakyReLU(leak)


def _linear(weights: Part, bias: Part, dtype: Any) -> Any:
    is_plain = weights[1] == 1 and bias[1] in (0, 1)
    outputs, inputs = weights[0].shape
    # On the meta device it draws no random numbers.
    layer = (nn.Linear if is_plain else ScaledLinear)(inputs, outputs, bias[1] != 0, device="meta")
    if not is_plain:
        layer.multipliers = weights[1], bias[1]
    layer.weight = nn.Parameter(torch.tensor(weights[0], dtype=dtype), weights[2])
    if bias[1] != 0:
        layer.bias = nn.Parameter(torch.tensor(bias[0], dtype=dtype), bias[2])
    return layer


def module_from(layout: dict[str, Any], flattens: bool, dtype: Any) -> Any:
    dtype = dtype or torch.get_default_dtype()
    shape, sides, is_pooled = layout.get("convolution", (None, None, False))
    modules = [ChannelsFirst(shape)] if shape else [nn.Flatten()] if flattens else []
    if layout["frequencies"] is not None:
        modules.append(Encoding(torch.tensor(layout["frequencies"], dtype=dtype)))
    *hidden, readout = layout["layers"]
    for weights, bias, skips in hidden:
        layer = _linear(weights, bias, dtype)
        pair = (
            ScaledConvolution(layer, sides) if shape else layer,
            _activation(layout["activation"], layout["leak"]),
        )
        modules += [Skip(*pair)] if skips else pair
    if shape:
        modules += [*[nn.AdaptiveAvgPool2d(1)] * is_pooled, nn.Flatten()]
    network = nn.Sequential(*modules, _linear(readout[0], readout[1], dtype))
    return FromZero(network) if layout["starts_at_zero"] else network
