"""A document as Markdown, which is also the pull-request comment.

Users' text is escaped, so that it can mention nobody, link nothing and run no quick action.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from markupsafe import Markup, escape

from reportgen.errors import InputError
from reportgen.formatting import printable
from reportgen.renderers.templating import Templates
from reportgen.report.blocks import Block, Cell, Charts, Heading, Paragraph, Section, Table, VerdictBox, Warnings
from reportgen.report.views import EmbeddedReport, Extent, View, view_of
from reportgen.results.overviews import Document

_NEEDS_ESCAPING = re.compile(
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

# When the text is too long, sections go in this order: by what the comment calls them, and by their keys.
DROP_ORDER = {
    "confusion matrices": ("matrices", "label_matrices"),
    "single reports": ("report",),
    "examples": ("examples",),
    "slices": ("slices",),
    "all metrics": ("metrics",),
    "further tables": ("differences", "points"),
    "clear changes": ("steps",),
    "figures": ("figures", "cut_offs"),
    "gate checks": ("checks",),
    "mistakes": ("mistakes",),
    "notes": ("notes", "hints"),
    "details": ("details",),
}
STATUS_ICONS = {"passed": "✅ ", "failed": "❌ ", "skipped": "⚪ "}
CHANGE_ARROWS = {0: "", 1: "&nbsp;▲", -1: "&nbsp;▼"}


def to_markdown(
    document: Document, templates: Path | None = None, link: str | None = None, limit: int | None = None
) -> str:
    """Return the document as Markdown, dropping sections until it fits the limit.

    `limit` is in bytes, which also keeps it under a limit in characters.
    """
    view, address = view_of(document, Extent.TEXT), link and Markup(quote(link, safe=":/?#@!$&'*+,;=%~"))

    def write(dropped: list[str]) -> str:
        writer = MarkdownWriter(
            view, Templates(templates, escape_markdown), {key for name in dropped for key in DROP_ORDER[name]}
        )
        return writer.fill(f"{view.template_family}.md", link=address, dropped=dropped)

    dropped: list[str] = []
    text = write(dropped)
    for name in DROP_ORDER:
        if limit is None or len(text.encode()) <= limit:
            return text
        if len(shorter := write([*dropped, name])) < len(text):
            text, dropped = shorter, [*dropped, name]
    if limit is not None and len(text.encode()) > limit:
        raise InputError("The title and verdict alone are too long for a comment. Use shorter model names.")
    return text


class MarkdownWriter:
    """The renderer of one view's blocks as Markdown. Templates see it as `page`."""

    def __init__(self, view: View, templates: Templates, dropped: Collection[str]) -> None:
        self.view, self.templates, self.dropped = view, templates, dropped

    def fill(self, name: str, **values: object) -> str:
        """Render a template with these values, and with this writer as `page`."""
        return self.templates.fill(name, self.view, page=self, **values)

    def show(self, blocks: Iterable[Block]) -> Markup:
        """Return the blocks, each after an empty line."""
        return Markup("".join(f"\n{text}\n" for block in blocks for text in self._texts(block)))

    def _texts(self, block: Block) -> Iterator[str]:
        """Yield the Markdown paragraphs of one block."""
        match block:
            case Table():
                yield _table(block)
            case Heading():
                yield f"{STATUS_ICONS.get(block.status, '')}**{escape_markdown(block.text).strip()}**"
            case Paragraph():
                yield escape_markdown(block.text).strip()
            case Warnings():
                yield from (f"> {escape_markdown(line)}" for line in block.lines)
            case VerdictBox():
                yield self.fill("opening.md").strip()
            case Charts():
                yield from (text for inner in block.as_text for text in self._texts(inner))
            case Section() if not self._is_dropped(block):
                yield from self._section(block)

    def _is_dropped(self, section: Section) -> bool:
        return ("report" if isinstance(section, EmbeddedReport) else section.key) in self.dropped

    def _section(self, section: Section) -> Iterator[str]:
        writer = (
            MarkdownWriter(section.view, self.templates, self.dropped) if isinstance(section, EmbeddedReport) else self
        )
        finding = [escape_markdown(section.finding).strip()] if section.finding and section.title else []
        texts = [*finding, *(text for block in section.blocks for text in writer._texts(block))]
        if not section.title:
            yield from texts
            return
        # Markdown is not read inside <summary>, but mentions are.
        title = escape(printable(section.title))
        title = title if escape_markdown(section.title) == section.title else Markup("<code>{}</code>").format(title)
        yield from [f"<details><summary>{title}</summary>", *texts, "</details>"]


def _table(table: Table) -> str:
    aligns = [":--" if heading.is_text else "--:" for heading in table.headings]
    lines = [map(_cell, table.headings), *(map(_cell, row.cells) for row in table.rows)]
    headings, *rows = (f"| {' | '.join(cells)} |" for cells in lines)
    return "\n".join([headings, f"|{'|'.join(aligns)}|", *rows])


def _cell(cell: Cell) -> str:
    text: str = escape_markdown(f"{cell.group.text}: {cell.text}" if cell.group else cell.text)
    if cell.is_strong and text.strip():
        text = f"**{text.strip()}**"
    detail = f" ({escape_markdown(cell.detail)})" if cell.detail else ""
    after = f": {escape_markdown(cell.after[2:])}" if cell.after.startswith(": ") else escape_markdown(cell.after)
    return f"{text}{after}{detail}{CHANGE_ARROWS[cell.change]}"


def escape_markdown(value: Any) -> Any:
    """Escape a string for Markdown, and return any other value as it is.

    Any word that GitHub or GitLab might act on goes into a code span, where neither does.
    """
    if type(value) is not str:
        return value
    text = " ".join(map(_escape_word, re.split(" +", printable(value))))
    return re.sub(r"\A( ?\d+)([.)])(?= |\Z)", r"\1\\\2", text)  # or it would start a list


def _escape_word(word: str) -> str:
    """Return a word in a code span if it could be read as markup or a reference, with its punctuation outside."""
    opened = word.lstrip(_OPENING)
    core = opened.rstrip(_CLOSING)
    if not _NEEDS_ESCAPING.search(core) or re.fullmatch(r"[Tt]op-\d", core):
        return word
    pieces = filter(None, _BREAKS_OUT.split(core))
    spans = "".join(piece.translate(_ENTITIES) if piece[0] in "`|" else f"`{piece}`" for piece in pieces)
    return word.removesuffix(opened) + spans + opened.removeprefix(core)
