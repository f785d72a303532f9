"""The saved verdict of a report or a suite: its headline, who leads, and the sentences and metrics of the first screen.

The headline is also the subject of the mail.
"""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from reportgen.decision.inputs import CloseCall, DecisionInputs, Standing
from reportgen.formatting import exact, round_up_roughly
from reportgen.metrics.keys import has_parameter
from reportgen.report.advice import Advice
from reportgen.report.caveats import class_phrase
from reportgen.report.facts import MAX_FACTS_IN_TABLE
from reportgen.report.task_wording import wording_of
from reportgen.results.decision import (
    BetterAsGrades,
    BetterRanking,
    CheckResult,
    ClassRegressed,
    Decision,
    FoundRegression,
    LosesSets,
    MissingModels,
    RivalIsBetter,
    SetRegressed,
    SliceRegressed,
    UnreadableAnswers,
)
from reportgen.results.records import Outline, Verdict
from reportgen.tasks import task_of
from reportgen.tasks.task import Task

MAX_COLUMNS = 7  # on page one; the usual metrics give way past this
MAX_REQUIRED_METRICS = 3
OPERATING_POINT_METRICS = ("precision", "recall", "cost", "average_precision", "auc")
# The keys of `verdict.obstacles` that caveats of the leader give.
OBSTACLES = {
    "loses_a_set": (SetRegressed, LosesSets),
    "missing_models": (MissingModels,),
    "regression": (ClassRegressed, SliceRegressed, FoundRegression),
    "left_out": (),
    "cut_offs": (BetterRanking,),
    "unreadable": (UnreadableAnswers,),
    "order": (BetterAsGrades,),
}


def make_verdict(
    advice: Advice,
    among_contenders: CloseCall,
    is_gate_passed: bool,
    key_metrics: list[str],
    extra_sentences: list[str],
    mistakes: list[str],
) -> Verdict:
    """Assemble the saved verdict from a decision's advice. `extra_sentences` follow the evidence if there is room."""
    inputs, decision = advice.inputs, advice.decision
    to_do, evidence = advice.sentences(extra_sentences)
    caveats = [advice.caveat_sentence(caveat) for caveat in decision.caveats]
    growth = None if inputs.obstruction else among_contenders.growth
    return Verdict(
        inputs.standing.metric.key,
        inputs.standing.leader,
        inputs.winner,
        inputs.contenders,
        round_up_roughly(advice.report.rows * growth) if advice.report and growth else None,
        headline(advice),
        [*to_do, *evidence, *caveats],
        key_metrics,
        choice=decision.model if len(inputs.contenders) > 1 else None,
        largest_gap=among_contenders.largest_gap,
        obstacles=[*([] if is_gate_passed else ["gate"]), *_obstacles_of_leader(inputs)],
        outline=Outline(to_do, evidence, caveats, mistakes),
    )


def _obstacles_of_leader(inputs: DecisionInputs) -> Iterator[str]:
    """Yield the keys of `OBSTACLES` that apply to the leading model."""
    standing, leader = inputs.standing, inputs.standing.leader
    is_unproven = any(standing.beats(leader, rival) for rival in inputs.contenders)
    for key, caveat_kinds in OBSTACLES.items():
        if any(isinstance(caveat, caveat_kinds) for caveat in inputs.caveats[leader]) or (
            key == "left_out" and is_unproven
        ):
            yield key


def headline(advice: Advice) -> str:
    """Return the headline, which says in one line what to do."""
    decision, standing = advice.decision, advice.standing
    match decision.action:
        case "none" if len(standing.names) == 1:
            return f"{decision.subject} does not meet the requirements."
        case "none":
            return "No model meets the requirements."
        case "unknown":
            return "No verdict."
        case "keep":
            return _keep_headline(advice)
        case "take":
            return _single_model_headline(advice) if decision.reason == "alone" else _take_headline(advice)
    scope = "" if advice.report else " on average"
    if decision.regressions:
        return f"No clear change overall, but {decision.subject} is worse {_where_worse(advice)}."
    if decision.reason == "within_margin":
        return f"{decision.subject} is within the allowed drop from {standing.baseline}."
    if advice.is_picked_by_fact:  # which then is a change, and no close call
        scope = f" {'in' if standing.baseline else 'on'} {standing.metric.name}"
        if decision.reason == "identical":
            return f"{'No change' if standing.baseline else 'A tie'}{scope}."
    if standing.baseline:
        return "No change." if decision.reason == "identical" else f"No clear change{scope}."
    return "A tie." if decision.reason == "identical" else f"Too close to call{scope}."


def _where_worse(advice: Advice) -> str:
    """Return a phrase that names the class, slice or test set of the first regression."""
    regression = advice.decision.regressions[0]
    if regression.test_set:
        return f"on part of {regression.test_set}"
    if isinstance(regression, FoundRegression):
        return f"where {regression.column} is {regression.value}"
    drop = regression.drops[0]
    if isinstance(regression, ClassRegressed):
        return f"on {class_phrase(drop.where, task_of(advice.figures_of(None)))}"
    return f"on {drop.where}" if drop.column is None else f"where {drop.column} is {drop.where}"


def _single_model_headline(advice: Advice) -> str:
    name, metric = advice.decision.subject, advice.standing.metric
    figure = metric.style(advice.standing.value(name))
    if not advice.report:
        return f"{name} averages {figure} on {metric.name}."
    if metric.key == "accuracy":
        return f"{name} gets {figure} of cases right."
    return f"{name} scores {figure} on {metric.name}."


