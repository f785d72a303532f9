"""Each check weighs its evidence: it finds the untidy forms of its fault, and spares files that only look like one."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_reads_as, one_model, refusal
from sklearn import model_selection

import reportgen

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
        ("department", ["training", "dev", "test", "legal", "sales"]),
        ("team", ["Training", "Dev"]),
        ("role", ["training", "nurse", "doctor"]),
        ("model", ["Golf", "Polo", "Passat"]),
        ("seed", [0.5, 1.25, 3.0]),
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


@pytest.mark.parametrize(
    "values",
    [
        np.linspace(0.1, 3, 30).round(2),
        [0.5, 1.5, 2.5],
        [1, 2, 4, 8],
        ["alpha", "beta", "barrel", ""],
        [0] * 9 + [1],
        [0, 0, 1],
        [1] * 8 + [2] * 4 + [3, 4],
        [True, False, False],
        range(10**6),
    ],
    ids=lambda values: str(values[-1]),
)
@pytest.mark.parametrize("ids", [{}, {"id": range(600)}])
def test_a_feature_named_fold(values, ids):
    results = read(SCORED.assign(fold=drawn(values), **ids))
    assert_reads_as(results, FRAME, SCORES)
    assert not results.models[0].folds


@pytest.mark.parametrize(
    ("folds", "options"),
    [
        (drawn(5), {}),
        (np.sort(drawn([1] * 8 + [2, 3])), {}),
        (np.array([*"abc"])[np.arange(600) % 3], {}),
        (drawn([0] * 8 + [1, 2]), {"group": "patient"}),
    ],
    ids=["drawn at random", "in blocks", "lettered", "of whole groups"],
)
def test_folds_of_any_splitter(folds, options):
    frame = FRAME.assign(fold=folds, patient=[f"{fold}-{row % 20}" for row, fold in enumerate(folds)] if options else 0)
    assert len(read(frame, **options).models[0].folds) == len(set(folds))


def test_uneven_numbers_named_fold_are_asked_about():
    with refusal("less evenly") as caught:
        read(FRAME.assign(fold=drawn([0, 0, 1, 2])))
    assert caught.value.remedies == ({"fold": "fold"}, {"pool": True})


@pytest.mark.parametrize(
    "column", [{"repeat": lambda f: f.place // 4, "fold": lambda f: f.place % 4}, {"fold": lambda f: f.place}]
)
def test_repeats_that_lack_rows_are_still_repeats(column):
    splits = model_selection.RepeatedKFold(n_splits=4, n_repeats=3, random_state=0).split(FRAME)
    folds = pd.concat(FRAME.iloc[rows].assign(id=rows, place=place) for place, (_, rows) in enumerate(splits))
    kept = folds.assign(**column).drop(columns="place").sample(frac=0.88, random_state=0).reset_index(drop=True)
    with refusal("no row for the id.*--missing"):
        read(kept)
    results = read(kept, missing="drop")
    assert (results.rows, len(results.models[0].folds)) == ((kept.id.value_counts() == 3).sum(), 12)


@pytest.mark.parametrize("sizes", [(60, 60), (90, 30), (17, 23, 31), (12,) * 40])
@pytest.mark.parametrize("is_shuffled", [True, False])
def test_a_stratified_test_set(sizes, is_shuffled):
    cells = [(sex, age, y) for sex in "fm" for age in ("young", "old") for y, n in enumerate(sizes) for _ in range(n)]
    frame = pd.DataFrame(cells, columns=["sex", "age", "y_true"])
    frame["y_pred"] = frame.y_true.where(drawn(5, rows=len(frame)) > 0, drawn(len(sizes), 1, len(frame)))
    assert_reads_as(read(frame.sample(frac=1, random_state=0) if is_shuffled else frame), frame)


@pytest.mark.parametrize("ids", [{}, {"id": range(600)}])
def test_two_events_in_one_second_are_no_copies(ids):
    rows = np.r_[:599, 598]
    times = pd.Timestamp("2026-01-01") + pd.to_timedelta(7 * rows, "s")
    assert read(FRAME.iloc[rows].reset_index(drop=True).assign(time=times.astype(str), **ids)).rows == 600


@pytest.mark.parametrize(
    ("name", "train"), [("split", "train"), ("part", "train"), ("usage", "Training"), ("is_train", True)]
)
def test_training_rows_beside_nulls(name, train):
    both = pd.concat([one_model(1, 2)[0].assign(**{name: train}), FRAME], ignore_index=True)
    both.to_parquet("m.parquet")
    with refusal(f"--where {name}=") as caught:
        read("m.parquet")
    assert_reads_as(read("m.parquet", **caught.value.remedies[0]), FRAME)


def test_shuffled_models_show_where_their_column_is_named_so():
    both = pd.concat([FRAME.assign(variant="a"), OTHER.assign(variant="b")]).sample(frac=1, random_state=0)
    with refusal("--model-column variant"):
        read(both.reset_index(drop=True))


def test_a_key_of_something_else_is_no_id_unless_its_rows_are_alike():
    stores = drawn(40)
    assert_reads_as(read({"a": FRAME.assign(store_id=stores), "b": OTHER.assign(store_id=stores)}), FRAME)
    clustered = FRAME.assign(store_id=stores, y_pred=FRAME.y_true ^ (stores < 10))
    with refusal("--group store_id"):
        read(clustered)


def test_a_model_column_whose_shuffled_shares_nearly_match():
    both = pd.concat([FRAME.assign(model="a"), OTHER[:-5].assign(model="b")]).sample(frac=1, random_state=0)
    with refusal("--model-column model"):
        read(both.reset_index(drop=True))


def test_padding_shows_in_rounded_scores():
    padded = SCORED.round(3).iloc[np.r_[:600, :6]].reset_index(drop=True)
    with refusal("6 rows in all"):
        read(padded)
    assert_reads_as(read(padded, drop_copies=True), FRAME)


@pytest.mark.parametrize("seed", range(5))
def test_the_tags_of_several_texts_are_not_stacked(seed):
    phrases = [["O"], ["O", "O"], ["B-PER", "I-PER", "O"], ["B-LOC", "O"], ["B-LOC", "I-LOC", "O"]]
    tags = np.concatenate([phrases[place] for place in drawn(5, seed)])[:1000]
    answers = np.where(drawn(9, seed + 9, 1000), tags, "O")
    assert read({"genre": np.repeat(["news", "web"], 500), "y_true": tags, "y_pred": answers}).rows == 1000


@pytest.mark.parametrize("name", ["model", "method", "run"])
def test_a_feature_in_blocks_of_unlike_sizes(name):
    results = read(SCORED.assign(**{name: np.repeat([1, 2, 3], [300, 200, 100])}))
    assert_reads_as(results, FRAME, SCORES)
    assert not results.models[0].folds


def test_all_the_sets_that_were_not_trained_on_are_kept():
    both = pd.concat([one_model(1, 2)[0].assign(split="train"), FRAME.assign(split=drawn(["north", "south"]))])
    with refusal("split!=train") as caught:
        read(both.reset_index(drop=True))
    assert_reads_as(read(both.reset_index(drop=True), **caught.value.remedies[0]), FRAME)


def test_rows_with_ids_of_their_own_are_never_dropped_as_copies():
    twice = pd.concat([FRAME, FRAME], ignore_index=True).assign(id=range(1200))
    with refusal("actual labels come 2 times over") as caught:
        read(twice, drop_copies=True)
    assert not caught.value.remedies


def test_the_command_for_repeats_that_lack_a_row():
    runs = pd.concat(FRAME.assign(id=range(600), seed=seed) for seed in range(3))[1:]
    with refusal("no row for the id") as caught:
        read(runs)
    assert_reads_as(read(runs, **caught.value.remedies[0]), FRAME[1:])


def test_words_named_fold_may_be_even_by_chance():
    assert not read(FRAME.assign(fold=np.random.default_rng(0).permutation(["alpha", "beta"] * 300))).models[0].folds
