"""The definition of a statistic of ranks, such as AUC, which a summary evaluates for a measure."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from reportgen.arrays import RowValues
from reportgen.statistics.evidence import Exact

if TYPE_CHECKING:  # showing a saved report needs the catalogue, and no ranking
    from reportgen.metrics.ranking import Ranking


@dataclass(frozen=True)
class RankStatistic:
    """A statistic of one ranked score column, with each row's influence on it."""

    value: Callable[["Ranking"], float]
    pulls: Callable[["Ranking"], RowValues]
    drops: Callable[["Ranking"], RowValues]  # how far it falls without each row, for the mean over classes
    exact: Exact | None = None  # for one column of independent, equal rows
    rests_on_positives: bool = False  # and not on the smallest class
    at_random: float | None = None  # its value for scores that say nothing, where that is the same on any rows
