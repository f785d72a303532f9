"""Whether stated probabilities come true."""

import numpy as np
import pytest
from helpers import random_models
from sklearn import calibration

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
