"""Confusion grids, as people and tools lay them out."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from helpers import ANIMALS, assert_reads_as, compare_text, one_model, refusal, write

import reportgen

COUNTS = [[1039, 3], [23, 11]]
GRIDS = {
    "plain": "actual,N,Y\nN,1039,3\nY,23,11\n",
    "turned": "Predicted,N,Y\nN,1039,23\nY,3,11\n",
    "columns in another order": "truth;Y;N\nN;3;1039\nY;11;23\n",
    "totals": 'Actual,N,Y,Total\nN,"1,039",3,"1,042"\nY,23,11,34\nTotal,"1,062",14,"1,076"\n',
    "both in the corner": "Predicted \\ Actual,N,Y\nN,1039,23\nY,3,11\n",
    "arrows": "Predicted → Actual ↓,N,Y\nN,1039,3\nY,23,11\n",
    "prefixes": ",Predicted N,Predicted Y\nActual N,1039,3\nActual Y,23,11\n",
    "prefixes on top": ",true_N,true_Y\nN,1039,23\nY,3,11\n",
    "captions": ",,Predicted,\n,,N,Y\nActual,N,1039,3\n,Y,23,11\n",
    "pandas' two lines": "y_pred,N,Y\ny_true,,\nN,1039,3\nY,23,11\n",
    "an error column": "actual,N,Y,class.error\nN,1039,3,0.003\nY,23,11,0.676\n",
    "totals in another language": "actual;N;Y;Итого\nN;1 039;3;1 042\nY;23;11;34\nИтого;1 062;14;1 076\n",
    "labels last, and remarks": "N,Y,remark,actual\n1039,3,fine,N\n23,11,poor,Y\n",
    "a title": "Test set\n\nactual\tN\tY\nN\t1039\t3\nY\t23\t11\n",
}


@pytest.mark.parametrize("layout", GRIDS)
def test_layouts(layout):
    results = compare_text(GRIDS[layout])
    assert (results.classes, results.models[0].matrix.counts) == (["N", "Y"], COUNTS)


@pytest.mark.parametrize(
    "source",
    [
        lambda: write(",0,1\n0,1039,3\n1,23,11\n"),
        lambda: write('"0" "1"\n"0" 1039 3\n"1" 23 11\n'),
        lambda: pd.DataFrame(COUNTS),
    ],
)
def test_a_grid_that_names_no_side_is_refused_until_told(source):
    with refusal("--grid-rows actual or --grid-rows predicted"):
        reportgen.compare(source())
    for side, counts in (("actual", COUNTS), ("predicted", np.transpose(COUNTS).tolist())):
        assert reportgen.compare(source(), grid_rows=side).results.models[0].matrix.counts == counts


def test_a_bare_square_of_numbers():
    for source in (np.array(COUNTS), write("1039,3\n23,11\n")):
        assert reportgen.compare(source, grid_rows="actual").results.models[0].matrix.counts == COUNTS


@pytest.mark.parametrize("classes", [3, 40])
def test_a_crosstab_with_a_class_that_is_never_answered(classes):
    frame = one_model(classes=classes, rows=2000)[0].replace({"y_pred": {2: 1}})
    table, book = pd.crosstab(frame.y_true, frame.y_pred, margins=True), io.BytesIO()
    table.to_excel(book)
    for source in (table, write(table.to_csv()), write(table.to_string(), "m.txt"), write(book.getvalue(), "m.xlsx")):
        assert_reads_as(reportgen.compare(source).results, frame)


@pytest.mark.parametrize("rows", ["actual", "predicted"])
def test_the_grid_of_our_own_comment_reads_back(rows):
    frame = pd.DataFrame(ANIMALS[one_model(rows=4000)[0]], columns=["y_true", "y_pred"])
    frame.loc[:4, "y_pred"] = "no idea"
    report = reportgen.compare(frame, rows=rows)
    grid = re.search(r"^\| \w+ ↓.*?\n\n", report.comment(dry_run=True), re.DOTALL | re.MULTILINE)[0]
    assert compare_text(grid).models[0].matrix == report.results.models[0].matrix


def test_two_grids_are_compared_as_separate_samples():
    other = write("actual,N,Y\nN,1000,42\nY,4,30\n", "b.csv")
    results = reportgen.compare([write(GRIDS["turned"], "a.csv"), other]).results
    assert not results.paired and results.models[1].matrix.counts == [[1000, 42], [4, 30]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("actual,N,Y\nN,0.9,0.1\nY,0.2,0.8\n", "counts, not shares"),
        ("actual,N,Y\nN,90%,10%\nY,20%,80%\n", "counts, not shares"),
        ("actual,N,Y\nN,39,#REF!\nY,23,1\n", "grid, but holds '#REF!'"),
        ("actual,N,Y,Total\nN,39,3,43\nY,23,1,24\n", "is 43, but the cells add up to 42"),
    ],
)
def test_a_grid_that_is_not_of_counts_or_does_not_add_up(text, words):
    with refusal(words):
        compare_text(text)
