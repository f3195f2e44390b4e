"""Trains in PyTorch from the folder that `tangentia train --out` wrote."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

ACTIVATIONS: dict[str, Any] = {
    "relu": torch.relu_,
    "leaky-relu": torch.nn.functional.leaky_relu_,
    "gelu": torch.nn.functional.gelu,
    "tanh": torch.tanh_,
    "sine": torch.sin,
}


def time_kernel(forward: Any, parameters: dict[str, Any], x: Any, ours: Any) -> dict[str, Any]:
    """By contracting the Jacobians."""
    fixed = {name: values.detach() for name, values in parameters.items()}
    gradient = torch.func.grad(lambda own, point: forward(point[None], own).sum())
    times = []
    for _ in range(3):
        start = time.perf_counter()
        jacobians = torch.func.vmap(gradient, (None, 0))(fixed, x).values()
        gram: Any = sum(part.flatten(1) @ part.flatten(1).T for part in jacobians)
        times.append(time.perf_counter() - start)
    return {"seconds": min(times), "difference": np.abs(gram.numpy() - ours).max() / ours.max()}


def load_network(folder: Path, dtype: str, when: str) -> tuple[Any, dict[str, Any], Any]:
    """The forward pass, the initial or the final parameters, and a reader of the other arrays."""
    network = json.loads((folder / "network.json").read_text())
    layers = network["layers"]

    def load(name: str, trained: bool = False) -> Any:
        values = torch.tensor(np.load(folder / f"{name}.npy"), dtype=getattr(torch, dtype))
        return values.requires_grad_(trained)

    parameters = {
        f"{kind}_{number}": load(f"{when}_{kind}_{number}", layer[f"{kind}_trained"])
        for number, layer in enumerate(layers, 1)
        for kind in ("weights", "bias")
    }
    activation = ACTIVATIONS[network["activation"]]

    def forward(h: Any, parameters: dict[str, Any] = parameters) -> Any:
        for number, layer in enumerate(layers, 1):
            z = torch.addmm(
                parameters[f"bias_{number}"],
                h,
                parameters[f"weights_{number}"].T,
                beta=layer["bias_multiplier"],
                alpha=layer["weight_multiplier"],
            )
            if number < len(layers):
                h = h + activation(z) if layer["residual"] else activation(z)
        return z

    return forward, parameters, load


def sharpness(folder: str, flags: str) -> float:
    """The final kernel's top eigenvalue, over the largest that is stable, by power iteration."""
    forward, parameters, load = load_network(Path(folder), "float32", "final")
    settings = dict(zip(flags.split()[::2], flags.split()[1::2], strict=True))
    trained = [values for values in parameters.values() if values.requires_grad]
    outputs = forward(load("x"))
    vector = torch.randn(outputs.shape, generator=torch.Generator().manual_seed(0))
    for _ in range(40):
        slopes = (vector / vector.norm()).requires_grad_()
        pulled = torch.autograd.grad(outputs, trained, slopes, create_graph=True)
        (vector,) = torch.autograd.grad(pulled, slopes, [part.detach() for part in pulled])
    is_mse = settings["--net"] in ("pytorch", "siren")
    weight = 2 / outputs.numel() if is_mse else 1 / len(outputs)
    limit = 2 * (1 + float(settings.get("--momentum", 0))) / float(settings["--learning-rate"])
    return float(vector.norm() * weight / limit)


def main(job: dict[str, Any]) -> dict[str, Any]:
    if job["task"] == "sharpness":
        return {"sharpness": [sharpness(*run) for run in job["runs"]]}
    folder = Path(job["folder"])
    network = json.loads((folder / "network.json").read_text())
    forward, parameters, load = load_network(folder, job["dtype"], "initial")
    x, y = load("x"), load("y")
    if job["task"] == "kernel":
        return time_kernel(forward, parameters, x, np.load(job["ours"]))
    baseline = forward(x).detach() * (network["start"] == "zero")
    trained = [values for values in parameters.values() if values.requires_grad]
    optimizer = (
        torch.optim.Adam(trained, job["rate"])
        if job.get("optimizer") == "adam"
        else torch.optim.SGD(trained, job["rate"], momentum=job.get("momentum", 0))
    )
    loss = {
        "half-mse": lambda f, y: (f - y).square().sum() / (2 * len(y)),
        "half-sse": lambda f, y: (f - y).square().sum() / 2,
        "mse": torch.nn.MSELoss(),
        "cross-entropy": torch.nn.CrossEntropyLoss(),
    }[job.get("loss", "half-mse")]

    def run() -> float:
        start = time.perf_counter()
        for _ in range(job["steps"]):
            rows = torch.randint(len(x), (job["batch"],)) if job.get("batch") else slice(None)
            optimizer.zero_grad()
            loss(forward(x[rows]) - baseline[rows], y[rows]).backward()
            optimizer.step()
        return (time.perf_counter() - start) / int(job["steps"])

    if job["task"] == "time":
        return {"seconds": min(run() for _ in range(4))}
    run()

    def largest_gap(when: str) -> float:
        pairs = ((values.detach(), load(f"{when}_{name}")) for name, values in parameters.items())
        return max(float((theirs - ours).abs().max()) for theirs, ours in pairs)

    return {"difference": largest_gap("final"), "moved": largest_gap("initial")}


if __name__ == "__main__":
    print(json.dumps(main(json.loads(sys.argv[1]))))
