"""The advice of random reports and suites follows from their own numbers. These tests read the JSON alone."""

import ast
import collections

import numpy as np
import pytest
from helpers import ROOT
from scipy import special

import reportgen

NAMES = ["ash", "birch", "cedar", "elm"]
TASKS = ("binary", "multiclass", "ordinal", "multilabel")
DESIGNS = ("plain", "runs", "groups", "folds")
TAGS = np.array(["art", "law", "news", "tax"])
RULED_BY = {"binary": "recall", "multiclass": "f1", "ordinal": "accuracy", "multilabel": "micro_f1"}
LOWER_IS_BETTER = {"cost", "mae"}


def predictions(rng, task, design, skills):
    """One table for each model. Two models of the same skill are sometimes copies."""
    rows, classes = int(rng.choice([120, 700])), 2 if task == "binary" else 4
    truth = rng.random((rows, classes)) < 0.4 if task == "multilabel" else rng.integers(0, classes, rows)
    is_true = truth if task == "multilabel" else np.eye(classes)[truth]
    shared, runs = rng.normal(0, 0.7, is_true.shape), 3 if design == "runs" else 1
    columns = {"id": np.arange(rows), "site": np.arange(rows) // 4, "fold": np.arange(rows) % 5}
    columns = {key: columns[key] for key in ("id", *{"groups": ["site"], "folds": ["fold"]}.get(design, []))}

    def labels(values):
        return [TAGS[row].tolist() for row in values] if task == "multilabel" else values.tolist()

    def table(skill):
        logits = skill * (is_true - 0.5) + shared + rng.normal(0, 0.6, (runs, *is_true.shape))
        logits[..., 0] += rng.choice([0, 0, 0, -2.5])  # which makes one class collapse
        logits = logits.reshape(-1, classes)
        answers = {"y_pred": labels(logits > 0 if task == "multilabel" else logits.argmax(axis=1))}
        scores = {"y_score": special.softmax(logits, axis=1)[:, 1]} if task == "binary" else {}
        run = {"run": np.repeat(np.arange(runs), rows)} if runs > 1 else {}
        same = {key: np.tile(values, runs) for key, values in columns.items()}
        return same | run | {"y_true": labels(truth) * runs} | answers | scores

    tables, by_skill = {}, {}
    for name, skill in skills.items():
        tables[name] = by_skill[skill] = by_skill[skill] if skill in by_skill and rng.random() < 0.3 else table(skill)
    return tables


def situation(rng, task, design):
    names = NAMES[: rng.integers(2, 5)]
    options = {"ordinal": task == "ordinal", "group": "site" if design == "groups" else None}
    if rng.random() < 0.6:
        options |= {"baseline": str(rng.choice(names)), "fail_if_worse": bool(rng.random() < 0.6)}
        if rng.random() < 0.25:
            options["max_drop"] = {RULED_BY[task]: 0.05}
    if rng.random() < 0.6:
        options["require"] = f"{RULED_BY[task]}>={rng.choice([0.7, 0.8, 0.9])}"
    if task == "binary" and rng.random() < 0.4:
        options["cost"] = "fp=1,fn=8"
    return {name: float(rng.choice([1.5, 2.2, 2.3, 3])) for name in names}, options


def qualified_in(report, options):
    key, _, limit = options.get("require", "").partition(">=")
    failed = {check["model"] for check in (report["gate"] or {}).get("checks", []) if check["outcome"] != "passed"}
    return {
        model["name"]
        for model in report["models"]
        if model["name"] not in failed and (not key or model["metrics"][key]["value"] >= float(limit) - 1e-9)
    }


def is_clear(pair):
    """As docs/reports.md defines it for the deciding metric."""
    return (pair["p"] if pair.get("rank_verified") else pair.get("p_against_baseline", pair["p_adjusted"])) < 0.05


def assert_follows(saved, qualified, baseline):
    """Hold a saved report or suite to the rules of deciding, and return its action and model."""
    metric, action, model = saved["verdict"]["metric"], saved["decision"]["action"], saved["decision"]["model"]
    sign = -1 if metric in LOWER_IS_BETTER else 1
    wins = {
        (pair["a"], pair["b"])[:: 1 if sign * pair["difference"] > 0 else -1]
        for pair in saved["comparisons"]
        if pair["metric"] == metric and is_clear(pair)
    }
    assert (action == "none") == (model is None) == (not qualified)
    if model is None:
        return action, model
    assert model in qualified and not any((rival, model) in wins for rival in qualified)
    is_outright = all((model, rival) in wins for rival in qualified - {model})
    if baseline is None:
        assert action == ("take" if is_outright else "either")
    elif baseline not in qualified or any((rival, baseline) in wins for rival in qualified):
        assert action == "take" and model != baseline
    else:
        assert action == ("keep" if model == baseline and is_outright else "either")
    outline = collections.defaultdict(list, saved["verdict"]["outline"])
    assert model in " ".join([saved["verdict"]["headline"], *outline["advice"]])
    assert len(outline["advice"] + outline["evidence"]) <= 3
    assert {caveat["model"] for caveat in saved["decision"]["caveats"]} <= {model}
    return action, model


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("task", TASKS)
def test_the_advice_of_a_report_follows_from_its_numbers_in_any_order_of_the_files(task, design):
    actions = collections.Counter()
    for seed in range(12):
        rng = np.random.default_rng([seed, TASKS.index(task), DESIGNS.index(design)])
        skills, options = situation(rng, task, design)
        tables = predictions(rng, task, design, skills)
        saved = reportgen.compare(tables, **options).to_dict()
        action, model = assert_follows(saved, qualified_in(saved, options), options.get("baseline"))
        assert (saved["verdict"]["metric"] == "cost") == ("cost" in options)
        again = reportgen.compare(dict(reversed(tables.items())), **options).to_dict()
        assert (again["decision"]["action"], again["decision"]["model"]) == (action, model)
        assert again["verdict"]["leader"] == saved["verdict"]["leader"]
        assert again["verdict"]["outline"].get("obstacles") == saved["verdict"]["outline"].get("obstacles")
        actions[action] += 1
    assert len(actions) >= 2


@pytest.mark.parametrize("task", TASKS)
def test_the_advice_of_a_suite_follows_from_its_numbers_in_any_order_of_the_sets(task):
    actions = collections.Counter()
    for seed in range(10):
        rng = np.random.default_rng([seed, TASKS.index(task)])
        skills, options = situation(rng, task, "plain")
        sets = {key: reportgen.compare(predictions(rng, task, "plain", skills), **options) for key in ("a", "b", "c")}
        qualified = set.intersection(*(qualified_in(report.to_dict(), options) for report in sets.values()))
        action, model = assert_follows(reportgen.combine(sets).to_dict(), qualified, options.get("baseline"))
        again = reportgen.combine(dict(reversed(sets.items()))).decision
        assert (again.action, again.model) == (action, model)
        actions[action] += 1
    assert len(actions) >= 2


def test_the_decision_holds_no_english():
    for path in (ROOT / "reportgen/decision").glob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = [node.value for node in nodes if isinstance(node, ast.Expr)]
        texts = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
        assert [text for text in texts if isinstance(text, str) and " " in text] == [], path
