"""A column that is named for a person and repeats is the group by default."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_alike, figures, refusal

import reportgen
from reportgen.options import ReadingOptions
from reportgen.reading.formats.sources import list_sources
from reportgen.reading.read import read

PATIENTS = np.repeat(np.arange(40), 6)


def visits(seed=0, one_label_each=False, **columns):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, 2, 40)[PATIENTS] if one_label_each else rng.integers(0, 2, len(PATIENTS))
    skill = {name: rng.normal(0.8, 0.7, 40)[PATIENTS] for name in ("pred_a", "pred_b")}
    answers = {name: np.where(rng.normal(size=len(truth)) < value, truth, 1 - truth) for name, value in skill.items()}
    return pd.DataFrame({**columns, "y_true": truth, **answers})


def with_ids(**columns):
    return visits(id=np.arange(len(PATIENTS)), **columns)


def groups(data, **options):
    return reportgen.compare(data, **options).results.groups


def read_frame(frame, **options):
    return read(list_sources(frame, None), ReadingOptions(**options))


@pytest.mark.parametrize("has_ids", [False, True])
@pytest.mark.parametrize("one_label_each", [False, True])
@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize("column", ["patient_id", "speaker"])
def test_the_default_gives_the_figures_of_the_option(column, is_shuffled, one_label_each, has_ids):
    frame = visits(0, one_label_each, **{column: [f"p{code}" for code in PATIENTS]})
    frame = frame.assign(id=frame.index) if has_ids else frame
    frame = frame.sample(frac=1, random_state=0, ignore_index=True) if is_shuffled else frame
    by_default = reportgen.compare(frame)
    assert by_default.results.groups == 40
    assert_alike(figures(by_default), figures(reportgen.compare(frame, group=column)))
    assert groups(frame, pool=True) is None


@pytest.mark.parametrize(
    "column", ["PatientID", "patient_nbr", "USUBJID", "subject", "id_user", "meta.customer_id", "User Name"]
)
def test_names_of_people(column):
    grouping = read_frame(with_ids(**{column: PATIENTS})).grouping
    assert (grouping.column, grouping.is_default) == (column, True)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("patient_age", PATIENTS),
        ("new_user", PATIENTS),
        ("patient_id", np.arange(240)),
        ("patient_id", np.zeros(240, int)),
        ("patient_id", np.where(np.arange(240) % 3, np.arange(240).astype(str), "NA")),
        ("patient_id", np.full(240, np.nan)),
        ("patient_id", np.full(240, "")),
        ("speaker", np.array(["agent", "caller"])[PATIENTS % 2]),
        ("subject", np.array(["law", "art", "math", "logic", "high school biology", "history"])[PATIENTS % 6]),
        ("user", PATIENTS / 7),
        ("user", [[code] for code in PATIENTS]),
    ],
)
def test_what_is_no_group(column, values):
    assert groups(with_ids(**{column: values})) is None


def test_people_who_are_the_classes_are_no_group():
    frame = pd.DataFrame({"id": range(240), "speaker_id": PATIENTS % 8, "y_true": PATIENTS % 8 + 1})
    assert groups(frame.assign(y_pred=np.where(frame.id % 7, frame.y_true, 1))) is None


def test_two_people_with_ids_are_two_groups_and_patients_come_before_users():
    assert groups(with_ids(patient_id=PATIENTS % 2)) == 2
    assert groups(with_ids(user_id=PATIENTS % 7, patient_id=PATIENTS)) == 40
    assert groups(with_ids(user_id=PATIENTS % 7, patient_id=np.arange(240))) == 7


@pytest.mark.parametrize("has_ids", [False, True])
def test_a_row_with_no_person_is_a_group_of_its_own(has_ids):
    frame = (with_ids if has_ids else visits)(patient_id=np.where(PATIENTS < 2, np.nan, PATIENTS))
    assert groups(frame) == 38 + 12
    with refusal("needs a group for every row"):
        groups(frame, group="patient_id")


def two_files(frame):
    return {name: frame.drop(columns=other) for name, other in (("a", "pred_b"), ("b", "pred_a"))}


def test_files_that_differ_in_the_column_are_grouped_as_the_first_that_has_it():
    files = two_files(with_ids(patient_id=PATIENTS))
    assert groups(files | {"b": files["b"].assign(patient_id=[f"x{code // 2}" for code in PATIENTS])}) == 40
    assert groups(files | {"a": files["a"].drop(columns="patient_id")}) == 40


def test_files_with_no_other_id_must_list_the_people_in_one_order():
    frame = visits(patient_id=PATIENTS)
    truth, answers = frame[["patient_id", "y_true"]], frame[["patient_id", "pred_a"]]
    assert groups({"a": answers}, truth=truth) == 40
    with refusal("the person is not the same.*--id"):
        groups({"a": answers[::-1].reset_index(drop=True)}, truth=truth)


def one_row_each(seed):
    frame = visits(patient_id=np.arange(240))
    return frame[["patient_id", "y_true"]].assign(y_pred=np.where(np.arange(240) % (5 + seed), frame.y_true, 0))


@pytest.mark.parametrize("column", ["net", "seed"])
def test_the_id_of_stacked_models_or_runs_is_no_group(column):
    stacked = pd.concat([one_row_each(seed).assign(**{column: seed}) for seed in range(3)], ignore_index=True)
    results = reportgen.compare(stacked, model_column="net" if column == "net" else None).results
    assert (results.rows, results.groups) == (240, None)


def test_repeats_that_are_not_a_persons_cases_are_still_refused():
    first, second = one_row_each(0), one_row_each(1)
    interleaved = pd.concat([first.assign(net="x"), second.assign(net="y")]).sort_index(kind="stable")
    by_class = pd.concat([first.assign(y_pred=code, score=0.3 + code / 3) for code in (0, 1)]).sort_index(kind="stable")
    for frame, words in (
        (pd.concat([first, second]), "occurs more than once"),
        (interleaved, "--model-column net"),
        (pd.concat([first[:100], first[:3], first[100:]]), "--drop-copies"),
        (by_class, "a row for every class"),
    ):
        with refusal(words):
            groups(frame.reset_index(drop=True))


@pytest.mark.parametrize("one_label_each", [False, True])
def test_runs_of_people_with_several_rows(one_label_each):
    frame = visits(0, one_label_each, patient_id=PATIENTS)
    runs = pd.concat([frame.assign(seed=0), frame.assign(seed=1, pred_a=frame.pred_b)], ignore_index=True)
    results = reportgen.compare(runs).results
    assert (results.rows, results.groups, len(results.models[0].runs)) == (240, 40, 2)


@pytest.mark.parametrize("has_ids", [False, True])
@pytest.mark.parametrize("one_label_each", [False, True])
def test_a_person_in_several_folds_is_a_fact_and_no_refusal(one_label_each, has_ids):
    frame = visits(0, one_label_each, patient_id=PATIENTS)
    frame = frame.assign(id=frame.index) if has_ids else frame
    for fold, spans in ((PATIENTS % 5, False), (np.random.default_rng(0).permutation(240) % 5, True)):
        assert read_frame(frame.assign(fold=fold)).groups_span_folds == spans
        results = reportgen.compare(frame.assign(fold=fold)).results
        assert (results.groups, results.cross_validation.folds) == (40, 5)


def test_repeats_without_ids_are_lined_up_by_person():
    frame, rng = visits(patient_id=PATIENTS), np.random.default_rng(0)
    repeats = [frame.assign(repeat=repeat, fold=rng.permutation(40)[PATIENTS] % 5) for repeat in range(3)]
    by_fold = pd.concat([repeat.sort_values("fold") for repeat in repeats])
    without_ids = by_fold.reset_index(drop=True)
    assert not read_frame(without_ids).groups_span_folds
    found, wanted = (reportgen.compare(table).results for table in (without_ids, by_fold.reset_index(names="id")))
    for model, other in zip(found.models, wanted.models, strict=True):
        assert model.metrics["accuracy"].low == pytest.approx(other.metrics["accuracy"].low)


def test_slices_of_one_person_are_shown_and_judged_by_their_rows():
    frame = with_ids(speaker=[f"s{code // 8}" for code in PATIENTS])
    frame = frame.assign(pred_a=np.where(frame.speaker == "s0", 1 - frame.y_true, frame.y_true))
    grouped, pooled = (reportgen.compare(frame, by="speaker", pool=pool).results for pool in (False, True))
    assert grouped.groups == 5 and len(grouped.slices) == 5 and grouped.slices == pooled.slices
    assert grouped.gaps == pooled.gaps and any(gap.sides for gap in grouped.gaps)


def test_tags_are_grouped_too():
    tags = np.array(["a;b", "b", "a;c", "c"])
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 4, 240)
    answers = np.where(rng.random(240) < 0.8, truth, 0)
    assert (
        groups(pd.DataFrame({"user_id": PATIENTS, "y_true": tags[truth], "y_pred": tags[answers]}), multi_label=True)
        == 40
    )
