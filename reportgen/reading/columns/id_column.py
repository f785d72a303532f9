"""Proposes which column to load as the id.

Whether rows are matched on it is decided in rows/joining.py, from all of its values.
"""

import itertools
from collections.abc import Iterator
from enum import IntEnum, auto

from msgspec import Struct
from msgspec.structs import replace

from reportgen.reading.columns.contents import holds_lists, is_unique
from reportgen.reading.columns.roles import ProposedId, Roles
from reportgen.reading.vocabulary import column_names, conventions
from reportgen.reading.vocabulary.conventions import normalize_name

MAX_UNKNOWN_COLUMNS = 12  # to try as keys; a file may hold thousands of features


class IdRank(IntEnum):
    """How surely a column is an id, the surest first.

    From LIKE_A_KEY on, a column counts only if its values are unique.
    """

    KNOWN = auto()  # from the file's layout
    NAMED = auto()
    NAMED_IN_PART = auto()
    LIKE_A_KEY = auto()
    KEPT_INDEX = auto()
    SHARED = auto()
    UNSHARED = auto()
    COUNTING_INDEX = auto()


class _IdCandidate(Struct, frozen=True):
    """A column that may be the id, with what speaks for and against it."""

    column: str
    rank: IdRank
    is_shared: bool  # every file has it
    repeats: bool  # among the first rows

    @property
    def is_named(self) -> bool:
        """Whether its name or the file's layout says that it is an id."""
        return self.rank <= IdRank.NAMED_IN_PART

    @property
    def preference(self) -> tuple[bool, bool, bool, IdRank]:
        """The sort key among candidates, of which the lowest is the best."""
        is_lone = not self.is_shared and self.rank < IdRank.UNSHARED
        return self.rank == IdRank.COUNTING_INDEX, self.repeats and self.rank > IdRank.NAMED, is_lone, self.rank


def id_rank(column: str) -> IdRank | None:
    """Return how surely a column's name marks an id, or None if it does not."""
    key = normalize_name(column)
    if key in conventions.ID:
        return IdRank.NAMED
    if conventions.LIKELY_ID.fullmatch(column) and key not in conventions.NEVER_ID:
        return IdRank.NAMED_IN_PART if key.endswith("id") or key.startswith("id") else IdRank.LIKE_A_KEY
    return IdRank.KEPT_INDEX if key in conventions.INDEX else None


def propose_id(roles: Roles, all_roles: list[Roles], has_truth_file: bool) -> ProposedId | None:
    """Return the likeliest id column of one file, given the roles of all files, or None if it has none."""
    candidates = list(_id_candidates(roles, all_roles, has_truth_file))
    if not candidates:
        return None
    best = min(candidates, key=lambda candidate: candidate.preference)
    is_key_of_truth = (
        has_truth_file and best.rank in (IdRank.LIKE_A_KEY, IdRank.SHARED) and best.is_shared and not best.repeats
    )
    return ProposedId(best.column, best.is_named or (is_key_of_truth and best.column != roles.case_columns.group))


def _id_candidates(roles: Roles, all_roles: list[Roles], has_truth_file: bool) -> Iterator[_IdCandidate]:
    def is_shared(column: str) -> bool:
        return all(other.table.find(column) is not None for other in all_roles)

    ranked = _ranked_by_name(roles)
    if len(all_roles) > 1:
        for place, column in enumerate(_unranked_columns(roles)):
            if is_shared(column) or (has_truth_file and place == 0):
                ranked.append((column, IdRank.SHARED if is_shared(column) else IdRank.UNSHARED))
    for column, rank in (pair for pair in ranked if pair[0] not in roles.table.known.given):
        candidate = _IdCandidate(column, rank, is_shared(column), repeats=not is_unique(roles.table, column))
        if column == roles.case_columns.group and not candidate.repeats:  # it may yet repeat, further down
            yield replace(candidate, rank=max(rank, IdRank.SHARED))
        elif not candidate.repeats or _is_useful_despite_repeats(candidate, roles):
            yield candidate
        if candidate.is_named and candidate.is_shared and not candidate.repeats:
            return


def _is_useful_despite_repeats(candidate: _IdCandidate, roles: Roles) -> bool:
    """Return whether a column that repeats should still be proposed, since its repeats would show a fault.

    A repeated id is refused later, unless --group has explained it. Others may show stacking or padding.
    """
    if column_names.parse(candidate.column) or conventions.ACTUAL_AFFIX.fullmatch(
        candidate.column
    ):  # `true_id` codes a class
        return False
    if roles.divisions and candidate.column != roles.case_columns.group:  # a case comes once in each run
        return candidate.rank not in (IdRank.SHARED, IdRank.UNSHARED)
    if candidate.rank == IdRank.LIKE_A_KEY:
        return roles.case_columns.group is None and is_unique(roles.table, candidate.column, max_repeated_share=0.25)
    return (roles.case_columns.group is None and candidate.is_named) or candidate.rank in (
        IdRank.KEPT_INDEX,
        IdRank.COUNTING_INDEX,
    )


def _ranked_by_name(roles: Roles) -> list[tuple[str, IdRank]]:
    """Return the columns that the layout or their names mark as ids, with their ranks, the surest first."""

    def counts_up(column: str) -> bool:
        return roles.table.sample(column)[:3] in (["0", "1", "2"], ["1", "2", "3"])

    ranks = {column: rank for column in [*roles.free, *roles.case_columns.columns] if (rank := id_rank(column))}
    if (known := roles.table.known.id) in roles.table.columns:
        return [(known, IdRank.KNOWN)]
    return [
        (column, IdRank.COUNTING_INDEX if rank == IdRank.KEPT_INDEX and counts_up(column) else rank)
        for column, rank in sorted(ranks.items(), key=lambda pair: pair[1])
    ]


def _unranked_columns(roles: Roles) -> list[str]:
    """Return the first columns whose names say nothing for or against an id."""
    columns = roles.free if roles.case_columns.group is None else [roles.case_columns.group, *roles.free]
    unknown = [
        column for column in columns if id_rank(column) is None and normalize_name(column) not in conventions.NEVER_ID
    ]
    unknown = [column for column in unknown if column not in roles.table.repeated]
    table = roles.table
    is_submission = len(unknown) < 2 and not (roles.candidates or roles.actual)  # whose only column is its answers
    plain = (name for name in unknown if name not in table.known.score_orders and not holds_lists(table, name))
    return [] if is_submission else list(itertools.islice(plain, MAX_UNKNOWN_COLUMNS))
