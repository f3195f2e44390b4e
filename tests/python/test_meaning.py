"""Test data means what the training data meant, and only data changes the answer."""

import csv

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tangentia

X = np.random.default_rng(0).normal(size=(40, 3)).round(3)
FRAME = pd.DataFrame(X, columns=list("abc")).assign(y=(np.sin(X[:, 0]) + X[:, 2]).round(3))


def saved(frame, name, **options):
    frame.to_csv(name, index=False, **options)
    return name


def test_libsvm_keeps_the_training_indices(command, write):
    train = write("a", "1 0:1 1:2", "2 1:1 2:3", "3 0:2 2:1")
    assert_array_equal(
        command.data(train, "--test", write("b", "2 1:5 2:3"))["test_x"], [[0, 5, 3]]
    )
    assert_array_equal(command.data(train, "--test", write("b", "2", "1"))["test_x"], [[0] * 3] * 2)
    wider = (train, "--test", write("b", "2 1:5 7:3"))
    assert_array_equal(command.data(*wider)["test_x"], [[0, 5, 0]])
    assert "such as 7, are left out" in command.notes("predict", *wider)


def test_libsvm_with_another_base_or_format_is_refused(command, write):
    zero, one = write("zero", "1 0:1 1:2", "2 1:1"), write("one", "1 1:1 2:2", "2 2:1")
    assert "count from 1" in command.refusal("predict", zero, "--test", one)
    assert "count from 0" in command.refusal("predict", one, "--test", zero)
    table = write("table", "y,a,b", "1,1,2", "2,0,1")
    assert "libsvm" in command.refusal("predict", table, "--label=y", "--test", one)


@pytest.mark.parametrize(
    ("training", "test", "value"),
    [
        (["m;y", "1.100,5;1", "980,5;2"], ["m;y", "1.200;2"], 1200),
        (["m;y", "1.100,5;1", "980,5;2"], ["m;y", "1,200;2"], 1.2),
        (["m;y", "1.100,5;1", "980,5;2"], ["m;y", *["1.200;2"] * 30], 1200),
        (["m;y", "1100;1,5", "980;2"], ["m;y", "1.200;2"], 1200),
        (["m;y", "1.100,5;1", "980,5;2"], ["m,y", "1.2,2"], 1.2),
        (["m;y", "1.5;1", "980.5;2"], ["m;y", "1.200;2"], 1.2),
        (["m,y", '"1,100.5",1', "980.5,2"], ["m,y", '"1,200",2'], 1200),
    ],
)
def test_marks_follow_the_training_file(command, write, training, test, value):
    found = command.data(write("a", *training), "--test", write("b", *test))
    assert found["test_x"][0, 0] == value


def test_one_column_with_decimal_commas(command, write):
    train = write("a", "m;y", "1,5;1", "2,25;4", "3,5;2")
    assert_allclose(command.predictions(train, "--test", write("b", "m", "1,5", "3,5")), [1, 2])
    points = write("x", "a;b", "0,5;1", "2;1,5", "3;3")
    labels = write("y", "y", "1,5", "2,5", "1.200")
    assert_array_equal(command.data(points, "--labels", labels)["y"].ravel(), [1.5, 2.5, 1200])
    assert "--decimal" in command.refusal("forecast", write("c", "volts", "1,5", "2,25", "3,5"))


@pytest.mark.parametrize("rows", [2, 30])
def test_a_point_before_three_digits_is_ambiguous_beside_semicolons(command, write, rows):
    table = write("a", "m;y", *(f"1.2{i:02};{i}" for i in range(rows)))
    assert "'1.200' may have decimals or thousands" in command.refusal("forecast", table)
    assert command.data(table, "--decimal=comma")["x"][0, 0] == 1200
    commas = write("b", "m;y", "0,5;1", "2;3")
    assert "--decimal" in command.refusal("predict", commas, "--test", write("c", "m,y", "1.200,1"))


def test_categories_follow_the_training_file(command, write):
    train = write("a", *(f"{['5more', '2', '3', '4'][i % 4]},{i % 5}" for i in range(24)))
    found = command.data(train, "--test", write("b", "4,1", "2,1"))
    assert len(found["x"]) == 24
    assert_array_equal(found["test_x"], [[0, 0, 1, 0], [1, 0, 0, 0]])
    colours = write("c", "red,1", "blue,2", "red,1", "green,5")
    assert_allclose(command.predictions(colours, "--test", write("d", "green", "red")), [5, 1])


def test_named_labels_follow_the_training_labels(command, write):
    points = write("x", "a", "1", "2")
    labels = ("--labels", write("y", "u,v", "1,2", "3,4"))
    test = ("--test", points, "--test-labels", write("t", "v,u", "2,1", "4,3"))
    assert_array_equal(command.data(points, *labels, *test)["test_y"], [[1, 2], [3, 4]])


def test_data_frames_are_matched_by_name():
    x, y = FRAME[list("abc")], FRAME[["y", "a"]]
    mixed = FRAME[list("cyab")].assign(remark="text")
    assert_array_equal(tangentia.kernel(x, mixed), tangentia.kernel(X, X))
    assert_array_equal(tangentia.scale(mixed, like=x), tangentia.scale(X))
    assert tangentia.predict(x, y, mixed).predictions == pytest.approx(y.to_numpy())
    for function in (tangentia.forecast, tangentia.train):
        result = function(x, y, test_x=mixed, test_y=mixed, steps=3, at=[3])
        assert_allclose(result.test_curve["residual"], result.curve["residual"], atol=1e-3)
    with pytest.raises(ValueError, match="column named 'b'"):
        tangentia.predict(x, y, x.rename(columns={"b": "d"}))


