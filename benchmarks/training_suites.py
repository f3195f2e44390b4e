"""Training against JAX and PyTorch, from the same data and weights."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from harness import JAX_VERSIONS, peer, report, tangentia

WAVE = "--sphere 2 --target sin(8*theta)"
CLASSES = "--sphere 784 --samples 6000 --target rint(120*x1)>0 --classes"

PAIRS = "--net two-layer --polynomial 2 --sphere"
DEEP = "--net standard --depth"

# The flags, our steps, and the peers' steps.
TIMED = {
    "circle, n = 1001, m = 4000": (f"{WAVE} --net two-layer", 20000, 200),
    "circle saved as float32": (
        "{folder}/x.npy --labels {folder}/y.npy --net two-layer",
        20000,
        200,
    ),
    "circle, n = 20011, m = 1500": (f"{WAVE} --samples 20011 --net two-layer --width 1500", 999, 9),
    "D = 3, n = 1001, m = 16000": (f"{PAIRS} 3 --width 16000", 500, 20),
    "D = 10, n = 1000, m = 2000": (f"{PAIRS} 10 --samples 1000 --width 2000", 2000, 200),
    "D = 7, n = 97, m = 301": (f"{PAIRS} 7 --samples 97 --width 301", 20000, 5000),
    "D = 30, n = 2000, m = 4000": (f"{PAIRS} 30 --samples 2000", 100, 30),
    "5 x 256, n = 1001": (f"{WAVE} {DEEP} 5", 200, 100),
    "10 x 256 residual, n = 1001": (f"{WAVE} {DEEP} 10 --residual", 100, 40),
    "3 x 64, n = 4096": (f"{WAVE} --samples 4096 {DEEP} 3 --width 64", 1000, 300),
    "3 x 256, D = 784, batches of 100": (f"{CLASSES} {DEEP} 3 --batch-size 100", 1000, 500),
    "2 x 1024, D = 784, n = 6000": (CLASSES, 6, 4),
}

CHECKED: tuple[tuple[str, dict[str, Any]], ...] = (
    (f"{WAVE} --samples 203 --net two-layer --width 1003 --bias gaussian", {}),
    (f"{WAVE} --samples 45 --arcs 0..1 --depth 1 --width 77 --bias-std 2", {"loss": "half-sse"}),
    ("--sphere 5 --polynomial 3 --net two-layer --width 333 --start random", {"momentum": 0.9}),
    ("--sphere 12 --polynomial 2 --depth 1 --width 99 --bias-std 2", {"optimizer": "adam"}),
    (f"{WAVE} --net standard --width 67 --residual --freeze 2", {"loss": "mse"}),
    ("--sphere 33 --target rint(5*x1) --classes --width 131", {"loss": "cross-entropy"}),
)


def training_agreement(folder: Path) -> None:
    """largest difference from PyTorch's weights after 100 steps in float64"""
    for number, (flags, settings) in enumerate(CHECKED):
        out = folder / str(number)
        extra = [f"--{name}={value}" for name, value in settings.items()]
        fixed = "--steps 100 --tolerance 0 --precision float64"
        ours = tangentia("train", *f"{flags} {fixed}".split(), *extra, "--out", out, repeats=1)
        job = {"folder": out, "rate": ours[0].answer["learning_rate"], "steps": 100, **settings}
        theirs = peer("torch", "torch_peer.py", task="compare", dtype="float64", **job)
        engine = ours[0].answer["engine"]
        print(
            f"{engine:<6}{theirs['difference']:.1e} of {theirs['moved']:.1e} moved: {flags}", *extra
        )
        if not theirs["difference"] < 1e-11:
            raise SystemExit("the trainers disagree")


def training(
    folder: Path, names: Iterable[str] = TIMED, dtypes: Iterable[str] = ("float32", "float64")
) -> None:
    """time per step, against one compiled JAX loop and against PyTorch"""
    angles = np.random.default_rng(0).uniform(-np.pi, np.pi, 1001)
    np.save(folder / "x.npy", np.c_[np.cos(angles), np.sin(angles)].astype(np.float32))
    np.save(folder / "y.npy", np.sin(8 * angles))
    for number, name in enumerate(names):
        flags, steps, peer_steps = TIMED[name]
        out = folder / str(number)
        command = ["train", *flags.format(folder=folder).split(), "--tolerance", 0]
        rate = tangentia(*command, "--steps", 0, "--out", out, repeats=1)[0].answer["learning_rate"]
        job = {"folder": out, "rate": rate, "steps": peer_steps, "batch": 100 * ("batch" in flags)}
        for dtype in dtypes:
            runs = tangentia(*command, "--steps", steps, "--precision", dtype, repeats=3)
            peers = {
                environment: peer(environment, script, task="time", dtype=dtype, **job)["seconds"]
                for environment, script in (
                    *((version, "jax_peer.py") for version in JAX_VERSIONS),
                    ("torch", "torch_peer.py"),
                )
            }
            ours = min(run.answer["seconds_per_step"] for run in runs)
            report(f"{name}, {dtype}", ours, peers, runs[0].answer["engine"])
