"""The sentence for each kind of caveat, such as data leakage, a regression, a weak slice or unstable training."""

from collections.abc import Sequence
from typing import assert_never

from reportgen.formatting import TIE_TOLERANCE, count, counted, listing, percent
from reportgen.metrics.catalogue import Metric
from reportgen.report.checks import limit_in_words
from reportgen.report.task_wording import wording_of
from reportgen.results import decision as kinds
from reportgen.results.decision import Caveat, Drop
from reportgen.results.records import Figures
from reportgen.tasks import metrics_of, task_of
from reportgen.tasks.ordinal import as_ordinal
from reportgen.tasks.task import Task

MAX_NAMES, MAX_PLACES = 4, 3
# What each rate is called, and what a model does in the slice where it is worse.
RATE_WORDING = {
    "recall": ("recall", "has clearly lower recall"),
    "false_positive_rate": ("false positive rate", "has a clearly higher false positive rate"),
    "precision": ("precision", "has clearly lower precision"),
    "called_positive": ("share called positive", "calls a clearly smaller share of cases positive"),
}


def describe_caveat(caveat: Caveat, figures: Figures, baseline: str | None) -> str:
    """Return a caveat as a sentence. `figures` are those of its report; in a suite, of the set that it names."""
    sentence = _sentence(caveat, figures, baseline)
    if caveat.test_set is None:
        return sentence
    elsewhere = f" The like holds on {counted(caveat.more_sets, 'more set')}." if caveat.more_sets else ""
    return f"{caveat.test_set}: {sentence}{elsewhere}"


def _sentence(caveat: Caveat, figures: Figures, baseline: str | None) -> str:
    """Return a caveat as a sentence, without naming its test set."""
    metrics, task, name = metrics_of(figures), task_of(figures), caveat.model
    match caveat:
        case kinds.PerfectScore():
            who = f"{listing([name, *caveat.others], MAX_NAMES)} {'are' if caveat.others else 'is'}"
            return f"{who} perfect on these cases, which usually means a leak: check that training never saw them."
        case kinds.NoSkill():
            return describe_no_skill(caveat, metrics[caveat.metric])
        case kinds.ClassRegressed() | kinds.SliceRegressed() | kinds.SetRegressed() | kinds.LosesSets():
            return _regression(caveat, figures, baseline)
        case kinds.GroupSpansFolds() | kinds.CollapsedRuns() | kinds.UnsteadyTraining():
            return _training_caveat(caveat, figures)
        case kinds.WeakSlice():
            return _weak_slice(caveat, task)
        case kinds.Disparity():
            return _disparity(caveat)
        case kinds.MissingAnswers():
            return f"{name} gives no answer for {counted(caveat.cases, 'case')}, and its figures leave them out."
        case kinds.UnreadableAnswers():
            shares = [f"{percent(share)} for {model}" for model, share in caveat.shares.items()]
            return f"Many answers are none of the classes, and count as wrong: {listing(shares, MAX_NAMES)}."
        case kinds.RivalIsBetter():
            return _outdone(caveat, figures)
        case kinds.NarrowPass():
            return _narrow_pass(caveat, metrics[caveat.rule.key])
        case kinds.MissingModels():
            gaps = [f"{model} is missing from {listing(sets, MAX_NAMES)}" for model, sets in caveat.absent.items()]
            more = caveat.more + len(gaps[MAX_NAMES:])
            rest = f"; and so for {count(more)} more" if more else ""
            return f"Only models that are in every set are judged: {'; '.join(gaps[:MAX_NAMES])}{rest}."
    assert_never(caveat)


