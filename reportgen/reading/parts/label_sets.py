"""The end of decoding multi-label data: cut-offs turn scores into sets, and all parts share one code for a set."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import Floats
from reportgen.errors import InputError, setting, suggestion
from reportgen.formatting import exact, listing, quoted
from reportgen.options import ReadingOptions
from reportgen.reading.labels.classes import Classes
from reportgen.reading.labels.coding import MISSING, Coded
from reportgen.reading.labels.sets import code_sets, distinct_sets, from_flags, sparse_rows
from reportgen.reading.parts.part import Answers, Part
from reportgen.reading.words.spelling import tidy

Target = tuple[str | None, int | None]  # the model and the label of a threshold; None is every one


def with_shared_sets(parts: list[Part], classes: Classes, options: ReadingOptions) -> list[Part]:
    """Return the parts with every model's answers, coded in one matrix of sets.

    Under --missing wrong the first sets are what a missing answer may count as: each label alone, and then none.
    """
    models = [model.name for part in parts for model in part.answers]
    levels = {_target(name, models, classes): level for name, level in options.threshold}
    parts = [part.with_answers(lambda model: _answered(model, levels, classes)) for part in parts]
    sides = [side for part in parts for side in (part.truth, *(model.labels for model in part.answers)) if side]
    labels = len(classes.names)
    stand_ins = sparse_rows(np.append(np.ones(labels, np.intp), 0), np.arange(labels), labels)
    first = [stand_ins] if options.missing == "wrong" else []
    codes, sets = code_sets([*first, *(side.sets for side in sides)])
    tables, sets = dict(zip(map(id, sides), codes[len(first) :], strict=True)), sets.astype(np.int32)

    def shared(side: Coded | None) -> Coded | None:
        return side and replace(side, codes=np.append(tables[id(side)], np.int32(MISSING))[side.codes], sets=sets)

    parts = [part.with_answers(lambda model: replace(model, labels=shared(model.labels))) for part in parts]
    return [replace(part, truth=shared(part.truth)) for part in parts]


def _target(name: str, models: list[str], classes: Classes) -> Target:
    targets = list(dict.fromkeys(_readings(name, models, classes))) if name else [(None, None)]
    if not targets:
        hint = suggestion(name.rpartition(":")[2], [*models, *classes.names])
        raise InputError(f"--threshold: '{name}' is no model, no label, and no MODEL:LABEL.{hint}")
    if len(targets) > 1:
        raise InputError(
            f"--threshold: '{name}' could name a model or a label. Write {setting('--threshold', f'{name}:=X')} for "
            f"the model, and {setting('--threshold', f':{name}=X')} for the label."
        )
    return targets[0]


def _readings(name: str, models: list[str], classes: Classes) -> Iterator[Target]:
    def label(text: str) -> int | None:
        code = classes.code_of(tidy(text))
        return classes.code_of(classes.vocabulary.rename_truth(tidy(text))) if code is None else code

    if name in models or (name.endswith(":") and name[:-1] in models):
        yield name if name in models else name[:-1], None
    if not name.endswith(":") and (code := label(name)) is not None:
        yield None, code
    for model in ["", *models]:
        if name.startswith(f"{model}:") and (code := label(name[len(model) + 1 :])) is not None:
            yield model or None, code


def _levels(model: str, given: dict[Target, float], classes: Classes) -> Floats:
    """Return each label's threshold, or NaN. The more specific one wins, and a label's is more so than a model's."""
    ranked = ([(model, label), (None, label), (model, None), (None, None)] for label in range(len(classes.names)))
    return np.array([next((given[target] for target in targets if target in given), np.nan) for targets in ranked])


def _answered(model: Answers, thresholds: dict[Target, float], classes: Classes) -> Answers:
    """Return the model with its sets. The file's answers win over its scores, except where a label has a threshold."""
    levels = _levels(model.name, thresholds, classes)
    scores, labels, is_set = model.scores, model.labels, ~np.isnan(levels)
    if is_set.any():
        _check_thresholds(model, levels, classes)
    if scores and (is_set.any() or (labels is None and scores.is_probability)):
        cuts = np.where(is_set, levels, 0.5 if labels is None else np.inf)
        matrix, missing = from_flags(scores.values >= cuts[:, None]), np.logical_or.reduce(np.isnan(scores.values))
        if labels and not is_set.all():
            kept = labels.sets[labels.codes]
            kept.data &= ~is_set[kept.indices]
            matrix, missing = (matrix + kept).sorted_indices(), missing | (labels.codes == MISSING)
        codes, sets = distinct_sets(matrix, missing)
        layout = _cuts_in_words(levels, classes, labels.layout if labels else "0.5")
        labels = Coded(codes, sets=sets, layout=layout)
    is_given = model.labels is not None or bool(is_set.any())
    if scores is None or model.has_unusable_score:
        if labels is None:
            raise InputError(f"{model.name} has raw scores for only some labels. Give a cut-off with --threshold.")
        return Answers(model.name, model.columns, labels, None, labels_given=True)
    blank = [classes.names[code] for code in np.flatnonzero(np.isnan(scores.values.max(axis=1)))]
    return replace(
        model,
        labels=labels,
        with_blanks=blank if len(blank) < len(classes.names) else [],
        labels_given=is_given,
        threshold=float(levels[0]) if (levels == levels[0]).all() else None,
    )


def _check_thresholds(model: Answers, levels: Floats, classes: Classes) -> None:
    if model.scores is None:
        raise InputError(
            f"--threshold needs scores, and {model.name} has none. Name the models that have, as MODEL=X or "
            "MODEL:LABEL=X."
        )
    if model.scores.is_probability and ((levels < 0) | (levels > 1)).any():
        raise InputError(f"--threshold: the scores of {model.name} are probabilities, so give one from 0 to 1.")
    if not (model.scores.is_probability or model.labels) and np.isnan(levels).any():
        lacking = quoted(classes.names[code] for code in np.flatnonzero(np.isnan(levels)))
        raise InputError(
            f"--threshold: {model.name} has raw scores, so {lacking} must have one too. Add one for all labels."
        )


def _cuts_in_words(levels: Floats, classes: Classes, otherwise: str) -> str:
    is_set = ~np.isnan(levels)
    if is_set.all():
        values, times = np.unique(levels, return_counts=True)
        otherwise, is_set = exact(values[times.argmax()]), levels != values[times.argmax()]
    if not is_set.any():
        return f"each label with a score of {otherwise} or more"
    cuts = listing([f"{exact(levels[code])} for “{classes.names[code]}”" for code in np.flatnonzero(is_set)])
    return f"by a cut-off of {cuts}; otherwise {otherwise}"
