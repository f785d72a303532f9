"""The metrics whose key takes a parameter, such as recall@fpr:0.05, and the parsing of such keys."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from reportgen.errors import InputError
from reportgen.formatting import NumberStyle, count, exact, listing, stated_percent
from reportgen.metrics import catalogue
from reportgen.metrics.catalogue import BINARY, Metric
from reportgen.metrics.operating_points import targets
from reportgen.metrics.operating_points.measures import AtCutOff, AtPrevalence, NetBenefit
from reportgen.options import parse_number

MIN_SHARE, MAX_CASES = 1e-9, 1e15
MAX_PARAMETER_LENGTH = 24
CONDITIONS = {"top": "top", "k": "top", "prevalence": "prevalence", "false_positive_rate": "fpr"}


def _recall_at_fpr(key: str, rate: float) -> Metric:
    shown = stated_percent(rate)
    return Metric(
        key,
        f"Recall at {shown} false positive rate",
        f"the share of the positive cases that the model finds when {shown} of the negative ones raise a false alarm",
        "TP at that cut-off / actual positives",
        "{found_sum} / {positives}",
        AtCutOff(key, targets.FalsePositiveRate(rate)),
        tasks=BINARY,
    )


def _recall_at_precision(key: str, rate: float) -> Metric:
    shown = stated_percent(rate)
    return Metric(
        key,
        f"Recall at {shown} precision",
        f"the largest share of the positive cases that the model can find while {shown} of its alarms are right",
        "TP at that cut-off / actual positives",
        "{found_sum} / {positives}",
        AtCutOff(key, targets.Precision(rate)),
        tasks=BINARY,
    )


def _specificity_at_recall(key: str, rate: float) -> Metric:
    shown = stated_percent(rate)
    return Metric(
        key,
        f"Specificity at {shown} recall",
        f"the share of the negative cases that the model clears when it finds {shown} of the positive ones",
        "TN at that cut-off / actual negatives",
        "{cleared_sum} / {negatives}",
        AtCutOff(key, targets.Recall(rate)),
        tasks=BINARY,
    )


def _precision_at_recall(key: str, rate: float) -> Metric:
    shown = stated_percent(rate)
    return Metric(
        key,
        f"Precision at {shown} recall",
        f"the share of the model’s alarms that are right when it finds {shown} of the positive cases",
        "TP at that cut-off / predicted positives at it",
        "{flagged_sum} / {flagged}",
        AtCutOff(key, targets.RecallForPrecision(rate)),
        tasks=BINARY,
    )


def _precision_at_top(key: str, cases: float) -> Metric:
    return Metric(
        key,
        f"Precision in the top {count(cases)}",
        f"the share of the model’s {count(cases)} highest scores that belong to positive cases",
        f"positives among them / {count(cases)}",
        "{flagged_sum} / {flagged}",
        AtCutOff(key, targets.Top(cases)),
        tasks=BINARY,
    )


def _precision_at_prevalence(key: str, share: float) -> Metric:
    shown, prior, other = stated_percent(share), f"{share:.10g}", f"{1 - share:.10g}"
    true_positives = f"{prior} × {{tp}} / {{positives}}"
    return Metric(
        key,
        f"Precision at {shown} prevalence",
        f"the share of the cases called positive that really would be, if {shown} of all cases were positive",
        f"{prior} × recall / ({prior} × recall + {other} × false positive rate)",
        f"({true_positives}) / ({true_positives} + {other} × {{fp}} / {{negatives}})",
        AtPrevalence(share, True, "the model never predicts the positive class, or the test set lacks a class"),
        tasks=BINARY,
    )


def _npv_at_prevalence(key: str, share: float) -> Metric:
    shown, prior, other = stated_percent(share), f"{1 - share:.10g}", f"{share:.10g}"
    cleared = f"{prior} × {{tn}} / {{negatives}}"
    return Metric(
        key,
        f"NPV at {shown} prevalence",
        f"the share of the cases called negative that really would be, if {shown} of all cases were positive",
        f"{prior} × specificity / ({prior} × specificity + {other} × FN / actual positives)",
        f"({cleared}) / ({cleared} + {other} × {{fn}} / {{positives}})",
        AtPrevalence(share, False, "the model never predicts the negative class, or the test set lacks a class"),
        tasks=BINARY,
    )


def _net_benefit(key: str, risk: float) -> Metric:
    measure, shown = NetBenefit(risk), stated_percent(risk)
    return Metric(
        key,
        f"Net benefit at {shown} risk",
        f"the gain per case from acting at a probability of {shown} or more, where a case found counts 1 and a false "
        f"alarm −{measure.odds:.3g} (0 is never acting)",
        f"(TP − {measure.odds:.3g} × FP) / all cases, at a cut-off of {exact(risk)}",
        "{row_sum} / {n}",
        measure,
        tasks=BINARY,
        range=(-measure.odds, 1),
        style=NumberStyle(percent=False, digits=4),
        needs_each_class=False,
    )


class Family(Struct, frozen=True):
    """The metrics that differ only in their parameter."""

    example: str  # a parameter
    metric: Callable[[str, float], Metric]
    counts_cases: bool = False  # and otherwise its parameter is a share


# By all of the key that comes before the parameter.
FAMILIES = {
    "recall@fpr:": Family("0.05", _recall_at_fpr),
    "recall@precision:": Family("0.8", _recall_at_precision),
    "specificity@recall:": Family("0.95", _specificity_at_recall),
    "precision@recall:": Family("0.8", _precision_at_recall),
    "precision@top:": Family("200", _precision_at_top, counts_cases=True),
    "precision@prevalence:": Family("0.02", _precision_at_prevalence),
    "npv@prevalence:": Family("0.02", _npv_at_prevalence),
    "net_benefit@": Family("0.3", _net_benefit),
}
EXAMPLES = [stem + family.example for stem, family in FAMILIES.items()]


class ParsedKey(Struct, frozen=True):
    """A metric's key, split into its family's stem and its parameter."""

    stem: str
    written: str
    parameter: float

    @property
    def key(self) -> str:
        """The key, with its parameter as the user wrote it."""
        return self.stem + self.written

    @property
    def meaning(self) -> str:
        """The key in a canonical form, which is the same for every spelling of the parameter."""
        return self.stem + exact(self.parameter)


def parse(name: str, option: str) -> ParsedKey:
    """Parse a key with a parameter, or refuse it in the name of `option`."""
    measured, _, rest = name.partition("@")
    condition, colon, written = re.sub(r"\s", "", rest).rpartition(":")
    stem = f"{_canonical_name(measured)}@{_canonical_name(condition)}{colon}"
    if stem not in FAMILIES:
        raise InputError(
            f"{option}: there is no metric '{name}'. Those with a parameter are as in {listing(EXAMPLES, 9)}."
        )
    family = FAMILIES[stem]
    if len(written) > MAX_PARAMETER_LENGTH or not re.fullmatch(r"[-+]?[0-9.]+([eE][-+]?[0-9]+|%)?", written):
        raise InputError(f"{option}: '{name}' should end in a number, as in {stem}{family.example}.")
    try:
        return ParsedKey(stem, written, _parse_case_count(written) if family.counts_cases else share(written))
    except ValueError as error:
        raise InputError(f"{option}: in {stem}{written}, {error}.") from None


def _canonical_name(name: str) -> str:
    plain = re.sub(r"[\s-]+", "_", name.strip().lower())
    with contextlib.suppress(InputError):
        plain = catalogue.key_for(plain, "")
    return CONDITIONS.get(plain, plain)


def share(written: str) -> float:
    """Parse a proportion strictly between 0 and 1.

    At 0 or 1 a figure would rest on the one most extreme case, and no interval holds.
    """
    value = parse_number(written)
    if not MIN_SHARE <= value <= 1 - MIN_SHARE:
        hint = f". For a percentage, write {written}%" if 1 <= value < 100 and "%" not in written else ""
        raise ValueError(f"the parameter must lie above 0 and below 1{hint}")
    return value


def _parse_case_count(written: str) -> float:
    value = parse_number(written)
    if "%" in written or not (value.is_integer() and 1 <= value <= MAX_CASES):
        raise ValueError("the parameter must be a whole number of cases, from 1 up")
    return value


def metrics_among(keys: Iterable[str]) -> Iterator[Metric]:
    """Yield the metric of each key that is well formed."""
    for key in keys:
        with contextlib.suppress(InputError):
            if (parsed := parse(key, "")).key == key:
                yield FAMILIES[parsed.stem].metric(key, parsed.parameter)
