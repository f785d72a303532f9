"""What a score stands for."""

import numpy as np
import pytest
from helpers import as_csv, assert_reads_as, compare_text, one_model, refusal, values, write

import reportgen


@pytest.mark.parametrize(
    ("text", "options", "positive", "auc"),
    [
        ("y_true,y_score\n0,.9\n0,.6\n1,.7\n1,.1", {}, "1", 0.25),
        ("y_true,y_pred,y_score\n0,1,.9\n0,1,.6\n1,1,.7\n1,0,.1", {}, "1", 0.25),
        ("y_true,y_score\n1,.9\n0,.2\n1,.4\n0,.6", {"positive": 0}, "0", 0.75),
        ("y_true,y_score\n1,.9\n0,.2\n1,.4\n0,.6", {"score_means": 0}, "1", 0.25),
        ("y_true,y_score\n1,.9\n0,.2", {"label_map": "0=well,1=ill"}, "ill", 1),
        ("y_true,y_pred,y_score\ncat,cat,.9\ncat,cat,.6\ndog,dog,.2", {}, "cat", 1),
        ("y_true,y_pred,y_score\n1,1,.35\n0,0,.1\n0,0,.3", {}, "1", 1),
        ("y_true,y_pred,y_score\n1,0,.4\n0,0,.1", {}, "1", 1),
        ("y_true,y_pred,score\n1,1,.4\n1,1,.9\n0,0,.8\n0,0,.7", {}, "1", 1),
        ("y_true,y_pred,score\n1,1,95\n0,0,99\n1,1,60\n0,0,55", {}, "1", 1),
        ("y_true,y_pred,margin_score\ncat,cat,1\ncat,cat,1\ndog,dog,1", {}, "dog", None),
        ("y_true,y_pred,score\n1,1,1.0\n0,0,1.0", {}, "1", 1),
        ("y_true,y_pred,confidence\n0,0,.9\n2,2,.4\n1,1,.45\n1,1,.9", {"label_map": "2=0"}, "1", None),
        ("y_true,p_0,p_1,p_2\n0,.8,.1,.1\n2,.1,.3,.6\n1,.3,.4,.3", {"label_map": "2=0"}, "1", 1),
        ("1,.2,.8\n0,.7,.3", {"no_header": True, "actual": 1, "score": [2, 3], "score_order": "0,1"}, "1", 1),
        ("y_true,score_0,score_1\n1,-9,-5\n0,7,3", {}, "1", 1),
    ],
)
def test_what_a_score_stands_for(text, options, positive, auc):
    results = compare_text(text, **options)
    assert (results.positive, values(results)["auc"]) == (positive, auc)
    assert any("AUC under 0.5" in note for note in results.notes) == (auc == 0.25)


def test_raw_scores_give_ranking_metrics_only():
    for results in (
        compare_text("y_true,y_score\n0,40\n1,55"),
        compare_text("y_true,y_score\n0,.4\n1,.55", raw_scores=True),
    ):
        assert {key for key, value in values(results).items() if value is not None} == {"auc", "average_precision"}


def test_confidence_among_many_classes_gives_calibration_and_no_auc():
    results = compare_text("y_true,y_pred,confidence\na,a,.9\nb,b,.9\nc,a,.9")
    assert values(results)["auc"] is None and results.models[0].calibration.error == pytest.approx(0.9 - 2 / 3)


def test_a_threshold_applies_to_the_positive_class_own_score():
    assert values(compare_text("y_true,prob_0,prob_1\n1,.3,.6\n0,.8,.1\n1,.25,.7", threshold=0.5))["accuracy"] == 1


@pytest.mark.parametrize("scale", [1, 100])
@pytest.mark.parametrize("layout", ["lone", "confidence", "for each class"])
def test_a_probability_may_be_a_hair_over_one(layout, scale):
    frame, scores = one_model(classes=2)
    is_sure = (frame.y_true == frame.y_pred) & (scores.max(axis=1) > 0.9)
    scores[is_sure] = scores[is_sure].round()
    written = (scores + 0.00001) * scale  # as fastText writes them
    table = {
        "lone": frame[["y_true"]].assign(probability=written[:, 1]),
        "confidence": frame.assign(probability=written.max(axis=1)),
        "for each class": frame[["y_true"]].assign(prob_0=written[:, 0], prob_1=written[:, 1]),
    }[layout]
    assert_reads_as(compare_text(as_csv(table)), frame, scores)


@pytest.mark.parametrize("top", [1.3, 5])
def test_a_small_overshoot_or_a_rating_is_no_percentage(top):
    frame, scores = one_model(classes=2)
    with refusal("no probability.*--raw-scores"):
        reportgen.compare(frame[["y_true"]].assign(probability=scores[:, 1] * top))


@pytest.mark.parametrize("options", [{}, {"no_header": True}])
@pytest.mark.parametrize(("classes", "delimiter"), [(2, "\t"), (3, " "), (4, ",")])
def test_scores_with_no_header_beside_a_truth_with_one(classes, delimiter, options):
    frame, scores = one_model(classes=classes)
    np.savetxt("scores.txt", scores, delimiter=delimiter)
    results = reportgen.compare("scores.txt", truth=write(as_csv(frame[["y_true"]])), **options).results
    assert_reads_as(results, frame, scores)
