"""One comparison from end to end: read, set any thresholds, evaluate the models, decide, and put it into words."""

import dataclasses
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from reportgen import outputs
from reportgen.api import saving
from reportgen.api.mistake_list import MistakeList
from reportgen.api.provenance import Recorder
from reportgen.api.report import PendingOutput, Report, current_time
from reportgen.api.saving import presentation_files
from reportgen.decision import report_inputs
from reportgen.decision.caveats import CaveatFinder
from reportgen.decision.gate import Gate
from reportgen.decision.inputs import (
    Costs,
    DecisionInputs,
    Obstruction,
    Standing,
    models_within_margin,
    values_by_metric,
)
from reportgen.decision.recommend import recommend
from reportgen.errors import InputError
from reportgen.evaluation import confusion_matrices, cross_validation, training_variance
from reportgen.evaluation.class_changes import ClassChanges, CollapseTest, better_as_grades, class_changes
from reportgen.evaluation.comparison_spec import ComparisonSpec
from reportgen.evaluation.comparisons import compare_pairs, deciding_metric, disagreements
from reportgen.evaluation.evaluation import Evaluation, WorstCases
from reportgen.evaluation.fact_rules import fact_checks, spec_with_facts
from reportgen.evaluation.facts import facts_in, model_facts
from reportgen.evaluation.measurements import evaluate
from reportgen.evaluation.mistakes import check_listable
from reportgen.evaluation.model_records import model_records
from reportgen.evaluation.slices import partition
from reportgen.evaluation.slices.slice_comparisons import compare_in_slices, study_subgroups
from reportgen.evaluation.weak_spots import weak_slice
from reportgen.formatting import printable
from reportgen.options import (
    ChartOptions,
    ExportOptions,
    Presentation,
    ReadingOptions,
    TagOptions,
    VerdictOptions,
    parse_options,
)
from reportgen.progress import announce
from reportgen.report import mistakes, notes, training, verdict
from reportgen.report.advice import Advice
from reportgen.report.checks import make_gate
from reportgen.report.section_findings import SectionFindings
from reportgen.report.worked_formulas import worked_formulas
from reportgen.results.base import as_count
from reportgen.results.decision import CheckResult, Decision, Rule
from reportgen.results.records import Figures, Model, ReadingChoice, Results, Verdict, passes_gate
from reportgen.tasks import task_to_measure
from reportgen.testset import Sample, TestSet

if TYPE_CHECKING:
    from reportgen.reading.formats.sources import Source
    from reportgen.report.operating_points import OperatingPoints


class ThresholdSetter(Struct, frozen=True):
    """The step between reading and analysis that sets the models' decision thresholds (cut-offs).

    It serves metrics at an operating point, such as recall@fpr:0.05, and tuning on validation files or folds. It is
    made before any file is read, so that a slip is refused at once. A plain run does not load what it imports.
    """

    spec: ComparisonSpec
    validation: list["Source"]
    reading: ReadingOptions

    @classmethod
    def from_spec(
        cls, spec: ComparisonSpec, test_sources: list["Source"], reading: ReadingOptions
    ) -> "ThresholdSetter":
        """Check the tuning options, and list the validation files that go with the test files."""
        from reportgen.evaluation.thresholds.tuning import TuningGoal
        from reportgen.reading.validation_set import validation_sources

        is_validated = TuningGoal.of(spec) and spec.has_validation
        sources = validation_sources(spec.options.tune_on, test_sources) if is_validated else []
        return cls(spec, sources, reading)

    def applied_to(self, test_set: TestSet) -> TestSet:
        """Read any validation files, and return the test set with each model at its operating point."""
        from reportgen.evaluation.thresholds.other_folds import tuned_on_other_folds
        from reportgen.evaluation.thresholds.tuning import TuningGoal, at_operating_point
        from reportgen.reading.formats.sources import needs_engine
        from reportgen.reading.validation_set import read_validation

        validation_samples: dict[str, Sample] = {}
        if self.validation:
            absent = self.spec.options.baseline if test_set.lacks_optional_model else None
            sources = self.validation
            if needs_engine(sources, None):
                from reportgen.reading.engines.read_frames import collect_each

                sources = collect_each(sources)
            validation_samples = read_validation(sources, test_set, self.reading, absent)
        for name, _ in self.reading.threshold:
            if name in validation_samples:
                raise InputError(f"{name} gets a cut-off from both --threshold and --tune-on. Keep one.")
        spec = self.spec.without_baseline() if test_set.lacks_optional_model else self.spec
        test_set = at_operating_point(test_set, spec, validation_samples, bool(self.reading.threshold))
        goal = TuningGoal.of(spec)
        return tuned_on_other_folds(test_set, spec, goal) if goal and not spec.has_validation else test_set


