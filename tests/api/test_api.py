"""The Python interface."""

import re
import tomllib

import duckdb
import pandas as pd
import pytest
from helpers import (
    BREAST_CANCER,
    ROOT,
    assert_alike,
    compare_text,
    figures,
    random_models,
    refusal,
    values,
    write,
)
from packaging.requirements import Requirement

import reportgen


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
    (query,) = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/large-data.md").read_text(encoding="utf-8"), re.DOTALL)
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
    with refusal(words):
        compare_text("y_true,y_pred,w\n" + rows, **options)


def test_count_tables_of_different_test_sets_are_refused():
    table = {"actual": [1, 0], "predicted": [1, 0]}
    with refusal("different test sets"):
        reportgen.compare({"a": table | {"n": [5, 6]}, "b": table | {"n": [5, 7]}}, count="n")


def test_frame_dict_and_notebook_views(breast_cancer):
    frame = breast_cancer.to_frame().set_index(["model", "metric"])
    assert frame.loc[("knn", "accuracy"), "value"] == 549 / 569
    assert breast_cancer.to_dict()["verdict"]["winner"] is None
    assert breast_cancer._repr_html_().startswith("<iframe") and breast_cancer.verdict.headline in repr(breast_cancer)


def test_messages_name_keywords_and_the_command_names_flags(run):
    file = write("y_true,y_pred\n1,1\n0,0\n")
    with pytest.raises(reportgen.InputError, match=r"^`metric`: .* as in cost='fp=1,fn=5'\.$"):
        reportgen.compare(file, metric="cost")
    assert "--metric: " in (message := run("compare --metric cost", file).stderr) and "--cost fp=1,fn=5." in message
    with pytest.raises(reportgen.InputError, match="no_header=True"):
        reportgen.inspect(write("1,1\n0,0\n"))
    assert "--no-header" in run("inspect m.csv").stderr


@pytest.mark.parametrize("options", [{"raw_scores": "false"}, {"no_id": [1]}, {"actual": ["y_true", "y_pred"]}])
def test_a_keyword_of_the_wrong_kind_is_refused(options):
    with refusal("it takes"):
        reportgen.compare(write("y_true,y_pred\n1,1\n0,0\n"), **options)


def test_an_option_that_takes_one_value_is_refused_twice(run):
    result = run("compare --metric f1 --metric recall -o r.json", write("y_true,y_pred\n1,1\n0,0\n"))
    assert result.exit_code == 2 and "--metric takes one value, and was given 'f1' and 'recall'" in result.stderr


@pytest.mark.parametrize(("name", "broken"), [("pyarrow", "19.0.0"), ("typer", "0.17.0"), ("httpx", "0.27.2")])
def test_versions_that_do_not_work_are_ruled_out(name, broken):
    """They cannot read newer Parquet files, show our help, or take a socks5h proxy."""
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    (needed,) = (own for own in map(Requirement, declared) if own.name == name)
    assert broken not in needed.specifier


def test_an_option_may_be_given_twice_with_the_same_value(run):
    assert run("compare -o r.json --metric f1 --metric f1", *BREAST_CANCER).exit_code == 0
    assert reportgen.load("r.json").verdict.metric == "f1"
