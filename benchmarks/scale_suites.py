"""Whole data sets: time, memory, and their growth with the points and the ranks."""

import os
from pathlib import Path

import numpy as np
from harness import Run, duration, peer, report, tangentia
from kernel_suites import FASHION, fashion, fashion_classes

IMAGES = (
    FASHION / "train-images-idx3-ubyte.gz",
    *("--labels", FASHION / "train-labels-idx1-ubyte.gz"),
)
FORECAST = ("forecast", *IMAGES, "--depth", 2, "--steps", 100_000, "--trust", "off")


def describe(run: Run) -> str:
    return f"{duration(run.seconds)}, {run.answer['products']} products, {run.megabytes:.0f} MB"


def residuals(run: Run) -> list[float]:
    return [point["residual"] for point in run.answer["curve"]]


def gap(run: Run, others: list[float]) -> str:
    return f"the curves differ by {np.abs(np.subtract(residuals(run), others)).max():.0e}"


def whole_set(folder: Path) -> None:
    """all 60,000 images in ten classes, against the same method in NumPy"""
    ours = min(tangentia(*FORECAST, repeats=3), key=lambda run: run.seconds)
    np.save(folder / "x.npy", fashion(60_000)[0])
    np.save(folder / "y.npy", np.eye(10)[fashion_classes(60_000)])
    theirs = peer(
        "jax-new",
        "numpy_peer.py",
        x=folder / "x.npy",
        y=folder / "y.npy",
        depth=2,
        rate=ours.answer["learning_rate"],
        products=ours.answer["products"],
        steps=[point["step"] for point in ours.answer["curve"]],
    )
    remark = f"its tiles {duration(theirs['gram'])}; {gap(ours, theirs['residuals'])}"
    report(describe(ours), ours.seconds, {"NumPy": theirs["seconds"]}, remark)


def low_memory(_folder: Path) -> None:
    """the same forecast within 2 GB"""
    whole, limited = (tangentia(*FORECAST, *more, repeats=1)[0] for more in ((), ("--memory=2G",)))
    print(f"{describe(limited)}, against {describe(whole)}; {gap(limited, residuals(whole))}")


def whole_predict(_folder: Path) -> None:
    """predictions at convergence for the 10,000 test images"""
    (run,) = tangentia(
        *("predict", *IMAGES, "--test", FASHION / "t10k-images-idx3-ubyte.gz"),
        *("--test-labels", FASHION / "t10k-labels-idx1-ubyte.gz"),
        *("--scale=unit", "--bias-std=0", "--normalize", "--ridge=1e-3"),
        repeats=1,
    )
    print(f"{describe(run)}; accuracy {run.answer['accuracy']}, error {run.answer['error']:.1e}")


def growth(_folder: Path) -> None:
    """time against the points, memory against the ranks, and a million points on the circle"""
    for count in (4000, 8000, 16_000, 40_000):
        (run,) = tangentia(*FORECAST, "--limit", count, repeats=1)
        each = run.answer["seconds"] / count**2 / run.answer["products"]
        print(f"n = {count}: {describe(run)}; {each * 1e9:.2f} ns for each n² and product")
    os.environ |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    for ranks in (2, 4):
        launcher = ("mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks))
        (shared,) = tangentia(*FORECAST, "--limit=40000", repeats=1, under=launcher)
        print(f"{ranks} ranks: {describe(shared)} each; {gap(shared, residuals(run))}")
    for target in ("sin(4*theta)", "sin(40*theta)", "sign(x1*x2)"):
        circle = (
            "forecast",
            "--sphere",
            2,
            "--samples",
            1_000_000,
            "--net=two-layer",
            "--trust=off",
        )
        print(f"{target}: {describe(tangentia(*circle, '--target', target, repeats=1)[0])}")
