"""Runs and folds in every format, and the colour of a verdict."""

import re
from email import message_from_bytes, policy
from pathlib import Path

import pytest
from helpers import SAMPLES, pdf_text, side_by_side, stacked, trained

import reportgen
from reportgen.charts import intervals
from reportgen.charts.canvas import Canvas


def text_of(name):
    return Path(name).read_text(encoding="utf-8")


def mail_parts(report):
    report.email(to="team@example.org", save="draft.eml", no_pdf=True)
    mail = message_from_bytes(Path("draft.eml").read_bytes(), policy=policy.default)
    return [mail.get_body([kind]).get_content() for kind in ("plain", "html")]


@pytest.mark.parametrize(
    ("sample", "scope", "method"),
    [("runs", "5 runs each", "never paired"), ("folds", "5-fold cross-validation repeated 3 times", "Nadeau")],
)
def test_every_format_says_what_the_verdict_is_about(run, sample, scope, method):
    done = run("compare -o r.json -o r.html -o r.md -o r.pdf", *sorted((SAMPLES / sample).glob("*.csv")))
    report, printed = reportgen.load("r.json"), " ".join(pdf_text("r.pdf").split())
    for text in (done.stdout, text_of("r.html"), text_of("r.md"), printed, *mail_parts(report)):
        assert scope in text
    spread = re.search(r"[\d.]+%\D+[\d.]+%", report.results.findings["metrics"])[0]  # the leader's lowest and highest
    assert all(spread in text for text in (text_of("r.html"), text_of("r.md"), printed))
    assert method in text_of("r.html") and "not that of training" not in text_of("r.html")
    assert all(report.results.findings["averages"] in text_of(name) for name in ("r.html", "r.md"))
    report.save("again.html")
    assert text_of("again.html") == text_of("r.html")


def test_a_plain_report_holds_nothing_of_runs_or_folds(breast_cancer):
    breast_cancer.save("r.md", "r.json")
    assert not any(word in text_of(name) for name in ("r.md", "r.json") for word in ("recipe", "runs", "fold"))


@pytest.mark.parametrize(("times", "folds", "dots"), [((5, 2, 1), 0, [2, 5]), ((2, 2), 4, [8, 8]), ((1, 1), 0, [])])
def test_each_run_or_fold_is_a_dot(monkeypatch, times, folds, dots):
    drawn = []
    monkeypatch.setattr(Canvas, "markers", lambda _, points, look, size, hollow=False: drawn.append((size, points)))
    intervals.estimates(reportgen.compare(stacked(trained(0, times, rows=200, folds=folds))).results)
    assert sorted(len(set(points)) for size, points in drawn if size == intervals.RUN_DOT_SIZE and points) == dots


@pytest.mark.parametrize(("options", "tone"), [({}, "won"), ({"require": "accuracy>=0.99"}, "hindered")])
def test_a_winner_with_something_in_its_way_is_not_green(options, tone):
    report = reportgen.Report(side_by_side((100, 1, 1, 1), (100, 0, 0, 0), (30, 1, 1, 0), (1, 0, 1, 1), **options))
    report.save("r.html")
    assert f'class="verdict {tone}"' in text_of("r.html")
    assert ("#eef6f3" in mail_parts(report)[1]) == (tone == "won")


def test_markdown_marks_only_differences_that_survive_the_number_of_metrics():
    reportgen.compare(sorted((SAMPLES / "runs").glob("*.csv"))).save("r.md")
    assert "| narrow_net | 96.2% (−1.5)&nbsp;▼ | 94.7% (−1.8) |" in text_of("r.md")
