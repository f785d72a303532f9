"""Each check weighs its evidence: it finds the untidy forms of its fault, and spares files that only look like one."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_reads_as, one_model, refusal
from sklearn import model_selection

import reportgen
from reportgen.reading.checks.likeness import _unmatched

FRAME, SCORES = one_model(classes=2, rows=600)
SCORED = FRAME.assign(proba=SCORES[:, 1])
OTHER = FRAME.assign(y_pred=np.where(np.arange(600) % 5, FRAME.y_pred, 1 - FRAME.y_true))


def drawn(values, seed=0, rows=600):
    return np.random.default_rng(seed).choice(values, rows)


def read(source, **options):
    return reportgen.compare(source, **options).results


def test_a_map_for_one_model_does_not_spoil_the_other():
    models = {"a": FRAME, "b": OTHER.assign(y_pred=1 - OTHER.y_pred)}
    with refusal(r"b is no better than guessing.*the others' coding \(0=1,1=0\)"):
        read(models)
    with refusal("recodes every model, and leaves a clearly worse"):
        read(models, answer_map="0=1,1=0")
    assert_reads_as(read(models, answer_map="0=0"), FRAME)


def test_a_score_for_the_other_class_in_one_model_does_not_spoil_the_other():
    good = SCORED.drop(columns="y_pred")
    turned = good.assign(proba=1 - good.proba)
    with refusal("name its column 'score_0'"):
        read({"a": good, "b": turned})
    with refusal("recodes every model, and leaves a clearly worse"):
        read({"a": good, "b": turned}, score_means="0")
    assert_reads_as(read({"a": good, "b": turned.rename(columns={"proba": "score_0"})}), FRAME, SCORES, model=1)


def test_constant_baselines_are_models():
    assert len(read(FRAME.rename(columns={"y_pred": "pred_new"}).assign(pred_never=0, pred_always=1)).models) == 3


@pytest.mark.parametrize(
    ("cases", "name"),
    [
        (FRAME.assign(region=drawn([*"NSEW"])), "n"),
        (SCORED.drop(columns="y_pred").round(1), "count"),
        (SCORED.round(2).assign(region=drawn([*"NS"])), "n"),
        (one_model(classes=6, rows=300)[0], "f0_"),
        (FRAME[:20], "n"),
    ],
)
def test_counts_by_any_keys(cases, name):
    counts = cases.value_counts().reset_index(name=name)
    with refusal(f"--count {name}"):
        read(counts)
    assert read(counts, count=name).rows == len(cases)


@pytest.mark.parametrize("name", ["n", "Stück"])
def test_counts_in_several_files_are_not_taken_for_ids(name):
    tables = {model: own.value_counts().reset_index(name=name) for model, own in (("a", FRAME), ("b", OTHER))}
    with refusal(f"--count '?{name}"):
        read(tables)
    assert_reads_as(read(tables, count=name), FRAME)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("repeat", [0] * 9 + [1]),
        ("repeat", [0, 1]),
        ("rep", ["Ann", "Bob", "Cy"]),
        ("run", range(101, 108)),
        ("count", [1, 2, 3, 15]),
        ("department", ["Sales", "Dev", "Training"]),
        ("env", ["dev", "test", "prod"]),
        ("topic", ["train tickets", "blood test", "weather"]),
    ],
)
@pytest.mark.parametrize("ids", [{}, {"id": range(600)}])
def test_a_feature_is_only_a_feature(name, values, ids):
    results = read(SCORED.assign(**{name: drawn(values)}, **ids))
    assert_reads_as(results, FRAME, SCORES)
    assert not results.models[0].folds


@pytest.mark.parametrize("seed", range(8))
def test_features_that_balance_the_classes_by_chance(seed):
    frame = pd.DataFrame({"y_true": np.arange(40) % 2, "y_pred": np.arange(40) % 2}).sample(frac=1, random_state=seed)
    features = {f"f{place}": drawn([0, 1], 20 * seed + place, 40) for place in range(20)}
    assert read(frame.assign(**features)).rows == 40


@pytest.mark.parametrize("ids", [{"id": range(300)}, {"filename": [f"f{row}.wav" for row in range(300)]}])
def test_a_balanced_design_with_ids(ids):
    truth = np.tile(np.repeat([0, 1], 50), 3)
    assert read({"y_true": truth, "y_pred": truth, "site": np.repeat([*"abc"], 100)} | ids).rows == 300


@pytest.mark.parametrize(
    "kept", [np.delete(np.arange(600), 5), np.arange(400), np.flatnonzero(drawn([0] + [1] * 11))], ids=len
)
def test_stacked_models_that_lack_rows(kept):
    with refusal("--model-column engine"):
        read(pd.concat([FRAME.assign(engine="a"), OTHER.iloc[kept].assign(engine="b")], ignore_index=True))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("order", [np.asarray, np.sort])
def test_sites_in_blocks_are_not_stacked(seed, order):
    truth = np.concatenate([order(drawn([0, 0, 1], seed + rows, rows)) for rows in (150, 171)])
    assert read({"y_true": truth, "y_pred": truth, "site": ["a"] * 150 + ["b"] * 171}).rows == 321


@pytest.mark.parametrize("seed", range(5))
def test_unmatched_rows_against_the_textbook_table(seed):
    short, long = drawn(3, seed, 40), drawn(3, seed + 9, 45)
    table = np.zeros((41, 46), int)
    for i, j in np.ndindex(40, 45):
        table[i + 1, j + 1] = max(table[i, j + 1], table[i + 1, j], table[i, j] + (short[i] == long[j]))
    assert _unmatched(short, long) == 40 - table[-1, -1]


def test_an_array_of_another_length_is_left_alone():
    assert_reads_as(read({**FRAME.to_dict("list"), "names": ["cat", "dog"], "kinds": ["x", "y", "z"] * 30}), FRAME)


@pytest.mark.parametrize(
    ("name", "train", "test"),
    [
        ("is_train", "yes", "no"),
        ("is_test", "N", "Y"),
        ("holdout", "0", "1"),
        ("is_training_img", "1", "0"),
        ("split", "tr", "te"),
        ("split", "trainval", "test"),
        ("cohort", "derivation", "external"),
        ("Usage", "Training", "PublicTest"),
    ],
)
def test_training_rows_under_other_words(name, train, test):
    both = pd.concat([one_model(1, 2)[0].assign(**{name: train}), FRAME.assign(**{name: test})], ignore_index=True)
    with refusal(f"--where {name}={test}"):
        read(both)
    assert_reads_as(read(both, where={name: test}), FRAME)


@pytest.mark.parametrize(
    "rows",
    [np.r_[:200, :600], np.r_[:600, :400], np.r_[:30, :250, :600], np.r_[:600, :2].reshape(-1, 7).T.ravel()],
    ids=["restart", "long padding", "two restarts", "shards"],
)
def test_copies_with_no_id(rows):
    copied = SCORED.iloc[rows].reset_index(drop=True)
    with refusal(f"{len(rows) - 600} rows in all.*--drop-copies"):
        read(copied)
    assert_reads_as(read(copied, drop_copies=True), FRAME, SCORES)


def test_a_run_that_stopped_halfway():
    runs = pd.concat(FRAME.assign(id=range(600), seed=seed)[: 600 if seed else 300] for seed in range(3))
    with refusal("--missing drop"):
        read(runs)
    assert_reads_as(read(runs, missing="drop"), FRAME[:300])


@pytest.mark.parametrize("ids", ["id", "test_index", None])
def test_repeats_under_an_unknown_name(ids):
    splits = model_selection.RepeatedStratifiedKFold(n_splits=4, n_repeats=3, random_state=0).split(FRAME, FRAME.y_true)
    folds = pd.concat(
        FRAME.iloc[rows].assign(fold=place % 4, lap=place // 4, **({ids: rows} if ids else {}))
        for place, (_, rows) in enumerate(splits)
    ).reset_index(drop=True)
    with refusal("--run lap"):
        read(folds)
    assert read(folds, run="lap").rows == 600
