"""Any PyTorch module, against plain autograd and plain training loops."""

import copy
import functools
import itertools
import math
import pickle
import signal

import numpy as np
import pytest
import timm
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils import prune
from torch.utils.checkpoint import checkpoint

import tangentia

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def normed():
    layers = nn.Linear(4, 24), nn.LayerNorm(24), nn.SiLU(), nn.Linear(24, 24), nn.ReLU(True)
    return nn.Sequential(*layers, nn.Linear(24, 2)), torch.randn(30, 4)


def convolutional():
    model = nn.Sequential(
        *(nn.Conv2d(2, 6, 3, padding="same", dilation=2), nn.BatchNorm2d(6), nn.ReLU(True)),
        *(nn.Conv2d(6, 24, (3, 2), stride=(2, 3), padding=(1, 0)), nn.GroupNorm(2, 24), nn.Tanh()),
        *(nn.Conv2d(24, 24, 2, groups=3), nn.Flatten(2), nn.Conv1d(24, 8, 3, padding=1)),
        *(nn.Flatten(), nn.Dropout(0.5), nn.Linear(24, 2)),
    )
    model[1].running_mean.normal_()
    return model.eval(), torch.randn(30, 2, 7, 6)


def altered(alter):
    def make():
        model = nn.Sequential(
            nn.Linear(4, 20), nn.Tanh(), nn.Linear(20, 20), nn.Tanh(), nn.Linear(20, 2)
        )
        alter(model)
        return model.eval(), torch.randn(30, 4)

    return make


class Transformer(nn.Module):
    """Takes token ids and a mask. Its readout shares the embedding, and positions come first."""

    def __init__(self):
        super().__init__()
        self.tokens, self.places = nn.Embedding(11, 8), nn.Linear(6, 8)
        self.layer = nn.TransformerEncoderLayer(8, 2, 16, dropout=0)

    def forward(self, ids, padding):
        values = self.tokens(ids) + self.places(torch.eye(6, dtype=self.places.weight.dtype))
        values = self.layer(values.transpose(0, 1), src_key_padding_mask=padding).mean(0)
        return {"logits": functional.linear(values, self.tokens.weight)[:, :2] / 4}


def transformer():
    padding = torch.arange(6) >= torch.randint(3, 7, (30, 1))
    return Transformer().eval(), {"ids": torch.randint(11, (30, 6)), "padding": padding}


class Recurrent(nn.Module):
    """Uses one layer at each position, and takes a branch by a value, which vmap cannot."""

    def __init__(self):
        super().__init__()
        self.cell, self.gain = nn.Linear(5, 3), nn.Parameter(torch.ones(3))

    def forward(self, x, state):
        for part in x.unbind(1):
            state = torch.tanh(self.cell(torch.cat([part, state], 1))) * self.gain
        return state if x.isfinite().all() else -state


class Routed(nn.Module):
    """Only one point goes to its second expert, and none to its third."""

    def __init__(self, skips):
        super().__init__()
        self.experts = nn.ModuleList(nn.Linear(4, 2) for _ in range(3))
        self.skips = skips

    def forward(self, x):
        outputs = x.new_zeros(len(x), 2)
        for expert, chosen in zip(self.experts, (x[:, 0] < 5, x[:, 0] >= 5), strict=False):
            if chosen.any() or not self.skips:
                outputs[chosen] = expert(x[chosen])
        return outputs


def routed(skips):
    x = torch.randn(30, 4)
    x[17, 0] = 6
    return Routed(skips), x


class Memory(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = nn.LSTM(2, 2, batch_first=True)

    def forward(self, x):
        return checkpoint(lambda own: self.cell(own)[0][:, -1], x, use_reentrant=False)


def frozen_start():
    model, x = convolutional()
    model[:6].requires_grad_(False)
    return model, x


@functools.cache
def pretrained():
    return timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=2).eval()


def resnet():
    model = copy.deepcopy(pretrained())
    torch.manual_seed(0)
    return model, torch.randn(4, 3, 40, 40)


MODELS = {
    "layer norm": normed,
    "convolutions": convolutional,
    "pruned": altered(lambda model: prune.l1_unstructured(model[2], "weight", 0.5)),
    "transformer": transformer,
    "recurrent": lambda: (Recurrent(), (torch.randn(30, 4, 2), torch.randn(30, 3))),
    "frozen start": frozen_start,
    "weight norm": altered(lambda model: nn.utils.weight_norm(model[0])),
    "spectral norm": altered(lambda model: nn.utils.spectral_norm(model[2])),
    "hook": altered(lambda model: model[1].register_forward_hook(lambda m, x, y: 2 * y)),
    "own forward": altered(lambda model: setattr(model[1], "forward", torch.sin)),
    "shared": altered(lambda model: setattr(model[2], "bias", model[0].bias)),
    "masked": altered(
        lambda model: model[0].weight.register_hook(lambda g: g * (torch.arange(4) < 2))
    ),
    "routed": lambda: routed(True),
    "masked routes": lambda: routed(False),
    "memory": lambda: (Memory(), torch.randn(30, 3, 2)),
    "linear": lambda: (nn.Linear(40, 2), torch.randn(30, 40)),
}


