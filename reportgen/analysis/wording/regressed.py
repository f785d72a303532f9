"""The slices in which a model fell behind the baseline."""

from collections.abc import Iterator

from reportgen.analysis.decide.verdict import Decision
from reportgen.formatting import counted, listing
from reportgen.results.records import Slice

MOST_MODELS, MOST_SLICES = 2, 3


def regressions(decision: Decision) -> Iterator[str]:
    metric, baseline, found = decision.metric, decision.doubts.baseline, decision.doubts.regressions
    if baseline is None:
        return

    def where(name: str, item: Slice) -> str:
        values = [item.estimate(model, metric.key).value for model in (name, baseline)]
        own, other = map(metric.style.telling_apart(values), values)
        return f"where {item.column} is {item.value} ({own} against {other})"

    for name, slices in list(found.items())[:MOST_MODELS]:
        places = [where(name, item) for item in slices[:MOST_SLICES]]
        if more := slices[MOST_SLICES:]:
            places.append(f"in {counted(len(more), 'more slice')}")
        yield f"{name} has clearly worse {metric.name} than {baseline} {listing(places)}."
    if others := list(found)[MOST_MODELS:]:
        yield f"In some slice, so {'has' if len(others) == 1 else 'have'} {listing(others, 4)}."
