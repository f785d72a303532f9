"""A request's settings file: how the check takes it, and what the comment says of a change to it."""

from pathlib import Path

import pytest
from helpers import write
from repositories import USUAL, git
from runner import invoke

from reportgen.delivery.ci import comparing, preparing
from reportgen.delivery.ci.gate_changes import loosening_changes
from reportgen.delivery.ci.handoff import Outcome, WorkFolder
from reportgen.options.settings_file import parse_settings

RULE = 'require = ["recall>=0.9"]\n'


def changed_keys(base, proposed):
    values = (parse_settings(text.encode(), Path("s.toml")).values_for("compare") for text in (base, proposed))
    return [change.split()[0] for change in loosening_changes(*values)]


@pytest.mark.parametrize(
    ("strict", "loose", "key"),
    [
        (RULE, "", "require"),
        (RULE, 'require = "recall>=80%"', "require"),
        (RULE, RULE + "[compare]\nrequire = []", "require"),
        ('require = "recall>0.9"', RULE, "require"),
        ('require = "log_loss<=0.2"', 'require = "log_loss<=0.3"', "require"),
        ("max_drop = { f1 = 0.01 }", 'max_drop = "f1=0.02"', "max_drop"),
        ("max_drop = { f1 = 0.01 }", "", "max_drop"),
        ("fail_if_worse = true", "fail_if_worse = false", "fail_if_worse"),
    ],
)
def test_a_looser_rule_is_named_and_a_stricter_one_is_not(strict, loose, key):
    assert (changed_keys(strict, loose), changed_keys(loose, strict)) == ([key], [])


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ('metric = "accuracy"', "metric"),
        ('where = "site=a"', "where"),
        ('missing = "drop"', "missing"),
        ('truth = "labels.csv"', "truth"),
        ('by = "site"', "by"),
        ("allow_no_baseline = true", "allow_no_baseline"),
        ('max_drop = "recall[cat]=0.9"', "max_drop"),
        ("[models.proposed.facts]\nms = 1", "fact"),
    ],
)
def test_any_other_change_to_the_verdict_or_the_reading_is_named(text, key):
    assert changed_keys("", text) == changed_keys(text, "") == [key]


def test_looks_spellings_and_other_commands_are_not():
    assert changed_keys('by = "a"\ntitle = "A"', 'by = ["a"]\nno_id = false\nshow = "f2"\n[trend]\nmetric = "f1"') == []


@pytest.fixture
def check(monkeypatch, run):
    """Commits each set of files in turn, and runs `prepare` on the last against the first."""
    monkeypatch.setattr(
        comparing,
        "run_reportgen",
        lambda *words: invoke(*words[:-2]) if words[-1].endswith(".html") else invoke(*words),
    )

    def check(base, proposed, **variables):
        git("init", folder="."), write(USUAL, "p.csv")
        for files in (base, proposed):
            for name, text in files.items():
                Path(name).unlink() if text is None else write(text, name)
            git("add", "--all", folder="."), git("commit", "--allow-empty", "--message", "Change", folder=".")
        for name, value in {
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": git("rev-parse", "HEAD~", folder="."),
            **variables,
        }.items():
            monkeypatch.setenv(name, value)
        run("ci prepare p.csv")
        return WorkFolder(Path("model-report"), "report").read_outcome()

    return check


def test_the_comment_starts_with_a_loosened_rule(check, run):
    laptop = 'baseline = "live"\n[models.small]\nabout = "Small"\nfacts = { ms = 1 }'
    outcome = check({"reportgen.toml": RULE + laptop}, {"reportgen.toml": RULE.replace("0.9", "0.5") + laptop})
    first_line = run("ci publish --dry-run").stdout.partition("###")[0]
    assert outcome.exit_code == 0 and all(word in first_line for word in ("reportgen.toml", "0.9", "0.5"))


@pytest.mark.parametrize(
    ("proposed", "code", "words"),
    [
        ({}, 1, ""),
        ({"reportgen.toml": None}, 0, "deletes reportgen.toml"),
        ({".gitlab-ci.yml": "OPTIONS: --no-config"}, 1, "the CI's files"),
    ],
)
def test_the_files_rules_hold_unless_the_note_says_otherwise(check, proposed, code, words):
    outcome = check({"reportgen.toml": RULE}, proposed)
    assert (outcome.exit_code, bool(outcome.note)) == (code, bool(words)) and words in outcome.note


def test_a_forks_pipeline_in_the_parent_fails_without_reading_the_file(check):
    outcome = check({}, {"reportgen.toml": "not TOML"}, CI_MERGE_REQUEST_SOURCE_PROJECT_ID="8", CI_PROJECT_ID="7")
    assert outcome.exit_code == 2 and "is not read" in outcome.reason


def test_a_received_report_is_rendered_without_the_folders_file(monkeypatch, breast_cancer):
    monkeypatch.setattr(preparing, "run_reportgen", lambda *words, deadline: invoke(*words[:-2]))
    received, folder = WorkFolder(Path("in"), "report"), WorkFolder(Path("out"), "report")
    received.clear(), received.write_outcome(Outcome(0)), breast_cancer.save(received.report)
    write("not TOML", "reportgen.toml")
    preparing.receive(received, "", folder, {})
    assert folder.read_outcome().has_report
