"""The catalogue of metrics, with one entry for each. Tables, help, glossary and gate all read from here."""

import math
import re
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Floats
from reportgen.errors import InputError, did_you_mean
from reportgen.formatting import NumberStyle, decimal, percent
from reportgen.metrics import formulas
from reportgen.metrics.measures import (
    CountFormula,
    CountMeasure,
    CountRatio,
    LabelMeasure,
    Measure,
    RankingMeasure,
    RowMean,
    RowShare,
)
from reportgen.metrics.row_sums import QUADRATIC_KAPPA, mean_of_rows, ratio_of_sums, share_of_rows
from reportgen.results.records import TaskName
from reportgen.statistics.evidence import DeLong

if TYPE_CHECKING:
    from reportgen.metrics.confusion_counts import ConfusionCounts
    from reportgen.metrics.contingency_table import Predictions

BINARY: tuple[TaskName, ...] = ("binary",)
ORDINAL: tuple[TaskName, ...] = ("ordinal",)
MULTICLASS: tuple[TaskName, ...] = ("multiclass", *ORDINAL)
MULTILABEL: tuple[TaskName, ...] = ("multilabel",)


class Metric(Struct, frozen=True):
    """A metric's definition: its names and wording, its direction and range, and the measure that computes it."""

    key: str
    label: str
    meaning: str  # completes "<label> is ..."
    formula: str
    worked_formula: str  # the formula, with fields that report/worked_formulas.py fills from the report's counts
    measure: Measure
    also: tuple[str, ...] = ()
    tasks: tuple[TaskName, ...] = BINARY + MULTICLASS
    min_classes: int = 2
    higher_is_better: bool = True
    range: tuple[float, float] = (0, 1)
    is_loss: bool = False  # its interval is made on the log scale
    style: NumberStyle = percent
    is_proper_name: bool = False
    needs_each_class: bool = True  # False for a plain mean over the rows, which a few rows of any class can give
    includes: str = ""  # the key of a metric that it can never fall below
    formula_with_others: str = ""  # where answers outside the classes enter it
    class_code: int | None = None  # the class that it judges against the rest

    @property
    def name(self) -> str:
        """The label as it stands inside a sentence."""
        if self.is_proper_name or not self.label[1].islower():
            return self.label
        return self.label[0].lower() + self.label[1:]

    @property
    def sign(self) -> int:
        """1 if higher is better, and -1 if lower is."""
        return 1 if self.higher_is_better else -1

    @property
    def span(self) -> float:
        """The largest difference that there can be."""
        return self.range[1] - self.range[0]

    def is_gain(self, difference: float) -> bool:
        """Return whether a change of this sign is an improvement."""
        return difference * self.sign > 0

    def gain_mark(self, difference: float) -> int:
        """Return 1 if a change of this sign is an improvement, and otherwise -1."""
        return 1 if self.is_gain(difference) else -1

    def best_first(self, values: Mapping[str, float | None]) -> dict[str, float]:
        """Return the models that have a value, best first. Those that differ only by rounding error go by name."""
        known = [(name, value) for name, value in values.items() if value is not None]
        return dict(sorted(known, key=lambda pair: (-self.sign * round(pair[1], 12), pair[0])))

    @property
    def is_of_labels(self) -> bool:
        """Whether it is computed from predicted labels, and not from scores."""
        return isinstance(self.measure, LabelMeasure)

    @property
    def is_of_counts(self) -> bool:
        """Whether it is computed from each class's true positives, false positives and false negatives alone."""
        return isinstance(self.measure, CountMeasure)

    def from_predictions(self, predictions: "Predictions") -> float:
        """Return the value, without an interval, of a metric of predicted labels."""
        assert isinstance(self.measure, LabelMeasure), f"{self.key} is not a metric of labels"
        return self.measure.value(predictions)

    def from_counts(self, confusion: "ConfusionCounts") -> Floats:
        """Return the value, without an interval, of a metric of confusion counts, for many matrices at once."""
        assert isinstance(self.measure, CountMeasure), f"{self.key} is not a metric of counts"
        return self.measure.from_counts(confusion)


CHANCE_AUC = 0.5
NO_POSITIVES = "the test set holds no positive case"
NO_NEGATIVES = "the test set holds no negative case"
NEVER_POSITIVE = "the model never predicts the positive class"
NEVER_NEGATIVE = "the model never predicts the negative class"
NO_TRUE_LABEL = "no case has a label"
NO_LABEL_AT_ALL = "no case has a label or is given one"
NO_LABEL_TO_RANK = "no label belongs to some cases and not to others"

