"""Adapters for top-k output: scores that come with their labels, so that a position is a rank and not a class."""

import itertools
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Codes, Floats
from reportgen.options import ReadingOptions
from reportgen.reading.tables.lists import Lists, parse_printed_lists
from reportgen.reading.tables.table import Table, as_strings
from reportgen.reading.tables.values import (
    RULED_OUT_SCORE,
    Column,
    as_floats,
    as_objects,
    as_text,
    check_label_count,
    concatenate_columns,
    from_numpy,
    is_list,
    parse_nested,
    read_column,
    read_columns,
    text_array,
    to_mask,
    to_numpy,
)
from reportgen.reading.tables.views import AdaptedTable
from reportgen.reading.vocabulary import column_names
from reportgen.reading.vocabulary.column_names import ParsedName
from reportgen.reading.vocabulary.conventions import OutputKind
from reportgen.reading.vocabulary.spelling import PRINTED_LIST, as_formatted_number, is_fraction, label_key

ANSWER = "top label"
FIRST_ROWS, MIN_ROWS = 20, 5
MAX_REPEAT_SHARE = 0.02  # of the rows, as where a model repeats a choice
_CHOICES = re.compile(r"(?i)pred|^top(?:k|n|\b|[_\d])")
_LABELS = re.compile("(?i)label|class|pred|top|ind(?:ex|ices)|idx|token|choice")
_SCORES = re.compile("(?i)score|prob|conf|logit|values")
_Items = tuple[pa.ChunkedArray, Floats, Codes, int]  # all the labels, their scores, their rows, and the number of rows


def adapt_numbered(table: Table, options: ReadingOptions) -> Table | None:
    """Adapt a pair of columns for each rank, as ML.NET's `#1 Class` and `#1 Score`, or `pred_1` and `prob_1`."""
    families = _numbered_families(table)
    pairs = itertools.product(
        *([family for stem, family in families.items() if kind.search(stem)] for kind in (_LABELS, _SCORES))
    )
    ranks = next((list(zip(*pair, strict=True)) for pair in pairs if _are_ranks(table, *pair)), None)
    if ranks is None or {name for pair in ranks for name in pair} & {*options.predicted, *options.score}:
        return None
    columns = read_columns(table, {name: "text" for pair in ranks for name in pair})
    labels = concatenate_columns([as_text(columns[name]) for name, _ in ranks])
    scores = np.concatenate([as_floats(columns[name]) for _, name in ranks])
    size = len(scores) // len(ranks)
    return _by_class(table, ranks[0][1], list(columns), (labels, scores, np.tile(np.arange(size), len(ranks)), size))


def _numbered_families(table: Table) -> dict[str, list[str]]:
    """Return the groups of columns whose names count up from 0 or 1, by the first one's name."""
    numbered: dict[tuple[str, str], dict[int, str]] = {}
    for name in table.columns:
        if match := re.fullmatch(r"(\D*)([0-9]{1,6})(\D*)", name):
            numbered.setdefault((match[1], match[3]), {})[int(match[2])] = name
    runs = (
        [
            by_number[number]
            for number in itertools.takewhile(by_number.__contains__, itertools.count(0 if 0 in by_number else 1))
        ]
        for by_number in numbered.values()
    )
    return {family[0]: family for family in runs if len(family) > 1}


def _are_ranks(table: Table, label_source: list[str], score_source: list[str]) -> bool:
    """Return whether the columns hold a ranking: a row's labels all differ, and its scores are in order."""
    if len(label_source) != len(score_source) or label_source == score_source:
        return False
    labels, scores = ([*zip(*map(table.sample, names), strict=False)] for names in (label_source, score_source))
    if len(labels) < MIN_ROWS or any(is_fraction(row[0]) for row in labels):
        return False
    if sum(len(set(row) - {""}) < sum(map(bool, row)) for row in labels) > MAX_REPEAT_SHARE * len(labels):
        return False
    values = [[as_formatted_number(text) or 0 for text in row if text] for row in scores]
    is_sorted = any(all(row == sorted(row, reverse=falls) for row in values) for falls in (True, False))
    return is_sorted and 2 * sum(len(row) > 1 and any(row) for row in values) > len(values)