def describe_no_skill(caveat: kinds.NoSkill, metric: Metric) -> str:
    """Say that a model does not clearly beat the chance baseline: the majority class, or guessing at random."""
    style = metric.style.distinguishing([caveat.value, caveat.chance])
    both = f"{style(caveat.value)} against {style(caveat.chance)}"
    if caveat.commonest_class is not None:
        how = "clearly less" if caveat.is_clearly_below else "not clearly more"
        return f"{caveat.model} is {how} accurate than always guessing “{caveat.commonest_class}” ({both})."
    if caveat.is_clearly_below:
        return (
            f"{caveat.model} is clearly worse than guessing at random ({metric.name} {both}): "
            "check that its classes are not swapped."
        )
    return f"{caveat.model} is not clearly ahead of guessing at random."


def describe_drop(drop: Drop, metric: Metric, with_name: bool = True) -> str:
    """Return both figures of a drop, as in "recall falls from 90.0% to 50.0%"."""
    style = metric.style.distinguishing([drop.before, drop.after])
    verb = "falls" if drop.after < drop.before else "rises"
    return f"{f'{metric.name} {verb} ' if with_name else ''}from {style(drop.before)} to {style(drop.after)}"


def class_phrase(name: str, task: Task) -> str:
    """Return the phrase that names a class or a label after "on", as in "“spam” cases"."""
    return wording_of(task).one_class.format(name=name)


def _regression(
    caveat: kinds.ClassRegressed | kinds.SliceRegressed | kinds.SetRegressed | kinds.LosesSets,
    figures: Figures,
    baseline: str | None,
) -> str:
    """Say on which classes, slices or test sets a model is significantly worse than the baseline or a rival."""
    task, is_of_classes = task_of(figures), isinstance(caveat, kinds.ClassRegressed)
    metrics = task.class_metrics() if is_of_classes else metrics_of(figures)
    places = []
    for index, drop in enumerate(caveat.drops[:MAX_PLACES]):
        metric = metrics[drop.metric]
        if isinstance(caveat, kinds.LosesSets):
            style = metric.style.distinguishing([drop.before, drop.after])
            both = f"{style(drop.after)} against {style(drop.before)}"
        else:
            both = describe_drop(drop, metric, with_name=not index or drop.metric != caveat.drops[0].metric)
        where = f"on {class_phrase(drop.where, task) if is_of_classes else drop.where}"
        places.append(f"{where if drop.column is None else f'where {drop.column} is {drop.where}'} ({both})")
    if more := caveat.more + len(caveat.drops[MAX_PLACES:]):
        is_of_slices = isinstance(caveat, kinds.SliceRegressed)
        noun = task.noun if is_of_classes else "slice" if is_of_slices else "set"
        places.append(f"{'in' if is_of_slices else 'on'} {counted(more, f'more {noun}')}")
    rival = caveat.rival if isinstance(caveat, kinds.LosesSets) else baseline
    return f"{caveat.model} is clearly worse than {rival} {listing(places)}."


def _training_caveat(
    caveat: kinds.GroupSpansFolds | kinds.CollapsedRuns | kinds.UnsteadyTraining, figures: Figures
) -> str:
    """Word a caveat about training: group leakage across folds, collapsed runs, or high variance."""
    if isinstance(caveat, kinds.GroupSpansFolds):
        return (
            f"Cases with the same “{caveat.column}” lie in different folds, so they were in both training and test, "
            "and the figures may be too good. Make the folds by group."
        )
    metric = metrics_of(figures)[caveat.metric]
    if isinstance(caveat, kinds.CollapsedRuns):
        style = metric.style.distinguishing([caveat.worst, caveat.usual])
        return (
            f"{caveat.model} collapsed in {count(caveat.collapsed)} of its {count(caveat.runs)} runs ({metric.name} "
            f"{style(caveat.worst)} at worst, against {style(caveat.usual)} in a usual run), and may do so again."
        )
    parts = "folds" if figures.cross_validation else "runs"
    return (
        f"{caveat.model} is far less steady than {caveat.rival}: its {parts} {describe_range(caveat.range, metric)} on "
        f"{metric.name}, where those of {caveat.rival} {describe_range(caveat.rival_range, metric)}."
    )


