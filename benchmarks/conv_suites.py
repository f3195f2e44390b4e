"""Convolutional kernels."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
from harness import JAX_VERSIONS, peer, report, tangentia
from kernel_suites import FASHION, fashion, fashion_bytes

NET = ("--net", "conv", "--depth", 3)


def saved_pair(folder: Path, images: Any) -> dict[str, Path]:
    paths = {"x": folder / "x.npy", "other": folder / "other.npy"}
    for path, half in zip(paths.values(), np.split(images, 2), strict=True):
        np.save(path, half)
    return paths


def conv_agreement(folder: Path) -> None:
    """largest difference from neural-tangents in float64, relative to the largest entry"""
    cases = (
        ((7, 5, 3), 3, "relu", "ntk"),
        ((9, 9, 1), 4, "relu", "nngp"),
        ((5, 11, 1), 5, "relu", "ntk"),
        ((28, 28, 1), 3, "relu", "ntk"),
        *(((6, 7, 2), 3, name, "ntk") for name in ("erf", "gelu", "sine")),
    )
    worst = 0.0
    for (shape, side, activation, kind), pooling in itertools.product(
        cases, ("flatten", "average")
    ):
        paths = saved_pair(folder, np.random.default_rng(0).normal(size=(6, *shape)))
        ours, theirs = folder / "ours.npy", folder / "theirs.npy"
        job = {"filter": side, "pooling": pooling, "activation": activation}
        flags = [f"--{name}={value}" for name, value in (job | {"kernel": kind}).items()]
        tangentia("kernel", paths["other"], "--test", paths["x"], *NET, *flags, "--out", ours)
        peer("jax-new", "neural_tangents_conv.py", kind=kind, out=theirs, **job, **paths)
        error = np.abs(np.load(ours) - np.load(theirs)).max() / np.load(theirs).max()
        print(f"{shape}, filter {side}, {activation} {kind}, {pooling}: {error:.1e}", flush=True)
        worst = max(worst, error)
    if worst > 1e-10:
        raise SystemExit("the kernels disagree")


def conv(folder: Path) -> None:
    """one float32 entry of three 3 x 3 ReLU layers on 28 x 28, against the peer's best batch"""
    for pooling, count, batches in (("average", 48, (4, 8, 16)), ("flatten", 1000, (8, 32, 128))):
        paths = saved_pair(folder, fashion(2 * count)[0].reshape(-1, 28, 28, 1))
        flags = (*NET, "--pooling", pooling, "--precision", "float32")
        runs = tangentia("kernel", paths["other"], "--test", paths["x"], *flags, repeats=3)
        peers = {}
        for name in JAX_VERSIONS:
            times = peer(name, "neural_tangents_conv.py", pooling=pooling, batches=batches, **paths)
            best = min(times, key=times.__getitem__)
            peers[f"{name} in batches of {best}"] = times[best]
        report(pooling, min(run.answer["seconds"] for run in runs) / count**2, peers)


def conv_predict(folder: Path) -> None:
    """from the first 500 images of Fashion-MNIST, on its first 500 test images"""
    np.save(folder / "x.npy", fashion_bytes("t10k-images-idx3-ubyte.gz", 16).reshape(-1, 784)[:500])
    np.save(folder / "y.npy", fashion_bytes("t10k-labels-idx1-ubyte.gz", 8)[:500])
    data = (
        *(FASHION / "train-images-idx3-ubyte.gz", "--limit", 500),
        *("--labels", FASHION / "train-labels-idx1-ubyte.gz", "--classes"),
        *("--test", folder / "x.npy", "--test-labels", folder / "y.npy"),
    )
    for flags in (("--depth", 3), NET, (*NET, "--pooling", "average")):
        (run,) = tangentia("predict", *data, *flags, repeats=1)
        print(
            f"{' '.join(map(str, flags))}: accuracy {run.answer['accuracy']:.1%}, "
            f"{run.seconds:.3g} s, {run.megabytes:.0f} MB",
            flush=True,
        )
