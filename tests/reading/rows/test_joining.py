"""Lining up the rows of several files, and rows that some lack."""

import pandas as pd
import pytest
from helpers import assert_reads_as, compare_text, one_model, refusal, values, write

import reportgen


def two_files(a, b, **options):
    return reportgen.compare([write(a, "a.csv"), write(b, "b.csv")], **options).results


FULL = "id,y_true,y_pred,y_score\np,1,1,.9\nq,0,0,.2\nr,1,1,.8\ns,0,1,.6\n"


@pytest.mark.parametrize("gap", ["", "s,0,,\n", "s,0,NA,?\n"])
def test_missing_rows(gap):
    partial = "id,y_true,y_pred,y_score\nr,1,1,.7\n" + gap + "q,0,0,.1\np,1,1,.8\n"
    with refusal(r"b\.csv.*--missing"):
        two_files(FULL, partial)
    dropped, wrong = two_files(FULL, partial, missing="drop"), two_files(partial, FULL, missing="wrong")
    assert dropped.rows == 3 and values(dropped)["accuracy"] == 1 and "1 of 4 cases" in dropped.notes[0]
    assert wrong.models[0].matrix.counts == [[1, 0, 1], [0, 2, 0]]
    assert [values(wrong, model)["auc"] for model in (0, 1)] == [None, 1]


def test_missing_truth_is_never_counted_as_wrong():
    with refusal(r"line 3.*no actual label"):
        compare_text("y_true,y_pred\n1,1\nNA,0\n0,0", missing="wrong")


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (FULL.replace("q,0", "q,1"), r"b\.csv, line 3.*actual label"),
        ("id,y_true,y_pred\nw,1,1\nx,0,0\ny,1,1\nz,0,0\n", "shares no id"),
        ("y_true,y_pred\n1,1\n0,0\n", "2 rows"),
    ],
)
def test_different_test_sets_are_refused(other, words):
    with refusal(words):
        two_files(FULL, other)


def test_files_sorted_by_their_own_score_are_refused_and_sorted_truth_gets_a_note():
    with refusal("sorted by score"):
        two_files("y_true,y_score\n1,.9\n1,.8\n0,.6\n0,.1", "y_true,y_score\n1,.7\n1,.4\n0,.3\n0,.2")
    assert "sorted by class" in two_files(*["y_true,y_pred\n1,1\n1,0\n0,0"] * 2).notes[0]


@pytest.mark.parametrize(
    ("first", "second", "truth", "discordant"),
    [
        ([0, 1, 2, 3], [1, 2, 3, 4], [1, 0, 1, 0], 2),
        ([7, 3, 9, 5], [0, 1, 2, 3], [1, 0, 1, 0], 2),
        ([0, 1, 2, 3], [2, 1, 0, 3], [1, 0, 1, 0], 2),
        ([7, 3, 9, 5], [9, 3, 7, 5], [1, 0, 1, 0], 0),
        ([0, 1, 2, 3], [1, 2, 0, 3], [0, 1, 1, 0], 0),
    ],
)
def test_an_index_is_a_position_unless_it_was_kept_as_an_id(first, second, truth, discordant):
    a = pd.DataFrame({"y_true": [1, 0, 1, 0], "y_pred": [1, 0, 0, 0]}, first)
    b = pd.DataFrame({"y_true": truth, "y_pred": [0, 0, 1, 0]}, second)
    (swap,) = two_files(a.to_csv(), b.to_csv()).disagreements
    assert swap.only_a + swap.only_b == discordant


SOLUTION = "id,Survived,n\n1,1,5\n2,0,5\n3,1,5\n4,0,5\n"


