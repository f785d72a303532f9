"""The roles that the user named."""

from msgspec import Struct
from msgspec.structs import replace

from reportgen.errors import InputError
from reportgen.options import ReadingOptions
from reportgen.reading.columns.roles import Candidate, Extras, ProposedId, Roles
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.views import FILE
from reportgen.reading.words import conventions, names
from reportgen.reading.words.conventions import Kind, squash
from reportgen.reading.words.names import Name


class _Lookup(Struct, frozen=True):
    """Finds named columns in one table. A column need only be in one of the tables that may hold it."""

    table: Table
    among: list[Table]

    def __call__(self, name: str | None, option: str) -> str | None:
        if not name or self.table not in self.among:
            return None
        if all(table.find(name) is None for table in self.among):
            raise self.among[0].no_column(name, option)
        return self.table.find(name)

    def each(self, given: tuple[str, ...], option: str) -> dict[str, str]:
        return {name: column for name in given if (column := self(name, option)) is not None}


def given_roles(every: list[Table], options: ReadingOptions) -> tuple[Roles | None, list[Roles]]:
    """For the truth file, if there is one, and for the prediction files."""
    truths, tables = ([], every) if options.truth is None else (every[:1], every[1:])

    def roles_of(table: Table) -> Roles:
        in_predictions, in_any = _Lookup(table, tables), _Lookup(table, truths + tables)
        actual = _Lookup(table, truths or tables)(options.actual, "--actual")
        roles = Roles(
            table,
            actual,
            actual_is_given=actual is not None,
            actual_reason="you named it",
            id=ProposedId(table.require(options.id, "--id")) if options.id else None,
            model=in_predictions(options.model_column, "--model-column"),
            extras=Extras(
                in_any(options.group, "--group"),
                in_any(options.weight, "--weight"),
                in_any(options.count, "--count") or table.known.count,
                {name: own for name in options.by if (own := in_any(name, options.slicing_option(name))) is not None},
            ),
            candidates=_candidates(in_predictions, actual, options),
            is_multi_label=options.multi_label,
        )
        given = in_predictions(options.run, "--run"), in_any(options.fold, "--fold")
        return replace(roles, divisions=_divisions(roles, given, options))

    return roles_of(truths[0]) if truths else None, [roles_of(table) for table in tables]


def _divisions(roles: Roles, given: tuple[str | None, ...], options: ReadingOptions) -> tuple[str, ...]:
    """The usual names need no option. One that --by names is taken to describe the cases, unless it says "fold"."""
    if options.pool:
        if options.run or options.fold:
            raise InputError("--pool takes the rows as one sample, so it cannot go with --run or --fold.")
        return ()
    sliced = [name for name in roles.extras.by.values() if squash(name) in conventions.FOLD]
    named = [name for name in roles.free if squash(name) in conventions.RUN | conventions.FOLD]
    known = [name for name in roles.table.known.divisions if name in roles.free or name in sliced]
    known = [name for name in known if name != FILE or not options.dates]  # a log's files are its days, and no folds
    return tuple(dict.fromkeys([*known, *named, *sliced, *(name for name in given if name is not None)]))


def _candidates(look_up: _Lookup, actual: str | None, options: ReadingOptions) -> tuple[Candidate, ...]:
    found = []
    for option, given, kind in (
        ("--predicted", options.predicted, Kind.PREDICTION),
        ("--score", options.score, Kind.SCORE),
    ):
        for column in look_up.each(given, option).values():
            if column == actual:
                raise look_up.table.error(f"column '{column}' cannot be both --actual and {option}.")
            name = look_up.table.known.names.get(column) or names.parse(column) or Name(kind)
            found.append(Candidate(column, name, "labels" if kind == Kind.PREDICTION else "numbers", is_given=True))
    return tuple(found)
