"""The facts that stand under a report's title."""

from collections.abc import Iterator

from reportgen.formatting import COMPARISONS, count, counted, exact, listing, printable
from reportgen.results.records import Results, Selection
from reportgen.tasks import task_of

MAX_SHOWN = 4  # conditions, and values in each
MAX_LENGTH = 40  # of a name or a value


def facts_under_title(results: Results) -> list[str]:
    """Return what was compared, on which cases, and at which cut-offs and costs."""
    cases = counted(results.rows, "weighted case" if results.weighted else "case")
    if results.groups:
        column = f" by “{results.default_group}”" if results.default_group else ""
        cases += f" in {counted(results.groups, 'group')}{column}"
    facts = [cases, counted(len(results.models), "model"), *_training(results), task_of(results).scope]
    facts += _cut_offs(results)
    if results.cost:
        facts.append(f"costs: {exact(results.cost[0])} a false alarm, {exact(results.cost[1])} a miss")
    return [*facts, *([_rows_kept(results.selection)] if results.selection else [])]


def _training(results: Results) -> Iterator[str]:
    runs = [len(model.runs) or 1 for model in results.models]
    if folds := results.cross_validation:
        kind = "leave-one-out" if folds.folds == results.rows else f"{count(folds.folds)}-fold cross-validation"
        yield f"{kind} repeated {count(folds.repeats)} times" if folds.repeats > 1 else kind
    elif max(runs) > 1:
        fewest = f"{count(min(runs))} to " if min(runs) < max(runs) else ""
        yield f"{fewest}{count(max(runs))} runs{' each' if runs[1:] else ''}"


def _cut_offs(results: Results) -> Iterator[str]:
    """State the cut-offs that were given. Those of an operating point have a table of their own."""
    by_level: dict[str, list[str]] = {}
    for model in results.models:
        if model.threshold is not None:
            by_level.setdefault(exact(model.threshold), []).append(model.name)
    each = [
        level if len(names) == len(results.models) else f"{level} for {listing(names, 2)}"
        for level, names in by_level.items()
    ]
    if each and not results.has_moved_answers:
        yield f"cut-off{'s' if each[1:] else ''}: {'; '.join(each[:MAX_SHOWN])}{'; …' if each[MAX_SHOWN:] else ''}"


def _rows_kept(selection: Selection) -> str:
    """Return a phrase such as "97 of 120 rows, where plan is plus or pro and calls is at least 3"."""
    clauses: dict[tuple[str, str], list[str]] = {}
    for column, operator, value in selection.conditions:
        clauses.setdefault((_short(column), operator), []).append(_short(value) or "empty")
    conditions = [
        f"{column} {COMPARISONS[operator]} {listing(values, MAX_SHOWN, 'or' if operator in ('=', '!=') else 'and')}"
        for (column, operator), values in clauses.items()
    ]
    return f"{selection.kept:,} of {counted(selection.total, 'row')}, where {listing(conditions, MAX_SHOWN)}"


def _short(text: str) -> str:
    return printable(text if len(text) <= MAX_LENGTH else f"{text[:MAX_LENGTH]}…")
