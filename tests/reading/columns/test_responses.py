import numpy as np
import pytest
from helpers import assert_reads_as, one_model, refusal

import reportgen

FRAME, SCORES = one_model(classes=2, rows=300)
RANDOM = np.random.default_rng(1).integers(0, 2, 300)


def read(options=None, **columns):
    return reportgen.compare({"y_true": FRAME.y_true, **columns}, **options or {}).results


@pytest.mark.parametrize("name", ["answer", "Response"])
@pytest.mark.parametrize("feature", [RANDOM, np.take(["A", "B"], RANDOM), [f"text {row}x" for row in range(300)]])
@pytest.mark.parametrize("scores", [{"y_prob": SCORES[:, 1]}, {"probs": SCORES}])
def test_a_feature_is_not_the_models_answer(name, feature, scores):
    assert_reads_as(read(**{name: feature}, **scores), FRAME, SCORES)


def test_answers_that_the_scores_follow_are_the_models():
    tuned = FRAME.assign(y_pred=(SCORES[:, 1] > 0.8) * 1)
    assert_reads_as(read(response=tuned.y_pred, prob_0=SCORES[:, 0], prob_1=SCORES[:, 1]), tuned, SCORES)
    assert_reads_as(read(response=FRAME.y_pred, prob=SCORES.max(axis=1)), FRAME, SCORES)


def test_a_column_that_tracks_the_truth_and_not_the_scores_is_refused():
    columns = {"response": np.where(np.arange(300) % 4, FRAME.y_true, RANDOM), "y_prob": SCORES[:, 1]}
    with refusal("--predicted response.*--score y_prob"):
        read(**columns)
    assert_reads_as(read({"score": "y_prob"}, **columns), FRAME, SCORES)
    assert_reads_as(read({"no_scores": True}, **columns), FRAME.assign(y_pred=columns["response"]))


@pytest.mark.parametrize("name", ["toxicity_score", "p_value"])
def test_answers_in_another_coding_stay_the_models_beside_a_feature_like_a_score(name):
    columns = {"response": np.take(["no", "yes"], FRAME.y_pred), name: np.random.default_rng(2).random(300)}
    assert_reads_as(read({"label_map": "no=0,yes=1"}, **columns), FRAME)
