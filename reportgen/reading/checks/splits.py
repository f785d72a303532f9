"""Whether rows that a model was trained or tuned on are among the test rows."""

import numpy as np

from reportgen.arrays import Codes, Mask
from reportgen.errors import setting
from reportgen.formatting import quoted
from reportgen.reading.parts.part import Part
from reportgen.reading.tables.table import as_sample
from reportgen.reading.tables.values import Column, encode
from reportgen.reading.words import splits
from reportgen.reading.words.conventions import squash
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
                "training and test rows, keep the test rows with --where; if they only describe the cases, pass --pool."
            )
        if len(values) > 1 and (test := _test_value(part, name, values)) is not None:
            raise _refusal(part.columns[name], values, test)


def _are_numbers(values: list[str], part: Part, name: str) -> bool:
    return len(values) > 1 and all(map(str.isdecimal, values)) and name not in part.roles.extras.by.values()


def _test_value(part: Part, name: str, values: list[str]) -> str | None:
    """The value of the rows to keep, where the others should not be pooled with them."""
    if squash(name) in splits.FLAGS and set(map(strict_key, values)) == {"0", "1"}:
        return next(value for value in values if strict_key(value) == splits.FLAGS[squash(name)])
    kinds = {value: splits.split_of(value) for value in values}
    known = set(kinds.values()) - {None}
    has_training = splits.TRAINING in known and (len(known) > 1 or squash(name) in splits.NAMES)
    if not has_training and (len(known) < 2 or name in part.roles.extras.by.values()):
        return None
    return min(values, key=lambda value: [splits.TEST, splits.VALIDATION, None, splits.TRAINING].index(kinds[value]))


def _refusal(column: Column, values: list[str], test: str) -> Exception:
    return column.error(
        f"holds {quoted(values)}, and rows that a model was trained or tuned on would flatter it. Keep the test rows "
        f"with {setting('--where', f'{column.name}={test}')}. If no model has seen any of them, pass --pool."
    )
