"""The scope of a report: the line under its title that counts its cases and models, and states its settings."""

from collections.abc import Iterator

from reportgen.formatting import COMPARISONS, count, counted, exact, listing, printable
from reportgen.results.records import Results, Selection
from reportgen.tasks import task_of

MAX_SHOWN = 4  # conditions, and values in each
MAX_TEXT_LENGTH = 40  # of a name or a value


def facts_under_title(results: Results) -> list[str]:
    """Return the phrases under the title: what was compared, on which cases, and at which thresholds and costs."""
    cases = counted(results.rows, "weighted case" if results.weighted else "case")
    if results.groups:
        column = f" by “{results.default_group}”" if results.default_group else ""
        cases += f" in {counted(results.groups, 'group')}{column}"
    facts = [cases, counted(len(results.models), "model"), *_training(results), task_of(results).scope]
    facts += _thresholds(results)
    if results.cost:
        facts.append(f"costs: {exact(results.cost[0])} a false alarm, {exact(results.cost[1])} a miss")
    return [*facts, *([_rows_kept(results.selection)] if results.selection else [])]


def _training(results: Results) -> Iterator[str]:
    """Yield a phrase on the cross-validation or the number of training runs, if models were trained several times."""
    runs = [len(model.runs) or 1 for model in results.models]
    if folds := results.cross_validation:
        kind = "leave-one-out" if folds.folds == results.rows else f"{count(folds.folds)}-fold cross-validation"
        yield f"{kind} repeated {count(folds.repeats)} times" if folds.repeats > 1 else kind
    elif max(runs) > 1:
        fewest = f"{count(min(runs))} to " if min(runs) < max(runs) else ""
        yield f"{fewest}{count(max(runs))} runs{' each' if runs[1:] else ''}"


def _thresholds(results: Results) -> Iterator[str]:
    """Yield a phrase on the thresholds that were given. Those of an operating point have a table of their own."""
    by_threshold: dict[str, list[str]] = {}
    for model in results.models:
        if model.threshold is not None:
            by_threshold.setdefault(exact(model.threshold), []).append(model.name)
    phrases = [
        threshold if len(names) == len(results.models) else f"{threshold} for {listing(names, 2)}"
        for threshold, names in by_threshold.items()
    ]
    if phrases and not results.has_moved_answers:
        more = "; …" if phrases[MAX_SHOWN:] else ""
        yield f"cut-off{'s' if phrases[1:] else ''}: {'; '.join(phrases[:MAX_SHOWN])}{more}"


def _rows_kept(selection: Selection) -> str:
    """Return a phrase such as "97 of 120 rows, where plan is plus or pro and calls is at least 3"."""
    clauses: dict[tuple[str, str], list[str]] = {}
    for column, operator, value in selection.conditions:
        clauses.setdefault((_truncated(column), operator), []).append(_truncated(value) or "empty")
    conditions = [
        f"{column} {COMPARISONS[operator]} {listing(values, MAX_SHOWN, 'or' if operator in ('=', '!=') else 'and')}"
        for (column, operator), values in clauses.items()
    ]
    return f"{selection.kept:,} of {counted(selection.total, 'row')}, where {listing(conditions, MAX_SHOWN)}"


def _truncated(text: str) -> str:
    return printable(text if len(text) <= MAX_TEXT_LENGTH else f"{text[:MAX_TEXT_LENGTH]}…")
