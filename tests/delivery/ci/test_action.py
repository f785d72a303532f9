"""The action's own steps, and the GitLab job's, in a scratch repository and against the loopback server."""

import base64
import json
import os
import signal
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from commands import COMMAND, orders_in, posix_only
from forge import FORK, OWN, TOKEN, finished_run, pull, reply
from helpers import ROOT, write
from repositories import BETTER, CORRECTED, DEAD, FILE, GROWN, STRICT, USUAL, WITHOUT_MISTAKES, git, the_comment
from runner import Job, gitlab_job
from views import GATE_NOT_PASSED, GATE_PASSED

from reportgen.delivery.ci import preparing

pytestmark = posix_only


def commit(content=None):
    if content is not None:
        content(Path("origin", FILE)) if callable(content) else write(content, f"origin/{FILE}")
    git("add", "--all"), git("commit", "--allow-empty", "--message", "Change")
    return git("rev-parse", "HEAD")


class Request:
    """A request, merged into its base, and checked out one commit deep as actions/checkout does."""

    def __init__(self, forge, base, head, source=OWN, base_since=None):
        git("init", "--initial-branch=main", "origin", folder=".")
        write("raise SystemExit('the checkout was imported')", "origin/reportgen/__init__.py")
        self.forge, self.source, self.base = forge, source, commit(base)
        git("switch", "--create", "topic")
        self.head = commit(head)
        git("switch", "main"), commit(base_since)
        self.target = git("rev-parse", "HEAD")
        git("switch", "--create", "merged"), git("merge", "--no-ff", "--no-edit", "topic")
        git("clone", "--depth=1", Path("origin").absolute().as_uri(), "checkout", folder=".")
        forge.pulls, forge.head = [pull(5, self.head, source)], self.head

    def check(self, inputs, name="pull_request", event=None, **runner):
        request = pull(5, self.head, self.source) | {"base": {"sha": self.base, "repo": OWN}}
        self.forge.is_read_only = self.source is FORK
        event = {"pull_request": request} if event is None else event
        job = Job(self.forge, "checkout", name, event, {"predictions": FILE} | inputs, **runner)
        assert TOKEN not in job.log and not (job.has_processes and orders_in(job.log))
        return job

    def follow_up(self, earlier, **runner):
        self.forge.is_read_only = False
        Path("empty").mkdir(exist_ok=True)
        job = Job(
            self.forge, "empty", "workflow_run", finished_run(self.head, self.source, id=7), {}, earlier, **runner
        )
        assert job.exit_code == 0 and not (job.has_processes and orders_in(job.log)), job.log
        return job


# The base's file, the request's, whose it is, the exit code, the winner, and words of the comment.
SITUATIONS = {
    "the first request": (None, USUAL, OWN, 0, "", ["400 cases · 1 model", "baseline"]),
    "no change": (USUAL, USUAL, OWN, 0, "", [GATE_PASSED, "400 cases · 2 models"]),
    "a better model": (USUAL, BETTER, OWN, 0, "proposed", [GATE_PASSED, "▲ |"]),
    "a dead model": (USUAL, DEAD, OWN, 1, "base", [GATE_NOT_PASSED, "▼ |"]),
    "a grown test set": (USUAL, GROWN, OWN, 0, "", [GATE_PASSED, "80 of 480 cases"]),
    "corrected labels": (USUAL, CORRECTED, OWN, 0, "", [GATE_PASSED, "95.8%", " 3 "]),
    "a fork": (USUAL, DEAD, FORK, 1, "base", [GATE_NOT_PASSED, "its author can change that run"]),
}


@pytest.mark.parametrize(
    ("situation", "inputs"),
    [
        pytest.param(name, inputs, id=f"{name}, {rule}")
        for name in SITUATIONS
        for rule, inputs in (("as shipped", {}), ("strict", STRICT))
    ],
)
def test_each_situation_ends_in_one_right_comment(forge, situation, inputs):
    base, head, source, code, winner, words = SITUATIONS[situation]
    request = Request(forge, base, head, source)
    job = request.check(inputs)
    assert job.exit_code == code, job.log
    assert (job.outputs["result"], job.outputs["winner"]) == ("failed" if code else "passed", winner)
    assert words[0] in job.summary and len(forge.comments) == (source is OWN)

    later = request.follow_up(job)
    poster, body = job if source is OWN else later, the_comment(forge)
    assert [word for word in words if word not in body] == [] and forge.creates == 1 + (source is FORK)
    assert f"[Full report]({poster.outputs['report-url']})" in body and poster.outputs["comment-url"]
    assert poster.artifacts["reportgen-report.html"].read_bytes().startswith(b"<!DOCTYPE html>")
    assert json.loads(Path(poster.outputs["json"]).read_bytes())["rows"] == 400


