"""Signs that a trend's reports were not given oldest first, which would turn a drop into a gain."""

import itertools
import re

from reportgen.overviews.gathering import Given
from reportgen.results.overviews import Point

REMEDY = "The reports are taken in the order given, which should be oldest first."


def doubt(given: list[Given], points: list[Point]) -> str | None:
    for before, after in itertools.pairwise(points):
        if after.date < before.date:
            return f"The dates run backwards: {after.tag} ({after.date}) follows {before.tag} ({before.date}). {REMEDY}"
    for names in ([point.tag for point in points], [item.name for item in given]):
        for first, second in itertools.pairwise(names):
            if _is_sorted_as_text(first, second):
                return f"{second} follows {first}, as a shell sorts names. {REMEDY}"
    return None


def _is_sorted_as_text(first: str, second: str) -> bool:
    """As v1.10 and then v1.2. The digits of a commit's hash are no number."""
    pieces = (re.findall(r"[0-9a-f]{7,}|[0-9]+|.", name) for name in (first, second))
    a, b = next(((a, b) for a, b in zip(*pieces, strict=False) if a != b), ("", ""))
    return all(re.fullmatch("[0-9]{1,6}", own) for own in (a, b)) and a < b and int(a) > int(b)
