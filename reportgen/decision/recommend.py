"""The one decision of a report or a suite: which model to use, and why."""

import math

from msgspec import Struct

from reportgen.decision.inputs import Costs, DecisionInputs, SeriousCaveat
from reportgen.formatting import TIE_TOLERANCE
from reportgen.results.decision import (
    Action,
    CheckResult,
    Decision,
    NarrowPass,
    Reason,
    Regression,
    RivalIsBetter,
    TieBreak,
)


class _Advice(Struct, frozen=True):
    """An action with its reason, before one model is chosen from those that it allows."""

    action: Action
    reason: Reason
    options: list[str] = []  # the models that may be advised, best first


def recommend(inputs: DecisionInputs) -> Decision:
    """Decide which model to use, if any, and why. Only a model that qualifies is ever advised."""
    standing, advice = inputs.standing, _advise(inputs)
    model, pick = _break_tie(inputs, advice.options) if advice.options else (None, None)
    if model and inputs.costs:
        advice, model, pick = _weigh_costs(inputs, inputs.costs, advice, model, pick)
    subject = _subject(inputs, advice.action, model)
    caveats = inputs.caveats[model or subject]
    if model is None:  # then only what is wrong with the subject itself needs saying
        caveats = [caveat for caveat in caveats if not isinstance(caveat, Regression | RivalIsBetter | NarrowPass)]
    replaced = standing.baseline if advice.action == "take" else None
    return Decision(
        advice.action,
        model,
        caveats,
        advice.reason,
        subject,
        equals=[name for name in _level_with_best(inputs) if name not in (model, replaced)] if model else [],
        pick=pick,
        regressions=_regressions(inputs, subject) if subject != model else [],
        disqualified=[name for name in standing.names if name in standing.disqualified],
        unproven=sorted(pair for pair in inputs.unproven if standing.beats(*pair)),
        checks=inputs.checks,
        cut_off=inputs.cut_off,
    )


def _advise(inputs: DecisionInputs) -> _Advice:
    """Return the action that the tests support, with the models that it may apply to."""
    standing, qualified, baseline = inputs.standing, inputs.standing.qualified, inputs.standing.baseline
    if not qualified:
        return _Advice("none", "requirements_missed")
    if any(name in standing.unjudged for name in qualified):
        return _Advice("unknown", "undefined_metric")
    if inputs.obstruction == "missing_models" or (inputs.obstruction and len(qualified) > 1):
        return _Advice("unknown", inputs.obstruction)
    unbeaten = [name for name in qualified if not any(inputs.surely_beats(rival, name) for rival in qualified)]
    if len(standing.names) == 1:
        return _Advice("take", "alone", unbeaten)
    if baseline is None:
        reason: Reason = "beats_rivals" if len(qualified) > 1 else "only_qualified"
        return _outright(inputs, qualified[0], "take", reason) or _close_call(inputs, unbeaten)
    if baseline not in qualified:
        return _Advice("take", "baseline_disqualified", unbeaten)
    return (
        _replacement(inputs, baseline, unbeaten)
        or _outright(inputs, baseline, "keep", "no_better_candidate")
        or _close_call(inputs, unbeaten)
    )


def _replacement(inputs: DecisionInputs, baseline: str, unbeaten: list[str]) -> _Advice | None:
    """Advise a candidate if one that qualifies clearly beats the baseline."""
    standing = inputs.standing
    if not (better := [name for name in standing.qualified if standing.beats(name, baseline)]):
        return None
    if not (proven := [name for name in better if inputs.surely_beats(name, baseline)]):
        return _Advice("unknown", "missing_answers")
    # The best candidate's lead over the baseline can be less sure than the next one's. It is still the best.
    options = [name for name in unbeaten if name in proven or (name == standing.qualified[0] and name not in better)]
    return _Advice("take", "beats_baseline", options or proven[:1])


def _outright(inputs: DecisionInputs, name: str, action: Action, reason: Reason) -> _Advice | None:
    """Advise this model if it clearly beats every other one that qualifies."""
    rivals = [rival for rival in inputs.standing.qualified if rival != name]
    if not all(inputs.standing.beats(name, rival) for rival in rivals):
        return None
    if all(inputs.surely_beats(name, rival) for rival in rivals):
        return _Advice(action, reason, [name])
    return _Advice("unknown", "missing_answers")


def _close_call(inputs: DecisionInputs, unbeaten: list[str]) -> _Advice:
    """Advise either of the best models, since they are too close to call or identical."""
    baseline = inputs.standing.baseline
    if not inputs.standing.are_identical(*_level_with_best(inputs)):
        return _Advice("either", "too_close", unbeaten)
    # Rounding noise must not replace the baseline with its copy.
    return _Advice("either", "identical", [baseline] if baseline and baseline in unbeaten else unbeaten)


