"""Runs the command and the peers in processes of their own, and prints the comparison."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
REPEATS = 5
JAX_VERSIONS = ["jax-new", "jax-old"]
# Added to every command.
FLAGS = ["--json"]


@dataclass
class Run:
    answer: dict[str, Any]
    seconds: float
    megabytes: float


def tangentia(*arguments: object, repeats: int = REPEATS, under: Sequence[str] = ()) -> list[Run]:
    """Each run's JSON answer, with the whole time and the largest process's peak memory."""
    command = ["time", "-f", "%M", *under, str(ROOT / "build/release/tangentia")]
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(
            [*command, *map(str, arguments), *FLAGS], capture_output=True, check=True
        )
        seconds = time.perf_counter() - start
        kibibytes = int(done.stderr.split()[-1])
        runs.append(Run(json.loads(done.stdout), seconds, kibibytes * 1024 / 1e6))
    return runs


def peer(environment: str, script: str, **job: object) -> dict[str, Any]:
    """Runs peers/SCRIPT in a virtual environment; it takes and returns one JSON object."""
    python = ROOT / "build/venvs" / environment / "bin/python"
    command = [str(python), str(ROOT / "benchmarks/peers" / script), json.dumps(job, default=str)]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=True)
    result: dict[str, Any] = json.loads(done.stdout)
    return result


def python_times(folder: Path, **job: object) -> dict[str, Any]:
    """The calls of peers/python_package.py, on the folder's x.npy and y.npy."""
    files = {"x": folder / "x.npy", "y": folder / "y.npy"}
    return peer("tests", "python_package.py", package=ROOT / "build/release/python", **files, **job)


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-6:.3g} us"


def report(case: str, ours: float, peers: dict[str, float], remark: str = "") -> None:
    """The ratio is against the fastest peer."""
    others = ", ".join(f"{name} {duration(seconds)}" for name, seconds in peers.items())
    ratio = min(peers.values()) / ours
    print(f"{case:<46} {duration(ours):>9} {ratio:>7.1f}x   {others}   {remark}", flush=True)


def run_suites(program: str, suites: Mapping[str, Callable[[Path], None]]) -> None:
    """Runs those that the command line names, each in a folder of its own."""
    parser = argparse.ArgumentParser(prog=program)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(suites)}; default: all")
    names = parser.parse_args().suites or list(suites)
    if unknown := set(names) - set(suites):
        parser.error(f"no such suite: {', '.join(unknown)}")
    for name in names:
        print(f"\n{name}: {suites[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            suites[name](Path(folder))
