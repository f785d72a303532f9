"""What to do where no model wins."""

from collections.abc import Iterator

from reportgen.analysis.decide.edges import Edge
from reportgen.analysis.decide.verdict import CloseCall, Decision
from reportgen.analysis.measure.evaluation import Measurements
from reportgen.formatting import count, counted, listing

MOST_NAMES = 4


def tie(decision: Decision, call: CloseCall, measurements: Measurements) -> Iterator[str]:
    models = [measurements.models[name] for name in decision.contenders]
    has_scores = all(model.entrant.has_scores for model in models)
    held = {"answers": all(model.answers for model in models), "scores": has_scores}
    same = listing([name for name, is_held in held.items() if is_held]) or "predictions"
    shared = " that is left" if set(decision.contenders) & set(decision.doubts.excused) else ""
    yield f"{listing(decision.contenders, MOST_NAMES)} give the same {same} on every case{shared}."
    if call.largest_gap and not has_scores:
        gap = f"{decision.metric.style.amount(call.largest_gap)} in {decision.metric.name}"
        yield f"If they differ on other cases, a gap of up to {gap} could have gone unseen."


def how_close(decision: Decision, call: CloseCall) -> Iterator[str]:
    if call.largest_gap == decision.metric.span:
        yield "There is too little evidence to rule out a gap of any size."
    elif call.largest_gap:
        top = "" if decision.close == decision.rivals else "best "
        among = f" among the {top}{len(decision.close) + 1}" if len(decision.close) > 1 else ""
        yield f"Any true gap{among} is likely at most {decision.metric.style.amount(call.largest_gap)}."


def what_would_settle(call: CloseCall, measurements: Measurements) -> Iterator[str]:
    if call.growth:
        yield f"If the lead holds, about {_evidence_needed(call, measurements)} would settle it."


def _evidence_needed(call: CloseCall, measurements: Measurements) -> str:
    design = measurements.cells.design
    needed = counted(call.needed(design.groups or design.rows) or 0, "group" if design.groups else "case")
    if measurements.has_runs:
        needed += f" and {count(call.needed(max(measurements.run_counts.values())) or 0)} runs of each"
    return needed


def choice(decision: Decision, call: CloseCall, measurements: Measurements) -> str:
    def edge_in_words(edge: Edge) -> str:
        than = f" than {listing(edge.over, MOST_NAMES)}" if len(decision.close) > 1 else ""
        return f"clearly better{than} on {measurements.metrics[edge.key].name}"

    if call.barred:
        barred = f"{listing(call.barred, MOST_NAMES)} {'do' if call.barred[1:] else 'does'} not pass every requirement"
        return f"If you must choose, take {listing(call.options, MOST_NAMES, 'or')}: {barred}."
    match call.grounds:
        case [edge]:
            return f"If you must choose, take {edge.model}: it is {edge_in_words(edge)}."
        case [first, second]:
            return (
                f"If you must choose, go by what matters more: {first.model} is {edge_in_words(first)}, and "
                f"{second.model} is {edge_in_words(second)}."
            )
    if call.choice:
        return f"If you must choose, {call.choice} is the safest bet."
    either = "either" if len(call.options) == 2 else "any of them"
    if len(call.options) <= len(decision.close):
        either = f"one of {listing(call.options, MOST_NAMES)}" if call.options[2:] else " or ".join(call.options)
    return f"If you must choose, take {either}: no other metric decides between them."
