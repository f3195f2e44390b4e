"""The real network's answer, against the runs that long_runs.py has trained."""

import json
import math
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from harness import ROOT, peer, tangentia
from long_runs import RUNS, data_sets

# The study resumes from this file. Delete it after a change to the method.
MEASURED = ROOT / "build/real-study.json"
EDGE_SHARPNESS = 0.9
LONG_STEPS = 20_000
PACE_SECONDS = 0.5
QUARTER = "a quarter of the full"

Row = dict[str, Any]


def answer_within(flags: list[str], effort: object) -> Row:
    (done,) = tangentia("forecast", *flags, "--effort", effort, repeats=1)
    real = {key: value for key, value in done.answer["real"].items() if "curve" not in key}
    return real | {"whole": done.seconds, "kernel": done.answer["steps_to_tolerance"]}


def measure(run: Row, flags: list[str], folder: Path) -> Row:
    row = dict(run)
    row["full"] = answer_within(flags, "inf")
    row["default"] = answer_within(flags, 10)
    row[QUARTER] = answer_within(flags, row["full"]["effort"] / 4)
    # Training is timed on its first steps, which cost as much as any.
    steps = min(run["steps"], math.ceil(PACE_SECONDS / row["full"]["seconds_per_step"]))
    out = folder / f"{run['kind']}-{run['number']}"
    (start,) = tangentia("train", *flags, "--steps", steps, "--out", out, repeats=1)
    row["train"] = start.seconds + (run["steps"] - steps) * start.answer["seconds_per_step"]
    if run["steps"] >= LONG_STEPS:
        job = {"folder": out, "rate": 1e-9, "steps": steps // 8 + 1, "task": "time"}
        job["momentum"] = 0.5 * ("--momentum" in flags)
        pace = peer("torch", "torch_peer.py", dtype=start.answer["precision"], **job)["seconds"]
        row["torch"] = run["steps"] * pace
    return row


def share(rows: Sequence[Row], holds: Callable[[Row], bool]) -> str:
    count = sum(map(holds, rows))
    return f"{count} of {len(rows)} ({count / max(len(rows), 1):.0%})"


def report_accuracy(rows: Sequence[Row], name: str) -> None:
    def within(factor: float, key: str = "steps_to_tolerance") -> Callable[[Row], bool]:
        return lambda row: 1 / factor <= (row[name][key] or 0) / row["steps"] <= factor

    def holds(row: Row) -> bool:
        lower, upper = row[name]["interval"]
        return bool(upper and lower <= row["steps"] <= upper)

    ends = [row[name]["interval"] for row in rows]
    width = statistics.median((upper or math.inf) / max(lower, 1) for lower, upper in ends)
    print(
        f"  {name} effort: within 10% {share(rows, within(1.1))}, "
        f"within 1.25 {share(rows, within(1.25))}, interval holds {share(rows, holds)}, "
        f"median width {width:.2f}; the kernel is within 1.25 {share(rows, within(1.25, 'kernel'))}"
    )


def report_speed(rows: Sequence[Row]) -> None:
    long = [row for row in rows if row["steps"] >= LONG_STEPS]
    faster = {
        other: statistics.median(row[other] / row["full"]["whole"] for row in long)
        for other in ("train", "torch")
    }
    slowest = max(row["full"]["whole"] / row["train"] for row in rows)
    print(
        f"  {len(long)} long runs: {faster['train']:.1f} times as fast as train, and "
        f"{faster['torch']:.1f} as PyTorch; of all, the slowest takes {slowest:.2f} of train's time"
    )


def real(folder: Path) -> None:
    """the real network's steps, interval and time, against training on held-out data"""
    data = data_sets(folder)
    rows = json.loads(MEASURED.read_text()) if MEASURED.exists() else []
    for run in json.loads(RUNS.read_text())[len(rows) :]:
        rows.append(measure(run, f"{data[run['data']]} {run['flags']}".split(), folder))
        MEASURED.write_text(json.dumps(rows))
    for title, chosen in (
        ("all runs", rows),
        ("below the edge", [row for row in rows if row["sharpness"] < EDGE_SHARPNESS]),
        ("at the edge", [row for row in rows if row["sharpness"] >= EDGE_SHARPNESS]),
        ("over 60 s to train", [row for row in rows if row["train"] > 60]),
    ):
        print(f"{title}: {len(chosen)}")
        for effort in ("full", "default", QUARTER):
            report_accuracy(chosen, effort)
        report_speed(chosen)