def each(x, change):
    if isinstance(x, dict):
        return {key: change(part) for key, part in x.items()}
    return tuple(map(change, x)) if isinstance(x, tuple) else change(x)


def made(make, dtype=torch.float64):
    torch.manual_seed(0)
    model, x = make()
    return model.to(dtype), each(
        x, lambda part: part.to(dtype) if part.is_floating_point() else part
    )


def outputs_of(model, x):
    return (
        model(**x)["logits"] if isinstance(x, dict) else model(*x) if type(x) is tuple else model(x)
    )


def plain_gram(model, x):
    trained = [values for values in model.parameters() if values.requires_grad]
    rows = [
        torch.autograd.grad(one, trained, retain_graph=True, materialize_grads=True)
        for one in outputs_of(model, x).ravel()
    ]
    jacobian = torch.stack([torch.cat([part.ravel() for part in row]) for row in rows]).double()
    return (jacobian @ jacobian.T).numpy()


@pytest.mark.parametrize("name", [*MODELS, "resnet"])
def test_the_kernel_is_plain_autograds(name):
    model, x = made(MODELS.get(name, resnet))
    expected = plain_gram(model, x)
    net = tangentia.from_torch(model)
    close = {"rtol": 0, "atol": 1e-13 * expected.max()}
    np.testing.assert_allclose(tangentia.kernel(x, net=net), expected, **close)
    first, others = each(x, lambda part: part[:1]), each(x, lambda part: part[1:])
    rows = outputs_of(model, first).numel()
    np.testing.assert_allclose(
        tangentia.kernel(first, others, net=net), expected[:rows, rows:], **close
    )


@pytest.mark.parametrize("name", [name for name in MODELS if name != "masked"])
def test_the_layers_give_the_kernel_without_passes(name, monkeypatch):
    model, x = made(MODELS[name], torch.float32)
    net = tangentia.from_torch(model)
    monkeypatch.delattr("tangentia._torch_model.TorchAdapter.push")
    expected = plain_gram(model, x)
    np.testing.assert_allclose(
        tangentia.kernel(x, net=net), expected, rtol=0, atol=3e-6 * expected.max()
    )


def test_a_small_memory_takes_blocks_of_points():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Conv2d(1, 8, 3), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten())
    x = torch.randn(40, 1, 120, 120)
    blocks = tangentia.kernel(x, net=tangentia.from_torch(model), memory=1.3e8)
    np.testing.assert_allclose(
        blocks, tangentia.kernel(x, net=tangentia.from_torch(model)), rtol=1e-3, atol=1e-6
    )


def trained_steps(model, x, y, rate, tolerance):
    optimizer = torch.optim.SGD([one for one in model.parameters() if one.requires_grad], rate)
    for step in range(5000):
        optimizer.zero_grad()
        loss = functional.mse_loss(outputs_of(model, x), y)
        if loss <= tolerance**2 * y.square().mean():
            return step
        loss.backward()
        optimizer.step()
    return math.inf


@pytest.mark.parametrize("name", [*list(MODELS)[:4], "masked", "resnet"])
def test_the_real_answer_is_that_of_a_loop(name):
    model, x = made(MODELS.get(name, resnet), torch.float32)
    y = torch.randn_like(outputs_of(model, x))
    found = tangentia.forecast(
        x, y, net=tangentia.from_torch(model), tolerance=0.5, effort=math.inf
    )
    steps = trained_steps(model, x, y, found.learning_rate, 0.5)
    assert steps / 1.25 <= found.real.steps_to_tolerance <= 1.25 * steps


RULE = {"learning_rate": 0.05, "momentum": 0.5, "weight_decay": 0.01, "steps": 40, "tolerance": 0}


