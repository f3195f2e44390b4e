import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

# The hub's client overflows on a timeout of over 24 days, which mirrors of the hub often ask for.
os.environ["HF_HUB_ETAG_TIMEOUT"] = str(min(int(os.getenv("HF_HUB_ETAG_TIMEOUT", "10")), 2_000_000))


class Command:
    """Runs the command in the test's own folder."""

    path = os.environ["TANGENTIA_COMMAND"]

    def run(self, *arguments, **settings):
        line = [self.path, *map(str, arguments)]
        return subprocess.run(line, capture_output=True, text=True, timeout=100, **settings)

    def answer(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def notes(self, *arguments):
        return "\n".join(self.answer(*arguments)["notes"])

    def refusal(self, *arguments):
        done = self.run(*arguments)
        assert (done.returncode, done.stdout) == (2, "")
        return done.stderr

    def predictions(self, *arguments):
        return np.ravel(self.answer("predict", *arguments)["predictions"])

    def data(self, *arguments):
        """The points and the target, as they are read."""
        out = Path(f"run{len(list(Path().glob('run*')))}")
        self.answer("train", *arguments, "--scale=none", "--steps=0", "--width=2", "--out", out)
        return {file.stem: np.load(file) for file in out.glob("*[xy].npy")}


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command()


@pytest.fixture
def write(command):
    def write_lines(name, *lines):
        Path(name).write_text("\n".join(lines) + "\n")
        return name

    return write_lines
