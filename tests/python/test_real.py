"""The real network's answer, as a user meets it."""

import math
import pickle

import numpy as np
import pytest
import torch

import tangentia

X = np.random.default_rng(0).normal(size=(150, 5))
Y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2]
SPHERE = ("forecast", "--sphere=3", "--samples=200", "--target=zonal(3)", "--width=48")


def test_it_is_the_answer_of_a_pytorch_loop():
    torch.manual_seed(0)
    nn = torch.nn
    model = nn.Sequential(
        nn.Linear(5, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 1)
    )
    net = tangentia.from_torch(model)
    result = tangentia.forecast(X, Y, net=net, learning_rate=0.02, tolerance=0.1, effort=math.inf)
    x, y = torch.tensor(X).float(), torch.tensor(Y).float()[:, None]
    optimizer = torch.optim.SGD(model.parameters(), 0.02)
    steps = 0
    while (loss := nn.functional.mse_loss(model(x), y)) > 0.1**2 * y.square().mean():
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        steps += 1
    assert result.real.method == "leaps"
    assert result.real.steps_to_tolerance == pytest.approx(steps, rel=0.1)
    assert pickle.loads(pickle.dumps(result)).real["interval"] == result.real.interval


def test_the_headline_is_short_and_about_the_real_network(command):
    done = command.run(*SPHERE, "--test-samples=100", "--repeats=2", "--effort=0.02")
    lines = done.stdout.split("\n\n")[0].splitlines()
    assert len(lines) == 4
    assert lines[0].startswith("Your network's") and "test residual" in lines[0]
    assert "on this machine" in lines[1]
    assert "--effort" in lines[2] and "2 seeds" in lines[2]
    assert lines[3].startswith("For the infinitely wide network")


def test_a_rate_that_the_kernel_calls_unstable_can_train(command):
    limit = command.answer(*SPHERE, "--trust=off")["max_learning_rate"]
    answer = command.answer(*SPHERE, "--learning-rate", 1.2 * limit, "--verify", "--effort=inf")
    assert answer["status"] == "unstable"
    lower, upper = answer["real"]["interval"]
    assert lower <= answer["trained"]["steps_to_tolerance"] <= upper


def test_the_budget_of_verify_follows_the_answer(command):
    answer = command.answer(*SPHERE, "--width=32", "--learning-rate=0.02", "--verify")
    assert answer["trained"]["steps_to_tolerance"] > 20_000


@pytest.mark.parametrize(
    ("flags", "reason"), [("--trust=off", "not asked"), ("--kernel=nngp", "no network trains")]
)
def test_without_one_there_is_a_reason(command, flags, reason):
    answer = command.answer(*SPHERE, flags)
    assert answer["real"] is None and reason in answer["why_no_real"]
    assert "--effort" in command.refusal(*SPHERE, flags, "--effort=3")
    assert "--repeats" in command.refusal(*SPHERE, flags, "--repeats=3")


@pytest.mark.parametrize("options", [{"effort": 0}, {"effort": math.nan}, {"repeats": 0}])
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        tangentia.forecast(X, Y, **options)


def test_the_chart_has_both_curves_and_the_interval():
    result = tangentia.forecast(X, Y, net=tangentia.Network(width=32))
    series = {one["label"]: one for one in result.charts()[0]["series"]}
    assert {"kernel", "your network"} <= set(series)
    assert list(series["steps to the tolerance"]["x"][::2]) == result.real.interval


def test_an_interrupt_keeps_what_was_followed():
    def interrupt(stage, fraction):
        if stage == "real network" and fraction > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        tangentia.forecast(X, Y, tolerance=1e-3, effort=math.inf, progress=interrupt)
    kept = caught.value.forecast
    expected = tangentia.forecast(X, Y, tolerance=1e-3, trust=False)
    assert (kept.limit, kept.steps_to_tolerance) == ("cancelled", expected.steps_to_tolerance)
    assert kept.real.limit == "cancelled" and kept.real.followed_steps > 0


def test_a_suggested_scale_keeps_the_network_with_its_kernel():
    net = tangentia.Network("pytorch", width=64)
    first = tangentia.forecast(X, Y, net=net, tolerance=0.2)
    assert first.trusted_steps < first.steps_to_tolerance
    lazy = net.replace(start="zero", output_scale=first.trust["output_scale"])
    assert tangentia.forecast(X, Y, net=lazy, tolerance=0.2, steps=200_000, verify=True).follows


def test_it_promises_nothing_below_the_floor_of_equal_points():
    x = X[:, :2].round()
    groups = np.unique(x, axis=0, return_inverse=True)[1].ravel()
    means = (np.bincount(groups, Y) / np.bincount(groups))[groups]
    result = tangentia.forecast(x, Y, net=tangentia.Network("pytorch", width=32), effort=0.1)
    assert result.real.floor == pytest.approx(np.linalg.norm(Y - means) / np.linalg.norm(Y))
    assert result.real.steps_to_tolerance is None
    assert "equal points" in result.summary()


def test_a_stalled_network_is_not_told_to_go_on():
    frozen = tangentia.Network("pytorch", depth=1, width=2, freeze=[1])
    real = tangentia.forecast(X, Y, net=frozen).real
    assert (real.stalled, real.limit, real.steps_to_tolerance) == (True, "none", None)
    assert real.followed_steps < 100_000


def test_tuning_follows_networks_whose_kernels_are_unstable():
    net = tangentia.Network("pytorch")
    data = (X[:100], Y[:100], X[100:], Y[100:])
    widths = {"width": [8, 12, 16, 24, 32, 48]}
    ranked = tangentia.tune(*data, widths, net=net, learning_rate=0.5, steps=300).candidates
    assert any(one.status == "unstable" for one in ranked)
    assert all(one.real for one in ranked if one.status == "unstable")
    scores = [one.real.test_residual for one in ranked if one.real and not one.real.diverged_at]
    assert scores == sorted(scores)