def adapt_pipeline(table: Table, options: ReadingOptions) -> Table | None:
    """Adapt a column of labels with their scores, as a Hugging Face pipeline returns them.

    Each row holds a list such as [{"label": "cat", "score": 0.9}, ...]; or, as text, {"cat": 0.9, ...}.
    """
    for name in filter(column_names.parse, table.columns):
        if table.may_hold_words(name) and _holds_scores_by_label(table, name):
            return _from_dicts(read_column(table, name), options)
    for name, rows in _nested_columns(table).items():
        if all(isinstance(item, dict) and item.keys() == {"label", "score"} for row in rows for item in row):
            if not (options.multi_label or _hold_the_answers(table, [[item["label"] for item in row] for row in rows])):
                continue
            items, item_rows, size = _flattened(read_column(table, name))
            labels, scores = (Column(table, name, pc.struct_field(items, key)) for key in ("label", "score"))
            return _with_scores(options, table, name, [name], (as_text(labels), as_floats(scores), item_rows, size))
    return None


def _holds_scores_by_label(table: Table, column: str) -> bool:
    """Return whether a column's texts are mostly dicts from label to score.

    A language model's answer may be JSON too. Its keys are then fields such as "label", and no classes.
    """
    texts = list(itertools.islice((text for text in table.sample(column) if text.strip("{} ")), FIRST_ROWS))
    parsed = (parse_nested(text) for text in texts if text.startswith("{"))
    dicts = [value for value in parsed if isinstance(value, dict) and all(map(_is_score, value.values()))]
    keys, name = {str(key) for scores in dicts for key in scores}, column_names.parse(column)
    are_fields = (
        name and name.kind == OutputKind.PREDICTION and (len(keys) < 2 or any(map(column_names.is_conventional, keys)))
    )
    return 2 * len(dicts) > len(texts) and not are_fields


def _is_score(value: Any) -> bool:
    return value is None or isinstance(value, float) or as_formatted_number(str(value)) is not None


def _from_dicts(column: Column, options: ReadingOptions) -> Table:
    dicts = [value if isinstance(value, dict) else {} for value in as_objects(column)]
    labels = text_array(str(label) for by_label in dicts for label in by_label)
    scores = as_floats(
        Column(column.table, column.name, text_array(str(p) for by_label in dicts for p in by_label.values()))
    )
    rows = np.repeat(np.arange(len(dicts)), [*map(len, dicts)])
    return _with_scores(options, column.table, column.name, [column.name], (labels, scores, rows, len(dicts)))


def adapt_choices(table: Table, _: ReadingOptions) -> Table | None:
    """Adapt a column that lists the model's choices, best first and without scores: the first is its answer."""
    named = [name for name in table.columns if _CHOICES.search(name) and not _SCORES.search(name)]
    for name in filter(table.may_hold_words, named):
        sample = table.sample(name)
        rows = [*map(parse_nested, sample)] if sample and re.match(r"\[[^.]*\]$|\[['\"]", sample[0]) else []
        is_one_hot = all(row in ([0, 1], [1, 0]) for row in rows)
        is_ranking = not is_one_hot and all(_is_a_ranking(row, len(rows[0] or ())) for row in rows)
        if is_ranking and _hold_the_answers(table, [row[:1] for row in rows]):
            choices, item_rows, size = _flattened(read_column(table, name))
            if len(item_rows) == size * len(rows[0]):
                made = {name: choices.take(from_numpy(np.arange(size) * len(rows[0])))}
                return AdaptedTable(table, "", made, names={name: ParsedName(OutputKind.PREDICTION)})
    return None


def _is_a_ranking(row: Any, length: int) -> bool:
    is_labels = isinstance(row, list) and all(type(item) in (int, str) for item in row)
    return is_labels and len(set(row)) == len(row) == length > 1


