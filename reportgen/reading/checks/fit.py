"""Refuses results that no model would give, and that show the files to be misread.

The signs are predictions that copy the truth, models that never agree, and classes or scores that are far worse than
chance but good in another coding. For multi-label data they are labels in another order, or flags the wrong way round.
"""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from reportgen.arrays import Codes, Floats, ratio, sums_by
from reportgen.errors import InputError, Remedy, option_with_value, pairs_text
from reportgen.formatting import percent, quoted
from reportgen.options import ReadingOptions
from reportgen.reading.columns.truth_column import other_label_columns
from reportgen.reading.labels.classes import Classes
from reportgen.reading.labels.label_sets import from_flags
from reportgen.reading.parts.part import ModelOutput, Part
from reportgen.reading.parts.task_inference import InferredMultilabel, InferredTask
from reportgen.testset import Run, Sample

MIN_ROWS_TO_SUSPECT_COPY = 30
MIN_DISAGREEMENTS = 8
MAX_ROWS = 100_000  # evenly spread; a wrong coding shows in far fewer
SIGNIFICANCE_LEVEL = 1e-4  # for a model that only guesses
CLEAR_GAIN = 0.1
RARE_AGREEMENT = 0.02  # of the rows, as where a model repeats a choice
MAX_PAIRS_SHOWN = 40

ConfusionCounts = dict[tuple[int, int], float]  # by answer and actual class
Cycle = dict[int, int]  # each answer, and the class that it would better stand for
Recoding = tuple[ConfusionCounts, list[Cycle]]

MAX_MULTILABEL_ROWS, MAX_SCORES = 20_000, 2_000_000  # evenly spread; a wrong order shows in far fewer
MAX_PRODUCTS = 20_000_000
CLEAR_CORRELATION_GAIN = 0.2  # in the correlation of answers with the truth


def check_fit(parts: list[Part], sample: Sample, inferred: InferredTask, options: ReadingOptions) -> None:
    """Refuse predictions that copy the truth, models that almost never agree, and permuted class codes."""
    owners = [(part, model) for part in parts for model in part.outputs]
    for (part, model), run in zip(owners, sample.runs, strict=True):
        _check_answers_are_not_the_truth(part, model, run, sample.actual)
    if inferred.task == "multilabel":  # its codes are sets, and its labels have a check of their own
        return
    for part in parts:
        _check_models_ever_agree(part)
    pairs = zip(owners, sample.runs, strict=True)
    tables = [
        {} if model.labels and options.threshold else _confusion_counts(run, sample, inferred)
        for (_, model), run in pairs
    ]
    for (part, model), table in zip(owners, tables, strict=True):
        if not (cycles := _find_recoding(table, len(inferred.classes.names))):
            continue
        are_mixed = any(_would_spoil(cycles, other) for other in tables)
        if not (options.answer_map or (options.score_means and not model.labels)):
            raise _miscoding_error(part, model, inferred.classes, (table, cycles), are_mixed)
        if are_mixed and not _is_said_to_be_bad(model, inferred, options):
            raise part.table.error(
                f"{'--answer-map' if options.answer_map else '--score-means'} recodes every model, and leaves "
                f"{model.name} clearly worse than guessing. The models code their classes differently: save them in "
                "one coding."
            )


def _would_spoil(cycles: list[Cycle], table: ConfusionCounts) -> bool:
    """Return whether the recoding would make the model with these confusion counts clearly worse."""
    moved = {answer for cycle in cycles for answer in cycle}
    rows = sum(number for (answer, _), number in table.items() if answer in moved)
    return -sum(_gain(cycle, table) for cycle in cycles) > max(MIN_DISAGREEMENTS, 3 * math.sqrt(rows))


def _is_said_to_be_bad(model: ModelOutput, inferred: InferredTask, options: ReadingOptions) -> bool:
    """Return whether the user vouched for a poor model, by an option that only confirms the usual coding."""
    if options.answer_map:
        return any(old == new for old, new in options.answer_map)
    return model.scores is not None and model.scores.stands_for in (
        inferred.positive,
        inferred.classes.default_score_class,
    )


