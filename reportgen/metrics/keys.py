"""Parsing of the metric keys that a user can write, and the one-vs-rest metrics that a key with a class names.

A key is plain, has a class as in recall[cat], or has a parameter as in recall@fpr:0.05. An F score may have any
beta, as in f2.
"""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from reportgen.errors import InputError, did_you_mean
from reportgen.formatting import listing, quoted
from reportgen.metrics import catalogue, f_beta, formulas
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.measures import CountFormula, CountRatio, Measure
from reportgen.results.records import TaskName

if TYPE_CHECKING:
    from reportgen.metrics.confusion_counts import ConfusionCounts


CLASS_METRIC_MEANINGS = {
    "precision": "the share of the cases called {} that really are",
    "recall": "the share of the {} cases that the model finds",
    "specificity": "the share of the other cases that the model does not call {}",
    "f1": "a blend of precision and recall for {} that is high only when both are",
}

MAX_METRICS = 100  # with a class or a parameter, in one report


def _split_class(key: str) -> tuple[str, str | None]:
    """Return a key's metric and its class, which is None if it names no class."""
    match = re.fullmatch(r"([^\[]+)\[(.+)\]", key, re.DOTALL)
    return (match[1], match[2]) if match else (key, None)


def class_key_for(name: str, option: str) -> str:
    """Return the key of a metric that a user names, with or without a class."""
    plain, label = _split_class(name.strip())
    key = f_beta.key_for(plain, option) or catalogue.key_for(plain, option)
    if label is None:
        return key
    if f_beta.split_key(key)[0] not in CLASS_METRIC_MEANINGS:
        raise InputError(
            f"{option}: only {listing(list(CLASS_METRIC_MEANINGS))} can be asked of one class, and not {key}."
        )
    shown = re.sub(r"\A([1-9]\d*|0)\.0+\Z", r"\1", label.strip())  # as reading shows the class 428.0
    return f"{key}[{shown}]"


def check_class(key: str, classes: list[str], option: str) -> None:
    """Refuse a key that names a class which is not among these."""
    _, label = _split_class(key)
    if label is not None and label not in classes:
        raise InputError(
            f"{option}: there is no class '{label}'.{did_you_mean(label, classes)} The "
            f"classes are {quoted(classes, 12)}."
        )


def class_metrics_among(keys: Iterable[str], classes: list[str]) -> dict[str, Metric]:
    """Return, by key, the one-vs-rest metrics that the keys name for any of these classes."""
    parts = {key: _split_class(key) for key in keys}
    return {
        key: _one_vs_rest_metric(plain, label, classes.index(label))
        for key, (plain, label) in parts.items()
        if label is not None and f_beta.split_key(plain)[0] in CLASS_METRIC_MEANINGS and label in classes
    }


def binary_metric(key: str) -> Metric:
    """Return the binary metric that a key of one class restates, such as f2 for f2[cat]."""
    base, beta = f_beta.split_key(_split_class(key)[0])
    return f_beta.with_beta(catalogue.metrics_for("binary", 2)[base], beta)


def _one_vs_rest_metric(key: str, label: str, code: int) -> Metric:
    """Return a binary metric restated for one class against the rest."""
    binary, name, (base, beta) = binary_metric(key), f"“{label}”", f_beta.split_key(key)
    return replace(
        binary,
        key=f"{key}[{label}]",
        label=f"{binary.label} for {name}",
        meaning=f_beta.meaning(CLASS_METRIC_MEANINGS[base], beta).format(name),
        formula=f"{binary.formula}, with {name} as the positive class",
        formula_with_others="",
        measure=_one_vs_rest_measures(code, name, beta)[base],
        also=(),
        class_code=code,
    )


def _one_vs_rest_measures(code: int, name: str, beta: float) -> dict[str, Measure]:
    """Return the measures of one class against the rest, by key. That of "f1" is the F score of this beta."""

    def true_negatives_and_negatives(confusion: "ConfusionCounts") -> tuple[Any, Any]:
        others = formulas.cases(confusion) - confusion.of_class(code).actual
        return others - confusion.of_class(code).fp, others

    return {
        "precision": CountRatio(
            lambda t: (t.of_class(code).tp, t.of_class(code).predicted), f"the model never answers {name}"
        ),
        "recall": CountRatio(
            lambda t: (t.of_class(code).tp, t.of_class(code).actual),
            f"the test set holds no {name} case",
            part=lambda a: (a.cells.actual == code) & a.is_correct,
        ),
        "specificity": CountRatio(
            true_negatives_and_negatives,
            f"the test set holds only {name} cases",
            part=lambda a: (a.cells.actual != code) & (a.predicted != code),
        ),
        "f1": CountFormula(
            lambda t: formulas.class_f_beta(t.of_class(code), beta, float("nan")), f"no case is or is called {name}"
        ),
    }


def has_parameter(key: str) -> bool:
    """Return whether a key names an operating point, as recall@fpr:0.05 does."""
    return "@" in key.partition("[")[0]  # a class may be called a@b


def split_end(name: str) -> tuple[str, str]:
    """Return a name without the end of its interval, and that end: "low" for recall.low, "high", or ""."""
    match = re.fullmatch(r"(.+)\.(low|high)", name.strip(), re.DOTALL | re.IGNORECASE)
    return (match[1], match[2].lower()) if match else (name.strip(), "")


def key_for(name: str, option: str) -> str:
    """Return the key of the metric that a user means by any of its names. A parameter stays as it was written."""
    if end := split_end(name)[1]:
        raise InputError(
            f'{option}: .{end} belongs in a requirement, once, as in "recall.low>=0.9". Leave it out here.'
        )
    if not has_parameter(name):
        return class_key_for(name, option)
    from reportgen.metrics.operating_points import families

    return families.parse(name, option).key


def first_spellings(keys: list[str]) -> dict[str, str]:
    """Map each key to the first of them that means the same, as recall@fpr:5% and recall@fpr:0.05 do."""
    if not any(map(has_parameter, keys)):
        return {key: key for key in keys}
    from reportgen.metrics.operating_points import families

    meanings = {key: families.parse(key, "").meaning if has_parameter(key) else key for key in keys}
    first = {meanings[key]: key for key in reversed(keys)}
    return {key: first[meanings[key]] for key in keys}


def metrics_among(keys: Iterable[str], task: TaskName, classes: list[str]) -> dict[str, Metric]:
    """Return the metrics of those keys that have a class, a beta or a parameter, and apply to this task and classes."""
    keys = list(keys)
    metrics = class_metrics_among(keys, classes)
    for key in keys:
        base, beta = f_beta.split_key(key)
        if beta != 1 and (f1 := catalogue.metrics_for(task, len(classes)).get(base)):
            metrics[key] = f_beta.with_beta(f1, beta)
    if with_parameter := list(filter(has_parameter, keys)):
        from reportgen.metrics.operating_points import families

        metrics |= {metric.key: metric for metric in families.metrics_among(with_parameter) if task in metric.tasks}
    return metrics
