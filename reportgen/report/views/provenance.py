"""The blocks on how a document was made, for a reviewer who wants to make it again."""

from reportgen.report import provenance as words
from reportgen.report.blocks import Block, Cell, Fold, Row, Table
from reportgen.report.views.base import View
from reportgen.results.provenance import Provenance

STYLE = "prose reading"


def provenance_rows(view: View, provenance: Provenance | None) -> list[Row]:
    """Return the rows that are always in sight: all of it in a full PDF, and elsewhere one row."""
    if provenance is None:
        return []
    if view.is_short or view.is_interactive:
        return _rows([("Made with", words.in_brief(provenance))])
    return _rows(words.in_full(provenance))


def provenance_fold(view: View, provenance: Provenance | None) -> list[Block]:
    """Return the fold with the command and the whole digests, which only a screen has."""
    if provenance is None or not view.is_interactive:
        return []
    table = Table([], _rows(words.in_full(provenance)[1:]), STYLE)
    return [Fold("For a reviewer: the command and the files that make this again", [table])]


def provenance_blocks(view: View, provenance: Provenance | None) -> list[Block]:
    """Return the rows as a table of their own, and the fold."""
    rows = provenance_rows(view, provenance)
    return [Table([], rows, STYLE), *provenance_fold(view, provenance)] if rows else []


def _rows(pairs: list[tuple[str, str]]) -> list[Row]:
    return [Row([Cell(subject, is_strong=True), Cell(text)]) for subject, text in pairs]
