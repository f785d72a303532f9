"""What a fork hands over may be too large or too slow. The request is still told."""

import pytest
from helpers import write
from msgspec.structs import replace

import reportgen
from reportgen.delivery.ci import preparing

HANDED = "theirs/reportgen-report"


@pytest.fixture
def comment_on(run):
    def comment_on(report):
        write('{"exit_code": 0}', f"{HANDED}/outcome.json"), report.save(f"{HANDED}/report.json")
        assert run("ci prepare --received theirs").exit_code == 0
        result = run("ci publish --dry-run")
        assert result.exit_code == 0
        return result.stdout

    return comment_on


@pytest.mark.parametrize(("limit", "words"), [("MAX_RECEIVED_BYTES", "too large"), ("RENDER_DEADLINE", "was stopped")])
def test_a_report_past_a_limit(comment_on, breast_cancer, monkeypatch, limit, words):
    monkeypatch.setattr(preparing, limit, 0)
    assert words in comment_on(breast_cancer)


def test_a_verdict_that_fits_no_comment(comment_on, breast_cancer):
    verdict = replace(breast_cancer.verdict, headline="word " * 19_000)
    assert "too long for a comment" in comment_on(reportgen.Report(replace(breast_cancer.results, verdict=verdict)))


def test_there_is_nothing_to_publish_before_it_is_prepared(run):
    result = run("ci publish")
    assert result.exit_code == 2 and "`reportgen ci prepare` first" in result.stderr
