"""Numbers and lists as people read them. Rounding never shows a false 0, a false 100% or a false tie."""

import itertools
import math
import re
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from reportgen.results.base import SIGNIFICANCE

DASH = "–"
MINUS = "−"
TIE_TOLERANCE = 1e-12  # closer than this is rounding noise
MAX_DIGITS = 10
MAX_REPEATED_NAME_LENGTH = 200  # characters of a name that a page repeats

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]+")
# The operators of --where, in words.
COMPARISONS = {"=": "is", "!=": "is not", "<": "is under", "<=": "is at most", ">": "is over", ">=": "is at least"}


def printable(text: str) -> str:
    """Return the text as one line, without the control characters that steer a terminal or break XML."""
    return _CONTROL.sub(" ", _COLOUR_CODE.sub("", text))


def clip_name(name: str) -> str:
    """Cut a name to a length that a page can afford to repeat."""
    return name if len(name) <= MAX_REPEATED_NAME_LENGTH else name[:MAX_REPEATED_NAME_LENGTH] + "…"


class NumberStyle(Struct, frozen=True):
    """A number format: percentage or plain, and how many decimals. Call it to format a value with its unit."""

    percent: bool
    digits: int

    @property
    def unit(self) -> str:
        """The percent sign, or nothing for a plain number."""
        return "%" if self.percent else ""

    def _rounded(self, value: float) -> str:
        return f"{value * (100 if self.percent else 1):,.{self.digits}f}".replace("-", MINUS)

    def distinguishing(self, values: Iterable[float | None]) -> "NumberStyle":
        """Return this style with as many more digits as it takes for different values to look different."""
        ordered = sorted(value for value in values if value is not None)
        neighbours = [(a, b) for a, b in itertools.pairwise(ordered) if b - a > TIE_TOLERANCE]
        style = self
        while style.digits < MAX_DIGITS and any(style._rounded(a) == style._rounded(b) for a, b in neighbours):
            style = replace(style, digits=style.digits + 1)
        return style

    def number(self, value: float) -> str:
        """Format a value without its unit, adding digits where rounding would show a false 0, or a false 1 or 100%."""
        if abs(value) <= TIE_TOLERANCE:
            return self._rounded(0)
        text = self._rounded(abs(value))
        if text == self._rounded(0) or (text == self._rounded(1) and abs(value) < 1):
            return self.distinguishing([0, abs(value), 1])._rounded(value)
        return self._rounded(value)

    def __call__(self, value: float | None) -> str:
        return DASH if value is None else self.number(value) + self.unit

    def interval(self, low: float | None, high: float | None) -> str:
        """Format a confidence interval without its unit, or return nothing if an end is missing."""
        if low is None or high is None:
            return ""
        style = self.distinguishing([low, high, max(high, 1)])  # digits that avoid a false 1 go to both ends
        return f"{style.number(low)}{' to ' if low < 0 else DASH}{style.number(high)}"

    def signed(self, value: float) -> str:
        """Format a value without its unit, and with a plus sign if it is positive."""
        return f"+{self.number(value)}" if value > TIE_TOLERANCE else self.number(value)

    def change(self, value: float) -> str:
        """Format a difference with its sign. Between two percentages it is in percentage points."""
        return f"{self.signed(value)} points" if self.percent else self.signed(value)

    def amount(self, value: float) -> str:
        """Format the size of a difference, without a plus sign. Between two percentages it is in percentage points."""
        return f"{self.number(value)} points" if self.percent else self.number(value)

    def change_interval(self, low: float | None, high: float | None) -> str:
        """Format the confidence interval of a difference with signs, or return nothing if an end is missing."""
        if low is None or high is None:
            return ""
        if self.percent:  # with few cases a t interval reaches past what two shares can differ by
            low, high = max(low, -1), min(high, 1)
        style = self.distinguishing([low, high])
        return f"{style.signed(low)} to {style.signed(high)}"


percent = NumberStyle(percent=True, digits=1)
whole_percent = NumberStyle(percent=True, digits=0)
decimal = NumberStyle(percent=False, digits=3)


def count(value: float) -> str:
    """Format a number of cases. A weighted one may be fractional, and keeps its decimal below 1,000."""
    return f"{round(value):,}" if value == round(value) or abs(value) >= 1000 else NumberStyle(False, 1).number(value)


def counted(value: float, noun: str) -> str:
    """Format a count with its noun in the singular or the plural, as in "3 classes"."""
    return f"{count(value)} {noun}{'' if value == 1 else 'es' if noun.endswith('s') else 's'}"


def exact(value: float) -> str:
    """Format a number in full, since the user gave it or may type it back."""
    return repr(float(value)).removesuffix(".0")


def stated_percent(share: float) -> str:
    """Format a share that the user gave as a percentage, in full."""
    return f"{share * 100:.10g}%"


def p_value(p: float) -> str:
    """Format a p-value, with the digits that show on which side of 0.05 it lies."""
    if p < 0.001:
        return "<0.001"
    return decimal.distinguishing([p, SIGNIFICANCE]).number(p)


def round_up_roughly(value: float) -> int:
    """Round a positive number up to a whole one of at most two significant digits."""
    step: int = 10 ** max(math.floor(math.log10(value)) - 1, 0)
    return math.ceil(value / step) * step


def listing(items: Sequence[str], most: int = 6, last: str = "and") -> str:
    """Join items as in `a, b and c`, cut short past `most` of them. `last` is the word before the last one."""
    if len(items) > most:
        return f"{', '.join(items[:most])} and {len(items) - most:,} more"
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def quoted(items: Iterable[str], most: int = 6, last: str = "and") -> str:
    """Join values from a file for a message, each in quotes and cut short if it is long."""
    return listing([f"'{item[:60]}…'" if len(item) > 60 else f"'{item}'" for item in items], most, last)
