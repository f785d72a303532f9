"""Ordered classes: each is one step from the next, and every answer is one of them."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction

from msgspec.structs import replace

from reportgen.errors import InputError, comma_list, setting
from reportgen.formatting import counted, quoted
from reportgen.options import ReadingOptions
from reportgen.reading.labels.classes import Classes
from reportgen.reading.tables.values import MAX_CLASSES, Column
from reportgen.reading.vocabulary import conventions
from reportgen.reading.vocabulary.spelling import as_written, is_fraction, loose_key

FEW_HOLES = 3


def _value(label: str) -> Fraction | None:
    value = as_written(loose_key(label))
    return None if value is None else Fraction(value)


def in_order(
    classes: Classes, answers: Iterable[Iterable[str]], scored: Iterable[str], options: ReadingOptions
) -> Classes:
    """`answers` has each model's labels, and `scored` the classes that have a score and no case."""
    if options.positive is not None:
        raise InputError("--positive needs two classes, and --ordinal three or more. Leave one out.")
    if not (options.classes or options.class_names):
        names = _numeric_scale(classes.names, [set(own) for own in answers], set(scored))
        classes = replace(classes, names=names, added=tuple(name for name in names if name not in classes.names))
    if len(classes.names) < 3 and classes.marks:
        raise InputError(
            f"--ordinal: no model answers {quoted(classes.marks)}, so it was taken for a missing label, which leaves "
            f"only {quoted(classes.names)}. If it is a grade, list the whole scale with --classes."
        )
    if len(classes.names) < 3:
        raise InputError(
            f"--ordinal needs three or more classes, and there are only {quoted(classes.names)}. Leave it out, since "
            "with two every miss is one step; or list the whole scale with --classes."
        )
    return classes


def _numeric_scale(names: list[str], answers: list[set[str]], scored: set[str]) -> list[str]:
    grades = {value: name for name in names if (value := _value(name)) is not None}
    if len(grades) < len(names):
        raise InputError(
            f"--ordinal: the classes {quoted(names, 10)} have no order of their own. List them from lowest to highest "
            "with --classes."
        )
    given = [_values(own - conventions.UNLABELLED) for own in answers]
    step, low, high = _step(sorted(grades), set().union(*given, _values(scored))), min(grades), max(grades)
    size = int((high - low) / step) + 1
    if size - len(grades) > max(len(grades), FEW_HOLES) or size > MAX_CLASSES:
        listed = setting("--classes", comma_list([grades[value] for value in sorted(grades)][:40]))
        raise InputError(
            f"--ordinal: the grades {quoted(names, 10)} are unevenly spaced. To put each one step from the next, pass "
            f"{listed}; to keep their distances, list the grades between them too.",
            [{"classes": [grades[value] for value in sorted(grades)]}],
        )
    # Answers that run one past the scale and never reach its other end may be coded from another start.
    beyond = _values(scored).union(*(own for own in given if not _may_be_shifted(own, low, high, step)))
    while low - step in (beyond if low == min(grades) else _values(scored)):
        low -= step
    while high + step in (beyond if high == max(grades) else _values(scored)):
        high += step
    scale = (low + place * step for place in range(int((high - low) / step) + 1))
    return [grades.get(own) or f"{Decimal(own.numerator) / own.denominator:f}" for own in scale]


def _values(labels: Iterable[str]) -> set[Fraction]:
    return {value for value in map(_value, labels) if value is not None}


def _step(grades: list[Fraction], answers: set[Fraction]) -> Fraction:
    """The largest that fits; but a truth of 1, 3 and 5, or of 1 and 5, beside answers of 2 has steps of 1."""
    gaps = [b - a for a, b in itertools.pairwise(grades)]
    unit = math.lcm(*(gap.denominator for gap in gaps))
    step = Fraction(math.gcd(*(int(gap * unit) for gap in gaps)), unit)
    between = [own for own in answers if grades[0] < own < grades[-1] and (own - grades[0]) % step]
    are_whole = all(own.denominator == 1 for own in [*grades, *between])
    return Fraction(1) if between and are_whole and step < 5 else step


def _may_be_shifted(answers: set[Fraction], low: Fraction, high: Fraction, step: Fraction) -> bool:
    return bool(answers) and (min(answers), max(answers)) in ((low - step, high - step), (low + step, high + step))


def refuse_estimates(column: Column, example: str) -> InputError:
    return column.error(
        f"holds numbers such as {quoted([example])}, which lie between the grades. Round a regressor's estimates to "
        "the grades first, since the cut points are part of the model."
    )


def check_fractions(column: Column, outside: Counter[str]) -> None:
    if fractions := [label for label in outside if is_fraction(label)]:
        raise refuse_estimates(column, fractions[0])


def check_off_the_scale(column: Column, outside: Counter[str], classes: Classes, options: ReadingOptions) -> None:
    """With --missing, an answer that is no grade counts as none."""
    if options.missing is None:
        raise column.error(
            f"holds {counted(outside.total(), 'answer')} outside the order {quoted(classes.names, 10)}, such as "
            f"{quoted(outside, 3)}. If the scale has more grades, list all with --classes. Otherwise pass "
            f"{setting('--missing', 'wrong')} to count each as the grade furthest from the truth, or "
            f"{setting('--missing', 'drop')}.",
            remedies=[{"missing": "wrong"}, {"missing": "drop"}],
        )
