"""Predictions that are not committed: the default branch's runs keep them, and a request's run fetches the base's."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from commands import posix_only
from forge import FORK, OWN, Forge, finished_run, hang_up, pull, reply
from helpers import SAMPLES, write
from repositories import BETTER, DEAD, FILE, STRICT, USUAL, git, the_comment
from runner import Job, gitlab_job
from views import GATE_NOT_PASSED, GATE_PASSED

from reportgen.delivery import http

pytestmark = posix_only
only_github = pytest.mark.parametrize("project", ["github"], indirect=True)
only_gitlab = pytest.mark.parametrize("project", ["gitlab"], indirect=True)


class Project:
    """A repository whose CI makes its predictions. Each run has a fresh checkout, one commit deep."""

    def __init__(self, forge):
        self.forge, self.is_github = forge, forge.service == "github"
        self.workflow = ".github/workflows/model-report.yml" if self.is_github else ".gitlab-ci.yml"
        self.sample = (SAMPLES / f"ci/{forge.service}-uncommitted.yml").read_text(encoding="utf-8")
        git("init", "--initial-branch=main", "origin", folder=".")
        self.commit()

    def commit(self, files=None):
        for name, text in (files or {}).items():
            write(text, f"origin/{name}")
        git("add", "--all"), git("commit", "--allow-empty", "--message", "Change")
        return git("rev-parse", "HEAD")

    def set_up(self):
        return self.commit({self.workflow: self.sample})

    def check_out(self, branch, predictions):
        shutil.rmtree("checkout", ignore_errors=True)
        git("clone", "--depth=1", "--branch", branch, Path("origin").absolute().as_uri(), "checkout", folder=".")
        predictions(Path("checkout", FILE)) if callable(predictions) else write(predictions, f"checkout/{FILE}")
        return git("rev-parse", branch)

    def run_branch(self, predictions, branch="main", event_name="push", is_protected=False, **runner):
        """Runs the CI on a branch, stores what it uploads, and returns its exit code."""
        sha, protected = self.check_out(branch, predictions), str(is_protected).lower()
        if self.is_github:
            ref = {"GITHUB_REF_TYPE": "branch", "GITHUB_REF_NAME": branch, "GITHUB_REF_PROTECTED": protected}
            event = {"repository": {"default_branch": "main"}}
            self.job = Job(self.forge, "checkout", event_name, event, {"predictions": FILE}, **ref, **runner)
            for name, folder in self.job.artifacts.items():
                self.forge.keep(name, folder, sha, branch)
            return self.job.exit_code
        ref = {"CI_COMMIT_BRANCH": branch, "CI_COMMIT_REF_PROTECTED": protected}
        code, _, folder = gitlab_job(self.forge, "gitlab-uncommitted", PREDICTIONS=FILE, **ref)
        self.forge.keep("model-report", folder, sha, branch, inside=folder.name)
        self.forge.artifacts[-1]["status"] = "failed" if code else "success"
        return code

    def request(self, predictions, files=None, target="main", options="", source=OWN, **variables):
        """Runs the CI on a request that changes these files, and returns its exit code."""
        git("switch", "--force-create", "topic", target), self.commit({"model.txt": "changed"} | (files or {}))
        git("switch", "main")
        head, base = self.check_out("topic", predictions), git("rev-parse", target)
        self.forge.head, self.forge.pulls = head, [pull(5, head, source)]
        if self.is_github:
            request = pull(5, head, source) | {"base": {"sha": base, "ref": target, "repo": OWN}}
            event = {"pull_request": request, "repository": {"default_branch": "main"}}
            inputs = STRICT | {"predictions": FILE, "options": options}
            self.job = Job(self.forge, "checkout", "pull_request", event, inputs)
            return self.job.exit_code
        own = {"PROJECT_ID": "7", "SOURCE_PROJECT_ID": "7" if source is OWN else "8", "IID": "5"}
        own |= {"DIFF_BASE_SHA": base, "TARGET_BRANCH_NAME": target}
        variables |= {f"CI_MERGE_REQUEST_{name}": value for name, value in own.items()}
        variables |= {"PREDICTIONS": FILE, "OPTIONS": f"{STRICT['gate']} {options}", "CI_COMMIT_SHA": head}
        code, self.log, _ = gitlab_job(self.forge, "gitlab-uncommitted", **variables)
        return code

    def merge(self):
        git("merge", "--no-ff", "--no-edit", "topic")
        return git("rev-parse", "HEAD")

    @property
    def comment(self):
        return the_comment(self.forge).replace("`", "")


@pytest.fixture(params=["github", "gitlab"])
def project(request, monkeypatch):
    """Its artifacts are downloaded from another host, which must never see the token."""
    monkeypatch.setattr(http, "back_off", lambda *_: None)
    with Forge(request.param) as forge, Forge(request.param) as store:
        forge.store_address, store.artifacts, logins = store.address, forge.artifacts, []
        store.on_request = lambda handler: logins.extend(map(handler.headers.get, ("Authorization", "PRIVATE-TOKEN")))
        project = Project(forge)
        project.store = store
        yield project
        forge.shutdown(), store.shutdown()
    assert not any(logins)


def test_the_whole_life_of_a_repository(project):
    # The request that sets the check up has no baseline, and says so. Rules that need none still hold.
    set_up = {project.workflow: project.sample}
    assert project.request(DEAD, set_up, options="--require recall>0.5") == 1
    assert project.request(USUAL, set_up) == 0 and "No predictions have been kept on main yet" in project.comment
    first = project.merge()

    # Until main's run has ended, there is nothing to pass a request by.
    assert project.request(DEAD) == 2 and "has not finished a run on main" in project.comment
    assert project.run_branch(USUAL) == 0
    assert project.request(DEAD) == 1 and GATE_NOT_PASSED in project.comment and "kept" not in project.comment
    assert project.request(BETTER) == 0 and GATE_PASSED in project.comment
    second = project.merge()

    # Main's next run makes an empty file, and keeps nothing. The commit before it stands in, and is named.
    assert project.run_branch("") == 2
    assert project.request(USUAL) == 0
    assert f"The base, {second[:7]}, has no" in project.comment and f"earlier commit, {first[:7]}" in project.comment

    # Once it is mended, the better model is the one to beat.
    assert project.run_branch(BETTER) == 0
    assert project.request(USUAL) == 1 and "earlier commit" not in project.comment

    # The artifacts expire, and later even their record is gone. Neither is "there have never been any".
    for artifact in project.forge.artifacts:
        artifact["expired"] = True
    assert project.request(USUAL) == 2 and f"kept for {second[:7]} have expired" in project.comment
    project.forge.artifacts.clear()
    other_change = {project.workflow: project.sample.replace("@TAG", "@v2").replace("3.13", "3.14")}
    assert project.request(USUAL, other_change) == 2 and "may have expired" in project.comment
    assert project.request(USUAL, options="--allow-no-baseline") == 0

    # The advice works.
    assert project.run_branch(BETTER, event_name="workflow_dispatch") == 0
    assert project.request(USUAL) == 1 and project.forge.creates == 1


def test_nothing_is_taken_from_a_fork_a_request_or_another_branch(project):
    base = project.set_up()
    project.run_branch(USUAL)
    (kept,) = project.forge.artifacts
    write(DEAD, f"theirs/{'' if project.is_github else 'reportgen-report-predictions/'}p.csv")
    from_fork = ("main", FORK) if project.is_github else ("refs/merge-requests/6/head", OWN)
    for branch, repository in [("topic", OWN), *[from_fork] * (120 if project.is_github else 1)]:
        project.forge.keep(kept["name"], "theirs", base, branch, repository)
    assert project.request(DEAD) == 1 and "earlier commit" not in project.comment
    project.forge.artifacts.remove(kept)
    assert project.request(DEAD) == 2 and "none are kept" in project.comment


def test_a_later_commits_predictions_are_not_the_bases(project):
    project.set_up(), git("branch", "release"), project.commit(), project.run_branch(DEAD)
    assert project.request(DEAD, target="release") == 2 and "or the commits before it" in project.comment
    assert project.run_branch(USUAL, "release") == 2
    assert project.run_branch(USUAL, "release", is_protected=True) == 0
    assert project.request(DEAD, target="release") == 1


def test_a_download_that_fails_is_named_and_never_passes(project):
    project.set_up(), project.run_branch(USUAL)
    (artifact,) = project.forge.artifacts
    whole, sets_up = artifact["zip"], {project.workflow: "predictions"}

    def cut_short(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(whole), whole[:100]))

    for faults, words in [([reply(404, "Not Found")], "404: Not Found"), ([hang_up] * 4, "Gave up after 4 tries")]:
        project.store.fail("GET", *faults, path="/store/1/zip")
        assert project.request(DEAD, sets_up) == 2 and "could not be fetched" in project.comment
        assert words in project.comment
    project.store.fail("GET", cut_short, reply(503, "Busy"), path="/store/1/zip")
    assert project.request(DEAD) == 1
    artifact["zip"] = whole[:-30]
    assert project.request(DEAD, sets_up) == 2 and "is damaged" in project.comment


@only_github
def test_a_missing_permission_is_no_first_request(project):
    project.forge.fail("GET", reply(403, "Resource not accessible by integration"), path="/repos/o/r/actions/artifacts")
    assert project.request(DEAD, {project.workflow: project.sample}) == 2 and "actions: read" in project.comment


@only_github
def test_an_empty_artifact_fails(project):
    project.forge.keep("reportgen-report-predictions", Path(write("", "kept/p.csv")).parent, project.set_up())
    assert project.request(DEAD) == 2 and "the base's p.csv is empty" in project.comment


@only_github
def test_a_branchs_run_passes_only_if_it_has_kept_its_predictions(project):
    assert project.run_branch(USUAL, can_upload=False) == 1
    assert project.run_branch(USUAL, event_name="issue_comment") == 2 and not project.forge.artifacts
    assert project.run_branch(USUAL, event_name="schedule") == 0 and project.job.outputs["result"] == "kept"
    assert not project.forge.requests
    project.commit({FILE: USUAL})
    assert project.run_branch(USUAL) == 2 and "has no base" in project.job.summary


def test_a_folder_of_parts_is_kept_whole(project):
    def in_parts(path):
        frame = pd.read_csv(write(USUAL, "parts.csv")).assign(site=["a", "b"] * 200)
        frame.to_parquet(path, partition_cols=["site"])

    project.set_up(), project.run_branch(in_parts)
    assert project.request(DEAD) == 1 and "400 cases" in project.comment


@only_github
def test_a_request_that_stops_committing_them_is_held_to_the_committed_ones(project):
    project.commit({FILE: USUAL})
    git("rm", FILE)  # staged, and so a part of the request
    assert project.request(DEAD, {project.workflow: project.sample}) == 1


@only_github
def test_a_forks_comment_names_the_older_commit_too(project):
    first = project.set_up()
    project.run_branch(USUAL), project.commit()
    project.forge.is_read_only = True
    assert project.request(DEAD, source=FORK) == 1
    project.forge.is_read_only = False
    Job(project.forge, "checkout", "workflow_run", finished_run(project.forge.head, id=7), {}, project.job)
    assert f"earlier commit, {first[:7]}" in project.comment


@only_github
def test_a_merge_queue_is_held_to_the_kept_ones(project):
    base = project.set_up()
    project.run_branch(USUAL), project.check_out("main", DEAD)
    event = {"merge_group": {"base_sha": base, "base_ref": "refs/heads/main"}}
    assert Job(project.forge, "checkout", "merge_group", event, STRICT | {"predictions": FILE}).exit_code == 1


@only_gitlab
def test_a_forks_pipeline_reads_a_public_project_only(project):
    project.set_up(), project.run_branch(USUAL)
    assert project.request(DEAD, source=FORK, GITLAB_TOKEN="") == 2 and "GITLAB_TOKEN must be set" in project.log
    project.forge.is_public = True
    assert project.request(DEAD, source=FORK, GITLAB_TOKEN="") == 1 and not project.forge.comments
