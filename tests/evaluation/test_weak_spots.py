"""A weak class, a weak slice or a miscalibration is named only after a test."""

import numpy as np
import pytest
from helpers import compare_text

import reportgen


def on_slices(errors, sites=5, size=100, **options):
    """The first site makes these errors, and each of the others ten."""
    rng, sizes, wrong = np.random.default_rng(0), [size] + [100] * (sites - 1), [errors] + [10] * (sites - 1)
    site, row = np.repeat(range(sites), sizes), np.concatenate([np.arange(own) for own in sizes])
    truth = rng.integers(0, 2, len(row))
    table = {
        "site": site,
        "ward": 2 * site + row // 50,
        "y_true": truth,
        "y_pred": truth ^ (row < np.take(wrong, site)),
    }
    return reportgen.compare({"m": table}, by="site", **options).results.findings["slices"]


def test_a_slice_is_weakest_only_by_more_than_chance():
    assert on_slices(21).startswith(
        "m is weakest where site is 0: it gets 21.0% of those cases wrong, against 10.0% of the rest. No gap"
    )
    assert on_slices(14).startswith("In no slice does m make clearly more mistakes than in the rest.")


def test_more_slices_need_more_evidence_and_tiny_ones_are_not_named():
    assert "weakest" not in on_slices(21, sites=60) and "weakest" not in on_slices(15, size=29)


def test_the_rows_of_a_group_are_not_independent_evidence():
    assert "weakest" in on_slices(40) and "weakest" not in on_slices(40, group="ward")


@pytest.mark.parametrize(("bad_runs", "is_named"), [(1, False), (3, True)])
def test_a_weak_slice_must_show_in_every_run(bad_runs, is_named):
    row, run = np.tile(np.arange(400), 3), np.repeat(range(3), 400)
    is_wrong = (row % 11 == 0) | ((row < 60) & (run < bad_runs))
    table = {"id": row, "run": run, "site": row // 100, "y_true": row % 2, "y_pred": (row + is_wrong) % 2}
    assert ("is weakest" in reportgen.compare(table, by="site").results.findings["slices"]) == is_named


@pytest.mark.parametrize(("errors", "words"), [(13, "No class is clearly harder"), (30, "“c” is clearly harder")])
def test_a_class_is_hard_only_by_more_than_chance(errors, words):
    text = f"actual,predicted,n\na,a,90\na,b,10\nb,b,90\nb,c,10\nc,c,{100 - errors}\nc,a,{errors}\n"
    assert compare_text(text, count="n").findings["classes"].startswith(words)


@pytest.mark.parametrize(("hits", "words"), [(76, "are not clearly off"), (60, "are clearly off, and mostly too high")])
def test_probabilities_are_off_only_by_more_than_chance(hits, words):
    text = f"actual,proba,n\n1,.8,{hits}\n0,.8,{100 - hits}\n1,.2,20\n0,.2,80\n"
    sentence = compare_text(text, count="n").findings["calibration"]
    assert words in sentence and "chance alone gives about 3.2" in sentence
