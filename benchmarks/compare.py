"""Entry point of benchmarks/run."""

import argparse
import tempfile
from pathlib import Path

import calibration
import kernel_suites
import python_suites
import scale_suites
import sphere_suites
import training_suites

SUITES = {
    "agreement": kernel_suites.agreement,
    "kernel": kernel_suites.kernel,
    "finite-kernel": kernel_suites.finite_kernel,
    "forecast": kernel_suites.forecast,
    "whole-set": scale_suites.whole_set,
    "low-memory": scale_suites.low_memory,
    "whole-predict": scale_suites.whole_predict,
    "growth": scale_suites.growth,
    "sphere": sphere_suites.sphere,
    "training-agreement": training_suites.training_agreement,
    "training": training_suites.training,
    "python": python_suites.python,
    "calibration": calibration.calibration,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run")
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; default: all")
    names = parser.parse_args().suites or list(SUITES)
    if unknown := set(names) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    for name in names:
        print(f"\n{name}: {SUITES[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            SUITES[name](Path(folder))


if __name__ == "__main__":
    main()