def _level_with_best(inputs: DecisionInputs) -> list[str]:
    """Return the qualified models that the best of them does not surely beat, itself included."""
    qualified = inputs.standing.qualified
    return [name for name in qualified if not inputs.surely_beats(qualified[0], name)]


def _break_tie(inputs: DecisionInputs, options: list[str]) -> tuple[str, TieBreak | None]:
    """Choose among models that the deciding metric does not tell apart.

    One with a serious caveat gives way to one without. Of the rest, one that ranks the cases clearly better than the
    first, and is clearly worse on nothing, comes before it.
    """
    standing = inputs.standing
    if len(options) == 1:
        return options[0], None
    sound = [name for name in options if not any(isinstance(caveat, SeriousCaveat) for caveat in inputs.caveats[name])]
    first, *others = sound or options
    rankers = [
        name
        for name in others
        if standing.beats(name, first, "auc")
        and not any(standing.beats(rival, name, key) for rival in options for key in standing.metrics)
    ]
    if rankers:
        return max(rankers, key=lambda name: standing.value(name, "auc")), TieBreak("ranks_better", first)
    if first != options[0]:
        return first, TieBreak("fewer_caveats", options[0])
    is_tie = abs(standing.value(first) - standing.value(options[1])) <= TIE_TOLERANCE
    return first, TieBreak("tie" if is_tie else "leads", options[1])


def _weigh_costs(
    inputs: DecisionInputs, costs: Costs, advice: _Advice, default: str, pick: TieBreak | None
) -> tuple[_Advice, str, TieBreak | None]:
    """Let the first fact pick among equals. `default` and `pick` are the choice that would be made without it.

    Only a model that is known to cost less takes the default's place, and none with a serious caveat that it lacks.
    """
    baseline = inputs.standing.baseline
    equals = _level_with_best(inputs) if advice.reason == "identical" else advice.options
    priced = [name for name in _alternatives(inputs, equals, default) if name in costs.values]
    cheaper = [name for name in priced if costs.is_lower(name, default)]
    if not cheaper:
        dearer = [name for name in priced if name in equals and costs.is_lower(default, name)]
        is_decisive = dearer and len(dearer) == len(equals) - 1
        return advice, default, TieBreak("costs_less", dearer[0]) if is_decisive else pick
    model, _ = _break_tie(inputs, costs.lowest(cheaper))
    rivals = [name for name in priced if costs.is_lower(model, name)]
    if model not in equals and advice.action != "take":
        advice = _Advice("either", "within_margin")
    return advice, model, TieBreak("costs_less", baseline if baseline in rivals else rivals[0])


def _alternatives(inputs: DecisionInputs, equals: list[str], default: str) -> list[str]:
    """Return the models that are as good as the default, itself included, best first."""
    allowed = inputs.serious_caveats(default)
    level = [name for name in inputs.standing.qualified if name in equals or _stands_in_for_baseline(inputs, name)]
    return [name for name in level if inputs.serious_caveats(name) <= allowed]


def _stands_in_for_baseline(inputs: DecisionInputs, name: str) -> bool:
    """Return whether a model is within its margin of a baseline that no qualified model clearly beats."""
    standing = inputs.standing
    return (
        name in inputs.within_margin
        and standing.baseline is not None
        and not any(standing.beats(rival, standing.baseline) for rival in standing.qualified)
    )


def _subject(inputs: DecisionInputs, action: Action, model: str | None) -> str:
    """Return the model to describe: the advised one, unless the news is that a candidate is worse."""
    standing, baseline = inputs.standing, inputs.standing.baseline
    described = model or (closest_to_qualifying(inputs) if action == "none" else standing.leader)
    candidates = [name for name in standing.names if name != baseline]
    if described != baseline or not candidates:
        return described
    is_worse = standing.beats(described, candidates[0]) or _regressions(inputs, candidates[0])
    return candidates[0] if is_worse or action in ("keep", "unknown") else described


def _regressions(inputs: DecisionInputs, name: str) -> list[Regression]:
    return [caveat for caveat in inputs.caveats[name] if isinstance(caveat, Regression)]


def closest_to_qualifying(inputs: DecisionInputs) -> str:
    """Return the model that fails the fewest rules against the baseline, and misses the requirements by the least.

    An inconclusive rule against the baseline only breaks a tie. The baseline has none, and would always come closest.
    """

    def distance(name: str) -> tuple[int, float, int]:
        missed = [check for check in inputs.checks if check.model == name and check.outcome != "passed"]
        requirements = [check for check in missed if not check.rule.needs_baseline]
        failed = sum(check.rule.needs_baseline and check.outcome == "failed" for check in missed)
        return failed, round(math.fsum(map(_shortfall, requirements)), 12), len(missed) - len(requirements)

    return min(inputs.standing.names, key=distance)


def _shortfall(check: CheckResult) -> float:
    """Return by how much a requirement is missed, as a share of its limit."""
    value = check.worst_held
    return math.inf if value is None else abs(value - check.rule.limit) / (abs(check.rule.limit) or 1)
