"""Times Tangentia's own Python package, or pandas' reader. Takes and prints one JSON object."""

import importlib
import json
import sys
import timeit

import numpy as np
import pandas as pd

job = json.loads(sys.argv[1])
sys.path.insert(0, job["package"])
tangentia = importlib.import_module("tangentia")
x, y, net = np.load(job["x"]), np.load(job["y"]), tangentia.Network(**job["network"])
held = len(x) // 5
calls = {
    "kernel": lambda: tangentia.kernel(x, net=net),
    "forecast": lambda: tangentia.forecast(x, y, net=net, trust=False),
    "predict": lambda: tangentia.predict(x, y, x, net=net, ridge=0.01),
    "spectrum": lambda: tangentia.spectrum(x, net=net),
    "train": lambda: tangentia.train(x, y, net=net, steps=20),
    "bounds": lambda: tangentia.bounds(x, y),
    "tune": lambda: tangentia.tune(
        x[held:],
        y[held:],
        x[:held],
        y[:held],
        {"bias_std": [0.1, 1]},
        net=net,
        steps=1000,
        trust=False,
    ),
    "read_csv": lambda: pd.read_csv(job["table"]),
    "read_and_code": lambda: pd.get_dummies(pd.read_csv(job["table"])).to_numpy(float),
}
times = {name: timeit.repeat(calls[name], number=1, repeat=job["repeats"]) for name in job["calls"]}
print(json.dumps({name: min(seconds) for name, seconds in times.items()}))
