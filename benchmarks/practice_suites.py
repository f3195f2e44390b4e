"""The real network's answer with mini-batches, weight decay, schedules and the cross-entropy.

practice_runs.json keeps the trained runs, and is filled up if it is short.
"""

import json
import random
import statistics
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness import tangentia
from long_runs import data_sets, draw_network
from real_suites import answer_within, report_accuracy

RUNS = Path(__file__).with_name("practice_runs.json")
COUNT = 60
LEAST_STEPS = 2000
# The budget of a run, in seconds of one core.
SECONDS = 8
THIRD = "a third of the"
WITH_CLASSES = ("fashion", "digits")


def attempt(
    number: int, data: Mapping[str, str], classes: tuple[str, ...]
) -> dict[str, Any] | None:
    """Trains to its budget, and takes as the goal what it had reached a few curve points before."""
    choose = random.Random(f"practice {number}")
    is_softmax = choose.random() < 0.35
    name = choose.choice(classes if is_softmax else sorted(data))
    rule = draw_network(choose, False) + " --loss cross-entropy" * is_softmax
    rule += choose.choice(("", "", "", *(f" --batch-size {size}" for size in (8, 32, 64, 128))))
    rule += choose.choice(("", "", " --weight-decay 1e-5", " --weight-decay 1e-4"))
    schedule = choose.choice(("", "", "--schedule cosine", "--schedule linear"))
    if not schedule and not any(word in rule for word in ("--loss", "--batch", "--weight")):
        return None

    def train(*flags: object) -> dict[str, Any]:
        line = f"{data[name]} {rule} --threads 1".split()
        return tangentia("train", *line, *flags, repeats=1)[0].answer

    probe = train("--steps=200", "--tolerance=0", "--at=0")
    steps = min(
        round(SECONDS / probe["seconds_per_step"]), choose.choice((20_000, 50_000, 200_000))
    )
    rule += f" --learning-rate {probe['learning_rate'] / choose.choice((1, 1, 4)):.3g}"
    rule += f" {schedule} --steps {steps} --warmup {choose.choice((0, 0, steps // 50))}"
    key, flag = ("loss", "--target-loss") if is_softmax else ("residual", "--tolerance")
    curve = [point[key] for point in train("--tolerance=0")["curve"]]
    # On a flatter curve, the step at which a goal is reached means little.
    if len(curve) < 35 or curve[-4] > 0.95 * curve[-7]:
        return None
    rule += f" {flag} {max(curve[-4], 0.002):.3g}"
    truth = train()
    if truth["stop_reason"] != "converged" or truth["steps"] < LEAST_STEPS:
        return None
    return {
        "number": number,
        "data": name,
        "flags": " ".join(rule.split()),
        "steps": truth["steps"],
    }


def measure(run: dict[str, Any], data: Mapping[str, str]) -> dict[str, Any]:
    """With the default effort, and with a third of what that took."""
    flags = f"{data[run['data']]} {run['flags']}".split()
    default = answer_within(flags, 10)
    return run | {"default": default, THIRD: answer_within(flags, default["effort"] / 3)}


def report_practice(rows: list[dict[str, Any]]) -> None:
    for title, chosen in (
        ("all runs", rows),
        ("mini-batches", [row for row in rows if "--batch-size" in row["flags"]]),
        ("full batch", [row for row in rows if "--batch-size" not in row["flags"]]),
    ):
        fewer = statistics.median(row["steps"] / row["default"]["gradients"] for row in chosen)
        print(f"{title}: {len(chosen)}, with a median of {fewer:.1f} steps for each gradient")
        report_accuracy(chosen, "default")
        report_accuracy(chosen, THIRD)


def practice(folder: Path) -> None:
    """the real network's steps under the other rules, against training on held-out data"""
    data = data_sets(folder)
    runs = json.loads(RUNS.read_text()) if RUNS.exists() else []
    number = runs[-1]["number"] if runs else 0
    while len(runs) < COUNT:
        if run := attempt(number := number + 1, data, WITH_CLASSES):
            runs.append(run)
            RUNS.write_text("[\n" + ",\n".join(map(json.dumps, runs)) + "\n]\n")
    report_practice([measure(run, data) for run in runs])