@pytest.mark.parametrize("name", ["transformer", "frozen start", "pruned", "routed"])
def test_training_takes_pytorchs_steps_and_leaves_the_model_alone(name):
    model, x = made(MODELS[name])
    labels = torch.arange(30) % 2
    before = copy.deepcopy(model.state_dict())
    state = torch.random.get_rng_state()
    with torch.no_grad():
        run = tangentia.train(
            x, labels, net=tangentia.from_torch(model), loss="cross-entropy", **RULE
        )
    assert torch.equal(state, torch.random.get_rng_state())
    assert all(torch.equal(before[key], values) for key, values in model.state_dict().items())
    assert all(values.grad is None for values in model.parameters())

    trained = {key: values for key, values in model.named_parameters() if values.requires_grad}
    optimizer = torch.optim.SGD(trained.values(), 0.05, 0.5, weight_decay=0.01)
    for _ in range(40):
        optimizer.zero_grad()
        functional.cross_entropy(outputs_of(model, x), labels).backward()
        optimizer.step()
    reached = {key: values for key, values in trained.items() if values.grad is not None}
    torch.testing.assert_close(run.weights, reached, rtol=0, atol=1e-12)


def test_every_analysis_agrees_with_the_librarys_own_network(tmp_path):
    plain, x = made(altered(lambda model: None))
    opaque = copy.deepcopy(plain)
    opaque.register_forward_hook(lambda *_: None)
    y = x[:, :2].sin()
    data = {"x": x[:20], "y": y[:20], "test_x": x[20:], "test_y": y[20:]}

    def answers(net):
        for rule in ({}, {"batch_size": 8, "weight_decay": 0.01}, {"optimizer": "adam"}):
            found = tangentia.forecast(
                **data, net=net, steps=25, learning_rate=0.05, effort=math.inf, verify=True, **rule
            )
            for part in (found, found.real, found.trained):
                yield from (curve["residual"] for curve in (part.curve, part.test_curve) if curve)
        found.report(tmp_path / "report.html")
        yield pickle.loads(pickle.dumps(found.real)).curve["residual"]
        for options in ({"steps": 50, "learning_rate": 0.05}, {"ridge": 0.1, "variance": True}):
            predicted = tangentia.predict(**data, net=net, **options)
            yield predicted.predictions
        yield predicted.variances
        yield tangentia.spectrum(x, net=net).eigenvalues
        tuned = tangentia.tune(
            **data, candidates={}, net=net, learning_rate=[0.01, 0.1], steps=25, effort=math.inf
        )
        yield tuned.predictions

    pairs = zip(*(answers(tangentia.from_torch(model)) for model in (plain, opaque)), strict=True)
    for expected, found in pairs:
        np.testing.assert_allclose(found, expected, atol=2e-3)


def test_frozen_leading_layers_run_once(monkeypatch):
    model, x = made(frozen_start)
    net = tangentia.from_torch(model)
    tangentia.spectrum(x, net=net)
    monkeypatch.delattr(functional, "group_norm")
    assert tangentia.train(x, torch.ones(30, 2), net=net, batch_size=7, steps=3).steps == 3


class Stopped(nn.Module):
    """Its frozen layer sees no gradient, but does see trained weights."""

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(4, 2), nn.Linear(2, 2).requires_grad_(False)

    def forward(self, x):
        return self.first(x) + self.second(self.first(x).detach())


def test_a_frozen_layer_behind_trained_ones_keeps_running():
    model, x = made(lambda: (Stopped(), torch.randn(30, 4)))
    run = tangentia.train(x, x[:, :2], net=tangentia.from_torch(model), **RULE)
    model.load_state_dict(run.weights, strict=False)
    assert ((model(x) - x[:, :2]).norm() / x[:, :2].norm()).item() == pytest.approx(
        run.final["residual"]
    )


def test_a_recurrent_layer_takes_weight_decay():
    model, x = made(MODELS["memory"], torch.float32)
    found = tangentia.forecast(x, x[:, 0], net=tangentia.from_torch(model), **RULE | {"steps": 3})
    assert found.curve["residual"] == pytest.approx(found.real.curve["residual"], rel=1e-3)


def test_classes_are_the_positions_of_a_plain_models_outputs():
    model, x = made(
        lambda: (nn.Sequential(nn.Linear(4, 5), nn.ReLU(), nn.Linear(5, 3)), torch.randn(4, 4))
    )
    labels = torch.tensor([0, 2, 2, 0])
    run = tangentia.train(x, labels, net=tangentia.from_torch(model), loss="cross-entropy", steps=0)
    assert run.final["loss"] == pytest.approx(functional.cross_entropy(model(x), labels).item())


def test_changed_points_are_not_taken_for_the_last_ones():
    model, x = made(normed)
    net = tangentia.from_torch(model)
    tangentia.kernel(x, net=net)
    x[3] += 1
    np.testing.assert_allclose(tangentia.kernel(x, net=net), plain_gram(model, x), atol=1e-10)


def test_an_interrupt_inside_the_model_keeps_what_was_followed():
    model, x = made(normed)
    passes = itertools.count()
    model.register_forward_hook(
        lambda *_: signal.raise_signal(signal.SIGINT) if next(passes) == 60 else None
    )
    with pytest.raises(KeyboardInterrupt) as caught:
        tangentia.forecast(x, x[:, :2], net=tangentia.from_torch(model), tolerance=1e-6)
    assert caught.value.forecast.real.followed_steps > 20


