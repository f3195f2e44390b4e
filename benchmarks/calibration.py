"""Measures `trusted_steps` against real training."""

import itertools
import json
import random
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from harness import ROOT, tangentia
from kernel_suites import fashion
from sklearn import datasets

CURVES = ROOT / "build/calibration.json"
PHOTOGRAPH = Path(datasets.__file__).parent / "images/china.jpg"
FOURIER = "--fourier-scale 3 --fourier-features 32"
RUNS_EACH = 24
# A run trains for at most this many operations, and these steps.
WORK, LEAST_STEPS, MOST_STEPS = 1.2e11, 100, 5000
# A suggested width is trained if that takes at most this many times the work.
WIDER = 256


@dataclass
class Data:
    flags: str
    points: int
    inputs: int
    fitted: bool  # Whether the method was developed, and its constant chosen, on it.


def data_sets(folder: Path) -> dict[str, Data]:
    def saved(name: str, x: Any, y: Any, flags: str, fitted: bool) -> Data:
        np.save(folder / f"{name}_x.npy", x)
        np.save(folder / f"{name}_y.npy", y)
        files = f"{folder}/{name}_x.npy --labels {folder}/{name}_y.npy"
        return Data(f"{files} {flags}", len(x), x.shape[1], fitted)

    def bundled(name: str, flags: str, fitted: bool) -> Data:
        x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        return saved(name, x, y, flags, fitted)

    friedman = datasets.make_friedman1(900, noise=1, random_state=0)
    return {
        "circle": Data("--sphere 2 --samples 601 --target sin(5*theta)", 601, 2, True),
        "sphere 5": Data("--sphere 5 --samples 800 --polynomial 3", 800, 5, True),
        "fashion": saved("fashion", *fashion(700), "", True),
        "diabetes": bundled("diabetes", "--scale standard", True),
        "square wave": Data("--sphere 2 --samples 400 --target sign(x1*x2)", 400, 2, True),
        "globe": Data("--sphere 3 --samples 1200 --target x2+zonal(4)", 1200, 3, True),
        "sphere 20": Data("--sphere 20 --samples 700 --polynomial 2", 700, 20, True),
        "digits": bundled("digits", "--classes --scale centered", True),
        "cancer": bundled("breast_cancer", "--scale standard", True),
        "wine": bundled("wine", "--classes --scale standard", True),
        "iris": bundled("iris", "--classes --scale standard", False),
        "photograph": Data(f"{PHOTOGRAPH} --resize 80 {FOURIER}", 1080, 64, False),
        "friedman": saved("friedman", friedman[0], friedman[1], "--scale standard", False),
        "arcs": Data("--sphere 2 --arcs=0..2,3..5 --target exp(x1)*cos(3*theta)", 1001, 2, False),
        "cap": Data("--sphere 4 --samples 1500 --target x1>0.3", 1500, 4, False),
        "sphere 10": Data("--sphere 10 --samples 500 --target abs(x1)-x2*x3", 500, 10, False),
    }


def draw_network(choose: random.Random, data: Data) -> tuple[str, int]:
    """The flags, and the steps that the work allows."""
    family = choose.choice(("two-layer", "ntk", "ntk", "ntk", "pytorch", "standard"))
    depth = 1 if family == "two-layer" else choose.choice((1, 2, 3, 5))
    width = choose.choice((64, 256, 1024, 4000, 16000) if depth == 1 else (64, 128, 256))
    flags = f"--net {family} --depth {depth} --width {width} --seed {choose.randrange(1000)}"
    if family == "two-layer":
        flags += f" --weight-std {choose.choice((1, 5, 30))}"
    else:
        flags += " --activation " + choose.choice(
            ("relu", "relu", "relu", "leaky-relu", "tanh", "gelu", "erf", "sine")
        )
    if family == "ntk":
        flags += f" --output-scale {choose.choice((1, 1, 10, 100))}"
    if family == "pytorch" and "--classes" in data.flags:
        flags += " --kernel ntk"
    work = 6 * data.points * width * (data.inputs + 30 + (depth - 1) * width)
    return flags, round(min(max(WORK / work, LEAST_STEPS), MOST_STEPS))


