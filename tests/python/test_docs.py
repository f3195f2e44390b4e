"""The manual's commands and code run, its links lead somewhere, and its reference is current."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

os.environ["DDE_BACKEND"] = "pytorch"
ROOT = Path(__file__).parents[2]
PAGES = sorted(ROOT.glob("*.md")) + sorted(ROOT.glob("docs/**/*.md"))
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LARGEST = {"--steps": 1000, "--width": 32, "--samples": 200, "--limit": 100, "--resize": 16}
SMALLER = {
    "forecast": "--effort 0.05",
    "tune": "--effort 0.05",
    "train": "--steps 20",
    "sweep": "--samples 40 --width 32 --steps 100",
    "reproduce": "--tiny",
}


def pages_with(language):
    found = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", found, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return [code for kind, code in FENCED.findall(page.read_text()) if kind == language]


@pytest.fixture
def _files(command):
    random = np.random.default_rng(0)
    x = random.normal(size=(60, 3))
    table = np.column_stack([x, (x[:, 0] + 5).round()])
    for name in ("wine.csv", "new.csv", "my-table.csv"):
        last = "price" if name == "my-table.csv" else "quality"
        np.savetxt(name, table, "%g", ",", header=f"a,b,c,{last}", comments="")
    for name in ("camera.png", "photo.png"):
        Image.fromarray(random.integers(256, size=(16, 16), dtype=np.uint8)).save(name)
    np.save("x.npy", x)
    np.save("other.npy", x[:5])
    np.save("images.npy", random.normal(size=(30, 4, 4)))
    np.save("labels.npy", np.arange(30) % 10)


def smaller(arguments):
    for i, flag in enumerate(arguments):
        if flag in LARGEST and arguments[i + 1] != "inf":
            arguments[i + 1] = str(min(int(float(arguments[i + 1])), LARGEST[flag]))
    if "inf" not in arguments:
        arguments += SMALLER.get(arguments[0], "").split()
    if "--verify" in arguments:
        arguments += ["--steps", "20"]
    return [argument for argument in arguments if argument != "--full"]


@pytest.mark.usefixtures("_files")
@pages_with("sh")
def test_commands_run(page, command):
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        words = shlex.split(line, comments=True)
        if words[0] == "mpirun":
            words = words[words.index("tangentia") :]
        if words[0] not in ("tangentia", "scripts/run"):
            assert shutil.which(words[0]) or (ROOT / words[0]).exists() or words[0] == "pip"
            continue
        done = command.run(*smaller(words[1:]))
        assert done.returncode == 0, f"{line}\n{done.stderr}"


def run_python(page):
    names = {}
    code = "\n".join(blocks(page, "python"))
    exec(re.sub(r"\b(steps|iterations)=\d+", r"\1=30", code), names)
    return names


@pytest.mark.usefixtures("_files")
@pages_with("python")
def test_python_runs(page, capsys):
    names = run_python(page)
    if page.name == "pytorch.md":
        assert names["trained"] == pytest.approx(names["result"].real.steps_to_tolerance, rel=0.25)
    if page.name == "pinn.md":
        assert "The weights that balance them" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("language", "file"), [("cpp", "forecast.cpp"), ("cmake", "CMakeLists.txt")]
)
def test_other_code_is_from_the_example_that_is_built(language, file):
    example = (ROOT / "examples" / file).read_text()
    lines = [line for page in PAGES for code in blocks(page, language) for line in code.split("\n")]
    assert lines
    assert [line for line in lines if line not in example] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken, reached = [], set()
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", FENCED.sub("", page.read_text())):
            name, _, anchor = link.partition("#")
            target = (page.parent / name).resolve() if name else page
            reached.add(target)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []
    assert {page.resolve() for page in PAGES} - reached <= {(ROOT / "README.md").resolve()}


def test_the_reference_is_current(command):
    script = [sys.executable, "-P", ROOT / "python/write_reference.py", command.path]
    written = subprocess.run(script, capture_output=True, text=True, check=True).stdout
    assert written == (ROOT / "docs/reference.md").read_text(), "run scripts/write-reference"
