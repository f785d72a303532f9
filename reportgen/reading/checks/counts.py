"""Whether rows that are taken for cases are really the cells of a table of counts."""

import re

import numpy as np

from reportgen.errors import setting
from reportgen.reading.parts.part import Part
from reportgen.reading.tables.table import SAMPLE_ROWS
from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import squash

FEWEST_CELLS = 3


def refuse_unnamed_counts(part: Part) -> None:
    columns = [name for name in part.roles.free if squash(name) not in conventions.INDEX]
    if part.is_counted or part.roles.extras.weight or part.actual is None or not (columns and _are_cells(part)):
        return
    is_whole_grid = part.size == len(np.unique(part.actual)) ** 2 and not any(model.scores for model in part.answers)
    for name in columns:
        if (is_whole_grid or squash(name) in conventions.COUNT) and _are_counts(part.table.sample(name)):
            raise part.table.error(
                f"no two rows have the same truth and answer, so '{name}' seems to count the cases. Pass "
                f"{setting('--count', name)}. If each row is one case, pass --pool."
            )


def _are_cells(part: Part) -> bool:
    """Whether no two of the first rows have the same truth and answers, and no id says that they are cases."""
    coded = [own.codes[:SAMPLE_ROWS] for own in (part.truth, *(model.labels for model in part.answers)) if own]
    if part.roles.has_certain_id or len(coded) < 2 or part.size < FEWEST_CELLS:
        return False
    return len(set(zip(*(own.tolist() for own in coded), strict=True))) == len(coded[0])


def _are_counts(sample: list[str]) -> bool:
    are_whole = all(re.fullmatch(r"[\d,]+(?:\.0)?", text) for text in sample)
    return are_whole and any(len(text.removesuffix(".0")) > 1 for text in sample)
