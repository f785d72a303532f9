"""One entry for each metric. Tables, help, glossary and gate all read from here."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from reportgen.arrays import Floats, ratio
from reportgen.errors import InputError, suggestion
from reportgen.formatting import Style, decimal, percent
from reportgen.metrics import formulas as f
from reportgen.metrics.tally import Tally
from reportgen.results.records import TaskName

BINARY: tuple[TaskName, ...] = ("binary",)
MULTICLASS: tuple[TaskName, ...] = ("multiclass",)


@dataclass(frozen=True)
class Metric:
    key: str
    label: str
    meaning: str  # completes "<label> is ..."
    formula: str
    worked: str  # the formula, with fields that analysis/worked.py fills from the report's counts
    also: tuple[str, ...] = ()
    tasks: tuple[TaskName, ...] = BINARY + MULTICLASS
    needs: Literal["labels", "scores", "probabilities"] = "labels"
    higher_is_better: bool = True
    range: tuple[float, float] = (0, 1)
    is_loss: bool = False  # its interval is made on the log scale
    style: Style = percent
    undefined: str = "the test set holds only one class"
    compute: Callable[[Tally], Floats] | None = None
    share: Callable[[Tally], tuple[Any, Any]] | None = None  # for a plain proportion: its part and its whole
    among: Literal["all", "positives", "negatives"] | None = None  # its rows, where they are the same for every model
    top: int = 0  # the k of top-k accuracy

    @property
    def name(self) -> str:
        """The label as it stands inside a sentence."""
        return self.label[0].lower() + self.label[1:] if self.label[1].islower() and self.key != "brier" else self.label

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    def of(self, tally: Tally) -> Floats:
        if self.share:
            return ratio(*self.share(tally))
        assert self.compute, f"{self.key} is not a metric of labels"
        return self.compute(tally)


NO_POSITIVES = "the test set holds no positive case"
NO_NEGATIVES = "the test set holds no negative case"
NEVER_POSITIVE = "the model never predicts the positive class"
NEVER_NEGATIVE = "the model never predicts the negative class"

# fmt: off
CATALOGUE = (
    Metric(
        "accuracy", "Accuracy", "the share of all cases that the model gets right",
        "correct / all cases", "{correct} / {n}", also=("percent correct",),
        share=lambda t: (f.correct(t), f.cases(t)), among="all",
    ),
    Metric(
        "error_rate", "Error rate", "the share of all cases that the model gets wrong",
        "wrong / all cases", "{wrong} / {n}", also=("misclassification rate",), higher_is_better=False,
        share=lambda t: (f.wrong(t), f.cases(t)), among="all",
    ),
    Metric(
        "precision", "Precision", "the share of the cases called positive that really are",
        "TP / predicted positives", "{tp} / {called_positive}", also=("PPV", "positive predictive value"),
        tasks=BINARY, undefined=NEVER_POSITIVE, share=lambda t: (t.pos.tp, t.pos.predicted),
    ),
    Metric(
        "precision", "Macro precision", "how often an answer is right, averaged over the classes",
        "mean of each class's precision", "{class_sum} / {classes}", also=("PPV",),
        tasks=MULTICLASS, compute=lambda t: f.macro(t, f.class_precision),
    ),
    Metric(
        "recall", "Recall", "the share of the positive cases that the model finds",
        "TP / actual positives", "{tp} / {positives}", also=("sensitivity", "true positive rate", "TPR"),
        tasks=BINARY, undefined=NO_POSITIVES, share=lambda t: (t.pos.tp, t.pos.actual), among="positives",
    ),
    Metric(
        "recall", "Macro recall", "the share of a class that the model finds, averaged over the classes",
        "mean of each class's recall", "{class_sum} / {classes}", also=("sensitivity",),
        tasks=MULTICLASS, compute=lambda t: f.macro(t, f.class_recall),
    ),
    Metric(
        "specificity", "Specificity", "the share of the negative cases that the model clears",
        "TN / actual negatives", "{tn} / {negatives}", also=("true negative rate", "TNR"),
        tasks=BINARY, undefined=NO_NEGATIVES, share=lambda t: (t.neg.tp, t.neg.actual), among="negatives",
    ),
    Metric(
        "npv", "Negative predictive value", "the share of the cases called negative that really are",
        "TN / predicted negatives", "{tn} / {called_negative}", also=("NPV",),
        tasks=BINARY, undefined=NEVER_NEGATIVE, share=lambda t: (t.neg.tp, t.neg.predicted),
    ),
    Metric(
        "false_positive_rate", "False positive rate", "the share of the negative cases that raise a false alarm",
        "FP / actual negatives", "{negatives_missed} / {negatives}", also=("FPR", "type I error rate"),
        tasks=BINARY, higher_is_better=False, undefined=NO_NEGATIVES,
        share=lambda t: (t.neg.fn, t.neg.actual), among="negatives",
    ),
    Metric(
        "false_negative_rate", "False negative rate", "the share of the positive cases that the model misses",
        "FN / actual positives", "{fn} / {positives}", also=("FNR", "type II error rate"),
        tasks=BINARY, higher_is_better=False, undefined=NO_POSITIVES,
        share=lambda t: (t.pos.fn, t.pos.actual), among="positives",
    ),
    Metric(
        "false_discovery_rate", "False discovery rate",
        "the share of the cases called positive that are not, which some textbooks call “false positive”",
        "FP / predicted positives", "{fp} / {called_positive}", also=("FDR",),
        tasks=BINARY, higher_is_better=False, undefined=NEVER_POSITIVE, share=lambda t: (t.pos.fp, t.pos.predicted),
    ),
    Metric(
        "false_omission_rate", "False omission rate",
        "the share of the cases called negative that are not, which some textbooks call “false negative”",
        "FN / predicted negatives", "{wrongly_cleared} / {called_negative}", also=("FOR",),
        tasks=BINARY, higher_is_better=False, undefined=NEVER_NEGATIVE, share=lambda t: (t.neg.fp, t.neg.predicted),
    ),
    Metric(
        "f1", "F1", "a blend of precision and recall that is high only when both are",
        "2 TP / (2 TP + FP + FN)", "2 × {tp} / (2 × {tp} + {fp} + {fn})", also=("F-score",), tasks=BINARY,
        undefined="no case is positive or is called positive", compute=lambda t: f.class_f1(t.pos, math.nan),
    ),
    Metric(
        "f1", "Macro F1", "a blend of precision and recall, averaged over the classes",
        "mean of each class's F1", "{class_sum} / {classes}", also=("F-score",),
        tasks=MULTICLASS, compute=lambda t: f.macro(t, f.class_f1),
    ),
    Metric(
        "weighted_f1", "Weighted F1", "a blend of precision and recall in which larger classes count for more",
        "sum of (F1 × class size) / all cases", "{row_sum} / {n}", tasks=MULTICLASS, compute=f.weighted_f1,
    ),
    Metric(
        "balanced_accuracy", "Balanced accuracy", "the accuracy if every class were equally common",
        "sum of each class's recall / classes", "{class_sum} / {classes}", compute=lambda t: f.macro(t, f.class_recall),
    ),
    Metric(
        "mcc", "MCC", "how closely the answers follow the truth, from 0 for guessing to 1 for perfect",
        "(accuracy − chance) / √(spread of truth × spread of answers)",
        "({accuracy} − {chance}) / √({truth_spread} × {answer_spread})", also=("Matthews correlation", "phi"),
        range=(-1, 1), style=decimal, compute=f.mcc,
    ),
    Metric(
        "kappa", "Kappa", "how much of the gap between lucky guessing (0) and perfection (1) the model closes",
        "(accuracy − chance) / (1 − chance)", "({accuracy} − {chance}) / (1 − {chance})", also=("Cohen's kappa",),
        range=(-1, 1), style=decimal, compute=f.kappa,
    ),
    Metric(
        "auc", "AUC", "the chance that a positive case scores above a negative one (0.5 is guessing, 1 is perfect)",
        "pairs in the right order / all pairs", "{pair_sum} / ({positives} × {negatives})",
        also=("ROC AUC", "concordance index"), tasks=BINARY, needs="scores", style=decimal,
    ),
    Metric(
        "auc", "Macro AUC",
        "the chance that a class's own case scores above another, averaged over the classes (0.5 is guessing)",
        "mean of each class's AUC against the rest", "{class_sum} / {classes}",
        also=("ROC AUC", "concordance index"), tasks=MULTICLASS, needs="scores", style=decimal,
    ),
    Metric(
        "average_precision", "Average precision",
        "how few false alarms score above the positive cases (1 is perfect)",
        "sum of the precision at each positive case / positives", "{positive_sum} / {positives}",
        also=("AP", "PR AUC"), tasks=BINARY, needs="scores", style=decimal, undefined=NO_POSITIVES,
    ),
    Metric(
        "average_precision", "Macro average precision",
        "how few other cases score above a class's own, averaged over the classes (1 is perfect)",
        "mean of each class's average precision", "{class_sum} / {classes}",
        also=("mAP", "PR AUC"), tasks=MULTICLASS, needs="scores", style=decimal,
    ),
    *(
        Metric(
            f"top_{k}_accuracy", f"Top-{k} accuracy",
            f"the share of cases whose class is among the model's first {k} choices",
            f"cases in the top {k} / all cases", "{hit_sum} / {n}", tasks=MULTICLASS, needs="scores", top=k,
        )
        for k in (2, 3, 5)
    ),
    *(
        Metric(
            "brier", "Brier score", "how far the probabilities are from what happened (0 is perfect)",
            "sum of squared errors / all cases", "{row_sum} / {n}", tasks=tasks, needs="probabilities",
            higher_is_better=False, range=(0, most), is_loss=True, style=decimal,
        )
        for tasks, most in ((BINARY, 1), (MULTICLASS, 2))
    ),
    Metric(
        "log_loss", "Log loss", "a penalty that is heaviest for confident mistakes (0 is perfect)",
        "sum of −ln(probability of the truth) / all cases", "{row_sum} / {n}", also=("cross-entropy",),
        needs="probabilities", higher_is_better=False, range=(0, math.inf), is_loss=True, style=decimal,
    ),
    Metric(
        "cost", "Cost per case", "what the model's mistakes cost, on average over all cases",
        "(cost of FP × FP + cost of FN × FN) / all cases", "({fp_cost} × {negatives_missed} + {fn_cost} × {fn}) / {n}",
        tasks=BINARY, higher_is_better=False, range=(0, math.inf), is_loss=True, style=decimal,
    ),
)
# fmt: on


def metrics_for(task: TaskName, classes: int, cost: tuple[float, float] | None = None) -> dict[str, Metric]:
    """The metrics that apply, by key."""
    metrics = {metric.key: metric for metric in CATALOGUE if task in metric.tasks and metric.top < classes}
    unpriced = metrics.pop("cost", None)
    if cost and unpriced:
        metrics["cost"] = replace(
            unpriced,
            range=(0, max(cost)),
            compute=lambda t: ratio(cost[0] * t.neg.fn + cost[1] * t.pos.fn, f.cases(t)),
        )
    return metrics


def key_for(name: str, option: str) -> str:
    """The key of the metric that a user means by any of its names."""
    keys = {_plain(known): metric.key for metric in CATALOGUE for known in (metric.key, metric.label, *metric.also)}
    if _plain(name) not in keys:
        hint = suggestion(name, [metric.key for metric in CATALOGUE])
        raise InputError(f"{option}: there is no metric '{name}'.{hint} `reportgen metrics` lists them all.")
    return keys[_plain(name)]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
