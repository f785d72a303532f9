"""The Markdown report, which is also the pull-request comment."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from markupsafe import Markup, escape

from reportgen.errors import InputError
from reportgen.formatting import printable
from reportgen.rendering.templating import fill
from reportgen.results.overviews import Document
from reportgen.results.records import Results

# When the text is too long, sections go in this order.
DROP_ORDER = (
    "confusion matrices",
    "slices",
    "all metrics",
    "differences",
    "gate checks",
    "mistakes",
    "notes",
    "details",
)
OVERVIEW_DROP_ORDER = (
    "single reports",
    "further tables",
    "clear changes",
    "gate checks",
    "figures",
    "notes",
    "details",
)
FOLD_BYTES = 50  # of the <details> around a report

_ACTIVE = re.compile(
    r"""
      [\\`*\[\]<>|@#$~&!^{}]                        # markup, mentions, and GitHub's and GitLab's references
    | (?<![^\W_])_ | _(?![^\W_])                    # emphasis; an underscore inside a word is inert
    | [%:]\S | ^/ | ^[-+=:]+$ | (?i:www(\.|$))      # milestones, emoji, links, quick actions, list marks
    | [A-Za-z]-\d | (?<![\w.,])[0-9a-fA-F]{7,}\b    # GH-26, JIRA-7, commit hashes
    """,
    re.VERBOSE,
)
_OPENING, _CLOSING = "“(", "”.,;:)"
# These end a code span or a table's cell. A longer fence is no cure: GitHub ignores one of more than 80 backticks.
_BREAKS_OUT = re.compile(r"([`|]+)")
_ENTITIES = str.maketrans({"`": "&#96;", "|": "&#124;"})


def as_text(value: Any) -> Any:
    """Any word that a service might act on goes into a code span, where none does."""
    if type(value) is not str:
        return value
    text = " ".join(map(_inert, re.split(" +", printable(value))))
    return re.sub(r"\A( ?\d+)([.)])(?= |\Z)", r"\1\\\2", text)  # or it would start a list


def _inert(word: str) -> str:
    opened = word.lstrip(_OPENING)
    core = opened.rstrip(_CLOSING)
    if not _ACTIVE.search(core) or re.fullmatch(r"[Tt]op-\d", core):
        return word
    pieces = filter(None, _BREAKS_OUT.split(core))
    spans = "".join(piece.translate(_ENTITIES) if piece[0] in "`|" else f"`{piece}`" for piece in pieces)
    return word.removesuffix(opened) + spans + opened.removeprefix(core)


def _cell(value: str) -> Markup:
    return Markup(as_text(value))


def to_markdown(
    results: Document, templates: Path | None = None, link: str | None = None, limit: int | None = None
) -> str:
    """`limit` is in bytes, which also keeps it under a limit in characters."""
    address = link and Markup(quote(link, safe=":/?#@!$&'*+,;=%~"))
    template = "report.md" if isinstance(results, Results) else "overview.md"
    write = partial(fill, template, results, templates, as_text, link=address, cell=_cell)
    if isinstance(results, Results):
        return _within(limit, write, DROP_ORDER)
    from reportgen.rendering.overviews import view_of

    room = limit and limit - len(write(members=[], dropped=[]).encode())
    members = _members(view_of(results).reports, templates, room)
    return _within(limit, partial(write, members=members), OVERVIEW_DROP_ORDER)


def _within(limit: int | None, write: Callable[..., str], order: Sequence[str]) -> str:
    dropped: list[str] = []
    text = write(dropped=dropped)
    for section in order:
        if limit is None or len(text.encode()) <= limit:
            return text
        shorter = write(dropped=[*dropped, section])
        if len(shorter) < len(text):
            text, dropped = shorter, [*dropped, section]
    if limit is not None and len(text.encode()) > limit:
        raise InputError("The title and verdict alone are too long for a comment. Use shorter model names.")
    return text


def _members(reports: list[Results], templates: Path | None, room: int | None) -> list[dict[str, Markup]]:
    """The reports in an overview share its spare room. If one cannot fit, it is left whole, and all are dropped."""
    members = []
    for report in reports:
        # Markdown is not read inside <summary>, but mentions are.
        title = Markup("<code>{}</code>").format(printable(report.title))
        title = title if as_text(report.title) != report.title else escape(report.title)
        share = None if room is None else room // len(reports) - len(title.encode()) - FOLD_BYTES
        try:
            text = to_markdown(report, templates, limit=share)
        except InputError:
            text = to_markdown(report, templates)
        members.append({"title": title, "text": Markup(text)})
    return members
