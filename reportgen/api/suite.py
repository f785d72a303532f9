"""One suite from end to end: check that the reports belong together, pool them, decide, and put it into words.

A suite is a meta-analysis of the same models on several independent test sets.
"""

import itertools
from collections import Counter

from reportgen.api.saved_reports import InputReport, duplicate_report_error, unify_metric_keys, unique_labels
from reportgen.decision.recommend import recommend
from reportgen.decision.suite_inputs import suite_costs, suite_inputs
from reportgen.errors import InputError, option_with_value
from reportgen.evaluation import suites
from reportgen.evaluation.facts import facts_over_sets, mean_over_sets
from reportgen.evaluation.test_set_identity import are_one_report, case_overlap, could_be_one_set, have_mixed_cut_offs
from reportgen.formatting import listing, quoted
from reportgen.report.selection import suite_metric
from reportgen.report.suite import make_suite_gate, make_suite_verdict, notes_on_shared_cases, suite_notes, suite_title
from reportgen.results.overviews import OVERVIEW_FORMAT, Suite, SuiteMember, common_baseline
from reportgen.results.records import ModelEstimates
from reportgen.results.storage import damaged_error
from reportgen.statistics.differences import with_planned_claims
from reportgen.tasks import metrics_of


def make_suite(input_reports: list[InputReport], chosen_key: str | None, date: str) -> Suite:
    """Return the suite of these reports, decided by the chosen metric or else by the one that decided them all."""
    if repeated := [
        name for name, uses in Counter(item.name for item in input_reports if item.is_named).items() if uses > 1
    ]:
        raise InputError(f"Two sets are named {quoted(repeated[:1])}. Give each its own name, as in NAME=FILE.")
    input_reports, (chosen_key,) = unify_metric_keys(input_reports, [chosen_key])
    shared = _shared_models(input_reports)
    key = _deciding_key(input_reports, chosen_key)
    same_totals, similar_ids = _refuse_shared_sets(input_reports)
    reports = [item.results for item in input_reports]
    has_mixed_cut_offs = metrics_of(reports[0])[key].is_of_labels and have_mixed_cut_offs(reports)
    judged = _models_defined_on_every_set(input_reports, shared, key)
    sets = _members(input_reports, judged, key)
    metric = suite_metric([member.report for member in sets], key)
    means = {name: suites.mean_estimate(sets, name, metric) for name in judged}
    values = {name: means[name].value if name in means else None for name in shared}
    leader, baseline = next(iter(metric.best_first(values))), common_baseline(reports, shared)
    mean_differences, beyond = suites.mean_differences(sets, judged, key)
    comparisons = with_planned_claims(mean_differences, leader, baseline)
    models = [ModelEstimates(name, {key: mean}, facts=mean_over_sets(reports, name)) for name, mean in means.items()]
    inputs = suite_inputs(sets, metric, values, comparisons, suite_costs(reports, models))
    decision = recommend(inputs)
    return Suite(
        format=OVERVIEW_FORMAT,
        title=suite_title(len(shared), len(sets)),
        date=date,
        decision=decision,
        verdict=make_suite_verdict(inputs, decision, sets, means, beyond),
        gate=make_suite_gate(sets),
        notes=[*notes_on_shared_cases(same_totals, similar_ids), *suite_notes(sets, metric, has_mixed_cut_offs)],
        models=models,
        comparisons=comparisons,
        beyond=beyond,
        sets=sets,
        facts=facts_over_sets(reports),
    )


def _shared_models(input_reports: list[InputReport]) -> list[str]:
    """Return the names of the models that every report has, and refuse reports with none in common."""
    shared = [model.name for model in input_reports[0].results.models]
    for item in input_reports[1:]:
        names = [model.name for model in item.results.models]
        if not set(names) & set(shared):
            raise InputError(
                f"{item.path_or_name} has no model in common with the reports before it: "
                f"it has {quoted(names)}, and they "
                f"have {quoted(shared)}. Give a model the same name in each, as in `reportgen compare NAME=FILE`."
            )
        shared = [name for name in shared if name in names]
    return shared


