"""What the functions return. A table is a dict of columns, which pandas.DataFrame accepts."""

import html
from dataclasses import dataclass, field, fields
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core, _plot
from ._arrays import Array

Table: TypeAlias = dict[str, NDArray[Any]]


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, np.ndarray):
        return (
            np.array2string(value, precision=4, threshold=6)
            if value.ndim == 1
            else f"array {value.shape}"
        )
    if isinstance(value, dict):
        if any(isinstance(entry, np.ndarray) for entry in value.values()):
            return "arrays " + ", ".join(map(str, value))
        return "{" + ", ".join(f"{key}: {_shown(entry)}" for key, entry in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_shown, value[:6])) + (", ...]" if len(value) > 6 else "]")
    return value.summary() if isinstance(value, Result) else str(value)


@dataclass(repr=False, eq=False, kw_only=True)
class Result:
    _charts: Any = None
    notes: tuple[str, ...] = ()

    def summary(self) -> str:
        """The answer in a line."""
        return type(self).__name__

    def charts(self) -> list[dict[str, Any]]:
        """Descriptions of the charts, as plain data."""
        if self._charts is None or isinstance(self._charts, list):
            return self._charts or []
        return _core.charts(self._charts)

    def plot(self, ax: Any = None, *, chart: int = 0) -> Any:
        """Draws one of `charts()` with matplotlib, and returns the axes."""
        return _plot.draw(self.charts()[chart], ax)

    def _rows(self) -> list[tuple[str, str]]:
        names = (entry.name for entry in fields(self) if entry.name not in ("_charts", "notes"))
        values = ((name, getattr(self, name)) for name in names)
        shown = [(name, _shown(value)) for name, value in values if value is not None]
        return [*shown, *(("note", note) for note in self.notes)]

    def __repr__(self) -> str:
        return "\n".join([self.summary(), *(f"  {name}: {text}" for name, text in self._rows())])

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><th>{name}</th><td>{html.escape(text)}</td></tr>" for name, text in self._rows()
        )
        return f"<p><b>{html.escape(self.summary())}</b></p><table>{rows}</table>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_charts": self.charts(), "format_version": 1}


@dataclass(repr=False, eq=False, kw_only=True)
class Training(Result):
    """A run of the real network. `weights` is each layer's last (W, b), before its multipliers."""

    stop_reason: str
    steps: int
    steps_to_tolerance: int | None
    learning_rate: float
    restarts: int = 0
    curve: Table
    test_curve: Table | None = None
    frequency_steps: dict[int, int | None]
    snapshots: dict[int, Array]
    weights: list[tuple[Array, Array]]
    engine: str
    precision: str
    seconds_per_step: float

    def summary(self) -> str:
        return f"Training: {self.stop_reason.replace('_', ' ')} after {self.steps:,} steps."


@dataclass(repr=False, eq=False, kw_only=True)
class Forecast(Result):
    """The residual ‖y - f‖ / ‖y‖ of the linearised network at each step.

    `status` is "converges", "never", "unstable" or "unresolved". The real network should follow
    the forecast up to `trusted_steps`. In `frequencies`, infinite steps mean never.
    """

    status: str
    steps_to_tolerance: int | None
    steps_error: int
    steps_lower_bound: int | None
    trusted_steps: int | None = None
    trust: dict[str, Any] | None = None
    learning_rate: float
    max_learning_rate: float
    floor: float | None
    curve: Table
    best_step: int | None = None
    test_residual: float | None = None
    test_curve: Table | None = None
    frequencies: Table | None = None
    snapshots: dict[int, Array] | None = None
    trained: Training | None = None
    follows: bool | None = None
    parted_at: int | None = None
    limit: str
    resolved_steps: int
    precision: str
    products: int

    def summary(self) -> str:
        steps = self.steps_to_tolerance
        if self.status == "unstable":
            return (
                f"Forecast: unstable; the learning rate must be below {self.max_learning_rate:.6g}."
            )
        if self.status == "never":
            return f"Forecast: the residual never falls below {self.floor:.4g}."
        if steps is None:
            return f"Forecast: the tolerance takes more than {self.steps_lower_bound:,} steps."
        if self.trusted_steps is not None and steps > self.trusted_steps:
            return (
                f"Forecast: {steps:,} steps in the limit; "
                f"the real network follows for only {self.trusted_steps:,}."
            )
        return f"Forecast: the tolerance is reached after {steps:,} steps."


