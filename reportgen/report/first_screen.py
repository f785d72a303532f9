"""The first screen: a saved verdict as the lines that page one, the comment, the mail and the terminal share."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from reportgen.formatting import counted
from reportgen.results.decision import Decision
from reportgen.results.records import Outline, Verdict

MAX_SENTENCES = MAX_CAVEATS = 3


class Opening(Struct, frozen=True):
    """The first screen: what to do, what stands in the way, and what the mistakes are."""

    headline: str
    advice: list[str]
    evidence: list[str]
    obstacles: list[str]  # the gravest few caveats, and a count of the rest
    further_caveats: list[str]  # that rest, and the details that have no room; they stand with the notes
    details: list[str]
    mistakes: list[str]
    hints: list[str]  # these name options of the command

    @property
    def lead(self) -> list[str]:
        """The sentences that follow the headline: the advice, then the evidence."""
        return self.advice + self.evidence

    def for_readers(self) -> "Opening":
        """Return a copy without the hints, for readers who never ran the command."""
        return replace(self, hints=[])


def make_opening(verdict: Verdict, hints: Sequence[str] = (), mistakes: str = "") -> Opening:
    """Lay out a verdict as a first screen, moving what does not fit to `further_caveats`.

    A verdict saved by 0.1.0 has no outline, and needs its `mistakes` from elsewhere.
    """
    outline = verdict.outline or Outline(evidence=verdict.sentences, mistakes=[mistakes] if mistakes else [])
    in_outline = {*outline.advice, *outline.evidence, *outline.obstacles, *outline.mistakes}
    details = [sentence for sentence in verdict.sentences if sentence not in in_outline]
    gravest, further = outline.obstacles[:MAX_CAVEATS], outline.obstacles[MAX_CAVEATS:]
    if further:
        gravest.append(f"{counted(len(further), 'lesser caveat')} {'follow' if further[1:] else 'follows'} below.")
    max_details = max(MAX_SENTENCES - len(outline.advice) - len(outline.evidence), 0)
    details, further = details[:max_details], [*further, *details[max_details:]]
    return Opening(
        verdict.headline, outline.advice, outline.evidence, gravest, further, details, outline.mistakes, list(hints)
    )


def verdict_tone(verdict: Verdict, decision: Decision | None) -> str:
    """Return the verdict's colour: `won` for a model to take, `hindered` where something is wrong, or `open`."""
    if decision is None:
        return "open" if not verdict.winner else "hindered" if verdict.obstacles else "won"
    if decision.action in ("none", "keep") or decision.regressions:
        return "hindered"
    if decision.action != "take" or decision.reason == "alone":
        return "open"
    return "hindered" if decision.caveats or "gate" in verdict.obstacles else "won"
