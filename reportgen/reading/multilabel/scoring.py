"""What a score for each label means, and the cut-offs that turn scores into answers."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from reportgen.arrays import Floats
from reportgen.errors import InputError, setting, suggestion
from reportgen.options import ReadingOptions
from reportgen.reading.labels.classes import Classes
from reportgen.reading.multilabel.sheets import Grid
from reportgen.reading.scores.scale import Scores, Span, from_percent, probabilities
from reportgen.reading.words.conventions import MARGIN, Kind
from reportgen.reading.words.spelling import tidy

EVERY = None  # model or label


def interpret(grid: Grid, values: Floats, kind: Kind, options: ReadingOptions) -> Scores:
    """`values` are some of the grid's rows. Labels do not compete, so nothing is scaled to add up to 1."""
    span = Span.of(np.where(np.isneginf(values), np.nan, values) if grid.is_partial else values)
    if options.raw_scores:
        return Scores(values, False)
    if kind == Kind.LOG_PROBABILITY and span.most <= 0:
        return Scores(np.exp(values), True, how="read as logarithms")
    if kind < Kind.LOGIT and (span.fits_probabilities or np.isnan(span.most)):
        return Scores(values, True) if grid.is_partial else probabilities(values, span)
    if kind in (Kind.PROBABILITY, Kind.CONFIDENCE):
        if span.fits_percentages and np.count_nonzero(values > 1) > np.count_nonzero(values > 0) / 10:
            return from_percent(values)
        row = int(((values > 1) | ((values < 0) & np.isfinite(values))).any(axis=0).argmax())
        raise grid.error(
            "holds a value outside 0 to 1, which is no probability. Correct it; or name the scores 'logits' if they "
            "are; or only rank by them, with --raw-scores.",
            row if values is grid.values else None,
        )
    if kind < Kind.LOGIT and (span.least >= 0 or MARGIN.search(grid.title)):  # logits would be negative for most labels
        return Scores(values, False)
    with np.errstate(over="ignore"):
        shares = np.exp(-values)
    shares += 1
    return Scores(np.reciprocal(shares, out=shares), True, how="turned into probabilities by the sigmoid")


class Thresholds(Struct, frozen=True):
    levels: dict[tuple[str | None, int | None], float]  # by model and label
    labels: int

    @classmethod
    def of(cls, models: list[str], classes: Classes, options: ReadingOptions) -> "Thresholds":
        return cls({_target(name, models, classes): level for name, level in options.threshold}, len(classes.names))

    def for_model(self, model: str) -> Floats:
        """NaN for a label with none. The more specific one wins, and a label's is more so than a model's."""
        levels = np.full(self.labels, self.levels.get((model, EVERY), self.levels.get((EVERY, EVERY), np.nan)))
        for wanted in (EVERY, model):
            for (own, label), level in self.levels.items():
                if own == wanted and label is not EVERY:
                    levels[label] = level
        return levels


def _target(name: str, models: list[str], classes: Classes) -> tuple[str | None, int | None]:
    found = list(dict.fromkeys(_readings(name, models, classes))) if name else [(EVERY, EVERY)]
    if not found:
        hint = suggestion(name.rpartition(":")[2], [*models, *classes.names])
        raise InputError(f"--threshold: '{name}' is no model, no label, and no MODEL:LABEL.{hint}")
    if len(found) > 1:
        raise InputError(
            f"--threshold: '{name}' could name a model or a label. Write {setting('--threshold', f'{name}:=X')} for "
            f"the model, and {setting('--threshold', f':{name}=X')} for the label."
        )
    return found[0]


def _readings(name: str, models: list[str], classes: Classes) -> Iterator[tuple[str | None, int | None]]:
    def label(text: str) -> int | None:
        code = classes.code_of(tidy(text))
        return classes.code_of(classes.vocabulary.rename_truth(tidy(text))) if code is None else code

    if name in models or (name.endswith(":") and name[:-1] in models):
        yield name if name in models else name[:-1], EVERY
    if not name.endswith(":") and (code := label(name)) is not None:
        yield EVERY, code
    for model in ["", *models]:
        if name.startswith(f"{model}:") and (code := label(name[len(model) + 1 :])) is not None:
            yield model or EVERY, code
