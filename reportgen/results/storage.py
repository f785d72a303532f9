"""Reports, suites and trends to and from JSON.

A file may come from anyone, so nothing in it is taken on trust.
"""

import base64
import re
from pathlib import Path

import msgspec

from reportgen.errors import InputError
from reportgen.formatting import quoted
from reportgen.metrics.keys import key_for
from reportgen.results import bounds, consistency
from reportgen.results.overviews import Document, Suite, Trend
from reportgen.results.records import FORMAT, Results

KINDS: dict[str | None, type[Document]] = {None: Results, "suite": Suite, "trend": Trend}


class _Header(msgspec.Struct):
    """The fields that are read first, to learn a file's format and kind."""

    format: int
    kind: str | None = None


def encode(document: Document) -> bytes:
    """Return a document as JSON, and refuse one that is too large to be opened again."""
    if excess := _first_excess(document):
        raise InputError(f"The report is too large to save: {excess}. Use shorter names, or fewer slices and rules.")
    return msgspec.json.encode(document) + b"\n"


def read(path: Path) -> Results:
    """Read and validate the saved report of one test set."""
    return require_single_report(read_document(path), str(path))


def require_single_report(document: Document, where: str) -> Results:
    """Return the document if it is the report of one test set, and refuse a suite or a trend."""
    if not isinstance(document, Results):
        kind = type(document).__name__.lower()
        raise InputError(f"{where} is a {kind}, not the report of one test set. Give reports that `compare` saved.")
    return document


def read_document(path: Path) -> Document:
    """Read a saved report, suite or trend, and refuse one that is too large, too new or inconsistent."""
    document = _decode(path)
    if excess := _first_excess(document):
        raise InputError(f"{path} is larger than a report may be: {excess}.")
    for results in _reports_in(document):
        if results.format > FORMAT:
            raise _newer_format_error(path, results.format)
        if part := consistency.first_inconsistency(results):
            raise _inconsistency_error(path, part, list(results.models[0].metrics))
    if not isinstance(document, Results) and (part := consistency.first_overview_inconsistency(document)):
        raise _inconsistency_error(path, part, [document.verdict.metric, *document.verdict.key_metrics])
    return document


def _reports_in(document: Document) -> list[Results]:
    return [document] if isinstance(document, Results) else document.reports


def _first_excess(document: Document) -> str | None:
    """Describe the first size limit that the document or one of its reports exceeds, if any."""
    of_reports = next(filter(None, map(bounds.first_excess, _reports_in(document))), None)
    return of_reports if of_reports or isinstance(document, Results) else bounds.first_excess_in(document)


def _decode(path: Path) -> Document:
    try:
        content = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    try:
        header = msgspec.json.decode(content, type=_Header)
        if header.format <= FORMAT and header.kind in KINDS:
            document: Document = msgspec.json.decode(content, type=KINDS[header.kind])
            base64.b64decode((document.logo or "").partition(",")[2], validate=True)
            return document
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        cause = str(error)[:200]
        if unknown := re.match(r"Invalid (?:enum )?value (.*)", cause):  # such as a task, or a kind of caveat
            raise _newer_release_error(path, f"this one does not know the value {unknown[1]}") from None
        raise damaged_error(path, cause) from None
    if header.format > FORMAT:
        raise _newer_format_error(path, header.format)
    raise _newer_release_error(path, f"this one does not know the kind {quoted([str(header.kind)])}")


def _inconsistency_error(path: Path, part: str, keys: list[str]) -> InputError:
    """Return the error for an inconsistent part. An unknown metric is taken as the sign of a newer release."""
    if unknown := [key for key in keys if not _is_metric(key)]:
        return _newer_release_error(path, f"this one does not know the metric {quoted(unknown[:1])}")
    return damaged_error(path, f"its {part} do not fit the rest")


def _is_metric(key: str) -> bool:
    try:
        key_for(key, "")
    except InputError:
        return False
    return True


def _newer_format_error(path: Path, version: int) -> InputError:
    return _newer_release_error(path, f"its format is {version}, and this one reads up to {FORMAT}")


def _newer_release_error(path: Path, sign: str) -> InputError:
    return InputError(f"{path} was saved by a newer reportgen: {sign}. Upgrade reportgen to open it.")


def damaged_error(where: Path | str, cause: str) -> InputError:
    """Return the error for a file that is not a valid report."""
    return InputError(
        f"{where} is damaged, or is not a report ({cause}). Make one with `reportgen compare -o report.json`."
    )
