"""Mini-batches, the cross-entropy and tuning for Adam, against simulating or training them.

None of these data sets was used to develop the methods.
"""

import itertools
import json
import math
import time
from pathlib import Path
from typing import Any

import numpy as np
from harness import ROOT, report, tangentia
from kernel_suites import fashion, fashion_classes
from matplotlib import cbook
from sklearn import datasets

SIMULATED_RUNS = 30
SIMULATED_STEPS = 4000
# A run has diverged if its residual passes this in the last quarter of its steps.
DIVERGED = 100
SCALES = (1, 3, 10, 30)
RATES = (3e-4, 1e-3, 3e-3)
# The tuning suite resumes from this file.
TRAINED = ROOT / "build/adam-study.json"


def saved(folder: Path, x: Any, y: Any) -> list[object]:
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", y)
    return [folder / "x.npy", "--labels", folder / "y.npy"]


def gram_of(folder: Path) -> Any:
    tangentia("kernel", folder / "x.npy", "--out", folder / "gram.npy", repeats=1)
    return np.load(folder / "gram.npy")


def simulate(gram: Any, y: Any, size: int, rate: float) -> Any:
    """The residuals of linear runs on shuffled epochs, with a row for each step."""
    random = np.random.default_rng(0)
    runs = np.arange(SIMULATED_RUNS)[:, None]
    residuals = np.tile(y / np.linalg.norm(y), (SIMULATED_RUNS, 1))
    squares = [np.ones(SIMULATED_RUNS)]
    while len(squares) <= SIMULATED_STEPS and squares[-1].max() < 1e30:
        order = random.permuted(np.tile(np.arange(len(y)), (SIMULATED_RUNS, 1)), axis=1)
        for first in range(0, len(y), size):
            batch = order[:, first : first + size]
            pulls = residuals[runs, batch] * (rate / batch.shape[1])
            if size <= 16:  # Beyond this, one product with the whole matrix is faster.
                residuals -= (pulls[:, None, :] @ gram[batch])[:, 0]
            else:
                spread = np.zeros_like(residuals)
                spread[runs, batch] = pulls
                residuals -= spread @ gram
            squares.append(np.einsum("ij,ij->i", residuals, residuals))
    return np.sqrt(squares[: SIMULATED_STEPS + 1])


