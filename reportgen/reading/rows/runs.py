"""The stage that makes a part of each training run, or of each repeat of a cross-validation."""

import re

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import rows_by_code
from reportgen.errors import InputError
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.checks.dividers import Divider
from reportgen.reading.parts.part import Divided, Part
from reportgen.reading.rows.division import find_division
from reportgen.reading.tables.table import as_sample
from reportgen.reading.tables.values import encode
from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import squash
from reportgen.reading.words.spelling import natural_order, tidy

MOST_RUNS = 1_000


def divide(part: Part, options: ReadingOptions) -> list[Part]:
    columns = [own for name in part.roles.divisions if (own := _divider(part, name, options))]
    if not columns:
        return [part]
    names = [column.name for column in columns]
    if part.is_counted:
        raise InputError(
            f"{part.label}: a table of counts cannot be divided into runs or folds by {quoted(names)}. Give a row for "
            "each case, or add the counts up with --pool."
        )
    is_guess = not set(names) & {*_given(part, options), *part.table.known.divisions}
    found = find_division(part, columns, [own for own in columns if _is_named_as_folds(part, own, options)], is_guess)
    if found is None:
        return [part]
    division, runs = found.outcome, int(found.outcome.runs.max()) + 1
    if runs > 1:
        _check_runs(part, names, runs)
    whole = replace(
        part, folds=division.folds, roles=part.roles if division.keeps_ids else replace(part.roles, id=None)
    )
    parts = [whole] if runs == 1 else [whole.take(rows) for rows in rows_by_code(division.runs, runs)]
    parts = [replace(own, divided=Divided(names, place, runs, found.reason)) for place, own in enumerate(parts)]
    _refuse_mixed_scales(parts)
    return _lined_up(parts) if division.folds is not None and not division.keeps_ids else parts


def _check_runs(part: Part, names: list[str], runs: int) -> None:
    if runs > MOST_RUNS:
        raise InputError(
            f"{part.label}: it has {runs:,} runs, and the limit is {MOST_RUNS:,}. Keep fewer with --where."
        )
    if not part.answers:
        raise InputError(f"{part.label}: the truth comes once for each value of {quoted(names)}. Give each case once.")
    if sliced := set(names) & set(part.roles.extras.by.values()):
        raise InputError(f"{quoted(sliced)} differs between the runs of one case, so it cannot slice the cases.")


def _divider(part: Part, name: str, options: ReadingOptions) -> Divider | None:
    """With its values in natural order, so that every file numbers its repeats alike. None if it divides nothing."""
    column = part.columns[name]
    codes, distinct = encode(column.values)
    texts = [*map(tidy, as_sample(distinct)), ""]
    used = {texts[code] for code in np.flatnonzero(np.bincount(part.own(codes))).tolist()}
    is_run_by_name = squash(name) in conventions.RUN and name not in _given(part, options)
    if len(used) < 2 or (is_run_by_name and len(used) > part.size / 2):  # each answer may have a seed of its own
        return None
    if "" in used:
        is_blank = np.array([not text for text in texts])[codes]
        column.refuse_any(is_blank, ", but every row needs its run or fold. Fill it in, or pass --pool.")
    values = sorted(used, key=natural_order)
    places = {value: place for place, value in enumerate(values)}
    return Divider(name, values, np.array([places.get(text, 0) for text in texts])[part.own(codes)])


def _given(part: Part, options: ReadingOptions) -> list[str | None]:
    return [part.table.find(name) if name else None for name in (options.run, options.fold)]


def _is_named_as_folds(part: Part, column: Divider, options: ReadingOptions) -> bool:
    run, fold = _given(part, options)
    if column.name in (run, fold):
        return column.name == fold
    return squash(column.name) in conventions.FOLD or all(re.search("(?i)fold", value) for value in column.values)


def _refuse_mixed_scales(parts: list[Part]) -> None:
    for part in parts:
        for model in part.answers:
            if model.scores and "percent" in model.scores.how and np.nanmax(model.scores.values) <= 0.01:
                raise InputError(f"{part.label}: its scores run to 1, and other runs' to 100. Write them all one way.")


def _lined_up(repeats: list[Part]) -> list[Part]:
    """With no ids, each repeat lists the cases in its own order. Folds are judged one by one, so any order serves."""
    first = repeats[0]
    truths = [part.actual for part in repeats if part.actual is not None]
    if all(np.array_equal(truth, truths[0]) for truth in truths):
        return repeats
    if not all(np.array_equal(np.sort(truth), np.sort(truths[0])) for truth in truths):
        raise InputError(f"{first.label}: its repeats hold different cases. Give each repeat every case, with an id.")
    if first.roles.extras.columns:
        raise unmatched_repeats(first, quoted(first.roles.extras.columns))
    pairs = zip(repeats, truths, strict=True)
    return [replace(part.take(np.argsort(truth, kind="stable")), is_unmatched=True) for part, truth in pairs]


def unmatched_repeats(part: Part, what: str) -> InputError:
    return InputError(
        f"{part.label}: {what} needs to know which rows of the repeats are one case. Add an id column, such as the "
        "test index of each split."
    )
