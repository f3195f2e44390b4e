"""The Python package against the library that it calls."""

from pathlib import Path

import numpy as np
from harness import ROOT, duration, peer, report, tangentia
from kernel_suites import fashion


def python(folder: Path) -> None:
    """whole Python calls against the library's own time inside the command"""
    x, y = folder / "x.npy", folder / "y.npy"
    job = {"package": ROOT / "build/release/python", "x": x, "y": y}
    for count, repeats in ((8000, 5), (4, 200)):
        for path, values in zip((x, y), fashion(count), strict=True):
            np.save(path, values if count > 4 else values[:, -1:] + np.arange(count)[:, None])
        times = peer("tests", "python_package.py", repeats=repeats, **job)
        for name, flags in (("kernel", ()), ("forecast", ("--labels", y))):
            runs = tangentia(name, x, *flags, "--depth", 3)
            library = min(run.answer["seconds"] for run in runs)
            report(f"{name}, n = {count}", times[name], {"C++": library})
    # The command's single call is cold, so the whole of a tiny warm call is the tighter bound.
    print(f"The overhead of a call is at most {duration(times['kernel'])}.")