@pytest.mark.parametrize(
    ("solution", "submission", "options"),
    [
        (SOLUTION, "id,y_pred\n2,0\n1,1\n4,0\n3,0", {"count": "n"}),
        (SOLUTION, "id,y_pred\n2,0\n1,1\n4,0\n3,0", {"by": "id", "actual": "Survived", "count": "n"}),
        (SOLUTION, "id,y_pred\n2,0\n1,1\n4,0\n3,0", {"group": "id", "actual": "Survived"}),
        (SOLUTION, "id,Survived,score\n1,1,.9\n2,0,.95\n3,0,.7\n4,0,.8", {}),
        ("Moved\nFalse\nFalse\nTrue\nFalse", "Moved\nFalse\nFalse\nTrue\nTrue", {}),
        ("name,Survived\nP001,1\nP002,0\nP003,1\nP004,0", "name,Survived\nP002,0\nP001,0\nP003,1\nP004,0", {}),
        (",y_true\n17,1\n4,0\n9,1\n2,1", ",y_pred\n0,0\n1,0\n2,1\n3,1", {}),
        (",y_true\n3,1\n0,0\n1,1\n2,1", ",y_pred\n0,0\n1,0\n2,1\n3,1", {}),
        ("filename,label\na,1\nb,0\nc,1\nd,0", "img,prediction\nb,0\na,1\nd,0\nc,0", {}),
        (",label,customer\n0,1,a\n1,0,b\n2,1,c\n3,0,d", ",customer,pred\n0,b,0\n1,a,1\n2,d,0\n3,c,0", {}),
    ],
)
def test_every_row_meets_its_own_truth(solution, submission, options):
    assert values(compare_text(submission, truth=write(solution, "solution.csv"), **options))["accuracy"] == 0.75


def test_series_are_matched_on_their_index():
    truth = pd.Series([1, 0, 1, 0], list("abcd"))
    assert values(reportgen.compare({"m": truth[::-1]}, truth=truth).results)["accuracy"] == 1


@pytest.mark.parametrize(
    ("solution", "submission", "words"),
    [("1\n0\n1\n", "1\n0\n0\n", "--no-header"), (",y_true\n0,1\n1,0\n2,1", ",y_pred\n1,0\n0,1\n2,1", "--id index")],
)
def test_a_submission_that_could_be_read_two_ways_is_refused(solution, submission, words):
    with refusal(words):
        compare_text(submission, truth=write(solution, "solution.csv"))


CURRENT = one_model(classes=2, rows=400)[0].assign(id=range(400))


def test_a_truth_file_corrects_a_few_stale_labels_and_says_how_many():
    stale = CURRENT.assign(y_true=[*(1 - CURRENT.y_true[:2]), "old name", *CURRENT.y_true[3:]])
    with refusal("disagree on 3 of 400 rows.*--truth"):
        reportgen.compare({"base": stale, "new": CURRENT})
    results = reportgen.compare({"base": stale[::-1], "new": CURRENT}, truth=CURRENT[["id", "y_true"]]).results
    assert results.classes == ["0", "1"] and "corrects 3 labels in the file of base" in results.notes[0]
    assert_reads_as(results, CURRENT)


@pytest.mark.parametrize("positives", [200, 8])
def test_ids_that_mean_other_cases_are_no_stale_labels(positives):
    truth = CURRENT[["id"]].assign(y_true=(CURRENT.id < positives) * 1)
    with refusal("same test set.*remove the labels"):
        reportgen.compare(truth.assign(id=truth.id.to_numpy()[::-1], y_pred=0), truth=truth)
    with refusal("only in another order"):
        reportgen.compare(CURRENT[["y_true", "y_pred"]], truth=[1 - CURRENT.y_true[0], *CURRENT.y_true[1:]])


def test_a_case_that_the_truth_file_lacks_is_no_longer_in_the_test_set():
    results = reportgen.compare(CURRENT, truth=CURRENT[["id", "y_true"]][50:], missing="drop").results
    assert_reads_as(results, CURRENT[50:])


def test_counting_newer_cases_as_wrong_is_not_offered():
    with refusal("no row for the id '340'.*--missing drop") as caught:
        reportgen.compare({"base": CURRENT[:340], "new": CURRENT})
    assert "wrong" not in str(caught.value)
    with refusal("--missing wrong"):
        reportgen.compare({"base": CURRENT.replace({"y_pred": {0: None}}), "new": CURRENT})
