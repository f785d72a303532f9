"""Gaps between the slices of a column, against statsmodels and scipy."""

import email
import email.policy
import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import in_order, random_models
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

import reportgen
from reportgen.renderers.terminal import print_summary


def counts(**groups):
    """Each slice's true positives, misses, false alarms and true negatives."""
    cells = [(1, 1), (1, 0), (0, 1), (0, 0)]
    rows = [(name, *cell, n) for name, own in groups.items() for cell, n in zip(cells, own, strict=True)]
    return pd.DataFrame(rows, columns=["sex", "y_true", "y_pred", "n"])


def compared(frame, **options):
    return reportgen.compare({"m": frame}, by="sex", count="n", **options)


def clear(report):
    return {gap.rate: gap for gap in report.results.gaps if gap.sides}


UNEQUAL = counts(F=(140, 60, 20, 380), M=(194, 6, 20, 380))
SHARES = {
    "recall": lambda tp, fn, fp, tn: (tp, tp + fn),
    "false_positive_rate": lambda tp, fn, fp, tn: (fp, fp + tn),
    "precision": lambda tp, fn, fp, tn: (tp, tp + fp),
    "called_positive": lambda tp, fn, fp, tn: (tp + fp, tp + fn + fp + tn),
}


@pytest.mark.parametrize("seed", range(12))
def test_gaps_agree_with_newcombe_and_fisher(seed):
    rng = np.random.default_rng(seed)
    groups = {f"g{place}": rng.integers([40, 5, 5, 60], [90, 45, 45, 120]).tolist() for place in range(2 + seed % 3)}
    gaps, level = compared(counts(**groups)).results.gaps, 0.05 / 4 / (len(groups) * (len(groups) - 1) / 2)
    assert [gap.rate for gap in gaps] == list(SHARES)
    for gap in gaps:
        intervals, real = {}, []
        for pair in itertools.permutations(groups, 2):
            (a, n), (b, m) = (SHARES[gap.rate](*groups[name]) for name in reversed(pair))
            intervals[pair] = confint_proportions_2indep(a, n, b, m, method="newcomb", alpha=level)
            if intervals[pair][0] > 0 and stats.fisher_exact([[a, n - a], [b, m - b]], "greater").pvalue < level / 2:
                real.append(pair)
        if real:
            pair = max(real, key=lambda pair: intervals[pair][0])
            assert tuple(side.value for side in gap.sides) == pair
            assert (gap.low, gap.high) == pytest.approx(intervals[pair])
        else:
            assert gap.sides is None
            assert (gap.low, gap.high) == pytest.approx((0, max(high for _, high in intervals.values())))


def test_a_clear_gap_is_on_every_first_screen(capsys):
    compared(UNEQUAL).save("r.json")
    report = reportgen.load("r.json")
    words = report.verdict.outline.obstacles[0]
    assert in_order(words, "m", "recall", "sex", "F", "M", "70.0%", "97.0%")
    print_summary(report.results), report.save("r.html"), report.email(to="a@example.org", save="m.eml", no_pdf=True)
    mail = email.message_from_bytes(Path("m.eml").read_bytes(), policy=email.policy.default)
    assert words in capsys.readouterr().out and words in report.comment(dry_run=True).partition("<details>")[0]
    assert all(words in mail.get_body([kind]).get_content() for kind in ("plain", "html"))
    page = Path("r.html").read_text(encoding="utf-8")
    assert words in page and "F: 70.0%" in page and "No clear gap" in page


def test_more_columns_and_models_need_more_evidence():
    frame = counts(F=(160, 40, 20, 380), M=(180, 20, 20, 380))
    assert list(clear(compared(frame))) == ["recall"]
    copies = frame.assign(b=frame.sex, c=frame.sex)
    assert not clear(reportgen.compare(copies, by=["sex", "b", "c"], count="n"))
    assert not clear(reportgen.compare(dict.fromkeys("abc", frame), by="sex", count="n"))


def test_a_gap_that_the_truth_has_too_is_said_to():
    report = compared(counts(F=(90, 10, 90, 810), M=(450, 50, 50, 450)))
    assert {rate: gap.follows_truth for rate, gap in clear(report).items()} == {
        "precision": True,
        "called_positive": True,
    }
    assert "but so does the share of cases that really are positive" in report.results.findings["slices"]
    assert not report.decision.caveats
    assert "F: 18.0% (10.0% really are positive)" in report.comment(dry_run=True)
    assert compared(UNEQUAL).decision.caveats[0].other_rates == ["called_positive"]


def test_one_false_alarm_among_a_few_cases_is_no_gap():
    assert not clear(compared(counts(F=(5, 0, 1, 4), M=(5000, 0, 50, 4950))))


def test_a_rate_of_under_five_cases_is_not_given():
    rates = [gap.rate for gap in compared(counts(F=(0, 4, 0, 96), M=(500, 0, 0, 500))).results.gaps]
    assert rates == ["false_positive_rate", "called_positive"]


def test_groups_weights_and_one_odd_run_are_less_evidence():
    rows = UNEQUAL.loc[UNEQUAL.index.repeat(UNEQUAL.n)].drop(columns="n").reset_index(drop=True)

    def has_gap(frame, **options):
        return "recall" in clear(reportgen.compare(frame, by="sex", **options))

    assert has_gap(rows) and not has_gap(rows.assign(g=rows.index // 50), group="g")
    assert not has_gap(rows.assign(w=np.where(rows.index % 40, 1, 1000)), weight="w")
    rows["id"] = rows.index
    assert has_gap(pd.concat([rows.assign(run=run) for run in range(3)]))
    fair = rows.assign(y_pred=np.tile(rows.y_pred[600:], 2))
    assert not has_gap(pd.concat([rows.assign(run=0), fair.assign(run=1), fair.assign(run=2)]))


def test_many_classes_have_no_gaps():
    frame = random_models(0, classes=3, rows=200)["m0"].assign(sex=["F", "M"] * 100)
    assert "gaps" not in reportgen.compare(frame, by="sex").to_dict()


def test_the_slice_with_more_false_alarms_is_the_worse_one():
    (caveat,) = compared(counts(F=(190, 10, 80, 320), M=(190, 10, 20, 380))).decision.caveats
    assert (caveat.rate, caveat.worse, caveat.better) == ("false_positive_rate", ("F", 80 / 400), ("M", 20 / 400))
