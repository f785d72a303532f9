"""The wording of a suite, which compares models on several test sets: its title, verdict, gate and notes."""

import itertools
from collections.abc import Iterator

from msgspec.structs import replace

from reportgen.decision.inputs import CloseCall, DecisionInputs, Standing, largest_gap
from reportgen.formatting import TIE_TOLERANCE, listing
from reportgen.metrics.catalogue import Metric
from reportgen.report.advice import Advice
from reportgen.report.verdict import make_verdict
from reportgen.results.decision import Decision
from reportgen.results.overviews import SuiteMember, comparison_between
from reportgen.results.records import Comparison, Estimate, Gate, Verdict
from reportgen.tasks import metrics_of

MAX_NAMES = 4


def suite_title(model_count: int, set_count: int) -> str:
    """Return a suite's default title, from its numbers of models and test sets."""
    return f"Model {'comparison' if model_count > 1 else 'evaluation'} on {set_count} test sets"


def make_suite_gate(sets: list[SuiteMember]) -> Gate | None:
    """Return the sets' gates as one, in which each check names its set."""
    gates = {member.name: member.report.gate for member in sets if member.report.gate}
    checks = [replace(check, model=f"{check.model} on {name}") for name, gate in gates.items() for check in gate.checks]
    skipped = list(dict.fromkeys(option for gate in gates.values() for option in gate.skipped))
    return Gate(all(gate.passed for gate in gates.values()), checks, skipped) if gates else None


def make_suite_verdict(
    inputs: DecisionInputs,
    decision: Decision,
    sets: list[SuiteMember],
    means: dict[str, Estimate],
    beyond: list[Comparison],
) -> Verdict:
    """Return a suite's saved verdict.

    `beyond` compares the models on sets like these, where there are enough to say.
    """
    standing, reports = inputs.standing, {member.name: member.report for member in sets}
    estimates = means | {name: _first_undefined(sets, name, standing.metric) for name in standing.unjudged}
    among_equals = CloseCall(largest_gap(standing, [decision.model or "", *decision.equals]))
    return make_verdict(
        Advice(
            inputs,
            decision,
            among_equals,
            estimates,
            sets=reports,
            won_sets_sentences=_won_sets(inputs, decision, sets),
        ),
        CloseCall(largest_gap(standing, inputs.contenders)),
        all(report.gate.passed for report in reports.values() if report.gate),
        [standing.metric.key],
        extra_sentences=[*_in_single_sets(standing, decision, sets), *_generalisation(standing, decision, beyond)],
        mistakes=[],
    )


def _first_undefined(sets: list[SuiteMember], name: str, metric: Metric) -> Estimate:
    """Return an undefined estimate whose reason names the first set on which a model's metric is undefined."""
    estimates = {member.name: member.report.model(name).metrics[metric.key] for member in sets}
    where = next(where for where, estimate in estimates.items() if estimate.value is None)
    return Estimate(None, None, None, f"on {where} {estimates[where].reason}")


def _beats_all(comparisons: list[Comparison], name: str, rivals: list[str], metric: Metric) -> bool:
    """Return whether a model is significantly better than every one of the rivals."""
    gaps = (comparison_between(comparisons, name, rival) for rival in rivals)
    return all(gap and gap.is_significant and metric.is_gain(gap.difference) for gap in gaps)


def _won_sets(inputs: DecisionInputs, decision: Decision, sets: list[SuiteMember]) -> list[str]:
    """Say where a candidate that is not advised clearly beats the baseline."""
    name, baseline, metric = decision.subject, inputs.standing.baseline, inputs.standing.metric
    if not baseline or name in (baseline, decision.model) or (name, baseline) in inputs.unproven:
        return []
    gains = [
        f"{member.name} ({metric.style.change(gap.difference)})"
        for member in sets
        if (gap := comparison_between(member.comparisons, name, baseline))
        and _beats_all([gap], name, [baseline], metric)
    ]
    return [f"{name} is clearly better than {baseline} on {listing(gains, MAX_NAMES)}."] if gains else []


