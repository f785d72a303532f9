"""Names for files and sheets, made from users' text."""

import itertools
import re
import unicodedata
from collections.abc import Iterable


def plain(text: str, longest: int, joiner: str) -> str:
    """Only letters, digits and underscores of any script, in at most `longest` bytes."""
    kept = (own if own == "_" or unicodedata.category(own)[0] in "LMN" else " " for own in _composed(text))
    words = re.sub(" +", joiner, "".join(kept).strip())
    return words.encode()[:longest].decode(errors="ignore").rstrip(joiner)


def apart(names: Iterable[str], joiner: str) -> list[str]:
    """Numbers the repeats. Excel and most file systems take no notice of letter case."""
    taken: set[str] = set()
    result = []
    for name in names:
        choices = itertools.chain([name], (f"{name}{joiner}{number}" for number in itertools.count(2)))
        result.append(next(choice for choice in choices if _folded(choice) not in taken))
        taken.add(_folded(result[-1]))
    return result


def _composed(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _folded(name: str) -> str:
    return _composed(name.upper().casefold())
