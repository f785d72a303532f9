"""The step between reading and analysis that sets cut-offs: for keys with a parameter, and from validation files."""

from msgspec import Struct

from reportgen.analysis.operating.answers import at_operating_point
from reportgen.analysis.operating.tuning import Goal
from reportgen.analysis.question import Question
from reportgen.errors import InputError
from reportgen.options import ReadingOptions
from reportgen.reading.formats.sources import Source
from reportgen.reading.validation import read_validation, validation_sources
from reportgen.testset import Sample, TestSet


class CutOffSetter(Struct, frozen=True):
    """Made before any file is read, so that a slip is refused at once."""

    question: Question
    validation: list[Source]
    reading: ReadingOptions

    @classmethod
    def of(cls, question: Question, tested: list[Source], reading: ReadingOptions) -> "CutOffSetter":
        sources = validation_sources(question.options.tune_on, tested) if Goal.of(question) else []
        return cls(question, sources, reading)

    def applied_to(self, test_set: TestSet) -> TestSet:
        rows: dict[str, Sample] = {}
        if self.validation:
            absent = self.question.options.baseline if test_set.lacks_optional else None
            rows = read_validation(self.validation, test_set, self.reading, absent)
        for name, _ in self.reading.threshold:
            if name in rows:
                raise InputError(f"{name} gets a cut-off from both --threshold and --tune-on. Keep one.")
        question = self.question.without_baseline() if test_set.lacks_optional else self.question
        return at_operating_point(test_set, question, rows, bool(self.reading.threshold))
