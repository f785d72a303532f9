"""The gaps between slices, and the slices that the search found."""

from collections.abc import Iterator

from reportgen.analysis.decide.verdict import Decision
from reportgen.analysis.subgroups.study import Subgroups
from reportgen.formatting import counted, listing, percent
from reportgen.results.records import FoundSlice, Gap, Search
from reportgen.tasks.task import Task

MOST_COLUMNS, MOST_REGRESSIONS, MOST_WEAK = 3, 2, 2  # on the first screen
# In the order that a reader cares about them: what each is called, and what a model does on its worse side.
RATES = {
    "recall": ("recall", "has clearly lower recall"),
    "false_positive_rate": ("false positive rate", "has a clearly higher false positive rate"),
    "precision": ("precision", "has clearly lower precision"),
    "called_positive": ("share called positive", "calls a clearly smaller share of cases positive"),
}


def found_regressions(subgroups: Subgroups, decision: Decision, task: Task) -> Iterator[str]:
    for item in subgroups.search.behind(decision.doubts.baseline)[:MOST_REGRESSIONS] if subgroups.search else []:
        yield _found(item, item.model, task)


def for_first_screen(subgroups: Subgroups, decision: Decision, task: Task) -> Iterator[str]:
    """All but the regressions, which come sooner."""
    yield from _gaps(subgroups.gaps)
    if search := subgroups.search:
        regressions = search.behind(decision.doubts.baseline)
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


def how_wrong(share: str, task: Task) -> str:
    """Of the cases of a slice."""
    return {
        "steps": f"it is off by {share} of the scale on average",
        "labels": f"it gets {share} of a case’s labels wrong",
    }.get(task.mistake, f"it gets {share} of those cases wrong")


def _found(item: FoundSlice, subject: str, task: Task) -> str:
    does, of = {
        "mistakes": ("makes clearly more mistakes", "cases"),
        "misses": (f"misses clearly more “{task.positive_name}” cases", "them"),
        "steps": ("is clearly further off", "the scale on average"),
        "labels": ("gets clearly more labels wrong", "a case’s labels"),
        "false_alarms": ("raises clearly more false alarms", "negative cases"),
    }[item.kind]
    own, other = map(percent.telling_apart([item.rate, item.other_rate]), (item.rate, item.other_rate))
    than, elsewhere = (f" than {item.against}", "") if item.against else ("", " elsewhere")
    return f"{subject} {does}{than} where {item.column} is {item.value} ({own} of {of}, against {other}{elsewhere})."


def _gaps(gaps: list[Gap]) -> Iterator[str]:
    by_column: dict[str, list[Gap]] = {}
    for gap in sorted(gaps, key=lambda gap: gap.follows_truth):
        if gap.sides:
            by_column.setdefault(gap.column, []).append(gap)
    for own in list(by_column.values())[:MOST_COLUMNS]:
        yield from _in_column(own)
    if more := list(by_column)[MOST_COLUMNS:]:
        yield f"Some rates also differ by {listing(more)}."


def _in_column(gaps: list[Gap]) -> Iterator[str]:
    """Of the best model that has one: figures for the first gap and for error rates, and the others by name."""
    model, column = gaps[0].model, gaps[0].column
    own = [gap for gap in gaps if gap.model == model and not gap.follows_truth]
    stated = own[:1] + [gap for gap in own[1:] if gap.rate == "false_positive_rate"]
    is_subject = False  # of the last sentence, and the only model in it
    for gap in stated:
        sharers = [other.model for other in gaps if other.rate == gap.rate and other.model != model]
        yield _gap(gap, "It" if is_subject else model, sharers)
        is_subject = not sharers
    whose = "Its" if is_subject else f"For {model}, the"
    if named := own[len(stated) :]:
        yield f"{whose} {_differ(named)} by {column} too."
    if explained := [gap for gap in gaps if gap.model == model and gap.follows_truth]:
        yield f"{whose} {_differ(explained)} by {column}, but so does the share of cases that really are positive."


def _differ(gaps: list[Gap]) -> str:
    return f"{listing([RATES[gap.rate][0] for gap in gaps])} differ{'s' * (len(gaps) == 1)}"


def _gap(gap: Gap, subject: str, sharers: list[str]) -> str:
    assert gap.sides
    worse, better = reversed(gap.sides) if gap.rate == "false_positive_rate" else gap.sides
    style = percent.telling_apart([worse.rate, better.rate])
    sentence = (
        f"{subject} {RATES[gap.rate][1]} where {gap.column} is {worse.value} than where it is {better.value} "
        f"({style(worse.rate)} against {style(better.rate)}; the gap is likely {percent.interval(gap.low, gap.high)} "
        "points)"
    )
    if gap.rate == "called_positive":
        sentence += f", while {percent(worse.positives)} and {percent(better.positives)} really are"
    return f"{sentence}, and there is a gap for {listing(sharers)} too." if sharers else f"{sentence}."