def _check_answers_are_not_the_truth(part: Part, model: ModelOutput, run: Run, actual: Codes) -> None:
    """Refuse a model that is right on every row, where the truth and the predictions may have been confused.

    A column named `label` may be the truth or the answer. Taking it for the wrong one gives a perfect score.
    """
    column, roles = model.columns.labels, part.roles
    may_be_truth = column.may_be_truth and (model.scores or roles.actual) if column else model.scores
    if not (may_be_truth and np.all(run.labels == actual)):
        return
    if column and len(actual) >= MIN_ROWS_TO_SUSPECT_COPY:
        raise part.table.error(
            f"'{column.column}' is right on every row, so it may be a copy of the truth. "
            f"If it holds the answers, pass {option_with_value('--predicted', column.column)}.",
            remedies=[{"predicted": [column.column]}],
        )
    if not column and (rivals := other_label_columns(roles)):
        raise part.table.error(
            f"the scores match '{roles.actual}' on every row, so it may hold the answers and {quoted(rivals)} the "
            "truth. Name the truth with --actual.",
            remedies=[{"actual": rival} for rival in rivals[:2]],
        )


def _check_models_ever_agree(part: Part) -> None:
    """Refuse neighbouring columns that were guessed to be models, and that almost never agree.

    Two models agree at least as often as chance has it. One model's first and second choice hardly ever do.
    """
    answering = [(model.columns.labels, model.labels) for model in part.outputs]
    guessed = [(role.column, labels.codes) for role, labels in answering if role and labels and not role.is_given]
    for (first, ours), (second, theirs) in itertools.pairwise(guessed):
        pairs = np.stack([ours[:MAX_ROWS], theirs[:MAX_ROWS]]).astype(np.intp)
        a, b = pairs[:, (pairs >= 0).all(axis=0)]
        if len(a) < MIN_DISAGREEMENTS or not np.ptp(a):  # two constant baselines never agree either
            continue
        by_chance = np.bincount(a, minlength=b.max() + 1)[b].mean()
        if np.count_nonzero(a == b) < min(by_chance / 2, RARE_AGREEMENT * len(a) + 1):
            raise part.table.error(
                f"'{first}' and '{second}' almost never agree, like one model's first and second choice. Pass "
                f"{option_with_value('--predicted', first)}; if they are models, repeat that option for each.",
                remedies=[{"predicted": [first]}, {"predicted": [name for name, _ in guessed]}],
            )


