"""The Python interface."""

import re

import duckdb
import pandas as pd
import pytest
from helpers import (
    ROOT,
    assert_alike,
    compare_text,
    figures,
    random_models,
    values,
)

import reportgen
from reportgen import InputError


def test_the_documented_query_gives_the_results_of_the_ungrouped_rows():
    old, new = random_models(3, rows=3000, digits=6).values()
    predictions = pd.DataFrame(
        {
            "actual": old.y_true,
            "pred_old": old.y_pred,
            "pred_new": new.y_pred,
            "score_old": old.y_score,
            "score_new": new.y_score,
        }
    )
    (query,) = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/inputs.md").read_text(encoding="utf-8"), re.DOTALL)
    grouped = reportgen.compare(duckdb.sql(query).df(), count="n")
    rounded = duckdb.sql(
        "SELECT * REPLACE (ROUND(score_old, 3) AS score_old, ROUND(score_new, 3) AS score_new) FROM predictions"
    )
    assert_alike(figures(grouped), figures(reportgen.compare(rounded.df())), 1e-7)
    exact = reportgen.compare(predictions).results
    assert grouped.results.models[0].matrix == exact.models[0].matrix
    assert values(grouped.results)["auc"] == pytest.approx(values(exact)["auc"], abs=1e-4)


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        ("1,1,-1\n0,0,1", {"weight": "w"}, "line 2.*negative"),
        ("1,1,2\n0,0,many", {"weight": "w"}, "line 3.*'many'.*not a number"),
        ("1,1,2\n0,0,", {"weight": "w"}, "line 3.*no value"),
        ("1,1,1.5\n0,0,1", {"count": "w"}, "whole numbers"),
        ("1,1,1.000\n0,0,1", {"count": "w"}, "thousands"),
        ("1,1,0\n0,0,0", {"count": "w"}, "no row is left"),
        ("1,1,\n0,0,1", {"group": "w"}, "a group for every row"),
        ("1,1,1\n0,0,1", {"by": "x"}, "no column 'x'"),
        ("1,1,1\n0,0,1", {"threshold": 0.4}, "needs scores"),
        ("1,1,1\n0,0,1\n2,2,1", {"cost": "fp=1,fn=2"}, "two classes"),
        ("1,1,1\n0,0,1", {"cost": "fp=1"}, "both costs"),
    ],
)
def test_bad_input(rows, options, words):
    with pytest.raises(InputError, match=words):
        compare_text("y_true,y_pred,w\n" + rows, **options)


def test_count_tables_of_different_test_sets_are_refused():
    table = {"actual": [1, 0], "predicted": [1, 0]}
    with pytest.raises(InputError, match="different test sets"):
        reportgen.compare({"a": table | {"n": [5, 6]}, "b": table | {"n": [5, 7]}}, count="n")


def test_frame_dict_and_notebook_views(breast_cancer):
    frame = breast_cancer.to_frame().set_index(["model", "metric"])
    assert frame.loc[("knn", "accuracy"), "value"] == 549 / 569
    assert breast_cancer.to_dict()["verdict"]["winner"] is None
    assert breast_cancer._repr_html_().startswith("<iframe") and "Too close to call" in repr(breast_cancer)
