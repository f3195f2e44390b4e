"""Losses with several terms, against plain autograd and plain loops."""

import copy
import math

import numpy as np
import pytest
import torch
from torch import nn

import tangentia

PI = math.pi
RANDOM = np.random.default_rng(0)
LINE, ENDS, PLANE = RANDOM.random((12, 1)), np.array([[0.0], [1.0]]), RANDOM.random((10, 2))


def network(inputs, outputs=1, dtype=torch.float64, seed=0):
    torch.manual_seed(seed)
    layers = nn.Linear(inputs, 12), nn.Tanh(), nn.Linear(12, 12), nn.Tanh(), nn.Linear(12, outputs)
    return nn.Sequential(*layers).to(dtype)


def slope(values, x):
    return torch.autograd.grad(values.sum(), x, create_graph=True)[0]


def poisson(u, x):
    return slope(slope(u(x), x), x) + PI**2 * torch.sin(PI * x)


def burgers(u, x):
    first = slope(u(x), x)
    return first[1] + u(x) * first[0] - 0.01 / PI * slope(first[0], x)[0]


def wave(u, x):
    second = torch.func.jacrev(torch.func.jacrev(u))(x)[0]
    return second[1, 1] - 4 * second[0, 0]


def value(u, x):
    return u(x)


OTHER = network(1, seed=1)
POISSON = {"equation": (poisson, LINE), "boundary": (value, ENDS)}
START = (lambda u, x: u(x) - torch.sin(PI * x[0]), PLANE[:4] * [1, 0])
PROBLEMS = {
    "poisson": (1, 1, POISSON),
    "burgers": (2, 1, {"equation": (burgers, PLANE), "start": START}),
    "wave": (
        2,
        1,
        {
            "equation": (wave, PLANE),
            "start": START,
            "1st derivative": (lambda u, x: torch.func.jacfwd(u)(x)[0, 1], START[1]),
        },
    ),
    "system": (
        1,
        2,
        {
            "equations": (lambda u, x: [slope(u(x)[0], x) - u(x)[1], slope(u(x)[1], x) + 1], LINE),
            "start": (value, ENDS[:1]),
        },
    ),
}


def residuals(model, term):
    function, points = term
    dtype = next(model.parameters()).dtype
    rows = [function(model, x.requires_grad_()) for x in torch.tensor(points, dtype=dtype)]
    return torch.cat([(torch.cat(r) if isinstance(r, list) else r).ravel() for r in rows])


def jacobian(model, term, constants=()):
    trained = [*model.parameters(), *constants]
    rows = (
        torch.autograd.grad(r, trained, retain_graph=True, materialize_grads=True)
        for r in residuals(model, term)
    )
    return np.array([torch.cat([part.ravel() for part in row]).detach() for row in rows], float)


def loss_of(model, terms, weights):
    return sum(weights[name] * residuals(model, terms[name]).square().mean() for name in terms)


@pytest.mark.parametrize("name", PROBLEMS)
def test_blocks_traces_and_weights_are_plain_autograds(name):
    inputs, outputs, terms = PROBLEMS[name]
    model = network(inputs, outputs)
    found = tangentia.balance(model, terms, top=2)
    blocks = {name: (rows := jacobian(model, terms[name])) @ rows.T for name in terms}
    traces = {name: np.diag(block).mean() for name, block in blocks.items()}
    for name, block in blocks.items():
        assert np.abs(found.blocks[name] - block).max() < 1e-13 * block.max()
        assert found.weights[name] == pytest.approx(sum(traces.values()) / traces[name], 1e-12)
        leading = np.linalg.eigvalsh(block / len(block))[:-3:-1]
        assert found.eigenvalues[name] == pytest.approx(leading, 1e-8)
    assert found.traces == pytest.approx(traces, 1e-12)
    assert found.slowest == min(traces, key=traces.get)


@pytest.mark.parametrize(("dtype", "error"), [(torch.float64, 1e-5), (torch.float32, 1e-3)])
def test_the_curves_are_the_linearised_models(dtype, error, tmp_path):
    model = network(1, dtype=dtype)
    present = {"equation": 1, "boundary": 3}
    found = tangentia.balance(model, POISSON, loss_weights=present, steps=10_000)
    rows = np.vstack([jacobian(model, term) for term in POISSON.values()])
    first = torch.cat([residuals(model, term) for term in POISSON.values()]).detach().numpy()
    for weights, rate, curves in (
        (found.weights, found.learning_rate, found.curves),
        (present, found.learning_rate_before, found.curves_before),
    ):
        shares = np.repeat([weights["equation"] / 12, weights["boundary"] / 2], [12, 2])
        step = np.eye(14) - 2 * rate * rows @ rows.T * shares
        for name, part in (("equation", slice(12)), ("boundary", slice(12, 14))):
            assert curves[name]["step"][-1] == 10_000
            left = [(np.linalg.matrix_power(step, s) @ first)[part] for s in curves[name]["step"]]
            expected = np.sqrt(np.mean(np.square(left), axis=1))
            assert curves[name]["residual"] == pytest.approx(expected, abs=error * expected.max())
    found.report(tmp_path / "terms.html")
    assert (tmp_path / "terms.html").read_text().count("<img") == 2


