"""Finding the predictions of the commit that a pull request builds on: committed there, or kept by its CI run.

Any doubt is an error, since a missing baseline skips the gate.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from reportgen.delivery.ci.git import BASE_FILE_HINT, Git
from reportgen.delivery.ci.handoff import WorkFolder
from reportgen.delivery.events import SHORT_HASH_LENGTH, read_event
from reportgen.errors import InputError
from reportgen.options import CommentOptions

CI_FILES = [".github", ".gitea", ".forgejo", ".gitlab*"]
RUN_AGAIN = "Run the workflow on {branch}, and then this check again."


class Baseline(Struct, frozen=True):
    """The local path of the base commit's predictions, with any note for the reviewer."""

    path: Path | None  # None where there has never been one
    note: str = ""  # what a reviewer must know of it


def find_baseline(
    predictions: Path, allow_missing: bool, folder: WorkFolder, options: CommentOptions, environment: Mapping[str, str]
) -> Baseline:
    """Put the base's predictions in the scratch folder, from git or else from an artifact, and return where they are.

    With `allow_missing`, finding none is never an error.
    """
    git = Git(environment)
    commit = base_commit(git, environment)
    git.fetch(commit)
    if git_object := git.find(commit, predictions):
        git.copy(*git_object, predictions, target := folder.base_copy(predictions.name))
        return Baseline(target)
    if git.find("HEAD", predictions):
        return Baseline(None)
    allow_missing = allow_missing or _sets_up_keeping(git, commit, folder.key, environment)
    return _from_artifact(commit, allow_missing, folder, options, environment)


def _from_artifact(
    commit: str, allow_missing: bool, folder: WorkFolder, options: CommentOptions, environment: Mapping[str, str]
) -> Baseline:
    """Download the predictions that were kept for the base commit, or for its nearest ancestor that has some."""
    from reportgen.delivery.ci.artifacts import open_store  # httpx is slow to import

    branches = _trusted_branches(environment)
    short, branch = commit[:SHORT_HASH_LENGTH], branches[0]
    with open_store(folder, branches, options, environment) as store:
        artifact = store.nearest(commit)
        if artifact and artifact.is_expired:
            raise InputError(
                f"The predictions that were kept for {artifact.commit[:SHORT_HASH_LENGTH]} have expired. "
                + RUN_AGAIN.format(branch=branch)
            )
        path = store.fetch(artifact) if artifact else None
    if artifact and path:
        older_note = (
            f"The base, {short}, has no kept predictions. These are compared with those of an earlier commit, "
            f"{artifact.commit[:SHORT_HASH_LENGTH]}."
        )
        return Baseline(path, older_note if artifact.commit != commit else "")
    if allow_missing:
        return Baseline(None, f"No predictions have been kept on {branch} yet. Its next run keeps the first.")
    raise InputError(
        f"The predictions are not committed, and none are kept for the base, {short}, or the commits before it. They "
        f"may have expired, or the workflow has not finished a run on {branch}. {RUN_AGAIN.format(branch=branch)} "
        "If there have never been any, add --allow-no-baseline to the options for this request."
    )


def _sets_up_keeping(git: Git, commit: str, key: str, environment: Mapping[str, str]) -> bool:
    """Return whether the request itself adds this check to the CI's files, or changes which predictions it takes.

    GitHub deletes old runs with their artifacts, so finding none does not show that there have never been any.
    """
    words = re.compile(rf"predictions|baseline|base-file|(?<![\w-]){re.escape(key)}(?![\w-])", re.IGNORECASE)
    return any(words.search(line) for line in git.changed_lines(commit, ci_files(environment)))


def ci_files(environment: Mapping[str, str]) -> list[str]:
    """Return the paths in the repository that configure its CI."""
    config_path = environment.get("CI_CONFIG_PATH", "")
    is_in_this_project = re.fullmatch(r"\w[^@:]*", config_path)
    return [*CI_FILES, config_path] if is_in_this_project else CI_FILES


def should_keep_predictions(predictions: Path, environment: Mapping[str, str]) -> bool:
    """Return whether this run is of the default branch or a protected one, and has made predictions that git lacks."""
    if environment.get("GITHUB_ACTIONS"):
        # Other events, such as a comment, also name the default branch, though they may run a request's code.
        event = environment.get("GITHUB_EVENT_NAME")
        is_branch = event in ("push", "workflow_dispatch") and environment.get("GITHUB_REF_TYPE") == "branch"
        is_default = environment.get("GITHUB_REF_NAME") == _default_branch(environment)
        is_protected = environment.get("GITHUB_REF_PROTECTED") == "true"
        is_long_lived_branch = event == "schedule" or (is_branch and (is_default or is_protected))
    else:
        branch = environment.get("CI_COMMIT_BRANCH")  # unset for merge requests and tags
        is_protected = environment.get("CI_COMMIT_REF_PROTECTED") == "true"
        is_long_lived_branch = bool(branch) and (branch == _default_branch(environment) or is_protected)
    return is_long_lived_branch and not Git(environment).find("HEAD", predictions)


def _default_branch(environment: Mapping[str, str]) -> str | None:
    return read_event(environment).get("repository", {}).get("default_branch") or environment.get("CI_DEFAULT_BRANCH")


def _trusted_branches(environment: Mapping[str, str]) -> list[str]:
    """Return the branches whose runs may give the baseline: the default one, and the request's target."""
    event = read_event(environment)
    target = (
        event.get("pull_request", {}).get("base", {}).get("ref")
        or event.get("merge_group", {}).get("base_ref", "").removeprefix("refs/heads/")
        or environment.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
    )
    if branches := list(dict.fromkeys(filter(None, (_default_branch(environment), target)))):
        return branches
    raise InputError(
        f"The predictions are not committed, and the CI names no branch. Commit them, or {BASE_FILE_HINT}."
    )


def base_commit(git: Git, environment: Mapping[str, str]) -> str:
    """Return the hash of the commit that this run's pull or merge request is to be compared with."""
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
        raise InputError(
            f"This run is for no request, so it has no base. Run it for requests only, or {BASE_FILE_HINT}."
        )
    return str(commit)
