"""Which classes are singled out. The analysis and the pages must agree on that."""

from collections.abc import Sequence

from reportgen.results.records import ClassChange, Model

MOST_NAMED = 10
MIN_TESTED_CASES = 10  # a smaller class is not compared


def hardest(model: Model, key: str, sizes: Sequence[float]) -> list[int]:
    """The classes that occur, from the lowest value up; of two that tie, the larger first."""
    values = model.per_class.get(key) or model.per_class.get("average_precision", [])
    known = [(value, -sizes[code], code) for code, value in enumerate(values) if value is not None and sizes[code]]
    return [code for _, _, code in sorted(known)]


def surest(changes: Sequence[ClassChange]) -> list[ClassChange]:
    """The surest losses and gains, and more of one kind where there are few of the other."""
    losses, gains = ([own for own in changes if (own.difference > 0) == side] for side in (False, True))
    losses = losses[: max(MOST_NAMED // 2, MOST_NAMED - len(gains))]
    return losses + gains[: MOST_NAMED - len(losses)]
