"""The whole analysis, in order: measure, decide, put into words."""

from reportgen.analysis.decide import gate, verdict
from reportgen.analysis.decide.comparing import Comparisons
from reportgen.analysis.decide.doubts import find_doubts
from reportgen.analysis.decide.question import Question
from reportgen.analysis.decide.upsets import judge_slices
from reportgen.analysis.decide.weak_spots import weak_slice
from reportgen.analysis.measure import folds, matrices, slices
from reportgen.analysis.measure.evaluation import evaluate
from reportgen.analysis.measure.models import model_records
from reportgen.analysis.measure.trials import Trial, WorstCases
from reportgen.analysis.subgroups.study import study_subgroups
from reportgen.analysis.wording.cautions import cautions
from reportgen.analysis.wording.checks import word_gate
from reportgen.analysis.wording.findings import Findings
from reportgen.analysis.wording.headline import title, word_verdict
from reportgen.analysis.wording.page_one import not_shown, with_shown
from reportgen.analysis.wording.worked import worked_formulas
from reportgen.results.plain import cases
from reportgen.results.records import Fact, Results
from reportgen.tasks import task_to_measure
from reportgen.testset import TestSet


def analyse(test_set: TestSet, question: Question, date: str) -> Results:
    if test_set.lacks_optional:
        question = question.without_baseline()
    question = question.among(list(dict.fromkeys(run.name for run in test_set.runs)))
    task, baseline, cost = task_to_measure(test_set), question.options.baseline, question.options.cost
    metrics = question.metrics(task)
    folds.check(test_set.samples[0])
    parts = slices.cut(test_set)

    measurements = evaluate(task, test_set.samples, metrics)
    models, design = model_records(measurements), measurements.cells.design

    comparisons = Comparisons(measurements, verdict.deciding_metric(question.metric, measurements))
    key = comparisons.deciding.key
    leader = next(iter(measurements.values(key)))
    shown, worst_cases = Trial(test_set, measurements, parts), WorstCases(test_set, task, baseline)
    rulings = gate.Judge(baseline, question.options.each, shown, worst_cases).rulings(question.all_rules(key))
    judged_slices = judge_slices(shown, key, leader, baseline)
    subgroups = study_subgroups(shown, key, baseline)
    doubts = find_doubts(comparisons, judged_slices, worst_cases, subgroups.search)
    decision = verdict.decide(comparisons, gate.unpassed(rulings), doubts)
    reference = baseline or leader
    worst_classes = matrices.worst_classes(models[leader], measurements.class_totals, task.class_key)
    weak = weak_slice(task, measurements.models[leader], parts, test_set.samples) if parts else None
    findings = Findings(decision, comparisons, models, reference, worst_classes, judged_slices, weak, subgroups)

    results = Results(
        format=task.format,
        title=title(len(models)),
        date=date,
        task=task.name,
        rows=design.rows,
        classes=task.classes,
        class_totals=[cases(total) for total in measurements.class_totals],
        positive=task.positive_name,
        paired=measurements.is_paired,
        weighted=design.weight is not None,
        groups=design.groups,
        cost=cost,
        baseline=baseline,
        verdict=with_shown(
            word_verdict(decision, comparisons, subgroups, models), question.shown, decision, measurements
        ),
        gate=word_gate(rulings, baseline, question.skipped),
        notes=[
            *test_set.notes,
            *cautions(measurements, [key, *(rule.key for rule in question.rules)]),
            *not_shown(question.shown, measurements),
        ],
        models=list(models.values()),
        comparisons=list(comparisons.table.values()),
        disagreements=comparisons.disagreements(),
        matrix_changes=matrices.changes_from(
            models[reference], [models[name] for name in measurements.values(key)], doubts.class_changes.clear
        ),
        worst_classes=worst_classes,
        slices=judged_slices,
        findings=findings.by_section(),
        worked=worked_formulas(measurements.models[leader], measurements, cost),
        reading=[Fact(*fact) for fact in test_set.account],
        cross_validation=measurements.cross_validation,
        class_changes=doubts.class_changes.clear,
        gaps=subgroups.gaps,
        search=subgroups.search,
        fingerprint=test_set.fingerprint,
        landmark=test_set.landmark,
        sketch=test_set.sketch,
    )
    if not question.sets_cut_offs:
        return results
    from reportgen.analysis.operating.reporting import with_operating_points

    return with_operating_points(results, measurements, question)
