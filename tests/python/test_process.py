"""Limits, signals and other processes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tangentia

SMALL = ("--sphere=3", "--samples=50", "--target=x1")


def python(program, **environment):
    line = [sys.executable, "-c", program]
    return subprocess.check_output(line, env=os.environ | environment, text=True, timeout=60)


def test_a_fork_during_a_solve_can_solve():
    program = """
import os, signal, threading, time, tangentia
x = tangentia.sphere_points(5, 2500)
worker = threading.Thread(target=lambda: [tangentia.predict(x, x, x[:1]) for _ in range(4)])
worker.start()
while worker.is_alive():
    if (child := os.fork()) == 0:
        signal.alarm(10)
        tangentia.predict(x[:50], x[:50], x[:1])
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
    time.sleep(0.02)
"""
    python(program)


def test_two_sweeps_share_a_checkpoint(command):
    line = [command.path, "sweep", "--samples=200", "--checkpoint=runs.json", "--repeats=3"]
    sweeps = [
        subprocess.Popen([*line, "--frequencies", part], stdout=subprocess.DEVNULL)
        for part in ("2..6", "6..9")
    ]
    assert [sweep.wait(100) for sweep in sweeps] == [0, 0]
    runs = json.loads(Path("runs.json").read_text())["runs"]
    assert sorted((run["k"], run["repeat"]) for run in runs) == [
        (k, repeat) for k in range(2, 10) for repeat in range(3)
    ]


@pytest.mark.parametrize("kilobytes", [150_000, 250_000, 330_000, 600_000])
@pytest.mark.parametrize("kind", "vd")
def test_the_command_ends_under_any_address_limit(command, kind, kilobytes):
    flags = "predict --sphere=3 --samples=300 --target=x1"
    line = f"ulimit -{kind} {kilobytes}; exec {command.path} {flags}"
    done = subprocess.run(line, shell=True, capture_output=True, text=True, timeout=20)
    assert done.returncode == 0 or "ulimit" in done.stderr or "memory" in done.stderr
    assert done.returncode == 0 or kilobytes < 600_000


@pytest.mark.parametrize(
    ("flags", "fits"),
    [
        ("forecast --at=1..900000 --trust=off", True),
        ("forecast --at=1..600000 --trust=off --batch-size=3", True),
        ("forecast --at=1..450000 --width=4", True),
        ("forecast --at=1..1000000 --json", False),
        ("forecast --at=1..200000 --json --trust=off", True),
        ("forecast --at=1..100000 --json --width=4", True),
        ("train --width=2 --tolerance=0 --at=1..1000000", False),
    ],
)
def test_a_long_curve_obeys_the_memory(command, flags, fits):
    line = ["time", "-f%M", command.path, *flags.split(), *SMALL, "--memory=200M"]
    done = subprocess.run(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    assert 1024 * int(done.stderr.split()[-1]) < 200e6
    assert done.returncode == (0 if fits else 2)


def test_default_threads_follow_omp_num_threads():
    program = """
import os, tangentia
before = len(os.listdir("/proc/self/task"))
tangentia.kernel(tangentia.sphere_points(3, 2000))
print(len(os.listdir("/proc/self/task")) - before)
"""
    assert python(program, OMP_NUM_THREADS="1,4") == "0\n"


def test_an_interrupt_during_trust_keeps_the_forecast():
    def interrupt(stage, fraction):
        if stage == "trust":
            raise KeyboardInterrupt

    x = np.random.default_rng(0).normal(size=(200, 3))
    net = tangentia.Network(width=3000, output_scale=1000)
    with pytest.raises(KeyboardInterrupt) as caught:
        tangentia.forecast(x, x[:, 0] ** 2, net=net, effort=0.1, progress=interrupt)
    kept = caught.value.forecast
    expected = tangentia.forecast(x, x[:, 0] ** 2, net=net, trust=False)
    assert (kept.limit, kept.steps_to_tolerance) == ("cancelled", expected.steps_to_tolerance)
