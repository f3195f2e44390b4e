"""Learning curves, against fits to all the points."""

import json
import os
from pathlib import Path

from model_suites import ours


def learning_curves(_folder: Path) -> None:
    """from an eighth of the points; TANGENTIA_CURVE_DATA may name a JSON list of further sets"""
    further = json.loads(os.environ.get("TANGENTIA_CURVE_DATA", "[]"))
    print(ours("curves.py", task="data", further=further)["table"])


def sphere_curves(_folder: Path) -> None:
    """the exact spectrum's curve, against the mean of direct fits"""
    print(ours("curves.py", task="spheres")["table"])
