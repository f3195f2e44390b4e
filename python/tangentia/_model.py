"""A user's own model, which an adapter evaluates and differentiates for the library."""

import hashlib
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Array, plain
from ._network import Network

Points: TypeAlias = ArrayLike | Mapping[str, ArrayLike]
Rows: TypeAlias = NDArray[np.int64]
Pull: TypeAlias = Callable[[Array, Array], None]
# The slopes, the inputs and the positions, as in tangentia/factors.hpp.
Factor: TypeAlias = tuple[NDArray[Any], NDArray[Any] | None, int]

# A pass takes so many points at once that their activations fill about this many bytes.
_PASS_BYTES = 250e6


def are_arrays(points: object) -> TypeGuard[tuple[Any, ...]]:
    """Whether a tuple holds several inputs of a model, and not the rows of one."""
    return isinstance(points, tuple) and all(hasattr(part, "shape") for part in points)


def chunk_for(point_bytes: float) -> int:
    return max(int(_PASS_BYTES / point_bytes), 1)


def is_within_rounding(first: Array, second: Array, is_float64: bool) -> bool:
    """Passes differ by their rounding, which depends on the size of the batch."""
    size = 3 * np.linalg.norm(first - first.mean(0)) + 0.2 * np.linalg.norm(first)
    epsilon = np.finfo(np.float64 if is_float64 else np.float32).eps
    return bool(np.linalg.norm(first - second) <= epsilon**0.5 * size)


def _as_given(values: Any) -> NDArray[Any]:
    """Images are many, so float32 stays float32."""
    is_single = str(getattr(values, "dtype", "")) == "torch.float32"
    return plain(values.numpy(force=True) if is_single else values)


@dataclass
class Inputs:
    """Arrays with a row for each point: a single one, or those of a tuple or a dict."""

    arrays: list[NDArray[Any]]
    keys: list[str] | None = None
    is_tuple: bool = False

    @staticmethod
    def of(points: Points, name: str) -> "Inputs":
        if isinstance(points, Mapping):
            found = Inputs([_as_given(part) for part in points.values()], list(points))
        elif are_arrays(points):
            found = Inputs([_as_given(part) for part in points], is_tuple=True)
        else:
            found = Inputs([_as_given(points)])
        if {len(part) if part.ndim else 0 for part in found.arrays} != {len(found) or None}:
            raise ValueError(f"each array of {name} needs a row for each point, and at least one")
        for part in found.arrays:
            if part.dtype.kind not in "biuf" or not np.isfinite(part).all():
                raise ValueError(f"{name} must hold finite real numbers")
        return found

    def __len__(self) -> int:
        return len(self.arrays[0]) if self.arrays and self.arrays[0].ndim else 0

    def then(self, other: "Inputs | None") -> "Inputs":
        """A copy, with the other's points after its own."""
        if other is None:
            return Inputs([part.copy() for part in self.arrays], self.keys, self.is_tuple)
        parts = other.arrays
        if self.keys and other.keys and set(self.keys) == set(other.keys):
            parts = [parts[other.keys.index(key)] for key in self.keys]
        elif self.keys != other.keys:
            parts = []
        if [part.shape[1:] for part in parts] != [part.shape[1:] for part in self.arrays]:
            raise ValueError("the test points need the training points' shape; pad both alike")
        joined = [np.concatenate(pair) for pair in zip(self.arrays, parts, strict=True)]
        return Inputs(joined, self.keys, self.is_tuple)

    def layout(self) -> str:
        return repr((self.keys, self.is_tuple, [(part.shape, part.dtype) for part in self.arrays]))

    def digest(self) -> bytes:
        digest = hashlib.sha256(self.layout().encode())
        for part in self.arrays:
            digest.update(np.ascontiguousarray(part).data)
        return digest.digest()

    def packed(self, parts: Sequence[Any]) -> Any:
        """Parts like its own arrays, in the form that the user gave them."""
        if self.keys is not None:
            return dict(zip(self.keys, parts, strict=True))
        return tuple(parts) if self.is_tuple else parts[0]


class Adapter(Protocol):
    """A model on its points. Weights are one float64 row, and outputs have a row for each point."""

    points: int
    output_count: int
    chunk: int  # The most points of one pass.
    factor_bytes: float  # For each point.
    is_float64: bool
    initial: Array

    def unflattened(self, weights: Array) -> Any:
        """In the form that the user's library has them."""

    def load(self, weights: Array) -> None:
        """Sets the weights for the next three. The array must not be kept."""

    def outputs(self, rows: Rows) -> Array: ...

    def linearize(self, rows: Rows) -> tuple[Array, Pull]:
        """The outputs, and a function that takes their slopes and an array for the gradient."""

    def push(self, rows: Rows, direction: Array) -> Array: ...

    def factors(self, rows: Rows) -> list[Callable[[], Factor]]:
        """Of the Jacobian at the initial weights, or none."""


class Model(Network):
    """What `from_torch` and `from_jax` give for a model that is not one of our networks.

    It keeps the Gram matrix of the last points, so that further calls on them are quick.
    """

    def __init__(self, description: str) -> None:
        self._core = _core.for_own_model(description)
        self._lock = threading.RLock()
        self._bound: tuple[bytes, _core.CalledModel, Adapter] | None = None

    def _adapter(self, inputs: Inputs) -> Adapter:
        raise NotImplementedError

    def _bind(self, inputs: Inputs) -> tuple[_core.CalledModel, Adapter]:
        """The library's view of the model on these points, and the adapter behind it."""
        digest = inputs.digest()
        with self._lock:
            if self._bound is None or self._bound[0] != digest:
                self._bound = None
                adapter = self._adapter(inputs)
                self._bound = digest, _core.CalledModel(adapter), adapter
            return self._bound[1:]

    def replace(self, **settings: Any) -> Network:
        raise TypeError("a model of your own has no settings to change")

    def to_torch(self, inputs: Any, outputs: int = 1, dtype: Any = None) -> Any:
        raise TypeError("only the library's own networks are turned into PyTorch's")

    def __getstate__(self) -> dict[str, Any]:
        raise TypeError("store your own model, and convert it again")
