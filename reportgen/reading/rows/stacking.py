"""Whether a part holds several models' rows, one after another."""

import numpy as np

from reportgen.arrays import Codes
from reportgen.errors import InputError
from reportgen.formatting import quoted
from reportgen.reading.rows.keys import Keys
from reportgen.reading.rows.parts import Part
from reportgen.reading.tables.sources import MOST_MODELS
from reportgen.reading.tables.values import as_text

FEWEST_TO_DOUBT = 20


def refuse_stacking(parts: list[Part], keys: Keys) -> None:
    for part in parts:
        _refuse_a_column_of_models(part)
    for index, part in enumerate(keys.parts):
        if keys.repeat[index] and (part.roles.has_certain_id or _repeats_its_cases(part, keys, index)):
            raise _repeated_id(part, keys.codes[index], keys.rows[index])


def _refuse_a_column_of_models(part: Part) -> None:
    for name in part.roles.model_like if part.answers else []:
        models, sizes = as_text(part.columns[name]).value_counts().flatten()
        # With ids, their repeats give stacking away; unless each row has its own, and then the equal sizes do.
        if 1 < len(models) <= MOST_MODELS and (not part.roles.has_certain_id or len(sizes.unique()) == 1):
            raise part.columns[name].error(
                f"holds {quoted(map(str, models.to_pylist()), 4)}, so models may be stacked here. Compare them with "
                f"--model-column {name}. If it only describes the cases, say so with --by {name}."
            )


def _repeats_its_cases(part: Part, keys: Keys, index: int) -> bool:
    """Whether every repeat of an index has the same truth, as where frames of several models were concatenated."""
    if part.actual is None or part.roles.extras.group is not None or part.size < 2 * FEWEST_TO_DOUBT:
        return False
    last = keys.rows[index][keys.codes[index]]
    return np.array_equal(part.actual[last], part.actual) and 2 * len(np.unique(last)) <= part.size


def _repeated_id(part: Part, codes: Codes, rows: Codes) -> InputError:
    first = int(np.argmax(rows[codes] != np.arange(len(codes))))
    assert part.ids is not None
    value = part.ids.values[part.table_row(first)].as_py()
    return InputError(
        f"{part.place(int(rows[codes[first]]))}: the id '{value}' in column '{part.ids.name}' occurs more than "
        "once. If models are stacked in the file, name the column that tells them apart with --model-column. "
        f"If one subject has several rows, pass --group {part.ids.name}. If it is no id, see --id and --no-id."
    )