AUC = RankingMeasure(
    lambda r: r.auc,
    lambda r: r.auc_influence(),
    lambda r: r.auc_influence(),
    exact=DeLong(),
    chance_value=CHANCE_AUC,
)
AVERAGE_PRECISION = RankingMeasure(
    lambda r: r.average_precision,
    lambda r: r.average_precision_influence(),
    lambda r: r.by_row(r.average_precision_drops()),
    rests_on_positives=True,
)


def _top_k_accuracy(k: int) -> Measure:
    return RowShare(lambda s: s.truth_ranks <= k)


def _cost(of_false_positive: float, of_false_negative: float) -> Measure:
    return CountFormula(lambda t: formulas.cost(t, of_false_positive, of_false_negative))


# fmt: off
_ORDINAL_METRICS = (
    Metric(
        "quadratic_kappa", "Quadratic kappa",
        "agreement with the truth, from 0 for guessing to 1 for perfect, where two steps off counts four times one",
        "1 − sum of squared steps / the same for answers dealt at random", "1 − {squares} / {squares_by_chance}",
        QUADRATIC_KAPPA,
        also=("QWK", "weighted kappa"), tasks=ORDINAL, range=(-1, 1), style=decimal,
    ),
    Metric(
        "mae", "Mean error", "how many steps an answer is from the truth, on average",
        "sum of steps off / all cases", "{rows} / {n}",
        mean_of_rows(lambda a: abs(a.steps)),
        also=("MAE", "mean absolute error"), tasks=ORDINAL, higher_is_better=False, is_loss=True, style=decimal,
        needs_each_class=False,  # `metrics_for` puts in its range
    ),
    Metric(
        "within_one_step", "Share within one step", "the share of the answers that are right or next to it",
        "answers at most one step off / all cases", "{rows} / {n}",
        share_of_rows(lambda a: abs(a.steps) <= 1),
        also=("adjacent accuracy",), tasks=ORDINAL, needs_each_class=False, includes="accuracy",
    ),
    Metric(
        "too_high", "Share too high", "the share of the answers that are above the truth",
        "answers above the truth / all cases", "{rows} / {n}",
        share_of_rows(lambda a: a.steps > 0),
        tasks=ORDINAL, higher_is_better=False, needs_each_class=False,
    ),
    Metric(
        "too_low", "Share too low", "the share of the answers that are below the truth",
        "answers below the truth / all cases", "{rows} / {n}",
        share_of_rows(lambda a: a.steps < 0),
        tasks=ORDINAL, higher_is_better=False, needs_each_class=False,
    ),
)

