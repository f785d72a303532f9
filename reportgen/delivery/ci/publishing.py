"""The second CI step: post one comment that gives the report, or says why there is none."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from reportgen.delivery.ci.handoff import Outcome, WorkFolder, set_outputs
from reportgen.delivery.comment import CommentContent, add_to_step_summary, post_comment
from reportgen.delivery.events import OutdatedRun, current_commit, current_pull_request, read_event
from reportgen.delivery.http import RequestRefused
from reportgen.errors import InputError
from reportgen.options import CommentOptions
from reportgen.renderers.markdown import escape_markdown, to_markdown
from reportgen.results import storage
from reportgen.results.overviews import Document
from reportgen.results.records import passes_gate

MODELS = ("base", "proposed")
RECEIVED_PREFACE = "The request's own workflow run sent what follows, and its author can change that run.\n\n"


def publish(folder: WorkFolder, outcome: Outcome, options: CommentOptions, environment: Mapping[str, str]) -> str:
    """Set the step's outputs and comment where possible. Return a sentence on what was done, or a dry run's comment."""
    if outcome.is_kept:
        set_outputs({"result": "kept"}, environment)
        return "The predictions are kept, as the baseline of later requests."
    results = storage.read_document(folder.report) if outcome.has_report else None
    set_outputs(_verdict_outputs(results), environment)
    content = _content(results, outcome, folder)
    if options.dry_run:
        return post_comment(content, options, environment)
    if environment.get("GITHUB_ACTIONS") and not (
        options.pr or outcome.is_received or current_pull_request(environment)
    ):
        add_to_step_summary(content, options.link, environment)
        return "This run is for no one pull request, so the report is only in its summary."
    if not options.pr and environment.get("GITLAB_CI") and not environment.get("CI_MERGE_REQUEST_IID"):
        return "This pipeline is for no merge request, so there is no comment."
    return _comment(content, folder, options, environment)


def _comment(
    content: CommentContent, folder: WorkFolder, options: CommentOptions, environment: Mapping[str, str]
) -> str:
    """Post the comment where this run may, and return a sentence on what was done."""
    if _is_gitlab_fork(environment) and not environment.get("GITLAB_TOKEN"):
        return "A fork's pipeline has no token to comment with, so the report is only in this job's artifacts."
    # Runs need not end in the order in which they began. Other events, such as a comment, do not name the head.
    if not options.pr and ("pull_request" in read_event(environment) or environment.get("CI_MERGE_REQUEST_IID")):
        content = replace(content, commit=current_commit(environment))
    try:
        address = post_comment(content, options, environment)
    except OutdatedRun as outdated:
        return str(outdated)
    except RequestRefused as refusal:
        if refusal.status != 403 or not _gets_read_only_token(environment):
            raise
        set_outputs({"handover": str(folder.data)}, environment)
        return "This run may not comment. The report is in its summary, and is handed to any workflow_run workflow."
    set_outputs({"comment-url": address}, environment)
    return f"The comment is at {address}"


def _verdict_outputs(results: Document | None) -> dict[str, str]:
    """Return the step outputs that give the gate's result and the winner.

    Later steps may put these in a script, so they hold no word of a fork's.
    """
    if results is None:
        return {"result": "not-compared"}
    result = "passed" if passes_gate(results.gate) else "failed"
    return {"result": result, "winner": next((name for name in MODELS if name == results.verdict.winner), "")}


def _content(results: Document | None, outcome: Outcome, folder: WorkFolder) -> CommentContent:
    """Return the comment's content: any preface, and then the report or the reason why there is none."""
    preface = RECEIVED_PREFACE if outcome.is_received else ""
    if outcome.note:
        preface += f"> {escape_markdown(outcome.note)}\n\n"

    def markdown(link: str | None, limit: int) -> str:
        reason = outcome.reason
        if results:
            try:
                return preface + to_markdown(results, None, link, limit - len(preface.encode()))
            except InputError as error:
                reason = error.for_shell
        return f"{preface}### Model comparison\n\n❌ **There is no report.** {_error_as_markdown(reason)}\n"

    return CommentContent(markdown, folder.page.read_bytes if results else None, outcome.request)


def _error_as_markdown(message: str) -> str:
    """Return an error's message as Markdown in which nothing acts, and a `command` is shown as code."""
    pieces = re.split(r"(?<![^ ])(`[\w .:=/-]+`)(?=[.,;]?(?: |$))", message)
    return "".join(piece if index % 2 else escape_markdown(piece) for index, piece in enumerate(pieces))


def _gets_read_only_token(environment: Mapping[str, str]) -> bool:
    """Return whether GitHub gives this run a read-only token, as it does for a fork or Dependabot."""
    request = read_event(environment).get("pull_request")
    if not request:
        return False
    is_fork = (request["head"]["repo"] or {}).get("id") != request["base"]["repo"]["id"]
    return bool(is_fork) or environment.get("GITHUB_ACTOR") == "dependabot[bot]"


def _is_gitlab_fork(environment: Mapping[str, str]) -> bool:
    return environment.get("CI_MERGE_REQUEST_SOURCE_PROJECT_ID") != environment.get("CI_MERGE_REQUEST_PROJECT_ID")
