"""The inputs of a suite's decision, from its saved reports and the comparisons pooled over them."""

from collections.abc import Iterator

from msgspec.structs import replace

from reportgen.decision.caveats import MAX_DROPS, CaveatFinder, sort_by_severity
from reportgen.decision.inputs import (
    Costs,
    DecisionInputs,
    Obstruction,
    Standing,
    models_within_margin,
    values_by_metric,
)
from reportgen.metrics.catalogue import Metric
from reportgen.results.decision import Caveat, Drop, LosesSets, MissingModels, SetRegressed, TradeOff
from reportgen.results.overviews import SuiteMember, common_baseline, comparison_between
from reportgen.results.records import Comparison, ModelEstimates, Results
from reportgen.tasks import metrics_of

MAX_MISSING_MODELS = 10


def suite_inputs(
    sets: list[SuiteMember],
    metric: Metric,
    means: dict[str, float | None],
    comparisons: list[Comparison],
    costs: Costs | None,
) -> DecisionInputs:
    """Gather what a suite's recommendation rests on.

    `means` has each model that is in every set. A model qualifies if it does so in every set.
    """
    reports = [member.report for member in sets]
    standing = Standing(
        metric,
        {metric.key: metric},
        {metric.key: means},
        common_baseline(reports, list(means)),
        comparisons,
        {name for report in reports for name in disqualified_in(report)},
        _identical_groups(reports, list(means)),
    )
    checks = [
        replace(check, test_set=member.name)
        for member in sets
        for check in (member.report.decision.checks if member.report.decision else [])
        if check.model in means
    ]
    finders = {member.name: _caveat_finder(member.report) for member in sets}
    absent = _absent_models(sets)
    caveats = {
        name: sort_by_severity(
            [*_lost_sets(sets, standing, name), *_caveats_in_sets(finders, name), *_missing_models_caveat(name, absent)]
        )
        for name in means
    }
    unproven = {pair for report in reports for pair in _unproven_in(report)}
    obstruction: Obstruction | None = "missing_models" if absent and len(means) == 1 else None
    if any(report.is_leave_one_out for report in reports):
        obstruction = "leave_one_out"
    within_margin = _within_margin_everywhere(reports, metric.key) if standing.baseline else set()
    return DecisionInputs(standing, checks, caveats, unproven, obstruction, costs=costs, within_margin=within_margin)


def suite_costs(reports: list[Results], models: list[ModelEstimates]) -> Costs | None:
    """Return the fact that picks among equals: the first one of the sets that have facts, if they agree on it."""
    firsts = [report.facts[0] for report in reports if report.facts]
    if len({fact.name for fact in firsts}) != 1:
        return None
    return Costs.of(max(firsts, key=lambda fact: fact.is_measured), models)


def _within_margin_everywhere(reports: list[Results], key: str) -> set[str]:
    """Return the models that pass a --max-drop on this metric in every set."""
    by_set = [models_within_margin(report.decision.checks if report.decision else [], key) for report in reports]
    return set.intersection(*by_set)


def _unproven_in(report: Results) -> list[tuple[str, str]]:
    """Return the leads that may come from missing answers. Releases before the decision only said so of the leader."""
    if report.decision:
        return report.decision.unproven
    is_doubted = "left_out" in report.verdict.obstacles
    return [(report.verdict.leader, model.name) for model in report.models if is_doubted]


def disqualified_in(report: Results) -> set[str]:
    """Return the models that do not qualify in one report. Releases before the decision only judged candidates."""
    if report.decision:
        return set(report.decision.disqualified)
    return {check.model for check in (report.gate.checks if report.gate else []) if check.outcome != "passed"}


def _caveat_finder(report: Results) -> CaveatFinder:
    metrics = metrics_of(report)
    deciding, values = metrics[report.verdict.metric], values_by_metric(report.models)
    standing = Standing(deciding, metrics, values, report.baseline, report.comparisons, disqualified_in(report))
    return CaveatFinder(report, standing, report.decision.checks if report.decision else [])


def _caveats_in_sets(finders: dict[str, CaveatFinder], name: str) -> Iterator[Caveat]:
    """Yield the model's caveats in single sets: of each kind the first, with the number of other sets that have one."""
    by_kind: dict[type[Caveat], dict[str, Caveat]] = {}
    for test_set, finder in finders.items():
        for caveat in finder.caveats_of(name):
            if not isinstance(caveat, TradeOff):
                by_kind.setdefault(type(caveat), {}).setdefault(test_set, caveat)
    for by_set in by_kind.values():
        test_set, caveat = next(iter(by_set.items()))
        yield replace(caveat, test_set=test_set, more_sets=len(by_set) - 1)


def _lost_sets(sets: list[SuiteMember], standing: Standing, name: str) -> Iterator[SetRegressed | LosesSets]:
    """Yield the sets that the model clearly loses, each once: to the baseline, or else to the best such rival."""
    key = standing.metric.key
    covered: set[str] = set()
    for rival in dict.fromkeys(filter(None, [standing.baseline, *standing.qualified])):
        drops = []
        for member in sets:
            gap = comparison_between(member.comparisons, rival, name) if member.name not in covered else None
            if gap and gap.is_significant and standing.metric.is_gain(gap.difference):
                before, after = (member.report.model(model).metrics[key].value or 0 for model in (rival, name))
                drops.append(Drop(member.name, key, before, after))
        drops.sort(key=lambda drop: -abs(drop.after - drop.before))
        covered |= {drop.where for drop in drops}
        if drops and rival == standing.baseline:
            yield SetRegressed(model=name, drops=drops[:MAX_DROPS], more=len(drops[MAX_DROPS:]))
        elif drops:
            yield LosesSets(model=name, rival=rival, drops=drops[:MAX_DROPS], more=len(drops[MAX_DROPS:]))


def _absent_models(sets: list[SuiteMember]) -> dict[str, list[str]]:
    """Return, for each model that some sets lack, the names of those sets."""
    held = {member.name: [model.name for model in member.report.models] for member in sets}
    everyone = dict.fromkeys(name for names in held.values() for name in names)
    return {name: lacking for name in everyone if (lacking := [key for key in held if name not in held[key]])}


def _missing_models_caveat(name: str, absent: dict[str, list[str]]) -> list[MissingModels]:
    listed = dict(list(absent.items())[:MAX_MISSING_MODELS])
    return [MissingModels(model=name, absent=listed, more=len(absent) - len(listed))] if absent else []


def _identical_groups(reports: list[Results], names: list[str]) -> list[list[str]]:
    """Return the groups of models that no figure and no case of any set tells apart."""
    if not all(report.paired for report in reports):
        return []
    apart = {frozenset((pair.a, pair.b)) for report in reports for pair in report.comparisons if pair.difference}
    apart |= {
        frozenset((pair.a, pair.b)) for report in reports for pair in report.disagreements if pair.only_a + pair.only_b
    }
    return [[other for other in names if frozenset((name, other)) not in apart] for name in names]
