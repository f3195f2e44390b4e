"""Exact spectra on spheres. No peer computes them."""

from pathlib import Path

from harness import duration, tangentia


def sphere(_: Path) -> None:
    """10,001 exact eigenvalues, without printing them"""
    for flags in ("--depth 10 --bias-std 0", "--depth 3 --bias-std 0.01", "--depth 20"):
        times = []
        for dimension in (2, 3, 10, 101, 784, 3072):
            command = f"spectrum --sphere {dimension} --max-frequency 10000 {flags}"
            seconds = min(run.answer["seconds"] for run in tangentia(*command.split()))
            times.append(f"D = {dimension}: {duration(seconds)}")
        print(f"{flags:<27}", ", ".join(times), flush=True)
