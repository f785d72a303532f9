"""A suite's verdict and notes in plain sentences."""

import itertools
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from reportgen.charts.overviews.selection import clear_losses
from reportgen.charts.selection import metrics_of
from reportgen.formatting import TIE, listing
from reportgen.metrics.catalogue import Metric
from reportgen.results.overviews import Member, between
from reportgen.results.records import Comparison, Outline, SliceModel, Verdict

MOST_NAMES = 4
# What a set's own verdict holds against the model that leads there.
CAUTIONS = {
    "regression": "a slice or class clearly regressed",
    "cut_offs": "its lead comes from the cut-offs, and a rival's scores rank the cases better",
    "unreadable": "many answers are outside the classes",
    "order": "a rival is clearly better if the classes are ordered grades",
}


class Standing(Struct, frozen=True, dict=True):
    metric: Metric
    sets: list[Member]
    means: list[SliceModel]
    values: dict[str, float]  # best first
    unjudged: list[str]  # in every set, but without a value in some
    comparisons: list[Comparison]
    beyond: list[Comparison]

    @property
    def leader(self) -> str:
        return next(iter(self.values))

    @property
    def rivals(self) -> list[str]:
        return list(self.values)[1:]

    def beats(self, comparisons: list[Comparison], a: str, b: str) -> bool:
        found = between(comparisons, a, b)
        return bool(found and found.real and self.metric.is_gain(found.difference))

    @cached_property
    def close(self) -> list[str]:
        return [rival for rival in self.rivals if not self.beats(self.comparisons, self.leader, rival)]

    def cautioned(self, kind: str) -> list[str]:
        """The sets whose own verdict holds this against the leader."""
        verdicts = {member.name: member.report.verdict for member in self.sets}
        return [name for name, own in verdicts.items() if own.leader == self.leader and kind in own.obstacles]

    @cached_property
    def winner(self) -> str | None:
        is_open = self.close or self.unjudged or self.cautioned("left_out")
        return self.leader if self.rivals and not is_open else None

    @cached_property
    def losses(self) -> list[tuple[Member, Comparison]]:
        """The sets where the leader clearly loses, each with its widest gap there; the worst first."""
        found = []
        for member in self.sets:
            if lost := clear_losses(member, self.leader, self.metric):
                found.append((member, max(lost, key=lambda gap: abs(gap.difference))))
        return sorted(found, key=lambda pair: -abs(pair[1].difference))

    @cached_property
    def missing(self) -> dict[str, list[str]]:
        """For each model that some sets lack, those sets."""
        held = {member.name: [model.name for model in member.report.models] for member in self.sets}
        everyone = dict.fromkeys(itertools.chain(*held.values()))
        return {name: lacking for name in everyone if (lacking := [own for own in held if name not in held[own]])}

    @property
    def failed(self) -> list[str]:
        return [member.name for member in self.sets if member.report.gate and not member.report.gate.passed]

    @cached_property
    def is_unchanged(self) -> bool:
        """Whether no figure and no case tells any two of the models apart."""
        reports, names = [member.report for member in self.sets], self.values.keys()
        gaps = (item.difference for own in reports for item in own.comparisons if {item.a, item.b} <= names)
        swaps = (
            item.only_a + item.only_b for own in reports for item in own.disagreements if {item.a, item.b} <= names
        )
        return bool(self.rivals) and all(own.paired for own in reports) and not any(gaps) and not any(swaps)

    @property
    def largest_gap(self) -> float | None:
        close = {self.leader, *self.close}
        ends = [end for item in self.comparisons if {item.a, item.b} <= close for end in (item.low, item.high)]
        return max((min(abs(end), self.metric.span) for end in ends if end is not None), default=None)


def word_verdict(s: Standing) -> Verdict:
    obstacles = {"gate": s.failed, "loses_a_set": s.losses, "missing_models": s.missing}
    kinds = [*(kind for kind, found in obstacles.items() if found), *filter(s.cautioned, ["left_out", *CAUTIONS])]
    outline = Outline(evidence=list(_on_average(s)), obstacles=[*_losses(s), *_in_the_way(s)])
    sentences = [*outline.evidence, *_in_single_sets(s), *outline.obstacles, *_not_judged(s), *_beyond(s)]
    contenders, key = [s.leader, *s.close, *s.unjudged], s.metric.key
    return Verdict(
        key, s.leader, s.winner, contenders, None, _headline(s), sentences, [key], None, s.largest_gap, kinds, outline
    )


def _headline(s: Standing) -> str:
    if s.winner and s.losses:
        where = s.losses[0][0].name if len(s.losses) == 1 else f"{len(s.losses)} of the {len(s.sets)} sets"
        return f"{s.winner} is {'better' if len(s.rivals) == 1 else 'best'} on average, but loses on {where}."
    if s.winner:
        return f"{s.winner} is the {'better' if len(s.rivals) == 1 else 'best'} model on average."
    if s.is_unchanged and not s.unjudged:
        return "No change."
    if s.close:
        return "Too close to call on average."
    if s.rivals or s.unjudged or s.missing:
        return "No verdict."
    return f"{s.leader} averages {s.metric.style(s.values[s.leader])} on {s.metric.name}."


