"""Times Tangentia's own Python package. Takes and prints one JSON object."""

import importlib
import json
import sys
import timeit

import numpy as np

job = json.loads(sys.argv[1])
sys.path.insert(0, job["package"])
tangentia = importlib.import_module("tangentia")
x, y, net = np.load(job["x"]), np.load(job["y"]), tangentia.Network(depth=3)
calls = {
    "kernel": lambda: tangentia.kernel(x, net=net),
    "forecast": lambda: tangentia.forecast(x, y, net=net),
}
times = {name: timeit.repeat(call, number=1, repeat=job["repeats"]) for name, call in calls.items()}
print(json.dumps({name: min(seconds) for name, seconds in times.items()}))
