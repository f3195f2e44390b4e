"""Kernels and forecasts against neural-tangents."""

import gzip
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from harness import FLAGS, JAX_VERSIONS, REPEATS, peer, python_times, report, tangentia
from numpy.typing import NDArray

FASHION = Path("/usr/share/datasets/fashion-mnist")


def fashion_bytes(name: str, header: int) -> NDArray[np.uint8]:
    return np.frombuffer(gzip.decompress((FASHION / name).read_bytes()), np.uint8, -1, header)


def fashion_classes(count: int) -> NDArray[np.uint8]:
    return fashion_bytes("train-labels-idx1-ubyte.gz", 8)[:count]


def fashion(count: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Centered images, and the target: whether the class is odd."""
    x = fashion_bytes("train-images-idx3-ubyte.gz", 16).reshape(-1, 784)[:count].astype(np.float64)
    x -= x.mean(axis=0)
    return x / x.std(), 2.0 * (fashion_classes(count)[:, None] % 2) - 1


def save_points(folder: Path, count: int, dimension: int) -> Path:
    generator = np.random.default_rng(0)
    x = fashion(count)[0] if dimension == 784 else generator.normal(size=(count, dimension))
    np.save(folder / "x.npy", x)
    return folder / "x.npy"


def neural_tangents(environment: str, **job: object) -> dict[str, Any]:
    return peer(environment, "neural_tangents_peer.py", **job)


def agreement(folder: Path) -> None:
    """largest difference from neural-tangents off the diagonal, relative to the largest entry"""
    for dimension, depth, bias, kind, activation in (
        (3, 1, 0.0, "ntk", "relu"),
        (3, 5, 0.1, "ntk", "relu"),
        (10, 10, 0.5, "nngp", "relu"),
        (784, 3, 0.1, "ntk", "relu"),
        *((7, 4, 0.1, "ntk", name) for name in ("leaky-relu", "erf", "gelu", "sine")),
    ):
        x = save_points(folder, 300, dimension)
        ours, theirs = folder / "ours.npy", folder / "theirs.npy"
        flags = ("--depth", depth, "--bias-std", bias, "--kernel", kind, "--activation", activation)
        tangentia("kernel", x, *flags, "--out", ours, repeats=1)
        job = {"depth": depth, "bias": bias, "kind": kind, "activation": activation}
        neural_tangents("jax-new", task="kernel", x=x, out=theirs, **job)
        difference = np.load(ours) - np.load(theirs)
        np.fill_diagonal(difference, 0)
        error = np.abs(difference).max() / np.load(theirs).max()
        print(f"{activation} {kind}, D = {dimension}, depth {depth}, bias std {bias}: {error:.1e}")
        if error > 1e-10:
            raise SystemExit("the kernels disagree")


KERNELS = (
    (8000, 784, 1, "relu"),
    (8000, 3, 5, "relu"),
    (5003, 57, 3, "relu"),
    (501, 11, 2, "relu"),
    *((5003, 57, 3, name) for name in ("erf", "gelu", "sine")),
)


def kernel(folder: Path, cases: Sequence[tuple[int, int, int, str]] = KERNELS) -> None:
    """the full float64 Gram matrix, without reading or writing"""
    for count, dimension, depth, activation in cases:
        x = save_points(folder, count, dimension)
        runs = tangentia("kernel", x, "--depth", depth, "--activation", activation)
        job = {"task": "kernel", "x": x, "depth": depth, "activation": activation}
        peers = {name: neural_tangents(name, **job)["seconds"] for name in JAX_VERSIONS}
        ours = min(run.answer["seconds"] for run in runs)
        report(f"n = {count}, D = {dimension}, depth {depth}, {activation}", ours, peers)


def finite_kernel(folder: Path) -> None:
    """the float64 tangent kernel of real weights, against Jacobians from torch.func"""
    for number, (points, flags) in enumerate(
        ((1000, "--depth 3 --width 256"), (211, "--depth 2 --width 77 --activation gelu"))
    ):
        out, gram = folder / str(number), folder / "gram.npy"
        network = f"--net pytorch {flags}".split()
        data = ("--sphere", 10, "--samples", points, "--polynomial", 1)
        tangentia("train", *data, *network, "--steps", 0, "--out", out, repeats=1)
        runs = tangentia("kernel", out / "x.npy", *network, "--out", gram)
        theirs = peer(
            "torch", "torch_peer.py", task="kernel", folder=out, dtype="float64", ours=gram
        )
        ours = min(run.answer["seconds"] for run in runs)
        remark = f"they differ by {theirs['difference']:.0e}"
        report(f"n = {points}, {flags}", ours, {"torch": theirs["seconds"]}, remark)
        if theirs["difference"] > 1e-10:
            raise SystemExit("the kernels disagree")


def forecast(folder: Path, counts: Sequence[int] = (1000, 8000)) -> None:
    """our whole process against kernel plus gradient_descent_mse in float32, to 10^6 steps"""
    for count in counts:
        x, y = folder / "x.npy", folder / "y.npy"
        for path, values in zip((x, y), fashion(count), strict=True):
            np.save(path, values)
        command = ("forecast", x, "--labels", y, "--depth", 3, "--trust", "off")
        ours = min(tangentia(*command), key=lambda run: run.seconds)
        curve = ours.answer["curve"]
        job = {"x": x, "y": y, "depth": 3, "rate": ours.answer["learning_rate"]}
        steps = [point["step"] for point in curve]
        parts = [
            neural_tangents(name, task="forecast", steps=steps, **job) for name in JAX_VERSIONS
        ]
        best = min(part["kernel"] for part in parts) + min(part["predict"] for part in parts)
        # The peer's time is continuous, so the curves meet only once single steps are small.
        late = zip(curve, parts[0]["residuals"], strict=True)
        gap = max(abs(point["residual"] - other) for point, other in late if point["step"] >= 100)
        remark = f"{ours.megabytes:.0f} MB; from step 100 the curves differ by {gap:.0e}"
        report(f"n = {count}, D = 784, depth 3", ours.seconds, {"best of each": best}, remark)
        # Python has no way to choose the instruction set.
        if "--simd=avx2" in FLAGS:
            continue
        times = python_times(folder, repeats=REPEATS, network={"depth": 3}, calls=["forecast"])
        report("the same as a Python call", times["forecast"], {"best of each": best})
