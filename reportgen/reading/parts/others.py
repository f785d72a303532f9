"""Answers outside the classes, coded alike for every model."""

from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from reportgen.reading.labels.coding import MISSING, code_table
from reportgen.reading.parts.part import Answers
from reportgen.testset import Run

NO_ANSWER = "(no answer)"


class Others(Struct, frozen=True, dict=True):
    models: list[Answers]
    classes: int

    @cached_property
    def codes(self) -> dict[str, int]:
        """The codes that follow the classes. The last is for a missing answer that counts as wrong."""
        texts = [text for model in self.models for text in self._of(model)]
        return {text: code for code, text in enumerate(dict.fromkeys([*texts, NO_ANSWER]), self.classes)}

    def recoded(self, model: Answers, run: Run) -> Run:
        if run.labels is None or not (own := self._of(model)):
            return run
        table = code_table([*range(self.classes), *(self.codes[text] for text in own), MISSING])
        return replace(run, labels=table.take(run.labels))

    def _of(self, model: Answers) -> list[str]:
        if model.labels:
            return model.labels.others
        scored = len(model.scores.values) if model.scores and model.scores.is_per_class else 0
        return [f"(class {place + 1} outside the truth)" for place in range(scored - self.classes)]