_MULTILABEL_METRICS = (
    Metric(
        "micro_f1", "Micro F1", "a blend of precision and recall over all labels together, so common ones count most",
        "2 TP / (2 TP + FP + FN), summed over the labels", "{part} / {whole}",
        ratio_of_sums(lambda a: 2 * a.per_cell.tp, lambda a: a.per_cell.actual + a.per_cell.predicted, NO_LABEL_AT_ALL),
        tasks=MULTILABEL, needs_each_class=False,
    ),
    Metric(
        "micro_precision", "Micro precision", "the share of the labels given that belong",
        "labels found / labels given", "{part} / {whole}",
        ratio_of_sums(lambda a: a.per_cell.tp, lambda a: a.per_cell.predicted, "the model never gives a label"),
        tasks=MULTILABEL, needs_each_class=False,
    ),
    Metric(
        "micro_recall", "Micro recall", "the share of the true labels that the model finds",
        "labels found / true labels", "{part} / {whole}",
        ratio_of_sums(lambda a: a.per_cell.tp, lambda a: a.per_cell.actual, NO_TRUE_LABEL),
        tasks=MULTILABEL, needs_each_class=False,
    ),
    *(
        Metric(
            key, f"Macro {name}", f"{meaning}, averaged over the labels, rare or common",
            f"mean of each label's {name}", "{class_sum} / {classes}",
            CountFormula(partial(formulas.macro_average, term=term), NO_TRUE_LABEL),
            tasks=MULTILABEL,
        )
        for key, name, meaning, term in (
            ("f1", "F1", "a blend of precision and recall", formulas.class_f1),
            ("precision", "precision", "how often a label belongs when it is given", formulas.class_precision),
            ("recall", "recall", "the share of a label's cases that the model finds", formulas.class_recall),
        )
    ),
    Metric(
        "subset_accuracy", "Exact match", "the share of the cases that get just their own labels, no more and no fewer",
        "cases with every label right / all cases", "{rows} / {n}",
        mean_of_rows(lambda a: a.is_correct),
        also=("subset accuracy",), tasks=MULTILABEL, needs_each_class=False,
    ),
    Metric(
        "hamming_loss", "Hamming loss", "the share of wrong decisions, of one for each case and label",
        "sum of each case's share of wrong labels / all cases", "{rows} / {n}",
        mean_of_rows(lambda a: (a.per_cell.fp + a.per_cell.fn) / a.cells.classes),
        tasks=MULTILABEL, higher_is_better=False, is_loss=True, style=NumberStyle(percent=True, digits=2),
        is_proper_name=True, needs_each_class=False,
    ),
    Metric(
        "auc", "Macro AUC",
        "the chance that a case with a label scores above one without it, averaged over the labels (0.5 is guessing)",
        "mean of each label's AUC", "{class_sum} / {classes}",
        replace(AUC, undefined=NO_LABEL_TO_RANK),
        tasks=MULTILABEL, style=decimal,
    ),
    Metric(
        "average_precision", "Macro average precision",
        "how few other cases score above a label's own, averaged over the labels (1 is perfect)",
        "mean of each label's average precision", "{class_sum} / {classes}",
        replace(AVERAGE_PRECISION, undefined=NO_LABEL_TO_RANK),
        also=("mAP",), tasks=MULTILABEL, style=decimal,
    ),
)

