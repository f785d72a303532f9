"""The parsing of written numbers, and the normalization that decides when two spellings are one label.

The patterns for numbers suit both Python's `re` and Arrow's RE2.
"""

import functools
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from reportgen.formatting import printable

PLAIN_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?"
INTEGER = r"0|-?[1-9]\d{0,17}"  # one that int64 gives back as it was written
WHOLE_NUMBER = r"[+-]?(?:0|[1-9]\d*)(?:\.0*|,00?)?|[+-]?\d\.\d+[eE][+-]?\d{1,2}"
COMMA_THOUSANDS = r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"
POINT_THOUSANDS = r"[1-9]\d{0,2}\.\d{3}"
CURRENCY = "^[$€£¥₹] ?|[ \xa0]?[$€£¥₹]$"
# One value as PyTorch or NumPy prints it: tensor(1, device='cuda:0'), np.float32(0.5).
WRAPPED_SCALAR = r"(?:tensor|array|np\.\w+)\(\[?'?([^,()\[\]']+)'?\]?(?:, *\w+=.*)?\)"
MAX_NUMBER_LENGTH = 28  # the digits that Decimal keeps

_PLAIN, _WRAPPED = re.compile(PLAIN_NUMBER, re.ASCII), re.compile(WRAPPED_SCALAR)
_WHOLE = re.compile(WHOLE_NUMBER, re.ASCII)
MAX_DECORATED_LENGTH = 300
_DECORATED = re.compile(
    r"""
      \*+ ([^*]+) \*+
    | \** (?i:(?:final\ )?(?:answer|label|prediction|class|category|choice|option|output)) (?:\*+:|:\*\*\ |\ ?:) (.+)
    | b'(.+)' | \*\* (.+) \*\* | _+ (.+?) _+ | ["'`“”‘’«»]+ (.+) | (.+?) (?:["'`“”‘’«».!]+ | </s> | <\|\w+\|>)
    | \(([^()]+)\) | \[([^\[\]]+)\] | \{([^{}]+)\} | <([^<>]+)> | ([^()]+)\)
    | \$?\\(?:boxed|text)\{(.+)\}\$? | <\w+>(.+)</\w+>
    """,
    re.VERBOSE,
)
# A list, set or tuple as Python, NumPy, PyTorch, R or a database prints it, with what is inside. Arrow can use it too.
PRINTED_LIST = re.compile(
    r"(?:(?:array|tensor|frozenset|list)\([\[{]|(?:c|set|frozenset)\(|[\[{(])((?s:.*?))[\]})](?:(?:,\s*\w+=[^\[\]]*)?\))?"
)
_FLAGS = {"0": 0, "1": 1, "no": 0, "yes": 1}
_BOOLEANS = {"false": "0", "true": "1"}


def unwrap_scalar(text: str) -> str:
    """Return the value inside a printed scalar such as `tensor(1)` or `np.float32(0.5)`, and other text as it is."""
    return match[1] if text.endswith(")") and (match := _WRAPPED.fullmatch(text)) else text


def as_number(text: str) -> Decimal | None:
    """Parse a plain decimal number exactly, or return None."""
    return Decimal(text) if len(text) < MAX_NUMBER_LENGTH and _PLAIN.fullmatch(text) else None


def as_formatted_number(text: str) -> Decimal | None:
    """Parse a number that may have a decimal comma, a percent sign or a tensor's wrapping, or return None."""
    text = unwrap_scalar(text.strip())
    value = as_number(text.replace(",", ".").removesuffix("%").strip())
    return value / 100 if value is not None and text.endswith("%") else value


def is_fraction(text: str) -> bool:
    """Return whether a text is a number that is not whole, or a percentage."""
    value = as_formatted_number(text)
    return value is not None and (value != value.to_integral_value() or text.strip().endswith("%"))


def has_decimal_comma(text: str) -> bool:
    """Return whether a text is a number with a comma that cannot mark thousands."""
    return bool(re.fullmatch(r"-?(?:0,\d+|\d+,(?!\d{3}$)\d+)", text))


def tidy_label(text: str) -> str:
    """Return a label as it is shown: `1.0` and `+1` as `1`, `TRUE` as `true`."""
    text = " ".join(unicodedata.normalize("NFC", printable(text)).split())
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1].strip()
    text = unwrap_scalar(text)
    if len(text) < 40 and _WHOLE.fullmatch(text) and (value := Decimal(text.replace(",", "."))) == int(value):
        return str(int(value))
    return text.lower() if text.lower() in _BOOLEANS else text


def strict_key(label: str) -> str:
    """Return the key under which tidy labels are always one class: `true` is `1`, and `Yes` is `yes`."""
    return _BOOLEANS.get(label) or (label.lower() if label.lower() in ("yes", "no") else label)


def flag_of(text: str) -> int | None:
    """Return 0 or 1 for a boolean however it is spelt, and None for other text."""
    return _FLAGS.get(strict_key(tidy_label(text)).lower())


def loose_key(label: str) -> str:
    """Return a label's key without letter case, decoration, or differences in how words are joined and numbers written.

    Labels with the same loose key are one class, unless the truth uses both.
    """
    text = strip_decoration(unicodedata.normalize("NFKC", label)).casefold()
    text = re.sub(r"(?<=[^\W\d])[_-](?=[^\W\d])", " ", text)
    value = as_number(text)
    return _BOOLEANS.get(text, text) if value is None else f"{value.normalize():f}"


@functools.lru_cache(maxsize=1 << 12)
def label_key(text: str) -> str:
    """Return the loose key of a label as a file writes it."""
    return loose_key(tidy_label(text))


def label_keys(texts: Iterable[str]) -> list[str]:
    """Return the loose key of each label as a file writes it."""
    return [*map(label_key, texts)]


def strip_decoration(label: str) -> str:
    """Strip the quotes, brackets, emphasis, full stop and "Answer:" that a language model puts around a label."""
    text = label.replace("\\_", "_").lstrip("Ġ▁")  # Markdown's escape, and a tokenizer's mark for a space
    while len(text) < MAX_DECORATED_LENGTH and (match := _DECORATED.fullmatch(text)):
        text = next(filter(None, match.groups())).strip()
    text = re.sub(r"(?i)^_*label_+(?=\w)", "", text)  # as in LABEL_1 and __label__spam
    return text if re.search(r"\w", text) else label


def natural_order(label: str) -> tuple[int, Decimal, list[tuple[int, int, str]], str]:
    """Return a key that sorts numbers by value, then words with their digits by value: `2` < `10`, and `c2` < `c10`."""
    value = as_number(label)
    parts = re.findall(r"([0-9]{1,18})|([^0-9]+)", label.casefold())
    return value is None, value or Decimal(0), [(not digits, int(digits or 0), word) for digits, word in parts], label
