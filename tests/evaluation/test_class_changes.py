"""Classes that clearly moved against the baseline."""

import pytest
from helpers import side_by_side
from scipy import stats

COMMON = [(400, "cat", "cat", "cat"), (90, "cat", "dog", "cat"), (400, "dog", "dog", "dog"), (20, "eel", "eel", "eel")]


@pytest.mark.parametrize("lost", [6, 7, 8])
def test_a_class_regresses_when_mcnemars_test_survives_holms_correction(lost):
    results = side_by_side(*COMMON, (lost, "eel", "eel", "cat"), baseline="a")
    is_clear = stats.binomtest(0, lost).pvalue * 2 < 0.05  # the second of three steps
    assert results.verdict.winner == "b" and results.verdict.obstacles == ["regression"] * int(is_clear)
    assert [caveat.drops[0].where for caveat in results.decision.caveats] == ["eel"] * int(is_clear)
    assert [own.difference for own in results.class_changes] == pytest.approx(
        [-lost / (20 + lost), 90 / 490][not is_clear :]
    )


def test_without_a_baseline_no_class_is_tested():
    assert not side_by_side(*COMMON, (15, "eel", "eel", "cat")).class_changes