CATALOGUE = (
    *_ORDINAL_METRICS,
    Metric(
        "accuracy", "Accuracy", "the share of all cases that the model gets right",
        "correct / all cases", "{correct} / {n}",
        CountRatio(lambda t: (formulas.correct(t), formulas.cases(t)), part=lambda a: a.is_correct),
        also=("percent correct",), needs_each_class=False,
    ),
    Metric(
        "error_rate", "Error rate", "the share of all cases that the model gets wrong",
        "wrong / all cases", "{wrong} / {n}",
        CountRatio(lambda t: (formulas.wrong(t), formulas.cases(t)), part=lambda a: ~a.is_correct),
        also=("misclassification rate",), higher_is_better=False, needs_each_class=False,
    ),
    Metric(
        "precision", "Precision", "the share of the cases called positive that really are",
        "TP / predicted positives", "{tp} / {called_positive}",
        CountRatio(lambda t: (t.pos.tp, t.pos.predicted), NEVER_POSITIVE),
        also=("PPV", "positive predictive value"), tasks=BINARY,
    ),
    Metric(
        "precision", "Macro precision", "how often an answer is right, averaged over the classes",
        "mean of each class's precision", "{class_sum} / {classes}",
        CountFormula(lambda t: formulas.macro_average(t, formulas.class_precision)),
        also=("PPV",), tasks=MULTICLASS,
    ),
    Metric(
        "recall", "Recall", "the share of the positive cases that the model finds",
        "TP / actual positives", "{tp} / {positives}",
        CountRatio(
            lambda t: (t.pos.tp, t.pos.actual), NO_POSITIVES,
            part=lambda a: a.is_actual_positive & a.is_correct,
        ),
        also=("sensitivity", "true positive rate", "TPR"), tasks=BINARY,
    ),
    Metric(
        "recall", "Macro recall", "the share of a class that the model finds, averaged over the classes",
        "mean of each class's recall", "{class_sum} / {classes}",
        CountFormula(lambda t: formulas.macro_average(t, formulas.class_recall)),
        also=("sensitivity",), tasks=MULTICLASS,
    ),
    Metric(
        "specificity", "Specificity", "the share of the negative cases that the model clears",
        "TN / actual negatives", "{tn} / {negatives}",
        CountRatio(
            lambda t: (t.neg.tp, t.neg.actual), NO_NEGATIVES,
            part=lambda a: ~a.is_actual_positive & a.is_correct,
        ),
        also=("true negative rate", "TNR"), tasks=BINARY,
    ),
    Metric(
        "npv", "Negative predictive value", "the share of the cases called negative that really are",
        "TN / predicted negatives", "{tn} / {called_negative}",
        CountRatio(lambda t: (t.neg.tp, t.neg.predicted), NEVER_NEGATIVE),
        also=("NPV",), tasks=BINARY,
    ),
    Metric(
        "false_positive_rate", "False positive rate", "the share of the negative cases that raise a false alarm",
        "FP / actual negatives", "{fp} / {negatives}",
        CountRatio(
            lambda t: (t.pos.fp, t.neg.actual), NO_NEGATIVES,
            part=lambda a: ~a.is_actual_positive & a.is_predicted_positive,
        ),
        also=("FPR", "type I error rate"), tasks=BINARY, higher_is_better=False,
    ),
    Metric(
        "false_negative_rate", "False negative rate", "the share of the positive cases that the model misses",
        "FN / actual positives", "{positives_missed} / {positives}",
        CountRatio(
            lambda t: (t.pos.fn, t.pos.actual), NO_POSITIVES,
            part=lambda a: a.is_actual_positive & ~a.is_correct,
        ),
        also=("FNR", "type II error rate"), tasks=BINARY, higher_is_better=False,
        formula_with_others="(FN + other positives) / actual positives",
    ),
    Metric(
        "false_discovery_rate", "False discovery rate",
        "the share of the cases called positive that are not, which some textbooks call “false positive”",
        "FP / predicted positives", "{fp} / {called_positive}",
        CountRatio(lambda t: (t.pos.fp, t.pos.predicted), NEVER_POSITIVE),
        also=("FDR",), tasks=BINARY, higher_is_better=False,
    ),
    Metric(
        "false_omission_rate", "False omission rate",
        "the share of the cases called negative that are not, which some textbooks call “false negative”",
        "FN / predicted negatives", "{fn} / {called_negative}",
        CountRatio(lambda t: (t.neg.fp, t.neg.predicted), NEVER_NEGATIVE),
        also=("FOR",), tasks=BINARY, higher_is_better=False,
    ),
    Metric(
        "f1", "F1", "a blend of precision and recall that is high only when both are",
        "2 TP / (2 TP + FP + FN)", "2 × {tp} / (2 × {tp} + {fp} + {positives_missed})",
        CountFormula(lambda t: formulas.class_f1(t.pos, math.nan), "no case is positive or is called positive"),
        also=("F-score",), tasks=BINARY, formula_with_others="2 TP / (2 TP + FP + (FN + other positives))",
    ),
    Metric(
        "f1", "Macro F1", "a blend of precision and recall, averaged over the classes",
        "mean of each class's F1", "{class_sum} / {classes}",
        CountFormula(lambda t: formulas.macro_average(t, formulas.class_f1)),
        also=("F-score",), tasks=MULTICLASS,
    ),
    Metric(
        "weighted_f1", "Weighted F1", "a blend of precision and recall in which larger classes count for more",
        "sum of (F1 × class size) / all cases", "{row_sum} / {n}",
        CountFormula(lambda t: formulas.weighted_average(t, formulas.class_f1)),
        tasks=MULTICLASS,
    ),
    Metric(
        "balanced_accuracy", "Balanced accuracy", "the accuracy if every class were equally common",
        "sum of each class's recall / classes", "{class_sum} / {classes}",
        CountFormula(lambda t: formulas.macro_average(t, formulas.class_recall)),
    ),
    Metric(
        "mcc", "MCC", "how closely the answers follow the truth, from 0 for guessing to 1 for perfect",
        "(accuracy − chance) / √(spread of truth × spread of answers)",
        "({accuracy} − {chance}) / √({truth_spread} × {answer_spread})",
        CountFormula(formulas.mcc),
        also=("Matthews correlation", "phi"), range=(-1, 1), style=decimal,
    ),
    Metric(
        "kappa", "Kappa", "how much of the gap between lucky guessing (0) and perfection (1) the model closes",
        "(accuracy − chance) / (1 − chance)", "({accuracy} − {chance}) / (1 − {chance})",
        CountFormula(formulas.kappa),
        also=("Cohen's kappa",), range=(-1, 1), style=decimal,
    ),
    Metric(
        "auc", "AUC", "the chance that a positive case scores above a negative one (0.5 is guessing, 1 is perfect)",
        "pairs in the right order / all pairs", "{pair_sum} / ({positives} × {negatives})",
        AUC,
        also=("ROC AUC", "concordance index"), tasks=BINARY, style=decimal,
    ),
    Metric(
        "auc", "Macro AUC",
        "the chance that a class's own case scores above another, averaged over the classes (0.5 is guessing)",
        "mean of each class's AUC against the rest", "{class_sum} / {classes}",
        AUC,
        also=("ROC AUC", "concordance index"), tasks=MULTICLASS, style=decimal,
    ),
    Metric(
        "average_precision", "Average precision",
        "how few false alarms score above the positive cases (1 is perfect)",
        "sum of the precision at each positive case / positives", "{positive_sum} / {positives}",
        replace(AVERAGE_PRECISION, undefined=NO_POSITIVES),
        also=("AP", "PR AUC"), tasks=BINARY, style=decimal,
    ),
    Metric(
        "average_precision", "Macro average precision",
        "how few other cases score above a class's own, averaged over the classes (1 is perfect)",
        "mean of each class's average precision", "{class_sum} / {classes}",
        AVERAGE_PRECISION,
        also=("mAP", "PR AUC"), tasks=MULTICLASS, style=decimal,
    ),
    *(
        Metric(
            f"top_{k}_accuracy", f"Top-{k} accuracy",
            f"the share of cases whose class is among the model's first {k} choices",
            f"cases in the top {k} / all cases", "{hit_sum} / {n}",
            _top_k_accuracy(k),
            tasks=MULTICLASS, min_classes=k + 1, needs_each_class=False, includes=includes,
        )
        for k, includes in ((2, ""), (3, "top_2_accuracy"), (5, "top_3_accuracy"))
    ),
    *(
        Metric(
            "brier", "Brier score", "how far the probabilities are from what happened (0 is perfect)",
            "sum of squared errors / all cases", "{row_sum} / {n}",
            RowMean(lambda s: s.squared_errors()),
            tasks=tasks, higher_is_better=False, range=(0, most), is_loss=True, style=decimal, is_proper_name=True,
            needs_each_class=False,
        )
        for tasks, most in ((BINARY, 1), (MULTICLASS, 2))
    ),
    Metric(
        "log_loss", "Log loss", "a penalty that is heaviest for confident mistakes (0 is perfect)",
        "sum of −ln(probability of the truth) / all cases", "{row_sum} / {n}",
        RowMean(lambda s: formulas.log_loss(s.truth_probability()), lambda s: s.mistake_losses()),
        also=("cross-entropy",), higher_is_better=False, range=(0, math.inf), is_loss=True, style=decimal,
        needs_each_class=False,
    ),
    Metric(
        "cost", "Cost per case", "what the model's mistakes cost, on average over all cases",
        "(cost of FP × FP + cost of FN × FN) / all cases",
        "({fp_cost} × {negatives_missed} + {fn_cost} × {positives_missed}) / {n}",
        _cost(1, 1),  # `metrics_for` puts in the user's prices
        tasks=BINARY, higher_is_better=False, is_loss=True, style=decimal, needs_each_class=False,
        formula_with_others="(cost of FP × (FP + other negatives) + cost of FN × (FN + other positives)) / all cases",
    ),
    *_MULTILABEL_METRICS,
)
# fmt: on


