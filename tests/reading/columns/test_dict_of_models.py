"""A dict of arrays beside a table of labels: each array is a model, unless the arrays are one model's columns."""

import numpy as np
import pandas as pd
import pytest
from helpers import refusal

import reportgen

rng, SIZE = np.random.default_rng(0), 120
TRUTH = rng.integers(2, size=SIZE)
SCORES = {name: 0.3 * TRUTH + 0.7 * rng.random(SIZE) for name in ("old", "new")}
ANSWERS = {name: (scores >= 0.5).astype(int) for name, scores in SCORES.items()}
FRAME = pd.DataFrame({"label": TRUTH, "site": rng.choice(["a", "b"], SIZE)}, index=rng.permutation(SIZE) + 7)
SERIES = {name: pd.Series(answers, FRAME.index) for name, answers in ANSWERS.items()}


def accuracies(sources, truth=FRAME, **options):
    frame = reportgen.compare(sources, truth=truth, **options).to_frame()
    return frame[frame.metric == "accuracy"].set_index("model").value.to_dict()


@pytest.mark.parametrize("sources", [ANSWERS, SCORES, SERIES], ids=["answers", "scores", "series"])
def test_each_array_is_a_model(sources):
    expected = {name: (answers == TRUTH).mean() for name, answers in ANSWERS.items()}
    assert accuracies(sources, by="site", baseline="old") == pytest.approx(expected)


def test_arrays_that_are_named_for_the_classes_are_one_model():
    truth = pd.DataFrame({"label": np.array(["cat", "dog"])[TRUTH]})
    result = accuracies({"cat": 1 - SCORES["old"], "dog": SCORES["old"]}, truth, positive="dog")
    assert result == pytest.approx({"model": (ANSWERS["old"] == TRUTH).mean()})


@pytest.mark.parametrize("reordered", [["new"], ["old", "new"]])
def test_series_in_another_order_are_not_matched_by_position(reordered):
    with refusal("no column is named like a prediction"):
        accuracies(SERIES | {name: SERIES[name].sort_index() for name in reordered})