def test_it_installs_itself_and_a_later_run_updates_the_comment(forge):
    request = Request(forge, USUAL, DEAD)
    job = request.check(STRICT, has_processes=True)
    *_, option, constraints, package = (job.temp / "installed").read_text().splitlines()
    assert (job.exit_code, option, package) == (1, "--constraint", str(ROOT)) and Path(constraints).is_file()
    job = request.check({"gate": "", "options": "--title 'Fraud model'"}, can_upload=False)
    assert job.exit_code == 0 and "### Fraud model" in the_comment(forge) and "Full report" not in the_comment(forge)
    request.check(STRICT | {"key": "other"})
    assert len(forge.comments) == 2


@pytest.mark.parametrize(
    ("base", "head", "inputs", "words"),
    [
        (USUAL, "id,y_true\nc0,1\n", {}, "predictions.csv"),
        ("id,y_true,y_pred\n", USUAL, {}, "the base's my predictions.csv: there are no rows"),
        ("", USUAL, {}, "the base's my predictions.csv is empty"),
        (USUAL, "", {}, "predictions.csv is empty"),
        (USUAL, WITHOUT_MISTAKES, {}, "no answer or label for 20 cases of the base"),
        (USUAL, USUAL.replace(",1,0\n", ",1,\n"), {}, "no answer or label for 20 cases of the base"),
        (USUAL, USUAL, {"predictions": "::error::@octocat"}, "`::error::@octocat`: there is no such file"),
        (USUAL, USUAL, {"predictions": ""}, "No predictions are named"),
        (USUAL, USUAL, {"baseline": "absent.csv"}, "absent.csv: there is no such file"),
        (USUAL, USUAL, {"options": "--title 'open"}, "no closing quotation"),
        (USUAL, USUAL, {"options": "--nothing"}, "No such option"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_refusal_gets_one_comment_that_says_why(forge, base, head, inputs, words):
    job = Request(forge, base, head).check(STRICT | inputs)
    assert (job.exit_code, job.outputs["result"], job.outputs["html"], job.artifacts) == (2, "not-compared", "", {})
    assert "There is no report" in the_comment(forge) and words in the_comment(forge)


def test_blank_labels_hide_no_mistakes(forge):
    job = Request(forge, USUAL, USUAL.replace(",1,0\n", ",,0\n")).check(STRICT)
    assert job.outputs["winner"] == "" and (job.exit_code == 2 or "400 cases" in the_comment(forge))


def test_a_named_truth_is_used(forge):
    request = Request(forge, USUAL, GROWN)
    pd.read_csv(f"checkout/{FILE}")[["id", "y_true"]].to_csv("checkout/labels.csv", index=False)
    assert request.check(STRICT | {"options": "--truth=labels.csv"}).exit_code == 0
    assert "80 of 480 cases" in the_comment(forge)


def test_a_baseline_file_takes_the_place_of_the_base_and_may_not_be_empty(forge):
    request, inputs = Request(forge, None, None), STRICT | {"baseline": "old one.csv"}
    write(DEAD, f"checkout/{FILE}"), write(USUAL, "checkout/old one.csv")
    assert request.check(inputs).exit_code == 1
    write("", "checkout/old one.csv")
    assert request.check(inputs).exit_code == 2 and "old one.csv is empty, as after a failed" in the_comment(forge)
    assert request.check(inputs | {"options": "--allow-no-baseline"}).exit_code == 0


def test_a_container_job_reads_a_checkout_of_another_owner(forge):
    request, other_owner = Request(forge, USUAL, DEAD), {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    git("fetch", "--depth=1", "origin", request.target, folder="checkout")  # the variable would disown the remote too
    assert request.check(STRICT, **other_owner).exit_code == 1
    job = request.check(STRICT, **other_owner, GITHUB_WORKSPACE=str(Path("origin").absolute()))
    assert job.exit_code == 2 and "dubious ownership" in the_comment(forge)


def test_an_older_run_that_ends_last_keeps_its_verdict_to_itself(forge):
    request, forge.head = Request(forge, USUAL, DEAD), "newer"
    job = request.check(STRICT)
    assert job.exit_code == 1 and "has a newer commit" in job.log and not forge.comments
    asked_in_a_comment = {"issue": {"number": 5, "pull_request": {}}}
    request.check({"baseline": FILE}, "issue_comment", asked_in_a_comment, GITHUB_SHA=request.target)
    assert GATE_PASSED in the_comment(forge)


def test_a_fork_gets_the_gate_where_nothing_can_be_uploaded(forge):
    job = Request(forge, USUAL, USUAL, FORK).check(STRICT, can_upload=False)
    assert job.exit_code == 0 and GATE_PASSED in job.summary


@pytest.mark.parametrize(("is_windows", "typed"), [(True, r"data\labels.csv"), (False, r"data\\labels.csv")])
def test_a_backslash_stays_in_a_path_on_windows(forge, monkeypatch, is_windows, typed):
    monkeypatch.setattr(preparing, "BACKSLASH_IS_SEPARATOR", is_windows)
    Request(forge, USUAL, USUAL).check({"options": f"--title 'a #1' --truth {typed}"})
    assert "data\\labels.csv`: there is no such file" in the_comment(forge)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_cancelled_run_leaves_no_report_to_publish(forge, run, name):
    request, folder = Request(forge, USUAL, DEAD), Path("checkout/model-report")
    for stale in ("reportgen-report.html", "reportgen-report/report.json", "reportgen-report/outcome.json"):
        write("{}", folder / stale)
    os.mkfifo("checkout/labels.csv")
    command = [*COMMAND[:1], "-P", *COMMAND[1:], "ci", "prepare", FILE, "--options", "--truth labels.csv"]
    environment = os.environ | {"CI_MERGE_REQUEST_DIFF_BASE_SHA": request.base}
    running = subprocess.Popen(command, cwd="checkout", env=environment, start_new_session=True)
    with Path("checkout/labels.csv").open("w"):  # `compare` is now reading, and the base is copied
        (os.kill if name == "SIGTERM" else os.killpg)(running.pid, getattr(signal, name))
        running.wait(timeout=60)
    assert run(f"ci publish --dry-run --folder {folder}").exit_code == 2
    if name == "SIGKILL":  # nothing can tidy up but the next run
        run(f"ci prepare --folder {folder}"), (folder / "reportgen-report/outcome.json").unlink()
    assert [path.name for path in folder.rglob("*")] == ["reportgen-report"]


def test_a_base_that_cannot_be_fetched_is_no_first_request(forge):
    request, logins = Request(forge, USUAL, DEAD), []
    git("remote", "set-url", "origin", f"{forge.address}/o/r", folder="checkout")
    forge.on_request = lambda handler: logins.extend(handler.headers.get_all("Authorization", []))
    assert request.check(STRICT).exit_code == 2 and "failed" in the_comment(forge)
    assert logins[0] == "Basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()


def test_the_base_is_what_the_request_was_merged_into(forge):
    job = Request(forge, BETTER, None, base_since=USUAL).check(STRICT)
    assert (job.exit_code, job.outputs["winner"]) == (0, "")


def linked(content, name):
    def make(path):
        write(content, path.with_name(name)), path.unlink(missing_ok=True), path.symlink_to(name)

    return make


def in_parts(content):
    def make(path):
        path.mkdir(parents=True, exist_ok=True)
        frame = pd.read_csv(write(content, "parts.csv"))
        frame[:200].to_parquet(path / "0.parquet"), frame[200:].to_parquet(path / "1.parquet")

    return make


@pytest.mark.parametrize(
    ("base", "head"), [(linked(USUAL, "v1.csv"), linked(DEAD, "v2.csv")), (in_parts(USUAL), in_parts(DEAD))]
)
def test_the_base_may_be_a_link_or_a_folder(forge, base, head):
    job = Request(forge, base, head).check(STRICT)
    assert (job.exit_code, job.outputs["winner"]) == (1, "base"), job.log


def test_a_merge_queue_gets_the_gate_and_no_comment(forge):
    request = Request(forge, USUAL, DEAD)
    job = request.check(STRICT, "merge_group", {"merge_group": {"base_sha": request.target}})
    assert job.exit_code == 1 and GATE_NOT_PASSED in job.summary and not forge.requests


@pytest.mark.parametrize(
    ("name", "event", "words"), [("push", {}, "has no base"), ("pull_request_target", None, "always passes")]
)
def test_an_event_with_nothing_to_compare_does_not_pass(forge, name, event, words):
    job = Request(forge, USUAL, DEAD).check(STRICT, name, event)
    assert job.exit_code == 2 and words in job.summary


def test_a_missing_permission_is_an_error_except_for_a_fork(forge):
    forge.fail("POST", reply(403, "Resource not accessible by integration"))
    job = Request(forge, USUAL, USUAL).check(STRICT)
    assert job.exit_code == 3 and "pull-requests: write" in job.log and list(job.artifacts) == ["reportgen-report.html"]


def test_dependabot_hands_over_as_a_fork_does(forge, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTOR", "dependabot[bot]")
    forge.fail("POST", reply(403, "Resource not accessible by integration"))
    job = Request(forge, USUAL, USUAL).check(STRICT)
    assert job.exit_code == 0 and "reportgen-report-handover" in job.artifacts


def test_a_fork_chooses_no_logo_markup_or_request(forge):
    request = Request(forge, USUAL, BETTER, FORK)
    write('<svg xmlns="http://www.w3.org/2000/svg"/>', "checkout/logo.svg")
    job = request.check(STRICT | {"options": "--logo logo.svg"})
    handover = job.artifacts["reportgen-report-handover"]
    assert job.exit_code == 0 and 'class="logo"' in Path(job.outputs["html"]).read_text(encoding="utf-8")
    assert 'class="logo"' not in Path(request.follow_up(job).outputs["html"]).read_text(encoding="utf-8")

    write("[]", handover / "report.json")
    assert request.follow_up(job).outputs["result"] == "not-compared" and "is damaged" in the_comment(forge)

    write(json.dumps({"exit_code": 2, "reason": "x\n::error::x @octocat", "request": "6"}), handover / "outcome.json")
    request.follow_up(job, has_processes=True)
    assert "`@octocat`" in the_comment(forge) and not any("/6/" in path for _, path in forge.requests)

    forge.comments, forge.pulls = [], [pull(5, "newer")]
    assert "newer commit" in request.follow_up(job).log and not forge.comments


@pytest.mark.parametrize("forge", ["gitlab"], indirect=True)
def test_the_gitlab_job_comments_and_then_fails_with_the_gate(forge):
    request = Request(forge, BETTER, None, base_since=USUAL)
    variables = {"PREDICTIONS": FILE, "OPTIONS": STRICT["gate"], "CI_COMMIT_SHA": request.head}
    own = {"PROJECT_ID": "7", "SOURCE_PROJECT_ID": "7", "IID": "5", "DIFF_BASE_SHA": request.base}

    def job(token=TOKEN, **changes):
        of_request = {f"CI_MERGE_REQUEST_{name}": value for name, value in (own | changes).items()}
        code, _, artifacts = gitlab_job(forge, "gitlab", GITLAB_TOKEN=token, **variables, **of_request)
        assert list(artifacts.glob("*.html"))
        return code

    assert job(token="", SOURCE_PROJECT_ID="8") == 1 and not forge.requests
    assert job() == 1 and GATE_NOT_PASSED in the_comment(forge)
    variables["CI_COMMIT_SHA"] = "a trial merge"
    assert job(TARGET_BRANCH_SHA=request.target, SOURCE_BRANCH_SHA=request.head) == 0
    assert GATE_PASSED in the_comment(forge) and b"<!DOCTYPE html>" in forge.uploads[-1]
    assert job(SOURCE_BRANCH_SHA=request.base) == 1 and GATE_PASSED in the_comment(forge)  # an older run ends last
