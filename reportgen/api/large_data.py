"""Reading from a query engine: which questions its grouped rows can answer, and how closely.

This is imported only where a source is a lazy frame.
"""

import itertools
from collections.abc import Iterator

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from reportgen.arrays import Codes, rows_by_code
from reportgen.evaluation.binning_bounds import BinnedRanking, Bounds
from reportgen.evaluation.comparison_spec import ComparisonSpec
from reportgen.evaluation.slices import partition
from reportgen.metrics.keys import has_parameter
from reportgen.options import ReadingOptions, VerdictOptions
from reportgen.options.parsers import parse_number
from reportgen.reading.engines.frames import EngineFrame
from reportgen.reading.engines.grouping import GroupedTable
from reportgen.reading.engines.read_frames import NO_CLASS_SCORES, CollectedSources, collect_frames, read_grouped
from reportgen.reading.formats.sources import Source
from reportgen.reading.read import explain, read
from reportgen.report import grouped_rows
from reportgen.results.records import NO_ESTIMATE, Results
from reportgen.tasks import metrics_of
from reportgen.testset import ModelAccount, TestSet

MAX_BOUND = 0.002  # on AUC and on average precision, over all the cases
PERIODS = dict(zip(("day", "week", "month"), partition.PERIODS, strict=False))
# The keys whose threshold a rate of one class sets. Precision does not fall steadily, so its keys have no such bound.
AT_A_RATE = ("recall@fpr:", "specificity@recall:")
NET_BENEFIT = "net_benefit@"


class EngineReading(Struct, frozen=True):
    """A test set from lazy frames, with the bounds on each model's figures if its scores were binned."""

    test_set: TestSet
    large: EngineFrame | None = None
    bounds: dict[str, Bounds] = field(default_factory=dict)
    summary: str = ""  # of the grouping, in words

    def checked(self, results: Results, spec: ComparisonSpec) -> Results:
        """Refuse a verdict that binning could have made, and note any other clear difference that it could explain."""
        self._refuse_close_limits(results, spec)
        keys = {
            item.metric: None
            for item in results.comparisons
            if item.is_significant
            and abs(item.difference) < self._bound(item.a, item.metric) + self._bound(item.b, item.metric)
        }
        if self.large and results.verdict.metric in keys:
            raise self.large.refusal(
                f"two models differ in {results.verdict.metric} by less than binning their scores could move it. "
                "Decide by another --metric."
            )
        if not keys:
            return results
        note = grouped_rows.within_bounds([metrics_of(results)[key].label for key in keys])
        return replace(results, notes=[*results.notes, note])

    def _refuse_close_limits(self, results: Results, spec: ComparisonSpec) -> None:
        """Refuse a limit of --require that is so near a figure that binning could decide it."""
        judged = (model for model in results.models if model.name != results.baseline)
        for model, rule in itertools.product(judged, (rule for rule in spec.rules if rule.kind == "require")):
            value = model.metrics.get(rule.key, NO_ESTIMATE).value
            if self.large and value is not None and abs(value - rule.limit) < self._bound(model.name, rule.key):
                raise self.large.refusal(
                    f"the {rule.key} of {model.name} is nearer the limit of --require than binning its scores could "
                    "move it, so the gate cannot be decided."
                )

    def _bound(self, model: str, key: str) -> float:
        bounds = self.bounds.get(model, Bounds())
        by_key = {"auc": bounds.auc, "average_precision": bounds.average_precision}
        return bounds.rate if key.startswith(AT_A_RATE) else by_key.get(key, 0.0)


def read_from_engines(
    sources: list[Source], options: ReadingOptions, spec: ComparisonSpec, every: str = "", lists_mistakes: bool = False
) -> EngineReading:
    """Read sources among which are lazy frames. `every` is the length of a period, where they are a log."""
    collected = collect_frames(sources, options)
    if (frame := collected.large) is None:
        return EngineReading(collected.with_selection(read(collected.sources, collected.options, spec.optional_model)))
    if lists_mistakes:
        raise frame.refusal("--errors needs single rows. Select the mistakes in the engine.")
    return _read_large(collected, frame, spec, every)


def explain_frames(sources: list[Source], options: ReadingOptions) -> list[tuple[str, str, str]]:
    """Return how sources among which are lazy frames would be read. A large one is grouped to find out."""
    collected = collect_frames(sources, options)
    if collected.large is None:
        return explain(collected.sources, collected.options)
    test_set = _read_large(collected, collected.large, ComparisonSpec.of(VerdictOptions()), "").test_set
    models = (account.reading_choice() for account in test_set.model_accounts)
    return [*models, *test_set.account, *(("Note", note, "") for note in test_set.notes)]


