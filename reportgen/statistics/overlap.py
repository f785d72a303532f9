"""How far two test sets share cases, from the sketches in their reports."""

import math

import numpy as np
from scipy import special

from reportgen.results.records import SKETCH_DIGITS, Sketch

MIN_CORRELATION = 0.1  # of two sets' errors; with less, their mean is hardly surer than it should be
MOSTLY = 0.8  # of the smaller set


def correlation(a: Sketch, b: Sketch) -> float:
    """Estimate the number of shared cases, over the geometric mean of the two sets' sizes."""
    cells = math.gcd(len(a.sums), len(b.sums))
    first, second = (
        np.array([SKETCH_DIGITS.index(digit) - len(SKETCH_DIGITS) // 2 for digit in sketch.sums], np.int64)
        .reshape(-1, cells)
        .sum(axis=0)
        for sketch in (a, b)
    )
    norms = math.sqrt(int(first @ first) * int(second @ second))
    return int(first @ second) / norms if norms else 0.0


def clearly_agree(a: Sketch, b: Sketch, level: float, beyond: float = 0) -> bool:
    """Whether the correlation exceeds `beyond` by more than chance, at this one-sided level, and by enough to matter.

    Two sets that both number their rows also share some labels by chance, and that adds to the sketches' own noise.
    """
    dof = 1 / (1 / math.gcd(len(a.sums), len(b.sums)) + 1 / max(a.cases, b.cases))
    critical = -float(special.stdtrit(dof, level))
    return correlation(a, b) - beyond > max(critical / math.sqrt(dof + critical**2), MIN_CORRELATION)


def share_cases(a: Sketch, b: Sketch, level: float) -> bool:
    """Whether the sketches agree by more than the order of the labels explains, since sorted ones match in any sets.

    A set with gaps in its numbers that lies within the other counts too, however its labels are ordered.
    """
    smaller, larger = sorted((a, b), key=lambda sketch: sketch.cases)
    is_within = smaller.has_gaps and correlation(a, b) > MOSTLY * math.sqrt(smaller.cases / larger.cases)
    return clearly_agree(a, b, level, beyond=0 if is_within else math.sqrt(a.regularity * b.regularity))
