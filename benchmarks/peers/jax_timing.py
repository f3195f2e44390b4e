"""Timing for the peers that use JAX."""

import time
from collections.abc import Callable
from typing import Any

import jax


def best_time(function: Callable[..., Any], *arguments: Any, repeats: int) -> tuple[float, Any]:
    """The first call compiles, and is not counted."""
    jax.block_until_ready(function(*arguments))
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = jax.block_until_ready(function(*arguments))
        times.append(time.perf_counter() - start)
    return min(times), result
