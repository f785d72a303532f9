"""The numbers of a suite: each model's mean over the test sets, and the differences pooled over them."""

import itertools
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from reportgen.metrics.catalogue import Metric
from reportgen.results.overviews import SuiteMember
from reportgen.results.records import Comparison, Estimate, Results
from reportgen.statistics import across_reports
from reportgen.statistics.differences import Difference, holm
from reportgen.statistics.sampling_design import StandardError

MIN_SETS_TO_GENERALISE = 5
# In a suite, a claim about one set is adjusted over all sets and pairs, and in no other way.
ONLY_ADJUSTED = {"p_across_metrics": None, "rank_verified": False, "p_against_baseline": None}


def suite_members(reports: dict[str, Results], judged: list[str], key: str) -> list[SuiteMember]:
    """Return the sets, with their comparisons on this metric adjusted over all sets and pairs."""
    by_set = [[item for item in report.comparisons if item.metric == key] for report in reports.values()]
    adjusted = iter(holm([item.p for items in by_set for item in items]))
    return [
        SuiteMember(
            name,
            [replace(item, p_adjusted=next(adjusted), **ONLY_ADJUSTED) for item in items],
            _ordered(report, judged),
        )
        for (name, report), items in zip(reports.items(), by_set, strict=True)
    ]


def _ordered(results: Results, first: list[str]) -> Results:
    """Return the report with these models first, in this order.

    A model's place gives it its colour, which should be the same in every set.
    """
    return replace(
        results, models=[*map(results.model, first), *(model for model in results.models if model.name not in first)]
    )


def mean_estimate(sets: list[SuiteMember], name: str, metric: Metric) -> Estimate:
    """Return a model's mean over the sets, with its interval."""
    estimates = [member.report.model(name).metrics[metric.key] for member in sets]
    errors = [across_reports.implied_standard_error((estimate.low or 0, estimate.high or 0)) for estimate in estimates]
    mean = across_reports.fixed_effects_mean([estimate.value or 0 for estimate in estimates], errors)
    if not mean.interval:
        return Estimate(mean.value, None, None)
    return Estimate(mean.value, max(mean.interval[0], metric.range[0]), min(mean.interval[1], metric.range[1]))


def compares_each_pair_once(member: SuiteMember, names: list[str]) -> bool:
    """Return whether a set has the comparisons that pooling needs, as any undamaged report does."""
    known = {frozenset((item.a, item.b)) for item in member.comparisons if item.a != item.b}
    return len(known) == len(member.comparisons) and known.issuperset(map(frozenset, itertools.combinations(names, 2)))


def mean_differences(sets: list[SuiteMember], names: list[str], key: str) -> tuple[list[Comparison], list[Comparison]]:
    """Return the mean differences over just these sets, and with enough sets also over sets like them."""
    pairs = _by_pair(sets, names)
    if any(member.report.is_leave_one_out for member in sets):
        return _pooled(pairs, key, across_reports.untested_mean), []
    beyond = _pooled(pairs, key, across_reports.random_effects_mean) if len(sets) >= MIN_SETS_TO_GENERALISE else []
    return _pooled(pairs, key, across_reports.fixed_effects_mean), beyond


def _by_pair(sets: list[SuiteMember], names: list[str]) -> dict[tuple[str, str], list[Comparison]]:
    """Return each pair's comparison in every set."""
    by_set = [{frozenset((item.a, item.b)): item for item in member.comparisons} for member in sets]
    return {
        pair: [known[frozenset(pair)].seen_from(pair[0]) for known in by_set]
        for pair in itertools.combinations(names, 2)
    }


def _pooled(
    pairs: dict[tuple[str, str], list[Comparison]],
    key: str,
    pool: Callable[[Sequence[float], Sequence[StandardError]], Difference],
) -> list[Comparison]:
    """Pool each pair's differences over the sets, with Holm's correction for the number of pairs."""
    differences = [
        pool([item.difference for item in by_set], list(map(across_reports.standard_error_of, by_set)))
        for by_set in pairs.values()
    ]
    adjusted = holm([difference.p for difference in differences])
    return [
        across_reports.comparison_record(*pair, key, difference, p)
        for pair, difference, p in zip(pairs, differences, adjusted, strict=True)
    ]
