"""Prints docs/reference.md, from the help of the given command and the built package's tables."""

import inspect
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import tangentia
from tangentia import _core
from tangentia._results import Result

INTRODUCTION = """# Reference

This page lists every flag, Python keyword and result field. `scripts/write-reference` writes it
from the same tables as `--help` and `help()`. Defaults are in square brackets, and
[the glossary](glossary.md) explains the terms.

A flag such as `--learning-rate` is the keyword `learning_rate` in Python. A `LIST` is written as
`10,100`, as a range `1..50`, or as a range with a stride `0..1000..100`. In `tune`, the flags that
it [can compare](forecasting.md#tune) take several values between commas.
"""
RESULTS = {
    "forecast": "forecast",
    "real": "real, inside a forecast",
    "predict": "predict",
    "tune": "tune",
    "candidate": "candidates, inside a tuning",
    "learning_curve": "learning-curve",
    "train": "train",
    "sweep": "sweep",
    "spectrum": "spectrum, on points",
    "sphere_spectrum": "spectrum, on a sphere",
    "bounds": "bounds",
    "kernel": "kernel",
    "balance": "balance",
    "reproduce": "reproduce",
}


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    joined = (" | ".join(cell.replace("|", r"\|") for cell in row) for row in lines)
    return "".join(f"| {row} |\n" for row in joined)


def help_entries(*command: str) -> Iterator[tuple[str, str, str]]:
    """The heading, the name and the help of each line of `--help`."""
    text = subprocess.run([*command, "--help"], capture_output=True, text=True, check=True).stdout
    # One space stands before the help where a name just fills its column.
    text = re.sub(r"(?m)^(  \S.{26}) ", r"\1  ", text)
    heading = ""
    for line in re.sub(r"\n {4,}", "  ", text).splitlines():
        if not line.startswith(" "):
            heading = line.rstrip(":")
        elif heading not in ("Options", "Examples"):
            name, _, meaning = line.strip().partition("  ")
            yield heading, name, meaning.strip()


def flags(program: str) -> Iterator[str]:
    commands = {name: meaning for _, name, meaning in help_entries(program)}
    yield "## Commands\n"
    yield table(["Command", "Answers"], ([f"`{name}`", text] for name, text in commands.items()))
    groups: dict[str, dict[tuple[str, str], list[str]]] = defaultdict(lambda: defaultdict(list))
    for command in commands:
        for heading, name, meaning in help_entries(program, command):
            # The same flag takes a list in `tune`.
            plain = name if ",X" in name else name.removesuffix(",...")
            groups[heading][plain, meaning].append(command)
    yield "## Flags\n"
    for heading, entries in groups.items():
        yield f"### {heading}\n"
        yield table(
            ["Flag", "Meaning", "Commands"],
            (
                [f"`{name}`", meaning, listed(users, list(commands))]
                for (name, meaning), users in entries.items()
            ),
        )


def listed(users: Sequence[str], commands: Sequence[str]) -> str:
    others = [name for name in commands if name not in users]
    if len(others) > 3:
        return ", ".join(users)
    return "all but " + ", ".join(others) if others else "all"


def keywords() -> Iterator[str]:
    yield "## Python\n"
    rows = []
    users: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name in tangentia.__all__:
        value = getattr(tangentia, name)
        if isinstance(value, type) and issubclass(value, Result):
            continue
        text = inspect.getdoc(value) or ""
        options = dict(re.findall(r"^    (\w+): (.*)$", text, re.MULTILINE))
        own = [one for one in inspect.signature(value).parameters if one not in options]
        rows.append([f"`{name}({', '.join(own)})`", " ".join(text.split("\n\n")[0].split())])
        for option in options.items():
            users[option].append(name)
    yield table(["Function or class", "Gives"], rows)
    yield "They take these keywords too. `None` leaves the default.\n"
    yield table(
        ["Keyword", "Meaning", "Of"],
        ([f"`{name}`", text, ", ".join(names)] for (name, text), names in sorted(users.items())),
    )


def fields() -> Iterator[str]:
    yield "## Result fields\n"
    yield (
        "A field is a key of `--json` and an attribute in Python, unless its row says otherwise. "
        "A candidate has the fields of a forecast too, of which `--json` gives the main ones.\n"
    )
    inherited = _core.fields("forecast")
    for workflow, heading in RESULTS.items():
        yield f"### Fields of {heading}\n"
        yield table(
            ["Field", "Type", "Meaning"],
            (
                [
                    f"`{name}`",
                    f"`{kind}`",
                    text + ("" if in_json else " (Python only)") + ("" if here else " (JSON only)"),
                ]
                for name, kind, text, here, in_json in _core.fields(workflow)
                if workflow != "candidate" or (name, kind, text, here, in_json) not in inherited
            ),
        )


if __name__ == "__main__":
    print(INTRODUCTION, *flags(sys.argv[1]), *keywords(), *fields(), sep="\n", end="")
