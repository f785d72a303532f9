"""A trend's verdict, events and notes in plain sentences."""

import itertools
from collections.abc import Iterator

from reportgen.decision.trend_facts import Disorder, History, SortedAsText
from reportgen.formatting import DASH, TIE, count, counted, listing
from reportgen.report.checks import CheckWords
from reportgen.results.decision import CheckResult
from reportgen.results.overviews import BREAKS, Point, Step, point_noun
from reportgen.results.records import Check, Gate, Outline, Results, Verdict

MAX_NAMES = 4
MAX_STEPS = 3  # in the verdict; the events have all
ORDER_REMEDY = "The reports are taken in the order given, which should be oldest first."


def title(h: History) -> str:
    return f"Trend over {len(h.points):,} {point_noun(is_paired=h.is_paired)}s"


def word_disorder(disorder: Disorder | None) -> list[str]:
    """Return the warning that the reports seem out of order, if they do."""
    if disorder is None:
        return []
    if isinstance(disorder, SortedAsText):
        return [f"{disorder.after} follows {disorder.before}, as a shell sorts names. {ORDER_REMEDY}"]
    after, before = (f"{point.tag} ({point.date})" for point in (disorder.after, disorder.before))
    return [f"The dates run backwards: {after} follows {before}. {ORDER_REMEDY}"]


def word_verdict(h: History, checks: list[CheckResult]) -> Verdict:
    """Return the verdict. `checks` are those of the trend's own requirements."""
    name, disorder = h.subject, word_disorder(h.disorder)
    unmet = [check for check in checks if check.outcome != "passed"]
    gate = [f"{check.model} {CheckWords.of(check, h.latest).failure()}." for check in unmet[:2]]
    gate += [_failed_gate(h.latest)] if h.latest.gate and not h.latest.gate.passed else []
    obstacles = [
        kind for kind, found in (("out_of_order", disorder), ("gate", gate), ("drop", h.has_clear_drop)) if found
    ]
    changes = list(_changes(h, name))
    changes = [*_breaks(h), *changes] if h.points[-1].changed else [*changes, *_breaks(h)]
    sentences = [*disorder, *changes, *gate]
    outline = Outline(evidence=changes[:2], obstacles=[*disorder, *gate])
    key, headline = h.deciding.key, _headline(h)
    return Verdict(
        key, name, None, h.current, None, headline, sentences, list(h.metrics), obstacles=obstacles, outline=outline
    )


def word_gate(h: History, checks: list[CheckResult], fail_if_worse: bool) -> Gate | None:
    """Return the trend's own gate: that no model is worse than it was, and the requirements."""
    rows = [_no_worse(h)] if fail_if_worse else []
    rows += [CheckWords.of(check, h.latest).row() for check in checks]
    return Gate(all(row.outcome == "passed" for row in rows), rows) if rows else None


def _no_worse(h: History) -> Check:
    rule, (outcome, drop) = "Not clearly worse than before", h.no_worse()
    if not drop:
        return Check(h.subject, h.deciding.key, rule, DASH, outcome, "no clear drop")
    reason = "the drop is unlikely to be chance" if outcome == "failed" else "the test set changed too"
    return Check(drop.model, drop.metric, rule, _moved(h, drop), outcome, reason)


def _failed_gate(latest: Results) -> str:
    checks = latest.decision.checks if latest.decision else []
    unpassed = [check for check in checks if check.outcome != "passed" and check.model != latest.baseline]
    why = "; ".join(f"{check.model} {CheckWords.of(check, latest).failure()}" for check in unpassed[:2])
    return f"The latest report did not pass its gate{f': {why}' if why else ''}."


def _headline(h: History) -> str:
    last, end = h.points[-1], ", if the order is right." if h.disorder and h.news else "."
    if last.changed:
        return f"The {BREAKS[last.changed]} changed at {last.label}{end}"
    if news := h.news:
        way, behind = "better" if h.is_gain(news) else "worse", h.steps_behind(news)
        way += "" if news.metric == h.deciding.key else f" on {h.metrics[news.metric].name}"
        if len(behind) == 1:
            return f"{news.model} got {way} at {h.points[behind[0].end].label}{end}"
        return f"{news.model} is {way} than at {h.points[news.start].label}{end}"
    if not h.latest_steps:
        return f"{last.label} has no earlier figures to compare with."
    if all(abs(step.difference) <= TIE for step in h.steps) and not any(point.changed for point in h.points):
        return "No change."
    if h.clear_steps or any(drift.real for drift in h.drifts):
        return f"No clear change from {h.points[min(step.start for step in h.whole_changes)].label} to {last.label}."
    return "No clear change."


