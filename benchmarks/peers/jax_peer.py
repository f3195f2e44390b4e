"""Times gradient descent in one compiled JAX loop, from the folder that `train --out` wrote."""

import json
import sys
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax_timing import best_time


def main(job: dict[str, Any]) -> dict[str, Any]:
    jax.config.update("jax_enable_x64", job["dtype"] == "float64")
    folder = Path(job["folder"])
    layers = json.loads((folder / "network.json").read_text())["layers"]
    trained: dict[str, Any] = {}
    frozen: dict[str, Any] = {}
    for number, layer in enumerate(layers, 1):
        for kind in ("weights", "bias"):
            values = np.load(folder / f"initial_{kind}_{number}.npy")
            group = trained if layer[f"{kind}_trained"] else frozen
            group[f"{kind}_{number}"] = jnp.asarray(values.T if kind == "weights" else values)

    def forward(own: dict[str, Any], h: Any) -> Any:
        parameters = own | frozen
        for number, layer in enumerate(layers, 1):
            z = h @ (layer["weight_multiplier"] * parameters[f"weights_{number}"])
            if layer["bias_multiplier"]:
                z += layer["bias_multiplier"] * parameters[f"bias_{number}"]
            if number < len(layers):
                h = h + jax.nn.relu(z) if layer["residual"] else jax.nn.relu(z)
        return z

    def descend(start: dict[str, Any], x: Any, y: Any, batches: Any) -> Any:
        def step(own: dict[str, Any], rows: Any) -> tuple[dict[str, Any], None]:
            inputs, targets = (x[rows], y[rows]) if job.get("batch") else (x, y)
            gradient = jax.grad(lambda p: jnp.square(forward(p, inputs) - targets).sum())(own)
            rate = job["rate"] / (2 * len(targets))
            return {name: own[name] - rate * gradient[name] for name in own}, None

        return jax.lax.scan(step, start, batches)[0]

    x, y = (jnp.asarray(np.load(folder / f"{name}.npy")) for name in "xy")
    batches = np.random.default_rng(0).integers(len(x), size=(job["steps"], job.get("batch") or 1))
    seconds, _ = best_time(
        jax.jit(descend), trained, x, y + forward(trained, x), batches, repeats=3
    )
    return {"seconds": seconds / job["steps"]}


if __name__ == "__main__":
    print(json.dumps(main(json.loads(sys.argv[1]))))
