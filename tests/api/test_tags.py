"""What names a report in a trend, and the workflow that keeps the history."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest
import yaml
from commands import posix_only, quick_shell
from helpers import ROOT, refusal, write
from series import report_on, truth_of, with_mistakes

import reportgen

HEAD, MERGE = "abc1234" + "0" * 33, "f" * 40


@pytest.mark.parametrize(
    ("variables", "event"),
    [
        ({"GITHUB_SHA": HEAD}, {"ref": "refs/heads/main"}),
        ({"GITHUB_SHA": MERGE}, {"pull_request": {"head": {"sha": HEAD}}}),
        ({"GITHUB_SHA": MERGE}, {"workflow_run": {"head_sha": HEAD}}),
        ({"CI_COMMIT_SHA": HEAD, "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": ""}, {}),
        ({"CI_COMMIT_SHA": MERGE, "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": HEAD}, {}),
    ],
)
def test_the_default_tag_is_the_commit_and_no_page_shows_it(monkeypatch, variables, event):
    plain = report_on("test", {"m": 9})
    for name, value in (variables | {"GITHUB_EVENT_PATH": write(json.dumps(event), "event.json")}).items():
        monkeypatch.setenv(name, value)
    tagged = report_on("test", {"m": 9})
    assert "tag" not in plain.to_dict() and tagged.to_dict() == plain.to_dict() | {"tag": "abc1234"}
    assert tagged.comment(dry_run=True) == plain.comment(dry_run=True)
    assert [report_on("test", {"m": 9}, tag=tag).results.tag for tag in ("v1\n", "")] == ["v1", None]


def test_a_tag_has_a_limit():
    with refusal("--tag: use at most 200"):
        report_on("test", {"m": 9}, tag="v" * 201)


@posix_only
def test_the_sample_workflow_keeps_a_history_and_mails_its_trend():
    jobs = yaml.safe_load((ROOT / "samples/ci/github-history.yml").read_text())["jobs"]
    record, mail = (jobs[name]["steps"][-1]["run"] for name in ("record", "mail"))
    git = "git -c user.name=n -c user.email=n@example.org"

    def shell(script):
        done = quick_shell(f"export GIT_CONFIG_GLOBAL={os.devnull}\n{script}")
        assert done.returncode == 0, done.stderr

    shell("git init -q . && git init -q --bare -b model-history remote && git clone -q remote history")
    for day, wrong in ((1, 100), (2, 200)):
        pd.DataFrame(with_mistakes(truth_of("test", 1000), wrong)).to_csv("predictions.csv", index=False)
        commit = f"git add predictions.csv; GIT_COMMITTER_DATE=2027-01-0{day}T12:00:00Z {git} commit -qm change"
        shell(f"{commit}\nexport GITHUB_SHA=$(git rev-parse HEAD)\n{record}")
    shell(f"export GITHUB_SHA=$(git rev-parse HEAD)\n{record}")  # the same job, run again
    shell(f"rm -rf history; git clone -q remote history\n{mail.strip()} --save draft.eml")
    trend = reportgen.load("trend.json").results
    assert [point.date for point in trend.points] == ["2027-01-01", "2027-01-02"]
    assert trend.direction == "worse" and trend.verdict.headline in Path("draft.eml").read_text()
