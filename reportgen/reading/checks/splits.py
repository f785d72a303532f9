"""Whether rows that a model was trained or tuned on are among the test rows."""

import numpy as np

from reportgen.arrays import Codes, Mask
from reportgen.errors import setting
from reportgen.formatting import quoted
from reportgen.reading.parts.part import Part
from reportgen.reading.tables.table import as_sample
from reportgen.reading.tables.values import Column, encode
from reportgen.reading.words import splits
from reportgen.reading.words.conventions import CONVENTIONAL_PAIRS, squash
from reportgen.reading.words.spelling import strict_key, tidy


def refuse_other_splits(part: Part, used: Codes | Mask | slice = slice(None)) -> None:
    """`used` are the part's rows that would be judged."""
    for name in part.roles.split_like:
        codes, distinct = encode(part.columns[name].values)
        rows = np.bincount(part.own(codes)[used], minlength=len(distinct))
        values = [tidy(text) for text, number in zip(as_sample(distinct), rows, strict=False) if number]
        if squash(name) in splits.NUMBERED and name not in part.roles.divisions and _are_numbers(values, part, name):
            raise part.columns[name].error(
                f"holds {quoted(values)}. If these are folds, pass {setting('--fold', name)}. If they stand for "
                "training and test rows, keep the test rows with --where; if they only describe the cases, "
                f"{setting('--by', name)}."
            )
        if len(values) > 1 and (test := _test_value(part, name, values)) is not None:
            raise _refusal(part.columns[name], values, test)


def _are_numbers(values: list[str], part: Part, name: str) -> bool:
    return len(values) > 1 and all(map(str.isdecimal, values)) and name not in part.roles.extras.by.values()


def _test_value(part: Part, name: str, values: list[str]) -> str | None:
    """The value of the rows to keep, where the others should not be pooled with them."""
    if (flag := splits.test_flag(name)) and (truths := _as_flags(values)):
        return truths[flag]
    kinds = splits.splits_of(values)
    known = set(kinds.values()) - {None}
    plain = {kinds[value] for value in values if splits.is_plain(value)}
    # Among other words, and under another name, one such word is a department, a topic or a way to travel.
    is_of_splits = squash(name) in splits.NAMES or all(kinds.values()) or len(plain) > 1
    has_training = splits.TRAINING in known and (squash(name) in splits.NAMES or (is_of_splits and len(known) > 1))
    is_sliced = name in part.roles.extras.by.values()
    if not has_training and (is_sliced or not is_of_splits or len(known) < 2):
        return None
    return min(values, key=lambda value: [splits.TEST, splits.VALIDATION, None, splits.TRAINING].index(kinds[value]))


def _as_flags(values: list[str]) -> dict[str, str] | None:
    """The spellings of "0" and "1"."""
    spelt = {strict_key(value).casefold(): value for value in values}
    pair = next((pair for pair in CONVENTIONAL_PAIRS if set(pair) == set(spelt)), None)
    return pair and {"0": spelt[pair[0]], "1": spelt[pair[1]]}


def _refusal(column: Column, values: list[str], test: str) -> Exception:
    return column.error(
        f"holds {quoted(values)}, and rows that a model was trained or tuned on would flatter it. Keep the test rows "
        f"with {setting('--where', f'{column.name}={test}')}. If no model has seen any of them, pass --pool."
    )
