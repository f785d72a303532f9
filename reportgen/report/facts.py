"""Facts, such as latency, size and price, in words: their labels, their figures, and how two models compare."""

import math
import re
from collections.abc import Iterable
from typing import cast

from reportgen.formatting import MAX_DIGITS, NumberStyle
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.measures import Measure

MAX_FACTS_IN_TABLE = 4
SIGNIFICANT_DIGITS = 3
TIME_UNITS = {"ns": "ns", "us": "µs", "ms": "ms", "s": "s", "sec": "s", "secs": "s", "seconds": "s"}
UNITS = TIME_UNITS | {unit.lower(): unit for unit in ("kB", "MB", "GB", "KiB", "MiB", "GiB", "USD", "EUR", "GBP")}
# A name says what a fact is only if it has a word of one kind, and besides that only units and these qualifiers.
# So train_time is not the model's speed, nor batch_size its size.
KINDS = {
    "speed": {"latency", "time", "runtime", "duration"},
    "size": {"size", "params", "parameters"},
    "price": {"price", "cost"},
}
QUALIFIERS = re.compile(
    r"model|inference|predict|prediction|response|mean|avg|median|cpu|gpu|disk|file|bytes|p\d+|per|\d+[km]?|"
    r"case|row|call|request|tokens?|month"
)


def _words(name: str) -> list[str]:
    return [word for word in re.split(r"[_\s]+", name) if word] or [name]


def _subject_and_unit(name: str) -> tuple[str, str]:
    """Split a name such as latency_ms into what is measured and the unit, which may be empty."""
    *first, last = words = _words(name)
    has_unit = first and first[-1] != "per" and last.lower() in UNITS
    return (" ".join(first), UNITS[last.lower()]) if has_unit else (" ".join(words), "")


def fact_subject(name: str) -> str:
    """Return what a fact measures, as it stands in a sentence: "latency" for latency_ms."""
    return _subject_and_unit(name)[0]


def fact_metric(name: str, values: Iterable[float | None] = ()) -> Metric:
    """Return a fact in the form of a metric, so that it is labelled and formatted as one. Nothing measures it."""
    subject, unit = _subject_and_unit(name)
    label = UNITS.get(name.lower()) or subject[0].upper() + subject[1:] + (f" ({unit})" if unit else "")
    meaning = "a cost of using the model, where less is better"
    return Metric(
        name,
        label,
        meaning,
        formula="",
        worked_formula="",
        measure=cast(Measure, None),
        higher_is_better=False,
        range=(0, math.inf),
        style=_style([value for value in values if value is not None]),
        is_proper_name=len(label) == 1 or name.lower() in UNITS,
    )


def _style(values: list[float]) -> NumberStyle:
    """Return the style with the fewest decimals that gives each value three significant digits, or all that it has."""

    def decimals(value: float) -> int:
        most = min(max(SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(abs(value))), 0), MAX_DIGITS)
        return next((digits for digits in range(most) if round(value, digits) == value), most)

    return NumberStyle(False, max(map(decimals, filter(None, values)), default=0))


def _kind(name: str) -> str | None:
    """Return whether the name says that a fact is a speed, a size or a price, or None if it does not."""
    words = {word for word in map(str.lower, _words(name)) if word not in UNITS and not QUALIFIERS.fullmatch(word)}
    return next((kind for kind, names in KINDS.items() if words and words <= names), None)


def describe_saving(name: str, value: float, other: float, rival: str | None) -> str:
    """Say how much lower a model's fact is than a rival's, as in "is 7 times as fast as big".

    The rival is left unnamed if it is None. A ratio is rounded down, so the saving is never overstated.
    """
    (subject, unit), kind, style = (
        _subject_and_unit(name),
        _kind(name),
        _style([value, other]).distinguishing([value, other]),
    )
    ratio = other / value if value else math.inf
    if not kind or not 1.1 <= ratio < 1e6:
        mine, theirs = (f"{style(number)} {unit}".strip() for number in (value, other))
        return f"is lower on {subject} ({mine} against {theirs}{f' for {rival}' if rival else ''})"
    as_rival, than_rival = (f" as {rival}", f" than {rival}") if rival else ("", "")
    times = math.floor(ratio + 1e-9) if ratio >= 5 else math.floor(ratio * 10 + 1e-9) / 10
    if kind == "speed":
        return f"is {times:,g} times as fast{as_rival}"
    share = math.floor((1 - value / other) * 100 + 1e-9)
    return f"is {min(share, 99)}% {'smaller' if kind == 'size' else 'cheaper'}{than_rival}"
