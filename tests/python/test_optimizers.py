"""Mini-batches, weight decay, schedules, the cross-entropy and Adam, against plain loops."""

import copy
import itertools
import math
import signal
import subprocess

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn
from torch.optim import lr_scheduler

import tangentia

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 5))
Y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2]
CLASSES = np.eye(3)[np.digitize(Y, [-0.5, 0.5])]
SPHERE = ("forecast", "--sphere=3", "--samples=200", "--target=zonal(3)", "--width=48")
SMALL = tangentia.Network("pytorch", width=32, activation="tanh")


def model_for(outputs):
    torch.manual_seed(0)
    layers = nn.Linear(5, 12), nn.Tanh(), nn.Linear(12, 12), nn.Tanh(), nn.Linear(12, outputs)
    return nn.Sequential(*layers).double()


def torch_steps(parameters, loss_at, options):
    """Takes PyTorch's own steps, and yields before each and after the last."""
    steps, warmup = options["steps"], options.get("warmup", 0)
    settings = {"lr": options["learning_rate"], "weight_decay": options.get("weight_decay", 0)}
    if options.get("optimizer") == "adam":
        optimizer = torch.optim.AdamW(parameters, **settings)
    else:
        optimizer = torch.optim.SGD(parameters, momentum=options.get("momentum", 0), **settings)
    scheduler = {
        "constant": lambda: lr_scheduler.ConstantLR(optimizer, 1),
        "cosine": lambda: lr_scheduler.CosineAnnealingLR(optimizer, steps - warmup),
        "linear": lambda: lr_scheduler.LinearLR(optimizer, 1, 0, steps - warmup),
    }[options.get("schedule", "constant")]()
    if warmup:
        rising = lr_scheduler.LinearLR(optimizer, 1 / warmup, 1, warmup - 1)
        scheduler = lr_scheduler.SequentialLR(optimizer, [rising, scheduler], [warmup])
    for step in range(steps):
        yield step
        optimizer.zero_grad()
        loss_at(step).backward()
        optimizer.step()
        scheduler.step()
    yield steps


def loss_for(options):
    is_softmax = options.get("loss") == "cross-entropy"
    return (nn.CrossEntropyLoss(), CLASSES) if is_softmax else (nn.MSELoss(), CLASSES[:, :2])


def weight_error(options, batches):
    """The least distance between our final weights and PyTorch's, over lists of batches."""
    loss, y = loss_for(options)
    rows = slice(3 if "batch_size" in options else None)
    start = model_for(y.shape[1])
    ours = tangentia.train(
        X[rows],
        y[rows],
        net=tangentia.from_torch(start),
        tolerance=0,
        precision="float64",
        **options,
    ).weights
    x, y = torch.tensor(X), torch.tensor(y)

    def error(order):
        model = copy.deepcopy(start)
        list(
            torch_steps(
                model.parameters(), lambda s: loss(model(x[order[s]]), y[order[s]]), options
            )
        )
        pairs = zip(itertools.chain(*ours), model.parameters(), strict=True)
        return max(np.abs(own - theirs.detach().numpy()).max() for own, theirs in pairs)

    return min(map(error, batches))


RULES = [
    {"weight_decay": 0.01},
    {"weight_decay": 0.01, "momentum": 0.9},
    {"schedule": "cosine"},
    {"schedule": "linear", "warmup": 4},
    {"warmup": 4, "momentum": 0.5},
    {"loss": "cross-entropy", "schedule": "cosine", "warmup": 3, "weight_decay": 0.01},
    {"loss": "cross-entropy", "momentum": 0.9},
]
ADAM = {"optimizer": "adam", "weight_decay": 0.1, "schedule": "cosine", "warmup": 3}


