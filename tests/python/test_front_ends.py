"""Python and the command are one implementation, with one set of options."""

import ast
import inspect
import math
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tangentia

ROOT = Path(__file__).parent.parent.parent
COMMANDS = ("forecast", "train", "sweep", "predict", "tune", "spectrum", "bounds", "kernel")
NORMAL = np.random.default_rng(0).normal(size=(60, 3))
SPHERE = tangentia.sphere_points(3, 200)
# Timings differ from run to run, and only a file has rows.
UNLIKE = {"seconds", "seconds_per_step", "notes", "rows"}


def as_flags(options):
    for name, value in options.items():
        if name in ("trust", "variance"):
            value = "on" if value else "off"
        text = ",".join(map(str, value)) if isinstance(value, list) else value
        yield "--" + name.replace("_", "-") + ("" if value is True else f"={text}")


def assert_same(printed, found, place):
    """Walks every field of the JSON."""
    if isinstance(printed, dict):
        for key in printed.keys() - UNLIKE:
            own = found[key] if isinstance(found, dict) else getattr(found, key)
            assert_same(printed[key], own, f"{place}.{key}")
    elif isinstance(printed, list):
        if isinstance(found, dict):
            rows = [dict(zip(found, row, strict=True)) for row in zip(*found.values(), strict=True)]
            # The JSON leaves out the high frequencies that have no share.
            found = [rows[row["k"]] for row in printed] if "share_error" in found else rows
        assert len(printed) == len(found), place
        for i, item in enumerate(printed):
            assert_same(item, found[i], f"{place}[{i}]")
    elif printed is None:
        assert found is None or not math.isfinite(found), place
    else:
        assert printed == found, place


def assert_alike(command, arguments, result, fields=None):
    assert_same(command.answer(*arguments), fields or result, arguments[0])

    def words(text):
        # Without the notes, and with flags as keywords.
        answer = re.split(r"\n\n(?:Data|Network|Kernel):", text)[0]
        answer = re.sub(r"or \S+ \S+ of training", "", answer)
        return re.findall(r"[^\s=_\"`()-]+", answer)

    assert words(command.run(*arguments).stdout) == words(repr(result))


def saved(x, y=None, test=None):
    flags = []
    for flag, values in (
        ("", x),
        ("--labels=", y),
        *zip(("--test=", "--test-labels="), test or (), strict=False),
    ):
        if values is not None:
            np.save(name := f"{len(flags)}.npy", values)
            flags.append(flag + name)
    return [*flags, "--scale=none"]


@pytest.mark.parametrize(
    ("name", "x", "settings", "options"),
    [
        ("forecast", NORMAL, {"width": 32}, {"verify": True, "steps": 50, "momentum": 0.5}),
        (
            "forecast",
            NORMAL,
            {"activation": "tanh", "width": 64},
            {"precision": "float64", "max_products": 9, "effort": 0.01, "repeats": 2},
        ),
        ("forecast", NORMAL, {"net": "siren", "omega": 3, "width": 16}, {"at": [0, 5, 70]}),
        ("forecast", NORMAL, {}, {"learning_rate": 100}),
        ("forecast", SPHERE, {"net": "two-layer", "bias": "none"}, {"trust": False}),
        ("forecast", SPHERE, {"residual": True}, {"max_frequency": 20, "ridge": 0.1}),
        ("train", NORMAL, {"width": 8, "positional": 2}, {"monitor": "all", "target_loss": 0.1}),
        ("train", SPHERE, {"depth": 1}, {"frequencies": [1, 2], "steps": 9, "engine": "dense"}),
        ("predict", NORMAL, {"activation": "leaky-relu", "leak": 0.3}, {"steps": 30}),
        ("predict", NORMAL, {"fourier_scale": 1, "fourier_features": 9}, {"variance": True}),
        ("predict", NORMAL, {}, {"dense_limit": 0, "ridge": 0.1, "accuracy": 1e-6}),
        ("bounds", SPHERE, {"net": "two-layer"}, {"degree": 2, "delta": 0.01}),
        ("bounds", NORMAL, {"net": "two-layer"}, {"top": 3}),
    ],
)
def test_answers_about_points_agree(command, name, x, settings, options):
    y = np.sin(x[:, 0])
    test = {} if name == "bounds" else {"test_x": x[:9] + 0.1, "test_y": y[:9]}
    result = getattr(tangentia, name)(x, y, net=tangentia.Network(**settings), **test, **options)
    flags = [*saved(x, y, test.values()), *as_flags(settings | options)]
    assert_alike(command, [name, *flags], result)


