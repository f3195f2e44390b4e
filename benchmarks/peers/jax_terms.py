"""Our default rate for a loss with terms, against plain descent at many multiples of it."""

import itertools
import json
import sys
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import tangentia

STEPS = 2000
# A rate trains if it leaves at most this share of the loss.
TRAINED = 0.9
MULTIPLES = (4 * 2**0.5, 8, 16, 32, 64, 256)
PI = np.pi


def apply(params: Any, x: Any) -> Any:
    for weights, bias in params[:-1]:
        x = jnp.tanh(x @ weights + bias)
    return x @ params[-1][0] + params[-1][1]


def drawn(sizes: list[int], is_glorot: bool, random: Any) -> Any:
    """DeepXDE's usual initial weights, or PyTorch's."""
    return [
        (random.normal(size=(m, n)) * (2 / (m + n)) ** 0.5, np.zeros(n))
        if is_glorot
        else (random.uniform(-1, 1, (m, n)) / m**0.5, random.uniform(-1, 1, n) / m**0.5)
        for m, n in itertools.pairwise(sizes)
    ]


def terms_of(equation: str, random: Any) -> Any:
    def slope(u: Any, x: Any) -> Any:
        return jax.jacrev(u)(x)[0]

    def bend(u: Any, x: Any) -> Any:
        return jnp.diag(jax.hessian(u)(x)[0])

    def value(u: Any, x: Any) -> Any:
        return u(x)

    if equation.startswith("poisson"):
        k = int(equation[-1]) * PI
        return {
            "equation": (lambda u, x: bend(u, x) + k**2 * jnp.sin(k * x), random.random((64, 1))),
            "boundary": (value, np.array([[0.0], [1.0]])),
        }
    left = 0 if equation == "wave" else -1
    inside, start, sides = (random.uniform([left, 0], 1, (n, 2)) for n in (128, 32, 32))
    start[:, 1] = 0
    sides[:, 0] = [left, 1] * 16
    if equation == "wave":
        return {
            "equation": (lambda u, x: bend(u, x) @ jnp.array([-4.0, 1.0]), inside),
            "boundary": (value, sides),
            "start": (lambda u, x: u(x) - jnp.sin(PI * x[0]) - jnp.sin(4 * PI * x[0]) / 2, start),
            "rest": (lambda u, x: slope(u, x)[1], start),
        }
    return {
        "equation": (
            lambda u, x: slope(u, x)[1] + u(x) * slope(u, x)[0] - 0.01 / PI * bend(u, x)[0],
            inside,
        ),
        "boundary": (value, sides),
        "start": (lambda u, x: u(x) + jnp.sin(PI * x[0]), start),
    }


def run(equation: str, hidden: list[int], glorot: bool, balanced: bool, seed: int) -> Any:
    random = np.random.default_rng(seed)
    terms = terms_of(equation, random)
    inputs = terms["equation"][1].shape[1]
    params = jax.tree.map(jnp.asarray, drawn([inputs, *hidden, 1], glorot, random))
    found = tangentia.balance(tangentia.from_jax(apply, params), terms, steps=1)
    weights = found.weights if balanced else dict.fromkeys(terms, 1)
    rate = found.learning_rate if balanced else found.learning_rate_before

    def loss(own: Any) -> Any:
        def mean_square(function: Any, points: Any) -> Any:
            return jnp.mean(jax.vmap(lambda x: function(lambda p: apply(own, p), x))(points) ** 2)

        return sum(weights[name] * mean_square(*term) for name, term in terms.items())

    @jax.jit
    def last_loss(rate: float) -> Any:
        """The median of the last tenth, relative to the first."""

        def step(state: Any) -> Any:
            count, own, losses, _ = state
            value, gradient = jax.value_and_grad(loss)(own)
            moved = jax.tree.map(lambda w, g: w - rate * g, own, gradient)
            return count + 1, moved, losses.at[count].set(value), value

        def goes_on(state: Any) -> Any:
            return (state[0] < STEPS) & jnp.isfinite(state[3])

        losses = jax.lax.while_loop(goes_on, step, (0, params, jnp.full(STEPS, jnp.inf), 0.0))[2]
        return jnp.median(losses[-STEPS // 10 :]) / losses[0]

    bolder = [one for one in MULTIPLES if last_loss(one * rate) < TRAINED]
    return {"rate": rate, "loss": float(last_loss(rate)), "bolder": bolder}


print(json.dumps(run(**json.loads(sys.argv[1]))))
