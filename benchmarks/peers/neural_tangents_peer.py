"""Times neural-tangents, jitted and warm."""

import importlib
import importlib.util
import json
import sys
from typing import Any

import jax
import numpy as np
from jax_timing import best_time


def load(module: str) -> Any:
    """Imports one module without the package's __init__, which needs TensorFlow and an old JAX."""
    spec = importlib.util.find_spec("neural_tangents")
    assert spec is not None
    sys.modules.setdefault("neural_tangents", importlib.util.module_from_spec(spec))
    return importlib.import_module(f"neural_tangents.{module}")


def main(job: dict[str, Any]) -> dict[str, Any]:
    jax.config.update("jax_enable_x64", job["task"] == "kernel")
    stax = load("stax")
    dense = stax.Dense(1024, W_std=2**0.5, b_std=job.get("bias", 0.1))
    activation = {
        "relu": stax.Relu(),
        "leaky-relu": stax.LeakyRelu(0.01),
        "erf": stax.Erf(),
        "gelu": stax.Gelu(),
        "sine": stax.Sin(),
    }[job.get("activation", "relu")]
    kernel_fn = stax.serial(*[dense, activation] * job["depth"], dense)[2]
    x = jax.numpy.asarray(np.load(job["x"]))
    gram_of = jax.jit(lambda x: kernel_fn(x, None, job.get("kind", "ntk")))
    seconds, gram = best_time(gram_of, x, repeats=3)
    if job["task"] == "kernel":
        if "out" in job:
            np.save(job["out"], gram)
        return {"seconds": seconds}

    predict = load("predict")

    # gradient_descent_mse cannot be traced in the Gram matrix; it compiles its own parts.
    def residuals(gram: Any, y: Any, steps: Any) -> Any:
        outputs = predict.gradient_descent_mse(gram, y, learning_rate=job["rate"])(steps, 0.0)
        return jax.numpy.linalg.norm(outputs - y, axis=(1, 2)) / jax.numpy.linalg.norm(y)

    y = jax.numpy.asarray(np.load(job["y"]))
    steps = jax.numpy.asarray(job["steps"], dtype=y.dtype)
    predict_seconds, curve = best_time(residuals, gram, y, steps, repeats=1 if len(y) > 4000 else 3)
    return {"kernel": seconds, "predict": predict_seconds, "residuals": curve.tolist()}


if __name__ == "__main__":
    print(json.dumps(main(json.loads(sys.argv[1]))))