def test_tuning_agrees(command):
    y = np.sin(NORMAL[:, :2])
    data = (NORMAL[:40], y[:40], NORMAL[40:], y[40:])
    candidates = {"depth": [1, 2], "bias_std": [0.1, 1]}
    result = tangentia.tune(*data, candidates, net=tangentia.Network(width=16), steps=99)
    flags = [*saved(*data[:2], data[2:]), *as_flags(candidates), "--width=16", "--steps=99"]
    printed = command.answer("tune", *flags)
    # The command takes the width as a list of one.
    for candidate in printed["candidates"]:
        assert candidate["settings"].pop("width") == 16
    assert_same(printed, result, "tune")


def test_candidates_keep_their_own_values():
    candidates = {"freeze": [[1], [1, 2]], "seed": [2**63 + 1]}
    result = tangentia.tune(NORMAL, NORMAL, SPHERE, SPHERE, candidates, trust=False)
    assert sorted(one.settings["freeze"] for one in result.candidates) == candidates["freeze"]
    assert result.candidates[0].settings["seed"] == 2**63 + 1
    assert result.summary().startswith("The best is freeze=1")


def test_an_unstable_forecast_can_be_plotted():
    assert tangentia.forecast(NORMAL, NORMAL, learning_rate=100).plot().get_xlabel()


def test_spectra_and_kernels_agree(command):
    result = tangentia.spectrum(NORMAL, top=4)
    table = {"value": result.eigenvalues, "multiplicity": result.multiplicities}
    fields = vars(result) | {"eigenvalues": table | {"error": result.errors}}
    assert_alike(command, ["spectrum", *saved(NORMAL), "--top=4", "--out=v.npy"], result, fields)
    assert (np.load("v.npy") == result.eigenvectors).all()

    result = tangentia.sphere_spectrum(3, 8, net="two-layer", convention="basri", tolerance=0.1)
    flags = "--sphere=3 --max-frequency=8 --net=two-layer --convention=basri --tolerance=0.1"
    fields = vars(result) | {"eigenvalues": result.table}
    assert_alike(command, ["spectrum", *flags.split()], result, fields)

    flags = "--kernel=finite --outputs=2 --width=4 --out=k.npy"
    command.answer("kernel", *saved(NORMAL, None, [SPHERE[:5]]), *flags.split())
    net = tangentia.Network(width=4)
    found = tangentia.kernel(SPHERE[:5], NORMAL, net=net, kernel="finite", outputs=2)
    assert (np.load("k.npy") == found).all()


def test_answers_without_files_agree(command):
    result = tangentia.forecast_sphere(3, lambda x: abs(x[:, 0]))
    assert_alike(command, ["forecast", "--sphere=3", "--samples=inf", "--target=abs(x1)"], result)

    grid = tangentia.circle_grid(40)
    result = tangentia.sweep(lambda k, _: (grid, grid[:, 0] + k), [1, 2, 3, 4], fit_from=2)
    flags = "--grid --samples=40 --target=x1+k --frequencies=1..4 --fit-from=2 --checkpoint=c.json"
    assert_same(command.answer("sweep", *flags.split()), result, "sweep")

    assert_same(command.answer("reproduce", "basri-7d"), tangentia.reproduce("basri-7d"), "figure")


def test_own_images_agree(command):
    generator = np.random.default_rng(0)
    images = [generator.random((60, 16)), np.arange(60) % 3] * 2
    flags = saved(*images[:2], images[2:])[:-1]
    printed = command.answer("reproduce", "basri-1a", "--tiny", "--images", *flags)
    assert_same(printed, tangentia.reproduce("basri-1a", images=images, size="tiny"), "figure")


def test_a_separator_can_be_named(command, write):
    table = write("a", "a,b;c;y", "1,5;2;3", "2,5;1;4")
    found = command.data(table, "--separator=semicolon", "--decimal=comma")
    assert found["x"].tolist() == [[1.5, 2], [2.5, 1]]