def diverges(gram: Any, y: Any, size: int, rate: float) -> bool:
    with np.errstate(all="ignore"):
        runs = simulate(gram, y, size, rate)
    return not runs[-(len(runs) // 4 + 1) :].max() < DIVERGED


def tables() -> dict[str, tuple[Any, Any]]:
    def standard(values: Any) -> Any:
        return (values - values.mean(axis=0)) / values.std(axis=0)

    loaders = datasets.load_diabetes, datasets.load_breast_cancer, datasets.load_wine
    found = {}
    for name, load in zip(("diabetes", "cancer", "cultivars"), loaders, strict=True):
        x, y = load(return_X_y=True)
        found[name] = standard(x), standard(y)
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 400)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    return found | {"circle": (circle, np.sin(3 * angles) + np.cos(8 * angles) / 2)}


def batches(folder: Path) -> None:
    """the kernel's curve and stable limit for each batch size, against 30 simulated runs"""
    for name, (x, y) in tables().items():
        data = saved(folder, x, y)
        gram = gram_of(folder)
        for size in [*(2**k for k in range(len(y).bit_length())), len(y) - 1, len(y)]:
            flags = ("--batch-size", size, "--steps", SIMULATED_STEPS, "--tolerance", 0)
            answers = [run.answer for run in tangentia("forecast", *data, *flags, "--trust=off")]
            ours = min(answers, key=lambda answer: answer["seconds"])
            start = time.perf_counter()
            runs = simulate(gram, y, size, ours["learning_rate"])
            seconds = time.perf_counter() - start
            truth = np.sqrt(np.mean(runs**2, axis=1))
            error = max(
                abs(point["residual"] - truth[point["step"]]) / max(truth[point["step"]], 0.1)
                for point in ours["curve"]
            )
            safe, loose = (
                not diverges(gram, y, size, f * ours["max_learning_rate"]) for f in (0.9, 2)
            )
            remark = f"off by {error:.1%}; stable at 0.9 of the limit: {safe}, at twice: {loose}"
            report(f"{name}, batches of {size}", ours["seconds"], {"NumPy": seconds}, remark)


def softmax(folder: Path) -> None:
    """the kernel's cross-entropy over 100,000 steps, against plain steps of the linear model"""
    for points, momentum, plain_steps in (
        (1000, 0, 100_000),
        (1000, 0.9, 20_000),
        (4000, 0, 10_000),
    ):
        classes = fashion_classes(points)
        data = saved(folder, fashion(points)[0], classes)
        flags = ("--classes", "--loss=cross-entropy", "--steps=1e5", "--momentum", momentum)
        best = min(tangentia("forecast", *data, *flags, "--trust=off"), key=lambda run: run.seconds)
        curve = {point["step"]: point["loss"] for point in best.answer["curve"]}
        pull = (gram_of(folder) * best.answer["learning_rate"] / points).astype(np.float32)
        y = np.eye(10)[np.ravel(classes).astype(int)].T.copy()
        outputs, velocity, error = np.zeros_like(y), np.zeros_like(y), 0.0
        start = time.perf_counter()
        for step in range(plain_steps + 1):
            chances = np.exp(outputs - outputs.max(axis=0))
            chances /= chances.sum(axis=0)
            if step in curve:
                error = max(error, abs(curve[step] / -np.log(chances[y == 1]).mean() - 1))
            velocity = momentum * velocity + (y - chances).astype(np.float32) @ pull
            outputs += velocity
        seconds = (time.perf_counter() - start) * 100_000 / plain_steps
        remark = f"{best.answer['products']} products; off by {error:.2%} in {plain_steps} steps"
        report(f"n = {points}, momentum {momentum}", best.seconds, {"NumPy": seconds}, remark)


def photographs() -> dict[str, Path]:
    folder = Path(datasets.__file__).with_name("images")
    portrait = Path(str(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)))
    return {"china": folder / "china.jpg", "flower": folder / "flower.jpg", "portrait": portrait}


def adam(_folder: Path) -> None:
    """tune under Adam on three photographs, against training all twelve settings"""
    trained = json.loads(TRAINED.read_text()) if TRAINED.exists() else {}
    common = ("--resize=128", "--net=pytorch", "--width=256", "--optimizer=adam", "--steps=2000")
    steps = ",".join(map(str, sorted({round(2000 / 1.06**k) for k in range(70)})))
    for name, path in photographs().items():
        runs = trained.setdefault(name, {})
        for scale, rate in itertools.product(SCALES, RATES):
            if f"{scale} {rate}" in runs:
                continue
            flags = (
                "--fourier-scale",
                scale,
                "--learning-rate",
                rate,
                "--tolerance=0",
                "--at",
                steps,
            )
            (run,) = tangentia("train", path, *common, *flags, repeats=1)
            least = min(point["residual"] for point in run.answer["test_curve"])
            runs[f"{scale} {rate}"] = {"residual": least, "seconds": run.seconds}
            TRAINED.write_text(json.dumps(trained))
        scales, rates = (",".join(map(str, values)) for values in (SCALES, RATES))
        lists = ("--fourier-scale", scales, "--learning-rate", rates)
        (tuned,) = tangentia("tune", path, *common, *lists, repeats=1)
        winner = tuned.answer["candidates"][0]
        loss = 20 * math.log10(
            winner["real"]["test_residual"] / min(r["residual"] for r in runs.values())
        )
        remark = f"{winner['settings']}: {winner['psnr']:.2f} dB, {loss:.2f} dB behind the best"
        report(name, tuned.seconds, {"train": sum(run["seconds"] for run in runs.values())}, remark)
