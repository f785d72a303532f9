"""A metric of one class against the rest, whose key is written as in recall[cat]."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from reportgen.errors import InputError, suggestion
from reportgen.formatting import listing, quoted
from reportgen.metrics import catalogue, formulas
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.measures import Formula, Measure, Share

if TYPE_CHECKING:
    from reportgen.metrics.tally import Tally

MEANINGS = {
    "precision": "the share of the cases called {} that really are",
    "recall": "the share of the {} cases that the model finds",
    "specificity": "the share of the other cases that the model does not call {}",
    "f1": "a blend of precision and recall for {} that is high only when both are",
}


def _split(key: str) -> tuple[str, str | None]:
    match = re.fullmatch(r"([^\[]+)\[(.+)\]", key, re.DOTALL)
    return (match[1], match[2]) if match else (key, None)


def key_for(name: str, option: str) -> str:
    """The key of any metric that a user names, with or without a class."""
    plain, label = _split(name.strip())
    key = catalogue.key_for(plain, option)
    if label is None:
        return key
    if key not in MEANINGS:
        raise InputError(f"{option}: only {listing(list(MEANINGS))} can be asked of one class, and not {key}.")
    shown = re.sub(r"\A([1-9]\d*|0)\.0+\Z", r"\1", label.strip())  # as reading shows the class 428.0
    return f"{key}[{shown}]"


def check_class(key: str, classes: list[str], option: str) -> None:
    _, label = _split(key)
    if label is not None and label not in classes:
        raise InputError(
            f"{option}: there is no class '{label}'.{suggestion(label, classes)} The classes are {quoted(classes, 12)}."
        )


def metrics_among(keys: Iterable[str], classes: list[str]) -> dict[str, Metric]:
    """Those of the keys that name a metric of one of these classes."""
    found = {key: _split(key) for key in keys}
    return {
        key: _metric(plain, label, classes.index(label))
        for key, (plain, label) in found.items()
        if label is not None and plain in MEANINGS and label in classes
    }


def _metric(key: str, label: str, code: int) -> Metric:
    binary, name = catalogue.metrics_for("binary", 2)[key], f"“{label}”"
    return replace(
        binary,
        key=f"{key}[{label}]",
        label=f"{binary.label} for {name}",
        meaning=MEANINGS[key].format(name),
        formula=f"{binary.formula}, with {name} as the positive class",
        formula_with_others="",
        measure=_measures(code, name)[key],
        also=(),
        of_class=code,
    )


def _measures(code: int, name: str) -> dict[str, Measure]:
    def cleared(tally: "Tally") -> tuple[Any, Any]:
        others = formulas.cases(tally) - tally.of_class(code).actual
        return others - tally.of_class(code).fp, others

    return {
        "precision": Share(
            lambda t: (t.of_class(code).tp, t.of_class(code).predicted), f"the model never answers {name}"
        ),
        "recall": Share(
            lambda t: (t.of_class(code).tp, t.of_class(code).actual),
            f"the test set holds no {name} case",
            part=lambda a: (a.cells.actual == code) & a.right,
        ),
        "specificity": Share(
            cleared,
            f"the test set holds only {name} cases",
            part=lambda a: (a.cells.actual != code) & (a.predicted != code),
        ),
        "f1": Formula(lambda t: formulas.class_f1(t.of_class(code), float("nan")), f"no case is or is called {name}"),
    }
