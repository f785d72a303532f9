"""Every way of putting rows in order gives the ranking that a plain sort does."""

import numpy as np
import pytest
from helpers import assert_alike, random_models
from sklearn import metrics

import reportgen
from reportgen import arrays
from reportgen.metrics import curves
from reportgen.metrics import ranking as ordering
from reportgen.metrics.ranking import build_ranking
from reportgen.statistics.sampling_design import SamplingDesign

ROWS = 40_000


def drawn(seed, digits, share, weighted):
    rng = np.random.default_rng(seed)
    is_positive = rng.random(ROWS) < share
    scores = (rng.normal(size=ROWS) + 4 * is_positive).round(digits)
    return scores, is_positive, SamplingDesign(ROWS, weight=rng.lognormal(0, 1, ROWS) if weighted else None)


def assert_same_ranking(items, scores, is_positive, design):
    ranking, _ = build_ranking(items, design)
    plain, _ = build_ranking(ordering._sorted(scores, is_positive, design.mass), design)
    assert np.array_equal(ranking.cell, plain.cell)
    assert np.allclose([ranking.pos, ranking.neg], [plain.pos, plain.neg], rtol=1e-9)
    assert ranking.auc == pytest.approx(metrics.roc_auc_score(is_positive, scores, sample_weight=design.weight))
    wanted = metrics.average_precision_score(is_positive, scores, sample_weight=design.weight)
    assert ranking.average_precision == pytest.approx(wanted)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("digits", [0, 1, 3])
def test_rounded_scores_are_counted(digits, weighted):
    scores, is_positive, design = drawn(digits, digits, 0.3, weighted)
    assert len(ordering.order_by_score(scores, is_positive, design.mass).scores) < ROWS / 3
    assert_same_ranking(ordering.order_by_score(scores, is_positive, design.mass), scores, is_positive, design)
    levels = np.array([-9, -0.5, 0, 1.234, 4, 99])
    found = curves.counts_at(*build_ranking(ordering.order_by_score(scores, is_positive, design.mass), design), levels)
    mass = np.ones(ROWS) if design.mass is None else design.mass
    assert found.fp == pytest.approx([mass[(scores >= level) & ~is_positive].sum() for level in levels])


@pytest.mark.parametrize("odd", [0.12 + 1e-15, 1e300, -1e30])
def test_one_late_score_that_is_not_rounded_alike_is_ranked_exactly(odd):
    scores, is_positive, design = drawn(0, 2, 0.3, False)
    scores[-1] = odd
    assert_same_ranking(ordering.order_by_score(scores, is_positive, None), scores, is_positive, design)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("digits", [1, 12])
def test_rows_below_the_lowest_positive_need_no_sort(digits, weighted):
    scores, is_positive, design = drawn(1, digits, 0.001, weighted)
    items = ordering.order_from_lowest_positive(scores, is_positive, design.mass)
    assert len(items.scores) < ROWS / 2
    assert_same_ranking(items, scores, is_positive, design)


def test_more_levels_than_a_block_give_the_same_drops_and_best_cut_offs(monkeypatch):
    frames = random_models(0, rows=300, digits=4)
    whole = reportgen.compare(frames).to_dict()
    monkeypatch.setattr(arrays, "BLOCK", 16)
    assert_alike(reportgen.compare(frames).to_dict(), whole)
