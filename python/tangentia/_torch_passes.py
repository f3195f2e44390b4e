"""Passes forth and back through any PyTorch function of some parameters."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from ._arrays import Array
from ._model import Pull, Rows


def _fill(flat: Array, tensors: Sequence[Any]) -> Array:
    for part, tensor in zip(parts_of(flat, tensors), tensors, strict=True):
        part.copy_(tensor.detach().to_dense())
    return flat


def parts_of(flat: Array, like: Sequence[Any]) -> list[Any]:
    pieces = torch.from_numpy(flat).split([tensor.numel() for tensor in like])
    return [piece.view(tensor.shape) for piece, tensor in zip(pieces, like, strict=True)]


def as_array(outputs: Any) -> Array:
    array: Array = outputs.detach().to("cpu", torch.float64).contiguous().numpy()
    return array


@contextlib.contextmanager
def as_in_training() -> Iterator[None]:
    """Without gradients, some layers take other paths, which give other outputs."""
    with torch.inference_mode(False), torch.enable_grad():
        yield


class Passes:
    """The part of an adapter that needs only `run`."""

    def __init__(self, named: dict[str, Any], points: int) -> None:
        self.named = named
        self.points = points
        self.probe: Rows = np.arange(3) % points
        self.is_float64 = self.trained[0].dtype == torch.float64

    @property
    def trained(self) -> list[Any]:
        return list(self.named.values())

    def run(self, rows: Rows, weights: Mapping[str, Any] | None = None) -> Any:
        """The outputs, with a row for each point. `weights` take the place of its own."""
        raise NotImplementedError

    def flattened(self) -> Array:
        return _fill(np.empty(sum(own.numel() for own in self.trained)), self.trained)

    def unflattened(self, weights: Array) -> Any:
        pairs = zip(self.named.items(), parts_of(weights, self.trained), strict=True)
        return {name: part.to(own) for (name, own), part in pairs}

    def load(self, weights: Array) -> None:
        for values, part in zip(self.trained, parts_of(weights, self.trained), strict=True):
            values.detach().copy_(part)

    @as_in_training()
    def outputs(self, rows: Rows) -> Array:
        return as_array(self.run(rows))

    @as_in_training()
    def linearize(self, rows: Rows) -> tuple[Array, Pull]:
        outputs = self.run(rows)

        def pull(slopes: Array, gradient: Array) -> None:
            weighted = torch.from_numpy(slopes).to(outputs)
            found = torch.autograd.grad(outputs, self.trained, weighted, materialize_grads=True)
            _fill(gradient, found)

        return as_array(outputs), pull