def _deciding_key(input_reports: list[InputReport], chosen_key: str | None) -> str:
    """Return the key of the suite's deciding metric: the chosen one, or the one on which the reports agree."""
    metrics_by_set = [item.results.models[0].metrics for item in input_reports]
    shared = [key for key in metrics_by_set[0] if all(key in metrics for metrics in metrics_by_set)]
    deciding = {item.results.verdict.metric: item.path_or_name for item in reversed(input_reports)}
    if not chosen_key and len(deciding) == 1:
        return input_reports[0].results.verdict.metric
    if chosen_key in shared:
        return chosen_key
    if not shared:
        raise InputError(
            f"{listing([item.path_or_name for item in input_reports])} have no metric in common, "
            "so no mean can be taken."
        )
    if chosen_key:
        lacking = [
            item.path_or_name
            for item, metrics in zip(input_reports, metrics_by_set, strict=True)
            if chosen_key not in metrics
        ]
        raise InputError(
            f"--metric: there is no {chosen_key} in {listing(lacking)}. Every set has {listing(shared, 8)}."
        )
    uses = listing([f"{key} in {where}" for key, where in reversed(deciding.items())])
    example = option_with_value("--metric", next((key for key in deciding if key in shared), shared[0]))
    raise InputError(f"The sets are decided by different metrics: {uses}. Choose one for all, as in {example}.")


def _refuse_shared_sets(input_reports: list[InputReport]) -> tuple[list[str], list[str]]:
    """Refuse test sets that share cases, which would make the mean look surer than it is.

    Return the names of those that may share some: first by their class totals, and then the others by their ids.
    """
    same_totals: dict[str, None] = {}
    pairs = list(itertools.combinations(input_reports, 2))
    for first, second in pairs:
        a, b = first.results, second.results
        may_be_one_set = could_be_one_set(a, b)
        if may_be_one_set and are_one_report(a, b):
            raise duplicate_report_error(first, second)
        if a.landmark and a.landmark == b.landmark:
            raise InputError(
                f"{second.path_or_name} is of the same test set as {first.path_or_name}, "
                "and the sets of a suite must not share "
                "cases. Keep one, or follow them over time with `reportgen trend`. For versions of the same cases, "
                "such as translations, compare them in one file with --group and --by."
            )
        if may_be_one_set:
            same_totals |= dict.fromkeys([first.name, second.name])
    return list(same_totals), [name for name in _refuse_overlaps(pairs) if name not in same_totals]


def _refuse_overlaps(pairs: list[tuple[InputReport, InputReport]]) -> list[str]:
    """Refuse the sets whose sketches show shared cases, and return the names of those that only seem to."""
    shared: list[str] = []
    similar_ids: dict[str, None] = {}
    for first, second in pairs:
        overlap = case_overlap(first.results, second.results, len(pairs))
        if overlap == "certain":
            shared.append(f"{second.path_or_name} shares cases with {first.path_or_name}")
        elif overlap:
            similar_ids |= dict.fromkeys([first.name, second.name])
    if shared:
        raise InputError(
            f"{listing(shared)}. The sets of a suite must not, since those cases would count twice. Keep sets that "
            "do not overlap, or see the parts of one set with `reportgen compare --by`. If they are different cases "
            "that happen to have the same ids, compare one of the sets again with --no-id."
        )
    return list(similar_ids)


def _models_defined_on_every_set(input_reports: list[InputReport], names: list[str], key: str) -> list[str]:
    """Return the models whose deciding metric is defined on every test set, and refuse if there is none.

    A mean of only the sets that give a value would flatter the model.
    """
    for item in input_reports:
        estimates = {name: item.results.model(name).metrics[key] for name in names}
        names = [name for name in names if estimates[name].value is not None]
        if not names:
            name, estimate = next(iter(estimates.items()))
            raise InputError(
                f"No model has {key} in every set: in {item.path_or_name} it is undefined for {name}, because "
                f"{estimate.reason}. Choose another with --metric."
            )
    return names


def _members(input_reports: list[InputReport], model_names: list[str], key: str) -> list[SuiteMember]:
    """Return the sets under names that differ, and refuse a report that lacks a comparison."""
    names = unique_labels([item.name for item in input_reports])
    sets = suites.suite_members(
        {name: item.results for name, item in zip(names, input_reports, strict=True)}, model_names, key
    )
    for item, member in zip(input_reports, sets, strict=True):
        if not suites.compares_each_pair_once(member, model_names):
            raise damaged_error(item.path_or_name, "it does not compare each pair of its models once")
    return sets
