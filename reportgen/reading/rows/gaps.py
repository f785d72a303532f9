"""Rows that lack a label, an answer or a score. Nothing is dropped unasked."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Codes, Mask
from reportgen.errors import InputError
from reportgen.formatting import count, counted
from reportgen.reading.labels.classes import MISSING, NO_ANSWER, Classes
from reportgen.reading.rows.joining import ABSENT, Join
from reportgen.testset import Prediction, Sample

BOTH_WAYS = (
    "Pass --missing drop to use only the rows that all models have, or --missing wrong to count these as errors."
)


def settle(
    sample: Sample, joined: Join, owners: list[int], classes: Classes, policy: str | None, notes: list[str]
) -> tuple[Sample, Mask | None]:
    """The sample without gaps, and the rows kept if not all are. `owners` holds each model's part."""

    def cases(rows: Mask) -> float:
        return float(rows.sum() if sample.count is None else np.nansum(sample.count[rows]))

    def refusal(index: int, rows: Mask, lack: str, remedy: str) -> InputError:
        row, part = int(rows.argmax()), joined.parts[index]
        if joined.row_in(index, row) == ABSENT:
            where, lack = part.label, f"row for the id '{joined.identifier()(np.array([row]))[1][0]}'"
        else:
            where = part.place(joined.row_in(index, row))
        more = f" ({rows.sum():,} of {len(rows):,} rows lack one)" * int(rows.sum() > 1)
        return InputError(f"{where}: there is no {lack}{more}. {remedy}")

    unusable = sample.actual == MISSING
    if unusable.any() and policy != "drop":
        index = next(index for index, part in enumerate(joined.parts) if part.actual is not None)
        remedy = "Pass --missing drop to leave such rows out. If NA or the like is a class, list it with --classes."
        raise refusal(index, unusable, "actual label", remedy)
    models = []
    for index, model in zip(owners, sample.models, strict=True):
        unanswered, unscored = _unanswered(model), _unscored(model)
        lacking = unanswered | unscored
        if policy == "drop":
            unusable |= lacking
        elif lacking.any():
            if policy is None:
                raise refusal(index, lacking, "prediction" if unanswered[lacking.argmax()] else "score", BOTH_WAYS)
            model = _counted_wrong(model, unanswered, classes)
            notes.append(
                f"{model.name} gives no answer for {counted(cases(unanswered), 'case')}, counted as wrong."
                if unanswered.any()
                else f"{model.name} gives no score for {counted(cases(unscored), 'case')}, so its scores are not used."
            )
        models.append(model)
    for option, values in (("--weight", sample.weight), ("--count", sample.count), ("--group", sample.group)):
        if values is not None and (unknown := ~(values >= 0) & ~unusable).any():
            raise InputError(
                f"{option}: no file gives a value for {counted(unknown.sum(), 'row')}. Pass --missing drop."
            )
    if unusable.any():
        everything = cases(np.ones_like(unusable))
        notes.append(f"{count(cases(unusable))} of {counted(everything, 'case')} are left out for missing values.")
    if sample.weight is not None and (weightless := (sample.weight == 0) & ~unusable).any():
        notes.append(f"Cases of weight 0 count for nothing, and are left out ({count(cases(weightless))}).")
        unusable |= weightless
    if sample.count is not None:
        unusable |= sample.count == 0
    if unusable.all():
        raise InputError(f"{joined.parts[0].label}: no row is left that counts and that every model has answered.")
    return replace(sample, models=models), ~unusable if unusable.any() else None


def _unanswered(model: Prediction) -> Mask:
    return _unscored(model) if model.labels is None else model.labels == MISSING


def _unscored(model: Prediction) -> Mask:
    values = model.confidence if model.scores is None else model.scores
    if values is None:
        return np.zeros(1, np.bool_)
    return np.isnan(values if values.ndim == 1 else values.sum(axis=0))


def _counted_wrong(model: Prediction, unanswered: Mask, classes: Classes) -> Prediction:
    if model.labels is None:
        raise InputError(
            f"--missing wrong needs predicted labels, and {model.name} has only raw scores. "
            "Give a cut-off with --threshold, or use --missing drop."
        )
    labels: Codes = np.where(unanswered, np.int32(classes.other_code(NO_ANSWER)), model.labels)
    return Prediction(model.name, labels, labels_given=model.labels_given, no_scores_reason="some scores are missing")
