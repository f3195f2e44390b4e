"""The convolutional kernels of neural-tangents, jitted and warm."""

import json
import sys
from typing import Any

import jax
import numpy as np
from jax_timing import best_time
from neural_tangents_peer import load


def main(job: dict[str, Any]) -> dict[str, Any]:
    jax.config.update("jax_enable_x64", "out" in job)
    stax = load("stax")
    activations = {"relu": stax.Relu, "erf": stax.Erf, "gelu": stax.Gelu, "sine": stax.Sin}
    activation = activations[job.get("activation", "relu")]()
    side = job.get("filter", 3)
    layer = stax.Conv(1, (side, side), padding="SAME", W_std=2**0.5, b_std=0.1)
    readout = stax.GlobalAvgPool() if job["pooling"] == "average" else stax.Flatten()
    kernel_fn = stax.serial(*[layer, activation] * 3, readout, stax.Dense(1, 2**0.5, 0.1))[2]
    # It finds by itself that a flattened readout needs only the diagonal.
    kernel = jax.jit(lambda x, other: kernel_fn(x, other, job.get("kind", "ntk")))
    x, other = (jax.numpy.asarray(np.load(job[name])) for name in ("x", "other"))
    if "out" in job:
        np.save(job["out"], kernel(x, other))
        return {}
    return {
        str(size): best_time(
            kernel,
            x[:size],
            other[:size],
            repeats=1 if size > 8 and job["pooling"] == "average" else 2,
        )[0]
        / size**2
        for size in job["batches"]
    }


print(json.dumps(main(json.loads(sys.argv[1]))))
