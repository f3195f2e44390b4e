"""Learning curves beside the fits that they forecast."""

import gzip
import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import tangentia

FASHION = Path("/usr/share/datasets/fashion-mnist")
SETTINGS: tuple[dict[str, Any], ...] = ({}, {"ridge": 1.0}, {"steps": 3000})
SPLITS = 4
DRAWS = 24


def residual(x: Any, y: Any, test_x: Any, test_y: Any, **options: Any) -> float:
    found = tangentia.predict(x, y, test_x, **options).predictions
    return float(np.linalg.norm(found - test_y) / np.linalg.norm(test_y))


def fashion(first: int, count: int) -> tuple[Any, Any]:
    def read(name: str, header: int) -> Any:
        return np.frombuffer(gzip.decompress((FASHION / name).read_bytes()), np.uint8, -1, header)

    images = read("train-images-idx3-ubyte.gz", 16).reshape(-1, 784)[first : first + count]
    labels = read("train-labels-idx1-ubyte.gz", 8)[first : first + count]
    return tangentia.scale(images, "centered"), np.eye(10)[labels]


def compared(name: str, x: Any, y: Any, splits: int = SPLITS) -> Iterator[list[Any]]:
    """A fifth of the rows test. The forecast sees an eighth of the others."""
    for seed, options in itertools.product(range(splits), SETTINGS):
        order = np.random.default_rng(seed).permutation(len(x))
        test, rows = order[: len(x) // 5], order[len(x) // 5 :]
        few = rows[: len(rows) // 8]
        sizes = [len(few) // 8 + 1, len(few) // 4, len(few) // 2, len(few), len(rows)]
        *fits, last = tangentia.learning_curve(
            x[few], y[few], test_x=x[test], test_y=y[test], sizes=sizes, **options
        ).sizes
        line = np.polyfit(np.log(sizes[:-1]), np.log([one["test_residual"] for one in fits]), 1)
        truth = residual(x[rows], y[rows], x[test], y[test], **options)
        lower, upper = last["interval"]
        baseline = np.exp(np.polyval(line, np.log(len(rows))))
        ratios = np.array([last["test_residual"], baseline]) / truth - 1
        yield [f"{name}, {options}", truth, *ratios, lower <= truth <= upper, upper / lower]


def on_data(further: list[str]) -> Iterator[list[Any]]:
    yield from compared("Fashion-MNIST", *fashion(0, 20_000), splits=2)
    for path in further:
        saved = np.load(path)
        yield from compared(Path(path).stem, saved["x"], saved["y"])


def on_spheres(dimensions: tuple[int, ...] = (2, 3, 6, 12, 30)) -> Iterator[list[Any]]:
    def target(x: Any) -> Any:
        return x[:, 0] + 2 * x[:, 0] * x[:, 1] + 4 * (x[:, 0] ** 3 - 3 * x[:, 0] * x[:, 1] ** 2)

    sizes = [10, 40, 150, 600, 2000]
    settings: tuple[dict[str, Any], ...] = ({}, {"ridge": 0.01}, {"steps": 300})
    for dimension, options in itertools.product(dimensions, settings):
        test = tangentia.sphere_points(dimension, 4000, 10_000)
        curve = tangentia.learning_curve_sphere(dimension, target, sizes=sizes, **options)
        for one in curve.sizes:
            draws = range(DRAWS * 150 // max(one["n"], 40) + 4)
            samples = (tangentia.sphere_points(dimension, one["n"], seed) for seed in draws)
            errors = [residual(x, target(x), test, target(test), **options) for x in samples]
            truth = np.sqrt(np.mean(np.square(errors)))
            lower, upper = one["interval"]
            name = f"D = {dimension}, n = {one['n']}, {options}"
            error = one["test_residual"] / truth - 1
            yield [name, truth, error, np.nan, lower <= truth <= upper, upper / lower]


def table(found: Iterator[list[Any]]) -> str:
    rows = list(found)
    form = "{:<42} {:9.3g} ours {:+6.1%}, power law {:+6.1%}, held: {!s:5} in a factor of {:.2f}"
    ours, baseline, held = (np.abs([row[i] for row in rows]) for i in (2, 3, 4))
    return "\n".join(form.format(*row) for row in rows) + (
        f"\nmean error {ours.mean():.1%}, power law {baseline.mean():.1%}; "
        f"{(ours <= 0.05).sum()} of {len(rows)} within 5%, {held.sum()} held"
    )


if __name__ == "__main__":
    job = json.loads(sys.argv[1])
    print(
        json.dumps(
            {"table": table(on_data(job["further"]) if job["task"] == "data" else on_spheres())}
        )
    )