def wrapped(forward):
    model = nn.Sequential(nn.Linear(4, 2), nn.Identity())
    model[1].forward = lambda x: forward(x, model)
    return model


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (nn.Sequential(nn.Linear(4, 2), nn.BatchNorm1d(2)), r"BatchNorm1d '1' couples.*eval\(\)"),
        (nn.Sequential(nn.Dropout(), nn.Linear(4, 2)), r"Dropout '0' is random.*eval\(\)"),
        (wrapped(lambda x, _: functional.dropout(x, 1e-6)), "random"),
        (wrapped(lambda x, _: x - x.mean(0)), "others in its batch"),
        (wrapped(lambda x, _: 100 + x / x.abs().max()), "others in its batch"),
        (nn.Linear(4, 2).bfloat16(), r"float\(\)"),
        (wrapped(lambda x, _: (x, x)), "a tensor with a row"),
        (wrapped(lambda x, model: x + model[0].bias), "through `self`"),
        (nn.Linear(4, 2).requires_grad_(False), "no parameter"),
        (nn.Linear(4, 3), "3 outputs"),
    ],
)
def test_what_has_no_kernel_is_refused_with_the_way_out(model, words):
    with pytest.raises(ValueError, match=words):
        tangentia.forecast(torch.randn(9, 4), torch.ones(9, 2), net=tangentia.from_torch(model))


def test_what_needs_our_own_network_is_refused():
    model, x = made(normed)
    net = tangentia.from_torch(model)
    for options in (
        {"kernel": "ntk"},
        {"repeats": 2},
        {"precision": "float32"},
        {"test_x": x[:, :3]},
    ):
        with pytest.raises(ValueError, match=r"own|given|shape"):
            tangentia.forecast(x, x[:, :2], net=net, **options)
    with pytest.raises(ValueError, match="rows"):
        tangentia.forecast(x, x[:9, :2], net=net)
    with pytest.raises(TypeError, match="fully connected"):
        tangentia.bounds(x, x[:, 0], net=net)


@pytest.mark.parametrize(
    "settings",
    [
        {"net": "pytorch", "widths": [9, 5, 7], "activation": "silu"},
        {
            "net": "ntk",
            "width": 6,
            "weight_stds": [1, 2, 0.5],
            "bias_stds": [0, 1, 0.3],
            "residual": True,
        },
        {"net": "siren", "widths": [8, 6], "omegas": [3, 1], "freeze": [2]},
        {"net": "two-layer", "width": 7, "activation": "erf", "fourier_scale": 0.3},
        {"net": "standard", "width": 6, "depth": 2, "activation": "leaky-relu", "positional": 2},
    ],
    ids=str,
)
def test_a_network_trains_alike_in_pytorch(settings):
    x = made(normed)[1]
    net = tangentia.Network(**settings)
    model = net.to_torch((2, 2), 2, torch.float64)
    ours = tangentia.train(x, x[:, :2], net=net, loss="mse", precision="float64", **RULE)
    optimizer = torch.optim.SGD(
        [one for one in model.parameters() if one.requires_grad], 0.05, 0.5, weight_decay=0.01
    )
    for _ in range(41):
        optimizer.zero_grad()
        (loss := functional.mse_loss(model(x.reshape(-1, 2, 2)), x[:, :2])).backward()
        optimizer.step()
    assert ours.final["loss"] == pytest.approx(loss.item(), rel=1e-11)


def test_each_layer_has_its_own_values(command):
    model = tangentia.Network("siren", widths=[400, 300], omegas=[30, 2]).to_torch(3)
    assert [model[i].weight.shape for i in (0, 2, 4)] == [(400, 3), (300, 400), (1, 300)]
    assert [model[i].multipliers[0] for i in (0, 2)] == [30, 2]
    assert model[2].weight.abs().max().item() == pytest.approx(math.sqrt(6 / 400) / 2, rel=0.01)
    np.save("x.npy", [[1.0, 1.0]])
    flags = ("kernel", "x.npy", "--kernel=nngp", "--weight-stds=2,3", "--bias-stds=1,0.5")
    command.answer(*flags, "--widths=5", "--out=gram.npy")
    assert np.load("gram.npy") == pytest.approx(3**2 * (2**2 + 1) / 2 + 0.5**2)
    assert "needs 3 values" in command.refusal(*flags, "--depth=2")
    assert "not both" in command.refusal(
        "kernel", "x.npy", "--net=siren", "--omega=1", "--omegas=1,2"
    )
