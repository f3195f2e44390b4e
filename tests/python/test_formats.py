"""Files as other programs write them."""

import gzip
import wave
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

X = np.random.default_rng(0).normal(size=(12, 2, 2))
Y = np.random.default_rng(1).normal(size=12)
PIXELS = np.random.default_rng(2).integers(256, size=(16, 24, 4), dtype=np.uint8)


@pytest.mark.parametrize("codes", [["2", "3", "4", "5more"], ["2", "4", "more"], ["1", "2", "3+"]])
def test_codes_among_numbers_are_categories(command, write, codes):
    table = write("a", "doors,y", *(f"{codes[i % len(codes)]},{i}" for i in range(24)))
    assert_array_equal(command.data(table)["x"][: len(codes)], np.eye(len(codes)))


@pytest.mark.parametrize(
    "slips", [["3o"], ["-", "-"], ["unknown", "unknown"], ["a", "a"], ["#DIV/0!"] * 2, ["None"] * 9]
)
def test_rare_words_among_numbers_are_refused(command, write, slips):
    cells = [*(str(i % 3) for i in range(24)), *slips]
    table = write("a", "a,y", *(f"{cell},{i}" for i, cell in enumerate(cells)))
    assert "is not a number" in command.refusal("forecast", table)


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m", "%F", "%F %R", "%FT%T", "%FT%T.%fZ", "%F %T+02:00", "%FT%R-0530", "%F %T UTC"],
)
def test_iso_dates_are_days(command, write, spelling):
    times = pd.date_range("1969-11-30 01:02:03.25", periods=40, freq="1000h").strftime(spelling)
    table = write("a", "when,level", *(f"{time},{np.sin(i)}" for i, time in enumerate(times)))
    days = (pd.to_datetime(times, utc=True) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    assert_allclose(command.data(table)["x"].ravel(), days, rtol=0, atol=1e-9)
    assert "has numbers" in command.refusal("predict", table, "--test", write("b", "44000,1"))


@pytest.mark.parametrize("prefix", ["{},7,2020-01-01 ", "{}\t", "{} 7 "])
def test_a_last_cell_may_hold_a_colon(command, write, prefix):
    table = write("a", *(f"{prefix.format(i % 7)}10:{i:02}" for i in range(30)))
    assert_allclose(np.diff(command.data(table, "--label=1")["x"][:, -1]), 1 / 1440, rtol=1e-6)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(command, save):
    save("one.npz", X.reshape(12, 4))
    save("two.npz", X=X, y=Y)
    save("named.npz", images=X, sizes=Y, other=Y[:3])
    for files in (
        ["two.npz"],
        ["one.npz", "--labels", "two.npz"],
        ["named.npz", "--features=images", "--label=sizes"],
    ):
        found = command.data(*files)
        assert_array_equal(found["x"], X.reshape(12, 4))
        assert_array_equal(found["y"].ravel(), Y)
    assert "'images', 'sizes', 'other'; name one" in command.refusal("forecast", "named.npz")
    unequal = ("named.npz", "--features=images", "--label=other")
    assert "has 3" in command.refusal("forecast", *unequal)

    save("split.npz", x_train=X[:8], y_train=Y[:8], x_test=X[8:], y_test=Y[8:])
    assert_array_equal(command.data("split.npz", "--test=split.npz")["test_y"].ravel(), Y[8:])
    save("open.npz", x_train=X[:6], y_train=Y[:6], x_test=X[6:])
    assert "rmse" not in command.answer("predict", "open.npz", "--test=open.npz")
    save("own.npz", train_x=X[:8], train_y=Y[:8], test_x=X[8:], test_y=Y[8:])
    named = ("own.npz", "--features=train_x", "--label=train_y", "--test=own.npz")
    assert_array_equal(command.data(*named)["test_y"].ravel(), Y[8:])
    content = bytearray(Path("two.npz").read_bytes())
    content[300] ^= 1
    Path("two.npz").write_bytes(content)
    assert "damaged" in command.refusal("forecast", "two.npz", "--limit=5")


def test_other_formats_are_named(command, write):
    write("ARFF", "% by hand", "", "@RELATION r", "@attribute a numeric", "@data", "1", "2")
    Path("Parquet").write_bytes(b"PAR1\x15\x04\x15\x00PAR1")
    with zipfile.ZipFile("Excel", "w") as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
    with wave.open("WAV", "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(20))
    scipy.io.savemat("MAT", {"x": Y}, appendmat=False)
    for name in ("ARFF", "Parquet", "Excel", "WAV", "MAT"):
        Path(name).rename("file")
        message = command.refusal("forecast", "file")
        assert name in message
        assert "csv" in message.lower() or "npy" in message


def test_gzip_members_join_and_other_bytes_are_refused(command):
    first, second = b"a,y\n1,2\n3,5\n", b"4,1\n"
    Path("a").write_bytes(gzip.compress(first) + gzip.compress(second) + bytes(9))
    assert len(command.data("a")["x"]) == 3
    for rest in (second, b"\n", b"\x1f"):
        Path("a").write_bytes(gzip.compress(first) + rest)
        assert "damaged" in command.refusal("forecast", "a")


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        *((mode, "a.png") for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")),
        *((mode, "a.jpg") for mode in ("L", "RGB", "CMYK")),
    ],
)
def test_images_have_pillows_values(command, mode, name):
    deep = mode == "I;16"
    image = Image.fromarray(PIXELS.view(np.uint16)[..., 0] if deep else PIXELS)
    (image if deep else image.convert(mode)).save(name)
    stored = Image.open(name)
    plain = stored if deep else stored.convert("L" if mode in ("1", "L", "LA") else "RGB")
    expected = np.asarray(plain)[::2, ::2].reshape(96, -1) / (65535 if deep else 255)
    # JPEG decoders may round differently, by a level or two.
    assert_allclose(command.data(name)["y"], expected, atol=2 / 255 if name == "a.jpg" else 1e-15)


def test_damaged_images_are_refused(command):
    image = Image.fromarray(PIXELS[..., :3])
    image.save("a.png", compress_level=0)
    image.save("a.jpg")
    content = bytearray(Path("a.png").read_bytes())
    content[500] ^= 0xFF
    for damaged in (content, Path("a.jpg").read_bytes()[:-60]):
        Path("b").write_bytes(damaged)
        assert "damaged" in command.refusal("forecast", "b")


@pytest.mark.parametrize("formula", ["sin(theta)*0,5", "max(x1,x2)+1,25*x1"])
def test_a_decimal_comma_is_not_two_outputs(command, formula):
    assert "decimals" in command.refusal("forecast", "--sphere=2", "--target", formula)
    assert command.data("--sphere=2", "--target=min(1,2)*x1, 5")["y"].shape[1] == 2


@pytest.mark.parametrize(
    "flags",
    [
        "predict --target=x1 --out=a.png",
        "kernel --out=a.csv",
        "spectrum --out=a.npy.gz",
        "spectrum --csv=a.xlsx",
        "spectrum --report=a.pdf",
        "sweep --frequencies=2 --checkpoint=a.npy",
    ],
)
def test_a_name_must_fit_the_content(command, flags):
    assert "end its name in" in command.refusal(*flags.split(), "--sphere=2", "--samples=20")
    assert not list(Path().iterdir())


def test_ratios_and_libsvm_entries_are_no_times(command, write):
    ratios = write("a", "r,y", *(f"{['16:9', '16:10', '1:20'][i % 3]},{i}" for i in range(12)))
    assert command.data(ratios)["x"].shape[1] == 3
    sparse = write("b", "0 10:10 12:30", "1 10:15 11:20")
    assert command.data(sparse, "--test", write("c", "1 10:20"))["test_x"][0, 9] == 20
    dates = write("d", "t,y", "2020-01-01 10:30,1", "2020-01-02 10:30,2")
    assert "times of day" in command.refusal("predict", dates, "--test", write("e", "t", "10:30"))
