"""Trains one equation through DeepXDE for a fixed time, with equal weights or with ours."""

import json
import math
import sys
import time
from typing import Any

import deepxde as dde
import numpy as np
import torch

from tangentia.deepxde import Balancing

PI = math.pi
VISCOSITY = 0.01 / PI
FOURIER_SCALE = 0.6
RATE = 3e-3


def zero_on(geometry: Any) -> Any:
    return dde.icbc.DirichletBC(geometry, lambda _: 0, lambda _, on: on)


def grid(left: float) -> Any:
    axes = np.linspace(left, 1, 201), np.linspace(0, 1, 101)
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)


def poisson(waves: int) -> tuple[Any, Any, Any]:
    def equation(x: Any, u: Any) -> Any:
        return dde.grad.hessian(u, x) + (waves * PI) ** 2 * torch.sin(waves * PI * x)

    line = dde.geometry.Interval(0, 1)
    points = np.linspace(0, 1, 1000)[:, None]
    return (
        dde.data.PDE(line, equation, [zero_on(line)], 100, 2),
        points,
        np.sin(waves * PI * points),
    )


def wave() -> tuple[Any, Any, Any]:
    def solution(points: Any) -> Any:
        x, t = points[:, :1], points[:, 1:]
        return np.sin(PI * x) * np.cos(2 * PI * t) + np.sin(4 * PI * x) * np.cos(8 * PI * t) / 2

    def equation(x: Any, u: Any) -> Any:
        return dde.grad.hessian(u, x, i=1, j=1) - 4 * dde.grad.hessian(u, x)

    strip = dde.geometry.GeometryXTime(dde.geometry.Interval(0, 1), dde.geometry.TimeDomain(0, 1))
    at_rest = dde.icbc.OperatorBC(
        strip, lambda x, u, _: dde.grad.jacobian(u, x, j=1), lambda x, _: np.isclose(x[1], 0)
    )
    conditions = [zero_on(strip), dde.icbc.IC(strip, solution, lambda _, on: on), at_rest]
    return dde.data.TimePDE(strip, equation, conditions, 600, 60, 40), grid(0), solution(grid(0))


def burgers() -> tuple[Any, Any, Any]:
    def solution(points: Any) -> Any:
        """By the Cole-Hopf transform."""
        nodes, weights = np.polynomial.hermite.hermgauss(150)
        shifted = PI * (points[:, :1] - np.sqrt(4 * VISCOSITY * points[:, 1:]) * nodes)
        density = weights * np.exp(-np.cos(shifted) / (2 * PI * VISCOSITY))
        return (-(np.sin(shifted) * density).sum(1) / density.sum(1))[:, None]

    def equation(x: Any, u: Any) -> Any:
        change = dde.grad.jacobian(u, x, j=1) + u * dde.grad.jacobian(u, x, j=0)
        return change - VISCOSITY * dde.grad.hessian(u, x)

    strip = dde.geometry.GeometryXTime(dde.geometry.Interval(-1, 1), dde.geometry.TimeDomain(0, 1))
    start = dde.icbc.IC(strip, lambda x: -np.sin(PI * x[:, :1]), lambda _, on: on)
    data = dde.data.TimePDE(strip, equation, [zero_on(strip), start], 2500, 80, 160)
    return data, grid(-1), solution(grid(-1))


class Clock(dde.callbacks.Callback):  # type: ignore[misc]
    """The rate falls to a hundredth over the second half of the time."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.seconds = seconds
        self.start = time.perf_counter()

    def on_epoch_end(self) -> None:
        share = (time.perf_counter() - self.start) / self.seconds
        self.model.opt.param_groups[0]["lr"] = RATE * 0.01 ** max(2 * share - 1, 0)
        self.model.stop_training = share >= 1


class TimedBalancing(Balancing):
    seconds = 0.0

    def on_epoch_begin(self) -> None:
        start = time.perf_counter()
        super().on_epoch_begin()
        self.seconds += time.perf_counter() - start


def run(equation: str, balanced: bool, seed: int, seconds: float) -> dict[str, float]:
    torch.set_num_threads(1)
    dde.config.set_random_seed(seed)
    name, _, variant = equation.partition(" ")
    makers = {"poisson": lambda: poisson(int(variant)), "wave": wave, "burgers": burgers}
    data, points, truth = makers[name]()
    net = dde.nn.FNN([64, 64, 64, 1], "tanh", "Glorot normal")
    frequencies = 2 * PI * FOURIER_SCALE * torch.randn(points.shape[1], 32)
    net.apply_feature_transform(
        lambda x: torch.cat([(angles := x @ frequencies).sin(), angles.cos()], 1)
    )
    model = dde.Model(data, net)
    model.compile("adam", lr=RATE, verbose=0)
    balancing = TimedBalancing()
    callbacks = [Clock(seconds), *[balancing] * balanced]
    if variant == "resampled":
        callbacks.append(dde.callbacks.PDEPointResampler(period=20))
    model.train(iterations=10**9, display_every=10**9, callbacks=callbacks, verbose=0)
    return {
        "error": float(np.linalg.norm(model.predict(points) - truth) / np.linalg.norm(truth)),
        "steps": model.train_state.step,
        "renewing": balancing.seconds / seconds,
    }


print(json.dumps(run(**json.loads(sys.argv[1]))))