def _take_headline(advice: Advice) -> str:
    decision, standing, name, lost = advice.decision, advice.standing, advice.decision.subject, _lost_sets(advice)
    if standing.baseline:
        return f"Replace {standing.baseline} with {name}{f', though it loses on {lost}' if lost else ''}."
    if advice.inputs.winner != name:
        if decision.reason == "only_qualified":
            return f"Take {name}: no other model meets the requirements."
        return f"{name} is the best model that meets the requirements."
    best = "better" if len(standing.names) == 2 else "best"
    if lost:
        return f"{name} is {best} on average, but loses on {lost}."
    if not advice.report:
        return f"{name} is the {best} model on average."
    is_by_cut_offs = any(isinstance(caveat, BetterRanking) for caveat in decision.caveats)
    return f"{name} is the {best} model{' at these cut-offs' if is_by_cut_offs else ''}."


def _lost_sets(advice: Advice) -> str:
    """Name the set that the advised model clearly loses, or count them."""
    losses = [caveat for caveat in advice.decision.caveats if isinstance(caveat, SetRegressed | LosesSets)]
    number = sum(len(caveat.drops) + caveat.more for caveat in losses)
    if number > 1:
        return f"{number} of the {len(advice.sets)} sets"
    return losses[0].drops[0].where if losses else ""


def _keep_headline(advice: Advice) -> str:
    standing, subject = advice.standing, advice.decision.subject
    keep, candidates = f"Keep {standing.baseline}", [name for name in standing.names if name != standing.baseline]
    if all(map(advice.is_worse_than_baseline, candidates)):
        return f"{keep}: {f'{subject} is' if len(candidates) == 1 else 'the other models are'} worse."
    if any(map(advice.is_worse_than_baseline, candidates)):
        return f"{keep}: the other models are worse or do not meet the requirements."
    unpassed = [check for name in candidates for check in advice.unpassed_checks(name)]
    if unpassed and all(check.outcome == "inconclusive" for check in unpassed):
        who = subject if len(candidates) == 1 else "the other models"
        return f"{keep} for now: the evidence on {who} is inconclusive."
    if len(candidates) > 1:
        return f"{keep}: no other model meets the requirements."
    for check in unpassed:
        if check.outcome == "failed" and check.rule.kind in ("no_collapse", "fail_if_worse"):
            return f"{keep}: {subject} {_failure_predicate(check, advice)}."
    return f"{keep}: {subject} does not meet the requirements."


def _failure_predicate(check: CheckResult, advice: Advice) -> str:
    """Return a predicate that says where a failed check shows the model to be worse."""
    where = check.findings[0].where or ""
    if check.test_set:
        return f"is worse on {check.test_set if check.is_overall else f'part of {check.test_set}'}"
    if check.counted_wrong:
        return "is worse once its missing answers count"
    if check.column is not None:
        return f"is worse where {check.column} is {where}"
    return (
        "is worse" if check.is_overall else f"is much worse on {class_phrase(where, task_of(advice.figures_of(None)))}"
    )


def choose_key_metrics(
    standing: Standing, decision: Decision, task: Task, shown: Sequence[str], fact_count: int = 0
) -> list[str]:
    """Return the metrics of page one: the deciding one, those that were asked for or are named, and the usual ones.

    The usual ones give way to the columns of facts.
    """
    usable = [key for key, by_model in standing.values.items() if any(value is not None for value in by_model.values())]
    named = _named_metrics(decision)
    needed = {standing.metric.key, *shown, *named}.intersection(usable)
    in_order = [standing.metric.key, *shown, *_usual_metrics(standing, task, usable), *named]
    keys = [key for key in dict.fromkeys(in_order) if key in usable]
    spare = [key for key in keys if key not in needed][
        : max(MAX_COLUMNS - len(needed) - min(fact_count, MAX_FACTS_IN_TABLE), 0)
    ]
    return [key for key in keys if key in needed or key in spare]


def _usual_metrics(standing: Standing, task: Task, usable: list[str]) -> Iterable[str]:
    """Return the keys of the metrics that page one shows by default. `usable` are those that some model has."""
    if has_parameter(standing.metric.key) and not standing.metric.is_of_labels:
        return [key for key in OPERATING_POINT_METRICS if not standing.metric.key.startswith(f"{key}@")]
    has_labels = any(standing.metrics[key].is_of_labels for key in usable)
    return task.key_metrics if has_labels else ("auc", "average_precision")


def _named_metrics(decision: Decision) -> list[str]:
    """Return the metrics that the verdict's sentences rest on, besides the deciding one."""
    unmet = (check.rule.key for check in decision.checks if check.outcome != "passed" and check.rule.kind == "require")
    from_caveats = [caveat.metric for caveat in decision.caveats if isinstance(caveat, RivalIsBetter)]
    from_pick = ["auc"] if decision.pick and decision.pick.reason == "ranks_better" else []
    return [*from_caveats, *list(dict.fromkeys(unmet))[:MAX_REQUIRED_METRICS], *from_pick]


def decision_hints(decision: Decision, task: Task) -> Iterator[str]:
    """Yield hints that name the options that would act on the decision. Pages that are forwarded leave them out."""
    if cut_off := decision.cut_off:
        yield f"To try that cut-off, give --threshold {shlex.quote(f'{cut_off.model}={exact(cut_off.threshold)}')}."
    unpassed = [check for check in decision.checks if check.model == decision.subject and check.outcome != "passed"]
    if [check.rule.kind for check in unpassed] == ["no_collapse"] and not (collapse := unpassed[0]).counted_wrong:
        name = collapse.findings[0].where
        margin = shlex.quote(f"{collapse.rule.key}[{name}]=MARGIN")
        yield f"If the loss on “{name}” is intended, allow it with --max-drop {margin}{wording_of(task).cost_option}."
    if any(isinstance(caveat, BetterAsGrades) for caveat in decision.caveats):
        yield "To judge the classes as ordered grades, give --ordinal."
