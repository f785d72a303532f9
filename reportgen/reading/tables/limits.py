"""How many classes or labels a column may hold."""

from reportgen.reading.tables.values import Column

MAX_CLASSES, MAX_LABELS = 5_000, 10_000


def check_label_count(column: Column, number: int, is_multi_label: bool = False, are_scores: bool = False) -> None:
    limit, noun = (MAX_LABELS, "labels") if is_multi_label else (MAX_CLASSES, "classes")
    if number > limit and are_scores:
        raise column.error(
            f"is among scores for {number:,} {noun}, and the limit is {limit:,}. Save the predicted labels, and use "
            "those alone with --no-scores.",
            remedies=[{"no_scores": True}],
        )
    if number > limit:
        raise column.error(
            f"holds {number:,} different values, and the limit is {limit:,} {noun}. If these are ids, free text or a "
            "regression target, name the label columns with --actual and --predicted."
            + ("" if is_multi_label else " If a cell holds several labels, pass --multi-label.")
        )
