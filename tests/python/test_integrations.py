import pickle
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.kernel_ridge import KernelRidge
from sklearn.utils.estimator_checks import check_estimator
from torch import nn

import tangentia
from tangentia.sklearn import TangentClassifier, TangentRegressor

EXAMPLES = Path(__file__).parents[2] / "examples/python"


@pytest.mark.parametrize("early_stopping", [False, True])
@pytest.mark.parametrize("estimator", [TangentRegressor, TangentClassifier])
def test_estimators_pass_the_checks(estimator, early_stopping):
    check_estimator(estimator(early_stopping=early_stopping))


def test_regressor_is_kernel_ridge_and_regularises_noise():
    generator = np.random.default_rng(0)
    x, new = generator.normal(size=(2, 300, 2))
    y = np.sin(x[:, 0]) + generator.normal(size=300)
    model = TangentRegressor().fit(x, y)
    reference = KernelRidge(model.ridge_, kernel="precomputed").fit(
        tangentia.kernel(x), y - y.mean()
    )
    np.testing.assert_allclose(
        model.predict(new), reference.predict(tangentia.kernel(new, x)) + y.mean()
    )
    overfit = TangentRegressor(ridge=0).fit(x, y).score(new, np.sin(new[:, 0]))
    for chosen in (model, TangentRegressor(early_stopping=True).fit(x, y)):
        assert chosen.score(new, np.sin(new[:, 0])) > max(0.8, overfit)


@pytest.mark.parametrize(
    "activation", [nn.ReLU(), nn.LeakyReLU(0.2), nn.Tanh(), nn.Sigmoid(), nn.GELU(), nn.SiLU()]
)
def test_from_torch_has_the_models_own_kernel(activation):
    torch.manual_seed(0)
    hidden = nn.Sequential(nn.Linear(6, 9, bias=False), activation)
    model = nn.Sequential(
        nn.Flatten(), hidden, nn.Linear(9, 7), activation, nn.Linear(7, 2)
    ).double()
    model[2].weight.requires_grad_(False)
    x = torch.randn(5, 2, 3, dtype=torch.float64)
    trained = [values for values in model.parameters() if values.requires_grad]
    rows = [torch.autograd.grad(output, trained, retain_graph=True) for output in model(x).ravel()]
    jacobian = torch.stack([torch.cat([part.ravel() for part in row]) for row in rows])
    found = tangentia.kernel(x, net=tangentia.from_torch(model))
    np.testing.assert_allclose(found, jacobian @ jacobian.T, atol=1e-13)


def test_pytorch_training_follows_over_the_trusted_horizon():
    torch.manual_seed(0)
    x = torch.randn(150, 4)
    y = torch.stack([x[:, 0].sin(), x[:, 1] * x[:, 2]], dim=1)
    model = nn.Sequential(nn.Linear(4, 4096), nn.ReLU(), nn.Linear(4096, 2))
    result = tangentia.forecast(x, y, net=tangentia.from_torch(model), steps=500, at=range(501))
    assert result.trusted_steps >= 100
    optimizer = torch.optim.SGD(model.parameters(), lr=result.learning_rate)
    for expected in result.curve["residual"][: result.trusted_steps + 1]:
        optimizer.zero_grad()
        outputs = model(x)
        assert ((outputs - y).norm() / y.norm()).item() == pytest.approx(expected, rel=0.05)
        nn.MSELoss()(outputs, y).backward()
        optimizer.step()


def numbers_from(example, capsys):
    runpy.run_path(str(EXAMPLES / example))
    lines = capsys.readouterr().out.splitlines()
    return [float(re.search(r"[\d.]+", line)[0]) for line in lines]


@pytest.mark.parametrize("example", ["pytorch_model.py", "fine_tuning.py"])
def test_examples_train_about_as_forecast(example, capsys):
    forecast, trained = numbers_from(example, capsys)
    assert trained == pytest.approx(forecast, rel=0.25)


def test_the_scikit_learn_example_classifies(capsys):
    assert min(numbers_from("scikit_learn.py", capsys)) > 0.9


@pytest.mark.parametrize("early_stopping", [False, True])
def test_regressor_ignores_an_offset(early_stopping):
    x = np.random.default_rng(1).normal(size=(80, 2))
    y = np.sin(x[:60, 0])
    near, far = (
        TangentRegressor(early_stopping=early_stopping).fit(x[:60], y + offset).predict(x[60:])
        for offset in (0, 1000)
    )
    np.testing.assert_allclose(far - 1000, near, atol=1e-6)


def test_sample_weights_are_those_of_kernel_ridge():
    generator = np.random.default_rng(2)
    x, y, weights = generator.normal(size=(50, 2)), generator.normal(size=50), generator.random(50)
    gram, mean = tangentia.kernel(x), np.average(y, weights=weights)
    reference = KernelRidge(0.1, kernel="precomputed")
    np.testing.assert_allclose(
        TangentRegressor(ridge=0.1).fit(x, y, sample_weight=weights).predict(x),
        reference.fit(gram, y - mean, sample_weight=weights).predict(gram) + mean,
    )
    np.testing.assert_allclose(
        TangentClassifier(ridge=0.1).fit(x, y > 0, sample_weight=weights).decision_function(x),
        reference.fit(gram, np.sign(y), sample_weight=weights).predict(gram),
    )


def test_a_version_1_estimator_opens():
    model, x, expected = pickle.loads(
        (Path(__file__).parent / "../stored/regressor-1.pickle").read_bytes()
    )
    np.testing.assert_allclose(model.predict(x), expected)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).predict(x), expected)
