"""Calls into the library, with a progress bar."""

import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar

_Result = TypeVar("_Result")
_DELAY = 1.0
_WIDTH = 30


class _Bar:
    """Appears only once a call has run for a while. Unforced, only in a terminal or a notebook."""

    __slots__ = ("drawn", "forced", "said", "start")

    def __init__(self, forced: bool) -> None:
        self.forced = forced
        self.start = time.monotonic()
        self.drawn = 0
        self.said = ""  # The library leaves a line here, to go above the bar.

    def __call__(self, stage: str, fraction: float) -> None:
        if sys.stderr is None:
            return
        watched = "ipykernel" in sys.modules or sys.stderr.isatty()
        if self.forced or (watched and time.monotonic() - self.start > _DELAY):
            if self.said:
                print(f"\r{self.said:<{self.drawn}}", file=sys.stderr)
                self.said = ""
            line = f"[{'#' * int(fraction * _WIDTH):<{_WIDTH}}] {fraction:4.0%} {stage}"
            self.drawn = max(self.drawn, len(line))
            print(f"\r{line:<{self.drawn}}", end="", file=sys.stderr, flush=True)


def call(function: Callable[..., _Result], /, *arguments: Any, **keywords: Any) -> _Result:
    progress = keywords.get("progress")
    if callable(progress):
        return function(*arguments, keywords)
    if progress not in (None, True, False):
        raise TypeError(f"progress cannot be {progress!r}")
    bar = _Bar(bool(progress))
    keywords["progress"] = bar if progress or progress is None else None
    try:
        return function(*arguments, keywords)
    finally:
        if bar.drawn:
            print(f"\r{'':<{bar.drawn}}\r", end="", file=sys.stderr, flush=True)
