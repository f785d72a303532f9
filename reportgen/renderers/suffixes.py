"""The output formats, by the suffix of their files. `--help` loads this module, so each writer imports late."""

from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.formatting import listing

if TYPE_CHECKING:
    from reportgen.results.overviews import Document


def _json(document: "Document", _: Path | None) -> bytes:
    from reportgen.results import storage

    return storage.encode(document)


def _markdown(document: "Document", templates: Path | None) -> bytes:
    from reportgen.renderers.markdown import to_markdown

    return to_markdown(document, templates).encode()


def _workbook(document: "Document", _: Path | None) -> bytes:
    from reportgen.renderers.exports.workbook import to_workbook

    return to_workbook(document)


PAGE_SUFFIXES = (".html", ".pdf")
CHARTLESS_WRITERS = {".md": _markdown, ".json": _json, ".xlsx": _workbook}
SUFFIXES = (*PAGE_SUFFIXES, *CHARTLESS_WRITERS)
SUFFIXES_IN_WORDS = listing(SUFFIXES, most=len(SUFFIXES), last="or")
