"""Seeded properties: how the data is arranged or spelled does not change an answer."""

import gzip
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from sklearn.datasets import dump_svmlight_file

import tangentia


def table(**options):
    def save(name, frame):
        frame.to_csv(name, **{"index": False} | options)
        return [name]

    return save


def libsvm(zero_based):
    def save(name, frame):
        x = frame.drop(columns="y").to_numpy().copy()
        dump_svmlight_file(x, frame.y.to_numpy().copy(), name, zero_based=zero_based)
        return [name]

    return save


def npy(name, frame):
    np.save(name + ".npy", np.asfortranarray(frame))
    return [name + ".npy"]


def npz(name, frame):
    np.savez_compressed(name, x=frame.drop(columns="y"), y=frame.y)
    return [name + ".npz"]


def idx(name, frame):
    header = struct.pack(">BBBBII", 0, 0, 0x0E, 2, *frame.shape)
    Path(name).write_bytes(gzip.compress(header + frame.to_numpy().astype(">f8").tobytes()))
    return [name, "--label", frame.shape[1]]


NAMED = {
    "commas": table(),
    "semicolons": table(sep=";", decimal=","),
    "tabs": table(sep="\t", lineterminator="\r\n", encoding="utf-8-sig"),
    "quoted": table(quoting=1, decimal=",", compression="gzip"),
    "indexed": table(index=True),
}
WRITERS = NAMED | {
    "bare": table(header=False, sep=" "),
    "libsvm from 0": libsvm(True),
    "libsvm from 1": libsvm(False),
    "npy": npy,
    "npz": npz,
    "idx": idx,
}


def problem(seed):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=(46, 3)) * (generator.random((46, 3)) < 0.8) * [1, 1000, 0.01]
    frame = pd.DataFrame(x, columns=list("abc")).assign(y=np.sin(x[:, 0]) + x[:, 1] / 1000)
    return frame[:40].round(5), frame[40:].round(5), generator


def answers(command, files, test):
    arguments = (*files, "--test", test, "--scale=standard")
    return command.answer("forecast", *arguments, "--trust=off"), command.answer(
        "predict", *arguments
    )


def assert_alike(first, second, target, order=slice(None)):
    (forecast, prediction), (other_forecast, other_prediction) = first, second
    for key in ("curve", "test_curve"):
        for one, other in zip(forecast[key], other_forecast[key], strict=True):
            # A test curve's error leaves out the rounding that the training curve's has.
            slack = one["error"] + other["error"] + (1e-9 if key == "test_curve" else 0)
            assert abs(one["residual"] - other["residual"]) <= slack
    error = (prediction["error"] + other_prediction["error"]) * np.std(target)
    assert 0 < error < 1e-6
    found = np.array(other_prediction["predictions"])
    assert_allclose(np.array(prediction["predictions"])[order], found, rtol=0, atol=error)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("spelling", WRITERS)
def test_every_reader_ignores_arrangement(command, spelling, seed):
    train, test, generator = problem(seed)
    save = WRITERS[spelling]
    expected = answers(command, npy("a", train), npy("b", test)[0])

    def check(training, testing, *flags, order=slice(None)):
        found = answers(command, [*save("c", training), *flags], save("d", testing)[0])
        assert_alike(expected, found, train.y, order)

    order = generator.permutation(len(test))
    check(train.sample(frac=1, random_state=seed), test.iloc[order], order=order)
    constant = np.resize([0.3, 0.1 + 0.2], 46)
    wider = list("adbcy")
    check(train.assign(d=constant[:40])[wider], test.assign(d=constant[40:])[wider])
    if spelling in NAMED:
        columns = [generator.permutation(train.columns) for _ in range(2)]
        check(train[columns[0]], test[columns[1]], "--label=y")


@pytest.mark.parametrize("spelling", WRITERS)
def test_the_test_file_may_be_spelled_otherwise(command, spelling):
    train, test, _ = problem(2)
    expected = answers(command, npy("a", train), npy("b", test)[0])
    files = WRITERS[spelling]("c", train)
    for other, save in WRITERS.items():
        name = save("d", test)[0]
        if other != spelling and "libsvm" in other + spelling:
            message = command.refusal("predict", *files, "--test", name)
            assert "libsvm" in message or "count from" in message
        elif spelling == "indexed" and other not in NAMED:
            # One column fewer could be the index or the label.
            assert "name them" in command.refusal("predict", *files, "--test", name)
        else:
            assert_alike(expected, answers(command, files, name), train.y)


def test_an_image_may_be_saved_otherwise(command):
    pixels = np.random.default_rng(3).integers(256, size=(12, 10), dtype=np.uint8)
    Image.fromarray(pixels).save("a.png")
    Image.fromarray(pixels).convert("LA").save("b.png", compress_level=0)
    Image.fromarray(pixels.astype(np.uint16) * 257).save("c.png")
    found = [command.predictions(f"{name}.png").tolist() for name in "abc"]
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("dimension", [1, 2])
@pytest.mark.parametrize("activation", ["relu", "tanh", "erf", "gelu", "sine"])
def test_a_singular_kernel_is_predicted_within_its_error(activation, dimension, seed):
    generator = np.random.default_rng(seed)
    x, test = generator.uniform(-1, 1, (2, 100 + 150 * seed, dimension))
    y = np.sign(x[:, 0]) + 0.1 * generator.normal(size=len(x))
    net = tangentia.Network(activation=activation)
    order = generator.permutation(len(x))
    first = tangentia.predict(x, y, test, net=net, threads=1)
    second = tangentia.predict(x[order], y[order], test, net=net, threads=2)
    size = np.sqrt(np.mean(y**2))
    assert abs(first.predictions - second.predictions).max() <= first.error * size
    assert first.rank == len(x) or abs(first.predictions - second.predictions).mean() < 1e-3
    assert first.error > 0
