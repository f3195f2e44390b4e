"""Files that version 0.1.0 wrote still open, whole."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

import tangentia

STORED = Path(__file__).parent.parent / "stored"


def test_pickled_objects_open():
    stored = pickle.loads((STORED / "objects-1.pickle").read_bytes())
    x = stored["x"]
    for net, expected in zip(stored["nets"], stored["kernels"], strict=True):
        assert_allclose(tangentia.kernel(x, net=net), expected, rtol=1e-12)
    assert_allclose(stored["classifier"].decision_function(x), stored["decisions"])
    forecast, spectrum, prediction = stored["results"]
    assert_allclose(forecast.curve["residual"][0], 1)
    assert forecast.charts()
    assert forecast.energy is None
    assert len(spectrum.eigenvalues) == spectrum.eigenvectors.shape[1]
    assert repr(prediction) == "Prediction"


def test_a_checkpoint_resumes(command):
    runs = json.loads(Path(shutil.copy(STORED / "sweep-1.json", "c.json")).read_text())["runs"]
    flags = "sweep --samples 50 --width 100 --frequencies 1..3 --checkpoint c.json"
    answer = command.answer(*flags.split())
    assert "Resumed with 2 saved runs." in answer["notes"]
    assert [row["distance"] for row in answer["frequencies"][:2]] == [r["distance"] for r in runs]


def test_a_training_folder_keeps_its_format(command):
    flags = "train --sphere 2 --samples 5 --target x1 --depth 1 --width 2 --steps 3 --out new"
    command.answer(*flags.split())
    old = STORED / "train-1"
    assert {file.name for file in old.iterdir()} == {file.name for file in Path("new").iterdir()}
    assert Path("new/network.json").read_text() == (old / "network.json").read_text()
    for file in old.glob("*.npy"):
        assert_allclose(np.load(Path("new", file.name)), np.load(file), rtol=1e-5, atol=1e-7)
