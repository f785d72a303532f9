"""The view of one report: which sections it has, and in what order."""

from functools import cached_property

from reportgen.report.blocks import Section
from reportgen.report.views import summary
from reportgen.report.views.report_context import ReportContext


class ReportView(ReportContext):
    """One report as blocks."""

    @cached_property
    def cut_off_tables(self) -> list[summary.CutOffTexts]:
        """The tables of thresholds as plain text, for users' templates."""
        return summary.cut_off_texts(self)

    def _summary(self) -> list[Section]:
        return summary.parts(self)

    def _sections(self) -> list[Section | None]:
        from reportgen.report.views import classes, glossary, matrices, metrics, scores, slices

        if self.is_text:
            return [matrices.matrices(self), metrics.all_metrics(self), slices.slices(self)]
        return [
            matrices.matrices(self),
            metrics.all_metrics(self),
            metrics.head_to_head(self),
            scores.curves(self),
            scores.calibration(self),
            scores.thresholds(self),
            classes.per_class(self),
            slices.slices(self),
            glossary.reading(self),
            glossary.glossary(self),
        ]
