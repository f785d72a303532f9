"""The wording of a trend of saved reports or model versions: its title, verdict, gate, events and notes.

A trend whose periods have new cases is worded in periods.py.
"""

import itertools
from collections.abc import Iterator

from reportgen.decision.trend_status import History, OrderProblem, SortedAsText
from reportgen.formatting import DASH, TIE_TOLERANCE, count, counted, listing
from reportgen.report.checks import CheckWording
from reportgen.results.decision import CheckResult
from reportgen.results.overviews import BREAK_NAMES, Step, TrendPoint, point_noun
from reportgen.results.records import Gate, Outline, Results, Verdict, WordedCheck

MAX_NAMES = 4
MAX_STEPS = 3  # in the verdict; the events have all
ORDER_REMEDY = "The reports are taken in the order given, which should be oldest first."


def trend_title(history: History) -> str:
    """Return a trend's default title, which counts its reports or versions."""
    return f"Trend over {len(history.points):,} {point_noun(is_paired=history.is_paired)}s"


def order_warning(disorder: OrderProblem | None) -> list[str]:
    """Return the warning that the reports seem out of order, if they do."""
    if disorder is None:
        return []
    if isinstance(disorder, SortedAsText):
        return [f"{disorder.after} follows {disorder.before}, as a shell sorts names. {ORDER_REMEDY}"]
    after, before = (f"{point.tag} ({point.date})" for point in (disorder.after, disorder.before))
    return [f"The dates run backwards: {after} follows {before}. {ORDER_REMEDY}"]


def make_trend_verdict(history: History, checks: list[CheckResult]) -> Verdict:
    """Return a trend's saved verdict. `checks` are those of the trend's own requirements."""
    name, disorder = history.subject, order_warning(history.order_problem)
    unmet = [check for check in checks if check.outcome != "passed"]
    gate = [f"{check.model} {CheckWording.from_check(check, history.latest).failure()}." for check in unmet[:2]]
    gate += [_failed_gate(history.latest)] if history.latest.gate and not history.latest.gate.passed else []
    obstacles = [
        kind
        for kind, is_present in (("out_of_order", disorder), ("gate", gate), ("drop", history.has_clear_drop))
        if is_present
    ]
    changes = list(_changes(history, name))
    changes = [*_breaks(history), *changes] if history.points[-1].changed else [*changes, *_breaks(history)]
    sentences = [*disorder, *changes, *gate]
    outline = Outline(evidence=changes[:2], obstacles=[*disorder, *gate])
    key, headline = history.deciding.key, _headline(history)
    return Verdict(
        key,
        name,
        None,
        history.current,
        None,
        headline,
        sentences,
        list(history.metrics),
        obstacles=obstacles,
        outline=outline,
    )


def make_trend_gate(history: History, checks: list[CheckResult], fail_if_worse: bool) -> Gate | None:
    """Return the trend's own gate: that no model is worse than it was, and the requirements."""
    rows = [_no_worse_check(history)] if fail_if_worse else []
    rows += [CheckWording.from_check(check, history.latest).row() for check in checks]
    return Gate(all(row.outcome == "passed" for row in rows), rows) if rows else None


def _no_worse_check(history: History) -> WordedCheck:
    """Return the row of the gate's table for --fail-if-worse."""
    rule, (outcome, drop) = "Not clearly worse than before", history.check_no_worse()
    if not drop:
        return WordedCheck(history.subject, history.deciding.key, rule, DASH, outcome, "no clear drop")
    reason = "the drop is unlikely to be chance" if outcome == "failed" else "the test set changed too"
    return WordedCheck(drop.model, drop.metric, rule, _change_clause(history, drop), outcome, reason)


def _failed_gate(latest: Results) -> str:
    """Say that the latest report did not pass its own gate, and why."""
    checks = latest.decision.checks if latest.decision else []
    unpassed = [check for check in checks if check.outcome != "passed" and check.model != latest.baseline]
    why = "; ".join(f"{check.model} {CheckWording.from_check(check, latest).failure()}" for check in unpassed[:2])
    return f"The latest report did not pass its gate{f': {why}' if why else ''}."


