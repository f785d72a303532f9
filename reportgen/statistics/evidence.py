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
class Unseen:
    """How far rows that the test set might have held would move a value.

    The jackknife sees only the disagreements that occurred, so it is too sure where a few more would matter. Each row
    is added twice: once going this model's way, and once its rival's.
    """

    own_way: tuple[float, ...]
    rivals_way: tuple[float, ...]

    def moves_against(self, rival: "Unseen") -> list[float]:
        """How far each added row moves the difference between the two models."""
        pairs = zip(self.own_way + self.rivals_way, rival.rivals_way + rival.own_way, strict=True)
        return [own - other for own, other in pairs]


@dataclass(frozen=True)
class Evidence:
    """One model's value on one metric, and each row's pull on it."""

    value: float
    design: "Design"  # of the rows that pull
    pulls: Callable[[], RowValues]  # called one metric at a time, so that they never all stand in memory
    cases: float  # how many independent cases it rests on, which sets the interval if no row pulls
    exact: Exact | None = None
    unseen: Callable[[], Unseen] | None = None  # called only where there is a difference to test
    most_cases: float | None = None  # its interval is never narrower than that of a share of this many


@dataclass(frozen=True)
class Undefined:
    reason: str  # completes "because ..."
