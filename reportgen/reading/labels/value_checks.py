"""Checks that refuse label columns which would give a plausible but wrong result."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from reportgen.errors import InputError, Remedy, option_with_value, pairs_text
from reportgen.formatting import quoted
from reportgen.reading.tables.values import Column
from reportgen.reading.vocabulary import conventions
from reportgen.reading.vocabulary.spelling import as_number, is_fraction, loose_key, natural_order

MANY_CLASSES = 20  # with fewer distinct values than this, nothing tells classes from ids or measurements
MIN_COMMON_ROWS = 10  # rows
MAX_STRAY_ANSWERS = 3  # beside the classes in another coding
MAX_PAIRS = 200  # in a command


def several_labels_error(column: Column, example: str, otherwise: Sequence[Remedy] = ()) -> InputError:
    """Return the refusal of lists or separated labels. Items that repeat are a batch or a sequence, and no set."""
    sample = [text for text in column.table.sample(column.name) if text]
    rows = [re.split(r"\s*[|;,]\s*|(?<=[\d.'])\s+", text.strip("[]{}() ")) for text in sample]
    may_be_sets = all(len(set(row)) == len(row) for row in rows) and len({*map(len, rows)}) > 1
    return column.error(
        f"holds several labels in one row, such as {quoted([example])}. If a case may have several, pass "
        "--multi-label. If each row is a batch, concatenate them; if it is a single class, list them with --classes.",
        remedies=[{"multi_label": True}, *otherwise] if may_be_sets or not example.endswith(("]", ")", "}")) else [],
    )


def check_truth(column: Column, names: list[str], rows: int, is_count_table: bool) -> None:
    """Refuse a truth that looks like a regression target, ids, free text or multi-label data."""
    is_mostly_unique = len(names) > 0.8 * rows and not is_count_table
    fractions = [name for name in names if is_fraction(name)]
    if len(fractions) > MANY_CLASSES or (len(fractions) > 4 and is_mostly_unique):
        raise column.error(
            f"holds continuous numbers such as {quoted(fractions[:2])}, so this is regression, not classification. "
            "If the classes are in another column, name it with --actual."
            + (" If commas part several labels, pass --multi-label." if "," in fractions[0] else "")
        )
    refuse_sets(column, names)
    if len(names) > MANY_CLASSES and is_mostly_unique:
        raise column.error(
            f"holds {len(names):,} different values in {rows:,} rows, like ids, free text or a regression target. "
            "Name the column of actual labels with --actual, or list the classes with --classes."
        )


def refuse_merged_codes(column: Column, spellings: list[str], tidied: list[str]) -> None:
    """Refuse spellings that are one number but may be two codes, as in ICD-9.

    As numbers 250.0 and 250.00 are one, but among codes such as 401.9 and V58.61 they are two diagnoses.
    """
    dotted = [text for text in spellings if "." in text]
    if not any(re.fullmatch(r"(\d{3}|[A-Z]\d{2,3})\.\d?[1-9]\d?", text) for text in dotted):
        return
    seen: dict[str, str] = {}
    for text, label in zip(spellings, tidied, strict=True):
        if re.fullmatch(r"\d{3}(\.0+)?", text) and seen.setdefault(label, text) != text:
            raise column.error(
                f"holds {quoted([seen[label], text])}, which are one number but may be two codes. If they are two, "
                "put a letter before every code, in the truth and the answers; if not, write them one way."
            )


def refuse_sets(column: Column, names: list[str]) -> None:
    """Refuse class names that look like several labels in one cell."""
    if example := _list_among(names) or _combination(names) or _words_as_tags(names):
        raise several_labels_error(column, example, [{"classes": names}] if len(names) <= MANY_CLASSES else [])


def _list_among(names: list[str]) -> str | None:
    """Return the longest label if all are written as lists and some hold several items; otherwise None."""
    are_lists = all(re.fullmatch(r"\[[^\[\]]*\]|\{.*\}|\(.*,.*\)|(?:set)?\(\)", name) for name in names)
    if are_lists and any(re.search("[, ]", name) for name in names) and not _are_ranges(names):
        return max(names, key=len)
    return None


def _combination(names: list[str]) -> str | None:
    """Return a label that is made of other labels, if most labels with its separator are; otherwise None."""
    for separator in "|;, ":
        parts = {
            name: {part.strip() for part in name.split(separator)} for name in names if _is_parted(name, separator)
        }
        # Parts that only recur count too, unless a space divides them as in "very good" and "very bad".
        known = set(names) if separator == " " else set(names) | _recurring(parts.values())
        combined = [name for name, pieces in parts.items() if pieces <= known]
        if len(combined) > len(parts) / 2 and (separator != " " or len(combined) > 1):
            return combined[0]
        # Names hardly ever hold these two, so one part that is a label by itself is enough.
        if separator in "|;" and (mixed := [name for name, pieces in parts.items() if pieces.intersection(names)]):
            return mixed[0]
    return None


def _is_parted(name: str, separator: str) -> bool:
    return separator in name.replace("\\" + separator, "")


def _words_as_tags(names: list[str]) -> str | None:
    """Return the longest label if the labels look like space-separated tags; otherwise None.

    The sign is far fewer words than labels, in labels of many lengths. Some tags never stand alone.
    """
    words = [name.split() for name in names]
    are_few = 1.5 * len({word for label_words in words for word in label_words}) <= len(names)
    return max(names, key=len) if are_few and len({*map(len, words)}) > 3 else None


def _recurring(parts: Iterable[set[str]]) -> set[str]:
    uses = Counter(part for pieces in parts for part in pieces)
    return {part for part, times in uses.items() if times > 1 and not re.search(r"[()\[\]]", part)}


def _are_ranges(names: list[str]) -> bool:
    """Return whether the names are bins such as [0, 10] and [10, 20], each starting where the last one ended."""
    ends = sorted(re.findall(r"-?[\d.]+", name) for name in names)
    starts = {bounds[0] for bounds in ends if len(bounds) == 2}
    return len(starts) == len(ends) > 1 and sum(bounds[1] in starts for bounds in ends) == len(ends) - 1


def check_near_duplicates(
    column: Column, near: Iterable[list[int]], names: list[str], in_answers: Counter[str]
) -> None:
    """Refuse classes that seem to be two spellings of one label.

    `a` and `A` may be two classes. But a word's second spelling that no model ever answers may be a slip.
    """
    groups = ([names[code] for code in codes] for codes in near if len(codes) > 1)
    slips = [group for group in groups if len(group[0]) > 1 and as_number(group[0]) is None]
    slips = [group for group in slips if sum(twin in in_answers for twin in group) < 2]
    usual = {twin: max(group, key=in_answers.__getitem__) for group in slips for twin in group}
    if slips:
        joined = pairs_text((twin, name) for twin, name in usual.items() if twin != name)
        raise column.error(
            f"holds both {quoted(slips[0])}. If they are one class, join them with --label-map; "
            "if not, list the classes with --classes.",
            remedies=[{"label_map": joined}, {"classes": names}]
            if len(names) <= MANY_CLASSES
            else [{"label_map": joined}],
        )


def check_kind_of_answers(column: Column, sizes: dict[str, int], inside: Counter[str], outside: Counter[str]) -> None:
    """Refuse predicted labels that include a repeated header, or that are really scores or regression estimates.

    `inside` and `outside` count the answers that are a class and those that are not.
    """
    if column.name in outside and any(column.table.find(name) == name for name in sizes):
        raise column.error("repeats its header among the rows, as joined files do. Delete the repeated header lines.")
    fractions = list(filter(is_fraction, outside))
    are_measurements = len(fractions) > len(outside) / 2 and all(as_number(name) is not None for name in sizes)
    if are_measurements and (not any(map(is_fraction, sizes)) or outside.total() > inside.total()):
        raise column.error(
            f"holds fractions such as {quoted(fractions[:1])}, which are no class. If it is a score, name it with "
            "--score. If it estimates a number, this is regression, not classification."
        )


def check_coding(
    column: Column, sizes: dict[str, int], inside: Counter[str], outside: Counter[str], is_settled: bool
) -> None:
    """Refuse predicted labels that are coded differently from the truth, such as 0/1 against 1/2.

    If the options have settled the coding (`is_settled`), only a column with no class at all is refused.
    """
    if not inside or (not is_settled and _is_another_coding(sizes, inside, outside)):
        raise _coding_error(column, sizes, inside, outside)


def _coding_error(column: Column, sizes: dict[str, int], inside: Counter[str], outside: Counter[str]) -> InputError:
    """Return the error for predictions in another coding, with a likely --label-map if there is one."""
    unknown, classes = sorted(outside, key=natural_order), sorted(sizes, key=inside.__contains__)
    opening = f"holds {quoted(unknown, 5)}, but the actual labels are {quoted(classes, 5)}."
    if len(outside) > len(sizes) + MAX_STRAY_ANSWERS and not any(as_number(name) is not None for name in outside):
        return column.error(
            f"{opening} Few or none of its {len(outside):,} different answers are a class. Name another column with "
            "--predicted, or take the class from each answer with a pattern for --extract."
        )
    pairs = _likely_map([*sizes], [*inside, *outside])
    example = option_with_value("--label-map", pairs_text(pairs[:12] or [(unknown[0], "LABEL")]))
    example += " and so on" if len(pairs) > 12 else ""
    otherwise = "; if they are right as they are, list the classes with --classes." if inside else "."
    return column.error(
        f"{opening} If the two are coded differently, join them with {example}{otherwise}",
        remedies=[{"label_map": pairs_text(pairs)}] if 0 < len(pairs) <= MAX_PAIRS else [],
    )


def _likely_map(classes: list[str], answers: list[str]) -> list[tuple[str, str]]:
    """Return the pairs for --label-map by a shift, by the usual pairs, or by sorting as LabelEncoder does; or none."""
    if step := _shift(classes, answers):
        return [(name, str(int(name) + step)) for name in sorted(answers, key=natural_order)]
    sides = [_in_coding_order(side) for side in (answers, classes)]
    are_codes = [side == [str(code) for code in range(len(side))] for side in sides]
    are_pairs = all(tuple(map(loose_key, side)) in conventions.CONVENTIONAL_PAIRS for side in sides)
    unknown, unanswered = [*set(answers) - set(classes)], [*set(classes) - set(answers)]
    if len(answers) == len(classes) and (any(are_codes) or are_pairs):
        old, new = sides[::-1] if are_codes[1] and not are_pairs else sides  # codes take the names
        return list(zip(old, new, strict=True))
    if are_codes[0] and len(answers) < len(classes) and not any(map(as_number, classes)):
        return [(str(code), name) for code, name in enumerate(sides[1])]
    return [(unknown[0], unanswered[0])] if len(unknown) == len(unanswered) == 1 else []


def _in_coding_order(names: list[str]) -> list[str]:
    return sorted(names, key=natural_order if all(as_number(name) is not None for name in names) else str)


def _shift(classes: Iterable[str], answers: Iterable[str]) -> int:
    """Return the 1 or -1 that turns every answer into a class, or else 0."""
    try:
        wanted, given = set(map(int, classes)), set(map(int, answers))
    except ValueError:
        return 0
    return next((step for step in (1, -1) if {answer + step for answer in given} <= wanted), 0)


def _is_another_coding(sizes: dict[str, int], inside: Counter[str], outside: Counter[str]) -> bool:
    """Return whether some class is never answered because an answer outside the classes stands in for it."""
    unanswered = [name for name in sizes if name not in inside and sizes[name]]
    if not unanswered:
        return False
    answers = inside + outside
    are_numbers = all(as_number(name) is not None for name in [*sizes, *answers])
    if _shift(sizes, answers) or (are_numbers and len(sizes) == len(answers) == 2):
        return True
    stand_in = max(outside.values())
    return stand_in >= MIN_COMMON_ROWS and any(
        MIN_COMMON_ROWS <= sizes[name] <= 3 * stand_in <= 9 * sizes[name] for name in unanswered
    )