def _headline(history: History) -> str:
    last = history.points[-1]
    end = ", if the order is right." if history.order_problem and history.headline_step else "."
    if last.changed:
        return f"The {BREAK_NAMES[last.changed]} changed at {last.label}{end}"
    if news := history.headline_step:
        way, behind = "better" if history.is_gain(news) else "worse", history.steps_behind(news)
        way += "" if news.metric == history.deciding.key else f" on {history.metrics[news.metric].name}"
        if len(behind) == 1:
            return f"{news.model} got {way} at {history.points[behind[0].end].label}{end}"
        return f"{news.model} is {way} than at {history.points[news.start].label}{end}"
    if not history.latest_steps:
        return f"{last.label} has no earlier figures to compare with."
    if all(abs(step.difference) <= TIE_TOLERANCE for step in history.steps) and not any(
        point.changed for point in history.points
    ):
        return "No change."
    if history.clear_steps or any(drift.is_significant for drift in history.drifts):
        first = history.points[min(step.start for step in history.whole_changes)]
        return f"No clear change from {first.label} to {last.label}."
    return "No clear change."


def _changes(history: History, name: str) -> Iterator[str]:
    """Yield the verdict's sentences on what changed.

    First comes the step that the headline names, then that model's latest change and its whole one, and then other
    clear changes.
    """
    key = history.headline_step.metric if history.headline_step else history.deciding.key
    named = behind if history.headline_step and len(behind := history.steps_behind(history.headline_step)) == 1 else []
    model_steps = [
        step for step in (*history.latest_steps, *history.whole_changes) if (step.model, step.metric) == (name, key)
    ]
    if (
        len(model_steps) > 1
        and model_steps[-1].is_significant
        and abs(model_steps[0].before - model_steps[-1].before) <= TIE_TOLERANCE
    ):
        model_steps = (
            model_steps[:1] if model_steps[0].is_significant else model_steps[-1:]
        )  # one change, which the two tests need not read alike
    stated, noun = list(dict.fromkeys([*named, *model_steps])), point_noun(is_paired=history.is_paired)
    for step in stated:
        start, end = history.points[step.start].label, history.points[step.end].label
        when = (
            f"In the latest {noun}"
            if step in history.latest_steps
            else f"At {end}"
            if step in named
            else f"Since {start}"
        )
        whose = f"{name}’s" if step is stated[0] else "its"
        yield f"{when}, {whose} {_change_clause(history, step)}{_significance_clause(history, step)}."
    others = [group for group in _clear_groups(history) if not _adds_nothing(history, group, stated)]
    for group in others[-MAX_STEPS:]:
        yield _event(history, group, limit=1)
    if len(others) > MAX_STEPS:
        yield f"The full report lists {counted(len(others) - MAX_STEPS, 'earlier clear change')}."


def _adds_nothing(history: History, group: list[Step], stated: list[Step]) -> bool:
    """Return whether a group of changes holds one that has been stated, and all of them go the same way.

    Other metrics that moved the same way at the same time are no news.
    """
    return any(step in stated for step in group) and len({history.is_gain(step) for step in group}) == 1


def _change_clause(history: History, step: Step) -> str:
    """Return a clause such as "recall fell from 90.0% to 50.0%"."""
    metric = history.metrics[step.metric]
    if abs(step.difference) <= TIE_TOLERANCE:
        verb = "stayed at" if step.end - step.start == 1 else "ended as it began, at"
        return f"{metric.name} {verb} {metric.style(step.after)}"
    style = metric.style.distinguishing([step.before, step.after])
    return f"{metric.name} {'rose' if step.difference > 0 else 'fell'} from {style(step.before)} to {style(step.after)}"


def _significance_clause(history: History, step: Step) -> str:
    """Return a clause on whether a change is significant, or "" if nothing changed."""
    if abs(step.difference) <= TIE_TOLERANCE:
        return ""
    if not step.is_significant:
        return ", which could be chance"
    return ", which is unlikely to be chance" + (
        "" if history.steps_behind(step) else ", although no single step is clear"
    )


