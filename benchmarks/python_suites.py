"""The command, the Python package and the library that both call."""

from pathlib import Path

import numpy as np
from harness import ROOT, duration, peer, python_times, report, tangentia
from kernel_suites import fashion

# The flags that match the calls in peers/python_package.py.
FEATURES = {
    "kernel": "--width 200",
    "forecast": "--width 200 --trust off",
    "predict": "--width 200 --ridge 0.01",
    "spectrum": "--width 200",
    "train": "--width 200 --steps 20",
    "bounds": "",
    "tune": "--width 200 --bias-std 0.1,1 --steps 1000 --trust off",
}


def python(folder: Path) -> None:
    """whole Python calls against the library's own time inside the command"""
    x, y = folder / "x.npy", folder / "y.npy"
    for count, repeats in ((8000, 5), (4, 200)):
        for path, values in zip((x, y), fashion(count), strict=True):
            np.save(path, values if count > 4 else values[:, -1:] + np.arange(count)[:, None])
        calls = ["kernel", "forecast"]
        times = python_times(folder, repeats=repeats, network={"depth": 3}, calls=calls)
        for name, flags in (("kernel", ()), ("forecast", ("--labels", y, "--trust=off"))):
            runs = tangentia(name, x, *flags, "--depth", 3)
            library = min(run.answer["seconds"] for run in runs)
            report(f"{name}, n = {count}", times[name], {"C++": library})
    # The command's single call is cold, so the whole of a tiny warm call is the tighter bound.
    print(f"The overhead of a call is at most {duration(times['kernel'])}.")


def breadth(folder: Path) -> None:
    """every feature on odd shapes: the whole command / the Python call / the library, if timed"""
    x, y = folder / "x.npy", folder / "y.npy"
    generator = np.random.default_rng(0)
    for count, dimension, classes in ((503, 1, 0), (1777, 3072, 0), (3001, 37, 100), (20011, 9, 0)):
        points = generator.normal(size=(count, dimension))
        scores = points @ generator.normal(size=(dimension, max(classes, 1))) / dimension**0.5
        np.save(x, points)
        np.save(y, np.eye(classes)[scores.argmax(axis=1)] if classes else np.sin(2 * scores))
        calls = [name for name in FEATURES if name != "bounds" or not classes]
        times = python_times(folder, repeats=1, network={"width": 200}, calls=calls)
        print(f"n = {count}, D = {dimension}, {classes or 1} outputs")
        for name in calls:
            (run,) = tangentia(name, x, "--labels", y, *FEATURES[name].split(), repeats=1)
            parts = (run.seconds, times[name], run.answer.get("seconds"))
            print(f"  {name:<9}", " / ".join(duration(part) for part in parts if part), flush=True)


def reading(folder: Path) -> None:
    """tables of 200 MB: our whole process, less the kernel row that it computes"""
    table, small = folder / "table.csv", folder / "small.csv"
    generator = np.random.default_rng(0)
    values = generator.normal(size=(210_000, 101))
    words = generator.choice(["red", "green", '"light, blue"'], len(values))
    for name in "xy":
        np.save(folder / name, values[:2])
    for case, call in (("numbers", "read_csv"), ("a column of text", "read_and_code")):
        np.savetxt(table, values, "%.6f", ",")
        lines = table.read_text().splitlines(keepends=True)
        if call == "read_and_code":
            rows = (f"{word},{line}" for word, line in zip(words, lines, strict=True))
            lines = [",".join(f"x{i}" for i in range(102)) + "\n", *rows]
            table.write_text("".join(lines))
        small.write_text("".join(lines[:2]))
        theirs = python_times(folder, repeats=3, network={}, calls=[call], table=table)
        runs = tangentia("kernel", table, "--test", small, "--scale=none")
        ours = min(run.seconds - run.answer["seconds"] for run in runs)
        report(
            f"210,000 x 101, {case}", ours, {"pandas": theirs[call]}, f"{runs[0].megabytes:.0f} MB"
        )


def classifier(_folder: Path) -> None:
    """fits of 3,700 points from each KEEL table that has 4,500 rows, and accuracy on the others"""
    names = "spambase banana phoneme texture optdigits mushroom satimage marketing ring twonorm"
    job = {"tables": [*names.split(), "penbased", "magic", "letter"], "points": 3700}
    tables = peer("tables", "tables.py", package=ROOT / "build/release/python", **job)
    means = {key: np.mean([row[key] for row in tables.values()]) for key in tables["ring"]}
    for name, row in (tables | {"mean": means}).items():
        remark = "{accuracy:.2%} right; exactly chosen {exact_accuracy:.2%}, SVC {svc_accuracy:.2%}"
        report(name, row["seconds"], {"SVC": row["svc_seconds"]}, remark.format(**row))
