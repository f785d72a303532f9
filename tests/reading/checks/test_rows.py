"""Every line is part of exactly one case, and no case is there twice."""

import csv

import numpy as np
import pandas as pd
import pytest
from helpers import as_csv, assert_reads_as, compare_text, one_model, refusal, values, write

import reportgen

FRAME, SCORES = one_model(classes=2, rows=700)


@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize("quotes", [[0, 3], [5], [2, 650], [640, 650], [690], list(range(0, 700, 9))])
@pytest.mark.parametrize("place", [0, 2])
def test_a_bare_quote_swallows_no_row(delimiter, quotes, place):
    rows = [[str(y), str(answer)] for y, answer in FRAME.to_numpy()]
    for row, cells in enumerate(rows):
        cells.insert(place, '"' if row in quotes else "word")
    header = ["y_true", "y_pred"]
    header.insert(place, "token")
    assert_reads_as(compare_text("".join(delimiter.join(cells) + "\n" for cells in [header, *rows])), FRAME)


@pytest.mark.parametrize("text", ["Dear all,\nwell, no", "a,b\nc,d\ne,f", 'say "hi"\n\n"bye"', "x" * 200_000 + "\n,,"])
def test_text_of_several_lines_is_one_value(text):
    limit = csv.field_size_limit()
    for frame in (FRAME.assign(text=text)[:40], FRAME.assign(text=text)[["y_true", "text", "y_pred"]][:40]):
        assert_reads_as(compare_text(as_csv(frame)), FRAME[:40])
    assert csv.field_size_limit() == limit == 131_072


def test_rows_that_a_quote_swallows_are_refused_where_no_quoting_fits():
    text = 'token,y_true,y_pred\n",",0,0\n",1,1\nword,0,1\n",0,0\n'
    with refusal("line 3.*quote"):
        compare_text(text)


def test_punctuation_is_a_label():
    tags = [",", ".", ":", '"', "''", "``", "|", ";", "NN", "-LRB-"]
    results = compare_text("gold\tpred\n" + "".join(f"{tag}\t{tag}\n\t\n" for tag in tags) + ",\t.\n")
    assert sorted(results.classes) == sorted(tags) and values(results)["accuracy"] == pytest.approx(10 / 11)


PADDED = {
    "by id": lambda f: f.assign(id=np.arange(len(f))),
    "by file name": lambda f: f.assign(filename=[f"{row}.png" for row in range(len(f))]),
    "by text": lambda f: f.assign(review=[f"review {row}" for row in range(len(f))]),
    "by scores": lambda f: f.assign(y_score=SCORES[: len(f), 1]),
}


@pytest.mark.parametrize("rows", [100, 700])
@pytest.mark.parametrize("copies", [[0], [0, 1, 2], [-1, -1]], ids=["one", "wrapped", "last again"])
@pytest.mark.parametrize("told", PADDED)
def test_a_padded_last_batch(told, copies, rows):
    frame = PADDED[told](FRAME[:rows])
    text = as_csv(pd.concat([frame, frame.iloc[copies]]))
    with refusal(f"line {rows + 2}: it repeats an earlier row.*--drop-copies"):
        compare_text(text)
    results = compare_text(text, drop_copies=True)
    assert_reads_as(results, FRAME[:rows])
    assert any(fact.subject == "Copies" for fact in results.reading)


def test_a_long_padding_shows_in_the_labels_alone():
    with refusal("--drop-copies"):
        reportgen.compare(pd.concat([FRAME, FRAME[:60]], ignore_index=True))


def test_copies_whose_scores_differ_by_batch_noise_and_that_lie_anywhere():
    frame = FRAME.assign(id=range(700), y_score=SCORES[:, 1])
    padded = pd.concat([frame[:300], frame[:2].assign(y_score=lambda f: f.y_score * (1 + 1e-6)), frame[300:]])
    results = reportgen.compare({"a": padded, "b": frame}, drop_copies=True).results
    assert_reads_as(results, FRAME, SCORES)


def test_an_id_that_repeats_with_other_values_is_no_copy():
    frame = FRAME.assign(id=range(700))
    with refusal("occurs more than once, with other values"):
        reportgen.compare(pd.concat([frame, frame[:1].assign(y_pred=1 - frame.y_pred[0])]), drop_copies=True)


def test_mistakes_keep_their_row_numbers_when_rows_are_left_out():
    file = write("split,y_true,y_pred\ntrain,1,0\ntest,1,1\ntest,0,1\ntrain,0,1\ntest,1,0\n")
    reportgen.compare(file, where="split=test", errors="e.csv")
    assert pd.read_csv("e.csv").row.tolist() == [3, 5]


def test_count_tables_must_count_the_same_cases_once_rows_are_dropped():
    a = {"actual": [1, 1, 0], "predicted": ["1", "0", "0"], "n": [80, 20, 90]}
    with refusal("different test sets"):
        reportgen.compare({"a": a, "b": a | {"predicted": ["1", "", "0"]}}, count="n", missing="drop")


def test_a_file_that_was_appended_to_itself():
    text = as_csv(pd.concat([FRAME, FRAME]))
    with refusal("2 times over.*--drop-copies"):
        compare_text(text)
    assert_reads_as(compare_text(text, drop_copies=True), FRAME)


@pytest.mark.parametrize("name", ["Freq", "Stück"])
def test_a_table_of_counts_is_not_taken_for_four_cases(name):
    text = as_csv(FRAME.value_counts().rename(name).reset_index())
    with refusal(f"--count '?{name}"):
        compare_text(text)
    assert_reads_as(compare_text(text, count=name), FRAME)


def test_a_row_for_each_class_is_not_taken_for_a_subjects_rows():
    long = {"id": np.repeat(range(700), 2), "y_true": np.repeat(FRAME.y_true, 2), "pred": [0, 1] * 700}
    with refusal("a row for every class.*Pivot"):
        reportgen.compare(long | {"prob": SCORES.ravel()}, score_means="confidence")
