"""The sentences on the cases that a report quotes."""

from reportgen.formatting import clip_name, count, counted
from reportgen.results.examples import Examples


def finding(examples: Examples, has_runs: bool) -> str:
    """Say how many cases there are of each kind. A model with several runs is judged by most of them."""
    model, totals = clip_name(examples.model), [group.total for group in examples.groups]
    most = " A case counts as wrong if most of a model’s runs get it wrong." if has_runs else ""
    if examples.baseline is None:
        return f"{model} gets {counted(totals[0], 'case') if totals[0] else 'no case'} wrong.{most}"
    broken, fixed, both = (count(total) if total else "none" for total in totals)
    return (
        f"Of the cases that {clip_name(examples.baseline)} gets right, {model} breaks {broken}. Of those that it gets "
        f"wrong, {model} fixes {fixed}, and both are wrong on {both}.{most}"
    )


def legend(examples: Examples, shown: int, has_confidence: bool) -> str:
    """Say how the quoted cases were chosen, so that nobody takes them for a random sample."""
    surest = f", and in each from the answers that {clip_name(examples.model)} is surest of"
    chosen = "This case is" if shown == 1 else f"These {count(shown)} cases are"
    return (
        f"{chosen} no random sample, but taken from the commonest confusions{surest * examples.is_by_confidence}."
        + " A percentage is the probability that the model gave to its answer." * has_confidence
    )
