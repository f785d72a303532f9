"""Clear drops from the baseline, rules for each slice, and a baseline that is not there yet."""

import email
import email.policy
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import views
from helpers import gate_findings, in_order, random_models, refusal, side_by_side, stacked, trained, write
from scipy import stats
from statsmodels.stats.multitest import multipletests

import reportgen
from reportgen.renderers.terminal import print_summary

SHIPPED = {"baseline": "old", "fail_if_worse": True}


def countries(**changes):
    """For each country, how many of its 200 cases the new model fixes and breaks. The old one gets 150 right."""
    parts, truth = [], np.arange(200) % 2
    for country, (fixed, broken) in changes.items():
        old = np.arange(200) >= 50
        new = old.copy()
        new[:fixed], new[200 - broken :] = True, False
        answers = {"pred_old": np.where(old, truth, 1 - truth), "pred_new": np.where(new, truth, 1 - truth)}
        parts.append(pd.DataFrame({"y_true": truth, "country": country} | answers))
    return pd.concat(parts, ignore_index=True)


REGRESSED = countries(BR=(0, 60), DE=(45, 0), JP=(45, 0), US=(45, 0))


def unpassed(check):
    return [(finding.where, finding.reason) for finding in check.findings if finding.outcome != "passed"]


def skipped_and_tested(report):
    (check,) = (own for own in report.decision.checks if own.column)
    return check.skipped, len(check.findings)


def outcomes(report):
    return [check.outcome for check in report.results.gate.checks]


@pytest.mark.parametrize(("fixed", "broken"), [(0, 0), (0, 5), (0, 6), (9, 9), (10, 21), (10, 23), (60, 5)])
def test_it_fails_just_where_mcnemars_test_shows_a_drop(fixed, broken):
    patterns = (200, 1, 1, 1), (200, 0, 0, 0), (fixed, 1, 0, 1), (broken, 1, 1, 0)
    check = gate_findings(side_by_side(*patterns, baseline="a", fail_if_worse=True))[0]
    is_clear = broken > fixed and stats.binomtest(fixed, fixed + broken).pvalue < 0.05
    assert check.outcome == ("failed" if is_clear else "passed")
    assert (check.unseen_drop is not None) == (not is_clear and fixed < 60)


DEAD = (2400, 0, 0, 0), (8, 0, 1, 0), (16, 1, 1, 0), (27, 1, 0, 0)


def test_a_dead_model_fails_although_its_accuracy_holds():
    gate = side_by_side(*DEAD, baseline="a", fail_if_worse=True, max_drop="accuracy=0.01").gate
    outcome_of = {check.metric: check.outcome for check in gate.checks}
    assert outcome_of == {"mcc": "failed", "accuracy": "passed", "recall": "failed"}


def test_an_undefined_metric_does_not_pass():
    results = side_by_side(*DEAD, baseline="a", fail_if_worse=True, metric="precision")
    assert not results.gate.passed and gate_findings(results)[0].reason == "undefined"


@pytest.mark.parametrize("seed", range(5))
def test_slices_are_corrected_by_holms_method(seed):
    rng = np.random.default_rng(seed)
    changes = {f"c{place}": (int(rng.integers(1, 8)), int(rng.integers(1, 25))) for place in range(8)}
    report = reportgen.compare(countries(**changes), by="country", **SHIPPED)
    real = multipletests([stats.binomtest(a, a + b).pvalue for a, b in changes.values()], method="holm")[0]
    wanted = [name for (name, (a, b)), is_real in zip(changes.items(), real, strict=True) if is_real and b > a]
    assert [item.value for item in report.results.slices if item.regressed] == wanted
    assert outcomes(report)[1] == ("failed" if wanted else "passed")


def test_a_winners_regression_is_on_every_first_screen(capsys):
    report = reportgen.compare(REGRESSED, baseline="old", by="country")
    report.save("r.json")
    report = reportgen.load("r.json")
    words = report.verdict.outline.obstacles[0]
    assert in_order(words, "country", "BR", "accuracy", "75.0%", "45.0%")
    assert (report.verdict.winner, report.verdict.obstacles) == ("new", ["regression"])
    assert views.view(report.results).tone == "hindered" and report.passed
    print_summary(report.results), report.save("r.html"), report.email(to="a@example.org", save="m.eml", no_pdf=True)
    mail = email.message_from_bytes(Path("m.eml").read_bytes(), policy=email.policy.default)
    comment, page = report.comment(dry_run=True), Path("r.html").read_text(encoding="utf-8")
    assert words in capsys.readouterr().out and words in comment.partition("<details>")[0]
    assert all(words in mail.get_body([kind]).get_content() for kind in ("plain", "html"))
    assert words in page and 'failed mark"> ▼' in page and re.search(r"45.0% \(\S+\)&nbsp;▼", comment)


def test_a_model_that_does_not_lead_is_tested_too():
    frame = countries(BR=(0, 40), DE=(20, 0), US=(18, 0))
    report = reportgen.compare(frame, by="country", **SHIPPED)
    assert report.verdict.leader == report.verdict.choice == "old" and outcomes(report) == ["passed", "failed"]
    assert report.decision.action == "keep" and report.decision.regressions[0].drops[0].where == "BR"


def test_without_a_regression_nothing_is_added():
    report = reportgen.compare(countries(BR=(30, 0), DE=(30, 0)), baseline="old", by="country")
    assert "regressed" not in report.to_dict()["slices"][0] and "▼ Clearly" not in report.comment(dry_run=True)