class _ComputedComparison(Struct, frozen=True):
    """All the numbers of a comparison, before the final decision and the wording."""

    evaluation: Evaluation
    figures: Figures
    inputs: DecisionInputs
    class_changes: ClassChanges
    operating_points: "OperatingPoints | None"


def analyse(test_set: TestSet, spec: ComparisonSpec, date: str) -> Results:
    """Evaluate and compare the models of a test set as the spec asks, and return the complete results."""
    if test_set.lacks_optional_model:
        spec = spec.without_baseline()
    spec = spec.with_baseline_among(test_set.model_names)
    task = task_to_measure(test_set)
    metrics = spec.metrics(task)
    if taken := [name for name in test_set.runs[0].facts if name in metrics]:
        raise InputError(f"--fact: {taken[0]} is a metric of this report. Give the fact another name.")
    cross_validation.check_folds(test_set.samples[0])
    slices = partition.cut_into_slices(test_set)
    computed = _compute(Evaluation(test_set, evaluate(task, test_set.samples, metrics), slices), spec)
    return _build_results(computed, recommend(computed.inputs), spec, date)


def _compute(evaluation: Evaluation, spec: ComparisonSpec) -> _ComputedComparison:
    """Compute all that follows from the measurements: pairwise tests, gate checks, slice comparisons and caveats."""
    measurements, task, baseline = evaluation.measurements, evaluation.measurements.task, spec.options.baseline
    metric = deciding_metric(spec.metric, measurements, evaluation.test_set.long_run_class_totals)
    worst_cases = WorstCases(evaluation.test_set, task, baseline)
    models, checks = _models_and_checks(evaluation, worst_cases, spec, metric.key)
    standing = Standing(
        metric,
        measurements.metrics,
        values_by_metric(list(models.values())),
        baseline,
        compare_pairs(measurements, metric.key, baseline),
        {check.model for check in checks if check.outcome != "passed"},
        report_inputs.identical_groups(measurements, models),
    )
    by_priority = list(dict.fromkeys([*standing.qualified[:1], *standing.names]))
    changes = class_changes(evaluation, baseline or standing.leader, by_priority, baseline is not None)
    operating_points = None
    if spec.sets_cut_offs:
        from reportgen.report.operating_points import OperatingPoints

        operating_points = OperatingPoints(measurements, spec, metric)
    design, grouping = measurements.cells.design, evaluation.test_set.grouping
    figures = Figures(
        format=task.format,
        task=task.name,
        rows=design.rows,
        classes=task.classes,
        class_totals=[as_count(total) for total in measurements.class_totals],
        positive=task.positive_name,
        paired=measurements.is_paired,
        weighted=design.weight is not None,
        groups=design.groups,
        cost=spec.options.cost,
        baseline=baseline,
        models=list(models.values()),
        comparisons=standing.comparisons,
        disagreements=disagreements(measurements),
        slices=compare_in_slices(evaluation, metric.key, standing.leader, baseline),
        cross_validation=measurements.cross_validation,
        default_group=grouping.column if grouping and grouping.is_default else None,
        groups_span_folds=evaluation.test_set.groups_span_folds,
        unsteady_training=training_variance.unsteady_training(measurements, metric.key),
        class_changes=changes.clear,
        cut_offs=operating_points.tables if operating_points else [],
        decision_curves=operating_points.decision_curves() if operating_points else None,
        facts=facts_in(evaluation.test_set.samples),
    )
    unproven = set(report_inputs.unproven_leads(standing, worst_cases))
    obstruction: Obstruction | None = "leave_one_out" if figures.is_leave_one_out else None
    qualifying_threshold = report_inputs.cut_off_to_qualify(standing, checks, evaluation)

    costs = Costs.of(figures.facts[0], figures.models) if figures.facts else None

    def inputs_of(figures: Figures) -> DecisionInputs:
        finder = CaveatFinder(figures, standing, checks)
        return DecisionInputs(
            standing,
            checks,
            {name: finder.caveats_of(name) for name in models},
            unproven,
            obstruction,
            qualifying_threshold,
            costs,
            models_within_margin(checks, metric.key),
        )

    # Subgroup analyses can afford only a few models, so they go to the one that would be advised without them.
    provisional = recommend(inputs_of(figures))
    subgroups = study_subgroups(
        evaluation, list(dict.fromkeys([provisional.model or provisional.subject, *by_priority])), baseline
    )
    grades = better_as_grades(evaluation, provisional.model or standing.leader)
    figures = replace(figures, gaps=subgroups.gaps, search=subgroups.search, better_as_grades=grades)
    return _ComputedComparison(evaluation, figures, inputs_of(figures), changes, operating_points)


