"""The sources that a user gave, and the names of their models."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reportgen.errors import InputError
from reportgen.formatting import printable
from reportgen.reading.tables.columnar import is_arrow_table
from reportgen.reading.tables.memory import is_prediction_output, is_records, is_single
from reportgen.reading.tables.table import Origin

MOST_MODELS = 50


@dataclass(frozen=True)
class Source:
    content: Any
    model: str
    origin: Origin


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def origin_of(content: Any, name: str) -> Origin:
    if not is_path(content):
        return Origin(name, "the data" if name in ("model", "truth") else name)
    if _is_pipe(Path(content)):
        return Origin(name, "a pipe")
    return Origin(os.fspath(content), printable(Path(content).name))


def list_sources(given: Any, truth: Any) -> list[Source]:
    pairs = _named_contents(given, truth)
    if not pairs:
        raise InputError("There is nothing to compare. Give one or more prediction files.")
    check_model_count(len(pairs))
    defaults = _default_names([None if name else content for name, content in pairs])
    models = [printable(name or default).strip() for (name, _), default in zip(pairs, defaults, strict=True)]
    return [
        Source(content, model, origin_of(content, model)) for (_, content), model in zip(pairs, models, strict=True)
    ]


def _named_contents(given: Any, truth: Any) -> list[tuple[str | None, Any]]:
    # A dict of arrays is one table, unless the truth is an array of its own: then each array is a model.
    if isinstance(given, Mapping) and (any(map(_is_table, given.values())) or not (truth is None or _is_table(truth))):
        return [(str(name), content) for name, content in given.items()]
    if _is_table(given) or hasattr(given, "dtype") or not isinstance(given, Iterable):
        return [_split_name(given)]
    items = list(given)
    return [(None, items)] if _is_one_array(items, truth) else [_split_name(item) for item in items]


def _is_one_array(items: list[Any], truth: Any) -> bool:
    """Whether a list holds one model's answer for each case, and not a source for each model."""
    if not items or truth is None or isinstance(items[0], os.PathLike):
        return False
    first, cases = items[0], None if _is_table(truth) else _length(truth)
    if isinstance(first, str):
        return len(items) == cases and not os.path.lexists(_split_name(first)[1])
    if _is_table(first) or _length(first) == cases is not None:
        return False
    return is_single(first) or cases in (len(items), sum(_length(batch) or 0 for batch in items))


def _length(array: Any) -> int | None:
    return len(array) if hasattr(array, "__len__") and not is_single(array) else None


def check_model_count(models: int) -> None:
    if models > MOST_MODELS:
        raise InputError(f"There are {models:,} models, and the limit is {MOST_MODELS}. Compare fewer at a time.")


def _is_table(source: Any) -> bool:
    if is_path(source) or isinstance(source, Mapping) or hasattr(source, "columns"):
        return True
    return is_arrow_table(source) or is_prediction_output(source) or is_records(source)


def _split_name(item: Any) -> tuple[str | None, Any]:
    if isinstance(item, str) and "=" in item and not os.path.lexists(item):
        # A name may itself hold "=", as in C=0.1=preds.csv, and so may a folder, as in rf=day=1/preds.csv.
        cuts = [place for place, letter in enumerate(item) if letter == "="]
        cut = next((place for place in cuts if os.path.lexists(item[place + 1 :])), cuts[0])
        return item[:cut] or None, item[cut + 1 :]
    return None, item


def _is_pipe(path: Path) -> bool:
    return str(path).startswith(("/dev/", "/proc/")) and not str(path).startswith("/dev/shm/")


def _names_of_file(file: Any) -> list[str]:
    path = Path(os.path.normpath(Path(file).absolute()))
    stem = Path(path.stem).stem if path.suffix.lower() in (".gz", ".zip") else path.stem
    folders = [folder.name for folder in path.parents if folder.name][:3]
    return [stem, *folders, *(f"{folder} {stem}" for folder in folders[:1]), path.name]


def _default_names(contents: list[Any]) -> list[str]:
    """A file's stem; where stems clash, the nearest folder that tells them apart."""
    choices = [
        _names_of_file(content)
        if is_path(content) and not _is_pipe(Path(content))
        else [f"model {number}" if len(contents) > 1 else "model"]
        for number, content in enumerate(contents, 1)
    ]
    names = [options[0] for options in choices]
    for stem, times in Counter(names).items():
        clashing = [index for index, options in enumerate(choices) if options[0] == stem] if times > 1 else []
        for attempt in zip(*(choices[index] for index in clashing), strict=False):
            if len(set(attempt)) == times and not set(attempt) & set(names):
                for index, name in zip(clashing, attempt, strict=True):
                    names[index] = name
                break
    return names
