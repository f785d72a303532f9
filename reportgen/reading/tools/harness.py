"""The samples that lm-evaluation-harness logs: a log-likelihood for each choice, or the answer that a filter took."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.arrays import Floats
from reportgen.options import ReadingOptions
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.values import SPACES, as_objects, as_text, from_numpy, numbers, read_column
from reportgen.reading.tables.views import Recast
from reportgen.reading.words.conventions import Kind
from reportgen.reading.words.names import Name

TOOL, RESPONSES, TARGET = "lm-evaluation-harness", "filtered_resps", "target"


def adapt(table: Table, options: ReadingOptions) -> Table | None:
    if not {"doc_id", TARGET, RESPONSES} <= set(table.columns) or set(options.predicted) - {RESPONSES}:
        return None
    responses = as_objects(read_column(table, RESPONSES))
    known: dict[str, Any] = {"actual": TARGET, "id": "doc_id"}
    if all(isinstance(own, list) and len(own) == 1 and isinstance(own[0], str) for own in responses):
        made = {RESPONSES: pa.array([own[0] for own in responses])}
        return Recast(table, TOOL, made, names={RESPONSES: Name(Kind.PREDICTION)}, **known)
    likelihoods = _likelihoods(table, responses)
    made = {
        TARGET: from_numpy(_gold_choices(table, likelihoods)),
        RESPONSES: pa.FixedSizeListArray.from_arrays(from_numpy(likelihoods.ravel()), likelihoods.shape[1]),
    }
    return Recast(table, TOOL, made, names={RESPONSES: Name(Kind.LOGIT)}, **known)


def _likelihoods(table: Table, responses: list[Any]) -> Floats:
    """Rows by choices. A question with fewer choices than the rest rules the others out."""
    try:
        rows = [[float(likelihood) for likelihood, _ in own] for own in responses]
    except (TypeError, ValueError):
        rows = [[]]
    if min(map(len, rows)) < 2:
        raise table.error(f"'{RESPONSES}' holds neither one answer nor a score for each choice, so it names no class.")
    likelihoods = np.full((len(rows), max(map(len, rows))), -np.inf)
    for padded, own in zip(likelihoods, rows, strict=True):
        padded[: len(own)] = own
    return likelihoods


def _gold_choices(table: Table, likelihoods: Floats) -> np.ndarray:
    """The harness's own `acc` confirms how the target is to be read."""
    is_right = numbers(read_column(table, "acc")) == 1 if "acc" in table.columns else None
    choices = _choices(table, likelihoods.shape[1])
    if is_right is not None and choices and all(len(own) == 2 and own[0] == own[1] for own in choices):
        # As in WinoGrande, the contexts differ and the target is the ending that they share.
        chosen = likelihoods.argmax(axis=1)
        return np.array(np.where(is_right, chosen, 1 - chosen))
    for places in _readings(table, choices, likelihoods.shape[1]):
        if None not in places and (is_right is None or np.array_equal(likelihoods.argmax(axis=1) == places, is_right)):
            return np.array(places)
    raise table.error(
        f"'{TARGET}' does not name one of the choices in a way that agrees with 'acc'. Save the gold choice and the "
        "model's choice as two columns."
    )


def _choices(table: Table, width: int) -> list[list[str]]:
    """Each row's continuations. Older versions log a list of pairs, and newer ones a field for each."""
    names = [f"arguments.gen_args_{place}.arg_1" for place in range(width)]
    if set(names) <= set(table.columns):
        return [*map(list, zip(*(as_text(read_column(table, name)).to_pylist() for name in names), strict=True))]
    try:
        pairs = as_objects(read_column(table, "arguments")) if "arguments" in table.columns else []
        return [[text.strip(SPACES + '"') for _, text in own] for own in pairs]
    except (TypeError, ValueError, AttributeError):
        return []


def _readings(table: Table, choices: list[list[str]], width: int) -> Iterator[list[int | None]]:
    """The target as a choice's place, as its text, or as its letter."""
    targets = as_text(read_column(table, TARGET)).to_pylist()
    yield [{str(place): place for place in range(width)}.get(target) for target in targets]
    if choices:
        yield [own.index(target) if target in own else None for target, own in zip(targets, choices, strict=True)]
    letters = {chr(ord("A") + place): place for place in range(width)}
    yield [letters.get((target or "").strip("()")) for target in targets]
