"""The predictions as they are on the commit that a request builds on."""

import base64
import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from reportgen.delivery.events import read_event
from reportgen.errors import InputError

GIVE_A_FILE = "name a file of the base's predictions in the action's `baseline` input, or with --base-file"


class Git:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment, self.top = {**environment, "GIT_TERMINAL_PROMPT": "0"}, Path()
        self.top = Path(self.text("rev-parse", "--show-toplevel"))
        self._log_in()

    def run(self, *arguments: str, given: str = "", may_fail: bool = False) -> bytes:
        try:
            done = subprocess.run(
                ["git", *arguments], input=os.fsencode(given), capture_output=True, cwd=self.top, env=self._environment
            )
        except FileNotFoundError:
            raise InputError(f"git is not installed. Install it, or {GIVE_A_FILE}.") from None
        if done.returncode and not may_fail:
            cause = re.sub(r"//[^/\s]*@", "//", done.stderr.decode(errors="replace").strip())  # a remote's login
            raise InputError(
                f"`git {arguments[0]}` failed ({cause}). Check out the repository with its history, or {GIVE_A_FILE}."
            )
        return done.stdout

    def text(self, *arguments: str, given: str = "", may_fail: bool = False) -> str:
        return os.fsdecode(self.run(*arguments, given=given, may_fail=may_fail)).strip()

    def _log_in(self) -> None:
        """As actions/checkout does, where it kept no login. In the environment, the token stays off the disk."""
        server, token = self._environment.get("GITHUB_SERVER_URL"), self._environment.get("GITHUB_TOKEN")
        if server and token and not self.text("config", "--get-urlmatch", "http.extraheader", server, may_fail=True):
            place = int(self._environment.get("GIT_CONFIG_COUNT") or 0)
            login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            self._environment |= {
                "GIT_CONFIG_COUNT": str(place + 1),
                f"GIT_CONFIG_KEY_{place}": f"http.{server}/.extraheader",
                f"GIT_CONFIG_VALUE_{place}": f"Authorization: Basic {login}",
            }

    def find(self, commit: str, path: str) -> tuple[str, str] | None:
        """The object's id and its kind, through any links."""
        answer = self.text("cat-file", "--batch-check", "--follow-symlinks", given=f"{commit}:{path}\n")
        found = re.fullmatch(r"(\w+) (blob|tree) \d+", answer)
        return (found[1], found[2]) if found else None

    def fetch(self, commit: str) -> None:
        if not self.find(commit, ""):
            is_shallow = self.text("rev-parse", "--is-shallow-repository") == "true"
            self.run("fetch", "--no-tags", *["--depth=1"] * is_shallow, "origin", commit)

    def copy(self, item: str, kind: str, path: str, target: Path) -> None:
        if kind == "blob":
            target.write_bytes(self.run("cat-file", "--filters", f"--path={path}", item))  # Git LFS is a filter
        elif kind == "tree":
            target.mkdir()
            for own_kind, own, name in re.findall(r"\d+ (\w+) (\w+)\t([^\0]+)", self.text("ls-tree", "-z", item)):
                self.copy(own, own_kind, f"{path}/{name}", target / name)


def copy_from_base(predictions: Path, target: Path, environment: Mapping[str, str]) -> None:
    """`target` is left empty where the base has no such file. Any doubt is an error, since it would skip the gate."""
    git = Git(environment)
    commit = _base_commit(git, environment)
    path = Path(os.path.relpath(predictions, git.top)).as_posix()
    if path.startswith("../") or not git.find("HEAD", path):
        raise InputError(f"{predictions} is not committed, so the base has no copy. Commit it, or {GIVE_A_FILE}.")
    git.fetch(commit)
    if found := git.find(commit, path):
        git.copy(*found, path, target)
    else:
        target.touch()


def _base_commit(git: Git, environment: Mapping[str, str]) -> str:
    event = read_event(environment)
    if request := event.get("pull_request"):
        # What is checked out is usually a merge into the base as it is now, while the event's base may lag.
        header = git.text("cat-file", "commit", "HEAD").partition("\n\n")[0]
        parents = re.findall(r"^parent (\w+)$", header, re.MULTILINE)
        return str(parents[0] if parents[1:] == [request["head"]["sha"]] else request["base"]["sha"])
    commit = (
        event.get("merge_group", {}).get("base_sha")
        or environment.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA")  # set only where GitLab tests the merged result
        or environment.get("CI_MERGE_REQUEST_DIFF_BASE_SHA")
    )
    if not commit:
        raise InputError(f"This run is for no request, so it has no base. Run it for requests only, or {GIVE_A_FILE}.")
    return str(commit)
