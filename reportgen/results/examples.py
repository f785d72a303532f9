"""The records of the few cases that a report quotes on request. They are the only rows that a report can hold."""

from typing import Annotated, Literal

from msgspec import Meta

from reportgen.results.base import Record, Share

MAX_EXAMPLES = 50
MAX_QUOTE_LENGTH = 300

Quote = Annotated[str, Meta(max_length=MAX_QUOTE_LENGTH)]
ExampleKind = Literal["broken", "fixed", "both wrong", "wrong"]  # the last where there is no baseline


class Prediction(Record, frozen=True):
    """One model's predicted label for a case, and the probability that it gave to that label."""

    label: Quote | None  # None where it gave no answer
    confidence: Share | None = None


class Example(Record, frozen=True):
    """One case: the start of its text, its actual label, and the predictions."""

    text: Quote
    actual: Quote
    prediction: Prediction
    baseline_prediction: Prediction | None = None


class ExampleGroup(Record, frozen=True):
    """The examples of one kind, in the order in which to show them, and the number of cases of that kind."""

    kind: ExampleKind
    total: Annotated[float, Meta(ge=0)]
    cases: Annotated[list[Example], Meta(max_length=MAX_EXAMPLES)]


class Examples(Record, frozen=True):
    """The quoted cases of one model, set against the baseline if there is one."""

    column: Quote
    model: str
    baseline: str | None
    groups: Annotated[list[ExampleGroup], Meta(min_length=1, max_length=3)]
    is_by_confidence: bool = False  # within a confusion; otherwise the cases come in the order of the rows

    def fits(self, models: set[str], baseline: str | None) -> bool:
        """Return whether these can be the examples of a report with such models and such a baseline."""
        kinds = ["broken", "fixed", "both wrong"] if self.baseline else ["wrong"]
        cases = [case for group in self.groups for case in group.cases]
        return (
            self.model in models - {self.baseline}
            and self.baseline in (None, baseline)
            and [group.kind for group in self.groups] == kinds
            and all(len(group.cases) <= group.total for group in self.groups)
            and len(cases) <= MAX_EXAMPLES
            and all((case.baseline_prediction is None) == (self.baseline is None) for case in cases)
        )


def shortened(text: str, limit: int = MAX_QUOTE_LENGTH) -> str:
    """Return the text within `limit` characters: cut between words if it can be, and then ended with an ellipsis."""
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit * 4 // 5, limit)
    return f"{text[: space if space > 0 else limit - 1]}…"
