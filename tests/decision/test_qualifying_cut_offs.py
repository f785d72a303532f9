"""Where no model qualifies, a cut-off that would get one there."""

import numpy as np
import pytest
from helpers import DIGITS, states
from scipy.special import expit
from sklearn.metrics import precision_score, recall_score

import reportgen

RULES = ["recall>=0.8", "precision>=0.6"]


def cautious(seed):
    """Two models that rank well, and say yes too seldom."""
    rng = np.random.default_rng(seed)
    truth = (rng.random(1500) < 0.3) * 1
    skills = {"big": 2.6, "small": 1.8}
    return {
        name: {"y_true": truth, "y_score": expit(skill * truth - 2.8 + rng.normal(size=1500))}
        for name, skill in skills.items()
    }


@pytest.mark.parametrize("seed", range(4))
def test_the_cut_off_gives_the_figures_that_are_stated(seed):
    tables = cautious(seed)
    report = reportgen.compare(tables, require=RULES)
    cut_off, table = report.decision.cut_off, tables["big"]
    assert (report.decision.action, cut_off.model) == ("none", "big")
    answers = table["y_score"] >= cut_off.threshold
    expected = {
        "recall": recall_score(table["y_true"], answers),
        "precision": precision_score(table["y_true"], answers),
    }
    assert cut_off.metrics == pytest.approx(expected) and states(report, cut_off.threshold, "big")
    again = reportgen.compare(tables, require=RULES, threshold={"big": cut_off.threshold}).decision
    assert (again.action, again.model) == ("take", "big")


@pytest.mark.parametrize("rules", [["recall>=0.99", "precision>=0.99"], ["recall>=0.8", "auc>=0.999"]])
def test_none_is_offered_where_no_cut_off_would_do(rules):
    decision = reportgen.compare(cautious(0), require=rules).decision
    assert decision.action == "none" and decision.cut_off is None


def test_several_classes_have_no_cut_off():
    assert reportgen.compare(DIGITS, require="recall>=0.999").decision.cut_off is None