def _confusion_counts(run: Run, sample: Sample, inferred: InferredTask) -> ConfusionCounts:
    """Return a run's sparse confusion matrix, from evenly spread rows."""
    rows = slice(None, None, len(sample.actual) // MAX_ROWS + 1 | 1)
    if run.labels is not None:
        answers = run.labels[rows]
    else:  # a raw score gives no answers, so its upper half stands in for the positive ones
        assert run.scores is not None
        median = np.quantile(run.scores[rows], 0.5, method="lower")  # the mean of two huge scores would overflow
        answers = ((run.scores[rows] > median) == inferred.positive).astype(np.int8)
    size = len(inferred.classes.names)
    known = answers < size
    cells, codes = np.unique(answers[known].astype(np.int64) * size + sample.actual[rows][known], return_inverse=True)
    counts = sums_by(codes, None if sample.count is None else sample.count[rows][known], len(cells))
    return {divmod(cell, size): count for cell, count in zip(cells.tolist(), counts.tolist(), strict=True)}


def _find_recoding(table: ConfusionCounts, size: int) -> list[Cycle]:
    """Return the cycles of classes to rename if the predictions are in another coding, and otherwise none.

    Answers that are clearly worse than chance, and good under other names, are coded in another way.
    """
    cycles = [*_cycles(_best_matching(table, size))]
    if any(_is_another_coding(cycle, table, size) for cycle in cycles):
        return [cycle for cycle in cycles if _gain(cycle, table) > 0]
    return []


def _best_matching(table: ConfusionCounts, size: int) -> dict[int, int]:
    """Return the class that each predicted label best stands for, one to one.

    It is matched greedily, the fullest cell first. Classes that are left over keep their names where they can.
    """
    ordered = sorted(table, key=lambda cell: (-table[cell], cell[0] != cell[1]))
    matching = greedy_matching([*ordered, *((code, code) for code in range(size))])
    left = (sorted(set(range(size)) - set(used)) for used in (matching, matching.values()))
    return matching | dict(zip(*left, strict=True))


def greedy_matching(pairs: Iterable[tuple[int, int]]) -> dict[int, int]:
    """Return the pairs of which neither side is in an earlier one."""
    by_second: dict[int, int] = {}
    matching: dict[int, int] = {}
    for first, second in pairs:
        if first not in matching and second not in by_second:
            matching[first], by_second[second] = second, first
    return matching


def _cycles(matching: dict[int, int]) -> Iterator[Cycle]:
    """Yield the cycles of a permutation, without its fixed points."""
    moved = {answer: actual for answer, actual in matching.items() if answer != actual}
    while moved:
        cycle, code = {}, next(iter(moved))
        while code in moved:
            cycle[code] = moved.pop(code)
            code = cycle[code]
        yield cycle


def _gain(cycle: Cycle, table: ConfusionCounts) -> float:
    """Return how many more cases would be right if the predictions were renamed along the cycle."""
    return sum(table.get((answer, actual), 0) - table.get((answer, answer), 0) for answer, actual in cycle.items())


def _is_another_coding(cycle: Cycle, table: ConfusionCounts, size: int) -> bool:
    """Return whether renaming along the cycle corrects a miscoding.

    Among the cycle's own classes, the model must be no better than chance as it stands, and the gain beyond doubt not
    luck.
    """
    gain = _gain(cycle, table)
    if gain < MIN_DISAGREEMENTS:
        return False
    place = {code: index for index, code in enumerate(cycle)}
    cells = np.array([(place[a], place[b], n) for (a, b), n in table.items() if a in place and b in place])
    answers, actual, counts = cells[:, 0].astype(np.intp), cells[:, 1].astype(np.intp), cells[:, 2]
    total = float(counts.sum())
    right = float(counts[answers == actual].sum()) / total
    predicted, true = (sums_by(codes, counts, len(cycle)) / total for codes in (answers, actual))
    if gain < CLEAR_GAIN * total or right > (predicted * true).sum():
        return False
    # The cycle was picked from many, and each test allows for that.
    is_worse = _low_accuracy_p_value(right, predicted, true, total) * math.comb(size, 2) < SIGNIFICANCE_LEVEL
    renamed = float((predicted * true[[place[code] for code in cycle.values()]]).sum())
    surprise = total * _kl_divergence(right + gain / total, renamed)
    return is_worse or surprise > len(cycle) * math.log(size) - math.log(SIGNIFICANCE_LEVEL)


def _low_accuracy_p_value(right: float, predicted: Floats, true: Floats, total: float) -> float:
    """Return the one-sided p-value of so low an accuracy for a model that only guesses.

    It is a normal approximation, with the variance of the agreement between two independent raters.
    """
    chance = float((predicted * true).sum())
    variance = (chance + chance**2 - float((predicted * true * (predicted + true)).sum())) / total
    return math.erfc((chance - right) / math.sqrt(2 * variance)) / 2 if variance > 1e-18 else 1.0


def _kl_divergence(share: float, chance: float) -> float:
    """Return the Kullback-Leibler divergence of an accuracy from the chance level, or 0 unless it is above that.

    Guessing gets this share of n rows right with a chance of at most exp(−n × this), by Chernoff's bound.
    """
    if not 0 < chance < min(share, 1 - 1e-12):
        return 0.0
    return sum(p * math.log(p / q) for p, q in ((share, chance), (1 - share, 1 - chance)) if p > 0)


def _miscoding_error(
    part: Part, model: ModelOutput, classes: Classes, recoding: Recoding, are_mixed: bool
) -> InputError:
    """Return the error for a model whose classes or scores seem to be coded in another way.

    The options recode every model, so they are no way out where only some are miscoded.
    """
    table, cycles = recoding
    total, right = sum(table.values()), sum(n for (answer, actual), n in table.items() if answer == actual)
    better, names = right + sum(_gain(cycle, table) for cycle in cycles), classes.names
    if not model.labels and model.scores and (code := model.scores.stands_for) is not None:
        advice = f"pass {option_with_value('--score-means', names[1 - code])}"
        if are_mixed:
            advice = f"name its column 'score_{names[1 - code]}'"
        return part.table.error(
            f"read as a score for '{names[code]}', the score of {model.name} is clearly worse than guessing. If it is "
            f"for the other class, {advice}; if the model is that bad, "
            f"{option_with_value('--score-means', names[code])}.",
            remedies=[] if are_mixed else [{"score_means": names[1 - code]}, {"score_means": names[code]}],
        )
    pairs = [(names[answer], names[actual]) for cycle in cycles for answer, actual in cycle.items()]
    more = " and so on" if len(pairs) > MAX_PAIRS_SHOWN else ""
    shown = pairs_text(sorted(pairs)[:MAX_PAIRS_SHOWN])
    advice = (
        f"save it in the others' coding ({shown})" if are_mixed else f"pass {option_with_value('--answer-map', shown)}"
    )
    unchanged = pairs_text([(pairs[0][0], pairs[0][0])])
    return part.table.error(
        f"{model.name} is no better than guessing on some classes, but gets {percent(better / total)} right in "
        f"place of {percent(right / total)} if it codes them in another order. If it does, "
        f"{advice}{more}; if the model is that bad, {option_with_value('--answer-map', unchanged)}.",
        remedies=[] if are_mixed else [{"answer_map": [pairs_text(sorted(pairs))]}, {"answer_map": [unchanged]}],
    )


def check_multilabel_fit(
    parts: list[Part], sample: Sample, inferred: InferredMultilabel, options: ReadingOptions
) -> None:
    """Refuse multi-label predictions or scores that are inverted, or whose labels are in another order.

    --answer-map, given at all, settles the coding.
    """
    owners = {model.name: part for part in parts for model in part.outputs}
    for run in [] if options.answer_map else sample.runs:
        for what, predicted, truth in _indicator_matrices(run, sample, inferred.label_sets):
            if _is_reversed(predicted, truth):
                raise _multilabel_error(
                    owners[run.name], f"the {what} of {run.name} are clearly worse than guessing", inferred,
                    "If they stand for the absence of each label, save them the other way round",
                )  # fmt: skip
            if pairs := [
                (inferred.classes.names[old], inferred.classes.names[new])
                for old, new in _permuted_labels(predicted, truth)
            ]:
                shown = option_with_value("--answer-map", pairs_text(pairs[:MAX_PAIRS_SHOWN]))
                raise _multilabel_error(
                    owners[run.name],
                    f"the {what} of {run.name} for '{pairs[0][0]}' fit '{pairs[0][1]}' far better, as if its labels "
                    "were in another order",
                    inferred,
                    f"If they are, list the label of each position with --score-order, or pass {shown}"
                    + (" and so on" if len(pairs) > MAX_PAIRS_SHOWN else "")
                    + ", which recodes every model",
                    {"answer_map": pairs_text(pairs)},
                )


def _multilabel_error(
    part: Part, cause: str, inferred: InferredMultilabel, advice: str, remedy: Remedy | None = None
) -> InputError:
    """Return the error for a miscoded multi-label model, with the way to confirm its coding."""
    same = pairs_text([(inferred.classes.names[0],) * 2])
    message = f"{cause}. {advice}; if the model is that bad, pass {option_with_value('--answer-map', same)}."
    return part.table.error(message, remedies=[remedy, {"answer_map": same}] if remedy else [])


def _indicator_matrices(run: Run, sample: Sample, label_sets: Any) -> Iterator[tuple[str, Any, Any]]:
    """Yield what is checked ("answers" or "scores"), with the predicted and the actual labels of some rows.

    Both are sparse matrices of rows by labels. High scores stand in for predictions, whatever the threshold.
    """
    size = len(sample.actual)
    if run.labels is not None and run.labels_given:
        rows = slice(None, None, size // MAX_MULTILABEL_ROWS + 1 | 1)
        yield "answers", label_sets[run.labels[rows]], label_sets[sample.actual[rows]]
    if run.scores is not None:
        rows = slice(None, None, max(run.scores.size // MAX_SCORES, size // MAX_MULTILABEL_ROWS) + 1 | 1)
        scores = np.ascontiguousarray(run.scores[:, rows])
        cuts = (scores.mean(axis=1) + scores.max(axis=1)) / 2
        yield "scores", from_flags(scores > cuts[:, None]).astype(np.int32), label_sets[sample.actual[rows]]


def _phi_coefficient(both: Floats, predicted: Floats, true: Floats, size: int) -> Floats:
    """Return the phi coefficient (Matthews correlation) of 2 × 2 tables, from their joint counts and margins."""
    return ratio(size * both - predicted * true, np.sqrt(predicted * (size - predicted) * true * (size - true)), 0.0)


def _totals(predicted: Any, truth: Any) -> tuple[Floats, Floats, Floats]:
    """Return, for each label, the number of rows where both have it, where the model does, and where the truth does."""
    both, given, true = (
        matrix.sum(axis=0).astype(np.float64) for matrix in (predicted.multiply(truth), predicted, truth)
    )
    return both, given, true


def _log_likelihood_ratio(both: Floats, predicted: Floats, true: Floats, size: int) -> Floats:
    """Return half the G statistic of 2 × 2 tables.

    That is about minus the logarithm of the chance of such a table, for a model that only guesses.
    """
    cells = both, predicted - both, true - both, size - predicted - true + both
    margins = predicted, size - predicted, true, size - true
    inner, outer = (
        (counts * np.log(np.maximum(counts, 1))).sum(axis=0) for counts in (np.stack(cells), np.stack(margins))
    )
    surprise: Floats = inner - outer + size * math.log(size)
    return surprise


def _is_reversed(predicted: Any, truth: Any) -> bool:
    """Return whether the predictions clearly correlate negatively with the truth on most labels.

    Labels that exclude each other look so when they are only in another order, and that does not count.
    """
    totals, size = _totals(predicted, truth), predicted.shape[0]
    is_against = (_phi_coefficient(*totals, size) < -CLEAR_CORRELATION_GAIN) & (
        _log_likelihood_ratio(*totals, size) > -math.log(SIGNIFICANCE_LEVEL)
    )
    return bool(2 * is_against.sum() > np.count_nonzero(totals[2])) and not _permuted_labels(predicted, truth)


def _permuted_labels(predicted: Any, truth: Any) -> list[tuple[int, int]]:
    """Return pairs of a label and another one that its predictions fit best, and far better than either's own.

    One such pair may be a model's confusion, so it takes a chain: the second label's predictions must belong elsewhere
    too.
    """
    step = int(np.diff(predicted.indptr).astype(np.int64) @ np.diff(truth.indptr)) // MAX_PRODUCTS + 1
    predicted, truth = (predicted, truth) if step == 1 else (predicted[::step], truth[::step])
    (size, labels), (both, given, true) = predicted.shape, _totals(predicted, truth)
    self_correlation = _phi_coefficient(both, given, true, size)
    pairs = (predicted.T @ truth).tocoo()
    is_common = pairs.data >= MIN_DISAGREEMENTS
    column, label, together = pairs.row[is_common], pairs.col[is_common], pairs.data[is_common].astype(np.float64)
    table = together, given[column], true[label], size
    fit = _phi_coefficient(*table)
    gain = fit - np.maximum(np.maximum(self_correlation[column], self_correlation[label]), 0)
    is_clear = (gain > np.maximum(CLEAR_CORRELATION_GAIN, 1.5 / np.sqrt(together))) & (
        _log_likelihood_ratio(*table) > math.log(labels**2 / SIGNIFICANCE_LEVEL)
    )
    places = np.flatnonzero(is_clear)[np.argsort(-fit[is_clear], kind="stable")]
    moved = greedy_matching(zip(column[places].tolist(), label[places].tolist(), strict=True))
    return sorted(moved.items()) if moved.keys() & moved.values() else []
