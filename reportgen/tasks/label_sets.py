"""Where a code stands for a set of labels: the cells, a run's answers in them, and the counts without each row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from scipy import sparse

from reportgen.arrays import Codes, Floats, Mask, sums_by
from reportgen.metrics.confusion_counts import Confusion, Counts, Term
from reportgen.metrics.contingency_table import Cells, Predictions
from reportgen.parallel import lazy
from reportgen.statistics.sampling_design import SamplingDesign

# A row's outcome for one label: the truth's 0 or 1, plus twice the answer's.
MISSED, ADDED, FOUND = 1, 2, 3


class LabelSets(Struct, frozen=True, dict=True):
    """Codes past the last set stand for the opposites of the sets, in the same order."""

    table: sparse.csr_array  # sets by labels

    def opposite(self, codes: Codes) -> Codes:
        return codes + np.int32(self.table.shape[0])

    def of(self, codes: Codes) -> sparse.csr_array:
        """Rows by labels, with a 1 for each label that a row's set holds."""
        sets, labels = self.table.shape
        held, is_opposite = self._ones[codes % sets], codes >= sets
        if not is_opposite.any():
            return held
        every_label = sparse.csr_array(is_opposite[:, None].astype(np.int8)) @ sparse.csr_array(
            np.ones((1, labels), np.int8)
        )
        return abs(every_label - held)

    def holds(self, codes: Codes, label: int) -> Mask:
        by_label, sets = self._by_label, self.table.shape[0]
        is_held = np.zeros(sets, np.bool_)
        is_held[by_label.indices[by_label.indptr[label] : by_label.indptr[label + 1]]] = True
        found: Mask = (is_held if codes.max(initial=0) < sets else np.append(is_held, ~is_held)).take(codes)
        return found

    @lazy
    def _ones(self) -> sparse.csr_array:
        return self.table.astype(np.int8)

    @lazy
    def _by_label(self) -> sparse.csc_array:
        return self._ones.tocsc()


def rows_of(table: sparse.csr_array) -> Codes:
    """The row of each stored entry."""
    return np.repeat(np.arange(table.shape[0], dtype=np.int32), np.diff(table.indptr))


class SetCells(Cells, frozen=True, dict=True):
    sets: LabelSets

    @lazy
    def held(self) -> sparse.csr_array:
        return self.sets.of(self.actual)

    @lazy
    def members(self) -> tuple[Codes, SamplingDesign]:
        return self.held.indices, self.design.take(rows_of(self.held))

    def holds(self, codes: Codes, code: int) -> Mask:
        return self.sets.holds(codes, code)

    def answered(self, predicted: Codes) -> "SetPredictions":
        return SetPredictions(self, predicted)


class SetPredictions(Predictions, frozen=True, dict=True):
    cells: SetCells

    @lazy
    def outcomes(self) -> sparse.csr_array:
        """Cells by labels. A label that is rightly left out has no entry."""
        return self.cells.held + ADDED * self.cells.sets.of(self.predicted)

    @lazy
    def entry_cells(self) -> Codes:
        return rows_of(self.outcomes)

    @lazy
    def per_cell(self) -> Counts:
        """How many labels each cell finds, adds and misses."""
        return self._counted(self.entry_cells, None, self.cells.design.size)

    def _confusion_of(self, mass: Floats | None) -> Confusion:
        of_entries = None if mass is None else mass[self.entry_cells]
        return Confusion(self._counted(self.outcomes.indices, of_entries, self.cells.classes), self.cells.positive)

    def _counted(self, codes: Codes, mass: Floats | None, size: int) -> Counts:
        table = sums_by(codes.astype(np.intp) * 4 + self.outcomes.data, mass, 4 * size).reshape(size, 4)
        return Counts(table[:, FOUND], table[:, ADDED], table[:, MISSED])

    def left_out(self) -> tuple["SetsLeftOut", slice]:
        return SetsLeftOut(self), slice(None)

    @property
    def found(self) -> Mask:
        outcomes = self.outcomes.data
        is_found: Mask = outcomes[outcomes != ADDED] == FOUND
        return is_found

    @property
    def is_outside(self) -> Mask:
        return np.zeros(len(self.predicted), np.bool_)


class SetsLeftOut(Struct, frozen=True, dict=True):
    """The counts without each whole row in turn. A sum over the labels needs one repair for each label it touches."""

    answers: SetPredictions

    @lazy
    def _touched(self) -> Counts:
        answers, weight = self.answers, self.answers.cells.design.weight
        own, outcome = answers.confusion.classes[answers.outcomes.indices], answers.outcomes.data
        lost = 1.0 if weight is None else weight[answers.entry_cells]
        return Counts(
            own.tp - lost * (outcome == FOUND), own.fp - lost * (outcome == ADDED), own.fn - lost * (outcome == MISSED)
        )

    def total(self, term: Term) -> Any:
        answers = self.answers
        before = np.asarray(term(answers.confusion.classes), np.float64)
        repairs = term(self._touched) - before[answers.outcomes.indices]
        return before.sum() + sums_by(answers.entry_cells, repairs, answers.cells.design.size)

    def of_class(self, code: int) -> Counts:
        counts, kind = self.answers.of_class(code).left_out()
        return counts.pos[kind]

    @property
    def pos(self) -> Counts:
        return self.of_class(1)

    @property
    def neg(self) -> Counts:
        return self.of_class(0)


def swaps(runs: Sequence[Predictions]) -> tuple[Codes, Codes, Floats]:
    """Each pair of a label missed and another added in the same case, and in how many cases of a mean run."""

    def pairs(run: Predictions) -> sparse.csr_array:
        assert isinstance(run, SetPredictions)
        mass = run.cells.design.mass
        added = (run.outcomes == ADDED).astype(np.float64)
        return (run.outcomes == MISSED).T @ (added if mass is None else added * mass[:, None])

    total = sparse.coo_array(sum(map(pairs, runs)))
    return total.row, total.col, total.data / len(runs)