def _clear_groups(history: History) -> list[list[Step]]:
    """Return the significant changes, grouped by model and pair of points, oldest first.

    Drifts that single steps explain are left out.
    """
    drifts = [drift for drift in history.drifts if drift.is_significant and not history.steps_behind(drift)]
    drifts = [drift for drift in drifts if not history.steps_behind(drift, history.deciding.key)]
    groups: dict[tuple[int, int, str], list[Step]] = {}
    for step in (*history.clear_steps, *drifts):
        groups.setdefault((step.end, -step.start, step.model), []).append(step)
    return [groups[key] for key in sorted(groups)]


def _event(history: History, group: list[Step], limit: int) -> str:
    """Return the sentence on one group of changes, naming up to `limit` drops and as many gains."""
    first = group[0]
    start, end = history.points[first.start].label, history.points[first.end].label
    when = f"At {end}" if first.end - first.start == 1 else f"Between {start} and {end}"
    gains, drops = ([step for step in group if history.is_gain(step) == way] for way in (True, False))
    way = "changed" if gains and drops else "got better" if gains else "got worse"
    moves = [_change_clause(history, step) for step in (*drops[:limit], *gains[:limit])]
    return f"{when}, {first.model} clearly {way}: {listing(moves, len(moves))}."


def trend_events(history: History) -> list[str]:
    """Return a sentence for each model and pair of points with a significant change, oldest first."""
    return [_event(history, group, limit=len(history.metrics)) for group in _clear_groups(history)]


def _breaks(history: History) -> Iterator[str]:
    """Say where the test set or the like changed, so that figures from before and after are not comparable."""
    for kind, subject in BREAK_NAMES.items():
        if places := [point.label for point in reversed(history.points) if point.changed == kind]:
            where = (
                listing(places[::-1])
                if len(places) <= MAX_NAMES
                else f"{count(len(places))} points, last at {places[0]}"
            )
            step = history.most_important(history.across_sets) if kind == "test_set" else None
            if step and abs(step.difference) > TIE_TOLERANCE:
                moved = f"{step.model}’s {_change_clause(history, step)}"
                yield f"The test set changed at {where}, and {moved} there: that may be the cases and not the model."
            else:
                yield f"The {subject} changed at {where}, so figures from before and after are not compared."


def trend_notes(
    history: History, reports: list[Results], is_metric_chosen: bool, has_mixed_cut_offs: bool
) -> Iterator[str]:
    """Yield notes on what differs between a trend's reports, and then the latest report's own notes.

    `is_metric_chosen` says that the user named the deciding metric.
    """
    deciding = list(dict.fromkeys(report.verdict.metric for report in reports))
    if deciding != [history.deciding.key] and not is_metric_chosen:
        yield f"The reports were decided by {listing(deciding)}. The trend goes by {history.deciding.key}."
    if "cost" in history.metrics and any(report.cost not in (None, history.latest.cost) for report in reports):
        yield "Cost is followed only through the reports that price mistakes as the latest one does."
    if has_mixed_cut_offs:
        yield "Metrics of labels are followed only through the reports whose cut-offs were set as in the latest one."
    yield from notes_on_added_and_removed_models(history.points)
    if any(a == b for a, b in itertools.pairwise(reports)):
        yield "Some reports that follow one another are exact copies, and have no tag to tell them apart."
    for note in history.latest.notes[:MAX_NAMES]:
        yield f"{history.points[-1].label}: {note}"


def notes_on_added_and_removed_models(points: list[TrendPoint]) -> Iterator[str]:
    """Name the models that joined after the first point, or left before the last."""
    points_by_model: dict[str, list[TrendPoint]] = {}
    for point in points:
        for model in point.models:
            points_by_model.setdefault(model.name, []).append(point)
    joined = [
        f"{name} (from {present[0].label})" for name, present in points_by_model.items() if present[0] is not points[0]
    ]
    left = [
        f"{name} (last in {present[-1].label})"
        for name, present in points_by_model.items()
        if present[-1] is not points[-1]
    ]
    if joined:
        yield f"Joined later: {listing(joined[::-1], MAX_NAMES)}."
    if left:
        yield f"Not in the latest report: {listing(left[::-1], MAX_NAMES)}."
