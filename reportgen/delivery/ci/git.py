"""Reading files as they are in other commits, through git in the CI job's checkout."""

import base64
import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from reportgen.errors import LFS_POINTER_START, MAX_LFS_POINTER_BYTES, InputError

BASE_FILE_HINT = "name a file of the base's predictions in the action's `baseline` input, or with --base-file"


class Git:
    """A runner of git commands at the top of the job's checkout, which never prompts for a login."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = {**environment, "GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "0"}
        self._environment |= _checkout_variables(environment)
        self.top = Path()
        self.top = Path(self.text("rev-parse", "--show-toplevel")).resolve()
        self._log_in()

    def run(self, *arguments: str, stdin: bytes = b"", may_fail: bool = False, remedy: str = "") -> bytes:
        """Run git with `stdin` as its input, and return its stdout. Unless `may_fail`, a failure is an `InputError`."""
        try:
            done = subprocess.run(
                ["git", *arguments], input=stdin, capture_output=True, cwd=self.top, env=self._environment
            )
        except FileNotFoundError:
            raise InputError(f"git is not installed. Install it, or {BASE_FILE_HINT}.") from None
        if done.returncode and not may_fail:
            cause = re.sub(r"//[^/\s]*@", "//", done.stderr.decode(errors="replace").strip())  # a remote's login
            remedy = remedy or "Check out the repository with its history"
            raise InputError(f"`git {arguments[0]}` failed ({cause}). {remedy}, or {BASE_FILE_HINT}.")
        return done.stdout

    def text(self, *arguments: str, stdin: str = "", may_fail: bool = False) -> str:
        """Run git, and return its stdout as stripped text."""
        return os.fsdecode(self.run(*arguments, stdin=os.fsencode(stdin), may_fail=may_fail)).strip()

    def _log_in(self) -> None:
        """Log in as actions/checkout does, where it kept no login. In the environment, the token stays off the disk."""
        server, token = self._environment.get("GITHUB_SERVER_URL"), self._environment.get("GITHUB_TOKEN")
        if server and token and not self.text("config", "--get-urlmatch", "http.extraheader", server, may_fail=True):
            index = int(self._environment.get("GIT_CONFIG_COUNT") or 0)
            login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            self._environment |= {
                "GIT_CONFIG_COUNT": str(index + 1),
                f"GIT_CONFIG_KEY_{index}": f"http.{server.rstrip('/')}/.extraheader",
                f"GIT_CONFIG_VALUE_{index}": f"Authorization: Basic {login}",
            }

    def find(self, commit: str, path: Path) -> tuple[str, str] | None:
        """Return the id and the kind of the object at a path, through any links; None if the commit has none."""
        if (inside := self._repository_path(path)) is None:
            return None
        answer = self.text("cat-file", "--batch-check", "--follow-symlinks", stdin=f"{commit}:{inside}\n")
        match = re.fullmatch(r"(\w+) (blob|tree) \d+", answer)
        return (match[1], match[2]) if match else None

    def read(self, commit: str, path: Path) -> bytes | None:
        """Return the content of a file in a commit; None if the commit has no such file."""
        git_object = self.find(commit, path)
        return self.run("cat-file", "blob", git_object[0]) if git_object and git_object[1] == "blob" else None

    def is_inside(self, path: Path) -> bool:
        """Return whether a path is in the checkout."""
        return self._repository_path(path) is not None

    def _repository_path(self, path: Path) -> str | None:
        """Return the path as git spells it; None if it is outside the checkout, as on another drive."""
        # As it is written first, since a link on the way may lead elsewhere in another commit.
        for located in (Path(os.path.abspath(path)), path.resolve()):  # noqa: PTH100
            if located.is_relative_to(self.top):
                return "/".join(located.relative_to(self.top).parts)
        return None

    def fetch(self, commit: str) -> None:
        """Fetch a commit from origin, unless the checkout has it."""
        if not self.find(commit, self.top):
            is_shallow = self.text("rev-parse", "--is-shallow-repository") == "true"
            self.run("fetch", "--no-tags", *["--depth=1"] * is_shallow, "origin", commit)

    def copy(self, object_id: str, kind: str, path: Path, target: Path) -> None:
        """Write a blob or a tree to `target`, with the content that a checkout would give it at `path`."""
        if kind == "blob":
            target.write_bytes(self._content(object_id, self._repository_path(path) or path.name))
        elif kind == "tree":
            target.mkdir()
            for entry_kind, entry_id, name in re.findall(
                r"\d+ (\w+) (\w+)\t([^\0]+)", self.text("ls-tree", "-z", object_id)
            ):
                self.copy(entry_id, entry_kind, path / name, target / name)

    def _content(self, object_id: str, path: str) -> bytes:
        """Return a blob's content. Git LFS is asked directly, since a job may have it without its filter."""
        is_small = int(self.text("cat-file", "-s", object_id)) < MAX_LFS_POINTER_BYTES
        if is_small and (stored := self.run("cat-file", "blob", object_id)).startswith(LFS_POINTER_START):
            remedy = f"The base's {path} is in Git LFS. Install git-lfs in this job"
            return self.run("lfs", "smudge", "--", path, stdin=stored, remedy=remedy)
        return self.run("cat-file", "--filters", f"--path={path}", object_id)

    def changed_lines(self, commit: str, paths: list[str]) -> list[str]:
        """Return the lines that were added to these paths or removed from them since a commit."""
        patch = self.text("diff-tree", "-r", "--unified=0", commit, "HEAD", "--", *paths)
        return re.findall(r"^(?!\+\+\+ |--- )[-+](.*)", patch, re.MULTILINE)


def _checkout_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that name the workspace's repository to git.

    In a `container:` job it has another owner, so git will not find it unasked. `safe.directory` would not do: before
    2.38, git reads that from no place that lasts for one command.
    """
    workspace, here = environment.get("GITHUB_WORKSPACE"), Path.cwd().resolve()
    for folder in (here, *here.parents):
        if workspace and folder.is_relative_to(Path(workspace).resolve()) and (folder / ".git").exists():
            return {"GIT_DIR": str(folder / ".git"), "GIT_WORK_TREE": str(folder)}
    return {}
