"""The gaps between slices, and the slices that the search found."""

from collections.abc import Iterator

from reportgen.analysis.decide.verdict import Decision
from reportgen.analysis.subgroups.study import Subgroups
from reportgen.formatting import counted, listing, percent
from reportgen.results.records import FoundSlice, Gap, Search
from reportgen.tasks.task import Task

MOST_GAPS, MOST_REGRESSIONS, MOST_WEAK = 3, 3, 2  # on the first screen
# In the order that a reader cares about them.
RATES = {
    "recall": "has clearly lower recall",
    "false_positive_rate": "has a clearly higher false positive rate",
    "precision": "has clearly lower precision",
    "called_positive": "calls a clearly smaller share of cases positive",
}


def found_regressions(subgroups: Subgroups, decision: Decision, task: Task) -> Iterator[str]:
    found = _regressions(subgroups.search, decision)
    for place, item in enumerate(found[:MOST_REGRESSIONS]):
        follows_lead = not place and item.model == decision.winner and not decision.doubts.regressions
        is_again = place and item.model == found[place - 1].model
        yield _found(item, "But it" if follows_lead else "It also" if is_again else item.model, task)


def _regressions(search: Search | None, decision: Decision) -> list[FoundSlice]:
    baseline = decision.doubts.baseline
    return [item for item in search.found if item.against == baseline] if search and baseline else []


def for_first_screen(subgroups: Subgroups, decision: Decision, task: Task) -> Iterator[str]:
    """All but the regressions, which come sooner."""
    yield from _gaps(subgroups.gaps)
    if search := subgroups.search:
        regressions = _regressions(search, decision)
        weak = [item for item in search.found if item not in regressions]
        for place, item in enumerate(weak[:MOST_WEAK]):
            yield _found(item, "It also" if place else item.model, task)
        yield _searched(search)


def for_section(subgroups: Subgroups) -> Iterator[str]:
    if gaps := subgroups.gaps:
        clear = list(dict.fromkeys(gap.column for gap in gaps if gap.sides))
        yield (
            f"Some rates clearly differ by {listing(clear)}."
            if clear
            else "No gap between slices in recall, false positive rate, precision or share called positive is clear."
        )
    if search := subgroups.search:
        yield _searched(search)
        if not subgroups.is_paired:
            yield "Separate count tables do not say which cases are the same, so it did not compare the models."


def _searched(search: Search) -> str:
    if not search.slices:
        return "No other column could be searched for slices."
    scope = f"A search of {counted(search.slices, 'slice')} in {counted(len(search.columns), 'column')}"
    if not search.found:
        return f"{scope} found none that stands out by more than chance."
    number = f"{'more than ' * search.has_more}{len(search.found)}"
    return f"{scope} found {number} that {'stands' if number == '1' else 'stand'} out by more than chance."


def _found(item: FoundSlice, subject: str, task: Task) -> str:
    does, of = {
        "mistakes": ("makes clearly more mistakes", "cases"),
        "misses": (f"misses clearly more “{task.positive_name}” cases", "them"),
        "false_alarms": ("raises clearly more false alarms", "negative cases"),
    }[item.kind]
    own, other = map(percent.telling_apart([item.rate, item.other_rate]), (item.rate, item.other_rate))
    than, elsewhere = (f" than {item.against}", "") if item.against else ("", " elsewhere")
    return f"{subject} {does}{than} where {item.column} is {item.value} ({own} of {of}, against {other}{elsewhere})."


def _gaps(gaps: list[Gap]) -> Iterator[str]:
    """Each column and rate once, for the best model that shows it."""
    clear: dict[tuple[str, str], list[Gap]] = {}
    for gap in gaps:
        if gap.sides:
            clear.setdefault((gap.column, gap.rate), []).append(gap)
    ranked = sorted(
        clear.values(),
        key=lambda own: (own[0].follows_truth, own[0].model != gaps[0].model, list(RATES).index(own[0].rate)),
    )
    previous, explained = None, set()
    for first, *others in ranked[:MOST_GAPS]:
        assert first.sides
        pair = first.column, first.sides[0].value, first.sides[1].value
        yield _gap(first, "It" if first.model == previous else first.model)
        if (first.follows_truth or first.rate == "called_positive") and (pair, first.follows_truth) not in explained:
            yield _base_rates(first)
            explained.add((pair, first.follows_truth))
        elif first.follows_truth:
            yield "The same goes for this gap."
        if others:
            yield f"{listing([gap.model for gap in others])} {'has' if len(others) == 1 else 'have'} such a gap too."
        previous = None if others else first.model
    if more := len(ranked[MOST_GAPS:]):
        yield f"The slices show {counted(more, 'more clear gap')}."


def _gap(gap: Gap, subject: str) -> str:
    assert gap.sides
    worse, better = reversed(gap.sides) if gap.rate == "false_positive_rate" else gap.sides
    style = percent.telling_apart([worse.rate, better.rate])
    return (
        f"{subject} {RATES[gap.rate]} where {gap.column} is {worse.value} than where it is {better.value} "
        f"({style(worse.rate)} against {style(better.rate)}; the gap is likely {percent.interval(gap.low, gap.high)} "
        "points)."
    )


def _base_rates(gap: Gap) -> str:
    assert gap.sides
    shares = " against ".join(percent(side.positives) for side in gap.sides)
    if gap.follows_truth:
        return f"That gap may only reflect how many cases really are positive ({shares})."
    return f"The share that really is positive is {shares}."
