"""What follows from the confusion matrices."""

import numpy as np
import pytest
from helpers import random_models
from sklearn import metrics

import reportgen


def test_a_change_is_the_models_matrix_minus_the_baselines():
    frames = random_models(0, classes=4)
    old, new = (metrics.confusion_matrix(frame.y_true, frame.y_pred) for frame in frames.values())
    (change,) = reportgen.compare(frames, baseline="m0").results.matrix_changes
    assert (change.model, change.counts) == ("m1", (new - old).tolist())


def test_the_marker_among_many_classes_is_at_their_mean_rates():
    frame = random_models(0, classes=4)["m0"]
    tn, fp, fn, tp = metrics.multilabel_confusion_matrix(frame.y_true, frame.y_pred).reshape(-1, 4).T
    point = reportgen.compare(frame).results.models[0].operating_point
    assert point == pytest.approx((np.mean(fp / (fp + tn)), np.mean(tp / (tp + fn))))
