"""Whether rows that a model was trained or tuned on are among the test rows."""

import numpy as np

from reportgen.arrays import Codes, Mask
from reportgen.errors import setting
from reportgen.formatting import quoted
from reportgen.reading.parts.part import Part
from reportgen.reading.tables.values import distinct_texts
from reportgen.reading.words import splits
from reportgen.reading.words.conventions import CONVENTIONAL_PAIRS, MISSING, squash
from reportgen.reading.words.spelling import strict_key

LEFTOVERS = MISSING | {"none", "other", "unused", "extra", "excluded", "unlabeled", "unlabelled"}


def refuse_other_splits(part: Part, used: Codes | Mask | slice = slice(None)) -> None:
    """`used` are the part's rows that would be judged."""
    for name in part.roles.split_like:
        codes, texts = distinct_texts(column := part.columns[name])
        values = list(dict.fromkeys(texts[code] for code in np.flatnonzero(np.bincount(part.own(codes)[used]))))
        if len(values) < 2:
            continue
        is_sliced = name in part.roles.extras.by.values()
        is_numbered = squash(name) in splits.NUMBERED and all(value.isdecimal() for value in values if value)
        if is_numbered and not is_sliced and name not in part.roles.divisions:
            raise column.error(
                f"holds {quoted(values)}. If these are folds, pass {setting('--fold', name)}. If they stand for "
                "training and test rows, keep the test rows with --where; if they only describe the cases, "
                f"{setting('--by', name)}.",
                remedies=[{"fold": name}, {"by": [name]}] if len(values) > 3 else [],
            )
        if (test := _test_flag(name, values)) is None and (test := _test_value(name, values, is_sliced)) is None:
            continue
        raise column.error(
            f"holds {quoted(values)}, and rows that a model was trained or tuned on would flatter it. Keep the test "
            f"rows with {setting('--where', f'{name}={test}')}. If no model has seen any of them, pass --pool.",
            remedies=[{"where": [f"{name}={test}"]}],
        )


def _test_flag(name: str, values: list[str]) -> str | None:
    """Return the value of the test rows in a column such as `is_train`. A blank may stand for either value."""
    spellings = {strict_key(value).casefold(): value for value in values if value}
    pair = next((pair for pair in CONVENTIONAL_PAIRS if set(pair) >= set(spellings)), None)
    flag = splits.test_flag(name)
    return spellings.get(pair[int(flag)], "") if pair and flag else None


def _test_value(name: str, values: list[str], is_sliced: bool) -> str | None:
    """Return the value of the rows to keep, where the others should not be pooled with them."""
    kinds = splits.splits_of(values)
    known, words = set(kinds.values()) - {None}, set(map(squash, values))
    # Under another name, "training" and "test" among other words are departments or topics, and so are `Dev` and
    # `Training` alone. Only a data set has both a "train" and a "test".
    has_no_others = all(kind or value.lower() in LEFTOVERS for value, kind in kinds.items())
    is_plain = (has_no_others and len(known) > 1 and words != {"dev", "training"}) or words == {"train", ""}
    is_of_splits = squash(name) in splits.NAMES or is_plain or {"train", "test"} <= words
    if not is_of_splits or (splits.TRAINING not in known and (is_sliced or len(known) < 2)):
        return None
    return min(values, key=lambda value: [splits.TEST, splits.VALIDATION, None, splits.TRAINING].index(kinds[value]))
