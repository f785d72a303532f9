"""The prediction sources that a user gave, grouped by model, and the names of those models."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeGuard

from msgspec import Struct

from reportgen.errors import InputError
from reportgen.formatting import printable
from reportgen.reading.formats.columnar import is_arrow_table
from reportgen.reading.formats.in_memory import is_prediction_output, is_records, is_scalar
from reportgen.reading.formats.large_sources import engine_of, has_lazy_frame
from reportgen.reading.tables.table import Origin
from reportgen.reading.vocabulary.spelling import natural_order

MAX_MODELS = 50


class Source(Struct, frozen=True):
    """One model's name, and the paths or in-memory objects that hold its predictions."""

    model: str
    contents: list[Any]  # several for the runs or folds of one model

    @property
    def origins(self) -> list[Origin]:
        """How messages and the report name each of the contents."""
        if len(self.contents) == 1:
            return [origin_of(self.contents[0], self.model)]
        return [origin_of(content, f"{self.model} {number}") for number, content in enumerate(self.contents, 1)]


def contents_by_model(sources: list[Source]) -> list[tuple[str, list[Any]]]:
    """Return each model's name with its paths or objects."""
    return [(source.model, source.contents) for source in sources]


def needs_engine(sources: list[Source], truth: Any) -> bool:
    """Return whether the truth or any source is the lazy frame of a query engine."""
    return has_lazy_frame([truth, *(content for source in sources for content in source.contents)])


def is_path(source: Any) -> TypeGuard[str | os.PathLike[str]]:
    """Return whether a source is a file's path, and not data in memory."""
    return isinstance(source, str | os.PathLike)


def origin_of(content: Any, name: str) -> Origin:
    """Return how to name a source to the user. `name` stands in for the path of a pipe or an array."""
    if not is_path(content):
        return Origin(name, "the data" if name in ("model", "truth") else name)
    if _is_pipe(Path(content)):
        return Origin(name, "a pipe")
    return Origin(os.fspath(content), printable(Path(content).name))


def list_sources(given: Any, truth: Any) -> list[Source]:
    """Return a `Source` for each model that the user gave as paths, `name=path`, glob patterns or data in memory.

    Items with the same stated name are one model's runs or folds. `truth` helps tell an array from a list of sources.
    """
    pairs = _named_contents(given, truth)
    if not pairs:
        raise InputError("There is nothing to compare. Give one or more prediction files.")
    defaults = _default_names([None if name else content for name, content in pairs])
    sources: dict[str | int, Source] = {}
    for index, ((name, content), default) in enumerate(zip(pairs, defaults, strict=True)):
        model = printable(name or default).strip()
        earlier = sources.get(model) if name else None
        contents = [*(earlier.contents if earlier else []), *(_expand_runs(content) if name else [content])]
        sources[model if name else index] = Source(model, contents)
    check_model_count(len(sources), " For one model's files, give a quoted pattern, as in 'model=logs/*.csv'.")
    for source in sources.values():
        paths = Counter(os.path.realpath(content) for content in source.contents if is_path(content))
        if paths and max(paths.values()) > 1:
            raise InputError(
                f"{source.model} is given the same file twice, which would count as two runs. Give it once."
            )
    return list(sources.values())


def _expand_runs(content: Any) -> list[Any]:
    """Return a model's runs or folds, from a pattern such as runs/*.csv, a list of sources, or a single source."""
    if is_path(content) and not os.path.lexists(content) and re.search(r"[*?\[]", os.fspath(content)):
        return sorted(glob.glob(os.fspath(content), recursive=True), key=natural_order) or [content]  # noqa: PTH207
    return list(content) if _are_sources(content) else [content]


def _are_sources(content: Any) -> bool:
    """Return whether this is a list of sources, and not a single one.

    A list of texts is one model's labels, unless they name files.
    """
    if not isinstance(content, list | tuple) or not content or _is_table(content):
        return False
    first = content[0]
    return os.path.isfile(first) and bool(Path(first).suffix) if isinstance(first, str) else _is_whole_table(first)  # noqa: PTH113


