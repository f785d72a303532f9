"""The stage that makes a part of each training run, or of each repeat of a cross-validation.

Whether the columns that divide a part mark training runs or folds is decided by the cases first, and only then by the
names.
"""

import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats, code_group_pairs, is_constant_within, renumber, rows_by_code
from reportgen.errors import InputError, option_with_value
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.checks.repeated_cases import (
    Divider,
    are_like_stacks,
    cross_codes,
    cross_dividers,
    is_irregular,
    separating_columns,
)
from reportgen.reading.parts.part import Part, RunInfo
from reportgen.reading.parts.row_ids import RowIds
from reportgen.reading.rule_chain import Decision, first_decision
from reportgen.reading.tables.values import dictionary_encode
from reportgen.reading.vocabulary import conventions
from reportgen.reading.vocabulary.conventions import normalize_name
from reportgen.reading.vocabulary.spelling import is_fraction

MIN_SHARE_OF_CASES = 0.75  # of the cases: a run may lack some, which --missing then settles
CONCLUSIVE_CHANGES, CONCLUSIVE_ROWS = 12, 60
MAX_FOLD_SIZE_GAP = 2  # rows by which the folds of a splitter may differ in size

MAX_RUNS = 1_000


class Division(Struct, frozen=True):
    """Each row's run and fold, and whether the id column still identifies the cases."""

    runs: Codes  # each row's run; under cross-validation, its repeat
    folds: Codes | None = None
    keeps_ids: bool = True


MaybeDivision = Decision[Division] | None


class _Clues(Struct, frozen=True, dict=True):
    """What the rules look at to tell runs from folds: a part and the columns that divide it."""

    part: Part
    columns: list[Divider]
    of_folds: list[Divider]  # those whose name says so
    is_guess: bool  # only a name such as `run` or `rep` says that they divide anything

    @cached_property
    def cells(self) -> Codes:
        """Each row's cell, which is its combination of values in all the dividing columns."""
        return self.combined(self.columns)

    def combined(self, columns: list[Divider]) -> Codes:
        """Return a code for each row's combination of values in these columns."""
        return cross_dividers(columns, np.zeros(self.part.size, np.int64))

    @cached_property
    def sizes(self) -> Codes:
        """The number of rows in each cell."""
        return np.bincount(self.cells)

    @cached_property
    def cases(self) -> Codes | None:
        """Each row's id as a code from 0 up; None if ids are absent, only number the rows, or have several truths."""
        part = self.part
        if part.ids is None or part.roles.id_column == part.roles.case_columns.group:
            return None
        keys = RowIds([part])
        codes, last = keys.codes[0], keys.rows[0][keys.codes[0]]
        if part.actual is not None and not np.array_equal(part.actual[last], part.actual):
            return None
        in_cells = codes[np.argsort(self.cells, kind="stable")]
        restarts = np.count_nonzero(np.diff(in_cells) != 1) <= len(self.sizes) - 1
        is_index = normalize_name(part.roles.id_column or "") in conventions.INDEX
        if (is_index and restarts) or (not self.of_folds and self.truths_are_alike and not keys.have_repeats[0]):
            return None
        return renumber(codes, len(keys.rows[0]))[0]

    @cached_property
    def truths_are_alike(self) -> bool:
        """Whether every cell lists the same actual labels in the same order."""
        if self.part.actual is None or self.sizes.min() < self.sizes.max():
            return False
        in_cells = self.part.actual[np.argsort(self.cells, kind="stable")].reshape(len(self.sizes), -1)
        return bool((in_cells == in_cells[0]).all())

    def shares_of_cases(self, parts: Codes) -> Floats:
        """Return the share of all cases that each of these groups of rows holds."""
        assert self.cases is not None
        return np.bincount(code_group_pairs(parts, int(parts.max()) + 1, self.cases)[1]) / (int(self.cases.max()) + 1)


