"""How numbers are written. The patterns suit both Python's `re` and Arrow's RE2."""

import re
from decimal import Decimal

PLAIN = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?"
INTEGER = r"0|-?[1-9]\d{0,17}"  # one that int64 gives back as it was written
WHOLE = r"[+-]?(?:0|[1-9]\d*)(?:\.0*|,00?)?|[+-]?\d\.\d+[eE][+-]?\d{1,2}"
COMMA_THOUSANDS = r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"
POINT_THOUSANDS = r"[1-9]\d{0,2}\.\d{3}"
CURRENCY = "^[$€£¥₹] ?|[ \xa0]?[$€£¥₹]$"
# One value as PyTorch or NumPy prints it: tensor(1, device='cuda:0'), np.float32(0.5).
WRAPPED = r"(?:tensor|array|np\.\w+)\(\[?'?([^,()\[\]']+)'?\]?(?:, *\w+=.*)?\)"
LONGEST = 28  # the digits that Decimal keeps

_PLAIN, _WRAPPED = re.compile(PLAIN, re.ASCII), re.compile(WRAPPED)


def unwrapped(text: str) -> str:
    return match[1] if text.endswith(")") and (match := _WRAPPED.fullmatch(text)) else text


def as_number(text: str) -> Decimal | None:
    return Decimal(text) if len(text) < LONGEST and _PLAIN.fullmatch(text) else None


def as_written(text: str) -> Decimal | None:
    """A number that may have a decimal comma or a percent sign."""
    text = unwrapped(text.strip())
    value = as_number(text.replace(",", ".").removesuffix("%").strip())
    return value / 100 if value is not None and text.endswith("%") else value


def is_fraction(text: str) -> bool:
    value = as_written(text)
    return value is not None and (value != value.to_integral_value() or text.strip().endswith("%"))


def has_decimal_comma(text: str) -> bool:
    """Only where the comma cannot mark thousands."""
    return bool(re.fullmatch(r"-?(?:0,\d+|\d+,(?!\d{3}$)\d+)", text))
