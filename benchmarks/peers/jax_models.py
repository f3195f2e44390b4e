"""Times the Gram matrix of a JAX function, by Tangentia or by neural-tangents, jitted and warm."""

import json
import sys
import time
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np


def dense(params: Any, x: Any) -> Any:
    for weights, bias in params[:-1]:
        x = jax.nn.relu(x @ weights + bias)
    return x @ params[-1][0] + params[-1][1]


def convolutional(params: Any, x: Any) -> Any:
    for weights, bias in params[:2]:
        layout = ("NHWC", "HWIO", "NHWC")
        x = jax.lax.conv_general_dilated(x, weights, (1, 1), "SAME", dimension_numbers=layout)
        side = x.shape[1] // 2
        x = jax.nn.relu(x + bias).reshape(len(x), side, 2, side, 2, -1).mean((2, 4))
    return dense(params[2:], x.reshape(len(x), -1))


def problem(name: str) -> tuple[Any, Any, Any]:
    """The function, its parameters and two sets of points."""
    random = np.random.default_rng(0)

    def layer(*shape: int) -> tuple[Any, Any]:
        weights = random.normal(size=shape) / np.prod(shape[:-1]) ** 0.5
        return jnp.asarray(weights), jnp.zeros(shape[-1])

    if name == "dense":
        params = [layer(*sizes) for sizes in pairwise((784, 256, 256, 10))]
        return dense, params, random.normal(size=(2, 300, 784)).astype(np.float32)
    params = [layer(3, 3, 1, 16), layer(3, 3, 16, 32), layer(32 * 49, 128), layer(128, 10)]
    return convolutional, params, random.normal(size=(2, 200, 28, 28, 1)).astype(np.float32)


def main(job: dict[str, Any]) -> dict[str, Any]:
    apply, params, points = problem(job["model"])
    if job["way"] == "tangentia":
        import tangentia

        net = tangentia.from_jax(apply, params)

        def gram_of(x: Any) -> Any:
            return tangentia.kernel(x, net=net)
    else:
        from neural_tangents_peer import load

        options = {"trace_axes": (), "vmap_axes": 0, "implementation": job["way"]}
        kernel = load("_src.empirical").empirical_ntk_fn(apply, **options)
        jitted = jax.jit(lambda x, own: kernel(x, None, own).transpose(0, 2, 1, 3))

        def gram_of(x: Any) -> Any:
            return np.asarray(jitted(x, params)).reshape(10 * len(x), -1)

    # Each call has other points than the last, so that nothing is kept but the compiled code.
    times = []
    for x in (points[0], points[1], points[0]):
        start = time.perf_counter()
        gram = gram_of(x)
        times.append(time.perf_counter() - start)
    np.save(job["out"], gram)
    return {"first": times[0], "seconds": min(times[1:])}


if __name__ == "__main__":
    print(json.dumps(main(json.loads(sys.argv[1]))))
