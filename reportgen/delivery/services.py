"""The comment APIs of GitHub and GitLab, behind one interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, ClassVar
from urllib.parse import quote, unquote

from reportgen.delivery.events import pull_request_of_run
from reportgen.delivery.http import ApiClient, RequestRefused
from reportgen.delivery.target import CommentTarget, Repository, github_target, gitlab_target
from reportgen.errors import InputError
from reportgen.options import CommentOptions


def github_api(repository: Repository) -> ApiClient:
    """Return a client for GitHub's API that carries the repository's token."""
    headers = {"Authorization": f"Bearer {repository.token}", "Accept": "application/vnd.github+json"}
    return ApiClient("GitHub", repository.api_url, repository.token, headers)


def gitlab_api(project: Repository) -> ApiClient:
    """Return a client for GitLab's API that carries the project's token, if there is one."""
    return ApiClient(
        "GitLab", project.api_url, project.token, {"PRIVATE-TOKEN": project.token} if project.token else {}
    )


def gitlab_path(project: Repository) -> str:
    """Return the API path of a GitLab project, with its id or path URL-encoded once."""
    return f"/projects/{quote(unquote(project.repo), safe='')}"


class CommentService(ABC):
    """A code host's API for the comments on one pull or merge request."""

    size_limit: ClassVar[int]
    edit_method: ClassVar[str]
    remedies: ClassVar[dict[int, str]]  # by HTTP status
    api: ApiClient
    target: CommentTarget
    listing_query: ClassVar[str] = "?per_page=100"

    @abstractmethod
    def __init__(self, options: CommentOptions, environment: Mapping[str, str]) -> None: ...

    @property
    @abstractmethod
    def comments_path(self) -> str:
        """The API path that lists and creates the request's comments."""

    @abstractmethod
    def head_commit(self) -> str:
        """Return the hash of the request's latest commit."""

    @abstractmethod
    def token_login(self) -> str:
        """Return the login that the token posts as."""

    @abstractmethod
    def author_of(self, comment: dict[str, Any]) -> str | None:
        """Return the login of a comment's author, or None if no user wrote it."""

    @abstractmethod
    def path_of(self, comment: dict[str, Any]) -> str:
        """Return the API path that edits or deletes a comment."""

    @abstractmethod
    def address_of(self, comment: dict[str, Any]) -> str:
        """Return where a person finds a comment: its URL, or else a reference to it."""

    def find_request(self, claimed: str | None) -> None:  # noqa: B027
        """Ask the service for the request's number, where the CI does not give it, and keep it in `target`."""

    def attach(self, name: str, page: Callable[[], bytes]) -> str | None:
        """Upload the HTML report and return the link to it, or None where the service takes no uploads."""
        return None


class GitHub(CommentService):
    """The comments on a GitHub pull request."""

    size_limit = 65_536
    edit_method = "PATCH"
    remedies: ClassVar[dict[int, str]] = {
        401: "Check GITHUB_TOKEN.",
        403: (
            "The token may not write to pull requests. Give the job `permissions: pull-requests: write`. A pull "
            "request from a fork always gets a read-only token: post from a second, workflow_run workflow, as "
            "docs/pull-requests.md shows."
        ),
        404: "Check --repo and --pr, and that the token can see the repository.",
    }

    def __init__(self, options: CommentOptions, environment: Mapping[str, str]) -> None:
        self.target = github_target(options, environment)
        self.api = github_api(self.target)

    @property
    def comments_path(self) -> str:
        return f"/repos/{self.target.repo}/issues/{self.target.number}/comments"

    def find_request(self, claimed: str | None) -> None:
        if run := self.target.run:
            self.target = replace(self.target, number=pull_request_of_run(self.api, self.target.repo, run, claimed))

    def head_commit(self) -> str:
        return str(self.api.call("GET", f"/repos/{self.target.repo}/pulls/{self.target.number}")["head"]["sha"])

    def token_login(self) -> str:
        try:
            return str(self.api.call("GET", "/user")["login"])
        except RequestRefused as refusal:
            if refusal.status == 403:  # a workflow's own token is no user
                return "github-actions[bot]"
            raise

    def author_of(self, comment: dict[str, Any]) -> str | None:
        return (comment.get("user") or {}).get("login")

    def path_of(self, comment: dict[str, Any]) -> str:
        return f"/repos/{self.target.repo}/issues/comments/{int(comment['id'])}"

    def address_of(self, comment: dict[str, Any]) -> str:
        return comment.get("html_url") or f"{self.target.repo}#{self.target.number}"


class GitLab(CommentService):
    """The comments, which GitLab calls notes, on a merge request."""

    size_limit = 1_000_000
    edit_method = "PUT"
    listing_query = "?per_page=100&sort=asc&order_by=created_at"  # oldest first, so that new notes shift no page
    remedies: ClassVar[dict[int, str]] = {
        401: "Check that GITLAB_TOKEN is an access token that has not expired; CI_JOB_TOKEN cannot comment.",
        403: "GITLAB_TOKEN needs the api scope and at least the Reporter role.",
        404: "Check --repo and --pr, and that the token can see the project.",
    }

    def __init__(self, options: CommentOptions, environment: Mapping[str, str]) -> None:
        self.target = gitlab_target(options, environment)
        self.api, self._project = gitlab_api(self.target), gitlab_path(self.target)

    @property
    def comments_path(self) -> str:
        return f"{self._project}/merge_requests/{self.target.number}/notes"

    def head_commit(self) -> str:
        return str(self.api.call("GET", f"{self._project}/merge_requests/{self.target.number}")["sha"])

    def token_login(self) -> str:
        return str(self.api.call("GET", "/user")["username"])

    def author_of(self, comment: dict[str, Any]) -> str | None:
        return None if comment.get("system") else (comment.get("author") or {}).get("username")

    def path_of(self, comment: dict[str, Any]) -> str:
        return f"{self.comments_path}/{int(comment['id'])}"

    def address_of(self, comment: dict[str, Any]) -> str:
        return f"{self.target.repo}!{self.target.number}, note {comment['id']}"

    def attach(self, name: str, page: Callable[[], bytes]) -> str | None:
        return str(
            self.api.call("POST", f"{self._project}/uploads", files={"file": (name, page(), "text/html")})["url"]
        )


def service_for(options: CommentOptions, environment: Mapping[str, str]) -> type[CommentService]:
    """Return the class for GitHub or GitLab: by --service, else by the CI that this runs in, else by the token set."""
    if options.service:
        return GitLab if options.service == "gitlab" else GitHub
    if environment.get("GITHUB_ACTIONS"):
        return GitHub
    if environment.get("GITLAB_CI") or environment.get("CI_API_V4_URL"):
        return GitLab
    if environment.get("GITLAB_TOKEN") and environment.get("GITHUB_TOKEN") and not options.dry_run:
        # A guess could send one service's token to the other's --api-url.
        raise InputError("GITHUB_TOKEN and GITLAB_TOKEN are both set. Say which to use with --service.")
    return GitLab if environment.get("GITLAB_TOKEN") else GitHub
