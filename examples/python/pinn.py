"""A physics-informed network that does not train, the diagnosis, and the cure."""

import math
import sys
from typing import Any

import torch

import tangentia

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
K = 8 * math.pi


def slope(values: Any, x: Any) -> Any:
    return torch.autograd.grad(values.sum(), x, create_graph=True)[0]


def equation(u: Any, x: Any) -> Any:
    return slope(slope(u(x), x), x) + K**2 * torch.sin(K * x)


def boundary(u: Any, x: Any) -> Any:
    return u(x)


def network(scale: float | None) -> Any:
    features = None if scale is None else 16
    net = tangentia.Network(
        "pytorch", width=50, activation="tanh", fourier_scale=scale, fourier_features=features
    )
    return net.to_torch(1)


inside, ends = torch.linspace(0, 1, 64)[:, None], torch.tensor([[0.0], [1.0]])
terms = {"equation": (equation, inside), "boundary": (boundary, ends)}


def train(model: Any, balanced: bool) -> float:
    """Returns the relative error of the solution."""
    optimizer = torch.optim.Adam(model.parameters(), 1e-3)
    balancer = tangentia.Balancer()
    for _ in range(STEPS):
        residuals = {name: f(model, x.clone().requires_grad_()) for name, (f, x) in terms.items()}
        weights = balancer.update(residuals, model) if balanced else dict.fromkeys(terms, 1.0)
        optimizer.zero_grad()
        losses = [weights[name] * r.square().mean() for name, r in residuals.items()]
        torch.stack(losses).sum().backward()
        optimizer.step()
    x = torch.linspace(0, 1, 500)[:, None]
    return float((model(x).detach() - torch.sin(K * x)).norm() / torch.sin(K * x).norm())


stuck = network(None)
print(f"Equal weights: an error of {train(stuck, False):.2g}")
print(tangentia.balance(stuck, terms))
print(f"Balanced: an error of {train(network(None), True):.2g}")

between = {"equation": (equation, (inside[1:] + inside[:-1]) / 2)}
tuning = tangentia.tune(
    terms,
    test_x=between,
    candidates={"scale": [0.3, 1, 3, 10, 30]},
    net=network,
    optimizer="adam",
    steps=STEPS // 4,
)
print(tuning)
scale = tuning.candidates[0].settings["scale"]
for balanced in (False, True):
    print(f"Scale {scale}, {balanced=}: an error of {train(network(scale), balanced):.2g}")
