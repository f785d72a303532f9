"""The event that started a run in CI, and the pull request and commit that it is about."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from reportgen.errors import DeliveryError, InputError, option_with_value

if TYPE_CHECKING:  # every report asks for its commit, and httpx is slow to import
    from reportgen.delivery.http import ApiClient

SHORT_HASH_LENGTH = 7
# In these, a GitHub run has the repository's own code, or a fork's code with no secrets and a read-only token.
EVENTS_SAFE_FROM_FORKS = ("pull_request", "push", "merge_group", "schedule", "workflow_dispatch", "release")


class OutdatedRun(DeliveryError):
    """The error for a run whose pull request has been closed or has a newer commit."""


def read_event(environment: Mapping[str, str]) -> dict[str, Any]:
    """Return the payload of the GitHub Actions event, which is empty outside a workflow."""
    try:
        event = json.loads(Path(environment["GITHUB_EVENT_PATH"]).read_bytes())
    except (KeyError, OSError, ValueError):
        return {}
    return event if isinstance(event, dict) else {}


def is_trusted_with_forks(environment: Mapping[str, str]) -> bool:
    """Return whether this CI run has the repository's own rights, while the files in its folder may be a fork's.

    Such are GitHub's workflow_run and pull_request_target, and a fork's pipeline that runs in its parent on GitLab.
    """
    if event := environment.get("GITHUB_EVENT_NAME"):
        return event not in EVENTS_SAFE_FROM_FORKS
    source = environment.get("CI_MERGE_REQUEST_SOURCE_PROJECT_ID")
    return bool(source) and source != environment.get("CI_PROJECT_ID")


def current_commit(environment: Mapping[str, str]) -> str | None:
    """Return the short hash of the commit that this CI run tests, or None outside CI.

    For a pull request it is the head, which people know. The usual variables may name a test merge on no branch.
    """
    event = read_event(environment)
    try:
        head = event["pull_request"]["head"]["sha"] if "pull_request" in event else event["workflow_run"]["head_sha"]
    except (KeyError, TypeError):
        head = None
    variables = ("GITHUB_SHA", "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_COMMIT_SHA")
    commit = head or next(filter(None, map(environment.get, variables)), None)
    return str(commit)[:SHORT_HASH_LENGTH] if commit else None


def current_pull_request(environment: Mapping[str, str]) -> str | None:
    """Return the number of this GitHub run's pull request, where the event or the ref gives it."""
    event = read_event(environment)
    request = event["issue"] if "pull_request" in event.get("issue", {}) else event.get("pull_request", {})
    if "number" in request:
        return str(request["number"])
    match = re.fullmatch(r"refs/pull/(\d+)/\w+", environment.get("GITHUB_REF", ""))
    return match[1] if match else None


def pull_request_of_run(api: "ApiClient", repo: str, run: dict[str, Any], claimed: str | None) -> str:
    """Return the number of the open pull request whose head an earlier run tested.

    `claimed` only chooses among those that fit. The run's own `pull_requests` will not do: it is empty for a fork, and
    may list requests to other repositories.
    """
    source = run.get("head_repository")  # null once a fork is deleted
    numbers = []
    if source:
        query = urlencode({"state": "open", "head": f"{source['owner']['login']}:{run['head_branch']}"})
        for request in api.pages(f"/repos/{repo}/pulls?{query}&per_page=100"):
            head = request["head"]
            if head["sha"] == run["head_sha"] and (head["repo"] or {}).get("id") == source["id"]:
                numbers.append(str(int(request["number"])))
    if not numbers:
        raise OutdatedRun("The run's pull request is closed or has a newer commit, so nothing was posted.")
    if claimed in numbers:
        return claimed
    if len(numbers) > 1:
        raise InputError(
            f"Several pull requests have the run's commit. Name one, as in {option_with_value('--pr', numbers[0])}."
        )
    return numbers[0]