@pytest.mark.parametrize("rule", [*RULES, ADAM], ids=str)
def test_training_takes_pytorchs_steps(rule):
    options = rule | {"learning_rate": 0.02}
    assert weight_error(options | {"steps": 60}, [[slice(None)] * 60]) < 1e-12
    # Three epochs of three points can be cut into batches of two in 27 ways.
    cuts = [[[1, 2], [0]], [[0, 2], [1]], [[0, 1], [2]]]
    orders = [list(itertools.chain(*epochs)) for epochs in itertools.product(cuts, repeat=3)]
    assert weight_error(options | {"steps": 6, "batch_size": 2}, orders) < 1e-12


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_the_kernels_curves_are_those_of_the_linearised_weights(rule):
    loss, y = loss_for(rule)
    model = model_for(y.shape[1])
    options = rule | {"steps": 2000, "learning_rate": 0.1}
    found = tangentia.forecast(
        X[:80], y[:80], test_x=X[80:], test_y=y[80:], net=tangentia.from_torch(model),
        trust=False, snapshots=[777], **options,
    )  # fmt: skip

    x, y = torch.tensor(X), torch.tensor(y)
    initial = dict(model.named_parameters())
    parts = torch.func.jacrev(lambda w: torch.func.functional_call(model, w, x))(initial)
    jacobian = torch.cat([part.flatten(2) for part in parts.values()], dim=2).detach()
    first = nn.utils.parameters_to_vector(model.parameters()).detach()
    weights, at_start = first.clone().requires_grad_(), model(x).detach()

    def outputs():
        return at_start + jacobian @ (weights - first)

    for step in torch_steps([weights], lambda _: loss(outputs()[:80], y[:80]), options):
        if step == 777:
            assert found.snapshots[777] == pytest.approx(outputs()[80:].detach().numpy(), abs=0.01)
        for curve, rows in ((found.curve, slice(80)), (found.test_curve, slice(80, None))):
            for i in np.flatnonzero(curve["step"] == step):
                own, target = outputs()[rows].detach(), y[rows]
                if "loss" in rule:
                    assert curve["loss"][i] == pytest.approx(loss(own, target).item(), rel=0.01)
                    right = (own.argmax(1) == target.argmax(1)).double().mean().item()
                    assert curve["accuracy"][i] == pytest.approx(right, abs=1.01 / len(own))
                    own = own.softmax(1)
                residual = ((target - own).norm() / target.norm()).item()
                assert curve["residual"][i] == pytest.approx(residual, abs=2e-3)
    assert found.curve["step"][-1] == found.test_curve["step"][-1] == 2000


def simulated(gram, y, size, rate, steps, momentum=0.0, runs=100):
    """The residuals of linear runs on shuffled epochs, with a row for each step."""
    random = np.random.default_rng(1)
    residuals, velocity = np.tile(y, (runs, 1)), 0
    norms = [np.ones(runs)]
    while len(norms) <= steps and norms[-1].max() < 1e9:
        places = random.permuted(np.tile(np.arange(len(y)), (runs, 1)), axis=1)
        for first in range(0, len(y), size):
            chosen = (first <= places) & (places < first + size)
            velocity = momentum * velocity + (residuals * chosen) @ gram / chosen[0].sum()
            residuals = residuals - rate * velocity
            norms.append(np.linalg.norm(residuals, axis=1) / np.linalg.norm(y))
    return np.array(norms[: steps + 1])


@pytest.mark.parametrize(("size", "momentum"), [(1, 0), (7, 0), (16, 0.9), (119, 0), (120, 0)])
def test_mini_batches_follow_simulated_runs(size, momentum):
    x = tangentia.circle_grid(120)
    y = x[:, 0] * x[:, 1] + 0.2 * np.sign(x[:, 0])
    gram = tangentia.kernel(x)
    options = {"batch_size": size, "momentum": momentum, "steps": 500}
    found = tangentia.forecast(x, y, trust=False, **options)
    runs = simulated(gram, y, size, found.learning_rate, 500, momentum)
    expected = np.sqrt(np.mean(runs**2, axis=1))[found.curve["step"]]
    # With momentum, noise is most of this residual, and the docs promise less.
    expected = pytest.approx(expected, rel=0.2 if momentum else 0.1, abs=0.01)
    assert found.curve["residual"] == expected
    assert found.learning_rate == pytest.approx(tangentia.train(x, y, **options).learning_rate)
    own = tangentia.forecast_operator(gram.dot, y, **options)
    assert own.curve["residual"] == expected


@pytest.mark.parametrize("size", [1, 4, 32])
def test_the_stable_limit_sees_one_long_point(size):
    x = np.vstack([X[:119], 4 * X[119]])
    limit = tangentia.forecast(x, Y, batch_size=size, trust=False).max_learning_rate
    gram = tangentia.kernel(x)
    assert simulated(gram, Y, size, 0.9 * limit, 2000, runs=30)[-1].max() < 1
    assert simulated(gram, Y, size, 2 * limit, 2000, runs=30)[-1].max() > 1


def test_each_batch_size_has_its_best_rate():
    found = tangentia.forecast(X, Y, batch_size=8, tolerance=0.3, trust=False)
    gram = tangentia.kernel(X)
    assert found.critical_batch_size == round(1 + gram.diagonal().max() / found.top_eigenvalue)
    assert found.epochs_to_tolerance == found.steps_to_tolerance / 15
    table = found.batch_sizes
    assert list(table["batch_size"]) == [1, 2, 4, 8, 16, 32, 64, 120]
    for size, rate, steps in zip(
        *map(table.get, ("batch_size", "learning_rate", "steps")), strict=True
    ):
        runs = simulated(gram, Y, size, rate, 2 * steps, runs=30)
        assert np.argmax(np.mean(runs**2, axis=1) < 0.3**2) == pytest.approx(steps, rel=0.25)
    assert [one["label"] for one in found.charts()[-1]["series"]] == ["steps", "epochs"]


