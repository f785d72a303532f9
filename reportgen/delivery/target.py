"""Which pull or merge request to comment on, read once from the options and the CI's environment."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import httpx

from reportgen.delivery.events import current_pull_request, read_event
from reportgen.errors import InputError, option_with_value
from reportgen.options import CommentOptions

LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Repository:
    """A GitHub repository or GitLab project, with the API's URL and the token for it."""

    api_url: httpx.URL  # of the API
    repo: str
    token: str = field(repr=False)


@dataclass(frozen=True)
class CommentTarget(Repository):
    """The pull or merge request to comment on, in its repository."""

    number: str  # empty where it must be found from `run`
    author: str | None
    run: dict[str, Any] | None = None  # the earlier run, in a workflow_run workflow


def github_repository(options: CommentOptions, environment: Mapping[str, str]) -> Repository:
    """Return the GitHub repository that the options or the environment name, with its token."""
    repo = options.repo or environment.get("GITHUB_REPOSITORY", "")
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]*[\w-][\w.-]*", repo):
        raise InputError(f"The repository is not known. Name it, as in {option_with_value('--repo', 'owner/name')}.")
    token = _token(
        environment, "GITHUB_TOKEN", "In a workflow, give the step `env: GITHUB_TOKEN: ${{ github.token }}`."
    )
    return Repository(_api_url(options, environment.get("GITHUB_API_URL") or "https://api.github.com"), repo, token)


def github_target(options: CommentOptions, environment: Mapping[str, str]) -> CommentTarget:
    """Return the pull request to comment on. In a workflow_run workflow, its number is still to be looked up."""
    repository = github_repository(options, environment)
    run = None if options.pr else read_event(environment).get("workflow_run")
    number = "" if run else _request_number(options.pr or current_pull_request(environment), "a pull_request workflow")
    return CommentTarget(repository.api_url, repository.repo, repository.token, number, options.author, run)


def gitlab_project(options: CommentOptions, environment: Mapping[str, str], needs_token: bool = True) -> Repository:
    """Return the GitLab project that the options or the environment name, with any token."""
    repo = options.repo or environment.get("CI_MERGE_REQUEST_PROJECT_ID") or environment.get("CI_PROJECT_ID")
    if not repo:
        raise InputError("The project is not known. Name its id or path with --repo.")
    hint = "It needs an access token with the api scope; CI_JOB_TOKEN cannot comment."
    token = _token(environment, "GITLAB_TOKEN", hint) if needs_token or environment.get("GITLAB_TOKEN") else ""
    return Repository(_api_url(options, environment.get("CI_API_V4_URL") or "https://gitlab.com/api/v4"), repo, token)


def gitlab_target(options: CommentOptions, environment: Mapping[str, str]) -> CommentTarget:
    """Return the merge request to comment on."""
    project = gitlab_project(options, environment)
    number = _request_number(options.pr or environment.get("CI_MERGE_REQUEST_IID"), "a merge request pipeline")
    return CommentTarget(project.api_url, project.repo, project.token, number, options.author)


def _token(environment: Mapping[str, str], name: str, hint: str) -> str:
    """Return the token in an environment variable, and refuse one that is missing or malformed."""
    token = environment.get(name, "").strip()
    if not token:
        raise InputError(f"{name} is not set. {hint} To see the comment without posting it, pass --dry-run.")
    if not re.fullmatch(r"[!-~]+", token):
        raise InputError(f"{name} holds a space or another character that no token has. Set it again.")
    return token


def _api_url(options: CommentOptions, default: str) -> httpx.URL:
    """Return the API's URL. Plain HTTP to another machine is refused, unless --api-url itself asks for it."""
    try:
        address = httpx.URL(options.api_url or default)
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise InputError("--api-url should be the API's full address, as in https://git.example.org/api/v4.")
    if address.scheme == "http" and address.host not in LOOPBACK and not options.api_url:
        raise InputError(
            f"The CI names {address.host} without https, which would expose the token. "
            "To accept that, pass the address as --api-url."
        )
    return address


def _request_number(number: str | None, where: str) -> str:
    """Return the request's number, and refuse one that is missing or not a number."""
    if not (number and re.fullmatch(r"[0-9]+", number)):
        raise InputError(f"The request's number is not known. Run this in {where}, or give the number with --pr.")
    return number