def test_every_flag_is_in_some_test(command):
    tests = "".join(file.read_text() for file in (ROOT / "tests").glob("[cp]*/*test*.*[py]"))
    here = Path(__file__).read_text()
    names = (*COMMANDS, "reproduce", "learning-curve")
    helps = "".join(command.run(name, "--help").stdout for name in names)
    flags = set(re.findall(r"^  --([a-z-]+)", helps, re.MULTILINE))
    assert len(flags) > 70
    unused = {flag for flag in flags if not re.search(f"--{flag}(?![a-z-])", tests)}
    assert {flag for flag in unused if f'"{flag.replace("-", "_")}": ' not in here} == set()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("lr", "learning_rate"), ("stesp", "steps"), ("tol", "tolerance"), ("momentun", "momentum")],
)
def test_a_mistyped_name_suggests_the_right_one(command, typed, meant):
    message = command.refusal("train", "--sphere=2", f"--{typed}", 0.1)
    assert f"did you mean --{meant.replace('_', '-')}?" in message
    with pytest.raises(TypeError, match=f"did you mean '{meant}'"):
        tangentia.train(NORMAL, NORMAL, **{typed: 0.1})


def test_python_spells_options_as_keywords():
    assert "`steps` raises it" in repr(tangentia.train(NORMAL, NORMAL, steps=1))
    net = tangentia.Network("two-layer", bias="none")
    assert '`bias="zero"`' in repr(tangentia.forecast_sphere(2, lambda x: x[:, 0] ** 3, net=net))
    with pytest.raises(TypeError, match=re.escape("net=Network(depth=...)")):
        tangentia.forecast(NORMAL, NORMAL, depth=3)


def test_signatures_help_and_stubs_list_every_option():
    stubs = Path(tangentia._core.__file__).parent.glob("_*.pyi")
    declared = {
        node.name: node
        for stub in stubs
        for node in ast.parse(stub.read_text()).body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    }
    for name in COMMANDS:
        function = getattr(tangentia, name)
        parameters = inspect.signature(function).parameters
        arguments = declared[name].args
        assert [one.arg for one in arguments.args + arguments.kwonlyargs] == list(parameters)
        assert arguments.kwarg is None
        assert parameters["threads"].annotation == int | None
        assert "\n    threads: " in function.__doc__
    assert "steps_to_stay: int | None" in ast.unparse(declared["Forecast"])
    assert "steps_to_stay: With momentum" in tangentia.Forecast.__doc__


def test_a_report_keeps_text_as_text(tmp_path):
    labels = np.where(NORMAL[:, 0] > 0, "<script>", "b")
    tangentia.predict(NORMAL, labels).report(tmp_path / "p.html")
    page = (tmp_path / "p.html").read_text()
    assert "<script>" not in page
    assert "&#60;script&#62;" in page
    result = tangentia.forecast(NORMAL, labels, trust=False)
    result.report(tmp_path / "f.html")
    page = (tmp_path / "f.html").read_text()
    assert page.count("<img") == len(result.charts()) == 2
    assert f"<strong>{result.steps_to_tolerance:,}</strong>" in page
    assert f"<p>{result.summary()}</p>" in page
    figures = page[page.index('<div class="row figures">') : page.index("<img")]
    assert figures in result._repr_html_()


def test_a_headline_names_the_last_step_that_was_asked_for():
    result = tangentia.forecast(NORMAL, NORMAL[:, 0] ** 2, steps=10, at=[5, 40], tolerance=0)
    assert "residual of your network after 40 steps" in result._repr_html_()


def test_a_point_at_the_kink_is_named():
    x, y = np.arange(-2.0, 3), [0, 1, -1, 0.5, 0]
    assert "at the origin" in repr(tangentia.forecast(x, y, net="two-layer"))
    assert "at the origin" not in repr(tangentia.forecast(x + 0.5, y, net="two-layer"))


@pytest.mark.parametrize(
    ("source", "header", "passes"),
    [
        ("src/analysis", "linalg/solve.hpp", True),
        ("src/linalg", "analysis/outputs.hpp", False),
        ("src/linalg", "../analysis/outputs.hpp", False),
        ("src/analysis", "tangentia/network.hpp", False),
        ("src/workflow", "io/text.hpp", False),
    ],
)
def test_the_lint_refuses_an_include_that_goes_up(tmp_path, source, header, passes):
    for name in ("linalg/solve.hpp", "analysis/outputs.hpp", "io/text.hpp", "workflow/value.hpp"):
        (tmp_path / "src" / name).parent.mkdir(parents=True)
        (tmp_path / "src" / name).touch()
    (tmp_path / source / "new.cpp").write_text(f'#include "{header}"\n')
    line = [sys.executable, ROOT / "scripts/check-layers", tmp_path]
    done = subprocess.run(line, capture_output=True, text=True)
    assert (done.returncode == 0, header in done.stderr) == (passes, not passes)
