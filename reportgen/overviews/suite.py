"""One verdict over several test sets."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from reportgen.decision.of_suite import suite_facts
from reportgen.decision.recommend import recommend
from reportgen.errors import InputError, setting
from reportgen.formatting import listing, quoted
from reportgen.metrics.catalogue import Metric
from reportgen.overviews.gathering import Given, spelt_alike, told_apart
from reportgen.overviews.sameness import answers_set_by, refuse_shared_sets
from reportgen.report.overview_selection import suite_metric
from reportgen.report.suite import notes, word_verdict
from reportgen.results.overviews import OVERVIEW_FORMAT, Member, Suite, common_baseline
from reportgen.results.records import Comparison, Estimate, Gate, Results, SliceModel
from reportgen.results.storage import damaged
from reportgen.statistics import pooling
from reportgen.statistics.design import Spread
from reportgen.statistics.differences import Difference, holm
from reportgen.statistics.multiplicity import with_planned_claims
from reportgen.tasks import metrics_of

FEWEST_TO_GENERALISE = 5
# In a suite, a claim about one set is adjusted over all sets and pairs, and in no other way.
ONLY_ADJUSTED = {"p_across_metrics": None, "rank_verified": False, "p_against_baseline": None}


def combine(given: list[Given], chosen: str | None, date: str) -> Suite:
    if repeated := [name for name, uses in Counter(item.name for item in given if item.is_named).items() if uses > 1]:
        raise InputError(f"Two sets are named {quoted(repeated[:1])}. Give each its own name, as in NAME=FILE.")
    given, (chosen,) = spelt_alike(given, [chosen])
    shared = _shared_models(given)
    key = _deciding_key(given, chosen)
    doubts = refuse_shared_sets(given)
    if metrics_of(given[0].results)[key].is_of_labels and len({answers_set_by(item.results) for item in given}) > 1:
        doubts.append(f"The sets’ cut-offs were not set alike, so the mean mixes {key} at different operating points.")
    judged = _with_a_value(given, shared, key)
    sets = _members(given, judged, key)
    metric = suite_metric([member.report for member in sets], key)
    means = {name: _mean(sets, name, metric) for name in judged}
    values = {name: means[name].value if name in means else None for name in shared}
    leader, baseline = next(iter(metric.best_first(values))), common_baseline([each.report for each in sets], shared)
    pairs = _by_pair(given, sets, judged)
    on_average, beyond = _means_over_sets(pairs, key, given)
    comparisons = with_planned_claims(on_average, leader, baseline)
    facts = suite_facts(sets, metric, values, comparisons)
    decision = recommend(facts)
    return Suite(
        format=OVERVIEW_FORMAT,
        title=f"Model {'comparison' if len(shared) > 1 else 'evaluation'} on {len(sets)} test sets",
        date=date,
        decision=decision,
        verdict=word_verdict(facts, decision, sets, means, beyond),
        gate=_gate(sets),
        notes=[*doubts, *notes(sets, metric)],
        models=[SliceModel(name, {key: mean}) for name, mean in means.items()],
        comparisons=comparisons,
        beyond=beyond,
        sets=sets,
    )


def _shared_models(given: list[Given]) -> list[str]:
    shared = [model.name for model in given[0].results.models]
    for item in given[1:]:
        own = [model.name for model in item.results.models]
        if not set(own) & set(shared):
            raise InputError(
                f"{item.where} has no model in common with the reports before it: it has {quoted(own)}, and they "
                f"have {quoted(shared)}. Give a model the same name in each, as in `reportgen compare NAME=FILE`."
            )
        shared = [name for name in shared if name in own]
    return shared


def _deciding_key(given: list[Given], chosen: str | None) -> str:
    keys = [item.results.models[0].metrics for item in given]
    shared = [key for key in keys[0] if all(key in own for own in keys)]
    deciding = {item.results.verdict.metric: item.where for item in reversed(given)}
    if not chosen and len(deciding) == 1:
        return given[0].results.verdict.metric
    if chosen in shared:
        return chosen
    if not shared:
        raise InputError(
            f"{listing([item.where for item in given])} have no metric in common, so no mean can be taken."
        )
    if chosen:
        lacking = [item.where for item, own in zip(given, keys, strict=True) if chosen not in own]
        raise InputError(f"--metric: there is no {chosen} in {listing(lacking)}. Every set has {listing(shared, 8)}.")
    uses = listing([f"{key} in {where}" for key, where in reversed(deciding.items())])
    example = setting("--metric", next((key for key in deciding if key in shared), shared[0]))
    raise InputError(f"The sets are decided by different metrics: {uses}. Choose one for all, as in {example}.")


def _with_a_value(given: list[Given], names: list[str], key: str) -> list[str]:
    """A mean of only the sets that give a value would flatter the model."""
    for item in given:
        estimates = {name: item.results.model(name).metrics[key] for name in names}
        names = [name for name in names if estimates[name].value is not None]
        if not names:
            name, estimate = next(iter(estimates.items()))
            raise InputError(
                f"No model has {key} in every set: in {item.where} it is undefined for {name}, because "
                f"{estimate.reason}. Choose another with --metric."
            )
    return names


def _members(given: list[Given], judged: list[str], key: str) -> list[Member]:
    own = [[item for item in each.results.comparisons if item.metric == key] for each in given]
    adjusted = iter(holm([item.p for items in own for item in items]))
    return [
        Member(
            name,
            [replace(item, p_adjusted=next(adjusted), **ONLY_ADJUSTED) for item in items],
            _ordered(each.results, judged),
        )
        for name, each, items in zip(told_apart([each.name for each in given]), given, own, strict=True)
    ]


def _ordered(results: Results, first: list[str]) -> Results:
    """A model's place gives it its colour, which should be the same in every set."""
    return replace(
        results, models=[*map(results.model, first), *(own for own in results.models if own.name not in first)]
    )


