"""All that intervals and tests see of a metric."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from reportgen.arrays import Mask, RowValues

if TYPE_CHECKING:
    from reportgen.statistics.design import Design


@dataclass(frozen=True)
class Proportion:
    """The value is a share of independent, equal rows: Wilson's interval applies, and given `part`, McNemar's test."""

    whole: float
    design: "Design"
    part: Mask | None  # the rows that it counts, where the whole is the same rows for every model


class Placements:
    """The pulls are DeLong's, of independent, equal rows: his z-test applies, as pROC makes it."""


Exact = Proportion | Placements


@dataclass(frozen=True)
class Evidence:
    """One model's value on one metric, and each row's pull on it."""

    value: float
    design: "Design"  # of the rows that pull
    pulls: Callable[[], RowValues]  # called one metric at a time, so that they never all stand in memory
    cases: float  # how many independent cases it rests on, which sets the interval if no row pulls
    exact: Exact | None = None


@dataclass(frozen=True)
class Undefined:
    reason: str  # completes "because ..."