def divide_into_runs(part: Part, options: ReadingOptions) -> list[Part]:
    """Return a part for each training run or cross-validation repeat, with its folds; or else the part itself."""
    columns = [divider for name in part.roles.divisions if (divider := _divider(part, name, options))]
    if not columns:
        return [part]
    names = [column.name for column in columns]
    if part.is_counted:
        raise InputError(
            f"{part.title}: a table of counts cannot be divided into runs or folds by {quoted(names)}. Give a row for "
            "each case, or add the counts up with --pool.",
            [{"pool": True}],
        )
    is_guess = not set(names) & {*_given_columns(part, options), *part.table.known.divisions}
    decision = find_division(
        part, columns, [column for column in columns if _is_named_as_folds(part, column, options)], is_guess
    )
    if decision is None:
        return [part]
    division, runs = decision.outcome, int(decision.outcome.runs.max()) + 1
    if runs > 1:
        _check_runs(part, names, runs)
    whole = replace(
        part, folds=division.folds, roles=part.roles if division.keeps_ids else replace(part.roles, id=None)
    )
    parts = [whole] if runs == 1 else [whole.take(rows) for rows in rows_by_code(division.runs, runs)]
    parts = [replace(run, run_info=RunInfo(names, place, runs, decision.reason)) for place, run in enumerate(parts)]
    _refuse_mixed_scales(parts)
    return _align_repeats(parts) if division.folds is not None and not division.keeps_ids else parts


def _check_runs(part: Part, names: list[str], runs: int) -> None:
    """Refuse too many runs, runs in a truth file, and a column of runs that is also to slice by."""
    if runs > MAX_RUNS:
        raise InputError(f"{part.title}: it has {runs:,} runs, and the limit is {MAX_RUNS:,}. Keep fewer with --where.")
    if not part.outputs:
        raise InputError(f"{part.title}: the truth comes once for each value of {quoted(names)}. Give each case once.")
    if sliced := set(names) & set(part.roles.case_columns.by.values()):
        raise InputError(f"{quoted(sliced)} differs between the runs of one case, so it cannot slice the cases.")


def _same_ids(clues: _Clues) -> MaybeDivision:
    """Decide on runs if the cells hold the same ids, or nearly."""
    if clues.cases is None or clues.sizes.max() < MIN_SHARE_OF_CASES * clues.cases.max():
        return None
    shares = clues.shares_of_cases(clues.cells)
    # Some runs may have stopped early. No resample or random split holds every case.
    if shares.min() >= MIN_SHARE_OF_CASES or (shares.max() == 1 and not clues.of_folds):
        return Decision(Division(clues.cells), "each holds the same ids")
    return None


def _same_irregular_truth(clues: _Clues) -> MaybeDivision:
    """Decide on runs if every cell lists the same irregular sequence of actual labels.

    Stratified folds that are sorted by class have alike truths too, but not with many changes in no pattern.
    """
    if clues.part.actual is None or not clues.truths_are_alike:
        return None
    truth = clues.part.actual[clues.cells == 0]
    if is_irregular(truth) and (len(truth) >= CONCLUSIVE_ROWS or np.count_nonzero(np.diff(truth)) > CONCLUSIVE_CHANGES):
        return Decision(Division(clues.cells, keeps_ids=False), "each has the same actual labels in the same order")
    return None


def _disjoint_ids(clues: _Clues) -> MaybeDivision:
    """Decide on the folds of one cross-validation if no id is in two cells."""
    if clues.cases is not None and is_constant_within(clues.cases, clues.cells):
        return Decision(Division(np.zeros_like(clues.cells), clues.cells), "no id is in two of them")
    return None


def _ids_once_in_each_repeat(clues: _Clues) -> MaybeDivision:
    """Decide on repeated cross-validation if each id is in one fold of each repeat, and refuse any other ids.

    Repeats may lack some rows, which --missing then settles.
    """
    if clues.cases is None:
        return None
    for repeats in _possible_repeats(clues, clues.cases):
        pairs = cross_codes(repeats, clues.cases)
        is_partition = is_constant_within(clues.cells, repeats) and is_constant_within(pairs, clues.cells)
        if is_partition and clues.shares_of_cases(repeats).max() >= MIN_SHARE_OF_CASES:
            return Decision(Division(repeats, clues.cells), "each id is in one fold of each repeat")
    if len(dividers := separating_columns(clues.part, clues.cases)) == 1:
        name = dividers[0].name
        raise InputError(
            f"{clues.part.title}: each case comes once for each value of '{name}'. If those are models, pass "
            f"{option_with_value('--model-column', name)}; if they are repeats, {option_with_value('--run', name)}.",
            [{"model_column": name}, {"run": name}],
        )
    raise _overlap_error(clues)


