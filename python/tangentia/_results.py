"""What the functions return. A table is a dict of columns, which pandas.DataFrame accepts."""

import importlib.util
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np  # noqa: F401 (The fields' types name it.)
from numpy.typing import NDArray

from . import _core, _plot
from ._arrays import Array  # noqa: F401
from ._tables import gives

Table: TypeAlias = dict[str, NDArray[Any]]


class Result:
    """An answer. Its `repr` has the command's words, and `notes` says how it was computed."""

    notes: tuple[str, ...] = ()
    _headlines: Sequence[tuple[str, str]] = ()
    _lines: Sequence[str] = ()
    _tables: Sequence[Any] = ()
    _charts: Any = None

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    if TYPE_CHECKING:  # The stubs declare each field instead.

        def __getattr__(self, name: str) -> Any: ...

    def summary(self) -> str:
        """The answer in a line."""
        return self._lines[0].partition("\n")[0] if self._lines else type(self).__name__

    def charts(self) -> list[dict[str, Any]]:
        """Descriptions of the charts, as plain data."""
        if self._charts is None or isinstance(self._charts, list):
            return self._charts or []
        return _core.charts(self._charts)

    def plot(self, ax: Any = None, *, chart: int = 0) -> Any:
        """Draws one of `charts()` with matplotlib, and returns the axes."""
        charts = self.charts()
        if chart >= len(charts):
            raise IndexError(f"there is no chart {chart}; this result has {len(charts)}")
        return _plot.draw(charts[chart], ax)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Writes the answer and its charts as one HTML page. It needs matplotlib."""
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"{path}: a report is a page; end its name in .html")
        Path(path).write_text(self._html(_core.page, self.charts()), encoding="utf-8")

    def _html(self, write: Callable[..., str], charts: Sequence[dict[str, Any]]) -> str:
        pictures = [(chart["title"], _plot.as_svg(chart), bool(chart["image"])) for chart in charts]
        return write(*self._words(), self._headlines, type(self).__name__.lower(), pictures)

    def _words(self) -> tuple[Sequence[str], Sequence[Any], Sequence[str]]:
        return self._lines or [self.summary()], self._tables, self.notes

    def __repr__(self) -> str:
        return _core.text(*self._words()).rstrip()

    def _repr_html_(self) -> str:
        can_draw = importlib.util.find_spec("matplotlib") is not None
        return self._html(_core.section, self.charts()[:1] if can_draw else [])

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_charts": self.charts(), "format_version": 1}


@gives("train")
class Training(Result):
    """A run of the real network."""

    def __init__(self, **fields: Any) -> None:
        super().__init__(**fields | {"weights": list(map(tuple, fields["weights"]))})


@gives("real")
class RealForecast(Result):
    """How the real network will train, from the seed's own weights."""

    def __getitem__(self, name: str) -> Any:
        """A field by its name, as in the dicts beside it."""
        return vars(self)[name]


@gives("forecast")
class Forecast(Result):
    """The residual ‖y - f‖ / ‖y‖ at each step: the linearised network's, and in `real` yours.

    In `frequencies`, infinite steps mean never.
    """

    def __init__(self, **fields: Any) -> None:
        if "trained" in fields:
            fields["trained"] = Training(**fields["trained"])
        if fields.get("real"):
            fields["real"] = RealForecast(**fields["real"])
        super().__init__(**fields)


@gives("predict")
class Prediction(Result):
    """The outputs at the test points."""


@gives("learning_curve")
class LearningCurve(Result):
    """The test residual against the number of training points."""


@gives("candidate")
class Candidate(Forecast):
    """The forecast for one combination of settings."""


@gives("tune")
class Tuning(Result):
    """The candidates, ranked by their test residual."""

    def __init__(self, **fields: Any) -> None:
        ranked = [Candidate(**one) for one in fields["candidates"]]
        super().__init__(**fields | {"candidates": ranked})


@gives("sweep")
class Sweep(Result):
    """Mean steps by frequency, which are NaN where no run converged."""


@gives("spectrum")
class Spectrum(Result):
    """The leading eigenpairs of G / n."""


@gives("sphere_spectrum")
class SphereSpectrum(Result):
    """The exact eigenvalue of each frequency on a sphere."""


@gives("bounds")
class Bounds(Result):
    """The theorems of Su and Yang, and equation 14 of Basri et al., as numbers."""


@gives("balance")
class Balance(Result):
    """The terms of a loss, and the weights that make them pull alike."""


@gives("reproduce")
class Figure(Result):
    """An experiment of the papers, with their results beside ours."""

    def __init__(self, **fields: Any) -> None:
        if "figures" in fields:
            fields["figures"] = [Figure(**one) for one in fields["figures"]]
        super().__init__(**fields)