def _read_large(collected: CollectedSources, frame: EngineFrame, spec: ComparisonSpec, every: str) -> EngineReading:
    """Read the grouped rows of a frame, bound what binning can have changed, and refuse if that is much."""
    test_set, grouped = read_grouped(collected, list(_stated_thresholds(frame, spec)))
    whole, in_parts = _bounds(frame, test_set, grouped, every)
    widest = Bounds.widest(whole.values())
    if max(widest.auc, widest.average_precision) > MAX_BOUND:
        raise frame.refusal(
            f"binning the scores could move AUC by {grouped_rows.rounded_up(widest.auc)} and average precision by "
            f"{grouped_rows.rounded_up(widest.average_precision)}, where {MAX_BOUND} is the limit. Fewer slices, days "
            "or models leave room for finer bins. Or use the predicted labels alone, with --no-scores."
        )
    sentences = [grouped_rows.grouping(frame.engine, grouped.cases, len(grouped.table))]
    if any(run.no_scores_reason == NO_CLASS_SCORES for run in test_set.runs):
        test_set = replace(test_set, notes=[*test_set.notes, grouped_rows.SCORES_LEFT_OUT])
    else:
        sentences += _binning_sentences(test_set, grouped, widest, in_parts, every, spec)
    summary = " ".join(sentences)
    accounts = [_account(item, frame, grouped, test_set) for item in test_set.model_accounts]
    test_set = replace(test_set, account=[*test_set.account, ("Grouping", summary, "")], model_accounts=accounts)
    return EngineReading(collected.with_selection(test_set), frame, whole, summary)


def _stated_thresholds(frame: EngineFrame, spec: ComparisonSpec) -> Iterator[float]:
    """Yield the thresholds that the metrics' keys state, and refuse those that only single scores can set."""
    if spec.has_validation or spec.options.tune_for:
        raise frame.refusal(
            "--tune-on and --tune-for need single scores. Tune on a sample, and give the result to --threshold."
        )
    for option, key in spec.requested_keys:
        if key.startswith(NET_BENEFIT):
            yield parse_number(key.removeprefix(NET_BENEFIT))
        elif has_parameter(key) and not (key.startswith(AT_A_RATE) or "@prevalence:" in key):
            raise frame.refusal(f"{option} {key} needs single scores. Ask for recall@fpr, or give --threshold.")


def _bounds(
    frame: EngineFrame, test_set: TestSet, grouped: GroupedTable, every: str
) -> tuple[dict[str, Bounds], Bounds | None]:
    """Return each model's bounds over all the cases, and the widest in any one period or else slice."""
    if test_set.positive is None or grouped.is_lossless:
        return {}, None
    sample = test_set.logs[0].sample if every else test_set.samples[0]
    parts, whole, in_parts = _parts(test_set, every), {}, []
    for run in (run for run in sample.runs if run.scores is not None):
        if (ranking := BinnedRanking.of(run, grouped.bins)) is None:
            raise frame.refusal(
                f"the scores of {run.name} would have to be converted row by row, as percentages, logarithms and "
                "confidences are. Make one column of the positive class's probability, and name that class with "
                "--positive."
            )
        whole[run.name] = ranking.bounds(sample, test_set.positive, np.arange(len(sample.actual)))
        in_parts += [ranking.bounds(sample, test_set.positive, rows) for rows in parts]
    return whole, Bounds.widest(in_parts) if parts else None


def _parts(test_set: TestSet, every: str) -> list[Codes]:
    """Return the rows of each period of a log, or else of each slice."""
    if not every:
        return [part.rows[0] for part in partition.shown_slices(partition.cut_into_slices(test_set))]
    log = test_set.logs[0]
    starts, places = np.unique(PERIODS[every].starts(log.days), return_inverse=True)
    return list(rows_by_code(places[log.day_codes], len(starts)))


def _binning_sentences(
    test_set: TestSet, grouped: GroupedTable, whole: Bounds, in_parts: Bounds | None, every: str, spec: ComparisonSpec
) -> Iterator[str]:
    """Yield what the account says of the bins."""
    scored = [run for run in test_set.runs if run.scores is not None]
    if grouped.is_lossless or not scored:
        yield grouped_rows.LABELS_ARE_EXACT
    else:
        has_probabilities = any(run.is_probability for run in scored)
        yield grouped_rows.binning(whole, in_parts, every or "slice", grouped.bins_per_logit * has_probabilities)
        if any(key.startswith(AT_A_RATE) for _, key in spec.requested_keys):
            yield grouped_rows.at_targets(max(whole.rate, in_parts.rate if in_parts else 0))
    if len(scored) > 1:
        yield grouped_rows.PAIRING


def _account(account: ModelAccount, frame: EngineFrame, grouped: GroupedTable, test_set: TestSet) -> ModelAccount:
    """Return a model's account with the frame as its source, and not the table of counts."""
    is_unscored = any(run.name == account.name and run.no_scores_reason == NO_CLASS_SCORES for run in test_set.runs)
    source = grouped_rows.source(frame.origin.name, frame.engine, grouped.cases)
    return replace(account, source=source, scores=grouped_rows.ONLY_TOP_CLASS if is_unscored else account.scores)