def _on_average(s: Standing) -> Iterator[str]:
    metric, opening = s.metric, f"On average over these {len(s.sets)} test sets,"
    if not s.rivals:
        mean = s.means[0].metrics[metric.key]
        style = metric.style.telling_apart([mean.low, mean.high])
        limits = f"{style(mean.low)} and {style(mean.high)}"
        yield f"{opening} the true {metric.name} of {s.leader} is likely between {limits}."
        return
    rival = (s.close or s.rivals)[0]
    own, other = s.values[s.leader], s.values[rival]
    if s.is_unchanged:
        yield f"On each of these {len(s.sets)} test sets, {listing(list(s.values), MOST_NAMES)} do exactly alike."
    elif abs(own - other) <= TIE:
        yield f"{opening} {s.leader} and {rival} are level on {metric.name} ({metric.style(own)})."
    else:
        doubt = "but that could be chance" if s.close else "and the gap is unlikely to be chance"
        if not s.close and (sets := s.cautioned("left_out")):
            doubt = f"but on {listing(sets, MOST_NAMES)} that may come from missing answers"
        subject = "it" if s.winner else s.leader
        yield f"{opening} {subject} is ahead on {metric.name} ({_against(metric, own, other, rival)}), {doubt}."
    if s.close and s.largest_gap and not s.is_unchanged:
        yield f"The true gap is likely at most {metric.style.amount(s.largest_gap)}."
    if s.close and (behind := [name for name in s.rivals if name not in s.close]):
        yield f"{listing(behind, MOST_NAMES)} {'is' if len(behind) == 1 else 'are'} clearly behind."


def _against(metric: Metric, own: float | None, other: float | None, rival: str) -> str:
    style = metric.style.telling_apart([own, other])
    return f"{style(own)} against {style(other)} for {rival}"


def _value(s: Standing, member: Member, name: str) -> float | None:
    return member.report.model(name).metrics[s.metric.key].value


def _in_single_sets(s: Standing) -> Iterator[str]:
    if not s.rivals and not s.losses:
        ranked = list(s.metric.best_first({member.name: _value(s, member, s.leader) for member in s.sets}).items())
        (best, top), (worst, bottom) = ranked[0], ranked[-1]
        if abs(top - bottom) > TIE:
            yield f"Its figures run from {s.metric.style(bottom)} on {worst} to {s.metric.style(top)} on {best}."
    if s.close:
        wins = [own.name for own in s.sets if all(s.beats(own.comparisons, s.leader, rival) for rival in s.close)]
        if wins:
            yield f"{s.leader} clearly wins on {listing(wins, MOST_NAMES)}."


def _losses(s: Standing) -> Iterator[str]:
    if s.losses:
        figures = [
            f"{member.name} ({_against(s.metric, _value(s, member, gap.a), _value(s, member, gap.b), gap.b)})"
            for member, gap in s.losses
        ]
        where = listing(figures if len(figures) <= MOST_NAMES else [member.name for member, _ in s.losses], 20)
        yield f"{'It' if s.winner else s.leader} clearly loses on {where}."


def _in_the_way(s: Standing) -> Iterator[str]:
    if s.failed:
        yield f"The gate did not pass on {listing(s.failed, MOST_NAMES)}."
    for kind, caution in CAUTIONS.items():
        if sets := s.cautioned(kind):
            yield f"For {s.leader} on {listing(sets, MOST_NAMES)}, {caution}."


def _not_judged(s: Standing) -> Iterator[str]:
    for name in s.unjudged[:MOST_NAMES]:
        estimates = {member.name: member.report.model(name).metrics[s.metric.key] for member in s.sets}
        where, reason = next((own, found.reason) for own, found in estimates.items() if found.value is None)
        yield f"{name} cannot be judged: it has no {s.metric.name} on {where}, because {reason}."
    if s.missing:
        gaps = [f"{name} is missing from {listing(sets, MOST_NAMES)}" for name, sets in s.missing.items()]
        more = f"; and so for {len(gaps) - MOST_NAMES} more" if len(gaps) > MOST_NAMES else ""
        yield f"Only models that are in every set are judged: {'; '.join(gaps[:MOST_NAMES])}{more}."


def _beyond(s: Standing) -> Iterator[str]:
    if not s.winner:
        return
    if not s.beyond:
        yield "These are too few sets to generalise to others."
    elif all(s.beats(s.beyond, s.leader, rival) for rival in s.rivals):
        yield "Its lead is steady enough to expect it, on average, on other sets like these."
    else:
        yield "The sets differ too much, or are too few, to expect that lead on other sets like these."


def notes(s: Standing) -> Iterator[str]:
    labels: dict[str, list[str]] = {}
    for member in s.sets:
        labels.setdefault(metrics_of(member.report)[s.metric.key].label, []).append(member.name)
    if len(labels) > 1:
        uses = "; ".join(f"{label} on {listing(sets, MOST_NAMES)}" for label, sets in labels.items())
        yield f"The average mixes kinds of task: {uses}."
    if s.metric.key == "cost" and len({member.report.cost for member in s.sets}) > 1:
        yield "The sets put different prices on mistakes, so those with the highest count for most."
    ungated = [member.name for member in s.sets if not member.report.gate]
    if 0 < len(ungated) < len(s.sets):
        yield f"No gate was applied to {listing(ungated, MOST_NAMES)}."
    said: dict[str, list[str]] = {}
    for member in s.sets:
        for note in member.report.notes:
            said.setdefault(note, []).append(member.name)
    for note, sets in itertools.islice(said.items(), MOST_NAMES):
        yield f"{'Every set' if len(sets) == len(s.sets) else listing(sets, MOST_NAMES)}: {note}"
    if len(said) > MOST_NAMES:
        yield "More notes stand with each set."
