"""Signatures, attributes and help, from the library's tables of options and fields."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

from . import _core

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

_KINDS: dict[str, Any] = {
    "real": float,
    "count": int,
    "counts": Sequence[int],
    "reals": Sequence[float],
    "switch": bool,
    "choices": bool | str,
}
_PROGRESS = (
    "progress",
    bool | Callable[[str, float], object] | None,
    "Show a bar, or call this with each stage and its fraction [a bar in a terminal or a notebook]",
)


def fields(workflow: str) -> list[tuple[str, str, str]]:
    """The name, the type and the help of each that Python has."""
    return [(name, kind, text) for name, kind, text, here, _ in _core.fields(workflow) if here]


def keywords(workflow: str, unused: Sequence[str] = ()) -> list[tuple[str, Any, str]]:
    """The name, the type and the help of each."""
    literal: Any = Literal
    found = [
        (name, (_KINDS.get(kind) or literal[tuple(words)]) | None, text)
        for name, kind, words, text in _core.options(workflow)
        if name not in unused
    ]
    return found if workflow == "network" else [*found, _PROGRESS]


def _with_list(documented: Any, heading: str, entries: Sequence[tuple[str, Any, str]]) -> str:
    lines = (f"    {name}: {text}" for name, _, text in entries)
    return "\n".join([inspect.cleandoc(documented.__doc__ or ""), "", heading, *lines])


def takes(workflow: str, unused: Sequence[str] = ()) -> Callable[[Function], Function]:
    """Spells out a function's last argument, `**options`, as the workflow's keywords."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = list(signature.parameters.values())[:-1]
        added = [one for one in keywords(workflow, unused) if one[0] not in signature.parameters]
        own += (
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind, _ in added
        )
        vars(function)["__signature__"] = signature.replace(parameters=own)
        heading = "Options, of which None leaves the default in brackets:"
        function.__doc__ = _with_list(function, heading, added)
        return function

    return decorate


def gives(workflow: str) -> Callable[[Class], Class]:
    """Declares a result's fields. Those that an answer lacks are None."""

    def decorate(result: Class) -> Class:
        entries = fields(workflow)
        result.__annotations__ = {name: kind for name, kind, _ in entries}
        for name, _, _ in entries:
            setattr(result, name, None)
        result.__doc__ = _with_list(result, "Fields:", entries)
        return result

    return decorate