def _overlap_error(clues: _Clues) -> InputError:
    """Return the error for cells that overlap, as bootstrap resamples and random splits do."""
    first = [f"{column.name}={column.values[column.codes[0]]}" for column in clues.columns]
    return InputError(
        f"{clues.part.title}: the parts of {quoted(column.name for column in clues.columns)} are neither runs on one "
        "test set nor folds. There is no sound test for parts that overlap, such as bootstrap resamples or random "
        "splits. Use cross-validation, or keep one part, "
        f"as with {' '.join(option_with_value('--where', c) for c in first)}.",
        [{"where": first}],
    )


def _possible_repeats(clues: _Clues, cases: Codes) -> Iterator[Codes]:
    """Yield each row's repeat: by the columns; by a value such as `Fold1.Rep2`; by where the cases start again."""
    yield clues.combined([column for column in clues.columns if column not in clues.of_folds])
    for column in clues.columns:
        yield column.codes
        numbers = [re.search(r"(?i)rep\D*(\d+)", value) for value in column.values]
        if all(numbers):
            yield np.unique([int(match[1]) for match in numbers if match], return_inverse=True)[1][column.codes]
    repeat, last_seen, repeats = 0, np.full(int(cases.max()) + 1, -1), np.empty(len(cases), np.intp)
    for rows in rows_by_code(clues.cells, len(clues.sizes)):
        repeat += bool((last_seen[cases[rows]] == repeat).any())
        last_seen[cases[rows]] = repeats[rows] = repeat
    yield repeats


def _named_as_runs(clues: _Clues) -> MaybeDivision:
    """Decide on runs if no column is named for folds, refusing cells that do not list the same cases."""
    if clues.of_folds:
        return None
    if clues.truths_are_alike or (clues.part.actual is None and clues.sizes.min() == clues.sizes.max()):
        return Decision(Division(clues.cells, keeps_ids=False), "each has as many rows, and their name says so")
    last = clues.columns[-1]
    raise InputError(
        f"{clues.part.title}: the parts of {quoted(col.name for col in clues.columns)} do not list the same cases in "
        "the same order, and no id says how they are related. If they are runs on one test set, add an id column. "
        f"If they are folds, pass {option_with_value('--fold', last.name)}; if they only describe the cases, "
        f"{option_with_value('--by', last.name) if clues.is_guess else '--pool'}.",
        [{"fold": last.name}, {"pool": True}],
    )


def _named_as_folds(clues: _Clues) -> Decision[Division]:
    """Decide on folds by the columns' names, as the last resort. Bootstrap resamples are refused."""
    if any(re.fullmatch(r"(?i)(?:resample|boot(?:strap)?)\d+", column.values[0]) for column in clues.of_folds):
        raise _overlap_error(clues)
    folds = clues.combined(clues.of_folds)
    # A seed for each fold makes no repeats.
    of_repeats = [column for column in clues.columns if not is_constant_within(folds, column.codes)]
    repeats = clues.combined(of_repeats)
    roles = clues.part.roles
    keeps_ids = not of_repeats and roles.id_column == roles.case_columns.group  # any other only numbers the rows
    return Decision(Division(repeats, clues.cells, keeps_ids), "their name says so")


def _only_describes(clues: _Clues) -> bool:
    """Return whether the columns are features of the cases, and mark neither runs nor folds.

    A feature may be called `repeat` or `run`. It does not divide the cases evenly, as a splitter does.
    """
    if not clues.is_guess or clues.truths_are_alike:
        return False
    is_even = np.ptp(clues.sizes) <= MAX_FOLD_SIZE_GAP
    if clues.cases is not None:
        return is_constant_within(clues.cases, clues.cells) and not (is_even and len(clues.sizes) > 2)
    is_seed = any(re.search("seed|random", normalize_name(column.name)) for column in clues.columns)
    return not (is_even or is_seed or are_like_stacks(clues.cells))


RULES = (_same_ids, _same_irregular_truth, _disjoint_ids, _ids_once_in_each_repeat, _named_as_runs)


