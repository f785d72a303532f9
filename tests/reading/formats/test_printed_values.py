"""Values and tables as other programs print them."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import as_csv, assert_reads_as, compare_text, one_model, refusal
from sklearn.metrics import confusion_matrix

import reportgen

FRAME, SCORES = one_model()
GRID = confusion_matrix(FRAME.y_true, FRAME.y_pred)


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(
    ("cell", "delimiter"),
    [
        ("int main() {\n\t\tfoo();\n\t\tbar();\n}", "\t"),
        ("def f():\n\t\tfoo()\n\t\tbar()", "\t"),
        ("Given:\nx,y,z\n1,0,1\n0,1,1\n2,0,0\nIs z=1?", ","),
        ("a = [\n0,1,0\n1,0,1\n0,0,1\n]", ","),
        ("0,1,0\n1,0,1\n0,0,1\n1,1,1\n0,0,0", ","),
    ],
)
def test_a_quoted_cell_may_hold_code_or_a_table(cell, delimiter, place):
    frame = FRAME.copy()
    frame.insert(place, "text", [cell if row % 7 == 3 else f"note {row}" for row in frame.index])
    assert_reads_as(compare_text(as_csv(frame, sep=delimiter)), FRAME)


@pytest.mark.parametrize("form", ["DenseVector({})", "tensor({}, device='cuda:0',\n       grad_fn=<SelectBackward0>)"])
def test_a_printed_vector(form):
    frame = FRAME.assign(probability=[form.format(row) for row in SCORES.tolist()])
    assert_reads_as(compare_text(as_csv(frame)), FRAME, SCORES)


def test_batches_of_one():
    rows = ({"label": [y], "probs": [own]} for y, own in zip(FRAME.y_true, SCORES.tolist(), strict=True))
    assert_reads_as(compare_text(json_lines(rows)), FRAME, SCORES)


def test_one_hot_booleans():
    hot = np.eye(3, dtype=bool)[FRAME.y_true]
    assert_reads_as(reportgen.compare(SCORES, truth=hot).results, FRAME, SCORES)
    assert_reads_as(compare_text(as_csv(FRAME.assign(y_true=[*map(str, hot)]))), FRAME)


def test_given_scores_may_end_in_their_classes():
    scores = {f"cats.{code}": SCORES[:, code] for code in (2, 0, 1)}
    assert_reads_as(reportgen.compare({"label": FRAME.y_true, **scores}, score=[*scores]).results, FRAME, SCORES)


PIVOT = pd.crosstab(FRAME.y_true, FRAME.y_pred, margins=True, margins_name="Grand Total").rename_axis("Row Labels")


@pytest.mark.parametrize(
    "text", [str(GRID), repr(GRID), json.dumps(GRID.tolist()), "Count of id,Column Labels,,,\n" + PIVOT.to_csv()]
)
def test_a_printed_grid(text):
    with refusal("--grid-rows"):
        compare_text(text)
    assert_reads_as(compare_text(text, grid_rows="actual"), FRAME)


@pytest.mark.parametrize(
    ("classes", "target", "request_for"),
    [
        (3, lambda y: str(y + 1), lambda choice: ["Q:", f" {choice + 1}"]),
        (2, lambda _: "was too big.", lambda choice: [f"context {choice}", " was too big."]),
    ],
)
@pytest.mark.parametrize("is_older", [True, False])
def test_the_harnesses_choices(classes, target, request_for, is_older):
    frame, scores = one_model(classes=classes)
    pairs = [*map(request_for, range(classes))]
    fields = {f"gen_args_{place}": {"arg_0": a, "arg_1": b} for place, (a, b) in enumerate(pairs)}
    rows = (
        {"doc_id": row, "target": target(y), "arguments": pairs if is_older else fields, "acc": float(y == answer)}
        | {"filtered_resps": [[value, False] for value in np.log(scores[row]).tolist()]}
        for row, y, answer in frame.itertuples()
    )
    assert_reads_as(compare_text(json_lines(rows)), frame, scores)
