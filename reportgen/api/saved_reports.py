"""The reports that were given, opened and named."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, json
from msgspec.structs import replace

from reportgen.errors import InputError
from reportgen.formatting import count, printable
from reportgen.metrics.keys import first_spellings
from reportgen.results import storage
from reportgen.results.overviews import LONGEST_LABEL
from reportgen.results.records import Results


class Given(Struct, frozen=True):
    name: str  # the one that the user gave, or one from the file's
    is_named: bool  # by the user
    path: Path | None
    results: Results
    inputs: tuple[Path, ...]  # that no output may replace

    @property
    def where(self) -> str:
        """For a message."""
        return str(self.path or self.name)


class _Source(Struct, frozen=True):
    name: str | None
    path: Path | None
    report: Any = None  # where it is open already


def gather(reports: Any, command: str, most: int) -> list[Given]:
    """Each is a path, NAME=FILE or a `Report`; or they map names to those."""
    sources = _sources(reports)
    if len(sources) < 2:
        raise InputError(f"`{command}` needs at least two saved reports, and was given {len(sources)}.")
    if len(sources) > most:
        raise InputError(f"`{command}` takes at most {count(most)} reports, and was given {count(len(sources))}.")
    given = [_opened(source, name) for source, name in zip(sources, _names(sources), strict=True)]
    places: dict[object, Given] = {}
    for source, item in zip(sources, given, strict=True):
        identity = os.path.realpath(item.path) if item.path and source.report is None else id(source.report)
        first = places.setdefault(identity, item)
        if first is not item:
            raise twice(first, item)
    return given


def spelt_alike(given: list[Given], keys: list[str | None]) -> tuple[list[Given], list[str | None]]:
    """With one spelling for each key, as recall@fpr:5% and recall@fpr:0.05 need; and the options' keys so spelt."""
    chosen = list(filter(None, keys))
    used = [key for item in reversed(given) for key in item.results.models[0].metrics]
    spellings = first_spellings(list(dict.fromkeys([*used, *chosen])))

    def respelt(results: Results) -> Results:
        if not (odd := [key for key in results.models[0].metrics if spellings[key] != key]):
            return results
        content = json.encode(results)  # a key stands in a dozen kinds of record
        for key in odd:
            content = content.replace(json.encode(key), json.encode(spellings[key]))
        return json.decode(content, type=Results)

    return [replace(item, results=respelt(item.results)) for item in given], [key and spellings[key] for key in keys]


def twice(first: Given, second: Given) -> InputError:
    if first.where == second.where:
        return InputError(f"{second.where} is given twice. Give each report once.")
    return InputError(f"{second.where} is the same report as {first.where}. Give each report once.")


def as_label(text: str) -> str:
    """Short enough for an axis or a table's row. The end is kept too, since names often differ only there."""
    text, half = printable(text).strip() or "(unnamed)", LONGEST_LABEL // 2 - 10
    return text if len(text) <= 2 * half else f"{text[:half]}…{text[-half:]}"


def told_apart(labels: list[str]) -> list[str]:
    """Those that repeat get their place among all."""
    while repeated := {label for label, uses in Counter(labels).items() if uses > 1}:
        labels = [f"{label} ({place})" if label in repeated else label for place, label in enumerate(labels, 1)]
    return labels


def _sources(reports: Any) -> list[_Source]:
    if isinstance(reports, Mapping):
        return [_source(str(name), item) for name, item in reports.items()]
    is_one = isinstance(reports, str | os.PathLike) or not isinstance(reports, Iterable)
    return [_source(*split_name(item)) for item in ([reports] if is_one else reports)]


def split_name(item: Any) -> tuple[str | None, Any]:
    """Split NAME=FILE. A path may hold an equals sign, as in date=2027-01-04/report.json."""
    if not isinstance(item, str) or os.path.exists(item):  # noqa: PTH110 - Path.exists raises on a name that is too long
        return None, item
    name, sign, path = item.partition("=")
    return (name, path) if name and sign and path else (None, item)


def _source(name: str | None, item: Any) -> _Source:
    if isinstance(item, str | os.PathLike):
        return _Source(name, Path(item))
    if not hasattr(item, "results"):
        raise InputError(f"Give saved reports, or those that `compare` returns, and not a {type(item).__name__}.")
    return _Source(name, item._saved_as, item)


def _names(sources: list[_Source]) -> list[str]:
    """Files of one name, such as news/report.json and chat/report.json, are named after the folders that differ."""
    paths = {place: own.path for place, own in enumerate(sources) if own.path and own.name is None}
    names = {place: path.stem for place, path in paths.items()}
    for stem in [stem for stem, uses in Counter(names.values()).items() if uses > 1]:
        folders = {
            place: Path(os.path.normpath(paths[place].absolute())).parent.parts
            for place in paths
            if paths[place].stem == stem
        }
        shared = set.intersection(*map(set, folders.values()))
        names |= {
            place: "/".join(own for own in parts if own not in shared) or stem for place, parts in folders.items()
        }
    return [as_label(own.name or names.get(place) or f"report {place + 1}") for place, own in enumerate(sources)]


def _opened(source: _Source, name: str) -> Given:
    if source.report is None and source.path:
        results = storage.read(source.path)
    else:
        results = storage.one_report(source.report.results, str(source.path or name))
    inputs = (*filter(None, [source.path]), *(source.report._inputs if source.report else ()))
    return Given(name, source.name is not None, source.path, replace(results, logo=None), inputs)
