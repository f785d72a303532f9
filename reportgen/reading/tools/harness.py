"""The samples that lm-evaluation-harness logs: a log-likelihood for each choice, or the answer that a filter took."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.arrays import Floats
from reportgen.errors import setting
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.tables.table import Table, as_sample
from reportgen.reading.tables.values import SPACES, as_objects, as_text, from_numpy, numbers, read_column
from reportgen.reading.tools.judged import NO_CLASSES, TARGET, as_judged, refuse_open_answers, with_answers
from reportgen.reading.words.conventions import Kind

TOOL, RESPONSES = "lm-evaluation-harness", "filtered_resps"


def adapt(table: Table, options: ReadingOptions) -> Table | None:
    if not {"doc_id", TARGET, RESPONSES} <= set(table.columns) or set(options.predicted) - {RESPONSES}:
        return None
    responses = as_objects(read_column(table, RESPONSES))
    are_texts = all(isinstance(row, list) and len(row) == 1 and isinstance(row[0], str) for row in responses)
    if are_texts and not any("perplexity" in column for column in table.columns):
        made, kind = _written_answers(table, [row[0] for row in responses], options), Kind.PREDICTION
    else:
        likelihoods, kind = _likelihoods(table, responses), Kind.LOGIT
        lists = pa.FixedSizeListArray.from_arrays(from_numpy(likelihoods.ravel()), likelihoods.shape[1])
        made = {TARGET: from_numpy(_gold_choices(table, likelihoods)), RESPONSES: lists}
    filters = list(dict.fromkeys(_texts(table, "filter"))) if "filter" in table.columns else []
    if len(filters) > 1 and "filter" not in options.named_columns:
        raise table.error(
            f"it has each question once for each of the filters {quoted(filters)}. Choose one, as with "
            f"{setting('--where', f'filter={filters[0]}')}.",
            remedies=[{"where": [f"filter={name}"]} for name in filters],
        )
    return with_answers(table, TOOL, made, kind, options, id="doc_id")


def _texts(table: Table, column: str) -> list[str]:
    return as_sample(read_column(table, column).values)


def _written_answers(table: Table, answers: list[str], options: ReadingOptions) -> dict[str, pa.Array]:
    targets = _texts(table, TARGET)
    refuse_open_answers(table, _texts(table, "doc_id"), targets, options)
    verdicts: list[bool | None] = [None] * len(targets)
    if "exact_match" in table.columns:
        verdicts = (numbers(read_column(table, "exact_match")) == 1).tolist()
    if all(map(str.isdecimal, targets)):  # they may be places among the choices, whose text a right answer shows
        rows = zip(targets, answers, verdicts, strict=True)
        choices = {target: answer for target, answer, is_right in rows if is_right and not re.search(r"\d", answer)}
        targets = [choices.get(target, target) for target in targets]
    return {TARGET: pa.array(targets), RESPONSES: as_judged(targets, zip(answers, verdicts, strict=True), options)}


def _likelihoods(table: Table, responses: list[Any]) -> Floats:
    """Return rows by choices. A question with fewer choices than the rest rules the others out."""
    copies = 2 if "acc_mutual_info" in table.columns else 1  # it asks for each choice again, without the question
    try:
        rows = [[float(likelihood) for likelihood, _ in row[: len(row) // copies]] for row in responses]
    except (TypeError, ValueError):
        rows = [[]]
    if min(map(len, rows)) < 2:
        raise table.error(f"'{RESPONSES}' holds neither one answer nor a score for each choice, {NO_CLASSES}.")
    likelihoods = np.full((len(rows), max(map(len, rows))), -np.inf)
    for padded, row in zip(likelihoods, rows, strict=True):
        padded[: len(row)] = row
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
        f"'{TARGET}' does not name one of the choices in a way that agrees with 'acc'. A task with several right "
        "choices has no classes; for any other, save the gold choice and the model's as two columns."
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