def metrics_for(task: TaskName, classes: int, cost: tuple[float, float] | None = None) -> dict[str, Metric]:
    """Return the metrics that apply to a task with this many classes, by key.

    Cost is among them only if `cost` gives the prices of a false positive and a false negative.
    """
    metrics = {metric.key: metric for metric in CATALOGUE if task in metric.tasks and classes >= metric.min_classes}
    unpriced = metrics.pop("cost", None)
    if cost and unpriced:
        metrics["cost"] = replace(unpriced, measure=_cost(*cost), range=(0, max(cost)))
    if "mae" in metrics:
        metrics["mae"] = replace(metrics["mae"], range=(0, classes - 1))
    return metrics


def key_for(name: str, option: str) -> str:
    """Return the key of the metric that a user means by any of its names, or refuse an unknown name."""
    keys = {
        _normalised(known): metric.key for metric in CATALOGUE for known in (metric.key, metric.label, *metric.also)
    }
    if _normalised(name) not in keys:
        hint = did_you_mean(name, [metric.key for metric in CATALOGUE])
        raise InputError(f"{option}: there is no metric '{name}'.{hint} `reportgen metrics` lists them all.")
    return keys[_normalised(name)]


def _normalised(name: str) -> str:
    """Return a name in lower case, with only its letters and digits."""
    return re.sub(r"[\W_]", "", name.lower())
