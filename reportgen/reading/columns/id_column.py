"""Which column to load as the id. Whether rows are matched on it is decided in rows/matching.py, from all of it."""

import itertools
from collections.abc import Iterator
from enum import IntEnum, auto

from msgspec import Struct
from msgspec.structs import replace

from reportgen.reading.columns.contents import holds_lists, is_unique
from reportgen.reading.columns.roles import ProposedId, Roles
from reportgen.reading.vocabulary import column_names, conventions
from reportgen.reading.vocabulary.conventions import squash

MAX_UNKNOWN_COLUMNS = 12  # to try as keys; a file may hold thousands of features


class Rank(IntEnum):
    """The surest first. From LIKE_A_KEY on, a column counts only if its values are unique."""

    KNOWN = auto()  # from the file's layout
    NAMED = auto()
    NAMED_IN_PART = auto()
    LIKE_A_KEY = auto()
    KEPT_INDEX = auto()
    SHARED = auto()
    UNSHARED = auto()
    COUNTING_INDEX = auto()


class _Option(Struct, frozen=True):
    column: str
    rank: Rank
    is_shared: bool  # every file has it
    repeats: bool  # among the first rows

    @property
    def is_named(self) -> bool:
        return self.rank <= Rank.NAMED_IN_PART

    @property
    def preference(self) -> tuple[bool, bool, bool, Rank]:
        is_lone = not self.is_shared and self.rank < Rank.UNSHARED
        return self.rank == Rank.COUNTING_INDEX, self.repeats and self.rank > Rank.NAMED, is_lone, self.rank


def id_rank(column: str) -> Rank | None:
    key = squash(column)
    if key in conventions.ID:
        return Rank.NAMED
    if conventions.LIKELY_ID.fullmatch(column) and key not in conventions.NEVER_ID:
        return Rank.NAMED_IN_PART if key.endswith("id") or key.startswith("id") else Rank.LIKE_A_KEY
    return Rank.KEPT_INDEX if key in conventions.INDEX else None


def propose_id(roles: Roles, everyone: list[Roles], has_truth_file: bool) -> ProposedId | None:
    options = list(_options(roles, everyone, has_truth_file))
    if not options:
        return None
    best = min(options, key=lambda option: option.preference)
    is_key_of_truth = (
        has_truth_file and best.rank in (Rank.LIKE_A_KEY, Rank.SHARED) and best.is_shared and not best.repeats
    )
    return ProposedId(best.column, best.is_named or (is_key_of_truth and best.column != roles.extras.group))


def _options(roles: Roles, everyone: list[Roles], has_truth_file: bool) -> Iterator[_Option]:
    def is_shared(column: str) -> bool:
        return all(other.table.find(column) is not None for other in everyone)

    ranked = _by_name(roles)
    if len(everyone) > 1:
        for place, column in enumerate(_unknown(roles)):
            if is_shared(column) or (has_truth_file and place == 0):
                ranked.append((column, Rank.SHARED if is_shared(column) else Rank.UNSHARED))
    for column, rank in ranked:
        option = _Option(column, rank, is_shared(column), repeats=not is_unique(roles.table, column))
        if column == roles.extras.group and not option.repeats:  # it may yet repeat, further down
            yield replace(option, rank=max(rank, Rank.SHARED))
        elif not option.repeats or _repeats_would_tell(option, roles):
            yield option
        if option.is_named and option.is_shared and not option.repeats:
            return


def _repeats_would_tell(option: _Option, roles: Roles) -> bool:
    """A repeated id is refused later, unless --group has explained it. Others may show stacking or padding."""
    if column_names.parse(option.column) or conventions.ACTUAL_AFFIX.fullmatch(
        option.column
    ):  # `true_id` codes a class
        return False
    if roles.divisions and option.column != roles.extras.group:  # a case comes once in each run
        return option.rank not in (Rank.SHARED, Rank.UNSHARED)
    if option.rank == Rank.LIKE_A_KEY:
        return roles.extras.group is None and is_unique(roles.table, option.column, all_but=0.25)
    return (roles.extras.group is None and option.is_named) or option.rank in (Rank.KEPT_INDEX, Rank.COUNTING_INDEX)


def _by_name(roles: Roles) -> list[tuple[str, Rank]]:
    def counts_up(column: str) -> bool:
        return roles.table.sample(column)[:3] in (["0", "1", "2"], ["1", "2", "3"])

    ranks = {column: rank for column in [*roles.free, *roles.extras.columns] if (rank := id_rank(column))}
    if (known := roles.table.known.id) in roles.table.columns:
        return [(known, Rank.KNOWN)]
    return [
        (column, Rank.COUNTING_INDEX if rank == Rank.KEPT_INDEX and counts_up(column) else rank)
        for column, rank in sorted(ranks.items(), key=lambda pair: pair[1])
    ]


def _unknown(roles: Roles) -> list[str]:
    columns = roles.free if roles.extras.group is None else [roles.extras.group, *roles.free]
    unknown = [column for column in columns if id_rank(column) is None and squash(column) not in conventions.NEVER_ID]
    unknown = [column for column in unknown if column not in roles.table.repeated]
    table = roles.table
    is_submission = len(unknown) < 2 and not (roles.candidates or roles.actual)  # whose only column is its answers
    plain = (name for name in unknown if name not in table.known.score_orders and not holds_lists(table, name))
    return [] if is_submission else list(itertools.islice(plain, MAX_UNKNOWN_COLUMNS))
