"""The sentences which say that an engine grouped the rows, and what binning the scores can have changed."""

import math

from reportgen.evaluation.binning_bounds import Bounds
from reportgen.formatting import count, listing

SCORES_LEFT_OUT = (
    "The rows were too many to keep each class’s score, so there are no figures of scores, such as AUC. "
    "Those of the answers are exact."
)
LABELS_ARE_EXACT = "Figures of the answers are exact."
ONLY_TOP_CLASS = "Scores: only the highest of each row was noted."
PAIRING = (
    "Models are paired on coarser bins. Where two score nearly alike, that widens the range of their difference in a "
    "figure of scores."
)


def rounded_up(bound: float) -> str:
    """Return a bound with two significant digits, never below its value."""
    if not bound:
        return "0"
    decimals = max(1 - math.floor(math.log10(bound)), 0)
    return f"{math.ceil(bound * 10**decimals) / 10**decimals:.{decimals}f}".rstrip("0").rstrip(".")


def source(name: str, engine: str, cases: float) -> str:
    """Say where a model's rows came from."""
    return f"From {name} ({engine} frame, {count(cases)} rows)."


def grouping(engine: str, cases: float, rows: int) -> str:
    """Say how many rows the engine grouped."""
    return (
        f"{engine} grouped {count(cases)} rows into {count(rows)} with counts. Each was taken for an independent case."
    )


def binning(whole: Bounds, in_parts: Bounds | None, part: str, bins_per_logit: float) -> str:
    """Say what the bins can have changed: in all the cases, and in any one `part`, such as a slice.

    `bins_per_logit` is 0 where no score is a probability.
    """
    text = (
        f"{LABELS_ARE_EXACT} Scores were put into bins, which can move AUC by at most "
        f"{rounded_up(whole.auc)} and average precision by at most {rounded_up(whole.average_precision)}"
    )
    if in_parts:
        text += f" (in one {part}, {rounded_up(in_parts.auc)} and {rounded_up(in_parts.average_precision)})"
    if bins_per_logit:
        text += (
            f". With {bins_per_logit:,g} bins to a logit, log loss and the Brier score move by less than "
            f"{rounded_up(1 / bins_per_logit)}"
        )
    return f"{text}."


def at_targets(bound: float) -> str:
    """Say how far the bins can move a rate whose threshold is set by a target."""
    return (
        f"A cut-off for a target falls between two bins, which moves its recall or specificity by at most "
        f"{rounded_up(bound)}."
    )


def within_bounds(labels: list[str]) -> str:
    """Warn that a significant difference in these metrics is no larger than binning could have made it."""
    return f"A clear difference in {listing(labels)} is so small that putting the scores into bins could explain it."