@pytest.mark.parametrize("is_inside", [False, True])
def test_constants_of_the_equation_are_trained(is_inside):
    model, constant = network(1), nn.Parameter(torch.tensor(2.0, dtype=torch.float64))
    if is_inside:
        model.constant = constant
    terms = {"equation": (lambda u, x: constant**2 * slope(u(x), x) - constant, LINE)}
    rows = jacobian(model, terms["equation"], [] if is_inside else [constant])
    assert tangentia.balance(model, terms).blocks["equation"] == pytest.approx(rows @ rows.T)
    trained = tangentia.train(terms, net=model, steps=1, learning_rate=0.01).weights
    assert constant.item() == 2
    assert constant.grad is None
    (gradient,) = torch.autograd.grad(loss_of(model, terms, {"equation": 1}), constant)
    moved = trained["constant" if is_inside else "constant 1"]
    assert moved.item() == pytest.approx(2 - 0.01 * gradient.item(), 1e-12)


@pytest.mark.parametrize("options", [{}, {"momentum": 0.5, "weight_decay": 0.1}])
def test_training_and_the_real_answer_are_a_plain_loops(options):
    model, weights = network(1), {"equation": 0.5, "boundary": 4}
    own = copy.deepcopy(model)
    optimizer = torch.optim.SGD(own.parameters(), 0.003, **options)
    losses = []
    for _ in range(61):
        optimizer.zero_grad()
        losses.append((loss := loss_of(own, POISSON, weights)).item())
        loss.backward()
        optimizer.step()
    given = {"net": model, "loss_weights": weights, "learning_rate": 0.003, **options}
    trained = tangentia.train(POISSON, steps=60, tolerance=0, **given)
    assert trained.curve["loss"][-1] == pytest.approx(losses[-1], 1e-10)
    blank = 0.5 * np.mean((PI**2 * np.sin(PI * LINE)) ** 2)
    assert trained.curve["residual"][0] == pytest.approx((losses[0] / blank) ** 0.5)
    goal = losses[50] * 1.0001
    real = tangentia.forecast(POISSON, target_loss=goal, effort=math.inf, **given).real
    assert 0.8 < real.steps_to_tolerance / np.argmax(np.array(losses) < goal) < 1.25


def test_the_default_rate_trains_where_the_kernels_own_diverges():
    terms = POISSON | {"equation": (lambda u, x: slope(slope(u(x), x), x) + 300 * x.cos(), LINE)}
    found = tangentia.forecast(terms, net=network(1), trust=False)
    for rate, stop in (
        (found.max_learning_rate / 2, "diverged"),
        (found.learning_rate, "out_of_steps"),
    ):
        trained = tangentia.train(terms, net=network(1), learning_rate=rate, steps=300, tolerance=0)
        assert trained.stop_reason == stop


def test_tuning_ranks_models_by_their_trained_test_loss():
    test = {"solution": (lambda u, x: u(x) - torch.sin(PI * x), RANDOM.random((9, 1)))}
    options = {"test_x": test, "optimizer": "adam", "steps": 40}
    found = tangentia.tune(
        POISSON,
        candidates={"learning_rate": [1e-4, 1e-2], "seed": [1, 2]},
        net=lambda seed: network(1, seed=seed),
        effort=math.inf,
        **options,
    )
    assert "seed=" in found.summary()
    for one in found.candidates[:2]:
        model, rate = network(1, seed=one.settings["seed"]), one.settings["learning_rate"]
        stop = {"steps": one.real.best["step"], "tolerance": 0}
        run = tangentia.train(POISSON, net=model, learning_rate=rate, **options | stop)
        model.load_state_dict(run.weights)
        error = residuals(model, test["solution"]).detach().norm().item()
        size = np.linalg.norm(np.sin(PI * test["solution"][1]))
        assert one.real.best["residual"] == pytest.approx(error / size, 1e-6)


def test_a_term_that_no_weight_moves_keeps_the_weight_one():
    terms = POISSON | {"boundary": (lambda u, x: torch.sin(PI * x) * u(x), ENDS)}
    found = tangentia.balance(network(1), terms)
    assert found.weights == pytest.approx({"equation": 1, "boundary": 1})
    assert 'cannot change "boundary"' in repr(found)


