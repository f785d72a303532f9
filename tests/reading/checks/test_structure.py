"""The rows are one model's answers on one test set, or something says how they divide."""

import numpy as np
import pandas as pd
import pytest
from helpers import as_csv, assert_reads_as, compare_text, one_model, refusal, write

import reportgen

FRAME, _ = one_model(rows=200)
OTHER = FRAME.assign(y_pred=np.where(np.arange(200) % 5, FRAME.y_pred, FRAME.y_true))
TRAINING = one_model(seed=1, rows=600)[0]


@pytest.mark.parametrize(
    ("column", "train", "test"),
    [
        ("split", "train", "test"),
        ("Teil", "Training set", "Test set"),
        ("source", "cifar_train", "cifar_test"),
        ("subset", "train", "ood"),
        ("phase", "val", "test"),
        ("is_train", "True", "False"),
        ("is_valid", "0", "1"),
        ("fold", "train", "dev"),
    ],
)
@pytest.mark.parametrize(
    "store", [lambda f: write(as_csv(f)), lambda f: write(f.to_parquet(), "m.parquet"), lambda f: f]
)
def test_training_rows_are_not_pooled_with_test_rows(column, train, test, store):
    source = store(pd.concat([TRAINING.assign(**{column: train}), FRAME.assign(**{column: test})], ignore_index=True))
    with refusal(f"(?i)column '{column}'.*--where '?{column}={test}"):
        reportgen.compare(source)
    assert_reads_as(reportgen.compare(source, where={column: test}).results, FRAME)
    assert reportgen.compare(source, pool=True).results.rows == 800


def test_slicing_by_the_split_does_not_excuse_training_rows():
    both = pd.concat([TRAINING.assign(split="train"), FRAME.assign(split="test")], ignore_index=True)
    with refusal("--where split=test"):
        reportgen.compare(both, by="split")
    assert len(reportgen.compare(both.replace("train", "val"), by="split").results.slices) == 2
    with refusal("--fold split.*--where"):
        reportgen.compare(both.assign(split=(both.split == "test") * 1))


def test_a_word_such_as_train_may_only_describe_the_cases():
    assert_reads_as(reportgen.compare(FRAME.assign(vehicle=["train"] * 150 + ["bus"] * 50)).results, FRAME)


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_file_that_lacks_the_column_follows_the_truth_file(has_ids):
    whole = pd.concat([TRAINING.assign(split="train"), FRAME.assign(split="test")], ignore_index=True)
    whole = whole.assign(id=[f"c{row}" for row in range(800)]) if has_ids else whole
    truth, answers = whole.drop(columns="y_pred"), whole.drop(columns=["y_true", "split"])
    for own in (answers.sample(frac=1, random_state=0) if has_ids else answers, answers[600:]):
        files = write(as_csv(own)), write(as_csv(truth), "truth.csv")
        assert_reads_as(reportgen.compare(files[0], truth=files[1], where="split=test").results, FRAME)
    if has_ids:
        assert_reads_as(reportgen.compare(files[0], truth=files[1], missing="drop").results, FRAME)


def test_where_takes_alternatives_and_names_what_there_is():
    frame = FRAME.assign(site=np.arange(200) // 60, arm=list("xxxy") * 50).rename(columns={"arm": "side"})
    kept = frame[frame.site.isin([0, 2]) & (frame.side == "x")]
    assert_reads_as(reportgen.compare(frame, where=["site=0", "site=2.0", "side=X"]).results, kept)
    for where, words in [("site=9", "never holds '9'.*'0', '1'"), ("sight=1", "Did you mean 'site'"), ("site", "look")]:
        with refusal(words):
            reportgen.compare(frame, where=where)
    with refusal("line 4: there is no prediction"):
        compare_text("g,y_true,y_pred\nb,1,1\na,0,0\na,1,\n", where="g=a")


def stacked(how):
    a, b = FRAME.assign(lr=0.1), OTHER.assign(lr=0.01)
    both = pd.concat([a, b])
    return {
        "in blocks": both,
        "case by case": both.sort_index(kind="stable"),
        "each sorted by class": both.sort_values(["lr", "y_true"], ascending=[False, True]),
        "each shuffled": pd.concat([a.sample(frac=1, random_state=1), b.sample(frac=1, random_state=2)]),
        "all shuffled": both.sample(frac=1, random_state=0),
        "one lacks a row": pd.concat([a, b.drop(150)]),
        "by their text": pd.concat([a, b.sample(frac=0.9, random_state=0)]).assign(
            text=lambda f: "q" + f.index.astype(str)
        ),
        "an id for each row": both.assign(uuid=[f"u{row}" for row in range(400)]),
        "with ids": both.assign(id=both.index),
    }[how].reset_index(drop=True)


WAYS = ["in blocks", "case by case", "each sorted by class", "one lacks a row"]


@pytest.mark.parametrize("how", [*WAYS, "by their text", "an id for each row", "with ids"])
def test_stacked_models_are_noticed_under_any_name(how):
    frame = stacked(how).assign(sex=np.random.default_rng(0).integers(0, 2, len(stacked(how))))
    with refusal("column 'lr'.*--model-column lr"):
        compare_text(as_csv(frame))


@pytest.mark.parametrize("how", WAYS)
def test_or_with_no_column_at_all(how):
    frame = stacked(how).drop(columns="lr")
    with refusal("2 times over.*--pool"):
        reportgen.compare(frame)
    assert reportgen.compare(frame, pool=True).results.rows == len(frame)


def test_a_grid_of_settings_needs_both_its_columns(run):
    parts = [own.assign(id=range(200), depth=depth, lr=lr) for depth in (2, 4) for lr, own in ((1, FRAME), (3, OTHER))]
    file = write(as_csv(pd.concat(parts)))
    assert "--where depth=2 --model-column lr" in run("compare", file).stderr
    assert_reads_as(reportgen.compare(file, where="depth=2", model_column="lr").results, OTHER, model=1)


def test_translations_of_one_test_set_may_be_sliced():
    frame = stacked("in blocks").rename(columns={"lr": "language"})
    assert len(reportgen.compare(frame, by="language").results.slices) == 2


@pytest.mark.parametrize("seed", range(60))
def test_an_ordinary_test_set_is_not_taken_for_a_stack_nor_for_miscoded(seed):
    rng = np.random.default_rng(seed)
    rows, classes = int(rng.choice([40, 100, 600, 3000])), int(rng.choice([2, 2, 5, 20]))
    truth = [
        rng.integers(0, classes, rows),
        np.arange(rows) % classes,
        np.arange(rows) * classes // rows,
        (np.arange(rows) % 20 == 0) * 1,
    ][seed % 4]
    answers = np.where(rng.random(rows) < rng.choice([0, 0.6, 1]), truth, rng.choice(truth, rows))
    text = [f"case {row}" for row in range(rows)]
    frame = pd.DataFrame({"text": text, "y_true": truth, "y_pred": answers, "site": rng.permutation(rows) % 2})
    assert compare_text(as_csv(frame)).rows == rows
