"""The sentences of the advice that weigh the first fact against the deciding metric."""

import math
from collections.abc import Iterator

from msgspec import Struct

from reportgen.decision.inputs import DecisionInputs
from reportgen.formatting import TIE_TOLERANCE, listing
from reportgen.report.facts import describe_saving, fact_subject
from reportgen.results import decision as kinds
from reportgen.results.decision import Caveat, Decision

MAX_NAMES = 4
MAX_SLIGHT_LOSS = 0.03  # in the metric; for one without an upper end, as a share of its value
SERIOUS_CAVEATS: dict[type[Caveat], str] = {
    kinds.NoSkill: "may only be guessing",
    kinds.ClassRegressed: "is clearly worse than {baseline} on some class",
    kinds.SetRegressed: "is clearly worse than {baseline} on some test set",
    kinds.SliceRegressed: "is clearly worse than {baseline} in some slice",
    kinds.FoundRegression: "is clearly worse than {baseline} in some slice",
    kinds.MissingAnswers: "leaves some cases unanswered",
    kinds.CollapsedRuns: "collapsed in some of its runs",
}


class FactAdvice(Struct, frozen=True):
    """Words what the advised model saves, and what that may cost on the deciding metric."""

    inputs: DecisionInputs
    decision: Decision
    name: str  # of the advised model
    hidden_gap: float | None  # the largest that is possible, where two models differ on no case

    def saving(self, name: str, rival: str, names_rival: bool = True, subject: str = "it") -> str:
        """Say how much lower one model's first fact is than another's."""
        costs = self.inputs.costs
        assert costs
        values = costs.values[name], costs.values[rival]
        return f"{subject} {describe_saving(costs.fact.name, *values, rival if names_rival else None)}"

    def _largest_loss(self, rival: str) -> float | None:
        """Return by how much the advised model may be worse than a rival, by the interval of their difference."""
        standing = self.inputs.standing
        pair = standing.between(self.name, rival)
        if not pair or pair.low is None or pair.high is None:
            return self.hidden_gap
        return min(-pair.low if standing.metric.higher_is_better else pair.high, standing.metric.span)

    @property
    def _rival(self) -> str:
        assert self.decision.pick
        return self.decision.pick.runner_up

    def _loses_little_to(self, rival: str) -> bool:
        """Return whether the possible loss against a rival is slight, or within the margin that was set."""
        standing, loss = self.inputs.standing, self._largest_loss(rival)
        scale = 1 if math.isfinite(standing.metric.span) else abs(standing.value(rival))
        is_allowed = rival == standing.baseline and self.name in self.inputs.within_margin
        is_slight = loss is not None and loss <= MAX_SLIGHT_LOSS * scale
        return is_allowed or is_slight or standing.are_identical(self.name, rival)

    @property
    def is_safe(self) -> bool:
        """Whether the advised model is within its margin, or can lose only a little to any of its equals."""
        return self.name in self.inputs.within_margin or all(map(self._loses_little_to, self.decision.equals))

    def reason(self) -> str:
        """Return a clause such as "it is 7 times as fast, and at most 0.8 points worse"."""
        standing, rival = self.inputs.standing, self._rival
        saving, loss = self.saving(self.name, rival, len(standing.names) > 2), self._largest_loss(rival)
        if loss is None or standing.are_identical(self.name, rival):
            return saving
        if loss <= TIE_TOLERANCE:
            return f"{saving}, and no worse"
        style = standing.metric.style
        step = 10 ** -(style.digits + 2 * style.percent)
        amount = style.amount(math.ceil(loss / step - 1e-9) * step)  # rounded up, or it would be no bound
        worse = "worse" if style.percent else f"worse on {standing.metric.name}"
        if self._loses_little_to(rival):
            return f"{saving}, and at most {amount} {worse}"
        return f"{saving}, but may be up to {amount} {worse}"

    def unused(self) -> Iterator[str]:
        """Say why the fact did not lead to a model that has less of it, or could not be weighed."""
        costs, standing, name = self.inputs.costs, self.inputs.standing, self.name
        assert costs
        level = [name, *self.decision.equals]
        if level[1:] and (lacking := [other for other in level if other not in costs.values]):
            yield f"No figure for {fact_subject(costs.fact.name)} was given for {listing(lacking, MAX_NAMES, 'or')}."
        other = next((other for other in standing.qualified if costs.is_lower(other, name)), None)
        if other and (why := self._why_passed_over(other)):
            yield f"{self.saving(other, name, subject=other)}, but {why}."

    def _why_passed_over(self, other: str) -> str:
        """Return a predicate that says why a model that costs less is not advised, or "" if it hardly costs less."""
        inputs, standing = self.inputs, self.inputs.standing
        is_behind = any(standing.beats(rival, other) for rival in standing.qualified)
        graver = inputs.serious_caveats(other) - inputs.serious_caveats(self.name)
        if graver and (not is_behind or other in inputs.within_margin):
            kind = next(type(caveat) for caveat in inputs.caveats[other] if type(caveat) in graver)
            return SERIOUS_CAVEATS[kind].format(baseline=standing.baseline)
        if is_behind:
            return f"is clearly behind on {standing.metric.name}"
        is_unproven = self.decision.reason == "beats_baseline" and not standing.beats(other, standing.baseline or "")
        return f"is not clearly better than {standing.baseline}" if is_unproven else ""
