"""Multi-label results that no model would give: labels in another order, or flags the wrong way round."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from reportgen.arrays import Floats, ratio
from reportgen.errors import InputError, Remedy, pairs_text, setting
from reportgen.options import ReadingOptions
from reportgen.reading.checks.fit import FEWEST_DISAGREEMENTS, MOST_PAIRS_SHOWN, UNLIKELY, greedy_matching
from reportgen.reading.labels.sets import from_flags
from reportgen.reading.parts.facing import ManyLabels
from reportgen.reading.parts.part import Part
from reportgen.testset import Run, Sample

MOST_ROWS, MOST_SCORES = 20_000, 2_000_000  # evenly spread; a wrong order shows in far fewer
MOST_PRODUCTS = 20_000_000
CLEAR_GAIN = 0.2  # in the correlation of answers with the truth


def check(parts: list[Part], sample: Sample, facing: ManyLabels, options: ReadingOptions) -> None:
    """--answer-map, given at all, settles the coding."""
    owners = {model.name: part for part in parts for model in part.answers}
    for run in [] if options.answer_map else sample.runs:
        for what, said, truth in _answers(run, sample, facing.label_sets):
            if _is_reversed(said, truth):
                raise _refusal(
                    owners[run.name], f"the {what} of {run.name} are clearly worse than guessing", facing,
                    "If they stand for the absence of each label, save them the other way round",
                )  # fmt: skip
            if pairs := [(facing.classes.names[own], facing.classes.names[fit]) for own, fit in _moved(said, truth)]:
                shown = setting("--answer-map", pairs_text(pairs[:MOST_PAIRS_SHOWN]))
                raise _refusal(
                    owners[run.name],
                    f"the {what} of {run.name} for '{pairs[0][0]}' fit '{pairs[0][1]}' far better, as if its labels "
                    "were in another order",
                    facing,
                    f"If they are, list the label of each position with --score-order, or pass {shown}"
                    + (" and so on" if len(pairs) > MOST_PAIRS_SHOWN else "")
                    + ", which recodes every model",
                    {"answer_map": pairs_text(pairs)},
                )


def _refusal(part: Part, cause: str, facing: ManyLabels, advice: str, remedy: Remedy | None = None) -> InputError:
    same = pairs_text([(facing.classes.names[0],) * 2])
    message = f"{cause}. {advice}; if the model is that bad, pass {setting('--answer-map', same)}."
    return part.table.error(message, remedies=[remedy, {"answer_map": same}] if remedy else [])


def _answers(run: Run, sample: Sample, label_sets: Any) -> Iterator[tuple[str, Any, Any]]:
    """Sparse rows by labels, with the truth of those rows. High scores stand in for answers, whatever the cut-off."""
    size = len(sample.actual)
    if run.labels is not None and run.labels_given:
        rows = slice(None, None, size // MOST_ROWS + 1 | 1)
        yield "answers", label_sets[run.labels[rows]], label_sets[sample.actual[rows]]
    if run.scores is not None:
        rows = slice(None, None, max(run.scores.size // MOST_SCORES, size // MOST_ROWS) + 1 | 1)
        scores = np.ascontiguousarray(run.scores[:, rows])
        cuts = (scores.mean(axis=1) + scores.max(axis=1)) / 2
        yield "scores", from_flags(scores > cuts[:, None]).astype(np.int32), label_sets[sample.actual[rows]]


def _correlation(both: Floats, said: Floats, true: Floats, size: int) -> Floats:
    return ratio(size * both - said * true, np.sqrt(said * (size - said) * true * (size - true)), 0.0)


def _totals(said: Any, truth: Any) -> tuple[Floats, Floats, Floats]:
    """For each label: the rows where both have it, where the model does, and where the truth does."""
    both, given, true = (own.sum(axis=0).astype(np.float64) for own in (said.multiply(truth), said, truth))
    return both, given, true


def _surprise(both: Floats, said: Floats, true: Floats, size: int) -> Floats:
    """Minus the logarithm of about the chance of such a table, for a model that only guesses."""
    cells = both, said - both, true - both, size - said - true + both
    margins = said, size - said, true, size - true
    inner, outer = ((own * np.log(np.maximum(own, 1))).sum(axis=0) for own in (np.stack(cells), np.stack(margins)))
    surprise: Floats = inner - outer + size * math.log(size)
    return surprise


def _is_reversed(said: Any, truth: Any) -> bool:
    """On most labels. Labels that exclude each other look so when they are only in another order."""
    totals, size = _totals(said, truth), said.shape[0]
    is_against = (_correlation(*totals, size) < -CLEAR_GAIN) & (_surprise(*totals, size) > -math.log(UNLIKELY))
    return bool(2 * is_against.sum() > np.count_nonzero(totals[2])) and not _moved(said, truth)


def _moved(said: Any, truth: Any) -> list[tuple[int, int]]:
    """Labels whose answers are the best for another label, and far better than either's own. One such may be a
    model's confusion, so it takes a chain: the second label's answers must belong elsewhere too."""
    step = int(np.diff(said.indptr).astype(np.int64) @ np.diff(truth.indptr)) // MOST_PRODUCTS + 1
    said, truth = (said, truth) if step == 1 else (said[::step], truth[::step])
    (size, labels), (both, given, true) = said.shape, _totals(said, truth)
    own = _correlation(both, given, true, size)
    pairs = (said.T @ truth).tocoo()
    is_common = pairs.data >= FEWEST_DISAGREEMENTS
    column, label, together = pairs.row[is_common], pairs.col[is_common], pairs.data[is_common].astype(np.float64)
    table = together, given[column], true[label], size
    fit = _correlation(*table)
    gain = fit - np.maximum(np.maximum(own[column], own[label]), 0)
    is_clear = (gain > np.maximum(CLEAR_GAIN, 1.5 / np.sqrt(together))) & (
        _surprise(*table) > math.log(labels**2 / UNLIKELY)
    )
    places = np.flatnonzero(is_clear)[np.argsort(-fit[is_clear], kind="stable")]
    moved = greedy_matching(zip(column[places].tolist(), label[places].tolist(), strict=True))
    return sorted(moved.items()) if moved.keys() & moved.values() else []
