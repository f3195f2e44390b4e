"""Draws the library's chart descriptions with matplotlib."""

import importlib
import io
from typing import Any

import numpy as np

_STYLES: dict[str, dict[str, Any]] = {
    "line": {},
    "dashes": {"linestyle": "--"},
    "points": {"linestyle": "", "marker": "o", "markersize": 3},
    "joined_points": {"linewidth": 1, "marker": "s", "markersize": 3},
}


def _literal(text: str) -> str:
    return text.replace("$", r"\$")


def _draw_series(ax: Any, series: dict[str, Any]) -> None:
    x, y, colour = series["x"], series["y"], series["colour"]
    label = _literal(series["label"]) or None
    if series["mark"] == "bars":
        ax.vlines(x, 0, y, color=colour, linewidth=min(18, 150 / max(len(x), 1)), label=label)
        return
    ax.plot(x, y, color=colour, label=label, **_STYLES[series["mark"]])
    if len(series["low"]) and series["mark"] == "line":
        ax.fill_between(x, series["low"], series["high"], color=colour, alpha=0.2, linewidth=0)
    elif len(series["low"]):
        ax.vlines(x, series["low"], series["high"], color=colour, linewidth=1)


def _matplotlib(module: str) -> Any:
    try:
        return importlib.import_module(f"matplotlib.{module}")
    except ImportError:
        raise ImportError("plotting needs matplotlib: pip install matplotlib") from None


def as_svg(chart: dict[str, Any]) -> str:
    figure = _matplotlib("figure").Figure(figsize=(5.5, 4), layout="constrained")
    draw(chart, figure.subplots())
    text = io.StringIO()
    figure.savefig(text, format="svg")
    return text.getvalue()


def draw(chart: dict[str, Any], ax: Any) -> Any:
    if ax is None:
        ax = _matplotlib("pyplot").subplots(figsize=(5.5, 4), layout="constrained")[1]
    ax.set_title(_literal(chart["title"]))
    if chart["image"]:
        ax.imshow(np.dstack(chart["image"]).squeeze().clip(0, 1), cmap="gray", vmin=0, vmax=1)
        ax.set_axis_off()
        return ax
    for series in chart["series"]:
        _draw_series(ax, series)
    for style, (label, x) in zip((":", "-."), chart["markers"], strict=False):
        ax.axvline(x, color="#333333", linestyle=style, linewidth=1, label=_literal(label))
    for name in "xy":
        axis = chart[name]
        ax.set(
            **{
                f"{name}label": _literal(axis["label"]),
                f"{name}scale": "log" if axis["log"] else "linear",
            }
        )
        getattr(ax, f"set_{name}lim")(axis["min"], axis["max"])
    ax.grid(color="#e2e2e2", linewidth=0.5)
    ax.spines[["top", "right"]].set_visible(False)
    if ax.get_legend_handles_labels()[1]:
        ax.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.16), ncol=2)
    return ax
