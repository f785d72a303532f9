"""Whether a part holds several models' or runs' rows, and which column would tell them apart."""

import numpy as np

from reportgen.arrays import Codes
from reportgen.errors import InputError, setting
from reportgen.formatting import quoted
from reportgen.reading.checks.copies import whole_copies
from reportgen.reading.checks.dividers import Divider, by_repeated_text, by_shared_order, into_equal_shares, separating
from reportgen.reading.checks.repeats import find_repeats
from reportgen.reading.formats.sources import MOST_MODELS
from reportgen.reading.parts.keys import Keys
from reportgen.reading.parts.part import Part
from reportgen.reading.tables.table import as_sample
from reportgen.reading.tables.values import encode
from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import squash

FEWEST_TO_DOUBT = 40  # rows


def refuse_stacking(parts: list[Part], keys: Keys, is_pooled: bool) -> None:
    """With --pool the rows are one sample, but an id must still not repeat."""
    cleared: list[Codes] = []  # truths that do not repeat; most files share theirs
    for part in parts:
        index = keys.index_of(part)
        if not is_pooled and (divider := _named_like_models(part)):
            raise _name_the_column(part, [divider], index is not None and keys.repeat[index])
        if index is not None and keys.repeat[index] and _ids_show_stacking(part, keys, index, is_pooled):
            raise _repeated_ids(part, keys.codes[index], keys.rows[index], is_pooled)
        if is_pooled or part.is_counted or part.actual is None:
            continue
        is_index = squash(part.roles.id_column or "") in conventions.INDEX
        has_keys = index is not None and not is_index and not keys.repeat[index]
        if not any(np.array_equal(part.actual, truth) for truth in cleared) and not _check_truth(
            part, part.actual, has_keys
        ):
            cleared.append(part.actual)
        _check_shares(part)


def _named_like_models(part: Part) -> Divider | None:
    for name in part.roles.model_like if part.answers else []:
        codes, distinct = encode(part.columns[name].values)
        used, sizes = np.unique(part.own(codes), return_counts=True)
        # With ids, their repeats give stacking away; unless each row has its own, and then the equal sizes do.
        if 1 < len(used) <= MOST_MODELS and (not part.roles.has_certain_id or sizes.min() == sizes.max()):
            return Divider(name, [[*as_sample(distinct), ""][code] for code in used], codes)
    return None


def _ids_show_stacking(part: Part, keys: Keys, index: int, is_pooled: bool) -> bool:
    """A column that only might be an id does so where its repeats are many, and have the same truth."""
    if part.roles.has_certain_id:
        return True
    if is_pooled or part.actual is None or part.roles.extras.group is not None or part.size < FEWEST_TO_DOUBT:
        return False
    last = keys.rows[index][keys.codes[index]]
    return np.array_equal(part.actual[last], part.actual) and 3 * len(np.unique(last)) <= 2 * part.size


def _check_truth(part: Part, truth: Codes, has_keys: bool) -> bool:
    """Whether it repeats in a way that the options have explained, or that may be chance."""
    repeats = find_repeats(truth, part.has_sets)
    if repeats is None:
        return False
    is_grouped = part.roles.extras.group is not None
    if (is_grouped and repeats.are_adjacent) or (has_keys and repeats.are_sorted):
        return True
    cases = repeats.cases if part.folds is None else repeats.cases * (int(part.folds.max()) + 1) + part.folds
    if len(np.unique(cases)) == part.size:  # stratified folds, each sorted by class
        return True
    if dividers := separating(part, cases) or [*filter(None, [by_shared_order(part)])]:
        _refuse_unless_described(part, dividers)
    elif repeats.is_telling and not is_grouped and not (repeats.are_adjacent and part.roles.has_certain_id):
        if whole_copies(part) is not None:
            raise InputError(
                f"{part.label}: its rows come {repeats.times} times over. Count each case once with --drop-copies. "
                "If every row is a case of its own, pass --pool."
            )
        raise InputError(
            f"{part.label}: its actual labels come {repeats.times} times over, so it seems to hold several runs or "
            "models, and no column tells them apart. Add one, and name it with --run or --model-column. If every "
            "row is a case of its own, pass --pool."
        )
    return True


