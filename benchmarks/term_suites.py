"""Losses with several terms."""

import itertools
import os
import statistics
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from model_suites import ours

SECONDS = 120


def balancing(_folder: Path) -> None:
    """three equations through DeepXDE, with equal weights and with ours side by side"""
    compare_weights(("poisson 4", "wave", "burgers"), (1, 2, 3))


def harder_balancing(_folder: Path) -> None:
    """the same for twice the frequency, and for points that are drawn anew every 20 steps"""
    compare_weights(("poisson 8", "wave resampled"), (4, 5, 6))


def compare_weights(equations: Sequence[str], seeds: Sequence[int]) -> None:
    os.environ["DDE_BACKEND"] = "pytorch"
    for equation in equations:
        pairs = []
        for seed in seeds:
            job: dict[str, Any] = {"equation": equation, "seed": seed, "seconds": SECONDS}
            with ThreadPoolExecutor(2) as pool:
                runs = [pool.submit(ours, "deepxde_runs.py", balanced=b, **job) for b in (0, 1)]
            pairs.append([run.result() for run in runs])
            print(f"  {equation}, seed {seed}: {pairs[-1]}", flush=True)
        equal, own = (statistics.median(pair[i]["error"] for pair in pairs) for i in (0, 1))
        cost = max(pair[1]["renewing"] for pair in pairs)
        print(f"{equation}: {equal:.2g} against {own:.2g}; renewing takes {cost:.1%}", flush=True)


def term_rates(_folder: Path) -> None:
    """plain descent at the default rate, and at over four times that, in 20 runs"""
    equations = ("poisson 1", "poisson 2", "poisson 4", "wave", "burgers")
    shapes = ([50, 50, 50], [100], [32, 32, 32, 32])
    cases = itertools.product(equations, (False, True), (False, True))
    for i, (equation, glorot, balanced) in enumerate(cases):
        job = {"equation": equation, "hidden": shapes[i % 3], "glorot": glorot}
        found = ours("jax_terms.py", balanced=balanced, seed=1000 + i, **job)
        print(f"{job}, {balanced=}: {found}", flush=True)