@pytest.mark.parametrize(
    "rule",
    [
        {"batch_size": 16, "momentum": 0.5, "tolerance": 0.2},
        {"batch_size": 50, "loss": "cross-entropy", "target_loss": 0.1},
        {"optimizer": "adam", "learning_rate": 0.01, "weight_decay": 0.01},
        {"weight_decay": 1e-4, "schedule": "cosine", "warmup": 50, "learning_rate": 0.005},
        {"loss": "cross-entropy", "target_loss": 0.02, "learning_rate": 0.01},
        {"target_loss": 0.05, "learning_rate": 0.002},
    ],
    ids=str,
)
def test_the_real_answer_is_that_of_training(rule):
    y = CLASSES if "loss" in rule else Y
    real = tangentia.forecast(X, y, net=SMALL, steps=100_000, **rule).real
    trained = tangentia.train(X, y, net=SMALL, steps=100_000, **rule)
    assert trained.stop_reason == "converged"
    if "batch_size" in rule or "optimizer" in rule:
        assert real.interval == [trained.steps, trained.steps]
    else:
        assert real.method == "leaps"
        assert real.interval[0] <= trained.steps <= real.interval[1]


def test_a_run_on_batches_that_is_cut_short_is_continued():
    options = {"net": SMALL, "batch_size": 8, "tolerance": 0.1, "learning_rate": 0.01}
    truth = tangentia.forecast(X, Y, effort=math.inf, **options).real
    real = tangentia.forecast(X, Y, effort=truth.effort / 2, **options).real
    assert real.limit == "effort"
    assert real.followed_steps < real.interval[0] <= truth.steps_to_tolerance <= real.interval[1]


def test_weight_decay_is_not_extrapolated_to_a_goal():
    options = {"weight_decay": 0.01, "steps": 10_000, "net": tangentia.Network(width=32)}
    found = tangentia.forecast(X, Y, **options)
    assert found.real.steps_to_tolerance is None and "weight decay" in found.summary()


def test_adam_is_followed_past_a_fit():
    options = {"net": SMALL, "optimizer": "adam", "tolerance": 0, "at": [4000, 6000]}
    real, trained = (
        tangentia.forecast(X[:5], Y[:5], **options).real,
        tangentia.train(X[:5], Y[:5], **options),
    )
    assert list(real.curve["residual"]) == pytest.approx(list(trained.curve["residual"]))


def test_a_tiny_target_loss_gets_the_precision_for_it():
    assert tangentia.train(X, Y, net=SMALL, target_loss=1e-14, steps=1).precision == "float64"


def test_only_the_rates_that_a_warm_up_reaches_count():
    limit = tangentia.forecast(X, Y, trust=False).max_learning_rate
    options = {"learning_rate": 2 * limit, "warmup": 1000, "trust": False}
    assert tangentia.forecast(X, Y, steps=400, **options).status == "unresolved"
    assert tangentia.forecast(X, Y, steps=600, **options).status == "unstable"


def test_adam_says_how_far_it_got(command):
    flags = (*SPHERE, "--optimizer=adam", "--effort=0.01")
    answer = command.answer(*flags)
    assert (answer["status"], answer["max_learning_rate"], answer["curve"]) == ("none", None, [])
    real = answer["real"]
    assert (real["steps_to_tolerance"], real["interval"]) == (None, [real["followed_steps"], None])
    assert f"after {real['followed_steps']} steps" in command.run(*flags).stdout


def test_the_command_gives_epochs_and_verifies(command):
    rule = ("--batch-size=20", "--weight-decay=1e-5", "--schedule=linear", "--warmup=10")
    lines = command.run(*SPHERE, *rule, "--steps=1e5", "--tolerance=0.2", "--verify").stdout
    assert "epochs" in lines.splitlines()[0] and "That is the step that was forecast" in lines


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--schedule=cosine"], "needs --steps"),
        (["--schedule=cosine", "--steps=10", "--warmup=10"], "warm-up"),
        (["--optimizer=adam", "--trust=off"], "--trust off"),
        (["--optimizer=adam", "--kernel=nngp"], "no network trains"),
        (["--weight-decay=0.1", "--kernel=nngp"], "own weights"),
        (["--weight-decay=-1"], "weight decay"),
        (["--tolerance=0.1", "--target-loss=0.1"], "one goal"),
        (["--loss=cross-entropy"], "classes"),
        (["--samples=inf", "--batch-size=4"], "number of points"),
    ],
)
def test_what_has_no_meaning_is_refused(command, flags, words):
    assert words in command.refusal(*SPHERE, *flags)