def _changes(h: History, name: str) -> Iterator[str]:
    """The step that the headline names; that model's latest change and its whole one; then other clear changes."""
    key = h.news.metric if h.news else h.deciding.key
    named = behind if h.news and len(behind := h.steps_behind(h.news)) == 1 else []
    own = [step for step in (*h.latest_steps, *h.whole_changes) if (step.model, step.metric) == (name, key)]
    if len(own) > 1 and own[-1].real and abs(own[0].before - own[-1].before) <= TIE:
        own = own[:1] if own[0].real else own[-1:]  # one change, which the two tests need not read alike
    said, noun = list(dict.fromkeys([*named, *own])), point_noun(is_paired=h.is_paired)
    for step in said:
        start, end = h.points[step.start].label, h.points[step.end].label
        when = f"In the latest {noun}" if step in h.latest_steps else f"At {end}" if step in named else f"Since {start}"
        yield f"{when}, {f'{name}’s' if step is said[0] else 'its'} {_moved(h, step)}{_reading(h, step)}."
    others = [group for group in _clear_groups(h) if not _adds_nothing(h, group, said)]
    for group in others[-MAX_STEPS:]:
        yield _event(h, group, most=1)
    if len(others) > MAX_STEPS:
        yield f"The full report lists {counted(len(others) - MAX_STEPS, 'earlier clear change')}."


def _adds_nothing(h: History, group: list[Step], said: list[Step]) -> bool:
    """Other metrics that moved the same way at the same time are no news."""
    return any(step in said for step in group) and len({h.is_gain(step) for step in group}) == 1


def _moved(h: History, step: Step) -> str:
    metric = h.metrics[step.metric]
    if abs(step.difference) <= TIE:
        verb = "stayed at" if step.end - step.start == 1 else "ended as it began, at"
        return f"{metric.name} {verb} {metric.style(step.after)}"
    style = metric.style.telling_apart([step.before, step.after])
    return f"{metric.name} {'rose' if step.difference > 0 else 'fell'} from {style(step.before)} to {style(step.after)}"


def _reading(h: History, step: Step) -> str:
    if abs(step.difference) <= TIE:
        return ""
    if not step.real:
        return ", which could be chance"
    return ", which is unlikely to be chance" + ("" if h.steps_behind(step) else ", although no single step is clear")


def _clear_groups(h: History) -> list[list[Step]]:
    """Each model's clear changes between the same two points, oldest first. Drifts that steps explain are left out."""
    slow = [drift for drift in h.drifts if drift.real and not h.steps_behind(drift)]
    slow = [drift for drift in slow if not h.steps_behind(drift, h.deciding.key)]
    groups: dict[tuple[int, int, str], list[Step]] = {}
    for step in (*h.clear_steps, *slow):
        groups.setdefault((step.end, -step.start, step.model), []).append(step)
    return [groups[key] for key in sorted(groups)]


def _event(h: History, group: list[Step], most: int) -> str:
    first = group[0]
    start, end = h.points[first.start].label, h.points[first.end].label
    when = f"At {end}" if first.end - first.start == 1 else f"Between {start} and {end}"
    gains, drops = ([step for step in group if h.is_gain(step) == way] for way in (True, False))
    way = "changed" if gains and drops else "got better" if gains else "got worse"
    moves = [_moved(h, step) for step in (*drops[:most], *gains[:most])]
    return f"{when}, {first.model} clearly {way}: {listing(moves, len(moves))}."


def events(h: History) -> list[str]:
    return [_event(h, group, most=len(h.metrics)) for group in _clear_groups(h)]


def _breaks(h: History) -> Iterator[str]:
    for kind, subject in BREAKS.items():
        if places := [point.label for point in reversed(h.points) if point.changed == kind]:
            where = (
                listing(places[::-1])
                if len(places) <= MAX_NAMES
                else f"{count(len(places))} points, last at {places[0]}"
            )
            step = h.foremost(h.across_sets) if kind == "test_set" else None
            if step and abs(step.difference) > TIE:
                moved = f"{step.model}’s {_moved(h, step)}"
                yield f"The test set changed at {where}, and {moved} there: that may be the cases and not the model."
            else:
                yield f"The {subject} changed at {where}, so figures from before and after are not compared."


def notes(h: History, reports: list[Results], is_chosen: bool, has_mixed_cut_offs: bool) -> Iterator[str]:
    deciding = list(dict.fromkeys(report.verdict.metric for report in reports))
    if deciding != [h.deciding.key] and not is_chosen:
        yield f"The reports were decided by {listing(deciding)}. The trend goes by {h.deciding.key}."
    if "cost" in h.metrics and any(report.cost not in (None, h.latest.cost) for report in reports):
        yield "Cost is followed only through the reports that price mistakes as the latest one does."
    if has_mixed_cut_offs:
        yield "Metrics of labels are followed only through the reports whose cut-offs were set as in the latest one."
    yield from comings_and_goings(h.points)
    if any(a == b for a, b in itertools.pairwise(reports)):
        yield "Some reports that follow one another are exact copies, and have no tag to tell them apart."
    for note in h.latest.notes[:MAX_NAMES]:
        yield f"{h.points[-1].label}: {note}"


def comings_and_goings(points: list[Point]) -> Iterator[str]:
    """Name the models that joined after the first point, or left before the last."""
    seen: dict[str, list[Point]] = {}
    for point in points:
        for model in point.models:
            seen.setdefault(model.name, []).append(point)
    came = [f"{name} (from {own[0].label})" for name, own in seen.items() if own[0] is not points[0]]
    went = [f"{name} (last in {own[-1].label})" for name, own in seen.items() if own[-1] is not points[-1]]
    if came:
        yield f"Joined later: {listing(came[::-1], MAX_NAMES)}."
    if went:
        yield f"Not in the latest report: {listing(went[::-1], MAX_NAMES)}."
