"""The saved verdict of a report or a suite: who leads, and the sentences of the first screen."""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from reportgen.decision.facts import CloseCall, Facts, Standing
from reportgen.formatting import exact, roughly
from reportgen.metrics.keys import has_parameter
from reportgen.report.advice import Advice
from reportgen.report.headline import headline
from reportgen.report.task_wording import wording_of
from reportgen.results import decision as kinds
from reportgen.results.decision import Decision
from reportgen.results.records import Outline, Verdict
from reportgen.tasks.task import Task

MAX_COLUMNS = 7  # on page one; the usual metrics give way past this
MAX_REQUIRED = 3
AT_A_CUT_OFF = ("precision", "recall", "cost", "average_precision", "auc")
# The keys of `verdict.obstacles` that caveats of the leader give.
OBSTACLES = {
    "loses_a_set": (kinds.SetRegressed, kinds.LosesSets),
    "missing_models": (kinds.MissingModels,),
    "regression": (kinds.ClassRegressed, kinds.SliceRegressed, kinds.FoundRegression),
    "left_out": (),
    "cut_offs": (kinds.BetterRanking,),
    "unreadable": (kinds.Unreadable,),
    "order": (kinds.BetterAsGrades,),
}


def make_verdict(
    advice: Advice,
    among_contenders: CloseCall,
    is_gate_passed: bool,
    key_metrics: list[str],
    last: list[str],
    mistakes: list[str],
) -> Verdict:
    """Return the verdict. `last` are sentences that follow the evidence if there is room for them."""
    facts, decision = advice.facts, advice.decision
    to_do, evidence = advice.sentences(last)
    caveats = [advice.caveat(caveat) for caveat in decision.caveats]
    growth = None if facts.obstruction else among_contenders.growth
    return Verdict(
        facts.standing.metric.key,
        facts.standing.leader,
        facts.winner,
        facts.contenders,
        roughly(advice.report.rows * growth) if advice.report and growth else None,
        headline(advice),
        [*to_do, *evidence, *caveats],
        key_metrics,
        choice=decision.model if len(facts.contenders) > 1 else None,
        largest_gap=among_contenders.largest_gap,
        obstacles=[*([] if is_gate_passed else ["gate"]), *_obstacles_of_leader(facts)],
        outline=Outline(to_do, evidence, caveats, mistakes),
    )


def _obstacles_of_leader(facts: Facts) -> Iterator[str]:
    standing, leader = facts.standing, facts.standing.leader
    is_unproven = any(standing.beats(leader, rival) for rival in facts.contenders)
    for key, caveat_kinds in OBSTACLES.items():
        if any(isinstance(caveat, caveat_kinds) for caveat in facts.caveats[leader]) or (
            key == "left_out" and is_unproven
        ):
            yield key


def key_metrics(standing: Standing, decision: Decision, task: Task, shown: Sequence[str]) -> list[str]:
    """Return the metrics of page one: the deciding one, those that were asked for or are named, and the usual ones."""
    usable = [key for key, by_model in standing.values.items() if any(v is not None for v in by_model.values())]
    named = _named_metrics(decision)
    needed = {standing.metric.key, *shown, *named}.intersection(usable)
    in_order = [standing.metric.key, *shown, *_usual_metrics(standing, task, usable), *named]
    keys = [key for key in dict.fromkeys(in_order) if key in usable]
    spare = [key for key in keys if key not in needed][: max(MAX_COLUMNS - len(needed), 0)]
    return [key for key in keys if key in needed or key in spare]


def _usual_metrics(standing: Standing, task: Task, usable: list[str]) -> Iterable[str]:
    if has_parameter(standing.metric.key) and not standing.metric.is_of_labels:
        return [key for key in AT_A_CUT_OFF if not standing.metric.key.startswith(f"{key}@")]
    has_labels = any(standing.metrics[key].is_of_labels for key in usable)
    return task.key_metrics if has_labels else ("auc", "average_precision")


def _named_metrics(decision: Decision) -> list[str]:
    """Return the metrics that the verdict's sentences rest on, besides the deciding one."""
    unmet = (check.rule.key for check in decision.checks if check.outcome != "passed" and check.rule.kind == "require")
    of_caveats = [caveat.metric for caveat in decision.caveats if isinstance(caveat, kinds.Outdone)]
    of_pick = ["auc"] if decision.pick and decision.pick.reason == "ranks_better" else []
    return [*of_caveats, *list(dict.fromkeys(unmet))[:MAX_REQUIRED], *of_pick]


def hints(decision: Decision, task: Task) -> Iterator[str]:
    """Yield the options that would act on the decision. Pages that are forwarded leave them out."""
    if cut_off := decision.cut_off:
        yield f"To try that cut-off, give --threshold {shlex.quote(f'{cut_off.model}={exact(cut_off.threshold)}')}."
    unpassed = [check for check in decision.checks if check.model == decision.subject and check.outcome != "passed"]
    if [check.rule.kind for check in unpassed] == ["no_collapse"] and not (collapse := unpassed[0]).counted_wrong:
        name = collapse.findings[0].where
        margin = shlex.quote(f"{collapse.rule.key}[{name}]=MARGIN")
        yield f"If the loss on “{name}” is intended, allow it with --max-drop {margin}{wording_of(task).cost_option}."
    if any(isinstance(caveat, kinds.BetterAsGrades) for caveat in decision.caveats):
        yield "To judge the classes as ordered grades, give --ordinal."