def _named_contents(given: Any, truth: Any) -> list[tuple[str | None, Any]]:
    """Return each source in what the user gave, with its model's name if one is stated."""
    # A dict of arrays is one table, unless the truth is an array of its own: then each array is a model.
    if isinstance(given, Mapping) and (_holds_sources(given) or not (truth is None or _is_table(truth))):
        return [(str(name), content) for name, content in given.items()]
    if _is_table(given) or hasattr(given, "dtype") or not isinstance(given, Iterable):
        return [_split_name(given)]
    items = list(given)
    return [(None, items)] if _is_one_array(items, truth) else [_split_name(item) for item in items]


def _holds_sources(given: Mapping[Any, Any]) -> bool:
    """Return whether a mapping gives a source for each model, and not columns. A list of dicts may be a column, too."""
    has_table = any(_is_table(content) and not isinstance(content, list) for content in given.values())
    return has_table or all(_is_table(content) or _are_sources(content) for content in given.values())


def _is_one_array(items: list[Any], truth: Any) -> bool:
    """Return whether a list holds one model's answer for each case, and not a source for each model."""
    if not items or truth is None or isinstance(items[0], os.PathLike):
        return False
    first, cases = items[0], None if _is_table(truth) else _length(truth)
    if isinstance(first, str):
        return len(items) == cases and not os.path.lexists(_split_name(first)[1])
    if _is_whole_table(first) or _length(first) == cases is not None:
        return False
    return is_scalar(first) or cases in (len(items), sum(_length(batch) or 0 for batch in items))


def _length(array: Any) -> int | None:
    if hasattr(array, "tocsr"):  # a sparse matrix refuses len()
        return int(array.shape[0])
    return len(array) if hasattr(array, "__len__") and not is_scalar(array) else None


def check_model_count(models: int, advice: str = "") -> None:
    """Refuse more models than one comparison can hold."""
    if models > MAX_MODELS:
        raise InputError(
            f"There are {models:,} models, and the limit is {MAX_MODELS}. Compare fewer at a time.{advice}"
        )


def _is_whole_table(item: Any) -> bool:
    """Return whether an item of a list is a table by itself.

    Inside a list, a list of dicts is one case's labels with their scores.
    """
    return _is_table(item) and not (isinstance(item, list) and item[0].keys() == {"label", "score"})


def _is_table(source: Any) -> bool:
    if is_path(source) or isinstance(source, Mapping) or engine_of(source) or hasattr(source, "columns"):
        return True
    return is_arrow_table(source) or is_prediction_output(source) or is_records(source)


def _split_name(item: Any) -> tuple[str | None, Any]:
    """Split `name=path` into its two parts. Any other item has no name."""
    if isinstance(item, str) and "=" in item and not os.path.lexists(item):
        # A name may itself hold "=", as in C=0.1=preds.csv, and so may a folder, as in rf=day=1/preds.csv.
        cuts = [index for index, character in enumerate(item) if character == "="]
        cut = next((index for index in cuts if os.path.lexists(item[index + 1 :])), cuts[0])
        return item[:cut] or None, item[cut + 1 :]
    return None, item


def _is_pipe(path: Path) -> bool:
    return str(path).startswith(("/dev/", "/proc/")) and not str(path).startswith("/dev/shm/")


def _names_of_file(file: Any) -> list[str]:
    """Return the names that a file's model could take, the preferred first."""
    path = Path(os.path.normpath(Path(file).absolute()))
    stem = Path(path.stem).stem if path.suffix.lower() in (".gz", ".zip") else path.stem
    folders = [folder.name for folder in path.parents if folder.name][:3]
    return [stem, *folders, *(f"{folder} {stem}" for folder in folders[:1]), path.name]


def _default_names(contents: list[Any]) -> list[str]:
    """Return a name for each model: its file's stem or, where stems clash, the nearest folder that differs."""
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