def adapt_lists(table: Table, options: ReadingOptions) -> Table | None:
    """Adapt a pair of columns in which each row holds a list of labels and a list of their scores."""
    nested = _nested_columns(table)
    for label_source, score_source in itertools.permutations(nested, 2):
        has_truth = (
            options.truth is not None
            or options.actual
            or any(map(column_names.is_actual, {*table.columns} - {label_source}))
        )
        is_named = _LABELS.search(label_source) and _SCORES.search(score_source) and label_source != options.actual
        is_named = (
            is_named
            and len({name.tag for name in map(column_names.parse, (label_source, score_source)) if name} - {""}) < 2
        )
        is_pair = is_named and has_truth and _go_together(nested[label_source], nested[score_source])
        if is_pair and (options.multi_label or _hold_the_answers(table, nested[label_source])):
            (labels, rows, size), (scores, score_rows, _) = (
                _flattened(read_column(table, n)) for n in (label_source, score_source)
            )
            if not np.array_equal(rows, score_rows):
                raise table.error(f"'{label_source}' and '{score_source}' differ in length. Give each label one score.")
            texts, values = as_text(Column(table, label_source, labels)), as_floats(Column(table, score_source, scores))
            return _with_scores(options, table, score_source, [label_source, score_source], (texts, values, rows, size))
    return None


def _hold_the_answers(table: Table, lists: list[list[Any]]) -> bool:
    """Return whether lists are of the model's labels, and not of tokens or tags beside a plain column of answers."""
    plain = [
        table.sample(name) for name in table.columns if column_names.parse(name) == ParsedName(OutputKind.PREDICTION)
    ]
    answers = {label_key(text) for sample in plain for text in set(sample)}
    if not answers or any(PRINTED_LIST.fullmatch(text) for sample in plain for text in sample[:FIRST_ROWS]):
        return True
    return any(label_key(str(item)) in answers for row in lists for item in row)


def _nested_columns(table: Table) -> dict[str, list[list[Any]]]:
    """Return the parsed first rows of the columns that hold lists."""
    samples = {name: table.sample(name)[:FIRST_ROWS] for name in table.columns if table.may_hold_words(name)}
    lists = {name: [*filter(None, sample)] for name, sample in samples.items() if sample and sample[0].startswith("[")}
    lists = {name: sample for name, sample in lists.items() if name not in table.known.score_orders}
    # One column of plain numbers is the usual case, and may be long.
    if len(lists) < 2 and not any("label" in max(sample, key=len) for sample in lists.values()):
        return {}
    parsed = {name: list(map(parse_nested, sample)) for name, sample in lists.items()}
    return {name: rows for name, rows in parsed.items() if any(rows) and all(isinstance(row, list) for row in rows)}


def _go_together(labels: list[list[Any]], scores: list[list[Any]]) -> bool:
    """Return whether the lists pair distinct labels with numeric scores, one for one."""
    if [*map(len, labels)] != [*map(len, scores)] or not all(
        type(item) in (int, str) for row in labels for item in row
    ):
        return False
    are_numbers = all(type(item) in (int, float) for row in scores for item in row)
    if not are_numbers or any(len(set(row)) < len(row) for row in labels):
        return False
    # Lists of 0 and 1 in no order of score are one-hot.
    are_flags = all(set(row) <= {0, 1} for row in labels)
    return not are_flags or all(row == sorted(row, reverse=True) for row in scores) or len({*map(tuple, labels)}) == 1


def _flattened(column: Column) -> tuple[pa.ChunkedArray, Codes, int]:
    """Return the items of all a column's lists, each item's row, and the number of rows."""
    if not is_list(column.values) and not pc.any(pc.match_substring_regex(as_text(column), r"[{\\]")).as_py():
        printed, is_other = parse_printed_lists(as_text(column))
        column.refuse_any(is_other, ", where other rows hold a list.")
        return printed.items, printed.rows, len(is_other)
    try:
        lists = Lists.of(column.values if is_list(column.values) else pa.chunked_array([pa.array(as_objects(column))]))
    except (pa.ArrowException, OverflowError):
        raise column.error("holds lists of several kinds. Write every row as the first ones are.") from None
    return lists.items, lists.rows, len(lists.lengths)


