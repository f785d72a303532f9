"""One comparison from end to end: set any cut-offs, measure the models, decide, and put it into words."""

from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import asdict, replace

from reportgen.decision import report_facts
from reportgen.decision.caveats import CaveatFinder
from reportgen.decision.facts import Facts, Obstruction, Standing, values_of
from reportgen.decision.gate import Gate
from reportgen.decision.recommend import recommend
from reportgen.errors import InputError
from reportgen.evaluation import confusion_matrices, cross_validation, training_variance
from reportgen.evaluation.class_changes import ClassChanges, CollapseTest, better_as_grades, class_changes
from reportgen.evaluation.comparison_spec import ComparisonSpec
from reportgen.evaluation.comparisons import compare_pairs, deciding_metric, disagreements
from reportgen.evaluation.evaluation import Evaluation, WorstCases
from reportgen.evaluation.measurements import evaluate
from reportgen.evaluation.model_records import model_records
from reportgen.evaluation.slices import partition
from reportgen.evaluation.slices.slice_comparisons import judge_slices, study_subgroups
from reportgen.evaluation.weak_spots import weak_slice
from reportgen.options import ReadingOptions
from reportgen.report import mistakes, notes, training, verdict
from reportgen.report.advice import Advice
from reportgen.report.checks import word_gate
from reportgen.report.sections import Findings
from reportgen.report.worked_formulas import worked_formulas
from reportgen.results.base import cases
from reportgen.results.decision import CheckResult, Decision, Rule
from reportgen.results.records import Fact, Figures, Model, Results, Verdict
from reportgen.tasks import task_to_measure
from reportgen.testset import Sample, TestSet

if TYPE_CHECKING:
    from reportgen.reading.formats.sources import Source
    from reportgen.report.operating_points import OperatingPoints


class CutOffSetter(Struct, frozen=True):
    """Sets cut-offs between reading and analysis: for keys with a parameter, and from validation files.

    It is made before any file is read, so that a slip is refused at once. A plain run does not load what it imports.
    """

    question: ComparisonSpec
    validation: list["Source"]
    reading: ReadingOptions

    @classmethod
    def of(cls, question: ComparisonSpec, tested: list["Source"], reading: ReadingOptions) -> "CutOffSetter":
        from reportgen.evaluation.thresholds.tuning import Goal
        from reportgen.reading.validation_set import validation_sources

        sources = validation_sources(question.options.tune_on, tested) if Goal.of(question) else []
        return cls(question, sources, reading)

    def applied_to(self, test_set: TestSet) -> TestSet:
        from reportgen.evaluation.thresholds.tuning import at_operating_point
        from reportgen.reading.validation_set import read_validation

        rows: dict[str, Sample] = {}
        if self.validation:
            absent = self.question.options.baseline if test_set.lacks_optional else None
            rows = read_validation(self.validation, test_set, self.reading, absent)
        for name, _ in self.reading.threshold:
            if name in rows:
                raise InputError(f"{name} gets a cut-off from both --threshold and --tune-on. Keep one.")
        question = self.question.without_baseline() if test_set.lacks_optional else self.question
        return at_operating_point(test_set, question, rows, bool(self.reading.threshold))


class _Numbers(Struct, frozen=True):
    """All the numbers of a comparison."""

    trial: Evaluation
    figures: Figures
    facts: Facts
    class_changes: ClassChanges
    operating_points: "OperatingPoints | None"


def analyse(test_set: TestSet, question: ComparisonSpec, date: str) -> Results:
    """Answer the question on this test set."""
    if test_set.lacks_optional:
        question = question.without_baseline()
    question = question.among(list(dict.fromkeys(run.name for run in test_set.runs)))
    task = task_to_measure(test_set)
    metrics = question.metrics(task)
    cross_validation.check_folds(test_set.samples[0])
    parts = partition.cut(test_set)
    evaluation = _evaluate(Evaluation(test_set, evaluate(task, test_set.samples, metrics), parts), question)
    return _in_words(evaluation, recommend(evaluation.facts), question, date)


def _evaluate(trial: Evaluation, question: ComparisonSpec) -> _Numbers:
    measurements, task, baseline = trial.measurements, trial.measurements.task, question.options.baseline
    metric = deciding_metric(question.metric, measurements, trial.test_set.usual_totals)
    worst_cases = WorstCases(trial.test_set, task, baseline)
    models, checks = _models_and_checks(trial, worst_cases, question, metric.key)
    standing = Standing(
        metric,
        measurements.metrics,
        values_of(list(models.values())),
        baseline,
        compare_pairs(measurements, metric.key, baseline),
        {check.model for check in checks if check.outcome != "passed"},
        report_facts.identical_groups(measurements, models),
    )
    by_interest = list(dict.fromkeys([*standing.qualified[:1], *standing.names]))
    changes = class_changes(trial, baseline or standing.leader, by_interest, baseline is not None)
    operating_points = None
    if question.sets_cut_offs:
        from reportgen.report.operating_points import OperatingPoints

        operating_points = OperatingPoints(measurements, question, metric)
    design, grouping = measurements.cells.design, trial.test_set.grouping
    figures = Figures(
        format=task.format,
        task=task.name,
        rows=design.rows,
        classes=task.classes,
        class_totals=[cases(total) for total in measurements.class_totals],
        positive=task.positive_name,
        paired=measurements.is_paired,
        weighted=design.weight is not None,
        groups=design.groups,
        cost=question.options.cost,
        baseline=baseline,
        models=list(models.values()),
        comparisons=standing.comparisons,
        disagreements=disagreements(measurements),
        slices=judge_slices(trial, metric.key, standing.leader, baseline),
        cross_validation=measurements.cross_validation,
        default_group=grouping.column if grouping and grouping.is_default else None,
        groups_span_folds=trial.test_set.groups_span_folds,
        unsteady_training=training_variance.unsteady_training(measurements, metric.key),
        class_changes=changes.clear,
        cut_offs=operating_points.tables if operating_points else [],
        decision_curves=operating_points.decision_curves() if operating_points else None,
    )
    unproven = set(report_facts.unproven_leads(standing, worst_cases))
    obstruction: Obstruction | None = "leave_one_out" if figures.is_leave_one_out else None
    cut_off = report_facts.way_to_qualify(standing, checks, measurements)

    def facts_of(figures: Figures) -> Facts:
        finder = CaveatFinder(figures, standing, checks)
        return Facts(standing, checks, {name: finder.of(name) for name in models}, unproven, obstruction, cut_off)

    # The closer looks can afford only a few models, so they go to the one that would be advised without them.
    first = recommend(facts_of(figures))
    subgroups = study_subgroups(trial, list(dict.fromkeys([first.model or first.subject, *by_interest])), baseline)
    grades = better_as_grades(trial, first.model or standing.leader)
    figures = replace(figures, gaps=subgroups.gaps, search=subgroups.search, better_as_grades=grades)
    return _Numbers(trial, figures, facts_of(figures), changes, operating_points)


