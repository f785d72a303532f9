"""Opening and naming the reports that `combine` and `trend` take as input."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct, json
from msgspec.structs import replace

from reportgen.api.provenance import Recorder
from reportgen.errors import InputError
from reportgen.formatting import count, printable
from reportgen.metrics.keys import first_spellings
from reportgen.results import storage
from reportgen.results.overviews import MAX_LABEL_LENGTH, Suite, Trend
from reportgen.results.records import Results

REPORT_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"(?:format|kind)"\s*:')
OverviewT = TypeVar("OverviewT", Suite, Trend)


class InputReport(Struct, frozen=True):
    """One report that was given to `combine` or `trend`, opened and named."""

    name: str  # the one that the user gave, or one from the file's
    is_named: bool  # by the user
    path: Path | None
    results: Results
    inputs: tuple[Path, ...]  # that no output may replace
    is_from_file: bool = False  # and not a `Report` in memory

    @property
    def path_or_name(self) -> str:
        """The report's path, or else its name, by which an error message refers to it."""
        return str(self.path or self.name)


class _ReportSource(Struct, frozen=True):
    """A report as the user gave it, before it is opened: a path or a `Report`, perhaps with a name."""

    name: str | None
    path: Path | None
    report: Any = None  # where it is open already


def open_reports(reports: Any, command: str, max_reports: int) -> list[InputReport]:
    """Open and name from two to `max_reports` reports, and refuse one that is given twice.

    Each is a path, NAME=FILE or a `Report`; or `reports` maps names to those.
    """
    sources = _sources(reports)
    if len(sources) < 2:
        raise InputError(f"`{command}` needs at least two saved reports, and was given {len(sources)}.")
    if len(sources) > max_reports:
        raise InputError(
            f"`{command}` takes at most {count(max_reports)} reports, and was given {count(len(sources))}."
        )
    input_reports = [_open_report(source, name) for source, name in zip(sources, _names(sources), strict=True)]
    by_identity: dict[object, InputReport] = {}
    for source, item in zip(sources, input_reports, strict=True):
        identity = os.path.realpath(item.path) if item.path and source.report is None else id(source.report)
        first = by_identity.setdefault(identity, item)
        if first is not item:
            raise duplicate_report_error(first, item)
    return input_reports


def with_provenance(
    overview: OverviewT, input_reports: list[InputReport], options: Mapping[str, Any], group: type
) -> OverviewT:
    """Return a suite or a trend with the record of the reports and the group of options that made it."""
    sources = [(item.name, [item.path if item.is_from_file else item]) for item in input_reports]
    with Recorder(
        "combine" if isinstance(overview, Suite) else "trend", sources, options, [group], role="report"
    ) as recorder:
        return replace(overview, provenance=recorder.provenance())


def unify_metric_keys(
    input_reports: list[InputReport], keys: list[str | None]
) -> tuple[list[InputReport], list[str | None]]:
    """Return the reports and the options' metric keys with one spelling for each metric.

    For example, recall@fpr:5% and recall@fpr:0.05 are the same metric.
    """
    chosen = list(filter(None, keys))
    used = [key for item in reversed(input_reports) for key in item.results.models[0].metrics]
    spellings = first_spellings(list(dict.fromkeys([*used, *chosen])))

    def with_unified_keys(results: Results) -> Results:
        if not (other_spellings := [key for key in results.models[0].metrics if spellings[key] != key]):
            return results
        content = json.encode(results)  # a key stands in a dozen kinds of record
        for key in other_spellings:
            content = content.replace(json.encode(key), json.encode(spellings[key]))
        return json.decode(content, type=Results)

    return [replace(item, results=with_unified_keys(item.results)) for item in input_reports], [
        key and spellings[key] for key in keys
    ]


def duplicate_report_error(first: InputReport, second: InputReport) -> InputError:
    """Return the error for a report that is given twice."""
    if first.path_or_name == second.path_or_name:
        return InputError(f"{second.path_or_name} is given twice. Give each report once.")
    return InputError(f"{second.path_or_name} is the same report as {first.path_or_name}. Give each report once.")