def test_each_gives_one_check_that_names_the_slices():
    frame = countries(BR=(0, 60), DE=(45, 0), JP=(5, 5), US=(45, 0))
    report = reportgen.compare(
        frame, baseline="old", each="country", require="accuracy>=0.76", max_drop="accuracy=0.01"
    )
    floor, drop = (own for own in report.decision.checks if own.model == "new" and own.column == "country")
    assert (floor.rule.kind, floor.outcome, drop.rule.kind, drop.outcome) == ("require", "failed", "max_drop", "failed")
    assert unpassed(floor) == [("BR", "misses_limit"), ("JP", "misses_limit")]
    assert unpassed(drop) == [("BR", "past_limit"), ("JP", "too_few_cases")]
    _, floor_row, _, drop_row = report.results.gate.checks
    assert floor_row.figure.startswith("BR: 45.0%")
    assert all(in_order(row.reason, "country", "BR", "JP") for row in (floor_row, drop_row))


@pytest.mark.parametrize("key", ["recall", "precision", "f1", "mcc", "kappa", "auc", "recall[1]"])
def test_each_skips_a_slice_that_lacks_the_class(key):
    truth = np.array([0, 1] * 20 + [0] * 20)
    table = {"y_true": truth, "y_pred": truth, "y_score": truth * 0.8 + 0.1, "site": ["a"] * 40 + ["b"] * 20}
    report = reportgen.compare(table, each="site", require=f"{key}>=0.9")
    assert report.passed and skipped_and_tested(report) == (1, 1)


def test_each_does_not_skip_what_the_model_leaves_undefined():
    table = {"y_true": [0, 1] * 20, "y_pred": [0, 1] * 10 + [0] * 20, "site": ["a"] * 20 + ["b"] * 20}
    assert outcomes(reportgen.compare(table, each="site", require="precision>=0.9")) == ["passed", "inconclusive"]


def test_a_limit_that_no_slice_can_be_held_to_does_not_pass():
    table = {"y_true": [0, 1] * 20, "y_pred": [0, 1] * 20, "site": ["a", "b"] * 20}
    assert outcomes(reportgen.compare(table, each="site", require="mcc>=0.9")) == ["passed", "inconclusive"]


@pytest.mark.parametrize("folds", [0, 5])
@pytest.mark.parametrize("design", [{}, {"weight": "w"}, {"group": "g"}])
def test_runs_folds_groups_and_weights(folds, design):
    old = stacked(trained(0, [3 - 2 * bool(folds)], rows=900, folds=folds))["m0"].drop(columns="y_score")
    old = old.assign(site=old.id % 2, w=1 + old.id % 5, g=old.id // 30 * 5 + old.get("fold", 0))
    new = old.assign(y_pred=np.where((old.site == 1) & (old.id % 7 < 4), 1 - old.y_true, old.y_pred))
    options = SHIPPED | design | {"each": "site", "max_drop": "recall[0]=0.05", "missing": "drop"}
    report = reportgen.compare({"old": old, "new": new}, **options)
    assert outcomes(report) == ["failed"] * 5 and [item.regressed for item in report.results.slices] == [[], ["new"]]
    assert reportgen.compare({"old": old, "new": old.copy()}, **options).passed
    hidden = reportgen.compare({"old": old, "new": old[(old.site == 0) | (old.id % 7 >= 4)]}, **options)
    assert outcomes(hidden) == ["failed"] * 5


@pytest.mark.parametrize("content", [None, ""])
def test_an_absent_baseline_skips_the_rules_that_need_it(content, capsys):
    sources = {"old": "old.csv" if content is None else write(content), "new": random_models(0)["m0"]}
    options = SHIPPED | {"allow_no_baseline": True, "max_drop": "f1=0.01", "threshold": {"old": 0.3}}
    report = reportgen.compare(sources, **options)
    report.save("r.json", "r.html"), print_summary(report.results)
    shown = capsys.readouterr().out, reportgen.load("r.json").comment(dry_run=True), Path("r.html").read_text("utf-8")
    assert report.passed and report.results.gate.skipped and not report.results.gate.checks
    assert all(views.gate_heading(report.results) in own for own in shown)
    report = reportgen.compare(sources, require="accuracy>=0.99", **options)
    assert outcomes(report) == ["failed"] and report.results.gate.skipped
    assert views.gate_heading(report.results) in report.comment(dry_run=True)


def test_the_baseline_of_a_named_column_has_its_short_name_too():
    report = reportgen.compare(REGRESSED, predicted=["pred_old", "pred_new"], by="country", **SHIPPED)
    assert report.results.baseline == "pred_old"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"baseline": "odl", "allow_no_baseline": True, "fail_if_worse": True}, "there is no model 'odl'"),
        ({"baseline": "both", "allow_no_baseline": True, "fail_if_worse": True}, "there is no model 'both'"),
        ({"fail_if_worse": True}, "--fail-if-worse measures from a baseline"),
        ({"allow_no_baseline": True}, "Name it with --baseline"),
        (SHIPPED | {"each": "country"}, "--each applies --require and --max-drop"),
        ({"each": "county", "require": "f1>0.5"}, "county"),
    ],
)
def test_refusals(options, words):
    with refusal(words):
        reportgen.compare({"both": REGRESSED}, by="country", **options)


def test_average_precision_is_not_tested_on_a_handful_of_positives():
    truth = np.isin(np.arange(200), [0, 1, 2, *range(100, 130)]).astype(int)
    old = {"y_true": truth, "y_score": truth * 0.8 + np.arange(200) / 2000, "site": ["a"] * 100 + ["b"] * 100}
    new = old | {"y_score": np.where(np.arange(200) < 3, 0.001, old["y_score"])}
    report = reportgen.compare({"old": old, "new": new}, by="site", metric="average_precision", **SHIPPED)
    assert outcomes(report)[1] == "passed" and skipped_and_tested(report) == (1, 1)
    assert not any(item.regressed for item in report.results.slices)