def _in_single_sets(standing: Standing, decision: Decision, sets: list[SuiteMember]) -> Iterator[str]:
    """Say how a lone model varies between the sets, or which sets the advised model wins in a close call."""
    metric, name = standing.metric, decision.model
    if name and decision.reason == "alone":
        by_set = metric.best_first(
            {member.name: member.report.model(name).metrics[metric.key].value for member in sets}
        )
        best, *_, worst = by_set
        if abs(by_set[best] - by_set[worst]) > TIE_TOLERANCE:
            low, high = metric.style(by_set[worst]), metric.style(by_set[best])
            yield f"Its figures run from {low} on {worst} to {high} on {best}."
    if name and decision.reason == "too_close":
        wins = [member.name for member in sets if _beats_all(member.comparisons, name, decision.equals, metric)]
        if wins:
            yield f"{name} clearly wins on {listing(wins, MAX_NAMES)}."


def _generalisation(standing: Standing, decision: Decision, beyond: list[Comparison]) -> Iterator[str]:
    """Say whether the advised model's lead can be expected on other sets."""
    name = decision.model
    if not name or decision.reason not in ("beats_rivals", "beats_baseline"):
        return
    rivals = [standing.baseline] if standing.baseline else [other for other in standing.qualified if other != name]
    if not beyond:
        yield "These are too few sets to generalise to others."
    elif _beats_all(beyond, name, rivals, standing.metric):
        yield "Its lead is steady enough to expect it, on average, on other sets like these."
    else:
        yield "The sets differ too much, or are too few, to expect that lead on other sets like these."


def notes_on_shared_cases(alike: list[str], unsure: list[str]) -> Iterator[str]:
    """Warn of the sets that may share cases: by their class totals (`alike`), or by their ids (`unsure`)."""
    assumption = "The verdict assumes that they share none."
    if alike:
        yield f"{listing(alike)} have matching class totals, and no ids that tell their cases apart. {assumption}"
    if unsure:
        yield (
            f"{listing(unsure)} may share cases with another set: their ids match, but so do those of any sets that "
            f"number their rows in the order of the labels. {assumption}"
        )


def suite_notes(sets: list[SuiteMember], metric: Metric, has_mixed_cut_offs: bool) -> Iterator[str]:
    """Yield the warnings about averaging over these sets, and then the sets' own notes."""
    if has_mixed_cut_offs:
        yield f"The sets’ cut-offs were not set alike, so the mean mixes {metric.key} at different operating points."
    labels: dict[str, list[str]] = {}
    for member in sets:
        labels.setdefault(metrics_of(member.report)[metric.key].label, []).append(member.name)
    if len(labels) > 1:
        uses = "; ".join(f"{label} on {listing(names, MAX_NAMES)}" for label, names in labels.items())
        yield f"The average mixes kinds of task: {uses}."
    if metric.key == "cost" and len({member.report.cost for member in sets}) > 1:
        yield "The sets put different prices on mistakes, so those with the highest count for most."
    if len(firsts := list(dict.fromkeys(fact.name for member in sets for fact in member.report.facts[:1]))) > 1:
        yield f"The sets put different costs first ({listing(firsts, MAX_NAMES)}), so none picks among equal models."
    yield from _unequal_rules(sets)
    sets_by_note: dict[str, list[str]] = {}
    for member in sets:
        for note in member.report.notes:
            sets_by_note.setdefault(note, []).append(member.name)
    for note, names in itertools.islice(sets_by_note.items(), MAX_NAMES):
        yield f"{'Every set' if len(names) == len(sets) else listing(names, MAX_NAMES)}: {note}"
    if len(sets_by_note) > MAX_NAMES:
        yield "More notes stand with each set."


def _unequal_rules(sets: list[SuiteMember]) -> Iterator[str]:
    """Warn where the sets were not held to the same gate or baseline."""
    ungated = [member.name for member in sets if not member.report.gate]
    if 0 < len(ungated) < len(sets):
        yield f"No gate was applied to {listing(ungated, MAX_NAMES)}."
    if len({member.report.baseline for member in sets if member.report.baseline}) > 1:
        yield "The sets name different baselines, so the verdict has none."
    reports = {member.name: member.report for member in sets}
    if earlier := [name for name, report in reports.items() if report.gate and report.baseline and not report.decision]:
        yield (
            f"On {listing(earlier, MAX_NAMES)} the baseline was not held to the requirements, because an earlier "
            "release made that report."
        )
