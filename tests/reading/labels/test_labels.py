"""Spellings of labels, and answers outside the classes."""

import pytest
from helpers import compare_text, refusal, values, write

import reportgen


@pytest.mark.parametrize(
    ("rows", "options", "classes", "accuracy"),
    [
        ("1.0,1\n+1, 1\n0,0.0\n0,1.000000e+00", {}, ["0", "1"], 0.75),
        ("TRUE,1\nfalse,0\ntrue,True", {}, ["false", "true"], 1),
        ("Yes,yes\nNo,NO", {}, ["No", "Yes"], 1),
        ("007,7\n7,7\n1.10,1.1\n1.1,1.1", {}, ["1.1", "1.10", "007", "7"], 0.5),
        ("a,a\nA,a\nb,B", {}, ["A", "a", "b"], 2 / 3),
        ("Cat,cat.\nDog,DOG", {}, ["Cat", "Dog"], 1),
        ("None,None\nMild,None\nc10,c10\nc2,c2", {}, ["c2", "c10", "Mild", "None"], 0.75),
        ("NA,NA\nEU,NA", {"classes": "NA,EU"}, ["NA", "EU"], 0.5),
        ("yes,yes\nyes,no", {}, ["no", "yes"], 0.5),
        ("cat,0\ndog,0", {"label_map": {0: "cat", 1: "dog"}}, ["cat", "dog"], 0.5),
        ("<=50K,0\n>50K,1", {"label_map": "0=<=50K,1=>50K"}, ["<=50K", ">50K"], 1),
        ("1,0\n2,1\n3,1", {"classes": "0,1,2,3"}, ["0", "1", "2", "3"], 0),
        ("a|b,a|b\nc,c\nvery good,good\ngood,good", {}, ["a|b", "c", "good", "very good"], 0.75),
        ("1,0\n2,1\n3,2\n3,1", {"label_map": "0=1,1=2,2=3"}, ["1", "2", "3"], 0.75),
        ("1,0\n2,1\n3,2\n3,1", {"label_map": "1=0,2=1,3=2"}, ["0", "1", "2"], 0.75),
        ("1,1\n0,0\n.,1", {"missing": "drop"}, ["0", "1"], 1),
        ("P1,P2\nP2,P2\nY,Y\nTrue,True", {}, ["P1", "P2", "true", "Y"], 0.75),
        ('"[0,10)","[0,10)"\n"[10,20)","[0,10)"', {}, ["[0,10)", "[10,20)"], 0.5),
        ("0.5,0.5\n1,1\n1.5,1\n1.5,1.5", {}, ["0.5", "1", "1.5"], 0.75),
    ],
)
def test_labels(rows, options, classes, accuracy):
    results = compare_text("y_true,y_pred\n" + rows, **options)
    assert results.classes == classes and values(results)["accuracy"] == pytest.approx(accuracy)


def test_free_text_answers_share_one_column_and_never_reach_the_report():
    report = reportgen.compare(write("y_true,y_pred\ncat,cat\ndog,my secret\ndog,dog\ncat,no idea\n"))
    assert report.results.models[0].matrix.counts == [[1, 0, 1], [0, 1, 1]]
    assert "secret" not in str(report.to_dict())


def test_each_stacked_model_must_use_the_coding_of_the_truth():
    with refusal("--label-map"):
        compare_text("model,gold,pred\na,cat,cat\na,dog,dog\nb,cat,0\nb,dog,1", model_column="model")


@pytest.mark.parametrize(("cats", "dogs", "positive"), [(2, 3, "cat"), (3, 2, "dog"), (3, 3, "dog")])
def test_the_rarer_class_is_positive_and_of_equal_ones_the_last(cats, dogs, positive):
    assert compare_text("y_true,y_pred\n" + "dog,dog\n" * dogs + "cat,cat\n" * cats).positive == positive
