"""Rounding is not information, and what is said of a network holds when it is trained."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse.linalg import aslinearoperator

import tangentia

FEATURES = np.random.default_rng(1).normal(size=(60, 6))
Y = np.random.default_rng(2).normal(size=60)
FITTED = FEATURES @ np.linalg.lstsq(FEATURES, Y)[0]
GRAM32 = FEATURES.astype("f") @ FEATURES.astype("f").T


def as_text(spelling):
    return np.array([[float(spelling % value) for value in row] for row in FEATURES @ FEATURES.T])


@pytest.mark.parametrize(
    "gram", [GRAM32, GRAM32.astype(float), GRAM32.astype(str).astype(float), as_text("%.6g")]
)
def test_a_rounded_gram_matrix_keeps_its_rank(gram):
    result = tangentia.predict(gram, Y, gram, kernel="precomputed")
    assert result.rank == 6
    assert abs(result.predictions - FITTED).max() <= result.error * np.sqrt(np.mean(Y**2)) < 0.01
    assert not tangentia.spectrum(gram, kernel="precomputed").eigenvalues[6:].any()


@pytest.mark.parametrize(
    "gram", [GRAM32, aslinearoperator(GRAM32), lambda vector: GRAM32 @ vector.astype("f")]
)
def test_float32_noise_is_never_learned(gram):
    floor = np.linalg.norm(Y - FITTED) / np.linalg.norm(Y)
    result = tangentia.forecast_operator(gram, Y, steps=1e12, tolerance=0.9 * floor)
    assert result.status == "unresolved"
    assert (result.curve["residual"] + result.curve["error"]).min() >= floor


def test_a_float32_gram_matrix_still_gives_an_answer():
    gram = tangentia.kernel(FEATURES)
    exact = tangentia.forecast_operator(gram, Y).steps_to_tolerance
    assert tangentia.forecast_operator(gram.astype("f"), Y).steps_to_tolerance == pytest.approx(
        exact, rel=2e-3
    )


@pytest.mark.parametrize(
    "x",
    [
        [[0.3, 1], [0.1 + 0.2, 1], [2, 0.5]],
        [[0, 0], [0.1 + 0.2 - 0.3, 0], [2, 0.5]],
        np.array([[0.3, 0.7], [np.nextafter(np.float32(0.3), 1), 0.7], [2.1, 0.5]], "f"),
        np.array([[100.3, 1], [100.1 + 0.2 + 1e-14, 1], [102, 0.5]]) - [101, 0],
    ],
)
def test_points_equal_up_to_rounding_are_equal(x):
    result = tangentia.forecast(x, [1, 3, 1], trust=False)
    assert (result.status, result.floor) == ("never", pytest.approx((2 / 11) ** 0.5))


@pytest.mark.parametrize("gap", [1e-2, 1e-4, 1e-5])
def test_float32_errors_hold_near_the_stable_limit(gap):
    x = np.random.default_rng(3).normal(size=(1500, 20))
    y = 1 + np.cos(x[:, 0])
    values, vectors = np.linalg.eigh(tangentia.kernel(x) / len(x))
    rate = 2 * (1 - gap) / values[-1]
    curve = tangentia.forecast(x, y, learning_rate=rate, steps=1e5, trust=False).curve
    left = (1 - rate * values) ** curve["step"][:, None] * (vectors.T @ y)
    exact = np.linalg.norm(left, axis=1) / np.linalg.norm(y)
    assert (abs(curve["residual"] - exact) <= curve["error"]).all()


@pytest.mark.parametrize("activation", ["relu", "leaky-relu"])
@pytest.mark.parametrize("x", [[[0, 0], [1, 0], [0, 1]], [[0], [1], [-1]]])
def test_the_origin_is_learned(x, activation):
    net = tangentia.Network("two-layer", activation=activation)
    result = tangentia.forecast(x, [1, -1, 0.5], net=net, verify=True)
    assert (result.status, result.floor) == ("converges", 0)
    assert result.trained.stop_reason == "converged"
    unbiased = tangentia.forecast(x, [1, -1, 0.5], net=net.replace(bias="none"), verify=True)
    assert unbiased.floor == pytest.approx(unbiased.trained.curve["residual"][-1], abs=1e-3)


@pytest.mark.parametrize("family", ["ntk", "two-layer", "standard", "pytorch", "siren"])
@pytest.mark.parametrize("momentum", [0, 0.9])
def test_training_and_forecast_share_their_default_rate(family, momentum):
    y = np.c_[Y, FITTED]
    settings = {"net": tangentia.Network(family, width=32), "momentum": momentum, "steps": 0}
    assert tangentia.train(FEATURES, y, **settings).learning_rate == pytest.approx(
        tangentia.forecast(FEATURES, y, **settings).learning_rate
    )


@pytest.mark.parametrize("family", ["standard", "pytorch"])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("freeze", "momentum"), [([], 0), ([1], 0), ([], 0.9)])
def test_deep_plain_layers_learn_at_the_default_rate(family, seed, freeze, momentum):
    net = tangentia.Network(family, depth=5, width=64, seed=seed, freeze=freeze)
    result = tangentia.train(FEATURES, Y, net=net, steps=1500, momentum=momentum)
    assert result.curve["residual"][-1] < 0.5


def test_a_default_rate_that_diverges_is_lowered():
    settings = {"net": tangentia.Network(width=16), "steps": 300}
    y = 1000 * Y
    first = tangentia.forecast(FEATURES, y, **settings).learning_rate
    assert tangentia.train(FEATURES, y, learning_rate=first, **settings).stop_reason == "diverged"
    result = tangentia.train(FEATURES, y, **settings)
    assert result.stop_reason != "diverged"
    assert_allclose(result.learning_rate * 4**result.restarts, first)


def test_full_rank_means_that_nothing_is_left_out():
    generator = np.random.default_rng(0)
    x, test = generator.random((2, 200, 3))
    y = x[:, 0] + 0.1 * generator.normal(size=200)
    net = tangentia.Network(activation="erf")
    result = tangentia.predict(x, y, test, net=net)
    exact = tangentia.kernel(test, x, net=net) @ np.linalg.solve(tangentia.kernel(x, net=net), y)
    assert result.rank == 200
    assert abs(result.predictions - exact).max() <= result.error * np.sqrt(np.mean(y**2))


def test_the_error_after_very_many_steps_covers_the_row_order():
    generator = np.random.default_rng(4)
    x, test = generator.uniform(-1, 1, (2, 80, 1))
    y = np.sign(x[:, 0])
    net = tangentia.Network(activation="sine")
    first, second = (
        tangentia.predict(x[s], y[s], test, net=net, steps=1e11)
        for s in (slice(None), slice(None, None, -1))
    )
    assert np.sqrt(np.mean((first.predictions - second.predictions) ** 2)) <= first.error
