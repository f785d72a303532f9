"""What a reviewer reads first: the gate, the headline, and the figures of the main table."""

import re

import pytest
import views
from helpers import BREAST_CANCER, said, side_by_side, stacked, trained
from series import report_on

import reportgen
from reportgen.renderers.email import email_body
from reportgen.renderers.markdown import to_markdown


@pytest.fixture(scope="module")
def gated():
    return reportgen.compare(BREAST_CANCER, baseline="knn", require="recall>=0.95").results


def suite(mistakes, **options):
    sets = {name: report_on(name, {"live": live, "new": new}, **options) for name, (live, new) in mistakes.items()}
    return reportgen.combine(sets).results


def test_a_failed_gate_comes_first_and_names_who_failed(gated):
    mail = email_body(gated, None, None, False)
    for text in (to_markdown(gated), mail.html, mail.text):
        assert text.index("Gate not passed by random_forest.") < text.index(gated.verdict.headline)


def test_a_mail_does_not_state_a_rule_as_if_it_were_the_finding(gated):
    assert email_body(gated, None, None, False).html.count("<br>Rule: ") == len(gated.gate.checks)


def test_a_gate_that_passes_raises_no_alert():
    text = to_markdown(report_on("test", {"a": 10}, require="accuracy>=0.9").results)
    assert "not passed" not in text and "Gate passed: its one check is met." in text


@pytest.mark.parametrize(
    ("models", "words"),
    [
        ({"a": 90}, "its one check is not met"),
        ({"a": 90, "b": 80}, "neither check is met"),
        ({"a": 90, "b": 10}, "1 of 2 checks met. Only b passes"),
    ],
)
def test_the_checks_are_counted_in_plain_words(models, words):
    assert f"Gate not passed: {words}." in to_markdown(report_on("test", models, require="accuracy>=0.9").results)


def test_an_open_check_is_not_said_twice():
    patterns = (40, 1, 1, 1), (4, 1, 1, 0), (3, 1, 0, 1), (50, 0, 0, 0)
    results = side_by_side(*patterns, baseline="a", max_drop={"accuracy": 0.01})
    assert results.verdict.headline.startswith("Keep a for now") and said(results).count("not yet shown") == 1


def test_the_first_matrix_names_its_model(gated):
    assert "**Confusion matrix of logistic**\n\n| Actual" in to_markdown(gated).partition("<details>")[0]


def test_a_gap_that_may_be_chance_adds_no_digit_to_the_figures(gated):
    text = to_markdown(gated)
    assert f"| 98.5% (+{100 * (203 / 206 - 195 / 198):.2f}) |" in text and not re.search(r"\d\.\d\d%", text)


def test_figures_that_read_alike_are_bold_alike(gated):
    (precision,) = re.findall(r"^\| Precision \|.*", to_markdown(gated), re.MULTILINE)
    assert precision.count("**98.5%**") == 2 and "**96.6%**" not in precision


def test_a_clear_gap_never_looks_like_a_tie():
    results = side_by_side((90_000, 1, 1, 1), (90_000, 0, 0, 0), (9_990, 1, 0, 0), (30, 1, 1, 0), metric="precision")
    view = views.view(results)
    assert [view.figure(model, view.metrics["recall"]).value for model in results.models] == ["90.01%", "89.98%"]


@pytest.mark.parametrize("options", [{}, {"fail_if_worse": True}])
def test_a_suite_that_keeps_the_baseline_says_where_the_candidate_wins(options):
    results = suite({"news": (60, 40), "chat": (20, 120)}, baseline="live", **options)
    assert results.decision.action == "keep"
    assert "new is clearly better than live on news (+5.0 points)." in results.verdict.sentences


def test_a_suite_states_a_requirement_once_for_all_its_sets():
    results = suite({"news": (80, 40), "chat": (80, 44), "mail": (80, 48)}, require="accuracy>=0.95")
    assert results.verdict.sentences == [
        "new comes closest: accuracy must be at least 95%, and is 90.0% on news, 89.0% on chat and 88.0% on mail.",
        "live misses the requirement “Accuracy at least 95%” on news (80.0%) and on 2 more sets.",
    ]


def test_unequal_numbers_of_runs_each_grow_in_proportion():
    verdicts = (said(reportgen.compare(stacked(trained(seed, (2, 8)))).results) for seed in range(20))
    sentence = next(text for text in verdicts if "would settle it" in text)
    cases = int(re.search(r"about (\d+) cases", sentence)[1])
    runs = {name: int(number) for number, name in re.findall(r"(\d+) runs of (m\d)", sentence)}
    assert runs == pytest.approx({"m0": 2 * cases / 60, "m1": 8 * cases / 60}, abs=1.5)
