"""The whole analysis, in order."""

from dataclasses import dataclass

from msgspec.structs import replace

from reportgen.analysis.decide import gate, verdict
from reportgen.analysis.decide.comparing import Comparisons
from reportgen.analysis.measure import matrices, slices
from reportgen.analysis.measure.evaluation import Measured, measure
from reportgen.analysis.wording import cautions
from reportgen.analysis.wording.findings import findings
from reportgen.analysis.wording.worked import worked_formulas
from reportgen.errors import InputError, suggestion
from reportgen.formatting import quoted
from reportgen.metrics.catalogue import Metric, key_for, metrics_for
from reportgen.options import VerdictOptions
from reportgen.results.plain import cases
from reportgen.results.records import FORMAT, Fact, Model, Results
from reportgen.testset import TestSet

MOST_MATRIX_CHANGES = 2


@dataclass(frozen=True)
class Question:
    """What the user wants decided. Made before any file is read, so that a typing slip is refused at once."""

    options: VerdictOptions
    metric: str | None
    rules: list[gate.Rule]

    @classmethod
    def of(cls, options: VerdictOptions) -> "Question":
        return cls(options, key_for(options.metric, "--metric") if options.metric else None, gate.parse_rules(options))


def analyse(test_set: TestSet, question: Question, date: str) -> Results:
    metrics, options = _applicable_metrics(test_set, question), question.options
    _check_baseline(test_set, question)
    parts = slices.cut(test_set)

    measurements = measure(test_set, test_set.samples, metrics, in_depth=True)
    design, comparisons = measurements.cells.design, Comparisons(measurements)
    deciding = verdict.deciding_metric(question.metric, test_set, measurements)
    decision = verdict.decide(deciding, test_set, comparisons, design.rows)

    models = {name: _model(measured) for name, measured in measurements.models.items()}
    reference = options.baseline or decision.leader
    rivals = [name for name in measurements.values(deciding.key) if name != reference]
    changes = (matrices.change_from(models[reference], models[name]) for name in rivals[:MOST_MATRIX_CHANGES])
    notes = [*test_set.notes, *cautions.cautions(test_set, measurements)]
    remark = cautions.impossible_truths(measurements)
    if remark and "log_loss" in (deciding.key, *(rule.key for rule in question.rules)):
        notes.append(remark)

    results = Results(
        format=FORMAT,
        title="Model comparison" if len(models) > 1 else "Model evaluation",
        date=date,
        task=test_set.task,
        rows=design.rows,
        classes=test_set.classes,
        class_totals=[cases(total) for total in measurements.class_totals],
        positive=None if test_set.positive is None else test_set.classes[test_set.positive],
        paired=len(test_set.samples) == 1,
        weighted=design.weight is not None,
        groups=design.groups,
        cost=options.cost,
        baseline=options.baseline,
        verdict=decision,
        gate=gate.judge(question.rules, options.baseline, measurements),
        notes=notes,
        models=list(models.values()),
        comparisons=list(comparisons.table.values()),
        disagreements=comparisons.disagreements(),
        matrix_changes=list(filter(None, changes)),
        worst_classes=matrices.worst_classes(models[decision.leader], measurements.class_totals),
        slices=slices.measure_slices(parts, test_set, metrics, deciding.key, decision.leader),
        findings={},
        worked=worked_formulas(measurements.models[decision.leader], measurements, options.cost),
        reading=[Fact(*fact) for fact in test_set.account],
    )
    return replace(results, findings=findings(results, metrics) | ({"log_loss": remark} if remark else {}))


def _model(measured: Measured) -> Model:
    by_class = matrices.per_class(measured)
    return Model(
        measured.name,
        matrices.matrix_of(measured.cells, measured.name),
        measured.estimates,
        by_class,
        matrices.operating_point(measured, by_class),
        measured.scored.curves,
        measured.calibration,
        measured.scored.thresholds,
    )


def _applicable_metrics(test_set: TestSet, question: Question) -> dict[str, Metric]:
    classes, cost = len(test_set.classes), question.options.cost
    if cost and test_set.task != "binary":
        raise InputError(f"--cost prices the two kinds of error between two classes, and the truth has {classes}.")
    metrics = metrics_for(test_set.task, classes, cost)
    for option, key in [("--metric", question.metric), *((rule.option, rule.key) for rule in question.rules)]:
        if key == "cost" and not cost:
            raise InputError(f"{option}: the metric 'cost' needs the price of each error, as in --cost fp=1,fn=5.")
        if key and key not in metrics:
            raise InputError(
                f"{option}: {key} does not apply to {classes} classes. `reportgen metrics` shows what does."
            )
    for rule in question.rules:
        gate.check_limit(rule, metrics[rule.key])
    return metrics


def _check_baseline(test_set: TestSet, question: Question) -> None:
    names, baseline = [model.name for model in test_set.models], question.options.baseline
    if baseline and baseline not in names:
        raise InputError(
            f"--baseline: there is no model '{baseline}'.{suggestion(baseline, names)} "
            f"The models are {quoted(names, 12)}."
        )
    if question.rules and names == [baseline]:
        raise InputError("The gate has no model to judge: it skips the baseline. Add a model, or leave out --baseline.")
