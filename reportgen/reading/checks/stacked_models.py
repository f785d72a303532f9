"""Refuses a part that stacks several models' or runs' rows unannounced, naming the column that tells them apart."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import Codes, is_constant_within
from reportgen.errors import InputError, option_with_value
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.checks.duplicate_rows import has_distinct_ids, whole_copies
from reportgen.reading.checks.repeated_cases import (
    MAX_ROWS_SEARCHED,
    Divider,
    are_in_order,
    are_like_stacks,
    column_codes,
    cross_codes,
    cross_dividers,
    dividers_among,
    find_repeats,
    free_columns,
    separating_columns,
    share_their_order,
)
from reportgen.reading.columns.id_column import IdRank, id_rank
from reportgen.reading.formats.sources import MAX_MODELS
from reportgen.reading.parts.part import Part
from reportgen.reading.parts.row_ids import RowIds
from reportgen.reading.tables.values import read_column
from reportgen.reading.vocabulary import conventions
from reportgen.reading.vocabulary.conventions import normalize_name
from reportgen.reading.vocabulary.spelling import is_fraction

MIN_ROWS = 40
CLEAR_Z = 3
NEARLY_EQUAL = 0.1  # of the imbalance that chance gives


def refuse_stacking(parts: list[Part], keys: RowIds, is_pooled: bool) -> None:
    """Refuse parts that hold each case several times, as shown by their ids, column names or actual labels.

    With --pool the rows are one sample, but an id must still not repeat.
    """
    cleared: list[Codes] = []  # truths that do not repeat; most files share theirs
    for part in parts:
        index = keys.index_of(part)
        if index is not None and keys.have_repeats[index]:
            _check_repeated_ids(part, keys.codes[index], keys.rows[index][keys.codes[index]], is_pooled)
        if not is_pooled and part.outputs:
            _check_names(part)
        if is_pooled or part.is_counted or part.actual is None:
            continue
        is_new = not any(np.array_equal(part.actual, truth) for truth in cleared)
        if is_new and not _check_truth(part, part.actual, has_distinct_ids(part, keys)):
            cleared.append(part.actual)
        _check_irregular_stacking(part)


def without_foreign_keys(parts: list[Part], keys: RowIds, options: ReadingOptions) -> list[Part]:
    """Return the parts without an id such as `store_id`, whose many rows share neither a truth nor a difficulty."""
    certain = RowIds.of([part for part in parts if part.roles.has_certain_id])
    ranks = {id_rank(part.roles.id_column or "") for part in certain.parts}
    if options.id or ranks != {IdRank.NAMED_IN_PART} or not any(keys.have_repeats) or not certain.are_in_one_order:
        return parts
    codes, truth = certain.codes[0], next((part.actual for part in certain.parts if part.actual is not None), None)
    if truth is None or 4 * len(np.unique(codes)) > 3 * len(codes) - MIN_ROWS or is_constant_within(codes, truth):
        return parts
    if any(part.size != len(codes) or _outputs_correlate_within_cases(part, truth, codes) for part in parts):
        return parts
    return [replace(part, roles=replace(part.roles, id=None)) for part in parts]


def _check_names(part: Part) -> None:
    """Refuse a column that is named like models and divides the rows as they would. A car has a `model` too."""
    for name in (name for name in part.roles.free if normalize_name(name) in conventions.MODEL_OR_SETTING):
        is_model = name in part.roles.model_like
        if (is_model or not part.roles.has_certain_id) and name not in part.table.repeated:
            divider = Divider.of(part, part.columns[name] if is_model else read_column(part.table, name, "labels"))
            if not 1 < len(divider.values) <= MAX_MODELS:
                continue
            is_likely = is_model and not part.roles.has_certain_id
            if (is_likely and are_like_stacks(divider.codes)) or _imbalance(part, divider) <= NEARLY_EQUAL * is_likely:
                _refuse_unless_described(part, [divider])


def _check_truth(part: Part, truth: Codes, has_distinct_ids: bool) -> bool:
    """Refuse actual labels that repeat as stacked rows do, and otherwise return whether they repeat at all.

    They may repeat in a way that the options have explained, or by chance or by design.
    """
    repeats = find_repeats(truth)
    if repeats is None:
        return False
    is_grouped = part.roles.case_columns.group is not None
    if is_grouped and repeats.are_adjacent:
        return True
    cases = repeats.cases if part.folds is None else cross_codes(repeats.cases, part.folds)
    if len(np.unique(cases)) == part.size:  # stratified folds, each sorted by class
        return True
    if (
        repeats.is_regular
        and not part.has_sets
        and (has_distinct_ids or not _outputs_correlate_within_cases(part, truth, cases))
    ):
        return True
    if dividers := separating_columns(part, cases) or [*filter(None, [_by_shared_order(part)])]:
        _refuse_unless_described(part, dividers)
    elif repeats.is_conclusive and not is_grouped and not (repeats.are_adjacent and part.roles.has_certain_id):
        raise _repetition_error(part, repeats.times, are_copies=not has_distinct_ids and whole_copies(part) is not None)
    return True


def _repetition_error(part: Part, times: int, are_copies: bool) -> InputError:
    """Return the error for labels or whole rows that come several times over, with no column to tell them apart."""
    advice = "If they are runs or models, add a column that tells them apart, for --run or --model-column."
    return InputError(
        f"{part.title}: its {'rows' if are_copies else 'actual labels'} come {times} times over. "
        f"{'Count each case once with --drop-copies.' if are_copies else advice} If every row is a case of its own, "
        "pass --pool.",
        [{"drop_copies": True}, {"pool": True}] if are_copies else [],
    )


def _outputs_correlate_within_cases(part: Part, truth: Codes, cases: Codes) -> bool:
    """Return whether the rows of one case are clearly alike. Models find the same cases hard; strata share none."""
    outputs = [model.labels.codes == truth for model in part.outputs if model.labels]
    outputs += [np.nan_to_num(np.atleast_2d(model.scores.values)[0]) for model in part.outputs if model.scores]
    classes = truth.astype(np.intp) + 1
    for output in outputs:
        residuals = output - (np.bincount(classes, output) / np.maximum(np.bincount(classes), 1))[classes]
        first, second, fourth = (np.bincount(cases, residuals**power) for power in (1, 2, 4))
        products, squares = (first**2 - second).sum(), (second**2 - fourth).sum()  # over each case's pairs of rows
        if products > CLEAR_Z * np.sqrt(max(2 * squares, 0)) + 1e-9:
            return True
    return False


def _check_irregular_stacking(part: Part) -> None:
    """Refuse stacked rows that do not simply repeat. Unique ids and groups each account for what this would find."""
    if part.roles.has_certain_id or part.roles.case_columns.group is not None:
        return
    if part.folds is None:
        divider = _by_repeated_text(part) or _by_shared_order(part)
    else:  # repeats of a cross-validation each have all the folds, and the same cases
        folds = int(part.folds.max()) + 1
        alike = (divider for divider in _ordered_dividers(part) if not _imbalance(part, divider))
        divider = next((d for d in alike if cross_dividers([d], part.folds).max() + 1 == folds * len(d.values)), None)
    if divider:
        _refuse_unless_described(part, [divider])


def _refuse_unless_described(part: Part, dividers: list[Divider], repeated_id: str | None = None) -> None:
    """Refuse rows that these columns divide, unless --by names them all and none is a seed."""
    names = [divider.name for divider in dividers]
    has_seed = any(normalize_name(name) in conventions.RUN for name in names)
    if not has_seed and set(names) <= set(part.roles.case_columns.by.values()):
        return
    *fixed, last = dividers
    where = [f"{divider.name}={divider.values[0]}" for divider in fixed]
    compare = " ".join(
        [
            *(option_with_value("--where", condition) for condition in where),
            option_with_value("--model-column", last.name),
        ]
    )
    described = "--pool" if has_seed else " ".join(option_with_value("--by", name) for name in names)
    described += f" {option_with_value('--group', repeated_id)}" if repeated_id else ""
    may_be_repeats = part.folds is not None and part.ids is None  # where ids keep their folds, the models differ
    options = ("run", "model_column") if has_seed or may_be_repeats else ("model_column", "run")
    raise InputError(
        f"{part.title}: column '{last.name}' holds {quoted(last.values, 4)}, and"
        f"{f' with {quoted(names[:-1])}' if fixed else ''} divides the rows as if models were stacked. Compare them "
        f"with {compare}. For training runs of one model, "
        f"pass {option_with_value('--run', last.name)}. If it only describes "
        f"the cases, pass {described}.",
        [({"where": where} if where else {}) | {option: last.name} for option in options],
    )


def _check_repeated_ids(part: Part, codes: Codes, last_rows: Codes, is_pooled: bool) -> None:
    """Refuse an id that repeats. A column that only might be one must repeat often, and with the same truth."""
    assert part.ids is not None
    name, is_earlier = part.ids.name, last_rows != np.arange(part.size)
    is_stacked = 4 * is_earlier.sum() >= part.size and (part.actual is None or is_constant_within(codes, part.actual))
    may_be_id = not (is_pooled or part.actual is None or part.roles.case_columns.group or part.size < MIN_ROWS)
    if not (part.roles.has_certain_id or (may_be_id and is_stacked and 3 * is_earlier.sum() >= part.size)):
        return
    may_be_models = 4 * is_earlier.sum() >= part.size or bool(part.roles.model_like)  # a shadow may answer only a few
    if may_be_models and not is_pooled and (dividers := separating_columns(part, codes)):
        _refuse_unless_described(part, dividers, name if part.roles.has_certain_id else None)
    elif _has_a_row_for_each_class(part, codes):
        raise InputError(
            f"{part.title}: each id has a row for every class, where one row for each case is needed. Pivot it, so "
            "that each class's score has a column of its own."
        )
    first = int(is_earlier.argmax())
    raise InputError(
        f"{part.locate(int(last_rows[first]))}: the id '{part.ids.values[part.table_row(first)].as_py()}' in column "
        f"'{name}' occurs more than once, with other values. If models or runs are stacked, add a column that tells "
        "them apart, for --model-column or --run. If one subject has several rows, "
        f"pass {option_with_value('--group', name)}. "
        "If it is no id, pass --no-id.",
        [] if is_stacked else [{"group": name}, {"no_id": True}],
    )


def _has_a_row_for_each_class(part: Part, ids: Codes) -> bool:
    """Return whether the part is in long format, with one scored row for each id and class."""
    labels = next((model.labels.codes for model in part.outputs if model.labels and model.columns.scores), None)
    if labels is None or part.size < MIN_ROWS or part.size != len(np.unique(ids)) * len(np.unique(labels)):
        return False
    return int(cross_codes(ids, labels - labels.min()).max()) + 1 == part.size


def _ordered_dividers(part: Part) -> Iterator[Divider]:
    """Yield the columns whose values come in blocks or take turns, as they do where files were put together."""
    samples = {name: np.unique(part.table.sample(name), return_inverse=True)[1] for name in free_columns(part)}
    dividers = dividers_among(part, [name for name, codes in samples.items() if are_in_order(codes)])
    return (divider for divider in dividers if are_in_order(divider.codes))


def _by_shared_order(part: Part) -> Divider | None:
    """Return a column under whose values the actual labels come in one order, though each may lack some rows."""
    if part.actual is None or part.size > MAX_ROWS_SEARCHED:
        return None
    for divider in _ordered_dividers(part):
        first, second = np.argsort(-np.bincount(divider.codes), kind="stable")[:2]
        if share_their_order(part.actual[divider.codes == first], part.actual[divider.codes == second]):
            return divider
    return None


def _by_repeated_text(part: Part) -> Divider | None:
    """Return a column under each of whose values the cases' own text, or the like, comes once, in any order."""
    if part.actual is None or part.size > MAX_ROWS_SEARCHED or len(names := free_columns(part)) < 2:
        return None
    for name in [name for name in names if _may_identify(name, part.table.sample(name))][:3]:
        cases = column_codes(part, name)
        truth_of = np.empty(int(cases.max()) + 1, part.actual.dtype)
        truth_of[cases] = part.actual
        repeats = part.size - len(np.unique(cases))
        is_stacked = 3 * repeats >= part.size and np.mean(truth_of[cases] == part.actual) > 0.99
        if is_stacked and len(dividers := separating_columns(part, cases, max_repeated_rows=repeats // 25)) == 1:
            return dividers[0]
    return None


def _may_identify(name: str, sample: list[str]) -> bool:
    """Return whether a column has too many different first values to be a category, and is no measurement."""
    is_varied = normalize_name(name) not in conventions.INDEX and len(set(sample)) > len(sample) / 10 + 10
    return is_varied and not any(map(is_fraction, sample))


def _imbalance(part: Part, divider: Divider) -> float:
    """Return chi-squared per degree of freedom for the values' class counts: 0 if equal, and near 1 by chance."""
    truth = np.zeros(part.size, np.int64) if part.actual is None else part.actual.astype(np.int64) + 1
    levels = len(divider.values)
    counts = np.bincount(truth * levels + divider.codes, minlength=(int(truth.max()) + 1) * levels).reshape(-1, levels)
    counts = counts[counts.any(axis=1)]
    return float((counts.var(axis=1, ddof=1) / counts.mean(axis=1)).mean())
