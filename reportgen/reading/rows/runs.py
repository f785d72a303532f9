"""The stage that makes a part of each training run, or of each repeat of a cross-validation."""

import re

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import is_constant_within, rows_by_code
from reportgen.errors import InputError, setting
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.checks.dividers import Divider
from reportgen.reading.parts.part import Divided, Part
from reportgen.reading.rows.division import UNEVEN, find_division
from reportgen.reading.tables.values import encode
from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import squash
from reportgen.reading.words.numbers import is_fraction

MOST_RUNS = 1_000


def divide(part: Part, options: ReadingOptions) -> list[Part]:
    columns = [own for name in part.roles.divisions if (own := _divider(part, name, options))]
    if not columns:
        return [part]
    names = [column.name for column in columns]
    if part.is_counted:
        raise InputError(
            f"{part.label}: a table of counts cannot be divided into runs or folds by {quoted(names)}. Give a row for "
            "each case, or add the counts up with --pool.",
            [{"pool": True}],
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
    """Return the column's parts; None if it has only one, or is a feature with such a name."""
    is_guess = name not in (*_given(part, options), *part.table.known.divisions)
    if is_guess and any(map(is_fraction, part.table.sample(name))):
        return None
    divider = Divider.of(part, part.columns[name])
    parts = len(divider.values)
    has_own_seeds = squash(name) in conventions.RUN and parts > part.size / 2  # one for each answer
    if parts < 2 or (is_guess and (has_own_seeds or (squash(name) == "fold" and not _are_folds(part, divider)))):
        return None
    if "" in divider.values:
        raise part.columns[name].error(
            "holds no value, but every row needs its run or fold. Fill it in, or pass --pool.",
            part.table_row(int((divider.codes == divider.values.index("")).argmax())),
            [{"pool": True}],
        )
    return divider


def _are_folds(part: Part, column: Divider) -> bool:
    """Return whether a column named `fold` divides the rows as a splitter does. A protein has a fold too."""
    is_filled = np.array(column.values) != ""
    values, sizes = np.array(column.values)[is_filled].tolist(), np.bincount(column.codes)[is_filled]
    changes_by_chance = part.size * (1 - ((sizes / part.size) ** 2).sum())
    is_in_blocks = np.count_nonzero(np.diff(column.codes)) < changes_by_chance / 2
    is_even = np.ptp(sizes) <= UNEVEN and sizes.min() > 1 and not re.fullmatch(r"\D{2,}", values[0])  # words, by chance
    if is_in_blocks or is_even or re.search("(?i)fold|split", values[0]):
        return True
    if all(values != [*map(str, range(start, start + len(values)))] for start in (-1, 0, 1)):
        return False
    group = part.roles.extras.group
    if group is not None and is_constant_within(part.own(encode(part.columns[group].values)[0]), column.codes):
        return True
    if len(values) < 3 or sizes.max() > 3 * sizes.min():
        return False
    # Folds that were drawn at random, or that keep groups together, are only roughly even.
    if np.abs(sizes - sizes.mean()).max() <= max(0.1 * sizes.mean(), 3 * np.sqrt(sizes.mean())):
        return True
    raise part.columns[column.name].error(
        f"divides the rows into parts of {sizes.min():,} to {sizes.max():,}, less evenly than most splitters do. If "
        f"they are folds, pass {setting('--fold', column.name)}; if it is a feature, --pool.",
        remedies=[{"fold": column.name}, {"pool": True}],
    )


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
        raise InputError(f"{first.label}: its repeats differ in cases or labels. Give each case an id and one truth.")
    if first.roles.extras.columns:
        raise unmatched_repeats(first, quoted(first.roles.extras.columns))
    pairs = zip(repeats, truths, strict=True)
    return [replace(part.take(np.argsort(truth, kind="stable")), is_unmatched=True) for part, truth in pairs]


def unmatched_repeats(part: Part, what: str) -> InputError:
    return InputError(
        f"{part.label}: {what} needs to know which rows of the repeats are one case. Add an id column, such as the "
        "test index of each split."
    )
