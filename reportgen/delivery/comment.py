"""Posting a report as one comment on a pull or merge request, which later runs update in place."""

import contextlib
import re
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from reportgen.delivery.events import OutdatedRun
from reportgen.delivery.http import MAX_ATTEMPTS, RequestRefused, UncertainOutcome, back_off
from reportgen.delivery.services import CommentService, GitHub, service_for
from reportgen.errors import DeliveryError, InputError
from reportgen.options import CommentOptions
from reportgen.renderers.formats import render
from reportgen.renderers.markdown import to_markdown
from reportgen.results.overviews import Document

MAX_STEP_SUMMARY_BYTES = 1024 * 1024


class CommentContent(Struct, frozen=True):
    """What a comment is made from. Its text and HTML page are rendered only when they are needed."""

    markdown: Callable[[str | None, int], str]  # from the link to the page, and the most bytes that there is room for
    page: Callable[[], bytes] | None = None
    claimed_request: str | None = None  # the number that a fork's run gave, which is not taken on trust
    commit: str | None = None  # the head that was tested; nothing is posted once the request has another


def post_report(
    results: Document, options: CommentOptions, environment: Mapping[str, str], templates: Path | None
) -> str:
    """Post or update the comment for a report, and return its URL, or in a dry run its text."""
    content = CommentContent(
        partial(to_markdown, results, templates), lambda: render(results, [".html"], templates)[".html"]
    )
    return post_comment(content, options, environment)


def check_key(key: str) -> None:
    """Refuse a --key that would be unsafe in the comment's hidden marker or in a file name."""
    if not re.fullmatch(r"\w+(?:[.-]\w+)*", key, re.ASCII) or len(key) > 80:
        raise InputError("--key: use up to 80 letters and digits, with single dots, hyphens or underscores between.")


def post_comment(content: CommentContent, options: CommentOptions, environment: Mapping[str, str]) -> str:
    """Create or update the comment with this content, and return its URL, or in a dry run its text."""
    check_key(options.key)
    if options.link and not re.match(r"https?://[^/\s]", options.link):
        raise InputError("--link should be a full address that starts with https://.")
    service_class, marker = service_for(options, environment), f"<!-- reportgen:{options.key} -->"

    def body(link: str | None) -> str:
        return f"{marker}\n{content.markdown(link, service_class.size_limit - len(marker) - 1)}"

    if options.dry_run:
        return body(options.link)
    if service_class is GitHub:  # first, since it needs no token: a pull request from a fork still gets its summary
        add_to_step_summary(content, options.link, environment)
    service = service_class(options, environment)
    with contextlib.closing(service.api):
        try:
            service.find_request(content.claimed_request)
            if content.commit and not service.head_commit().startswith(content.commit):
                raise OutdatedRun("The request has a newer commit, whose run makes the comment. Nothing was posted.")
            author = service.target.author or service.token_login()
            existing = _find_marked_comments(service, author, marker)
            link = options.link or (service.attach(f"{options.key}.html", content.page) if content.page else None)
            return service.address_of(_create_or_update(service, author, marker, body(link), existing))
        except RequestRefused as refusal:
            remedy = service.remedies.get(refusal.status, "")
            raise RequestRefused(f"The comment was not posted. {refusal} {remedy}", refusal.status) from None
        except (KeyError, TypeError, AttributeError):
            raise DeliveryError(
                f"{service.target.api_url.host} does not answer as the API should. Check --api-url."
            ) from None


def add_to_step_summary(content: CommentContent, link: str | None, environment: Mapping[str, str]) -> None:
    """Append the content to the step summary of GitHub Actions, if there is one. A failure is only a warning."""
    if not (path := environment.get("GITHUB_STEP_SUMMARY")):
        return
    text = content.markdown(link, MAX_STEP_SUMMARY_BYTES - 1)
    try:
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text + "\n")
    except OSError as error:
        warnings.warn(f"The step summary was not written: {error.strerror}.", stacklevel=2)


def _find_marked_comments(service: CommentService, author: str, marker: str) -> list[dict[str, Any]]:
    """Return the comments by this author that start with the marker.

    Anyone can copy the marker, and we may have been quoted; so the author and the marker's position both count.
    """
    comments = service.api.pages(service.comments_path + service.listing_query)
    marked = (item for item in comments if (item.get("body") or "").startswith(marker))
    return [item for item in marked if (service.author_of(item) or "").casefold() == author.casefold()]


def _create_or_update(
    service: CommentService, author: str, marker: str, body: str, existing: list[dict[str, Any]]
) -> Any:
    """Edit the existing comment, or else create one without making a duplicate, and return the API's record of it.

    After a create whose fate is unknown, the comments are read again before anything more is sent.
    """
    failure: UncertainOutcome | None = None
    for attempt in range(MAX_ATTEMPTS + 1):
        if existing:
            try:
                return service.api.call(service.edit_method, service.path_of(existing[0]), json={"body": body})
            except RequestRefused as refusal:
                if refusal.status != 404:  # deleted since it was listed
                    raise
        if attempt == MAX_ATTEMPTS:
            break
        if not (failure and failure.may_be_running):
            try:
                created = service.api.call("POST", service.comments_path, may_repeat=False, json={"body": body})
            except UncertainOutcome as error:
                failure = error
            else:
                _check_created_comment(service, created, author, marker, was_retried=failure is not None)
                return created
        back_off(attempt, failure.wait)
        existing = _find_marked_comments(service, author, marker)
    raise DeliveryError(f"{failure}. The comment has not appeared; it is safe to run this again.")


def _check_created_comment(
    service: CommentService, created: dict[str, Any], author: str, marker: str, was_retried: bool
) -> None:
    """Warn if the new comment has an unexpected author, and delete any duplicates that retries left."""
    poster = service.author_of(created)
    if poster and poster.casefold() != author.casefold():
        warnings.warn(
            f"The token posts as {poster}. Pass --author '{poster}', or each run adds a new comment.", stacklevel=2
        )
    for item in _find_marked_comments(service, author, marker) if was_retried else []:
        if item["id"] != created["id"]:  # the earlier try landed late
            service.api.call("DELETE", service.path_of(item))
