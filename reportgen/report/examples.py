"""The sentences on the cases that a report quotes."""

from reportgen.formatting import clip_name, count, counted
from reportgen.results.examples import Examples


def finding(examples: Examples, has_runs: bool) -> str:
    """Say how many cases there are of each kind. A model with several runs is judged by most of them."""
    model = clip_name(examples.model)
    totals = [counted(group.total, "case") if group.total else "no case" for group in examples.groups]
    most = " A case counts as wrong if most of a model’s runs get it wrong." if has_runs else ""
    if examples.baseline is None:
        return f"{model} gets {totals[0]} wrong.{most}"
    broken, fixed, both = totals
    baseline = clip_name(examples.baseline)
    return f"{model} breaks {broken} that {baseline} gets right, and fixes {fixed}. Both are wrong on {both}.{most}"


def legend(examples: Examples, shown: int, has_confidence: bool) -> str:
    """Say how the quoted cases were chosen, so that nobody takes them for a random sample."""
    surest = f", with the most confident answers of {clip_name(examples.model)} first"
    chosen = "This case is" if shown == 1 else f"These {count(shown)} cases are"
    return (
        f"{chosen} not picked at random, but from the commonest confusions{surest * examples.is_by_confidence}."
        + " A percentage is the probability that the model gave to its answer." * has_confidence
    )