@dataclass(repr=False, eq=False, kw_only=True)
class Prediction(Result):
    """The outputs at the test points. With classes, `classes` holds the one that each is given."""

    predictions: Array
    classes: NDArray[Any] | None = None
    variances: Array | None
    rank: int | None
    products: int
    error: float


@dataclass(repr=False, eq=False, kw_only=True)
class Candidate(Forecast):
    """The forecast for one combination of `settings`."""

    settings: dict[str, Any] = field(default_factory=dict)

    def summary(self) -> str:
        return f"{_shown(self.settings)} test residual {_shown(self.test_residual)}"


@dataclass(repr=False, eq=False, kw_only=True)
class Tuning(Result):
    """The candidates, best first."""

    candidates: list[Candidate]

    def summary(self) -> str:
        return f"Best: {self.candidates[0].summary()}"


@dataclass(repr=False, eq=False, kw_only=True)
class Sweep(Result):
    """Mean steps by frequency, NaN where no run converged. A margin is half of a 95% interval."""

    frequencies: Table
    trained_exponent: float | None
    trained_margin: float | None
    forecast_exponent: float | None
    forecast_margin: float | None


@dataclass(repr=False, eq=False, kw_only=True)
class Spectrum(Result):
    """The leading eigenvalues of G / n, with their eigenvectors as columns.

    With `cuts_multiplicity`, the last one is listed less often than it occurs. With
    `last_multiplicity_cut`, it may even occur more often than `multiplicities` says.
    """

    eigenvalues: Array
    multiplicities: NDArray[np.int64]
    errors: Array
    eigenvectors: Array
    smallest_eigenvalue: float | None
    cuts_multiplicity: bool | None = None
    last_multiplicity_cut: bool | None = None
    converged: bool | None = None

    def summary(self) -> str:
        if not self.cuts_multiplicity:
            return "Spectrum"
        return (
            f"Spectrum: the last eigenvalue occurs {'at least ' * bool(self.last_multiplicity_cut)}"
            f"{self.multiplicities[-1]} times, more than are listed; raise `top` for all."
        )


@dataclass(repr=False, eq=False, kw_only=True)
class SphereSpectrum(Result):
    """One entry for each frequency from 0, NaN where it cannot be told from zero.

    Below 1e-308, `eigenvalues` underflows, and mantissa * 10**exponent still holds.
    """

    eigenvalues: Array
    mantissa: Array
    exponent: NDArray[np.int64]
    log10_error: Array
    log10_multiplicity: Array
    decay_exponent: float | None


@dataclass(repr=False, eq=False, kw_only=True)
class Bounds(Result):
    """The theorems of Su and Yang, and equation 14 of Basri et al., as numbers."""

    proven: bool
    min_samples: float
    approximation_error: float | None
    theorem_2: dict[str, float]
    theorem_3: dict[str, Any]
    theorem_4: dict[str, Any]
    corollary_2: dict[str, Any]
    corollary_3: dict[str, Any] | None
    equation_8: dict[str, Any]
    basri_14: dict[str, Any]


@dataclass(repr=False, eq=False, kw_only=True)
class Figure(Result):
    """An experiment of the papers, with their results beside ours."""

    id: str
    title: str
    reduction: str
    findings: list[dict[str, Any]]
    exponent: float | None
    margin: float | None
    paper_exponent: float | None
