"""The list of mistakes as a data frame, indexed like the data that the user gave."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Codes
from reportgen.errors import InputError, did_you_mean
from reportgen.evaluation.mistakes import Column, Contrast, mistake_columns
from reportgen.reading.vocabulary.conventions import normalize_name
from reportgen.testset import RowSource, Sample, TestSet, follow_rows


def mistake_frame(test_set: TestSet, contrast: Contrast, index_of: str | None, given: list[pd.Index]) -> pd.DataFrame:
    """Return the rows that any model gets wrong. `index_of` names the model whose data frame lends its index.

    `given` holds the indexes of the series among the options, which serve where no source has one.
    """
    (sample,), (rows, ((id_name, id_texts), *columns)) = test_set.samples, mistake_columns(test_set, contrast)
    ids = pd.Index(id_texts, dtype=str, name=id_name)
    if sample.has_ids and all(source.has_integer_ids for source in sample.sources) and ids.str.isdecimal().all():
        ids = pd.Index(pd.to_numeric(ids), name=id_name)
    index = _index(sample, rows, index_of, given)
    index = ids if index is None else index
    frame = pd.DataFrame({name: _values(column) for name, column in columns}, index)
    if sample.has_ids and id_name not in index.names and not (index.name is None and index.equals(ids)):
        frame.insert(0, id_name, ids, allow_duplicates=True)
    return frame


def _values(column: Column) -> Any:
    if isinstance(column, tuple):
        return pd.array(column[1], dtype=str).take(column[0])
    return pd.array(column, dtype=str) if isinstance(column, list) else column


def _index(sample: Sample, rows: Codes, model: str | None, given: list[pd.Index]) -> pd.Index | None:
    """Return the rows' labels in the first source that has every case, or None if none has.

    Every case counts, and not only the mistakes, so that the choice does not depend on the predictions.
    """
    sources = sample.sources if model is None else _sources_of(sample, model)
    every_row = np.arange(len(sample.actual))
    source = next((item for item in sources if (follow_rows(item.steps, every_row) >= 0).all()), None)
    if source is None and model is not None:
        raise InputError(f"index_of: {model} lacks some of the cases, so its index cannot name them all.")
    if source is None:
        return None
    positions = follow_rows(source.steps, rows)
    indexes = list(source.indexes) or [index for index in given if _is_in_row_order(index, source, sample)][:1]
    if not indexes:
        return pd.Index(positions, name="position")
    whole = indexes[0].append(indexes[1:])
    labels = whole.take(positions)
    if not whole.is_unique and whole.isin(labels).sum() > source.parts * len(labels):
        warnings.warn(
            "The index of your data repeats, so .loc will also find other rows than these. Call reset_index() on the "
            "data before you compare.",
            stacklevel=6,
        )
    return labels


def _is_in_row_order(index: pd.Index, source: RowSource, sample: Sample) -> bool:
    """Return whether a series with this index was matched to a source's rows by position, and not on a column."""
    is_column = index.name is not None and normalize_name(str(index.name)) in map(normalize_name, source.columns)
    last_row = follow_rows(source.steps, np.arange(len(sample.actual))).max()
    return not (sample.has_ids or is_column) and bool(last_row < len(index))


def _sources_of(sample: Sample, model: str) -> list[RowSource]:
    names = [runs.name for runs in sample.models]
    if model not in names:
        raise InputError(f"index_of: there is no model '{model}'.{did_you_mean(model, names)}")
    if not (sources := [source for source in sample.sources if model in source.models and source.indexes]):
        raise InputError(f"index_of: {model} was not given as a data frame or a series, so it has no index.")
    return sources
