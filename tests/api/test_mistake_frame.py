"""`Report.mistakes`: the user's own frame, looked up with its index, must give the rows that are wrong."""

import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import refusal

import reportgen


@pytest.fixture
def df():
    rng = np.random.default_rng(0)
    truth = rng.choice(["a", "b", "c"], 90)
    old, new = (np.where(rng.random(90) < 0.7, truth, rng.choice(["a", "b", "c"], 90)) for _ in range(2))
    columns = {"id": rng.permutation(90) + 500, "y_true": truth, "old": old, "new": new}
    columns |= {"region": rng.choice(["n", "s"], 90), "text": [f"case {row}" for row in range(90)]}
    return pd.DataFrame(columns, rng.permutation(90) * 2)


def of_model(df, name, *columns):
    return df[["id", "y_true", *columns]].assign(y_pred=df[name])


def assert_finds(df, mistakes, among=None):
    among = df if among is None else among
    assert sorted(mistakes.index) == sorted(among.query("old != y_true or new != y_true").index)
    looked_up = df.loc[mistakes.index]
    assert list(looked_up.y_true) == list(mistakes.actual)
    assert list(looked_up.new) == list(mistakes.new_predicted)
    assert "text" not in mistakes or list(looked_up.text) == list(mistakes.text)


@pytest.mark.parametrize(
    "relabel", [list, lambda index: [f"k{n}" for n in index], lambda index: [index % 3, index]], ids=["int", "str", "2"]
)
def test_the_index_is_that_of_the_truth(df, relabel):
    df.index = relabel(df.index)
    report = reportgen.compare({"old": df.old.to_numpy(), "new": list(df.new)}, truth=df.y_true, baseline="old")
    assert_finds(df, mistakes := report.mistakes())
    broken = df.query("old == y_true != new").index
    assert set(mistakes.index[: len(broken)]) == set(broken) == set(mistakes.query("change == 'broken'").index)


def test_arrays_take_the_index_of_a_series_among_the_options(df):
    arrays = {"old": df.old.to_numpy(), "new": df.new.to_numpy()}
    assert_finds(df, reportgen.compare(arrays, truth=df.y_true.to_numpy(), examples=df.text).mistakes())


def test_filtered_and_dropped_rows_do_not_shift_the_index(df):
    df.loc[df.index[::7], "y_true"] = None
    df.loc[df.index[::11], "new"] = None
    report = reportgen.compare(df, predicted=["old", "new"], where={"region": "s"}, missing="drop", examples="text")
    assert_finds(df, report.mistakes(), df.dropna().query("region == 's'"))


def test_frames_joined_on_ids_lend_the_first_index_or_the_one_asked_for(df):
    other = df.sample(frac=1, random_state=1).reset_index(drop=True)
    report = reportgen.compare({"old": of_model(df, "old"), "new": of_model(other, "new", "text")}, examples="text")
    assert_finds(df, report.mistakes())
    assert_finds(other, report.mistakes(index_of="new"))
    assert list(report.mistakes().id) == list(df.id[report.mistakes().index])
    with refusal("no model 'nwe'"):
        report.mistakes(index_of="nwe")


def test_a_frame_that_lacks_cases_lends_no_index(df):
    some = {"old": of_model(df[5:], "old", "text"), "new": of_model(df, "new", "text")}
    report = reportgen.compare(some, missing="wrong", examples="text")
    assert list(df.text[report.mistakes().index]) == list(report.mistakes().text)
    with refusal("old lacks some"):
        report.mistakes(index_of="old")
    some["new"] = some["new"][:-5]
    mistakes = reportgen.compare(some, missing="wrong", examples="text").mistakes()
    assert list(df.set_index("id").text[mistakes.index]) == list(mistakes.text)


def test_stacked_models_and_folds_keep_their_labels(df):
    stacked = pd.concat([of_model(df, name, "text").assign(model=name) for name in ("old", "new")])
    assert_finds(df, reportgen.compare(stacked, model_column="model", examples="text").mistakes())
    folds = {name: [of_model(df[start::3], name, "text") for start in range(3)] for name in ("old", "new")}
    assert_finds(df, reportgen.compare(folds, examples="text").mistakes())


def test_a_file_gives_positions_and_the_rows_of_the_csv(df):
    df.to_csv("m.csv", index=False)
    report = reportgen.compare("m.csv", predicted=["old", "new"], baseline="old", where="region=n", errors="e.csv")
    read = pd.read_csv("m.csv")
    assert_finds(read, report.mistakes(), read.query("region == 'n'"))
    pd.testing.assert_frame_equal(report.mistakes().reset_index(drop=True), pd.read_csv("e.csv"), check_dtype=False)


def test_an_index_that_repeats_is_pointed_out(df):
    report = reportgen.compare(df.set_axis(np.arange(90) // 2), predicted=["old", "new"])
    with pytest.warns(UserWarning, match="reset_index") as caught:
        report.mistakes()
    assert caught[0].filename == __file__


def test_a_perfect_model_has_an_empty_frame(df):
    mistakes = reportgen.compare(of_model(df, "y_true", "text"), examples="text").mistakes()
    assert mistakes.empty
    assert {"actual", "text"} <= set(mistakes)


def test_scores_that_are_overwritten_later_do_not_change_the_mistakes():
    scores = np.array([0.9, 0.2, 0.3, 0.6, 0.8, 0.1])
    report = reportgen.compare({"y_true": np.array([1, 0, 1, 0, 1, 0]), "y_score": scores})
    scores[:] = 0
    assert list(report.mistakes().model_score) == [0.3, 0.6]


def test_rows_are_never_saved(df):
    report = reportgen.compare(df, predicted=["old", "new"])
    before = report.to_dict()
    report.mistakes()
    report.save("r.json")
    assert report.to_dict() == before
    for reopened in (reportgen.load("r.json"), pickle.loads(pickle.dumps(report))):
        with refusal("does not keep its rows"):
            reopened.mistakes()
