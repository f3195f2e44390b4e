from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Array: TypeAlias = NDArray[np.float64]
_Fields: TypeAlias = dict[str, Any]

version: str

class Net:
    description: str

def from_settings(settings: _Fields, purpose: str, /) -> Net: ...
def from_layers(
    layers: Sequence[tuple[_Array, _Array | None, bool, bool]], activation: str, leak: float, /
) -> Net: ...
def charts(handle: object, /) -> list[_Fields]: ...
def sphere_points(dimension: int, count: int, seed: int, /) -> _Array: ...
def circle_grid(count: int, /) -> _Array: ...
def harmonics(x: _Array, max_frequency: int, /) -> _Array: ...
def scale(training: _Array, points: _Array, scaling: str, /) -> _Array: ...
def numbers_rows(name: str, x: _Array, column: int, /) -> bool: ...
def likely_classes(y: _Array, /) -> int: ...
def experiments() -> dict[str, str]: ...

# Each of these takes keywords last, and returns the fields of its result.
kernel: Callable[..., _Fields]
forecast: Callable[..., _Fields]
forecast_sphere: Callable[..., _Fields]
forecast_operator: Callable[..., _Fields]
predict: Callable[..., _Fields]
tune: Callable[..., _Fields]
fit: Callable[..., _Fields]
predict_fitted: Callable[..., _Fields]
train: Callable[..., _Fields]
sweep: Callable[..., _Fields]
reproduce: Callable[..., _Fields]
spectrum: Callable[..., _Fields]
sphere_spectrum: Callable[..., _Fields]
bounds: Callable[..., _Fields]
forecast_matrix: Callable[..., _Fields]
