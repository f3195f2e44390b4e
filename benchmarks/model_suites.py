"""Users' own PyTorch and JAX models."""

import os
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from harness import ROOT, peer, report
from kernel_suites import fashion_bytes, fashion_classes
from sklearn import datasets

IMAGES = 256
RATES = (1e-2, 3e-3, 1e-3)
# Of neural-tangents: the contraction of whole Jacobians, and its structured derivatives. They
# import only under the old JAX.
IMPLEMENTATIONS = (1, 3)


def ours(script: str, **job: object) -> dict[str, Any]:
    with mock.patch.dict(os.environ, PYTHONPATH=str(ROOT / "build/release/python")):
        return peer("tests", script, **job)


def difference(folder: Path) -> float:
    own, other = np.load(folder / "ours.npy"), np.load(folder / "peer.npy")
    return float(np.abs(own - other).max() / own.max())


def torch_gram(folder: Path) -> None:
    """the Gram matrix of two PyTorch models, from the model to the matrix"""
    for model in ("cnn", "resnet"):
        own = ours(
            "torch_models.py", model=model, way="tangentia", repeats=2, out=folder / "ours.npy"
        )
        job = {"model": model, "repeats": 2, "out": folder / "peer.npy"}
        ways = ("nngeometry", "torch.func")
        peers = {way: peer("torch", "torch_models.py", way=way, **job)["seconds"] for way in ways}
        remark = f"{own['bytes'] / 1e9:.2f} GB; differs by {difference(folder):.0e}"
        report(model, own["seconds"], peers, remark)


def jax_gram(folder: Path) -> None:
    """the Gram matrix of two JAX functions, against empirical_ntk_fn, both jitted and warm"""
    for model in ("dense", "convolutional"):
        own = ours("jax_models.py", model=model, way="tangentia", out=folder / "ours.npy")
        job = {"model": model, "out": folder / "peer.npy"}
        peers = {
            f"implementation {way}": peer("jax-old", "jax_models.py", way=way, **job)["seconds"]
            for way in IMPLEMENTATIONS
        }
        report(model, own["seconds"], peers, f"differs by {difference(folder):.0e}")


def image_sets() -> dict[str, tuple[Any, Any]]:
    def chosen(images: Any, labels: Any, classes: list[int]) -> tuple[Any, Any]:
        rows = np.flatnonzero(np.isin(labels, classes))[:IMAGES]
        return images[rows], np.searchsorted(classes, labels[rows])

    clothes = fashion_bytes("train-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28)
    digits = datasets.load_digits()
    return {
        "clothes": chosen(clothes, fashion_classes(len(clothes)), [0, 3]),
        "digits": chosen(digits.images, digits.target, [1, 2, 7]),
    }


def fine_tuning(folder: Path) -> None:
    """ResNet-18's steps to a target loss, by tune and by a plain loop, on held-out images"""
    for name, (x, y) in image_sets().items():
        np.save(folder / "x.npy", x)
        np.save(folder / "y.npy", y)
        for layers in ("last block", "all"):
            sizes = (16, 32, 64) if (name, layers) == ("clothes", "last block") else (32,)
            job = {"x": folder / "x.npy", "y": folder / "y.npy", "rates": RATES, "sizes": sizes}
            found = ours("resnet_loop.py", layers=layers, **job)
            training = {"training": sum(run["seconds"] for run in found["runs"])}
            report(f"{name}, {layers}, {len(found['runs'])} settings", found["seconds"], training)
            for run in found["runs"]:
                print(
                    f"  rate {run['rate']:g}, batches of {run['size']}: "
                    f"trained {run['steps'] or 0:.1f} "
                    f"steps in {run['seconds']:.0f} s; real answer {run['real']} ({run['method']}, "
                    f"{run['real seconds']:.0f} s); the kernel's {run['kernel']}",
                    flush=True,
                )
