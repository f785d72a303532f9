"""The labels, from the truth and the options, and each side's values in their order."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace
from scipy import sparse

from reportgen.errors import InputError, comma_list, setting, suggestion
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.labels import checks
from reportgen.reading.labels.classes import Classes
from reportgen.reading.labels.column import LabelColumn
from reportgen.reading.labels.renaming import vocabulary_of
from reportgen.reading.labels.settling import check_listed, distinct_labels, listed_classes
from reportgen.reading.multilabel.sheets import MOST_LABELS, Grid, Marks, Sheet, places, too_many_labels
from reportgen.reading.words.spelling import loose_key, tidy

MOST_SPELT_OUT = 15  # labels, in a remedy
AnySheet = TypeVar("AnySheet", bound=Sheet)


def with_places_named(sheet: AnySheet, truth: Sheet, options: ReadingOptions) -> AnySheet:
    """The places of a list or an array stand for 0, 1, 2, unless an order of labels is stated or the truth has one."""
    if sheet.named_by != "places":
        return sheet
    stated = options.score_order
    if not (stated or options.class_names or options.label_map):
        order = options.classes if truth.named_by != "headings" else truth.names
        stated = () if {loose_key(tidy(name)) for name in order} <= set(sheet.names) else tuple(order)
    if len(stated or options.class_names or sheet.names) != len(sheet.names):
        raise sheet.error(
            f"has {len(sheet.names):,} values in each row, for {len(stated or options.class_names):,} labels. Give "
            "every label one, and list the label of each position with --score-order."
        )
    return replace(sheet, names=list(stated)) if stated else sheet


def settle_labels(truths: list[Marks], models: Sequence[Sheet], options: ReadingOptions) -> Classes:
    of_truth, of_models = [*map(_spellings, truths)], [*map(_spellings, models)]
    vocabulary = replace(vocabulary_of(of_truth, of_models, options), missing=frozenset({""}))
    in_truth, column = vocabulary.tally(of_truth, vocabulary.rename_truth), truths[0].column
    listed = listed_classes(vocabulary, in_truth, options)
    # Indices of labels say nothing against a last label that no case has.
    widths = [len(own.names) for own in models if own.named_by == "places" and own.names == places(len(own.names))]
    unseen = [name for name in places(min(widths, default=0)) if truths[0].named_by == "cells"]
    names = listed or distinct_labels(in_truth + Counter(unseen if in_truth.keys() <= set(unseen) else ()))
    if len(names) > MOST_LABELS:
        raise too_many_labels(column, len(names))
    if len(names) < 2 and not listed:
        found = f"only the label {quoted(names)}" if names else "no labels"
        raise truths[0].error(f"holds {found}. Name the actual labels with --actual, or list all with --classes.")
    classes = Classes(names, vocabulary, truths[0].title, in_truth, [], are_pooled=False)
    if listed:
        check_listed(column, classes, in_truth, "--classes" if options.classes else "--class-names")
    elif truths[0].named_by == "cells":
        in_answers = vocabulary.tally(of_models, vocabulary.rename_answer)
        checks.check_twins(column, classes.by_loose_key.values(), names, in_answers)
    return classes


def _spellings(sheet: Sheet) -> LabelColumn:
    """A column or a place counts even if no case has its label."""
    uses = [1] * len(sheet.names)
    if isinstance(sheet, Marks) and sheet.named_by == "cells":
        uses = np.bincount(sheet.matrix.indices, minlength=len(uses)).tolist()
    return LabelColumn(sheet.column, np.empty(0, np.intp), sheet.names, uses)


def _codes(sheet: Sheet, classes: Classes, is_truth: bool) -> list[int]:
    """The label of each of a sheet's names; -1 for one that is empty or never used."""
    codes, strangers = [], []
    for name, uses in zip(sheet.names, _spellings(sheet).frequencies, strict=True):
        code = classes.code_of(classes.vocabulary.rename_truth(tidy(name))) if is_truth else classes.find(name)
        if code is None and sheet.named_by == "headings":
            code = classes.find_in_header(name)
        if code is None and uses and tidy(name):
            strangers.append(name)
        codes.append(-1 if code is None or not uses else code)
    if strangers:
        raise _unknown(sheet, strangers, classes)
    is_whole = sheet.named_by != "cells" and not is_truth
    if is_whole and (lacking := sorted(set(range(len(classes.names))) - set(codes))):
        raise sheet.error(
            f"has nothing for {quoted(classes.names[code] for code in lacking)}. Give the model a column for every "
            "label, of zeros if it never gives that one. If a column of the truth is no label, list those that are "
            "with --classes."
        )
    return codes


def _unknown(sheet: Sheet, strangers: list[str], classes: Classes) -> InputError:
    labels = quoted(classes.names)
    if sheet.named_by == "places":
        return sheet.error(
            f"has {len(sheet.names):,} values in each row, and the labels are {labels}. List the label of each "
            "position with --score-order or --class-names, and any that the truth never has with --classes too."
        )
    row = None
    if isinstance(sheet, Marks) and sheet.named_by == "cells":
        row = int(sheet.matrix[:, [sheet.names.index(strangers[0])]].nonzero()[0].min())
    if all(name.isdecimal() for name in map(loose_key, map(tidy, strangers))) != all(map(str.isdecimal, classes.names)):
        return sheet.error(
            f"has {quoted(strangers)}, which the truth never has: its labels are {labels}. Name the indices with "
            "--class-names, or join the two codings with --label-map. If they are labels too, use --classes.",
            row,
        )
    every = [*classes.names, *map(tidy, strangers)]
    listing = setting("--classes", comma_list(every)) if len(every) <= MOST_SPELT_OUT else "--classes or --class-names"
    return sheet.error(
        f"has {quoted(strangers)}, which the truth never has.{suggestion(strangers[0], classes.names)} Join another "
        f"spelling to its label with --label-map. For a label that no case has, list all with {listing}."
        + (" If it is no label, list the others with --classes." if sheet.title == "*" else ""),
        row,
    )


def marks_by_label(sheet: Marks, classes: Classes, is_truth: bool) -> Any:
    """Sparse rows by labels, with sorted indices. Labels that --label-map has pooled apply if any of them does."""
    codes, matrix = np.array(_codes(sheet, classes, is_truth), np.int32), sheet.matrix
    own = codes[matrix.indices]
    found = sparse.csr_array((own >= 0, own.clip(0), matrix.indptr.copy()), (matrix.shape[0], len(classes.names)))
    found.sum_duplicates()
    found.eliminate_zeros()
    return found


def scores_by_label(sheet: Grid, classes: Classes) -> Grid:
    """Labels that --label-map has pooled get the highest of their scores."""
    codes, size = _codes(sheet, classes, is_truth=False), len(classes.names)
    if codes == list(range(size)):
        return sheet
    if sorted(codes) == list(range(size)):
        return replace(sheet, values=sheet.values[np.argsort(codes)])
    values = np.full((size, sheet.values.shape[1]), -np.inf)
    for code, line in zip(codes, sheet.values, strict=True):
        if code >= 0:
            np.maximum(values[code], line, out=values[code])
    return replace(sheet, values=values, is_partial=sheet.is_partial or len(set(codes) - {-1}) < size)