def test_a_race_finds_the_best_for_less():
    rates, sizes = [1e-5, 1e-4, 1e-2, 3.0], [20, 80]
    data = {"test_x": X[80:], "test_y": Y[80:], "net": SMALL, "optimizer": "adam", "steps": 256}

    def tuned(effort):
        return tangentia.tune(
            X[:80],
            Y[:80],
            candidates={},
            learning_rate=rates,
            batch_size=sizes,
            effort=effort,
            **data,
        )

    def trained(rate, size):
        run = tangentia.train(
            X[:80], Y[:80], learning_rate=rate, batch_size=size, at=range(257), **data
        )
        return run.test_curve["residual"].min()

    best = min(itertools.starmap(trained, itertools.product(rates, sizes)))
    whole = sum(one.real.effort for one in tuned(math.inf).candidates)
    result = tuned(whole / 2)
    assert sum(one.real.effort for one in result.candidates) < 0.6 * whole
    winner = result.candidates[0]
    assert winner.real.test_residual == pytest.approx(best, rel=0.05)
    assert winner.learning_rate == winner.settings["learning_rate"]
    residual = np.linalg.norm(result.predictions[80:, 0] - Y[80:]) / np.linalg.norm(Y[80:])
    assert residual == pytest.approx(winner.real.test_residual, abs=2e-4)


@pytest.mark.parametrize("holdout", [[], ["--holdout=0"], ["--holdout=0.3"]])
def test_tuning_saves_the_whole_picture(command, holdout):
    rows, columns = np.mgrid[:12, :16]
    picture = np.stack([rows * 20, columns * 15, 128 + 99 * np.sin(rows / 3)], axis=2).astype("u1")
    Image.fromarray(picture).save("in.png")
    flags = ("tune", "in.png", "--net=pytorch", "--width=32", "--optimizer=adam", "--steps=300")
    flags += ("--learning-rate=1e-4,1e-2", *holdout)
    best = command.answer(*flags, "--out=out.png")["candidates"][0]
    assert best["settings"] == {"width": 32, "learning_rate": 0.01}
    errors = (np.asarray(Image.open("out.png")) - picture.astype(float)) / 255
    assert -10 * np.log10(np.mean(errors**2)) > min(best["psnr"], 30) - 1 > 20
    command.answer(*flags, "--out=out.npy")
    saved = np.load("out.npy").clip(0, 1).reshape(12, 16, 3)
    assert saved * 255 == pytest.approx(np.asarray(Image.open("out.png")), abs=0.5)


def test_an_interrupted_tuning_keeps_its_ranking(command):
    flags = ("--optimizer=adam", "--learning-rate=1e-7,1e-6", "--steps=1e12", "--out=best.npy")
    line = [command.path, "tune", *SPHERE[1:], *flags]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        assert "Racing" in child.stderr.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            child.wait(1)
        child.send_signal(signal.SIGINT)
        printed = child.stdout.read()
    assert child.returncode == 1 and "The best is" in printed and "interrupted" in printed
    assert np.load("best.npy").shape == (200, 1)


def test_one_run_stands_for_lower_rates(command):
    options = {"net": SMALL, "loss": "cross-entropy", "target_loss": 0.3, "momentum": 0.9}
    lists = {"learning_rate": [0.001, 0.004, 0.016], "batch_size": [30, 60]}
    ranked = tangentia.tune(X, CLASSES, None, None, lists, **options).candidates
    assert ranked[0].settings == {"learning_rate": 0.016, "batch_size": 30}
    assert [one.real.method for one in ranked].count("scaled") == 5
    for one in ranked:
        steps = tangentia.train(X, CLASSES, **one.settings, **options).steps
        assert one.real.steps_to_tolerance == pytest.approx(steps, rel=0.2)
        assert one.real.interval[0] <= steps <= one.real.interval[1]
    printed = command.run(
        "tune", *SPHERE[1:], "--target-loss=0.02", "--learning-rate=0.1,0.3"
    ).stdout
    assert (
        printed.startswith("With --learning-rate 0.3, the loss falls") and "another run" in printed
    )


def test_a_pace_that_was_not_reached_is_called_an_estimate():
    options = {"net": SMALL, "target_loss": 0.3, "steps": 200, "learning_rate": [0.01, 0.03]}
    result = tangentia.tune(X, Y, None, None, {}, **options)
    assert "about" in result.summary() and "estimate" in repr(result) and "`steps`" in repr(result)
