"""Whether the columns that divide a part mark training runs or folds. The cases decide that, not the names."""

import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, Floats, is_constant_within, renumber, rows_by_code, within_groups
from reportgen.errors import InputError, setting
from reportgen.formatting import quoted
from reportgen.reading.checks.dividers import Divider, are_like_stacks, combined, crossed, separating
from reportgen.reading.checks.repeats import is_irregular
from reportgen.reading.parts.keys import Keys
from reportgen.reading.parts.part import Part
from reportgen.reading.rules import Decision, first_decision
from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import squash

NEARLY_ALL = 0.75  # of the cases: a run may lack some, which --missing then settles
TELLING_CHANGES, TELLING_ROWS = 12, 60
UNEVEN = 2  # rows by which the folds of a splitter may differ in size


class Division(Struct, frozen=True):
    runs: Codes  # each row's run; under cross-validation, its repeat
    folds: Codes | None = None
    keeps_ids: bool = True


Found = Decision[Division] | None


class _Clues(Struct, frozen=True, dict=True):
    part: Part
    columns: list[Divider]
    of_folds: list[Divider]  # those whose name says so
    is_guess: bool  # only a name such as `run` or `rep` says that they divide anything

    @cached_property
    def cells(self) -> Codes:
        return self.combined(self.columns)

    def combined(self, columns: list[Divider]) -> Codes:
        return combined(columns, np.zeros(self.part.size, np.int64))

    @cached_property
    def sizes(self) -> Codes:
        return np.bincount(self.cells)

    @cached_property
    def cases(self) -> Codes | None:
        """The ids from 0 up, unless they only number the rows, or give one case several truths."""
        part = self.part
        if part.ids is None or part.roles.id_column == part.roles.extras.group:
            return None
        keys = Keys([part])
        codes, last = keys.codes[0], keys.rows[0][keys.codes[0]]
        if part.actual is not None and not np.array_equal(part.actual[last], part.actual):
            return None
        in_cells = codes[np.argsort(self.cells, kind="stable")]
        restarts = np.count_nonzero(np.diff(in_cells) != 1) <= len(self.sizes) - 1
        is_index = squash(part.roles.id_column or "") in conventions.INDEX
        if (is_index and restarts) or (not self.of_folds and self.truths_are_alike and not keys.repeat[0]):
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
        assert self.cases is not None
        return np.bincount(within_groups(parts, int(parts.max()) + 1, self.cases)[1]) / (int(self.cases.max()) + 1)


def _same_ids(clues: _Clues) -> Found:
    if clues.cases is None or clues.sizes.max() < NEARLY_ALL * clues.cases.max():
        return None
    shares = clues.shares_of_cases(clues.cells)
    # Some runs may have stopped early. No resample or random split holds every case.
    if shares.min() >= NEARLY_ALL or (shares.max() == 1 and not clues.of_folds):
        return Decision(Division(clues.cells), "each holds the same ids")
    return None


def _same_irregular_truth(clues: _Clues) -> Found:
    """Stratified folds that are sorted by class have alike truths too, but not with many changes in no pattern."""
    if clues.part.actual is None or not clues.truths_are_alike:
        return None
    truth = clues.part.actual[clues.cells == 0]
    if is_irregular(truth) and (len(truth) >= TELLING_ROWS or np.count_nonzero(np.diff(truth)) > TELLING_CHANGES):
        return Decision(Division(clues.cells, keeps_ids=False), "each has the same actual labels in the same order")
    return None


def _disjoint_ids(clues: _Clues) -> Found:
    if clues.cases is not None and is_constant_within(clues.cases, clues.cells):
        return Decision(Division(np.zeros_like(clues.cells), clues.cells), "no id is in two of them")
    return None


def _ids_once_in_each_repeat(clues: _Clues) -> Found:
    """Repeats may lack some rows, which --missing then settles."""
    if clues.cases is None:
        return None
    for repeats in _possible_repeats(clues, clues.cases):
        pairs = crossed(repeats, clues.cases)
        is_partition = is_constant_within(clues.cells, repeats) and is_constant_within(pairs, clues.cells)
        if is_partition and clues.shares_of_cases(repeats).max() >= NEARLY_ALL:
            return Decision(Division(repeats, clues.cells), "each id is in one fold of each repeat")
    if len(dividers := separating(clues.part, clues.cases)) == 1:
        name = dividers[0].name
        raise InputError(
            f"{clues.part.label}: each case comes once for each value of '{name}'. If those are models, pass "
            f"{setting('--model-column', name)}; if they are repeats, {setting('--run', name)}.",
            [{"model_column": name}, {"run": name}],
        )
    raise _overlapping(clues)


def _overlapping(clues: _Clues) -> InputError:
    first = [f"{column.name}={column.values[column.codes[0]]}" for column in clues.columns]
    return InputError(
        f"{clues.part.label}: the parts of {quoted(column.name for column in clues.columns)} are neither runs on one "
        "test set nor folds. There is no sound test for parts that overlap, such as bootstrap resamples or random "
        f"splits. Use cross-validation, or keep one part, as with {' '.join(setting('--where', c) for c in first)}.",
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


def _named_as_runs(clues: _Clues) -> Found:
    if clues.of_folds:
        return None
    if clues.truths_are_alike or (clues.part.actual is None and clues.sizes.min() == clues.sizes.max()):
        return Decision(Division(clues.cells, keeps_ids=False), "each has as many rows, and their name says so")
    last = clues.columns[-1]
    raise InputError(
        f"{clues.part.label}: the parts of {quoted(own.name for own in clues.columns)} do not list the same cases in "
        "the same order, and no id says how they are related. If they are runs on one test set, add an id column. "
        f"If they are folds, pass {setting('--fold', last.name)}; if they only describe the cases, "
        f"{setting('--by', last.name) if clues.is_guess else '--pool'}.",
        [{"fold": last.name}, {"pool": True}],
    )


def _named_as_folds(clues: _Clues) -> Decision[Division]:
    if any(re.fullmatch(r"(?i)(?:resample|boot(?:strap)?)\d+", own.values[0]) for own in clues.of_folds):
        raise _overlapping(clues)
    folds = clues.combined(clues.of_folds)
    # A seed for each fold makes no repeats.
    of_repeats = [own for own in clues.columns if not is_constant_within(folds, own.codes)]
    repeats = clues.combined(of_repeats)
    roles = clues.part.roles
    keeps_ids = not of_repeats and roles.id_column == roles.extras.group  # any other only numbers the rows
    return Decision(Division(repeats, clues.cells, keeps_ids), "their name says so")


def _only_describes(clues: _Clues) -> bool:
    """A feature may be called `repeat` or `run`. It does not divide the cases evenly, as a splitter does."""
    if not clues.is_guess or clues.truths_are_alike:
        return False
    is_even = np.ptp(clues.sizes) <= UNEVEN
    if clues.cases is not None:
        return is_constant_within(clues.cases, clues.cells) and not (is_even and len(clues.sizes) > 2)
    is_seed = any(re.search("seed|random", squash(own.name)) for own in clues.columns)
    return not (is_even or is_seed or are_like_stacks(clues.cells))


RULES = (_same_ids, _same_irregular_truth, _disjoint_ids, _ids_once_in_each_repeat, _named_as_runs)


def find_division(part: Part, columns: list[Divider], of_folds: list[Divider], is_guess: bool) -> Found:
    """None where the columns only describe the cases."""
    clues = _Clues(part, columns, of_folds, is_guess and not of_folds)
    return None if _only_describes(clues) else first_decision(RULES, clues) or _named_as_folds(clues)
