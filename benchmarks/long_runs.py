"""Draws long training runs and trains them: the truth that real_suites.py measures against.

`python benchmarks/long_runs.py` adds runs to long_runs.json until the quotas are met, and can be
stopped at any time. None of these data sets was used to develop the method.
"""

import json
import math
import random
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from harness import ROOT, peer, tangentia
from kernel_suites import fashion, fashion_classes
from sklearn import datasets

RUNS = Path(__file__).with_suffix(".json")
WEIGHTS = ROOT / "build/long-runs"
LEAST_STEPS = 5000
# How many runs, and the seconds of one core that each may take.
QUOTAS = {"heavy": (42, 125.0), "light": (110, 14.0), "slow": (8, 170.0)}
# These are fitted too soon to make a slow run.
EASY = ("cancer", "diabetes", "digits", "fashion", "friedman")
LEAST_TOLERANCE = 0.01
# On a flatter curve, the step at which a residual is reached means little.
LEAST_FALL = 0.95


def photograph(name: str, side: int) -> tuple[Any, Any]:
    pixels = datasets.load_sample_image(name)[:420, 100:520].astype(float) / 255
    y = pixels.reshape(side, 420 // side, side, -1, 3).mean(axis=(1, 3)).reshape(-1, 3)
    axis = np.linspace(-1, 1, side)
    return np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2), y - y.mean(axis=0)


def data_sets(folder: Path) -> dict[str, str]:
    """The flags of each."""

    def saved(name: str, pair: Any, flags: str) -> str:
        np.save(folder / f"{name}_x.npy", pair[0])
        np.save(folder / f"{name}_y.npy", pair[1])
        return f"{folder}/{name}_x.npy --labels {folder}/{name}_y.npy {flags}"

    digits, figures = datasets.load_digits(return_X_y=True)
    grid, flower = photograph("flower.jpg", 30)
    angles = 2 * np.pi * grid @ np.random.default_rng(0).normal(size=(2, 12))
    standard = "--scale standard"
    return {
        "fashion": saved("fashion", (fashion(500)[0], fashion_classes(500)), "--classes"),
        "digits": saved("digits", (digits[:900], figures[:900]), "--classes --scale centered"),
        "diabetes": saved("diabetes", datasets.load_diabetes(return_X_y=True), standard),
        "cancer": saved("cancer", datasets.load_breast_cancer(return_X_y=True), standard),
        "friedman": saved(
            "friedman", datasets.make_friedman1(700, noise=1, random_state=0), standard
        ),
        "china": saved("china", photograph("china.jpg", 28), "--scale none"),
        "flower": saved("flower", (np.c_[np.cos(angles), np.sin(angles)], flower), "--scale none"),
        "globe": "--sphere 3 --samples 800 --target x2+zonal(6)",
        "cap": "--sphere 6 --samples 1000 --target x1>0.3",
    }


def draw_network(choose: random.Random, heavy: bool) -> str:
    family = choose.choice(("two-layer", "ntk", "ntk", "standard", "pytorch", "pytorch", "siren"))
    depth = 1 if family == "two-layer" else choose.choice((2, 3, 4) if heavy else (1, 2, 3))
    widths = (128, 192, 256, 384) if heavy else (32, 48, 64, 96)
    width = choose.choice(widths) * (8 if depth == 1 else 1)
    flags = f"--net {family} --depth {depth} --width {width} --seed {choose.randrange(1000)}"
    if family == "siren":
        flags += f" --omega {choose.choice((1, 3, 10))}"
    elif family != "two-layer":
        flags += " --activation " + choose.choice(("relu",) * 4 + ("leaky-relu", "tanh", "gelu"))
    return flags + choose.choice(("", "", "", "", " --momentum 0.5", " --momentum 0.9"))


def attempt(number: int, kind: str, data: dict[str, str]) -> dict[str, Any] | None:
    """Trains for a while, and asks when the least residual was reached."""
    choose = random.Random(f"{kind} {number}")
    names = [name for name in sorted(data) if kind != "slow" or name not in EASY]
    name, network = choose.choice(names), draw_network(choose, kind != "light")
    flags = f"{data[name]} {network} --threads 1".split()
    probes = tangentia("train", *flags, "--steps", 60, "--tolerance", 0, repeats=3)
    probe = min((run.answer for run in probes), key=lambda answer: answer["seconds_per_step"])
    rate = float(f"{probe['learning_rate'] / choose.choice((1, 1, 1, 4, 16)):.3g}")
    steps = round(QUOTAS[kind][1] / probe["seconds_per_step"])
    if kind == "light":
        steps = min(steps, round(7000 * 12 ** choose.random()))
    if not 1.2 * LEAST_STEPS <= steps <= 200_000:
        return None
    flags += ["--learning-rate", str(rate)]
    out = WEIGHTS / f"{kind}-{number}"
    whole = ("--steps", steps, "--at", f"0..{steps}", "--tolerance", LEAST_TOLERANCE, "--out", out)
    trained = tangentia("train", *flags, *whole, repeats=1)[0].answer
    if trained["stop_reason"] == "diverged":
        return None
    least = np.minimum.accumulate([point["residual"] for point in trained["curve"]])
    unit = 10 ** (math.floor(math.log10(least[-1])) - 2)
    tolerance = max(float(f"{math.ceil(least[-1] / unit) * unit:.3g}"), LEAST_TOLERANCE)
    truth = int(np.argmax(least <= tolerance))
    # The tolerance takes part in the choice of the precision.
    check = tangentia("train", *flags, "--steps", 0, "--tolerance", tolerance, repeats=1)[0].answer
    if truth < LEAST_STEPS or tolerance > LEAST_FALL * least[truth // 2]:
        return None
    if check["precision"] != trained["precision"]:
        return None
    settings = f"{network} --learning-rate {rate} --tolerance {tolerance}"
    return {"kind": kind, "number": number, "data": name, "flags": settings, "steps": truth}


def save(runs: list[dict[str, Any]]) -> None:
    RUNS.write_text("[\n" + ",\n".join(map(json.dumps, runs)) + "\n]\n")


def main() -> None:
    runs = json.loads(RUNS.read_text()) if RUNS.exists() else []
    WEIGHTS.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        data = data_sets(Path(folder))
        while True:
            drawn = {kind: [r["number"] for r in runs if r["kind"] == kind] for kind in QUOTAS}
            kind = min(QUOTAS, key=lambda kind: len(drawn[kind]) / QUOTAS[kind][0])
            if len(drawn[kind]) >= QUOTAS[kind][0]:
                break
            number = max(drawn[kind], default=0) + 1
            while (run := attempt(number, kind, data)) is None:
                number += 1
            runs.append(run)
            save(runs)
    unmeasured = [run for run in runs if "sharpness" not in run]
    jobs = [[WEIGHTS / f"{run['kind']}-{run['number']}", run["flags"]] for run in unmeasured]
    found = peer("torch", "torch_peer.py", task="sharpness", runs=jobs)["sharpness"]
    for run, sharpness in zip(unmeasured, found, strict=True):
        run["sharpness"] = round(sharpness, 3)
    save(runs)


if __name__ == "__main__":
    main()
