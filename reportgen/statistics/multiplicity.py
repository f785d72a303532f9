"""The two claims on the deciding metric that need a lighter adjustment than Holm's method over all pairs."""

from msgspec.structs import replace

from reportgen.results.records import SIGNIFICANCE, Comparison
from reportgen.statistics.differences import holm


def with_planned_claims(pairs: list[Comparison], leader: str, baseline: str | None) -> list[Comparison]:
    """Return the pairs on the deciding metric, with the winner's claim and those against the baseline recorded.

    The leader wins if it beats each rival at an unadjusted 5%. That is rank verification: a two-sided test already
    pays for picking the leader after looking. A claim against the baseline allows for the number of candidates.
    """
    has_winner = all(pair.p < SIGNIFICANCE for pair in pairs if leader in (pair.a, pair.b))
    with_baseline = [pair for pair in pairs if baseline in (pair.a, pair.b)]
    adjusted = dict(zip(with_baseline, holm([pair.p for pair in with_baseline]), strict=True))
    return [
        replace(pair, rank_verified=has_winner and leader in (pair.a, pair.b), p_against_baseline=adjusted.get(pair))
        for pair in pairs
    ]