def _mean(sets: list[Member], name: str, metric: Metric) -> Estimate:
    estimates = [member.report.model(name).metrics[metric.key] for member in sets]
    spreads = [pooling.implied_by((own.low or 0, own.high or 0)) for own in estimates]
    mean = pooling.on_average([own.value or 0 for own in estimates], spreads)
    if not mean.interval:
        return Estimate(mean.value, None, None)
    return Estimate(mean.value, max(mean.interval[0], metric.range[0]), min(mean.interval[1], metric.range[1]))


def _by_pair(given: list[Given], sets: list[Member], names: list[str]) -> dict[tuple[str, str], list[Comparison]]:
    """Each pair's comparison in every set."""
    pairs: dict[tuple[str, str], list[Comparison]] = {pair: [] for pair in itertools.combinations(names, 2)}
    for item, member in zip(given, sets, strict=True):
        known = {frozenset((own.a, own.b)): own for own in member.comparisons if own.a != own.b}
        if len(known) < len(member.comparisons) or any(frozenset(pair) not in known for pair in pairs):
            raise damaged(item.where, "it does not compare each pair of its models once")
        for pair, found in pairs.items():
            found.append(known[frozenset(pair)].seen_from(pair[0]))
    return pairs


def _means_over_sets(
    pairs: dict[tuple[str, str], list[Comparison]], key: str, given: list[Given]
) -> tuple[list[Comparison], list[Comparison]]:
    """Return the mean differences over just these sets, and with enough sets also over sets like them."""
    if any(item.results.is_leave_one_out for item in given):
        return _pooled(pairs, key, pooling.untested_mean), []
    beyond = _pooled(pairs, key, pooling.on_sets_like_these) if len(given) >= FEWEST_TO_GENERALISE else []
    return _pooled(pairs, key, pooling.on_average), beyond


def _pooled(
    pairs: dict[tuple[str, str], list[Comparison]],
    key: str,
    pool: Callable[[Sequence[float], Sequence[Spread]], Difference],
) -> list[Comparison]:
    found = [pool([item.difference for item in own], list(map(pooling.spread_of, own))) for own in pairs.values()]
    adjusted = holm([difference.p for difference in found])
    return [pooling.recorded(*pair, key, own, p) for pair, own, p in zip(pairs, found, adjusted, strict=True)]


def _gate(sets: list[Member]) -> Gate | None:
    gates = {member.name: member.report.gate for member in sets if member.report.gate}
    checks = [replace(own, model=f"{own.model} on {name}") for name, gate in gates.items() for own in gate.checks]
    skipped = list(dict.fromkeys(option for gate in gates.values() for option in gate.skipped))
    return Gate(all(gate.passed for gate in gates.values()), checks, skipped) if gates else None