def calibration(folder: Path) -> None:
    """how often training stays with the forecast up to trusted_steps, and how much that covers"""
    # Training takes most of the time, and does not depend on the method that is measured.
    curves = json.loads(CURVES.read_text()) if CURVES.exists() else {}
    results: dict[bool, list[tuple[bool, float, bool]]] = {True: [], False: []}
    for name, data in data_sets(folder).items():
        choose = random.Random(name)
        for _ in range(RUNS_EACH):
            network, steps = draw_network(choose, data)
            at = ",".join(map(str, np.unique(np.geomspace(1, steps, 80).round().astype(int))))
            flags = f"{data.flags} {network} --steps {steps} --tolerance 0 --at {at}".split()
            forecast = tangentia("forecast", *flags, repeats=1)[0].answer
            key = f"{name} {network} {steps}"
            if key not in curves:
                rate = ("--learning-rate", forecast["learning_rate"])
                trained = tangentia("train", *flags, *rate, repeats=1)[0].answer
                curves[key] = {str(point["step"]): point["residual"] for point in trained["curve"]}
                CURVES.write_text(json.dumps(curves))
            apart = [
                point["step"]
                for point in forecast["curve"]
                if abs(curves[key].get(str(point["step"]), np.inf) - point["residual"])
                > max(0.1 * point["residual"], 0.01)
            ]
            trusted = forecast["trusted_steps"]
            holds = not apart or trusted < apart[0]
            results[data.fitted].append((holds, trusted / (apart or [steps])[0], bool(apart)))
    for fitted, runs in results.items():
        parted = [share for _, share, apart in runs if apart]
        print(
            f"{'fitted' if fitted else 'held-out'} data: {len(runs)} runs, "
            f"{statistics.mean(holds for holds, _, _ in runs):.1%} stay with the forecast; "
            f"the median horizon is {statistics.median(parted):.2f} of the parting step in the "
            f"{len(parted)} that part, and {statistics.median(s for _, s, _ in runs):.2f} in all"
        )


def remedies(folder: Path, fitted: bool = False, runs_each: int = 12) -> None:
    """how often a width or a scale is suggested, and training then follows the kernel's answer"""
    needed, offered = 0, 0
    worked: dict[str, list[bool]] = {"scale": [], "width": []}
    for name, data in data_sets(folder).items():
        choose = random.Random(f"remedies {name}")
        for _ in range(runs_each * (data.fitted == fitted)):
            network, steps = draw_network(choose, data)
            flags = f"{data.flags} {network} --steps {4 * steps}".split()
            curve = tangentia("forecast", *flags, "--trust=off", f"--at={steps // 2}", repeats=1)
            flags += ["--tolerance", f"{max(curve[0].answer['curve'][0]['residual'], 0.05):.3g}"]
            first = tangentia("forecast", *flags, repeats=1)[0].answer
            if first["trusted_steps"] >= (first["steps_to_tolerance"] or 0):
                continue
            width, scale = first["trust"]["width"], first["trust"]["output_scale"]
            needed += 1
            offered += bool(width or scale)
            given = dict(itertools.pairwise(flags))
            changes = {}
            if scale:
                factor = scale * float(given.get("--output-scale", 1))
                changes["scale"] = f"--output-scale={factor} --start=zero --kernel=finite"
            if width and (width / int(given["--width"])) ** min(int(given["--depth"]), 2) <= WIDER:
                changes["width"] = f"--width={width}"
            for kind, change in changes.items():
                again = ("forecast", *flags, *change.split(), "--trust=off", "--verify")
                worked[kind].append(tangentia(*again, repeats=1)[0].answer["follows"])
    print(f"{needed} runs leave their horizon, and {offered} get a suggestion")
    for kind, results in worked.items():
        print(f"the {kind} works in {sum(results)} of the {len(results)} that were trained")