def _models_and_checks(
    evaluation: Evaluation, worst_cases: WorstCases, spec: ComparisonSpec, deciding_key: str
) -> tuple[dict[str, Model], list[CheckResult]]:
    """Return each model's record and the gate's checks. Both draw on the test for classes that collapse."""
    measurements, baseline = evaluation.measurements, spec.options.baseline
    candidates, test = [name for name in measurements.models if name != baseline], None
    if baseline and measurements.models[baseline].predictions and not spec.prices_classes:
        test = CollapseTest(baseline, len(candidates), spec.classes_with_margins(measurements.task))
    collapses = {name: test.drops(evaluation, name) for name in candidates} if test else {}
    rules = spec.all_rules(deciding_key)
    if test and spec.options.fail_if_worse:
        rules = [*rules, Rule("no_collapse", measurements.task.class_key)]
    checks = Gate(baseline, spec.options.each, evaluation, worst_cases, test, collapses).check(rules)
    models = {
        name: replace(
            model,
            collapses=collapses.get(name, []),
            unanswered=as_count(worst_cases.unanswered(name)),
            facts=model_facts(evaluation.test_set.samples, name),
        )
        for name, model in model_records(measurements).items()
    }
    checks += fact_checks(spec.fact_rules, list(models.values()))
    return models, sorted(checks, key=lambda check: list(models).index(check.model))


def _build_results(computed: _ComputedComparison, decision: Decision, spec: ComparisonSpec, date: str) -> Results:
    """Build the stored results: the figures, with the verdict, notes, hints and findings in words."""
    figures, standing, operating_points = computed.figures, computed.inputs.standing, computed.operating_points
    test_set = computed.evaluation.test_set
    measurements = computed.evaluation.measurements
    slices = computed.evaluation.slices
    task, subject = measurements.task, measurements.models[decision.subject]
    gate = make_gate(decision.checks, figures, spec.skipped)
    worst_classes = confusion_matrices.worst_classes(
        figures.model(subject.name), measurements.class_totals, task.class_key
    )
    weakest_slice = weak_slice(task, subject, slices, test_set.samples) if slices else None
    findings = SectionFindings(
        computed.inputs, decision, figures, measurements, computed.class_changes, weakest_slice, operating_points
    )
    judged_keys = [standing.metric.key, *(rule.key for rule in spec.rules)]
    compared = [figures.model(name) for name in dict.fromkeys([subject.name, *standing.ranking])]
    return Results(
        **asdict(figures),
        title="Model comparison" if len(figures.models) > 1 else "Model evaluation",
        date=date,
        decision=decision,
        verdict=_verdict(computed, decision, spec, passes_gate(gate)),
        gate=gate,
        notes=[
            *test_set.notes,
            *notes.data_warnings(measurements, judged_keys, spec.shown),
            *(operating_points.notes() if operating_points else []),
        ],
        hints=[
            *verdict.decision_hints(decision, task),
            *test_set.hints,
            *notes.data_hints(measurements, figures.default_group),
            *(operating_points.hints() if operating_points else []),
        ],
        matrix_changes=confusion_matrices.matrix_changes_from(
            figures.model(figures.baseline or standing.leader), compared, figures.class_changes
        ),
        worst_classes=worst_classes,
        findings=findings.by_section(worst_classes),
        worked=worked_formulas(subject, measurements, figures.cost),
        reading=[
            *(
                operating_points.model_reading(model) if operating_points else ReadingChoice(*model.reading_choice())
                for model in test_set.model_accounts
            ),
            *(ReadingChoice(*choice) for choice in test_set.account),
        ],
        selection=test_set.selection,
        fingerprint=test_set.fingerprint,
        landmark=test_set.landmark,
        sketch=test_set.sketch,
    )


