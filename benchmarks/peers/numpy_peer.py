"""Tangentia's method in NumPy: a float32 triangle of tiles, then block Lanczos quadrature."""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

TILE = 2000
# The passes over a strip of this many rows stay in the cache.
STRIP = 32
WEIGHT_VARIANCE, BIAS_VARIANCE = 2, 0.01


def relu_layers(strip: Any, own: Any, others: Any, depth: int) -> None:
    """Turns first-layer covariances into the tangent kernel, in place."""
    covariance, size, angle = strip.copy(), np.empty_like(strip), np.empty_like(strip)
    for _ in range(depth):
        np.multiply(np.sqrt(own)[:, None], np.sqrt(others), out=size)
        cosine = np.clip(np.divide(covariance, size, out=covariance), -1, 1, out=covariance)
        np.subtract(np.float32(np.pi), np.arccos(cosine, out=angle), out=angle)
        sine = np.sqrt(1 - cosine * cosine)
        covariance *= angle
        covariance += sine
        covariance *= size
        covariance *= np.float32(WEIGHT_VARIANCE / (2 * np.pi))
        covariance += np.float32(BIAS_VARIANCE)
        strip *= angle
        strip *= np.float32(WEIGHT_VARIANCE / (2 * np.pi))
        strip += covariance
        own, others = (WEIGHT_VARIANCE / 2 * part + BIAS_VARIANCE for part in (own, others))


def lower_tiles(x: Any, depth: int) -> list[tuple[slice, slice, Any]]:
    x = x * np.float32(np.sqrt(WEIGHT_VARIANCE / x.shape[1]))
    variances = np.einsum("ij,ij->i", x, x) + np.float32(BIAS_VARIANCE)
    parts = [slice(first, first + TILE) for first in range(0, len(x), TILE)]
    tiles = [(i, j, x[i] @ x[j].T) for k, i in enumerate(parts) for j in parts[: k + 1]]

    def finish(task: tuple[slice, slice, Any]) -> None:
        rows, columns, tile = task
        for first in range(0, len(tile), STRIP):
            strip = tile[first : first + STRIP]
            strip += np.float32(BIAS_VARIANCE)
            relu_layers(strip, variances[rows][first : first + STRIP], variances[columns], depth)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(finish, tiles))
    return tiles


def main(job: dict[str, Any]) -> dict[str, Any]:
    """It is told the rate and the number of products, which Tangentia has to find."""
    x, y = np.load(job["x"]).astype(np.float32), np.load(job["y"])
    start = time.perf_counter()
    tiles = lower_tiles(x, job["depth"])
    gram_seconds = time.perf_counter() - start

    width = y.shape[1]
    basis = np.empty(((job["products"] + 1) * width, len(y)))
    projected = np.zeros((len(basis), len(basis)))
    first_block, coordinates = np.linalg.qr(y / np.linalg.norm(y))
    basis[:width] = first_block.T
    for end in range(width, len(basis), width):
        block = np.ascontiguousarray(basis[end - width : end].T, dtype=np.float32)
        image = np.zeros(block.shape)
        for rows, columns, tile in tiles:
            image[rows] += tile @ block[columns]
            if rows != columns:
                image[columns] += (block[rows].T @ tile).T
        for _ in range(2):
            along = basis[:end] @ image
            image -= basis[:end].T @ along
            projected[:end, end - width : end] += along
        basis[end : end + width] = np.linalg.qr(image)[0].T
    nodes, vectors = np.linalg.eigh(projected[:-width, :-width], UPLO="U")
    weights = np.square(coordinates.T @ vectors[:width]).sum(axis=0)
    factors = np.square(1 - job["rate"] * nodes / len(y))
    residuals = [float(np.sqrt(weights @ factors**step)) for step in job["steps"]]
    return {"seconds": time.perf_counter() - start, "gram": gram_seconds, "residuals": residuals}


if __name__ == "__main__":
    runs = [main(json.loads(sys.argv[1])) for _ in range(3)]
    print(json.dumps(min(runs, key=lambda run: run["seconds"])))
