"""Learning curves against direct fits, and points with a density."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

import tangentia


def residual(x, y, test_x, test_y, **options):
    found = tangentia.predict(x, y, test_x, **options).predictions
    return np.linalg.norm(found - test_y) / np.linalg.norm(test_y)


def digits():
    data = load_digits()
    order = np.random.default_rng(7).permutation(len(data.target))
    return tangentia.scale(data.data, "centered")[order], np.eye(10)[data.target[order]]


@pytest.mark.parametrize("options", [{}, {"ridge": 5}, {"steps": 100, "learning_rate": 1}])
def test_the_interval_holds_the_fit_to_eight_times_the_points(options, tmp_path):
    x, y = digits()
    test = {"test_x": x[1440:], "test_y": y[1440:]}
    found = tangentia.learning_curve(x[:180], y[:180], sizes=[180, 1440], **test, **options)
    own, far = found.sizes
    assert own["test_residual"] == pytest.approx(
        residual(x[:180], y[:180], **test, **options), abs=2e-3
    )
    lower, upper = far["interval"]
    assert lower < residual(x[:1440], y[:1440], **test, **options) < upper < 1.6 * lower
    found.report(tmp_path / "curve.html")


@pytest.mark.parametrize("distinct", [8, 40])
def test_more_points_do_not_remove_the_noise_of_repeated_inputs(distinct):
    random = np.random.default_rng(distinct)
    inputs = random.normal(size=(distinct, 3))
    x = inputs[random.integers(distinct, size=2600)]
    y = x[:, :1] + random.normal(size=(2600, 1))
    test = {"test_x": x[1600:], "test_y": y[1600:]}
    lower, upper = tangentia.learning_curve(x[:200], y[:200], sizes=[1600], **test).sizes[0][
        "interval"
    ]
    assert lower < residual(x[:1600], y[:1600], **test) < upper


def test_the_goal_is_met_first_at_the_points_needed():
    x, y = digits()
    found = tangentia.learning_curve(x[:200], y[:200], goal=0.35)
    needed = found.samples_needed
    assert found.measured == 160 < found.samples_interval[0] < needed
    before, after = tangentia.learning_curve(x[:200], y[:200], sizes=[needed - 1, needed]).sizes
    assert before["test_residual"] > 0.35 >= after["test_residual"]
    assert tangentia.learning_curve(x[:200], y[:200], goal=1e-6).samples_needed is None


def test_other_kernels_have_their_own_fits():
    x, y = digits()
    x, y, test_x, test_y = x[:40], y[:40, :3], x[40:70], y[40:70, :3]
    finite = {"net": tangentia.Network("pytorch", width=32), "steps": 50, "learning_rate": 0.1}
    conv = {"net": tangentia.Network("conv", shape=[8, 8], pooling="average")}
    for options in (finite, conv):
        found = tangentia.learning_curve(x, y, test_x=test_x, test_y=test_y, sizes=[40], **options)
        expected = residual(x, y, test_x, test_y, **options)
        assert found.sizes[0]["test_residual"] == pytest.approx(expected, abs=2e-3)
    gram, cross = tangentia.kernel(x), tangentia.kernel(test_x, x)
    given = tangentia.learning_curve(gram, y, test_x=cross, test_y=test_y, kernel="precomputed")
    own = tangentia.learning_curve(x, y, test_x=test_x, test_y=test_y)
    assert given.sizes[-1]["interval"] == pytest.approx(own.sizes[-1]["interval"])


@pytest.mark.parametrize(
    ("dimension", "noise", "options"),
    [(15, 0, {}), (15, 0.2, {"ridge": 0.1}), (15, 0, {"steps": 60}), (4, 0, {})],
)
def test_on_a_sphere_it_is_the_mean_of_direct_fits(dimension, noise, options):
    def target(x):
        return x[:, 0] + 3 * x[:, 1] * x[:, 2]

    found = tangentia.learning_curve_sphere(
        dimension, target, sizes=[30, 200], label_noise=noise, **options
    )
    random = np.random.default_rng(0)
    for one in found.sizes:
        errors = []
        for seed in range(6000 // one["n"]):
            x, test = np.split(tangentia.sphere_points(dimension, one["n"] + 400, seed), [one["n"]])
            y = target(x) + noise * random.normal(size=len(x))
            errors.append(residual(x, y, test, target(test), **options) ** 2)
        assert one["test_residual"] == pytest.approx(np.mean(errors) ** 0.5, 0.05)
    needs = dict(zip(found.frequencies["k"], found.frequencies["samples_needed"], strict=True))
    assert needs.keys() == {1, 2}
    assert not needs[2] <= needs[1]


def test_the_command_gives_pythons_curves(command):
    x, y = digits()
    np.save("x.npy", x[:100])
    np.save("y.npy", y[:100])
    printed = command.answer("learning-curve", "x.npy", "--labels=y.npy", "--sizes=5,50,900")
    assert printed["sizes"] == tangentia.learning_curve(x[:100], y[:100], sizes=[5, 50, 900]).sizes
    printed = command.answer("learning-curve", "--sphere=12", "--target=x1", "--goal=0.1")
    found = tangentia.learning_curve_sphere(12, lambda x: x[:, 0], goal=0.1)
    assert printed["samples_needed"] == found.samples_needed == found.frequencies["samples_needed"]


def test_points_follow_their_density(command):
    x = tangentia.sphere_points(3, 20_000, density=lambda x: 1 + x[:, 0])
    # On this sphere a coordinate is uniform, so its mean is 1/3 and its variance 2/9.
    assert x[:, 0].mean() == pytest.approx(1 / 3, abs=4 * (2 / 9 / len(x)) ** 0.5)
    assert np.linalg.norm(x, axis=1) == pytest.approx(1)
    flags = ("--sphere=3", "--samples=50", "--density=1+x1", "--target=x2", "--width=4")
    command.run("train", *flags, "--steps=0", "--out=run")
    assert (np.load("run/x.npy") == x[:50]).all()


@pytest.mark.parametrize(
    ("density", "words"),
    [(lambda x: x[:, 0], "never negative"), (lambda x: 0 * x[:, 0], "is zero")],
)
def test_a_bad_density_is_refused(density, words):
    with pytest.raises(ValueError, match=words):
        tangentia.sphere_points(2, 10, density=density)