def _verdict(computed: _ComputedComparison, decision: Decision, spec: ComparisonSpec, is_gate_passed: bool) -> Verdict:
    """Word the verdict, which sets the model that the decision is about against its nearest distinct rival."""
    inputs, figures, standing = computed.inputs, computed.figures, computed.inputs.standing
    measurements = computed.evaluation.measurements
    close_call_among_equals = report_inputs.close_call(standing, measurements, [decision.model or "", *decision.equals])
    estimates = {model.name: model.metrics[standing.metric.key] for model in figures.models}
    runner_up = decision.pick and decision.pick.runner_up
    others = (standing.baseline, runner_up, *decision.equals, *standing.qualified, *standing.names)
    distinct = (name for name in others if name and not standing.are_identical(name, decision.subject))
    rival = next((name for name in distinct if name != decision.subject), None)
    training_sentences = training.subject_of_verdict(
        measurements, standing.metric.key, [decision.subject, *filter(None, [rival])]
    )
    return verdict.make_verdict(
        Advice(inputs, decision, close_call_among_equals, estimates, figures),
        report_inputs.close_call(standing, measurements, inputs.contenders),
        is_gate_passed,
        verdict.choose_key_metrics(standing, decision, measurements.task, spec.shown, len(figures.facts)),
        extra_sentences=[] if decision.reason == "identical" or not decision.model else list(training_sentences),
        mistakes=list(mistakes.first_screen_sentences(figures, decision.subject, rival)),
    )


def read_and_compare(sources: Any, options: dict[str, Any], paths: Iterable[Path], keeps_rows: bool) -> PendingOutput:
    """Make one attempt at a comparison: check the options and outputs, read the files, and analyse them."""
    from reportgen.reading.formats.sources import contents_by_model, list_sources, needs_engine
    from reportgen.reading.read import read
    from reportgen.renderers.formats import presenter

    reading, presentation = parse_options(ReadingOptions, options), parse_options(Presentation, options)
    spec = spec_with_facts(parse_options(VerdictOptions, options), reading.fact_names)
    present = presenter(presentation)
    date = current_time().date().isoformat()
    tag = _report_tag(parse_options(TagOptions, options).tag)
    reading = reading.with_each(spec.options.each)
    test_sources, mistakes_path = list_sources(sources, reading.truth), parse_options(ExportOptions, options).errors
    if mistakes_path:
        reading = dataclasses.replace(reading, errors_with=tuple(dict.fromkeys([*reading.by, *reading.errors_with])))
    elif reading.errors_with:
        raise InputError("--errors-with adds columns to the list of mistakes. Name a file for that with --errors.")
    setter = ThresholdSetter.from_spec(spec, test_sources, reading) if spec.sets_cut_offs else None
    all_sources = [*test_sources, *(setter.validation if setter else [])]
    inputs = (
        *saving.files_read(all_sources, reading.truth, options.get("class_names")),
        *presentation_files(presentation),
    )
    targets = saving.check_targets(paths, parse_options(ChartOptions, options).charts, inputs)
    if mistakes_path:
        outputs.check_writable(mistakes_path, [".csv"], inputs)
        outputs.check_distinct_files([*targets.files, mistakes_path])
        if targets.charts:
            outputs.check_folder(targets.charts, [mistakes_path])

    announce("Reading the files")
    validation = contents_by_model(setter.validation if setter else [])
    groups = ReadingOptions, VerdictOptions
    with Recorder("compare", contents_by_model(test_sources), options, groups, validation) as recorder:
        from_engines = None
        if needs_engine(test_sources, reading.truth):
            from reportgen.api.large_data import read_from_engines

            from_engines = read_from_engines(test_sources, reading, spec, lists_mistakes=bool(mistakes_path))
        test_set = from_engines.test_set if from_engines else read(test_sources, reading, spec.optional_model)
        if setter:
            test_set = setter.applied_to(test_set)
        if mistakes_path or reading.examples is not None:
            check_listable(test_set, "--errors" if mistakes_path else "--examples")
        announce("Comparing the models")
        results = replace(analyse(test_set, spec, date), tag=tag)
        results = replace(
            from_engines.checked(results, spec) if from_engines else results, provenance=recorder.provenance()
        )
    listed, exports = MistakeList.of(test_set, results, reading), {}
    if mistakes_path:
        exports[mistakes_path] = listed.to_csv()
    if reading.examples is not None:
        results = replace(results, examples=listed.examples())
    return PendingOutput(
        Report(present(results), presentation.templates, inputs), targets, exports, listed if keeps_rows else None
    )


def _report_tag(given: str | None) -> str | None:
    """Return the report's label in a trend: that of --tag, or else the commit that CI is testing."""
    from reportgen.delivery.events import current_commit
    from reportgen.results.overviews import MAX_LABEL_LENGTH

    tag = printable((current_commit(os.environ) or "") if given is None else given).strip()
    if len(tag) > MAX_LABEL_LENGTH:
        raise InputError(f"--tag: use at most {MAX_LABEL_LENGTH} characters.")
    return tag or None