def _models_and_checks(
    trial: Evaluation, worst_cases: WorstCases, question: ComparisonSpec, deciding: str
) -> tuple[dict[str, Model], list[CheckResult]]:
    measurements, baseline = trial.measurements, question.options.baseline
    candidates, test = [name for name in measurements.models if name != baseline], None
    if baseline and measurements.models[baseline].answers and not question.prices_classes:
        test = CollapseTest(baseline, len(candidates), question.classes_with_margins(measurements.task))
    collapses = {name: test.drops(trial, name) for name in candidates} if test else {}
    rules = question.all_rules(deciding)
    if test and question.options.fail_if_worse:
        rules = [*rules, Rule("no_collapse", measurements.task.class_key)]
    checks = Gate(baseline, question.options.each, trial, worst_cases, test, collapses).check(rules)
    models = {
        name: replace(model, collapses=collapses.get(name, []), unanswered=cases(worst_cases.unanswered(name)))
        for name, model in model_records(measurements).items()
    }
    return models, checks


def _in_words(evaluation: _Numbers, decision: Decision, question: ComparisonSpec, date: str) -> Results:
    figures, standing, points = evaluation.figures, evaluation.facts.standing, evaluation.operating_points
    test_set, measurements, parts = evaluation.trial.test_set, evaluation.trial.measurements, evaluation.trial.parts
    task, subject = measurements.task, measurements.models[decision.subject]
    gate = word_gate(decision.checks, figures, question.skipped)
    worst_classes = confusion_matrices.worst_classes(
        figures.model(subject.name), measurements.class_totals, task.class_key
    )
    weak = weak_slice(task, subject, parts, test_set.samples) if parts else None
    findings = Findings(evaluation.facts, decision, figures, measurements, evaluation.class_changes, weak, points)
    judged_on = [standing.metric.key, *(rule.key for rule in question.rules)]
    compared = [figures.model(name) for name in dict.fromkeys([subject.name, *standing.ranking])]
    return Results(
        **asdict(figures),
        title="Model comparison" if len(figures.models) > 1 else "Model evaluation",
        date=date,
        decision=decision,
        verdict=_verdict(evaluation, decision, question, gate is None or gate.passed),
        gate=gate,
        notes=[
            *test_set.notes,
            *notes.about_the_data(measurements, judged_on, question.shown),
            *(points.notes() if points else []),
        ],
        hints=[
            *verdict.hints(decision, task),
            *test_set.hints,
            *notes.hints(measurements, figures.default_group),
            *(points.hints() if points else []),
        ],
        matrix_changes=confusion_matrices.changes_from(
            figures.model(figures.baseline or standing.leader), compared, figures.class_changes
        ),
        worst_classes=worst_classes,
        findings=findings.by_section(worst_classes),
        worked=worked_formulas(subject, measurements, figures.cost),
        reading=[
            *(points.model_fact(model) if points else Fact(*model.fact()) for model in test_set.model_accounts),
            *(Fact(*fact) for fact in test_set.account),
        ],
        selection=test_set.selection,
        fingerprint=test_set.fingerprint,
        landmark=test_set.landmark,
        sketch=test_set.sketch,
    )


def _verdict(evaluation: _Numbers, decision: Decision, question: ComparisonSpec, is_gate_passed: bool) -> Verdict:
    facts, figures, standing = evaluation.facts, evaluation.figures, evaluation.facts.standing
    measurements = evaluation.trial.measurements
    among_equals = report_facts.close_call(standing, measurements, [decision.model or "", *decision.equals])
    estimates = {model.name: model.metrics[standing.metric.key] for model in figures.models}
    runner_up = decision.pick and decision.pick.runner_up
    others = (standing.baseline, runner_up, *decision.equals, *standing.qualified, *standing.names)
    unlike = (name for name in others if name and not standing.are_identical(name, decision.subject))
    rival = next((name for name in unlike if name != decision.subject), None)
    about = training.subject_of_verdict(measurements, standing.metric.key, [decision.subject, *filter(None, [rival])])
    return verdict.make_verdict(
        Advice(facts, decision, among_equals, estimates, figures),
        report_facts.close_call(standing, measurements, facts.contenders),
        is_gate_passed,
        verdict.key_metrics(standing, decision, measurements.task, question.shown),
        last=[] if decision.reason == "identical" or not decision.model else list(about),
        mistakes=list(mistakes.for_first_screen(figures, decision.subject, rival)),
    )