def find_division(part: Part, columns: list[Divider], of_folds: list[Divider], is_guess: bool) -> MaybeDivision:
    """Return how the columns divide a part into runs and folds, and why; None if they only describe the cases."""
    clues = _Clues(part, columns, of_folds, is_guess and not of_folds)
    return None if _only_describes(clues) else first_decision(RULES, clues) or _named_as_folds(clues)


def _divider(part: Part, name: str, options: ReadingOptions) -> Divider | None:
    """Return the column's parts; None if it has only one, or is a feature with such a name."""
    is_guess = name not in (*_given_columns(part, options), *part.table.known.divisions)
    if is_guess and any(map(is_fraction, part.table.sample(name))):
        return None
    divider = Divider.of(part, part.columns[name])
    parts = len(divider.values)
    has_seed_per_row = normalize_name(name) in conventions.RUN and parts > part.size / 2  # one for each answer
    if parts < 2 or (
        is_guess and (has_seed_per_row or (normalize_name(name) == "fold" and not _are_folds(part, divider)))
    ):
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
    is_even = (
        np.ptp(sizes) <= MAX_FOLD_SIZE_GAP and sizes.min() > 1 and not re.fullmatch(r"\D{2,}", values[0])
    )  # words, by chance
    if is_in_blocks or is_even or re.search("(?i)fold|split", values[0]):
        return True
    if all(values != [*map(str, range(start, start + len(values)))] for start in (-1, 0, 1)):
        return False
    group = part.roles.case_columns.group
    if group is not None and is_constant_within(
        part.select_rows(dictionary_encode(part.columns[group].values)[0]), column.codes
    ):
        return True
    if len(values) < 3 or sizes.max() > 3 * sizes.min():
        return False
    # Folds that were drawn at random, or that keep groups together, are only roughly even.
    if np.abs(sizes - sizes.mean()).max() <= max(0.1 * sizes.mean(), 3 * np.sqrt(sizes.mean())):
        return True
    raise part.columns[column.name].error(
        f"divides the rows into parts of {sizes.min():,} to {sizes.max():,}, less evenly than most splitters do. If "
        f"they are folds, pass {option_with_value('--fold', column.name)}; if it is a feature, --pool.",
        remedies=[{"fold": column.name}, {"pool": True}],
    )


def _given_columns(part: Part, options: ReadingOptions) -> list[str | None]:
    """Return this table's columns for --run and --fold, each None if there is none."""
    return [part.table.find(name) if name else None for name in (options.run, options.fold)]


def _is_named_as_folds(part: Part, column: Divider, options: ReadingOptions) -> bool:
    run, fold = _given_columns(part, options)
    if column.name in (run, fold):
        return column.name == fold
    return normalize_name(column.name) in conventions.FOLD or all(
        re.search("(?i)fold", value) for value in column.values
    )


def _refuse_mixed_scales(parts: list[Part]) -> None:
    """Refuse runs of which some give their scores in percent and others from 0 to 1."""
    for part in parts:
        for model in part.outputs:
            if model.scores and "percent" in model.scores.how and np.nanmax(model.scores.values) <= 0.01:
                raise InputError(f"{part.title}: its scores run to 1, and other runs' to 100. Write them all one way.")


def _align_repeats(repeats: list[Part]) -> list[Part]:
    """Return repeats without ids so that their truths agree row by row, sorted by class if need be.

    With no ids, each repeat lists the cases in its own order. Folds are judged one by one, so any order serves.
    """
    first = repeats[0]
    truths = [part.actual for part in repeats if part.actual is not None]
    if all(np.array_equal(truth, truths[0]) for truth in truths):
        return repeats
    if not all(np.array_equal(np.sort(truth), np.sort(truths[0])) for truth in truths):
        raise InputError(f"{first.title}: its repeats differ in cases or labels. Give each case an id and one truth.")
    if first.roles.case_columns.columns:
        raise unmatched_repeats_error(first, quoted(first.roles.case_columns.columns))
    pairs = zip(repeats, truths, strict=True)
    return [replace(part.take(np.argsort(truth, kind="stable")), is_unmatched=True) for part, truth in pairs]


def unmatched_repeats_error(part: Part, what: str) -> InputError:
    """Return the error for something that needs to match cases across repeats which have no ids."""
    return InputError(
        f"{part.title}: {what} needs to know which rows of the repeats are one case. Add an id column, such as the "
        "test index of each split."
    )
