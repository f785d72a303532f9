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
        return summary.summary_parts(self)

    def _examples(self) -> Section | None:
        if self.results.examples is None or self.is_within_overview:
            return None
        from reportgen.report.views.examples import examples_section

        return examples_section(self, self.results.examples)

    def _sections(self) -> list[Section | None]:
        from reportgen.report.views import classes, glossary, matrices, metrics, scores, slices

        if self.is_text:
            return [
                self._examples(),
                matrices.matrices_section(self),
                metrics.all_metrics_section(self),
                slices.slices_section(self),
            ]
        return [
            self._examples(),
            matrices.matrices_section(self),
            metrics.all_metrics_section(self),
            metrics.head_to_head_section(self),
            scores.curves_section(self),
            scores.calibration_section(self),
            scores.thresholds_section(self),
            classes.per_class_section(self),
            slices.slices_section(self),
            glossary.reading_section(self),
            glossary.glossary_section(self),
        ]
