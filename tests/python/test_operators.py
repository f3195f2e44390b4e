"""A user's own operator gets what a network does, checked against plain gradient descent."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse.linalg import aslinearoperator

import tangentia

FORMS = [lambda matrix: matrix, aslinearoperator, lambda matrix: matrix.dot]
POINTS, TESTS, RATE, STEPS = 20, 7, 0.5, 40


@pytest.fixture(params=[1, 2], ids=["one output", "coupled outputs"])
def linear(request):
    """The Jacobians, targets and initial outputs of a linear model."""
    generator = np.random.default_rng(0)
    outputs = request.param
    jacobian = generator.normal(size=((POINTS + TESTS) * outputs, 90)) / 9
    y, start = generator.normal(size=(2, POINTS + TESTS, outputs))
    return np.split(jacobian, [POINTS * outputs]), np.split(y, [POINTS]), np.split(start, [POINTS])


@pytest.mark.parametrize("form", FORMS)
def test_an_operator_is_forecast_and_predicted(linear, form):
    (jacobian, test_jacobian), (y, test_y), (start, test_start) = linear
    gram = jacobian @ jacobian.T
    model = tangentia.Operator(
        form(gram),
        cross=form(test_jacobian @ jacobian.T),
        initial_outputs=start,
        test_initial_outputs=test_start,
        size=len(gram),
    )
    weights = np.zeros(90)
    for _ in range(STEPS):
        weights += RATE / POINTS * jacobian.T @ ((y - start).ravel() - jacobian @ weights)
    outputs = test_start + (test_jacobian @ weights).reshape(TESTS, -1)

    options = {"learning_rate": RATE, "steps": STEPS, "accuracy": 1e-8}
    result = tangentia.forecast(model, y, test_y=test_y, at=[STEPS], snapshots=[STEPS], **options)
    assert_allclose(result.snapshots[STEPS], outputs, atol=1e-6)
    residual = np.linalg.norm(outputs - test_y) / np.linalg.norm(test_y)
    assert_allclose(result.test_curve["residual"], [residual], atol=1e-6)
    assert_allclose(tangentia.predict(model, y, **options).predictions, outputs, atol=1e-6)

    weights = np.linalg.lstsq(jacobian, (y - start).ravel())[0]
    outputs = test_start + (test_jacobian @ weights).reshape(TESTS, -1)
    for limit in (0, 100):
        found = tangentia.predict(model, y, dense_limit=limit, accuracy=1e-8)
        assert_allclose(found.predictions, outputs, atol=1e-6)
    expected = np.linalg.eigvalsh(gram)[:-4:-1] / len(gram)
    assert_allclose(tangentia.spectrum(model, top=3).eigenvalues, expected)


def test_an_operator_that_does_not_fit_is_refused():
    gram, y = np.eye(4), np.ones(4)
    for call, words in [
        (lambda: tangentia.predict(tangentia.Operator(gram, cross=np.ones((2, 3))), y), "columns"),
        (lambda: tangentia.predict(tangentia.Operator(gram), y, gram), "cross"),
        (lambda: tangentia.forecast(tangentia.Operator(gram), y, test_y=y), "cross"),
        (lambda: tangentia.forecast(tangentia.Operator(gram), y, net="siren"), "operator"),
        (lambda: tangentia.train(tangentia.Operator(gram), y), "trains"),
        (lambda: tangentia.predict(tangentia.Operator(np.tri(4).dot), y), "not symmetric"),
        (
            lambda: tangentia.predict(
                tangentia.Operator(gram, cross=gram, initial_outputs=y / 2), y
            ),
            "test_initial_outputs",
        ),
        (lambda: tangentia.Operator(gram, size=5), "size"),
        (lambda: tangentia.spectrum(tangentia.Operator(gram.dot)), "size"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()