def _sorted_codes(labels: pa.ChunkedArray) -> tuple[Codes, pa.Array]:
    """Return each label's index into the distinct ones, which are sorted so that every file lists them alike."""
    distinct = labels.drop_null().unique().sort()
    return to_numpy(pc.index_in(labels, distinct).fill_null(len(distinct)), np.int32), distinct


def _with_scores(options: ReadingOptions, table: Table, name: str, used: list[str], items: _Items) -> Table:
    """Return the table with the columns `used` turned into the score column `name`, by class or by label."""
    if not options.multi_label:
        return _by_class(table, name, used, items)
    table = _by_label(table, name, used, items)
    return adapt_pipeline(table, options) or adapt_lists(table, options) or table  # for further models


def _by_class(table: Table, name: str, used: list[str], items: _Items) -> Table:
    """Return the table with a score for each class if every row has them all, or else the top label's confidence."""
    labels, scores, rows, size = items
    codes, distinct = _sorted_codes(labels)
    order = np.lexsort((-scores, rows))
    top = order[np.append(True, np.diff(rows[order]) > 0)]
    answers, confidence = np.full(size, len(distinct)), np.full(size, np.nan)
    answers[rows[top]], confidence[rows[top]] = codes[top], scores[top]

    stated = table.known.names.get(name) or column_names.parse(name)
    kind = stated.kind if stated and stated.kind != OutputKind.PREDICTION else OutputKind.SCORE
    made, orders = {name: from_numpy(confidence)}, {}
    if len(distinct) > 1 and len(scores) == len(top) * len(distinct) and not labels.null_count:
        matrix = np.full((size, len(distinct)), np.nan)
        matrix[rows, codes] = scores
        made[name] = pa.FixedSizeListArray.from_arrays(from_numpy(matrix.ravel()), len(distinct))
        orders[name] = distinct.to_pylist()
    elif kind not in (OutputKind.LOGIT, OutputKind.LOG_PROBABILITY):
        kind = OutputKind.CONFIDENCE
    others = (column_names.parse(column) for column in table.columns if column not in used)
    if ParsedName(OutputKind.PREDICTION) not in others:
        made[ANSWER] = pa.array([*distinct.to_pylist(), None]).take(from_numpy(answers))
    return AdaptedTable(
        table,
        "",
        made,
        used,
        names={name: ParsedName(kind), ANSWER: ParsedName(OutputKind.PREDICTION)},
        score_orders=orders,
    )


def _by_label(table: Table, name: str, used: list[str], items: _Items) -> Table:
    """Return multi-label data with a score for each label. One that a row does not list is ruled out there."""
    labels, scores, rows, size = items
    codes, distinct = _sorted_codes(labels)
    check_label_count(Column(table, name, labels), len(distinct), is_multi_label=True)
    if labels.null_count:
        raise table.error(f"column '{name}' holds a score that has no label.", int(rows[codes.argmax()]))
    matrix = np.full((size, len(distinct)), RULED_OUT_SCORE)
    matrix[rows, codes] = scores
    if not np.bincount(rows, minlength=size).all():  # an empty list is an answer, and an empty cell is none
        cells = read_column(table, name).values
        matrix[~to_mask(cells.is_valid() if is_list(cells) else pc.match_substring_regex(cells, r"[\[{]"))] = np.nan
    stated = column_names.parse(name) or ParsedName(OutputKind.SCORE)
    return AdaptedTable(
        table,
        made={name: pa.FixedSizeListArray.from_arrays(from_numpy(matrix.ravel()), len(distinct))},
        without=used if len(scores) == matrix.size - np.isnan(matrix).sum() else [name],  # some labels are an answer
        names={
            **table.known.names,
            name: ParsedName(OutputKind.SCORE, stated.tag) if stated.kind == OutputKind.PREDICTION else stated,
        },
        score_orders={**table.known.score_orders, name: as_strings(distinct)},
    )