@pytest.mark.parametrize(
    "values",
    [
        (0.3, 0.1 + 0.2),
        (0, 0.1 + 0.2 - 0.3),
        np.sin(np.pi * np.arange(1, 9)),
        (1, 0.99999994),
        (1, float(np.nextafter(np.float32(1), 0))),
    ],
)
def test_a_column_constant_up_to_rounding_is_constant(command, values):
    column = np.resize(values, len(X))
    assert not tangentia.scale(np.c_[X, column])[:, 3].any()
    plain = command.answer("forecast", saved(FRAME, "a"))
    wider = command.answer("forecast", saved(FRAME.assign(d=column), "b"), "--label=y")
    assert wider["curve"] == plain["curve"]
    assert "1 feature is left out" in str(wider["notes"])


@pytest.mark.parametrize("values", [(1e15, 1e15 + 1), (1.6e-19, 3.2e-19), (1.7e9 + 0.1, 1.7e9)])
def test_small_differences_are_data(values):
    assert abs(tangentia.scale(np.resize(values, 40))) == pytest.approx(1)


@pytest.mark.parametrize("name", ["Id", "index", "PassengerId", "row_id", "No."])
def test_row_numbers_are_no_feature(command, name):
    numbered = FRAME.copy()
    numbered.insert(1, name, np.random.default_rng(1).permutation(400)[:40])
    assert_array_equal(command.data(saved(numbered, "a"))["x"], X)
    assert command.data("a", "--features", f"a,{name}")["x"].shape[1] == 2
    with pytest.raises(ValueError, match="numbers the rows"):
        tangentia.forecast(numbered, FRAME.y)


def test_other_whole_numbers_are_features(command):
    table = FRAME.assign(lipid=range(40), shop_id=np.arange(40) % 7)
    assert command.data(saved(table, "a"), "--label=y")["x"].shape[1] == 5


def test_unnamed_row_numbers_are_settled_or_refused(command):
    FRAME.to_csv("counted", header=False)
    assert "--ignore 1" in command.refusal("forecast", "counted")
    assert "numbers the rows" in command.refusal("forecast", saved(FRAME.assign(id=range(40)), "b"))
    FRAME[list("abc")].to_csv("indexed")
    bare = saved(FRAME, "bare", header=False)
    assert_allclose(command.predictions(bare, "--test", "indexed"), FRAME.y, atol=1e-9)


@pytest.mark.parametrize("header", [["id", "y"], False])
def test_row_numbers_are_no_target(command, header):
    np.save("x.npy", X)
    labels = saved(FRAME[["y"]].reset_index(), "y", header=header)
    assert_array_equal(command.data("x.npy", "--labels", labels)["y"].ravel(), FRAME.y)


def test_labels_in_another_order_are_refused(command):
    table = FRAME.assign(id=range(40))
    files = (saved(table[["id", "a"]], "x"), "--labels", saved(table[["id", "y"]][::-1], "y"))
    assert "another order" in command.refusal("forecast", *files)


def test_few_whole_labels_get_a_note(command):
    grades = np.arange(40) % 3
    assert "--classes makes" in command.notes("forecast", saved(FRAME.assign(y=grades), "a"))
    assert "--classes" not in command.notes("forecast", saved(FRAME, "a"))
    assert "classes=True" in repr(tangentia.predict(X, grades, X))


@pytest.mark.parametrize("labels", [["p", "q"], [1, 2]])
def test_one_class_is_refused(command, labels):
    table = saved(FRAME.assign(y=np.repeat(labels, 20)), "a")
    assert "--limit" in command.refusal("forecast", table, "--limit=20", "--scale=none")
    with pytest.raises(ValueError, match="one class"):
        tangentia.forecast(X, labels[:1] * 40, classes=True)


def test_predictions_keep_their_rows(command, write):
    train = write("a", "a,y", "1,1", "NA,0", "2,4", "3,9", "4,16", "5,25")
    test = write("b", "a,y", "1,1", "NA,4", ",", "3,9")
    done = command.run("predict", train, "--test", test, "--drop-missing", "--csv")
    assert [row["row"] for row in csv.DictReader(done.stdout.splitlines())] == ["1", "4"]
    assert "Dropped 1 of 6" in done.stderr
    assert command.answer("predict", train, "--drop-missing")["rows"] == [1, 3, 4, 5, 6]
    held = command.run("predict", train, "--drop-missing", "--holdout=0.6", "--csv").stdout
    for row in csv.DictReader(held.splitlines()):
        assert float(row["target"]) == pytest.approx([1, 0, 4, 9, 16, 25][int(row["row"]) - 1])


def test_a_test_column_is_not_taken_for_row_numbers(command, write):
    train = write("a", *(f"{i},{i % 3},{i * i}" for i in range(2, 9)))
    test = write("b", "a,store_id,y", "2,2,4", "3,0,9")
    assert "give both files names" in command.refusal("predict", train, "--test", test)


def test_labels_with_other_numbers_are_refused(command):
    labels = saved(FRAME[["y"]].assign(id=range(2, 42)), "y")
    points = saved(FRAME[["a"]].assign(id=range(1, 41)), "x")
    assert "other numbers" in command.refusal("forecast", points, "--labels", labels)
