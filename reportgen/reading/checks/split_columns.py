"""Refuses training or validation rows among the test rows, as shown by a column such as `split` or `is_train`."""

import numpy as np

from reportgen.arrays import Codes, Mask
from reportgen.errors import option_with_value
from reportgen.formatting import quoted
from reportgen.reading.parts.part import Part
from reportgen.reading.tables.values import distinct_texts
from reportgen.reading.vocabulary import column_names
from reportgen.reading.vocabulary.conventions import CONVENTIONAL_PAIRS, MISSING, normalize_name
from reportgen.reading.vocabulary.spelling import strict_key

NO_SPLIT_VALUES = MISSING | {"none", "other", "unused", "extra", "excluded", "unlabeled", "unlabelled"}


def refuse_other_splits(part: Part, used: Codes | Mask | slice = slice(None)) -> None:
    """Refuse a part in which a column marks rows that a model was trained or tuned on.

    `used` are the part's rows that would be evaluated.
    """
    for name in part.roles.split_like:
        codes, texts = distinct_texts(column := part.columns[name])
        values = list(dict.fromkeys(texts[code] for code in np.flatnonzero(np.bincount(part.select_rows(codes)[used]))))
        if len(values) < 2:
            continue
        is_sliced = name in part.roles.case_columns.by.values()
        is_numbered = normalize_name(name) in column_names.NUMBERED_SPLIT_COLUMNS and all(
            value.isdecimal() for value in values if value
        )
        if is_numbered and not is_sliced and name not in part.roles.divisions:
            raise column.error(
                f"holds {quoted(values)}. If these are folds, "
                f"pass {option_with_value('--fold', name)}. If they stand for "
                "training and test rows, keep the test rows with --where; if they only describe the cases, "
                f"{option_with_value('--by', name)}.",
                remedies=[{"fold": name}, {"by": [name]}] if len(values) > 3 else [],
            )
        if (
            test := _condition_from_flag(name, values) or _condition_from_split_names(name, values, is_sliced)
        ) is not None:
            raise column.error(
                f"holds {quoted(values)}, and rows that a model was trained or tuned on would flatter it. Keep the "
                f"test rows with {option_with_value('--where', test)}. If no model has seen any of them, pass --pool.",
                remedies=[{"where": [test]}],
            )


def _condition_from_flag(name: str, values: list[str]) -> str | None:
    """Return the condition on test rows in a column such as `is_train`. A blank may stand for either value."""
    spellings = {strict_key(value).casefold(): value for value in values if value}
    pair = next((pair for pair in CONVENTIONAL_PAIRS if set(pair) >= set(spellings)), None)
    flag = column_names.flag_of_test_rows(name)
    return f"{name}={spellings.get(pair[int(flag)], '')}" if pair and flag else None


def _condition_from_split_names(name: str, values: list[str], is_sliced: bool) -> str | None:
    """Return the condition on the rows to keep, where the others should not be pooled with them."""
    kinds = column_names.splits_of(values)
    known, words = set(kinds.values()) - {None}, set(map(normalize_name, values))
    # Under another name, "training" and "test" among other words are departments or topics, and so are `Dev` and
    # `Training` alone. Only a data set has both a "train" and a "test".
    has_no_others = all(kind or value.lower() in NO_SPLIT_VALUES for value, kind in kinds.items())
    is_plain = has_no_others and words != {"dev", "training"} and (len(known) > 1 or "" in words)
    is_named = normalize_name(name) in column_names.SPLIT_COLUMNS and (
        normalize_name(name) not in column_names.VAGUE_SPLIT_COLUMNS or len(values) - len(known) < 2
    )
    if not (is_named or is_plain or {"train", "test"} <= words):
        return None
    if column_names.TRAINING not in known and (is_sliced or len(known) < 2):
        return None
    order = [column_names.TEST, column_names.VALIDATION, None, column_names.TRAINING]
    best, second, *_ = ranked = sorted(values, key=lambda value: order.index(kinds[value]))
    return f"{name}!={ranked[-1]}" if kinds[best] is None is kinds[second] else f"{name}={best}"
