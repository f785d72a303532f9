"""What a model's mistakes are, in cases."""

from collections.abc import Iterator

from reportgen.analysis.decide.verdict import Decision
from reportgen.analysis.measure.evaluation import Measurements
from reportgen.analysis.wording import by_class
from reportgen.formatting import count, counted, exact, listing, percent
from reportgen.results.records import OTHER, Matrix, Model
from reportgen.tasks.task import Task


def for_first_screen(decision: Decision, measurements: Measurements, models: dict[str, Model]) -> Iterator[str]:
    """Those of the model to take, and for scale those of the baseline or its nearest rival."""
    sentences, design = list(_of_two_models(decision, measurements, models)), measurements.cells.design
    if 2 * design.total < design.rows:  # weights that add up to 1, say, give no counts that a reader could use
        shares = {name: _wrong(own.matrix) / design.total for name, own in models.items() if own.matrix}
        ranked = [
            f"{percent(shares[name])} for {name}" for name in (decision.leader, *decision.rivals) if name in shares
        ]
        if ranked:
            return iter([f"By weight, the share of cases that are wrong is {listing(ranked, 3)}."])
    if sentences and design.weight is not None:
        sentences.append("These counts are sums of weights, and not numbers of rows.")
    return iter(sentences)


def _of_two_models(decision: Decision, measurements: Measurements, models: dict[str, Model]) -> Iterator[str]:
    task, call = measurements.task, decision.close_call
    model = models[call.choice if call and call.choice else decision.leader]
    if not (model.matrix or model.label_matrices):
        return
    is_plain = model.matrix and not (task.has_positive_class or task.has_order)
    if model.matrix and is_plain and (wrong := _wrong(model.matrix)):
        yield f"Of {counted(model.matrix.total, 'case')}, {_subject(model, measurements)} gets {count(wrong)} wrong."
        yield f"Its most common mistake is {_commonest(model.matrix, task)}."
    else:
        yield of_model(model, measurements)
    others = [name for name in (decision.doubts.baseline, decision.leader, *decision.rivals) if name != model.name]
    rival = next((models[name] for name in others if name and name not in decision.twins), None)
    if rival and (tally := _tally(rival, task)):
        yield f"By comparison, {_subject(rival, measurements)} {tally}."


def of_model(model: Model, measurements: Measurements) -> str:
    task, subject = measurements.task, _subject(model, measurements)
    if model.label_matrices:
        return by_class.label_mistakes(subject, model.label_matrices, task.classes)
    if not (model.matrix and model.matrix.top_confusions):
        return f"{subject} makes no mistakes on these cases."
    if task.has_positive_class:
        return _misses_and_false_alarms(subject, model.matrix, task)
    if task.has_order:
        return by_class.sizes_of_mistakes(subject, model)
    return f"The most common mistake of {subject} is {_commonest(model.matrix, task)}."


def _subject(model: Model, measurements: Measurements) -> str:
    cut_off = "" if model.threshold is None else f" at a cut-off of {exact(model.threshold)}"
    return model.name + cut_off + (" on average" if len(measurements.models[model.name].runs) > 1 else "")


def _commonest(matrix: Matrix, task: Task) -> str:
    actual, predicted, number = matrix.top_confusions[0]
    return (
        f"to answer “{[*task.classes, OTHER][predicted]}” when the truth is “{task.classes[actual]}”: "
        f"{count(number)} of {counted(matrix.actual_totals[actual], 'such case')}"
    )


def _wrong(matrix: Matrix) -> float:
    return round(sum(cases for actual, predicted, cases in matrix.occupied() if actual != predicted), 9)


def _missed_and_alarms(matrix: Matrix, task: Task) -> tuple[float, float]:
    assert matrix.counts
    missed = sum(cases for code, cases in enumerate(matrix.counts[task.positive]) if code != task.positive)
    return missed, matrix.counts[1 - task.positive][task.positive]


def _misses_and_false_alarms(name: str, matrix: Matrix, task: Task) -> str:
    missed, alarms = _missed_and_alarms(matrix, task)
    whole = counted(round(matrix.actual_totals[task.positive], 9), f"“{task.positive_name}” case")
    sentence = f"Of {whole}, {name} misses {count(missed)}, and it raises {counted(alarms, 'false alarm')}."
    if outside := sum(matrix.predicted_totals[len(task.classes) :]):
        sentence += f" It answers with neither class in {counted(outside, 'case')}{_among_misses(matrix, task)}."
    return sentence


def _among_misses(matrix: Matrix, task: Task) -> str:
    assert matrix.counts
    both = sum(matrix.counts[task.positive][len(task.classes) :])
    return f", {count(both)} of them among those misses" if both else ""


def _tally(model: Model, task: Task) -> str:
    if table := model.label_matrices:
        return f"misses {counted(round(sum(table.fn), 9), 'label')} and adds {count(round(sum(table.fp), 9))}"
    if not model.matrix:
        return ""
    if task.has_order:
        return "puts {} too high and {} too low, with {} off by more than one step".format(
            *by_class.steps_off(model.matrix)
        )
    if not task.has_positive_class:
        return f"gets {counted(_wrong(model.matrix), 'case')} wrong"
    missed, alarms = _missed_and_alarms(model.matrix, task)
    tally = f"misses {count(missed)} and raises {counted(alarms, 'false alarm')}"
    if outside := sum(model.matrix.predicted_totals[len(task.classes) :]):
        tally += f", and answers with neither class in {counted(outside, 'case')}{_among_misses(model.matrix, task)}"
    return tally
