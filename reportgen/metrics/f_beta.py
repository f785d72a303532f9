"""The F-beta scores, such as f2 and f0.5: F1 with recall counted beta times as much as precision."""

import math
import re
from functools import partial

from msgspec.structs import replace

from reportgen.errors import InputError
from reportgen.formatting import exact
from reportgen.metrics import formulas
from reportgen.metrics.catalogue import NO_LABEL_AT_ALL, Metric
from reportgen.metrics.measures import CountFormula, Measure
from reportgen.metrics.row_sums import ratio_of_sums

MIN_BETA, MAX_BETA = 0.01, 100
NAME = r"(?:(micro|weighted|macro)[\s_-]*)?f[\s_-]?([0-9]{0,6}\.?[0-9]{1,6})(?:[\s_-]*score)?"


def key_for(name: str, option: str) -> str | None:
    """Return the key of the F score that a user names, as f0.5 for "F.50", or None if the name is of no F score."""
    if not (match := re.fullmatch(NAME, name.strip().lower())):
        return None
    average, written = match.groups()
    if re.match("0[0-9]", written):  # f05 often means 0.5
        raise InputError(f"{option}: write the beta of '{name}' with its decimal point, as in f0.5.")
    if not MIN_BETA <= float(written) <= MAX_BETA:
        raise InputError(f"{option}: the beta of '{name}' must lie from {MIN_BETA} to {MAX_BETA}, as in f2 or f0.5.")
    return f"{'' if average in (None, 'macro') else f'{average}_'}f{exact(float(written))}"


def split_key(key: str) -> tuple[str, float]:
    """Return the F1 that an F-beta key is a form of, with its beta. Any other key comes back as it is, with 1."""
    match = re.fullmatch(r"((?:micro_|weighted_)?f)((?:0|[1-9][0-9]{0,2})(?:\.[0-9]{0,5}[1-9])?)", key)
    return (f"{match[1]}1", float(match[2])) if match and MIN_BETA <= float(match[2]) <= MAX_BETA else (key, 1)


def with_beta(f1: Metric, beta: float) -> Metric:
    """Return a task's F1, whether binary, macro, weighted or micro, restated for another beta."""
    if beta == 1:
        return f1
    name, of_hits, of_misses = f"F{exact(beta)}", f"{1 + beta**2:.10g}", f"{beta**2:.10g}"

    def restated(formula: str) -> str:
        formula = formula.replace("2 TP", f"{of_hits} TP").replace("2 × {tp}", f"{of_hits} × {{tp}}")
        return re.sub(r"FP \+ (?=\(?FN)", f"FP + {of_misses} ", formula).replace("F1", name)

    return replace(
        f1,
        key=f1.key.removesuffix("f1") + name.lower(),
        label=f1.label.replace("F1", name),
        meaning=meaning(f1.meaning, beta),
        formula=restated(f1.formula),
        formula_with_others=restated(f1.formula_with_others),
        worked_formula=restated(f1.worked_formula).replace("{positives_missed}", f"{of_misses} × {{positives_missed}}"),
        measure=_measure(f1, beta),
        also=(),
    )


def meaning(of_f1: str, beta: float) -> str:
    """Return the meaning of an F1, with which of its two rates this beta favours."""
    if beta == 1:
        return of_f1
    more, times = ("recall", beta) if beta > 1 else ("precision", 1 / beta)
    weight = "twice" if times == 2 else f"{times:.4g} times"
    return of_f1.replace("precision and recall", f"precision and recall (with {more} counted {weight} as much)")


def _measure(f1: Metric, beta: float) -> Measure:
    """Return the measure that averages the F-beta score in the way of this F1."""
    if f1.key == "micro_f1":
        return ratio_of_sums(
            lambda a: (1 + beta**2) * a.per_cell.tp,
            lambda a: (1 + beta**2) * a.per_cell.tp + beta**2 * a.per_cell.fn + a.per_cell.fp,
            NO_LABEL_AT_ALL,
        )
    assert isinstance(f1.measure, CountFormula)
    term, undefined = partial(formulas.class_f_beta, beta=beta), f1.measure.undefined
    if "binary" in f1.tasks:
        return CountFormula(lambda t: term(t.pos, otherwise=math.nan), undefined)
    average = formulas.weighted_average if f1.key == "weighted_f1" else formulas.macro_average
    return CountFormula(partial(average, term=term), undefined)
