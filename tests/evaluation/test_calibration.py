"""Whether stated probabilities come true."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_alike, random_models
from msgspec.structs import replace
from sklearn import calibration
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

import reportgen


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("seed", range(4))
def test_calibration_agrees_with_scikit_learn(seed, classes):
    frame = random_models(seed, classes, rows=300, digits=1 + seed)["m0"]
    came_true, stated = frame.y_true, frame.get("y_score")
    if classes > 2:
        came_true, stated = frame.y_true == frame.y_pred, frame.filter(like="proba_").max(axis=1)
    observed, mean_stated = calibration.calibration_curve(came_true, stated, n_bins=10, strategy="uniform")
    own = reportgen.compare(frame).results.models[0].calibration
    assert [item.observed.value for item in own.bins] == pytest.approx(observed)
    assert [item.stated for item in own.bins] == pytest.approx(mean_stated)
    sizes = np.bincount(np.searchsorted(np.linspace(0, 1, 11)[1:-1], stated))
    assert own.error == pytest.approx(np.average(abs(observed - mean_stated), weights=sizes[sizes > 0]))
    assert own.bias == pytest.approx(stated.mean() - came_true.mean())
    lows, _ = proportion_confint(observed * sizes[sizes > 0], sizes[sizes > 0], method="wilson")
    assert [item.observed.low for item in own.bins] == pytest.approx(lows)


def calibration_of(frame, **options):
    return reportgen.compare(frame, **options).to_dict()["models"][0]["calibration"]


def test_a_confidence_is_judged_as_the_highest_probability_is():
    frame = random_models(0, classes=4, rows=300, digits=3)["m0"]
    alone = frame[["y_true", "y_pred"]].assign(confidence=frame.filter(like="proba_").max(axis=1))
    assert_alike(calibration_of(alone), calibration_of(frame))


def test_copies_within_a_group_do_not_narrow_a_bin():
    frame = random_models(0, rows=300)["m0"]
    assert_alike(calibration_of(pd.concat([frame] * 4, ignore_index=True), group="id"), calibration_of(frame))


@pytest.mark.parametrize("p_values", [(0.03, 0.5, 0.9), (0.04, 0.01, 0.02), (0.03, 0.03, 0.001)])
def test_miscalibrated_models_are_named_by_holms_method(p_values):
    results = reportgen.compare(random_models(0, rows=300, models=3)).results
    models = [
        replace(own, calibration=replace(own.calibration, p=p)) for own, p in zip(results.models, p_values, strict=True)
    ]
    is_off = multipletests(p_values, method="holm")[0]
    assert sorted(replace(results, models=models).miscalibrated) == [f"m{place}" for place in np.flatnonzero(is_off)]
