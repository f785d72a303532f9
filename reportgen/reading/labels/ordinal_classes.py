"""Ordinal classes: each is one step from the next, and every prediction is one of them."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction

from msgspec.structs import replace

from reportgen.errors import InputError, comma_list, option_with_value
from reportgen.formatting import counted, quoted
from reportgen.options import ReadingOptions
from reportgen.reading.labels.classes import Classes
from reportgen.reading.tables.values import MAX_CLASSES, Column
from reportgen.reading.vocabulary import conventions
from reportgen.reading.vocabulary.spelling import as_formatted_number, is_fraction, loose_key

TOLERATED_EMPTY_GRADES = 3


def _value(label: str) -> Fraction | None:
    value = as_formatted_number(loose_key(label))
    return None if value is None else Fraction(value)


def as_ordinal_scale(
    classes: Classes, answers: Iterable[Iterable[str]], scored: Iterable[str], options: ReadingOptions
) -> Classes:
    """Return the classes as an ordinal scale of three or more grades, in numeric order unless they are listed.

    `answers` has each model's labels, and `scored` the classes that have a score and no case.
    """
    if options.positive is not None:
        raise InputError("--positive needs two classes, and --ordinal three or more. Leave one out.")
    if not (options.classes or options.class_names):
        names = _numeric_scale(classes.names, [set(labels) for labels in answers], set(scored))
        classes = replace(classes, names=names, added=tuple(name for name in names if name not in classes.names))
    if len(classes.names) < 3 and classes.sentinels:
        raise InputError(
            f"--ordinal: no model answers {quoted(classes.sentinels)}, "
            "so it was taken for a missing label, which leaves "
            f"only {quoted(classes.names)}. If it is a grade, list the whole scale with --classes."
        )
    if len(classes.names) < 3:
        raise InputError(
            f"--ordinal needs three or more classes, and there are only {quoted(classes.names)}. Leave it out, since "
            "with two every miss is one step; or list the whole scale with --classes."
        )
    return classes


def _numeric_scale(names: list[str], answers: list[set[str]], scored: set[str]) -> list[str]:
    """Return evenly spaced grades that cover the truth, with gaps filled and the ends extended as the models show."""
    grades = {value: name for name in names if (value := _value(name)) is not None}
    if len(grades) < len(names):
        raise InputError(
            f"--ordinal: the classes {quoted(names, 10)} have no order of their own. List them from lowest to highest "
            "with --classes."
        )
    given = [_values(labels - conventions.UNLABELLED) for labels in answers]
    step, low, high = _step(sorted(grades), set().union(*given, _values(scored))), min(grades), max(grades)
    size = int((high - low) / step) + 1
    if size - len(grades) > max(len(grades), TOLERATED_EMPTY_GRADES) or size > MAX_CLASSES:
        listed = option_with_value("--classes", comma_list([grades[value] for value in sorted(grades)][:40]))
        raise InputError(
            f"--ordinal: the grades {quoted(names, 10)} are unevenly spaced. To put each one step from the next, pass "
            f"{listed}; to keep their distances, list the grades between them too.",
            [{"classes": [grades[value] for value in sorted(grades)]}],
        )
    # Answers that run one past the scale and never reach its other end may be coded from another start.
    beyond = _values(scored).union(*(values for values in given if not _may_be_shifted(values, low, high, step)))
    while low - step in (beyond if low == min(grades) else _values(scored)):
        low -= step
    while high + step in (beyond if high == max(grades) else _values(scored)):
        high += step
    scale = (low + place * step for place in range(int((high - low) / step) + 1))
    return [grades.get(grade) or f"{Decimal(grade.numerator) / grade.denominator:f}" for grade in scale]


def _values(labels: Iterable[str]) -> set[Fraction]:
    return {value for value in map(_value, labels) if value is not None}


def _step(grades: list[Fraction], answers: set[Fraction]) -> Fraction:
    """Return the step between grades: the largest that fits the truth.

    But a truth of 1, 3 and 5, or of 1 and 5, beside answers of 2 has steps of 1.
    """
    gaps = [b - a for a, b in itertools.pairwise(grades)]
    unit = math.lcm(*(gap.denominator for gap in gaps))
    step = Fraction(math.gcd(*(int(gap * unit) for gap in gaps)), unit)
    between = [answer for answer in answers if grades[0] < answer < grades[-1] and (answer - grades[0]) % step]
    are_whole = all(value.denominator == 1 for value in [*grades, *between])
    return Fraction(1) if between and are_whole and step < 5 else step


def _may_be_shifted(answers: set[Fraction], low: Fraction, high: Fraction, step: Fraction) -> bool:
    """Return whether the answers span the scale moved by one step, as 0 to 4 does for 1 to 5."""
    return bool(answers) and (min(answers), max(answers)) in ((low - step, high - step), (low + step, high + step))


def estimates_error(column: Column, example: str) -> InputError:
    """Return the error for a regressor's estimates that lie between the grades."""
    return column.error(
        f"holds numbers such as {quoted([example])}, which lie between the grades. Round a regressor's estimates to "
        "the grades first, since the cut points are part of the model."
    )


def check_fractions(column: Column, outside: Counter[str]) -> None:
    """Refuse fractional numbers among the answers that are outside the scale."""
    if fractions := [label for label in outside if is_fraction(label)]:
        raise estimates_error(column, fractions[0])


def check_off_the_scale(column: Column, outside: Counter[str], classes: Classes, options: ReadingOptions) -> None:
    """Refuse answers that are no grade, unless --missing is given: then they count as missing."""
    if options.missing is None:
        raise column.error(
            f"holds {counted(outside.total(), 'answer')} outside the order {quoted(classes.names, 10)}, such as "
            f"{quoted(outside, 3)}. If the scale has more grades, list all with --classes. Otherwise pass "
            f"{option_with_value('--missing', 'wrong')} to count each as the grade furthest from the truth, or "
            f"{option_with_value('--missing', 'drop')}.",
            remedies=[{"missing": "wrong"}, {"missing": "drop"}],
        )
