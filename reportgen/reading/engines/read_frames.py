"""Reads sources among which are lazy frames: the small ones in full, and a large one as a table of counts."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

from msgspec import Struct
from msgspec.structs import replace

from reportgen.errors import InputError
from reportgen.options import ReadingOptions
from reportgen.reading import explanation
from reportgen.reading.engines.frames import COUNT, EngineFrame
from reportgen.reading.engines.grouping import GroupedTable, group_rows
from reportgen.reading.engines.layout import SIDE_BY_SIDE, Layout, infer_layout
from reportgen.reading.engines.selection import select_rows
from reportgen.reading.formats.large_sources import engine_of
from reportgen.reading.formats.sources import Source, origin_of
from reportgen.reading.read import read
from reportgen.reading.tables.table import Origin
from reportgen.results.records import Selection
from reportgen.testset import Sample, TestSet

NO_CLASS_SCORES = "scores for three or more classes are not kept when rows are grouped"


class CollectedSources(Struct, frozen=True):
    """The sources with each small frame collected, and the one frame that is too large for that, if there is one."""

    sources: list[Source]
    options: ReadingOptions
    large: EngineFrame | None = None
    selection: Selection | None = None  # where the engine has applied --where, which the options then lack

    def with_selection(self, test_set: TestSet) -> TestSet:
        """Return the test set with the record and the account of any rows that the engine selected."""
        if self.selection is None:
            return test_set
        lines = explanation.filter_lines([], dataclasses.replace(self.options, where=tuple(self.selection.conditions)))
        return replace(test_set, selection=self.selection, account=[*test_set.account, *lines])


def collect_frames(sources: list[Source], options: ReadingOptions) -> CollectedSources:
    """Collect the frames that are small enough, and refuse a large one that is not the only source."""
    if options.truth is not None or len(sources) > 1 or len(sources[0].contents) > 1:
        truth = _collected(options.truth, origin_of(options.truth, "truth"))
        return CollectedSources(collect_each(sources), dataclasses.replace(options, truth=truth))
    frame, selection = EngineFrame.of(sources[0].contents[0], sources[0].origins[0]), None
    table = frame.collect_if_small()
    if table is None and options.where and not options.given_columns:
        frame, selection = select_rows(frame, options)
        table, options = frame.collect_if_small(), dataclasses.replace(options, where=())
    if table is None:
        return CollectedSources(sources, options, frame, selection)
    return CollectedSources([Source(sources[0].model, [table])], options, None, selection)


def collect_each(sources: list[Source]) -> list[Source]:
    """Return the sources with every frame collected, refusing one that is too large."""
    return [Source(source.model, [*map(_collected, source.contents, source.origins)]) for source in sources]


def _collected(content: Any, origin: Origin) -> Any:
    if not engine_of(content):
        return content
    frame = EngineFrame.of(content, origin)
    if (table := frame.collect_if_small()) is None:
        raise frame.refusal(
            f"to match them with another source's needs single rows. Join the sources in the engine. {SIDE_BY_SIDE}"
        )
    return table


def read_grouped(collected: CollectedSources, thresholds: Sequence[float]) -> tuple[TestSet, GroupedTable]:
    """Have the engine group the large frame, and read the result as any table of counts.

    Labels are exact at the `thresholds`, as they are at those of the options.
    """
    frame, options = collected.large, collected.options
    assert frame is not None
    layout = infer_layout(frame, options)
    grouped = group_rows(frame, layout, [*thresholds, *(value for _, value in options.threshold)])
    counted = dataclasses.replace(options, actual=layout.roles.actual, count=COUNT, id=None, no_id=True)
    try:
        test_set = read([Source(collected.sources[0].model, [grouped.table])], counted)
    except InputError as error:
        remark = f"(Rows here are the groups that {frame.engine} made of the frame's rows.)"
        raise error.with_remark(remark) from None
    refusal = frame.refusal("a list of mistakes needs single rows. Select them in the engine.")
    samples = [replace(_without_stand_ins(s, layout), identify=partial(_refuse, refusal)) for s in test_set.samples]
    logs = [replace(log, sample=_without_stand_ins(log.sample, layout)) for log in test_set.logs]
    account = [line for line in test_set.account if line[2] != "--count"]
    # The order of the groups says nothing of which test set this is.
    return replace(test_set, samples=samples, logs=logs, account=account, landmark=None), grouped


def _without_stand_ins(sample: Sample, layout: Layout) -> Sample:
    """Return the sample without the scores that only stood in for a multiclass model's labels."""
    if not layout.ranked:
        return sample
    runs = [
        run if run.scores is None else replace(run, scores=None, is_probability=False, no_scores_reason=NO_CLASS_SCORES)
        for run in sample.runs
    ]
    whole = sample.all_rows and replace(sample.all_rows, sample=_without_stand_ins(sample.all_rows.sample, layout))
    return replace(sample, runs=runs, all_rows=whole)


def _refuse(refusal: InputError, _: object) -> NoReturn:
    raise refusal