def _check_shares(part: Part) -> None:
    """Stacked rows that do not simply repeat. Unique ids and groups each account for what this would find."""
    if part.roles.has_certain_id or part.roles.extras.group is not None:
        return
    if part.folds is None:
        divider = into_equal_shares(part) or by_repeated_text(part) or by_shared_order(part)
    else:  # stratified folds are equal shares themselves
        divider = into_equal_shares(part)
        divider = divider if divider and _is_in_every_fold(divider, part.folds) else None
    if divider:
        _refuse_unless_described(part, [divider])


def _is_in_every_fold(divider: Divider, folds: Codes) -> bool:
    shares = len(divider.values)
    return len(np.unique(folds.astype(np.int64) * shares + divider.codes)) == shares * (int(folds.max()) + 1)


def _refuse_unless_described(part: Part, dividers: list[Divider]) -> None:
    if not _are_described(part, dividers):
        raise _name_the_column(part, dividers, ids_repeat=False)


def _are_described(part: Part, dividers: list[Divider]) -> bool:
    return all(own.name in part.roles.extras.by.values() and not _is_a_seed(own) for own in dividers)


def _is_a_seed(divider: Divider) -> bool:
    """Slicing by it is no reason to pool its runs."""
    return squash(divider.name) in conventions.RUN


def _name_the_column(part: Part, dividers: list[Divider], ids_repeat: bool) -> InputError:
    *fixed, last = dividers
    compare = " ".join(
        [*(setting("--where", f"{own.name}={own.values[0]}") for own in fixed), setting("--model-column", last.name)]
    )
    described = "--pool" if any(map(_is_a_seed, dividers)) else " ".join(setting("--by", own.name) for own in dividers)
    if ids_repeat and part.roles.has_certain_id and part.ids:
        described += " " + setting("--group", part.ids.name)
    together = f" with {quoted(own.name for own in fixed)}" if fixed else ""
    return InputError(
        f"{part.label}: column '{last.name}' holds {quoted(last.values, 4)}, and{together} divides the rows as if "
        f"models were stacked. Compare them with {compare}. For training runs of one model, pass "
        f"{setting('--run', last.name)}. If it only describes the cases, pass {described}."
    )


def _has_a_row_for_each_class(part: Part, ids: Codes) -> bool:
    labels = next((model.labels.codes for model in part.answers if model.labels and model.columns.scores), None)
    if labels is None or part.size < FEWEST_TO_DOUBT:
        return False
    pairs = int(np.unique(np.stack([ids, labels]), axis=1).shape[1])
    return pairs == part.size == len(np.unique(ids)) * len(np.unique(labels))


def _repeated_ids(part: Part, codes: Codes, rows: Codes, is_pooled: bool) -> InputError:
    assert part.ids is not None
    is_earlier = rows[codes] != np.arange(len(codes))
    are_many = 4 * is_earlier.sum() >= part.size
    dividers = separating(part, codes) if are_many and not is_pooled else []
    if dividers and not _are_described(part, dividers):
        return _name_the_column(part, dividers, ids_repeat=True)
    if are_many and not dividers and _has_a_row_for_each_class(part, codes):
        return InputError(
            f"{part.label}: each id has a row for every class, where one row for each case is needed. Pivot it, so "
            "that each class's score has a column of its own."
        )
    first = int(is_earlier.argmax())
    stacked = "If models or runs are stacked, add a column that tells them apart, for --model-column or --run."
    return InputError(
        f"{part.place(int(rows[codes[first]]))}: the id '{part.ids.values[part.table_row(first)].as_py()}' in column "
        f"'{part.ids.name}' occurs more than once, with other values. {stacked} If one subject has several rows, "
        f"pass {setting('--group', part.ids.name)}. If it is no id, pass --no-id."
    )
