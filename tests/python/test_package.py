import doctest
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import threading
import time
import tracemalloc

import matplotlib
import numpy as np
import pandas as pd
import pytest
import torch
from scipy.sparse.linalg import aslinearoperator

import tangentia

matplotlib.use("Agg")
X = np.random.default_rng(0).normal(size=(60, 3))
Y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2]
SMALL = tangentia.Network(width=32)


def wave(k, seed):
    x = tangentia.sphere_points(2, 200, seed)
    return x, np.sin(k * np.arctan2(x[:, 1], x[:, 0]))


def test_the_docstring_runs():
    assert doctest.testmod(tangentia) == (0, 4)


def test_gives_the_commands_answer(tmp_path):
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "y.npy", Y)
    flags = "forecast x.npy --labels y.npy --net pytorch --width 40 --momentum 0.5 --json"
    command = [os.environ["TANGENTIA_COMMAND"], *flags.split()]
    expected = json.loads(subprocess.check_output(command, cwd=tmp_path))
    result = tangentia.forecast(X, Y, net=tangentia.Network("pytorch", width=40), momentum=0.5)
    for key in ("status", "steps_to_tolerance", "max_learning_rate", "trusted_steps", "floor"):
        assert getattr(result, key) == expected[key]
    assert list(result.curve["residual"]) == [point["residual"] for point in expected["curve"]]


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.float32,
        np.int16,
        np.asfortranarray,
        pd.DataFrame,
        lambda x: x.astype(">f8"),
        lambda x: x[::-1].copy()[::-1],
        lambda x: np.repeat(x, 2, axis=0)[::2],
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x.reshape(60, 1, 3),
        lambda x: torch.tensor(x, requires_grad=True),
        lambda x: torch.tensor(x).bfloat16(),
    ],
)
def test_takes_any_array(convert):
    x = np.round(4 * X)
    np.testing.assert_array_equal(tangentia.kernel(convert(x)), tangentia.kernel(x))


def test_copies_neither_input_nor_output():
    wide = np.ones((50, 40_000))
    tracemalloc.start()
    gram = tangentia.kernel(wide[:, :30_000])
    assert tracemalloc.get_traced_memory()[1] < 1e6
    tracemalloc.stop()
    assert not gram.flags.owndata


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: tangentia.forecast(X, Y, rate=1), TypeError, "unexpected keyword 'rate'"),
        (lambda: tangentia.forecast(X, Y, steps=1.5), TypeError, "steps cannot be 1.5"),
        (lambda: tangentia.forecast(X, Y, loss="l1"), ValueError, "half-mse"),
        (lambda: tangentia.forecast(X, Y[1:]), ValueError, "59 rows"),
        (lambda: tangentia.kernel(X * 1j), TypeError, "real numbers"),
        (lambda: tangentia.kernel([[1, np.nan]]), ValueError, "row 1, column 2"),
        (lambda: tangentia.kernel(np.ma.masked_less(X, 0)), ValueError, "masked"),
        (lambda: tangentia.kernel([]), ValueError, "at least one row"),
        (lambda: tangentia.Network("two-layer", depth=3), ValueError, "one hidden layer"),
        (lambda: tangentia.forecast_operator(lambda v: v / 0, Y), ValueError, "not finite"),
        (lambda: tangentia.sweep(lambda k, seed: 1 / 0, [1, 2, 3]), ZeroDivisionError, "zero"),
    ],
)
def test_refuses_bad_input(call, error, words):
    with pytest.raises(error, match=words), np.errstate(all="ignore"):
        call()


def test_predicts_as_a_dense_solve():
    gram = tangentia.kernel(X, ridge=0.1)
    expected = tangentia.kernel(X[:5] + 1, X) @ np.linalg.solve(gram, Y)
    np.testing.assert_allclose(tangentia.predict(X, Y, X[:5] + 1, ridge=0.1).predictions, expected)
    labels = pd.Series(np.where(Y > 0, "up", "down"))
    assert list(tangentia.predict(X, labels, X).classes) == list(labels)


def test_forecasts_a_matrix_an_operator_and_a_function():
    gram = tangentia.kernel(X)
    y = np.c_[Y, X[:, 0]]
    expected = tangentia.forecast(X, y, steps=1e5).steps_to_tolerance
    coupled = np.kron(gram, np.eye(2))
    for given in (gram, coupled, aslinearoperator(gram), lambda v: coupled @ v):
        assert tangentia.forecast_operator(given, y).steps_to_tolerance == pytest.approx(
            expected, 2e-3
        )


def test_spheres():
    net = tangentia.Network("two-layer", bias="none")
    exact = tangentia.sphere_spectrum(3, 6, net=net).eigenvalues
    own = tangentia.sphere_spectrum(3, 6, formula=lambda t: t * (1 - np.arccos(t) / np.pi) / 2)
    np.testing.assert_allclose(np.nan_to_num(own.eigenvalues), exact, rtol=1e-11)
    result = tangentia.forecast_sphere(2, lambda x: x[:, 0] ** 3, net=net)
    assert result.floor == pytest.approx(0.1**0.5)
    assert result.frequencies["steps"][3] == np.inf


def test_every_result_is_shown_drawn_and_pickled():
    x, y = wave(2, 0)
    results = [
        tangentia.forecast(x, y, net=SMALL, test_x=x[:9], test_y=y[:9], verify=True, steps=50),
        tangentia.train(x, y, net=SMALL, steps=20, monitor=True, frequencies=[2], snapshots=[5]),
        tangentia.sweep(wave, range(2, 5)),
        tangentia.tune(x, y, *wave(2, 1), {"depth": [1, 2]}, net=SMALL, steps=100),
        tangentia.spectrum(x, top=3),
        tangentia.sphere_spectrum(3, 10),
        tangentia.bounds(x, y),
        tangentia.reproduce("basri-7d"),
    ]
    for result in results:
        copy = pickle.loads(pickle.dumps(result))
        assert repr(copy) == repr(result)
        assert "<table>" in result._repr_html_()
        for chart in range(len(copy.charts())):
            axes = copy.plot(chart=chart)
            axes.figure.canvas.draw()
            assert axes.lines or axes.collections
            matplotlib.pyplot.close()
    assert results[2].trained_exponent == pytest.approx(results[2].forecast_exponent, abs=0.2)


def test_ctrl_c_stops_a_call_that_holds_no_gil():
    # The timer's thread can only fire while the call has released the GIL.
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        tangentia.train(X, Y, net=SMALL, steps=1e12, tolerance=0)


def test_reports_progress(capsys):
    def stop(stage, fraction):
        raise TimeoutError(stage)

    with pytest.raises(TimeoutError, match="training"):
        tangentia.train(X, Y, net=SMALL, steps=1e12, tolerance=0, learning_rate=0.01, progress=stop)

    def slow(vector):
        time.sleep(0.03)
        return vector * np.arange(1, 6)

    tangentia.forecast_operator(slow, np.ones(5), progress=True)
    assert "% forecast" in capsys.readouterr().err


def top_eigenvalue(seed):
    return tangentia.spectrum(tangentia.sphere_points(3, 600, seed), top=1).eigenvalues[0]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_works_after_a_fork():
    expected = [top_eigenvalue(seed) for seed in range(2)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(top_eigenvalue, range(2)).get(timeout=60) == expected
