import numpy as np
import pandas as pd
import pytest
from helpers import ANIMALS, as_csv, assert_reads_as, compare_text, one_model, refusal

FRAME, _ = one_model(rows=600)
NAMED = pd.DataFrame(ANIMALS[FRAME], columns=FRAME.columns)
MANY = pd.DataFrame({"y_true": np.random.default_rng(0).permutation(600) % 150}).eval("y_pred = y_true")


def with_marks(frame, mark):
    return as_csv(pd.concat([frame, frame[100:160].assign(y_true=mark)]))


@pytest.mark.parametrize(
    ("frame", "mark"),
    [
        *((FRAME, mark) for mark in ("\\N", "None", "skipped")),
        *((NAMED, mark) for mark in ("UNK", "<unk>", "#VALUE!", "#DIV/0!", "??", "not_labeled")),
        (MANY, "255"),
    ],
)
def test_a_mark_is_no_class(frame, mark):
    with refusal("--missing drop"):
        compare_text(with_marks(frame, mark))
    assert_reads_as(compare_text(with_marks(frame, mark), missing="drop"), frame)


@pytest.mark.parametrize(("frame", "label"), [(FRAME, "3+"), (NAMED, "None")])
def test_a_class_that_is_never_answered_is_still_a_class(frame, label):
    assert label in compare_text(with_marks(frame, label)).classes


def test_a_rare_answer_of_the_mark_is_wrong_and_makes_no_class():
    frame = FRAME.assign(y_pred=[-1, *FRAME.y_pred[1:]])
    with refusal("--missing drop"):
        compare_text(with_marks(frame, -1))
    assert_reads_as(compare_text(with_marks(frame, -1), missing="drop"), frame)


def test_a_hyphen_in_a_columns_name_is_no_minus():
    frame, scores = one_model(classes=2, rows=600)
    text = with_marks(frame[["y_true"]].assign(**{"prob-0": scores[:, 0], "prob-1": scores[:, 1]}), -1)
    assert_reads_as(compare_text(text, missing="drop"), frame, scores)
