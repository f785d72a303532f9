"""The action against a real Gitea, with the event and the token that it hands to a runner."""

import base64
import os
import shutil
from pathlib import Path

import pytest
import servers
from helpers import SAMPLES, write
from repositories import BETTER, DEAD, FILE, STRICT, USUAL, git
from runner import Job
from views import GATE_NOT_PASSED, GATE_PASSED


@pytest.fixture(scope="module")
def gitea():
    with servers.gitea() as server:
        yield server


class Repository:
    """One with the sample workflow, and predictions on main."""

    def __init__(self, gitea, name, files, is_private=True):
        self.gitea, self.path = gitea, f"/repos/{gitea.OWNER}/{name}"
        self.url = gitea.api.post("/user/repos", json={"name": name, "private": is_private}).json()["clone_url"]
        git("init", "--initial-branch=main", "origin", folder=".")
        git("remote", "add", "origin", self.url.replace("//", f"//{gitea.OWNER}:{gitea.token}@"))
        if ".gitattributes" in files:
            git("lfs", "install", "--local")
        self.push("main", files | {".github/workflows/model-report.yml": (SAMPLES / "ci/github.yml").read_bytes()})

    def push(self, branch, files):
        for name, content in files.items():
            write(content, f"origin/{name}")
        git("add", "--all"), git("commit", "--message", "Change"), git("push", "origin", f"HEAD:refs/heads/{branch}")

    def open_request(self, files):
        self.push("topic", files)
        servers.wait_for(lambda: not self.gitea.api.get(self.path).json()["empty"], "The first push")
        request = {"head": "topic", "base": "main", "title": "Retrain the model"}
        self.page = self.gitea.api.post(f"{self.path}/pulls", json=request).json()["html_url"]

    def check_out(self, lfs=False):
        """Takes the next job, and checks out its commit as actions/checkout does when it keeps no login."""
        self.context = context = self.gitea.next_job()
        shutil.rmtree("checkout", ignore_errors=True)
        git("init", "checkout", folder=".")
        git("remote", "add", "origin", self.url, folder="checkout")
        secret = base64.b64encode(f"x-access-token:{context['token']}".encode()).decode()
        login = ["-c", f"http.{self.gitea.address}/.extraheader=AUTHORIZATION: basic {secret}"]
        git(*login, "fetch", "--depth=1", "origin", context["ref"], folder="checkout")
        if lfs:
            git("lfs", "install", "--local", folder="checkout")
        git(*login, "checkout", "FETCH_HEAD", folder="checkout")

    def check(self, **variables):
        context = self.context
        variables |= {
            f"GITHUB_{key.upper()}": context[key] for key in ("api_url", "server_url", "repository", "ref", "sha")
        }
        inputs = STRICT | {"predictions": FILE, "token": context["token"]}
        # upload-artifact takes Gitea for GitHub Enterprise Server, and refuses.
        job = Job(
            self.gitea, "checkout", context["event_name"], context["event"], inputs, can_upload=False, **variables
        )
        assert context["token"] not in job.log
        return job

    @property
    def comments(self):
        return self.gitea.api.get(f"{self.path}/issues/1/comments").json()


def test_two_pushes_to_a_private_repository_leave_one_comment(gitea):
    repository = Repository(gitea, "plain", {FILE: USUAL})
    repository.open_request({FILE: DEAD})
    quotation = {"body": "<!-- reportgen:report -->\nThis one is mine."}
    theirs = gitea.api.post(f"{repository.path}/issues/1/comments", json=quotation).json()
    repository.check_out()
    job = repository.check()
    _, first = repository.comments
    assert job.exit_code == 1 and GATE_NOT_PASSED in first["body"], job.log
    assert job.outputs["comment-url"] == first["html_url"] and first["user"]["login"] == "gitea-actions"
    assert git("rev-parse", "--is-shallow-repository", folder="checkout") == "true"

    repository.push("topic", {FILE: BETTER})
    repository.check_out()
    job = repository.check()
    untouched, second = repository.comments
    assert (job.exit_code, second["id"], untouched["body"]) == (0, first["id"], theirs["body"])
    assert GATE_PASSED in second["body"] and "Warning" not in job.log


def test_predictions_in_lfs(gitea, monkeypatch):
    Path("bin").mkdir(), Path("bin/git-lfs").symlink_to(servers.program("git-lfs"))
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}{os.pathsep}{os.environ['PATH']}")
    repository = Repository(gitea, "large", {FILE: USUAL, ".gitattributes": "*.csv filter=lfs -text\n"})
    repository.open_request({FILE: DEAD})
    repository.check_out(lfs=True)
    git("lfs", "uninstall", "--local", folder="checkout")  # as in a job whose image has the program and no filter

    write("#!/bin/sh\necho 'is not a git command' >&2; exit 1", "broken/git-lfs"), Path("broken/git-lfs").chmod(0o755)
    job = repository.check(PATH=f"{Path('broken').absolute()}{os.pathsep}{os.environ['PATH']}")
    assert job.exit_code == 2 and "Install git-lfs in this job" in job.log

    job = repository.check(GIT_LFS_SKIP_SMUDGE="1")
    assert (job.exit_code, job.outputs["winner"]) == (1, "base"), job.log

    write(git("show", f"HEAD:{FILE}", folder="checkout") + "\n", f"checkout/{FILE}")  # as without `lfs: true`
    assert repository.check().exit_code == 2
    (comment,) = repository.comments
    assert "is a Git LFS pointer" in comment["body"] and "actions/checkout `lfs: true`." in comment["body"]


def test_a_browser_shows_the_comments_tables_and_acts_on_no_name(gitea, browser):
    names = {",0": ",@owner", ",1": ",#1 :tada:"}
    files = [{FILE: text.replace(",0", names[",0"]).replace(",1", names[",1"])} for text in (USUAL, BETTER)]
    repository = Repository(gitea, "shown", files[0], is_private=False)
    repository.open_request(files[1])
    repository.check_out()
    job = repository.check()
    with browser.new_page(java_script_enabled=False) as page:
        page.route(lambda url: not url.startswith(gitea.address), lambda route: route.abort())
        page.goto(job.outputs["comment-url"])
        shown = page.locator(f"#{job.outputs['comment-url'].partition('#')[2]} .render-content")
        text = shown.text_content()
        assert shown.locator("table").count() >= 2 and shown.locator("a[href]:not(.anchor)").count() == 0
    assert GATE_PASSED in text and "@owner" in text and "#1 :tada:" in text
    assert [mark for mark in ("|", "**", "`", "reportgen:report") if mark in text] == []
