"""The export of mistakes."""

import csv
from pathlib import Path

from helpers import refusal, write

import reportgen


def exported(*files, **options):
    reportgen.compare(list(files), errors="errors.csv", **options)
    return list(csv.DictReader(Path("errors.csv").read_text(encoding="utf-8-sig").splitlines()))


def test_errors_lists_the_most_confident_mistakes_first():
    a = write("id,y_true,y_score\np,1,.4\nq,0,.99\nr,1,.9\ns,0,.1\nt,1,.2\n", "a.csv")
    b = write("id,y_true,y_score\nt,1,.3\ns,0,.7\nr,1,.8\nq,0,.3\np,1,.9\n", "b.csv")
    rows = exported(a, b)
    assert [row["id"] for row in rows] == ["q", "t", "s", "p"]
    assert rows[1] == {
        "id": "t",
        "actual": "1",
        "models_wrong": "2",
        "a_predicted": "0",
        "a_score": "0.2",
        "b_predicted": "0",
        "b_score": "0.3",
    }


def test_errors_keeps_formulas_as_text_and_numbers_rows_as_the_file_does():
    text = "y_true,y_pred\nNA,a\na,a\n-1,-1\n-1,=1+1\n@b,+c\n@b,@b\n"
    rows = exported("=model=" + write(text), missing="drop")
    assert [list(row.values()) for row in rows] == [["4", "-1", "1", "'=1+1"], ["5", "'@b", "1", "'+c"]]
    assert list(rows[0])[-1] == "'=model_predicted"


def test_errors_lists_each_case_once_with_every_run_and_the_steadiest_mistake_first():
    text = "id,seed,y_true,y_score\np,1,1,.01\nq,1,0,.6\nr,1,1,.9\ns,1,0,.1\np,2,1,.8\nq,2,0,.7\nr,2,1,.9\ns,2,0,.2\n"
    rows = exported(write(text))
    assert [(row["id"], row["models_wrong"], row["m_runs_wrong"]) for row in rows] == [("q", "1", "2"), ("p", "1", "1")]
    assert [rows[1][f"m_run{run}_{what}"] for run in (1, 2) for what in ("predicted", "score")] == [
        "0",
        "0.01",
        "1",
        "0.8",
    ]


def test_errors_carries_the_sliced_and_named_columns_as_the_file_has_them():
    rows = [f"r{row},{row % 2},{row + 20},2026-01-0{row % 2 + 1},=cmd {row},{row}" for row in range(20)]
    truth = write("id,y_true,age,day,Text,models_wrong\n" + "\n".join(rows), "truth.csv")
    answers = [f"r{row},{'' if row == 0 else (row + (row in (3, 8))) % 2},n{row}" for row in reversed(range(20))]
    file = write("id,y_pred,note\n" + "\n".join(answers))
    options = {"by": "age", "each": "day", "require": "accuracy>0", "missing": "drop", "truth": truth}
    first, second = exported(file, errors_with=["text", "note", "id", "models_wrong"], **options)
    assert list(first.items())[4:] == [
        *[("age", "23"), ("day", "2026-01-02"), ("Text", "'=cmd 3"), ("note", "n3"), ("models_wrong_in_file", "3")]
    ]
    assert (first["id"], second["id"], second["note"]) == ("r3", "r8", "n8")


def test_a_column_to_carry_needs_the_export_and_must_exist():
    file = write("y_true,y_pred,text\n0,0,a\n1,0,b\n")
    with refusal("Name a file for that with --errors"):
        reportgen.compare(file, errors_with="text")
    with refusal("no column 'txt' for --errors-with. Did you mean 'text'"):
        exported(file, errors_with="txt")


def test_errors_puts_what_the_candidates_broke_first():
    text = "id,y_true,old,good,poor\np,a,b,b,b\nq,a,b,a,b\nr,b,b,b,a\ns,b,b,a,b\nt,a,b,a,a\nu,a,a,a,a\nv,b,b,b,b\n"
    rows = exported(write(text), predicted=["old", "good"], baseline="old")
    assert [(row["id"], row["change"]) for row in rows] == [
        ("s", "broken"), ("q", "fixed"), ("t", "fixed"), ("p", "both wrong")
    ]  # fmt: skip
    rows = exported(write(text), predicted=["old", "poor", "good"], baseline="old")
    assert [(row["id"], row["good_change"], row["poor_change"]) for row in rows[:2]] == [
        ("s", "broken", "both right"), ("r", "both right", "broken")
    ]  # fmt: skip
