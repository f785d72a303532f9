"""The contingency table, predictions and leave-one-out counts for multi-label codes, each a set of labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from scipy import sparse

from reportgen.arrays import Codes, Floats, Mask, sums_by
from reportgen.metrics.confusion_counts import ClassCounts, Confusion, Term
from reportgen.metrics.contingency_table import Cells, Predictions
from reportgen.parallel import lazy
from reportgen.statistics.sampling_design import SamplingDesign

# A row's outcome for one label: the truth's 0 or 1, plus twice the answer's.
FALSE_NEGATIVE, FALSE_POSITIVE, TRUE_POSITIVE = 1, 2, 3


class LabelSets(Struct, frozen=True, dict=True):
    """The distinct sets of labels, as a sparse indicator matrix whose rows the codes refer to.

    Codes past the last set stand for the complements of the sets, in the same order.
    """

    table: sparse.csr_array  # sets by labels

    def complement(self, codes: Codes) -> Codes:
        """Return the codes of these sets' complements."""
        return codes + np.int32(self.table.shape[0])

    def indicators(self, codes: Codes) -> sparse.csr_array:
        """Return the indicator matrix of rows by labels, with a 1 for each label that a row's set holds."""
        sets, labels = self.table.shape
        held, is_opposite = self._ones[codes % sets], codes >= sets
        if not is_opposite.any():
            return held
        every_label = sparse.csr_array(is_opposite[:, None].astype(np.int8)) @ sparse.csr_array(
            np.ones((1, labels), np.int8)
        )
        return abs(every_label - held)

    def holds(self, codes: Codes, label: int) -> Mask:
        """Return whether each row's set includes this label."""
        by_label, sets = self._by_label, self.table.shape[0]
        is_held = np.zeros(sets, np.bool_)
        is_held[by_label.indices[by_label.indptr[label] : by_label.indptr[label + 1]]] = True
        holds_label: Mask = (is_held if codes.max(initial=0) < sets else np.append(is_held, ~is_held)).take(codes)
        return holds_label

    @lazy
    def _ones(self) -> sparse.csr_array:
        return self.table.astype(np.int8)

    @lazy
    def _by_label(self) -> sparse.csc_array:
        return self._ones.tocsc()


def entry_rows(table: sparse.csr_array) -> Codes:
    """Return the row of each stored entry of a sparse matrix."""
    return np.repeat(np.arange(table.shape[0], dtype=np.int32), np.diff(table.indptr))


class SetCells(Cells, frozen=True, dict=True):
    """The cells of a contingency table whose true and predicted codes stand for sets of labels."""

    sets: LabelSets

    @lazy
    def true_indicators(self) -> sparse.csr_array:
        """The indicator matrix of the true labels, cells by labels."""
        return self.sets.indicators(self.actual)

    @lazy
    def members(self) -> tuple[Codes, SamplingDesign]:
        return self.true_indicators.indices, self.design.take(entry_rows(self.true_indicators))

    def holds(self, codes: Codes, code: int) -> Mask:
        return self.sets.holds(codes, code)

    def with_predictions(self, predicted: Codes) -> "SetPredictions":
        return SetPredictions(self, predicted)


class SetPredictions(Predictions, frozen=True, dict=True):
    """One run's predicted set of labels in each cell."""

    cells: SetCells

    @lazy
    def outcomes(self) -> sparse.csr_array:
        """A sparse matrix of cells by labels that marks each true positive, false positive and false negative.

        A true negative has no entry.
        """
        return self.cells.true_indicators + FALSE_POSITIVE * self.cells.sets.indicators(self.predicted)

    @lazy
    def entry_cells(self) -> Codes:
        """The cell of each stored entry in `outcomes`."""
        return entry_rows(self.outcomes)

    @lazy
    def per_cell(self) -> ClassCounts:
        """The number of true positive, false positive and false negative labels in each cell."""
        return self._counted(self.entry_cells, None, self.cells.design.size)

    def _confusion_of(self, mass: Floats | None) -> Confusion:
        of_entries = None if mass is None else mass[self.entry_cells]
        return Confusion(self._counted(self.outcomes.indices, of_entries, self.cells.classes), self.cells.positive)

    def _counted(self, codes: Codes, mass: Floats | None, size: int) -> ClassCounts:
        """Return the confusion counts under each code, given a code and a mass for each entry in `outcomes`."""
        table = sums_by(codes.astype(np.intp) * 4 + self.outcomes.data, mass, 4 * size).reshape(size, 4)
        return ClassCounts(table[:, TRUE_POSITIVE], table[:, FALSE_POSITIVE], table[:, FALSE_NEGATIVE])

    def leave_one_out(self) -> tuple["SetLeaveOneOut", slice]:
        return SetLeaveOneOut(self), slice(None)

    @property
    def is_recalled(self) -> Mask:
        outcomes = self.outcomes.data
        is_found: Mask = outcomes[outcomes != FALSE_POSITIVE] == TRUE_POSITIVE
        return is_found

    @property
    def is_outside(self) -> Mask:
        return np.zeros(len(self.predicted), np.bool_)


class SetLeaveOneOut(Struct, frozen=True, dict=True):
    """The confusion counts without each whole row in turn, for the jackknife.

    A sum over the labels needs one correction for each label that the row touches.
    """

    predictions: SetPredictions

    @lazy
    def _touched(self) -> ClassCounts:
        """The counts of each outcome's label, without that outcome's row."""
        predictions, weight = self.predictions, self.predictions.cells.design.weight
        counts, outcome = predictions.confusion.classes[predictions.outcomes.indices], predictions.outcomes.data
        lost = 1.0 if weight is None else weight[predictions.entry_cells]
        return ClassCounts(
            counts.tp - lost * (outcome == TRUE_POSITIVE),
            counts.fp - lost * (outcome == FALSE_POSITIVE),
            counts.fn - lost * (outcome == FALSE_NEGATIVE),
        )

    def total(self, term: Term) -> Any:
        """Return the sum of a term over the labels, without each row."""
        predictions = self.predictions
        before = np.asarray(term(predictions.confusion.classes), np.float64)
        corrections = term(self._touched) - before[predictions.outcomes.indices]
        return before.sum() + sums_by(predictions.entry_cells, corrections, predictions.cells.design.size)

    def of_class(self, code: int) -> ClassCounts:
        """Return one label's counts without each row."""
        counts, kind = self.predictions.of_class(code).leave_one_out()
        return counts.pos[kind]

    @property
    def pos(self) -> ClassCounts:
        """The counts of label 1 without each row, as `ConfusionCounts` requires."""
        return self.of_class(1)

    @property
    def neg(self) -> ClassCounts:
        """The counts of label 0 without each row, as `ConfusionCounts` requires."""
        return self.of_class(0)


def label_swaps(runs: Sequence[Predictions]) -> tuple[Codes, Codes, Floats]:
    """Return each pair of a label missed and another added in the same case, and its number of cases in a mean run."""

    def pairs(run: Predictions) -> sparse.csr_array:
        assert isinstance(run, SetPredictions)
        mass = run.cells.design.mass
        added = (run.outcomes == FALSE_POSITIVE).astype(np.float64)
        return (run.outcomes == FALSE_NEGATIVE).T @ (added if mass is None else added * mass[:, None])

    total = sparse.coo_array(sum(map(pairs, runs)))
    return total.row, total.col, total.data / len(runs)
