"""Predictions that earlier CI runs kept as artifacts: finding the nearest to a commit, and unpacking it."""

import contextlib
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import ClassVar
from urllib.parse import urlencode

from msgspec import Struct

from reportgen.delivery.ci.handoff import WorkFolder
from reportgen.delivery.events import SHORT_HASH_LENGTH
from reportgen.delivery.http import ApiClient, RequestRefused
from reportgen.delivery.services import GitHub, github_api, gitlab_api, gitlab_path, service_for
from reportgen.delivery.target import github_repository, gitlab_project
from reportgen.errors import DeliveryError, InputError
from reportgen.options import CommentOptions

MAX_COMMITS_BACK = 100  # one page of either service


class Artifact(Struct, frozen=True):
    """The zip archive that a CI run kept for one commit."""

    commit: str
    archive_path: str  # the API's path of its zip archive
    is_expired: bool


class ArtifactStore(ABC):
    """A CI service's artifacts from runs of the trusted branches in the repository itself, and so never in a fork."""

    remedy: ClassVar[str]  # for a refusal
    api: ApiClient

    def __init__(self, folder: WorkFolder, branches: list[str]) -> None:
        self.folder, self.branches = folder, branches

    @abstractmethod
    def nearest(self, commit: str) -> Artifact | None:
        """Return the artifact of the commit, or else of its latest ancestor that has one."""

    @abstractmethod
    def locate(self, unpacked: Path) -> Path | None:
        """Return the folder of an unpacked artifact that holds the predictions; None if it kept none."""

    def fetch(self, artifact: Artifact) -> Path | None:
        """Download an artifact, and return the path of its predictions."""
        archive, unpacked = self.folder.scratch / "artifact.zip", self.folder.scratch / "artifact"
        self.api.download(artifact.archive_path, archive)
        try:
            with zipfile.ZipFile(archive) as opened:
                opened.extractall(unpacked)
            if (holder := self.locate(unpacked)) is None:
                return None
            (kept,) = holder.iterdir()
        except (zipfile.BadZipFile, zlib.error, EOFError, FileNotFoundError, ValueError):
            raise DeliveryError(
                f"The artifact of {artifact.commit[:SHORT_HASH_LENGTH]} is damaged. Run its job again."
            ) from None
        return kept.rename(self.folder.base_copy(kept.name))


class GitHubStore(ArtifactStore):
    """The artifacts of GitHub Actions, which are found by their name."""

    remedy = "Give the job `permissions: actions: read`."

    def __init__(
        self, folder: WorkFolder, branches: list[str], options: CommentOptions, environment: Mapping[str, str]
    ) -> None:
        super().__init__(folder, branches)
        repository = github_repository(options, environment)
        self.api, self._path = github_api(repository), f"/repos/{repository.repo}"

    def nearest(self, commit: str) -> Artifact | None:
        by_commit: dict[str, Artifact] = {}
        for artifact in self._trusted_artifacts():
            if artifact.commit == commit and not artifact.is_expired:
                return artifact
            if artifact.commit not in by_commit or by_commit[artifact.commit].is_expired:
                by_commit[artifact.commit] = artifact
        if not by_commit:
            return None
        for ancestor in self.api.call("GET", f"{self._path}/commits?sha={commit}&per_page={MAX_COMMITS_BACK}"):
            if ancestor["sha"] in by_commit:
                return by_commit[ancestor["sha"]]
        raise InputError(
            f"Predictions are kept, but not for the base, {commit[:SHORT_HASH_LENGTH]}, or the commits before it. "
            f"Run the workflow on {self.branches[0]}, and bring this request up to date with it."
        )

    def _trusted_artifacts(self) -> Iterator[Artifact]:
        """Yield the trusted artifacts, newest first. The repository counts too: a fork's branch may have any name."""
        query = urlencode({"name": self.folder.kept.name, "per_page": 100})
        for item in self.api.pages(f"{self._path}/actions/artifacts?{query}", key="artifacts"):
            run = item.get("workflow_run") or {}
            if run.get("head_branch") in self.branches and run["head_repository_id"] == run["repository_id"]:
                yield Artifact(
                    run["head_sha"], f"{self._path}/actions/artifacts/{int(item['id'])}/zip", item["expired"]
                )

    def locate(self, unpacked: Path) -> Path | None:
        return unpacked


class GitLabStore(ArtifactStore):
    """The artifacts of GitLab CI, which are found through each commit's pipelines and this job's name."""

    remedy = "GITLAB_TOKEN must be set, with the api scope and at least the Reporter role."

    def __init__(
        self, folder: WorkFolder, branches: list[str], options: CommentOptions, environment: Mapping[str, str]
    ) -> None:
        super().__init__(folder, branches)
        project = gitlab_project(options, environment, needs_token=False)  # a fork's pipeline may read a public one
        self.api, self._path = gitlab_api(project), gitlab_path(project)
        self._job = environment.get("CI_JOB_NAME")

    def nearest(self, commit: str) -> Artifact | None:
        query = urlencode({"ref_name": commit, "first_parent": "true", "per_page": MAX_COMMITS_BACK})
        for ancestor in self.api.call("GET", f"{self._path}/repository/commits?{query}"):
            expired = None
            for artifact in self._artifacts_of_commit(ancestor["id"]):
                if not artifact.is_expired:
                    return artifact
                expired = artifact
            if expired:
                return expired
        return None

    def _artifacts_of_commit(self, commit: str) -> Iterator[Artifact]:
        """Yield what this job kept for a commit, newest first. A request's pipeline has a ref that is no branch."""
        for pipeline in self.api.pages(f"{self._path}/pipelines?sha={commit}&per_page=100"):
            if pipeline["ref"] not in self.branches:
                continue
            for job in self.api.pages(f"{self._path}/pipelines/{int(pipeline['id'])}/jobs?per_page=100"):
                if job["name"] == self._job and job["status"] == "success" and not job["tag"]:
                    # Not `artifacts_expire_at`: a branch's latest artifacts outlive that.
                    yield Artifact(
                        commit, f"{self._path}/jobs/{int(job['id'])}/artifacts", not job.get("artifacts_file")
                    )

    def locate(self, unpacked: Path) -> Path | None:
        return next(unpacked.rglob(self.folder.kept.name), None)


@contextlib.contextmanager
def open_store(
    folder: WorkFolder, branches: list[str], options: CommentOptions, environment: Mapping[str, str]
) -> Iterator[ArtifactStore]:
    """Yield the artifact store of the CI that this runs in.

    Whatever fails in it is said to be about the base's predictions.
    """
    store_class = GitHubStore if service_for(options, environment) is GitHub else GitLabStore
    store = store_class(folder, branches, options, environment)
    failed = "The base's predictions could not be fetched."
    with contextlib.closing(store.api):
        try:
            yield store
        except DeliveryError as error:
            remedy = f" {store.remedy}" if isinstance(error, RequestRefused) and error.status in (401, 403) else ""
            raise InputError(f"{failed} {error}{remedy}") from None
        except (KeyError, TypeError, AttributeError):
            raise InputError(f"{failed} The server does not answer as the API should. Check --api-url.") from None
