"""Any JAX function, against its whole Jacobian and a plain training loop."""

import itertools
import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.flatten_util import ravel_pytree

import tangentia

jax.config.update("jax_enable_x64", True)
RANDOM = np.random.default_rng(0)
SHAPES = {
    "filter": (4, 4, 2),
    "first": (4, 9),
    "cell": (9, 9),
    "gain": (9,),
    "table": (5, 9),
    "last": (2, 9),
    "idle": (3, 3),
}
PARAMS = {name: RANDOM.normal(size=shape) / 3 for name, shape in SHAPES.items()}
X = {"values": RANDOM.normal(size=(25, 3, 4)), "ids": RANDOM.integers(5, size=25)}
Y = RANDOM.normal(size=(25, 2))


@jax.jit
def apply(params, batch):
    """One matrix is used twice, one on the left, one transposed, and one is looked up too."""
    layout = ("NWC", "IOW", "NWC")
    values = batch["values"].astype(params["filter"].dtype)
    values = jax.lax.conv_general_dilated(values, params["filter"], [2], "SAME", None, None, layout)
    hidden = jax.nn.relu(values @ params["first"]) + params["table"][batch["ids"]][:, None]
    hidden = jnp.tanh(jnp.tanh(hidden @ params["cell"]) @ params["cell"]).mean(1) * params["gain"]
    hidden = hidden + (hidden @ params["table"].T).sum(1, keepdims=True)
    return (params["last"] @ hidden.T).T


@pytest.mark.parametrize(("dtype", "rounding"), [(np.float64, 1e-13), (np.float32, 3e-6)])
def test_the_kernel_is_that_of_the_whole_jacobian(dtype, rounding, monkeypatch):
    flat, unravel = ravel_pytree(PARAMS)
    jacobian = jax.jacrev(lambda weights: apply(unravel(weights), X).ravel())(flat)
    expected = np.asarray(jacobian @ jacobian.T)
    net = tangentia.from_jax(apply, jax.tree.map(lambda part: part.astype(dtype), PARAMS))
    monkeypatch.delattr("tangentia._jax_model.JaxAdapter.push")
    np.testing.assert_allclose(
        tangentia.kernel(X, net=net), expected, rtol=0, atol=rounding * expected.max()
    )


def test_the_real_answer_and_the_weights_are_those_of_a_loop():
    net = tangentia.from_jax(apply, PARAMS)
    options = {"net": net, "tolerance": 0.5, "weight_decay": 1e-4, "learning_rate": 0.1}
    loss_and_gradient = jax.jit(jax.value_and_grad(lambda own: jnp.mean((apply(own, X) - Y) ** 2)))
    params = PARAMS
    for steps in itertools.count():  # noqa: B007
        loss, gradient = loss_and_gradient(params)
        if loss <= 0.5**2 * np.mean(Y**2):
            break
        params = jax.tree.map(lambda own, slope: own - 0.1 * (slope + 1e-4 * own), params, gradient)
    found = tangentia.forecast(X, Y, effort=math.inf, **options)
    assert steps / 1.25 <= found.real.steps_to_tolerance <= 1.25 * steps
    assert found.curve["residual"][:5] == pytest.approx(found.real.curve["residual"][:5], rel=0.01)
    weights = tangentia.train(X, Y, **options).weights
    np.testing.assert_allclose(ravel_pytree(weights)[0], ravel_pytree(params)[0], atol=1e-9)


def test_batch_statistics_are_refused():
    net = tangentia.from_jax(lambda weights, x: (x - x.mean(0)) @ weights, np.ones((2, 1)))
    with pytest.raises(ValueError, match="depends on its batch"):
        tangentia.kernel(Y, net=net)