def describe_range(values: Sequence[float], metric: Metric) -> str:
    """Return the lowest and highest of some runs or folds, as in "range from 97.5% to 97.8%"."""
    lowest, highest = min(values), max(values)
    style = metric.style.distinguishing([lowest, highest])
    return (
        f"all give {style(lowest)}"
        if highest - lowest <= TIE_TOLERANCE
        else f"range from {style(lowest)} to {style(highest)}"
    )


def _weak_slice(caveat: kinds.WeakSlice, task: Task) -> str:
    """Say in which slice a model's error rate is significantly higher than elsewhere, or than another model's."""
    predicate, denominator = {
        "mistakes": ("makes clearly more mistakes", "cases"),
        "misses": (f"misses clearly more “{task.positive_name}” cases", "them"),
        "steps": ("is clearly further off", "the scale on average"),
        "labels": ("gets clearly more labels wrong", "a case’s labels"),
        "false_alarms": ("raises clearly more false alarms", "negative cases"),
    }[caveat.mistake]
    style = percent.distinguishing([caveat.rate, caveat.other_rate])
    than, elsewhere = (f" than {caveat.against}", "") if caveat.against else ("", " elsewhere")
    both = f"{style(caveat.rate)} of {denominator}, against {style(caveat.other_rate)}{elsewhere}"
    return f"{caveat.model} {predicate}{than} where {caveat.column} is {caveat.value} ({both})."


def _disparity(caveat: kinds.Disparity) -> str:
    """Say between which two slices one of a model's rates differs significantly."""
    (worse, worse_rate), (better, better_rate) = caveat.worse, caveat.better
    style = percent.distinguishing([worse_rate, better_rate])
    others = [RATE_WORDING[rate][0] for rate in caveat.other_rates]
    also = f"; its {listing(others)} {'differ' if others[1:] else 'differs'} too" if others else ""
    return (
        f"{caveat.model} {RATE_WORDING[caveat.rate][1]} where {caveat.column} is {worse} than where it is {better} "
        f"({style(worse_rate)} against {style(better_rate)}){also}."
    )


def _outdone(caveat: kinds.RivalIsBetter, figures: Figures) -> str:
    """Say that a rival is significantly better on a metric other than the deciding one."""
    task = task_of(figures)
    metric = (metrics_of(figures) | (as_ordinal(task) or task).metrics(figures.cost))[caveat.metric]
    style = metric.style.distinguishing([caveat.value, caveat.rival_value])
    value, rival_value = style(caveat.value), style(caveat.rival_value)
    if isinstance(caveat, kinds.BetterRanking):
        return (
            f"The lead comes from the cut-offs: {caveat.rival} ranks the cases better ({metric.name} {rival_value} "
            f"against {value}), and may win with another cut-off."
        )
    if isinstance(caveat, kinds.BetterAsGrades):
        return (
            f"If the classes are ordered grades, {caveat.rival} is clearly better than {caveat.model}, because its "
            f"mistakes are smaller ({metric.name} {rival_value} against {value})."
        )
    return f"{caveat.model} is clearly worse on {metric.name} ({value} against {rival_value} for {caveat.rival})."


def _narrow_pass(caveat: kinds.NarrowPass, metric: Metric) -> str:
    """Say that a requirement is met, but not in every run or not across the whole confidence interval."""
    rule, finding = caveat.rule, caveat.finding
    met = f"{caveat.model} meets the requirement “{metric.label} {limit_in_words(rule, metric)}”"
    if finding.missed_runs or not finding.interval:
        return f"{met} on average, but misses it in {finding.missed_runs} of its {finding.runs} runs."
    side, worst = ("low", finding.interval[0]) if rule.is_floor else ("high", finding.interval[1])
    style = metric.style.distinguishing([worst, rule.limit])
    return f"{met} on these cases, but its true figure could be as {side} as {style(worst)}."
