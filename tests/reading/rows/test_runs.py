"""Training runs and folds, however they are saved. What is made of them is tested with the analysis."""

import numpy as np
import pandas as pd
import pytest
from helpers import as_csv, refusal, write
from sklearn import model_selection

import reportgen
from reportgen.options import ReadingOptions, parse_options
from reportgen.reading.formats.sources import list_sources
from reportgen.reading.read import read

RNG = np.random.default_rng(0)
TRUTH = (RNG.random(120) < 0.4) * 1
ANSWERS = np.where(RNG.random((3, 120)) < 0.8, TRUTH, 1 - TRUTH)
RUNS = [pd.DataFrame({"id": np.arange(120) * 7, "y_true": TRUTH, "y_pred": own}) for own in ANSWERS]
SPLITS = [
    test
    for _, test in model_selection.RepeatedStratifiedKFold(n_splits=4, n_repeats=3, random_state=0).split(TRUTH, TRUTH)
]
FOLDS = [RUNS[place // 4].iloc[test].assign(repeat=place // 4, fold=place % 4) for place, test in enumerate(SPLITS)]
SEEDS = pd.concat([own.assign(seed=seed) for seed, own in zip((1, 20, 300), RUNS, strict=True)], ignore_index=True)
REPEATED = pd.concat(FOLDS, ignore_index=True)


def sample_of(sources, **options):
    (sample,) = read(list_sources(sources, options.get("truth")), parse_options(ReadingOptions, options)).samples
    return sample


def matrices(sample, name=None):
    """For each run, and within it each fold: its confusion matrix, in an order that names cannot change."""
    runs = [run for run in sample.runs if name in (None, run.name)]
    folds = np.zeros((len(runs), len(sample.actual)), int) if sample.folds is None else sample.folds
    cells = [2 * sample.actual + run.labels for run in runs]
    return [
        sorted(np.bincount(own[f == fold], minlength=4).tolist() for fold in set(f))
        for own, f in zip(cells, folds, strict=True)
    ]


def counts(frame):
    return np.bincount(2 * frame.y_true + frame.y_pred, minlength=4).tolist()


def files(frames, pattern):
    return [write(as_csv(frame), pattern.format(place)) for place, frame in enumerate(frames)]


AS_RUNS = {
    "a column": lambda: (SEEDS.sample(frac=1, random_state=0).reset_index(drop=True), {}),
    "no ids": lambda: (SEEDS.drop(columns="id"), {}),
    "an id for each row": lambda: (SEEDS.assign(id=range(360)), {}),
    "an index that restarts": lambda: (SEEDS.drop(columns="id").set_axis([*range(120)] * 3), {}),
    "case by case": lambda: (SEEDS.sort_values(["id", "seed"], ignore_index=True).rename(columns={"id": "image"}), {}),
    "sorted by class": lambda: (
        SEEDS.sort_values(["seed", "y_true"], kind="stable", ignore_index=True).drop(columns="id"),
        {},
    ),
    "another name": lambda: (SEEDS.rename(columns={"seed": "try"}), {"run": "try"}),
    "named as folds": lambda: (SEEDS.rename(columns={"seed": "fold"}), {}),
    "named as folds, no ids": lambda: (SEEDS.rename(columns={"seed": "fold"}).drop(columns="id"), {}),
    "a truth file": lambda: (SEEDS.drop(columns="y_true"), {"truth": RUNS[0][["id", "y_true"]][::-1]}),
    "files": lambda: ([f"a={file}" for file in files(RUNS, "{}.csv")], {}),
    "a pattern": lambda: (files(RUNS, "seed {}/out.csv") and "a=seed*/out.csv", {}),
    "frames": lambda: ({"a": RUNS}, {}),
    "several formats": lambda: ({"a": [RUNS[0], write(as_csv(RUNS[1])), write(RUNS[2].to_parquet(), "p.parquet")]}, {}),
    "files of answers alone": lambda: ({"a": files((own[["y_pred"]] for own in RUNS), "{}.csv")}, {"truth": TRUTH}),
}


@pytest.mark.parametrize("form", AS_RUNS)
def test_parts_that_hold_the_same_cases_are_runs(form):
    sources, options = AS_RUNS[form]()
    sample = sample_of(sources, **options)
    assert sample.folds is None and len({run.name for run in sample.runs}) == 1
    assert matrices(sample) == [[counts(own)] for own in RUNS]
    assert np.count_nonzero(sample.runs[0].labels != sample.runs[1].labels) == np.count_nonzero(
        ANSWERS[0] != ANSWERS[1]
    )


def test_run_counts_may_differ_and_models_may_be_stacked_or_side_by_side():
    stacked = pd.concat([SEEDS.assign(model="a"), SEEDS[120:].assign(model="b")], ignore_index=True)
    assert [run.name for run in sample_of(stacked, model_column="model").runs] == list("aaabb")
    wide = sample_of(SEEDS.rename(columns={"y_pred": "pred_a"}).assign(pred_b=SEEDS.y_true))
    assert [run.name for run in wide.runs] == list("aaabbb") and matrices(wide, "a") == [[counts(own)] for own in RUNS]
    with refusal("--model-column kind"):
        sample_of(stacked.rename(columns={"model": "kind"}))


def test_a_run_that_lacks_a_case_is_a_gap_like_any_other():
    with refusal(r"run 2 of 3\): there is no row for the id '0'.*--missing"):
        sample_of(SEEDS.drop(120))
    assert len(sample_of(SEEDS.drop(120), missing="drop").actual) == 119


def test_a_seed_for_each_answer_divides_nothing():
    assert len(sample_of(RUNS[0].assign(seed=RNG.integers(0, 10**9, 120))).runs) == 1


def as_caret(frame):
    names = "Fold" + (frame.fold + 1).astype(str) + ".Rep" + (frame.repeat + 1).astype(str)
    own = {"pred": frame.y_pred, "obs": frame.y_true, "rowIndex": frame.id, "Resample": names}
    return pd.DataFrame(own).sample(frac=1, random_state=0).reset_index(drop=True)


def as_tidymodels(frame):
    own = {"id": "Repeat" + frame.repeat.astype(str), "id2": "Fold" + frame.fold.astype(str), ".row": frame.id}
    return pd.DataFrame(own | {".pred_class": frame.y_pred, "Class": frame.y_true})


AS_FOLDS = {
    "two columns": lambda f: (f, {}),
    "numbered on through the repeats": lambda f: (f.assign(fold=f.repeat * 4 + f.fold).drop(columns="repeat"), {}),
    "the test index": lambda f: (f.set_index("id").rename_axis(None), {}),
    "no ids": lambda f: (f.drop(columns="id"), {}),
    "other names": lambda f: (
        f.rename(columns={"fold": "outer", "repeat": "round"}),
        {"fold": "outer", "run": "round"},
    ),
    "caret": lambda f: (as_caret(f), {}),
    "tidymodels": lambda f: (as_tidymodels(f), {}),
    "a file for each fold": lambda f: (
        {"a": files((own.drop(columns="fold") for _, own in f.groupby(["repeat", "fold"])), "{}.csv")},
        {},
    ),
}


@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize("form", AS_FOLDS)
def test_disjoint_parts_are_folds(form, repeats):
    sources, options = AS_FOLDS[form](REPEATED[: 120 * repeats])
    sample = sample_of(sources, **options)
    assert sample.folds.shape == (repeats, 120)
    assert matrices(sample) == [sorted(map(counts, FOLDS[4 * r : 4 * r + 4])) for r in range(repeats)]


def test_stratified_folds_that_are_sorted_by_class_are_no_runs():
    frame = pd.DataFrame({"fold": np.arange(200) // 40, "y_true": np.arange(200) % 40 // 25}).assign(
        y_pred=lambda f: f.y_true
    )
    for own in (frame, frame.set_axis([*range(40)] * 5)):
        assert sample_of(own).folds.tolist() == [frame.fold.tolist()]


def test_folds_may_come_from_any_file_under_any_names_and_pool_leaves_them():
    once = REPEATED[:120].drop(columns="repeat")
    renamed, plain = once.assign(fold=9 - once.fold)[::-1], once.drop(columns="fold")
    for sources, truth in (
        ({"a": once, "b": renamed}, None),
        ({"a": plain, "b": once}, None),
        ({"a": plain}, once[["id", "fold", "y_true"]]),
    ):
        assert matrices(sample_of(sources, truth=truth), "a") == [sorted(map(counts, FOLDS[:4]))]
    assert sample_of(once, pool=True).folds is None
    shards = sample_of({"a": files([RUNS[0][:50], RUNS[0][50:]], "rank{}.csv")}, pool=True)
    assert shards.folds is None and matrices(shards) == [[counts(RUNS[0])]]


BOOTSTRAP = pd.concat(
    [RUNS[0].sample(45, random_state=seed).assign(Resample=f"Resample{seed}") for seed in range(5)], ignore_index=True
)


@pytest.mark.parametrize(
    ("sources", "options", "words"),
    [
        (BOOTSTRAP, {}, "bootstrap resamples or random splits.*--where Resample=Resample0"),
        (BOOTSTRAP.drop(columns="id"), {}, "bootstrap"),
        (BOOTSTRAP.drop(columns="id").rename(columns={"Resample": "seed"}), {}, "add an id column"),
        ({"a": REPEATED[:120], "b": REPEATED[120:240]}, {}, "b has other folds than a"),
        ({"a": REPEATED[:120], "b": REPEATED[:120].replace({"fold": {1: 0}})}, {}, "b has other folds than a"),
        ({"a": REPEATED, "b": REPEATED[:120]}, {}, "a has 3 repeats and b has 1 repeat"),
        (SEEDS.assign(n=2), {"count": "n"}, "counts cannot be divided"),
        (SEEDS, {"by": "seed"}, "--run seed.*--pool"),
        (SEEDS, {"by": "seed", "run": "seed"}, "cannot slice"),
        (SEEDS, {"pool": True, "run": "seed"}, "cannot go with"),
        (SEEDS.replace({"seed": {20: None}}), {}, "row 121.*every row needs its run or fold"),
        ({"a": [RUNS[0], RUNS[1].assign(y_score=0.5)]}, {}, "lacks the column 'y_score'"),
        ({"a": [RUNS[0].assign(proba=TRUTH * 0.9), RUNS[1].assign(proba=TRUTH * 90)]}, {"score_means": 1}, "to 100"),
        (REPEATED.drop(columns="id").assign(site=1), {"by": "site"}, "'site' needs to know which rows"),
        (REPEATED.drop(columns="id"), {"errors": "e.csv"}, "--errors needs to know which rows"),
        (["a=x.csv", "a=x.csv"], {}, "same file twice"),
    ],
)
def test_what_no_method_fits_is_refused(sources, options, words):
    with refusal(words):
        reportgen.compare(sources, **options)


def test_a_fault_in_one_of_several_files_names_that_file():
    files([RUNS[0], RUNS[1].replace({"y_pred": {1: None}})], "r{}.csv")
    with refusal(r"^r1\.csv, line \d+: there is no prediction"):
        sample_of("a=r*.csv")
