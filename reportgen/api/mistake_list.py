"""A comparison's rows, from which its file of mistakes, its data frame of mistakes and its examples are made."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from reportgen.evaluation.mistakes import Contrast, check_listable, mistake_columns
from reportgen.options import ReadingOptions
from reportgen.report.selection import subject_first
from reportgen.results.examples import Examples
from reportgen.results.records import Results
from reportgen.testset import TestSet

if TYPE_CHECKING:
    import pandas


class MistakeList(Struct, frozen=True):
    """A test set with its results. Nothing is computed until it is asked for, so a plain run pays nothing."""

    test_set: TestSet
    results: Results
    given_indexes: list[Any]  # of the series that options such as `examples` were given

    @classmethod
    def of(cls, test_set: TestSet, results: Results, reading: ReadingOptions) -> "MistakeList":
        """Keep the test set, without the columns to slice by."""
        samples = [replace(sample, attributes={}, searchable=None) for sample in test_set.samples]
        indexes = [given.values.index for given in reading.given_columns if hasattr(given.values, "iloc")]
        return cls(replace(test_set, samples=samples), results, indexes)

    @property
    def _contrast(self) -> Contrast:
        return Contrast.of(self.test_set, [model.name for model in subject_first(self.results)], self.results.baseline)

    def to_csv(self) -> bytes:
        """Return the content of the file of --errors."""
        from reportgen.renderers.exports.mistakes_csv import to_csv

        return to_csv(mistake_columns(self.test_set, self._contrast)[1])

    def to_frame(self, index_of: str | None) -> "pandas.DataFrame":
        """Return the same rows as a data frame, with the index of the user's data."""
        from reportgen.api.mistake_frame import mistake_frame

        check_listable(self.test_set, "mistakes()")
        return mistake_frame(self.test_set, self._contrast, index_of, self.given_indexes)

    def examples(self) -> Examples:
        """Return the few cases that the report quotes."""
        from reportgen.evaluation.examples import choose_examples

        return choose_examples(self.test_set, self._contrast)
