"""No option is ignored, and each takes what NumPy makes."""

import numpy as np
import pytest

import tangentia

X = np.random.default_rng(0).normal(size=(30, 3))
Y = np.sin(X[:, 0])
GRAM = tangentia.kernel(X)


@pytest.mark.parametrize(
    ("function", "arguments", "options"),
    [
        *(
            (tangentia.forecast_operator, (gram, Y), options)
            for gram in (GRAM, GRAM.dot)
            for options in (
                {"verify": True},
                {"kernel": "nngp"},
                {"precision": "float32"},
                {"trust": True},
            )
        ),
        (tangentia.forecast_sphere, (2, lambda x: x[:, 0]), {"snapshots": [3]}),
        (tangentia.forecast_sphere, (2, lambda x: x[:, 0]), {"max_products": 3}),
        (tangentia.forecast, (X, Y), {"test_x": X}),
        (tangentia.forecast, (GRAM, Y), {"net": "siren", "kernel": "precomputed"}),
        (tangentia.predict, (X, Y, X), {"learning_rate": 0.1}),
        (tangentia.predict, (X, Y, X), {"loss": "cross-entropy"}),
        (tangentia.predict, (X, Y, X), {"dense_limit": 5, "steps": 5}),
        (tangentia.tune, (X, Y, X, Y, {"depth": [1, 2]}), {"tolerance": 0.1}),
        (tangentia.train, (X, Y), {"test_x": X, "steps": 1}),
        (tangentia.train, (X, Y), {"snapshots": [9], "steps": 1}),
        (tangentia.kernel, (X,), {"outputs": 2}),
        (tangentia.bounds, (X, Y), {"degree": 2}),
        (tangentia.reproduce, ("basri-7d",), {"images": (X, Y, X, Y)}),
    ],
)
def test_an_option_without_effect_is_refused(function, arguments, options):
    word = next(iter(options)).replace("snapshots", "snapshots|budget").replace("loss", "entropy")
    with pytest.raises(ValueError, match=word):
        function(*arguments, **options)


def test_the_default_budget_reaches_the_steps_asked_for():
    net = tangentia.Network(width=4, depth=1)
    assert list(tangentia.train(X, Y, net=net, tolerance=0, snapshots=[20_001]).snapshots) == [
        20_001
    ]


def test_numpy_scalars_are_options():
    net = tangentia.Network(np.str_("ntk"), depth=np.int8(3), residual=np.True_, seed=np.float64(2))
    found = tangentia.forecast(
        X,
        Y,
        net=net,
        trust=np.False_,
        learning_rate=np.float32(0.125),
        steps=np.array(100.0),
        at=np.logspace(0, 2, 3),
        threads=np.uint8(1),
        progress=np.False_,
    )
    plain = tangentia.Network(depth=3, residual=True)
    expected = tangentia.forecast(X, Y, net=plain, learning_rate=0.125, steps=100, at=[1, 10, 100])
    assert list(found.curve["residual"]) == list(expected.curve["residual"])
    assert found.trusted_steps is None


def test_a_spectrum_says_when_it_cuts_a_multiplicity(command):
    x = tangentia.circle_grid(50)
    assert not tangentia.spectrum(x, top=3).cuts_multiplicity
    assert "repeats beyond" in repr(tangentia.spectrum(x, top=2))
    assert "or more" in repr(tangentia.spectrum(np.eye(50), top=2, kernel="precomputed"))
    circle = ("spectrum", "--sphere=2", "--grid", "--samples=50")
    assert "repeats beyond" in command.run(*circle, "--top=2").stdout
    assert "repeats beyond" not in command.run(*circle, "--top=3").stdout


def test_the_variance_is_the_gaussian_processs():
    test = X[:5] + 0.5
    for kind in ("nngp", "ntk"):
        cross = tangentia.kernel(test, X, kernel=kind)
        explained = cross @ np.linalg.solve(tangentia.kernel(X, kernel=kind, ridge=0.1), cross.T)
        found = tangentia.predict(X, Y, test, kernel=kind, ridge=0.1, variance=True).variances
        assert found == pytest.approx(np.diag(tangentia.kernel(test, kernel=kind) - explained))