@pytest.mark.parametrize(
    ("terms", "options", "words"),
    [
        (POISSON, {"loss_weights": {"edge": 1}}, "no such term"),
        (POISSON, {"loss_weights": {"boundary": -1}}, "boundary.*weight"),
        (POISSON, {"batch_size": 4}, "not for a loss with terms"),
        (POISSON, {"y": np.zeros(14)}, "no targets"),
        (POISSON | {"edge": (value, ENDS[:0])}, {}, "edge"),
        (POISSON | {"edge": (lambda u, x: u(x) / x, ENDS)}, {}, "edge.*inf"),
        (POISSON | {"edge": (lambda u, x: u(x)[:, 0], ENDS)}, {}, "edge.*one point"),
        ({"edge": (lambda u, x: torch.autograd.grad(u(x), x)[0], ENDS)}, {}, "create_graph"),
        ({"edge": (lambda u, x: OTHER(x), ENDS)}, {}, "no term depends"),
        (POISSON | {"edge": ENDS}, {}, "pair of a function"),
    ],
)
def test_bad_terms_are_refused(terms, options, words):
    with pytest.raises((ValueError, TypeError), match=words):
        tangentia.forecast(terms, net=network(1), **options)


def test_the_balancers_traces_are_right_on_average():
    model, balancer = network(1), tangentia.Balancer(every=2)
    values = {name: residuals(model, term) for name, term in POISSON.items()}
    seen = []
    for _ in range(500):
        weights = balancer.update(values, model)
        seen.append(list(balancer.traces.values()))
    assert seen[0] == seen[1] != seen[2]
    exact = [np.square(jacobian(model, term)).sum(1).mean() for term in POISSON.values()]
    # Three standard errors of 250 probes, each of which is off by at most √2 times the trace.
    assert np.mean(seen, axis=0) == pytest.approx(exact, 3 * (2 / 250) ** 0.5)
    assert weights["boundary"] == pytest.approx(sum(seen[-1]) / seen[-1][1])
    assert all(values.grad is None for values in model.parameters())


def test_jax_has_pytorchs_blocks_and_its_own_constants():
    import jax
    import jax.numpy as jnp

    model, constant = network(1, dtype=torch.float32), torch.tensor(2.0, requires_grad=True)
    params = {"layers": [p.detach().numpy() for p in model.parameters()], "k": np.float32(2)}

    def apply(params, x):
        a, b, c, d, e, f = params["layers"]
        return jnp.tanh(jnp.tanh(x @ a.T + b) @ c.T + d) @ e.T + f

    def equation(u, x):
        return jax.hessian(u)(x) + u.params["k"] * x

    terms = POISSON | {"equation": (equation, LINE)}
    found = tangentia.balance(tangentia.from_jax(apply, params), terms)
    term = (lambda u, x: slope(slope(u(x), x), x) + constant * x, LINE)
    rows = jacobian(model, term, [constant])
    assert found.blocks["equation"] == pytest.approx(rows @ rows.T, abs=1e-5)

    def at_one_point(params, x):
        return {"value": apply(params, x), "constant": 3 * params["k"]}

    balancer = tangentia.Balancer()
    balancer.update(at_one_point, params, ENDS[1:])
    exact = {"value": found.blocks["boundary"][1, 1], "constant": 9}
    assert balancer.traces == pytest.approx(exact, 1e-5)


def test_the_callback_weighs_deepxdes_steps(monkeypatch):
    monkeypatch.setenv("DDE_BACKEND", "pytorch")
    import deepxde as dde

    from tangentia.deepxde import Balancing

    line, constant = dde.geometry.Interval(0, 1), dde.Variable(1.0)
    ends = [dde.icbc.PointSetBC(x[None].astype("float32"), 0.0) for x in ENDS]
    data = dde.data.PDE(
        line, lambda x, u: dde.grad.hessian(u, x) - constant, ends, 0, anchors=LINE[:1]
    )
    model = dde.Model(data, dde.nn.FNN([1, 8, 1], "tanh", "Glorot normal"))
    model.compile("adam", 1e-3, loss_weights=[1, 0, 7], external_trainable_variables=constant)
    # With one point to a term, the probes are exact.
    terms = (lambda u, x: slope(slope(u(x), x), x) - constant, LINE[:1]), (value, ENDS[1:])
    traces = [np.square(jacobian(model.net, term, [constant])).sum() for term in terms]
    balancing, used, step = Balancing(), [], model.train_step
    model.train_step = lambda *batch: (used.append(model.loss_weights), step(*batch))
    history, _ = model.train(iterations=3, callbacks=[balancing], verbose=0)
    expected = [sum(traces) / traces[0], 0, sum(traces) / traces[1]]
    assert used == [balancing.weights] * 3
    assert balancing.weights == pytest.approx(expected, 1e-5)
    # Early stopping compares these, so they keep the model's own weights.
    last = 7 * residuals(model.net, terms[1]).item() ** 2
    assert history.loss_train[-1][2] == pytest.approx(last, 1e-4)
