"""Which column identifies a row."""

from collections.abc import Iterator

from reportgen.reading.columns.roles import Roles
from reportgen.reading.tables.table import Table
from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import squash
from reportgen.reading.words.spelling import is_fraction

# Ranks, the surest first. From LIKE_A_KEY on, a column counts only if its values are unique.
RESAMPLED, NAMED, NAMED_IN_PART, LIKE_A_KEY, KEPT_INDEX, SHARED, UNSHARED, COUNTING_INDEX = range(8)
MOST_UNKNOWN_COLUMNS = 12  # to try as keys; a file may hold thousands of features


def id_rank(column: str) -> int | None:
    key = squash(column)
    if column in conventions.RESAMPLED_ID:
        return RESAMPLED
    if key in conventions.ID:
        return NAMED
    if conventions.LIKELY_ID.fullmatch(column) and key not in conventions.NEVER_ID:
        return NAMED_IN_PART if key.endswith("id") or key.startswith("id") else LIKE_A_KEY
    return KEPT_INDEX if key in conventions.INDEX else None


def is_unique(table: Table, column: str) -> bool:
    sample = table.sample(column)
    return not any(map(is_fraction, sample[:20])) and len(set(sample)) == len(sample)


def find_ids(everyone: list[Roles], has_truth_file: bool) -> None:
    for roles in everyone:
        choices = {}
        for column, rank, is_shared in _candidates(roles, everyone, has_truth_file):
            repeats = not is_unique(roles.table, column)
            if column == roles.group and not repeats:  # it may yet repeat, further down
                choices[column] = False, not is_shared, max(rank, SHARED)
            # A repeated id is refused later, unless --group has explained it. A repeated index may show stacking.
            elif not repeats or (roles.group is None and rank <= NAMED_IN_PART) or rank in (KEPT_INDEX, COUNTING_INDEX):
                choices[column] = repeats and rank > NAMED, not is_shared and rank < UNSHARED, rank
            if not repeats and is_shared and rank <= NAMED_IN_PART:
                break
        if choices:
            roles.id = min(choices, key=lambda column: (choices[column][2] == COUNTING_INDEX, choices[column]))
            _, is_unshared, rank = choices[roles.id]
            is_key_of_truth = has_truth_file and rank in (LIKE_A_KEY, SHARED) and not is_unshared
            roles.id_is_certain = rank <= NAMED_IN_PART or (is_key_of_truth and roles.id != roles.group)


def _candidates(roles: Roles, everyone: list[Roles], has_truth_file: bool) -> Iterator[tuple[str, int, bool]]:
    """Each column that may be the id, the surest first, with its rank and whether every file has it."""

    def is_shared(column: str) -> bool:
        return all(other.table.find(column) is not None for other in everyone)

    ranks = {column: id_rank(column) for column in [*roles.free, *roles.extras.values()]}
    for rank, column in sorted(((rank, c) for c, rank in ranks.items() if rank is not None), key=lambda pair: pair[0]):
        counts_up = rank == KEPT_INDEX and roles.table.sample(column)[:3] in (["0", "1", "2"], ["1", "2", "3"])
        yield column, COUNTING_INDEX if counts_up else rank, is_shared(column)

    never = conventions.NEVER_ID | {squash(marker) for marker in conventions.LABEL_PREFIXES}
    columns = roles.free if roles.group is None else [roles.group, *roles.free]
    unknown = [column for column in columns if ranks[column] is None and squash(column) not in never]
    is_submission = len(unknown) < 2 and not (roles.candidates or roles.actual)  # whose only column is its answers
    if len(everyone) > 1 and not is_submission:
        for place, column in enumerate(unknown[:MOST_UNKNOWN_COLUMNS]):
            if is_shared(column):
                yield column, SHARED, True
            elif has_truth_file and place == 0:
                yield column, UNSHARED, False