def as_label(text: str) -> str:
    """Return the text as a printable label that is short enough for an axis or a table's row.

    The middle is cut and the end is kept, since names often differ only there.
    """
    text, half = printable(text).strip() or "(unnamed)", MAX_LABEL_LENGTH // 2 - 10
    return text if len(text) <= 2 * half else f"{text[:half]}…{text[-half:]}"


def unique_labels(labels: list[str]) -> list[str]:
    """Return the labels made unique: each one that repeats gets its position in the list appended."""
    while repeated := {label for label, uses in Counter(labels).items() if uses > 1}:
        labels = [f"{label} ({position})" if label in repeated else label for position, label in enumerate(labels, 1)]
    return labels


def _sources(reports: Any) -> list[_ReportSource]:
    if isinstance(reports, Mapping):
        return [_source(str(name), item) for name, item in reports.items()]
    is_one = isinstance(reports, str | os.PathLike) or not isinstance(reports, Iterable)
    return [_source(*split_name(item)) for item in ([reports] if is_one else reports)]


def are_saved_reports(sources: Any) -> bool:
    """Return whether the sources are to be taken as reports: any of them is one, or there are none."""
    if isinstance(sources, Mapping):
        return not sources or any(map(_is_report, sources.values()))
    items = sources if isinstance(sources, list | tuple) else [sources]
    return not items or any(_is_report(split_name(item)[1]) for item in items)


def _is_report(item: Any) -> bool:
    """Return whether this is a `Report`, or the JSON file of one. Predictions come as JSON too."""
    if not isinstance(item, str | os.PathLike):
        return type(item).__name__ == "Report"
    if not os.path.isfile(item):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        return os.fspath(item).lower().endswith(".json") and not re.search(r"[*?\[]", os.fspath(item))
    try:
        with Path(item).open("rb") as file:
            start = file.read(200)
            is_json_object = start.lstrip().startswith(b"{") and os.fspath(item).lower().endswith(".json")
            return bool(REPORT_START.match(start)) or (is_json_object and b'"key_metrics"' in file.read())
    except OSError:
        return False


def split_name(item: Any) -> tuple[str | None, Any]:
    """Split NAME=FILE into the name, or None, and the file.

    A path may hold an equals sign, as in date=2027-01-04/report.json.
    """
    if not isinstance(item, str) or os.path.exists(item):  # noqa: PTH110 - Path.exists raises on a name that is too long
        return None, item
    name, sign, path = item.partition("=")
    return (name, path) if name and sign and path else (None, item)


def _source(name: str | None, item: Any) -> _ReportSource:
    if isinstance(item, str | os.PathLike):
        return _ReportSource(name, Path(item))
    if not hasattr(item, "results"):
        raise InputError(f"Give saved reports, or those that `compare` returns, and not a {type(item).__name__}.")
    return _ReportSource(name, item._saved_as, item)


def _names(sources: list[_ReportSource]) -> list[str]:
    """Return a label for each report: the name that the user gave, or else its file's stem.

    Files of one name, such as news/report.json and chat/report.json, are named after the folders that differ.
    """
    paths = {index: source.path for index, source in enumerate(sources) if source.path and source.name is None}
    names = {index: path.stem for index, path in paths.items()}
    for stem in [stem for stem, uses in Counter(names.values()).items() if uses > 1]:
        folders = {
            index: Path(os.path.normpath(paths[index].absolute())).parent.parts
            for index in paths
            if paths[index].stem == stem
        }
        shared = set.intersection(*map(set, folders.values()))
        names |= {
            index: "/".join(part for part in parts if part not in shared) or stem for index, parts in folders.items()
        }
    return [as_label(source.name or names.get(index) or f"report {index + 1}") for index, source in enumerate(sources)]


def _open_report(source: _ReportSource, name: str) -> InputReport:
    if source.report is None and source.path:
        results = storage.read(source.path)
    else:
        results = storage.require_single_report(source.report.results, str(source.path or name))
    inputs = (*filter(None, [source.path]), *(source.report._inputs if source.report else ()))
    results = replace(results, logo=None, examples=None)
    return InputReport(name, source.name is not None, source.path, results, inputs, source.report is None)
