"""A verdict as the lines of a first screen."""

import itertools

from msgspec import Struct

from reportgen.formatting import counted
from reportgen.rendering.front import gate
from reportgen.rendering.front.plain import without_options
from reportgen.results.records import GATE_NOT_PASSED, Gate, Outline, Verdict


class Opening(Struct, frozen=True):
    headline: str
    advice: list[str]
    evidence: list[str]
    obstacles: list[str]
    details: list[str]
    mistakes: list[str]

    @property
    def lead(self) -> list[str]:
        """What follows the headline."""
        return self.advice + self.evidence

    def for_readers(self) -> "Opening":
        parts = self.advice, self.evidence, self.obstacles, self.details, self.mistakes
        return Opening(self.headline, *([without_options(line) for line in lines] for lines in parts))


def opening(verdict: Verdict, rules: Gate | None, names: list[str], finding: str = "") -> Opening:
    """`finding` states the mistakes, for a report that was saved without an outline."""
    outline, checks = verdict.outline or _guessed(verdict, finding), gate.checks_of(rules)
    placed = {GATE_NOT_PASSED, *outline.advice, *outline.evidence, *outline.obstacles, *outline.mistakes}
    details = [sentence for sentence in verdict.sentences if sentence not in placed]
    if rules and rules.passed and checks:
        met = f"is met ({counted(len(checks), 'check')})"
        skipped = f"Every requirement that could be checked {met}. Those that need a baseline were skipped."
        details.insert(0, skipped if rules.skipped else f"Every requirement {met}.")
    obstacles = [
        *gate.unmet(checks, names, verdict.choice or verdict.leader),
        *(line for line in outline.obstacles if line != GATE_NOT_PASSED),
    ]
    return Opening(verdict.headline, outline.advice, outline.evidence, obstacles, details, outline.mistakes)


def _guessed(verdict: Verdict, finding: str) -> Outline:
    advice = [sentence for sentence in verdict.sentences if sentence.startswith("If you must choose")]
    evidence = [sentence for sentence in verdict.sentences[:1] if sentence not in (*advice, GATE_NOT_PASSED)]
    evidence += itertools.takewhile(lambda sentence: sentence.startswith("It "), verdict.sentences[1:])
    return Outline(advice, evidence, mistakes=[finding] if finding else [])
