"""Column conventions, labels, scores and joins."""

import math

import pandas as pd
import pytest
from helpers import compare_text, refusal, values, write

import reportgen

# Each row of these is the truth, the answer and P(yes): yes yes .9, no yes .7, yes yes .6, no no .2, yes no .4.
CASES = [(1, 1, 0.9), (0, 1, 0.7), (1, 1, 0.6), (0, 0, 0.2), (1, 0, 0.4)]
CONVENTIONS = {
    "pandas": (",y_test,y_pred,y_proba", "{row},{t},{a},{p}"),
    "Hugging Face pipeline": ("text,gold,label,score", "x,{t},LABEL_{a},{sure}"),
    "Hugging Face trainer": ("label_ids,logits", '{t},"[0.0, {logit}]"'),
    "NumPy lists": ("label,probs", "{t},[{q} {p}]"),
    "PyCaret 3": ("target,prediction_label,prediction_score", "{T},{A},{sure}"),
    "PyCaret 3, raw": ("target,prediction_label,prediction_score_no,prediction_score_yes", "{T},{A},{q},{p}"),
    "PyCaret 2": ("target,Label,Score", "{t},{a},{sure}"),
    "mljar": ("target,prediction", "{t},{p}"),
    "mljar, by class": ("target,prediction_no,prediction_yes,label", "{T},{q},{p},{A}"),
    "H2O": ("predict,p0,p1,actual", "{a},{q},{p},{t}"),
    "H2O, named": ("predict,no,yes,class", "{A},{q},{p},{T}"),
    "Spark": ("label,rawPrediction,probability,prediction", '{t}.0,"[-1,{logit}]","[{q},{p}]",{a}.0'),
    "ML.NET": ("Instance,Label,Score,Probability,Log-loss,Assigned", "{row},{t},{logit},{p},0.3,{a}"),
    "SAS score": ("F_BAD,I_BAD,P_0,P_1", "{t},{a},{q},{p}"),
    "SAS miner": ("BAD,I_BAD,P_BAD1,P_BAD0", "{t},{a},{p},{q}"),
    "SAS output": ("_FROM_,_INTO_,IP_no,IP_yes", "{T},{A},{q},{p}"),
    "SAS, with the response": ("BAD,F_BAD,I_BAD,P_BAD1,P_BAD0", "{t},{t},{a},{p},{q}"),
    "Spark, indexed": ("label,indexedLabel,probability,prediction", '{T},{t}.0,"[{q},{p}]",{a}.0'),
    "Keras": ("y_true,y_pred", "{t},[{p}]"),
    "NumPy 2 lists": ("label,probs", '{t},"[np.float64({q}), np.float64({p})]"'),
    "numpy.savetxt": ("# y_true y_pred y_prob", "{t}.000e+00 {a}.000e+00 {p}"),
    "Weka": ("inst#,actual,predicted,error,prediction", "1,{wt},{wa},,{sure}"),
    "caret": ('"","pred","obs","no","yes","rowIndex","Resample"', '"{row}","{A}","{T}",{q},{p},{row},"Fold1"'),
    "tidymodels": ("truth,.pred_class,.pred_no,.pred_yes", "{T},{A},{q},{p}"),
    "tidymodels, resampled": ("id,.pred_no,.pred_yes,.row,.pred_class,truth,.config", "Fold1,{q},{p},{row},{A},{T},x"),
    "the score is for the other class": ("y_true,y_pred,y_score", "{t},{a},{q}"),
    "words for 0 and 1": ("y_true,prob_neg,prob_pos", "{t},{q},{p}"),
    "a named probability": ("y_true,y_pred,prob_fraud,credit_score,p_value", "{t},{a},{p},700,0.5"),
    "percentages": ("Actual,Predicted,Probability (%)", "{t},{a},{percent}"),
    "named after the target": ("churn,predicted_churn,churn_probability", "{t},{a},{p}"),
}


@pytest.mark.parametrize("tool", CONVENTIONS)
def test_conventions_need_no_options(tool):

    header, row = CONVENTIONS[tool]
    words, weka = ["no", "yes"], ["2:no", "1:yes"]
    rows = [
        row.format(
            row=place,
            t=t,
            a=a,
            T=words[t],
            A=words[a],
            wt=weka[t],
            wa=weka[a],
            p=p,
            q=round(1 - p, 3),
            sure=round(max(p, 1 - p), 3),
            logit=math.log(p / (1 - p)),
            percent=p * 100,
        )
        for place, (t, a, p) in enumerate(CASES)
    ]
    results = compare_text("\n".join([header, *rows]))
    assert [model.matrix.counts for model in results.models] == [[[1, 1], [1, 2]]]
    assert (values(results)["auc"], values(results)["brier"]) == pytest.approx((4 / 6, 1.06 / 5))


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


MANY = range(40)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x,y_pred\n1,1\n0,0", "--actual"),
        ("y_true,x\n1,1\n0,0", "--predicted"),
        ("y_true,actual,y_pred\n1,0,1\n0,1,0", "could each hold the actual"),
        ("y_true,y_pred,prediction\n1,0,1\n0,1,0", "could each hold the predicted"),
        ("y_true,y_pred\ncat,0\ndog,1", "--label-map"),
        ("y_true,y_pred\n1,0\n2,1\n3,2", "--label-map 0=1,1=2,2=3"),
        ("y_true,y_pred\n-1,0\n1,1", "--label-map"),
        ("y_true,y_pred\n" + "spam,spam\nham,not spam\n" * 10, "--label-map"),
        ("y_true,y_pred\ncat,cat\nCat,cat\ndog,dog", "both 'Cat' and 'cat'"),
        ("y_true,y_pred\ncat,cat\ncat,dog", "--classes"),
        ("y_true,y_score\ncat,.9\ndog,.2", "--positive.*--score-means"),
        ("y_true,y_pred,y_score\n1,1,.1\n1,1,.9\n0,0,.2\n0,0,.8", "--score-means"),
        ("y_true,confidence\n1,.9\n0,.8", "never below 0.5"),
        ("y_true,probability\n1,.9\n0,7\n0,.1", "line 3.*no probability"),
        ("y_true,p_0,p_1,p_2\n1,.8,.1,.1\n2,.1,.8,.1\n3,.1,.1,.8", "--label-map"),
        ("y_true,proba_0,proba_1\ncat,.8,.2\ndog,.1,.9", "--label-map"),
        ('y_true,probs\ncat,"[.8,.2]"\ndog,"[.1,.9]"', "--score-order"),
        ("y_true,y_pred\n" + "".join(f"{row}.5,{row}.25\n" for row in MANY), "regression"),
        ("y_true,y_pred\n" + "".join(f"u{row},u{row}\n" for row in MANY), "ids, free text"),
        ("y_true,y_pred\n" + "".join(f"{row},{row}\n" for row in range(5001)) * 2, "limit is 5,000"),
        ("y_true,y_pred\ncat|dog,cat\ncat,cat\ndog,dog", "Multi-label"),
        ('y_true,y_pred\n"[1, 2]",[1]\n[1],[1]', "Multi-label"),
        ('{"y_true": [1, 2], "y_pred": [1]}\n{"y_true": [1], "y_pred": [1]}', "Multi-label"),
        ("id,y_true,y_pred\n1,1,1\n1,0,0", "--model-column.*--group"),
        ("model,y_true,y_pred\na,1,1\na,0,0\nb,1,0\nb,0,0", "--model-column model"),
        (
            "y_true," + ",".join(f"pred_m{n}" for n in range(51)) + "\n" + "1," * 51 + "1\n" + "0," * 51 + "0",
            "limit is 50",
        ),
        ("Purchase,Label,Score_0,Score_1\n0,1,.2,.8\n1,0,.7,.3\n1,1,.1,.9", "'Purchase' the truth"),
        ("y_true,y_pred\n1.5,1.4\n2.25,2.5\n3.1,3.0\n4.7,4.7", "regression"),
        ("y_true,y_pred\ncat,cat\ndog,cat\nAccuracy,0.5", "totals"),
        ("y_pred,y_true\n" + "cat,cat\ncat,dog\n" * 12 + "cat,ca", "cut short"),
        (",y_true,y_pred\n" + "".join(f"{row},{row % 2},1\n" for row in MANY) * 2, "--model-column"),
        ("label,prediction,probs\n" + "1,1,[.9 .1]\n0,0,[.2 .8]\n" * 3, "--score-order"),
        ("target,label,score\n" + "1,1,.9\n0,0,.1\n" * 20, "may be a copy"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_told_is_refused(text, words):
    with refusal(words):
        compare_text(text)


def two_files(a, b, **options):
    return reportgen.compare([write(a, "a.csv"), write(b, "b.csv")], **options).results


FULL = "id,y_true,y_pred,y_score\np,1,1,.9\nq,0,0,.2\nr,1,1,.8\ns,0,1,.6\n"


@pytest.mark.parametrize("gap", ["", "s,0,,\n", "s,0,NA,?\n"])
def test_missing_rows(gap):
    partial = "id,y_true,y_pred,y_score\nr,1,1,.7\n" + gap + "q,0,0,.1\np,1,1,.8\n"
    with refusal(r"b\.csv.*--missing"):
        two_files(FULL, partial)
    dropped, wrong = two_files(FULL, partial, missing="drop"), two_files(partial, FULL, missing="wrong")
    assert dropped.rows == 3 and values(dropped)["accuracy"] == 1 and "1 of 4 cases" in dropped.notes[0]
    assert wrong.models[0].matrix.counts == [[1, 0, 1], [0, 2, 0]]
    assert [values(wrong, model)["auc"] for model in (0, 1)] == [None, 1]


def test_missing_truth_is_never_counted_as_wrong():
    with refusal(r"line 3.*no actual label"):
        compare_text("y_true,y_pred\n1,1\nNA,0\n0,0", missing="wrong")


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (FULL.replace("q,0", "q,1"), r"b\.csv, line 3.*actual label"),
        ("id,y_true,y_pred\nw,1,1\nx,0,0\ny,1,1\nz,0,0\n", "shares no id"),
        ("y_true,y_pred\n1,1\n0,0\n", "2 rows"),
    ],
)
def test_different_test_sets_are_refused(other, words):
    with refusal(words):
        two_files(FULL, other)


def test_files_sorted_by_their_own_score_are_refused_and_sorted_truth_gets_a_note():
    with refusal("sorted by score"):
        two_files("y_true,y_score\n1,.9\n1,.8\n0,.6\n0,.1", "y_true,y_score\n1,.7\n1,.4\n0,.3\n0,.2")
    assert "sorted by class" in two_files(*["y_true,y_pred\n1,1\n1,0\n0,0"] * 2).notes[0]


@pytest.mark.parametrize(
    ("first", "second", "truth", "discordant"),
    [
        ([0, 1, 2, 3], [1, 2, 3, 4], [1, 0, 1, 0], 2),
        ([7, 3, 9, 5], [0, 1, 2, 3], [1, 0, 1, 0], 2),
        ([0, 1, 2, 3], [2, 1, 0, 3], [1, 0, 1, 0], 2),
        ([7, 3, 9, 5], [9, 3, 7, 5], [1, 0, 1, 0], 0),
        ([0, 1, 2, 3], [1, 2, 0, 3], [0, 1, 1, 0], 0),
    ],
)
def test_an_index_is_a_position_unless_it_was_kept_as_an_id(first, second, truth, discordant):
    a = pd.DataFrame({"y_true": [1, 0, 1, 0], "y_pred": [1, 0, 0, 0]}, first)
    b = pd.DataFrame({"y_true": truth, "y_pred": [0, 0, 1, 0]}, second)
    (swap,) = two_files(a.to_csv(), b.to_csv()).disagreements
    assert swap.only_a + swap.only_b == discordant


SOLUTION = "id,Survived,n\n1,1,5\n2,0,5\n3,1,5\n4,0,5\n"


@pytest.mark.parametrize(
    ("solution", "submission", "options"),
    [
        (SOLUTION, "id,y_pred\n2,0\n1,1\n4,0\n3,0", {"count": "n"}),
        (SOLUTION, "id,y_pred\n2,0\n1,1\n4,0\n3,0", {"by": "id", "actual": "Survived"}),
        (SOLUTION, "id,y_pred\n2,0\n1,1\n4,0\n3,0", {"group": "id", "actual": "Survived"}),
        (SOLUTION, "id,Survived,score\n1,1,.9\n2,0,.95\n3,0,.7\n4,0,.8", {}),
        ("Moved\nFalse\nFalse\nTrue\nFalse", "Moved\nFalse\nFalse\nTrue\nTrue", {}),
        ("name,Survived\nP001,1\nP002,0\nP003,1\nP004,0", "name,Survived\nP002,0\nP001,0\nP003,1\nP004,0", {}),
        (",y_true\n17,1\n4,0\n9,1\n2,1", ",y_pred\n0,0\n1,0\n2,1\n3,1", {}),
        (",y_true\n3,1\n0,0\n1,1\n2,1", ",y_pred\n0,0\n1,0\n2,1\n3,1", {}),
        ("filename,label\na,1\nb,0\nc,1\nd,0", "img,prediction\nb,0\na,1\nd,0\nc,0", {}),
        (",label,customer\n0,1,a\n1,0,b\n2,1,c\n3,0,d", ",customer,pred\n0,b,0\n1,a,1\n2,d,0\n3,c,0", {}),
    ],
)
def test_every_row_meets_its_own_truth(solution, submission, options):
    assert values(compare_text(submission, truth=write(solution, "solution.csv"), **options))["accuracy"] == 0.75


def test_each_stacked_model_must_use_the_coding_of_the_truth():
    with refusal("--label-map"):
        compare_text("model,gold,pred\na,cat,cat\na,dog,dog\nb,cat,0\nb,dog,1", model_column="model")


def test_series_are_matched_on_their_index():
    truth = pd.Series([1, 0, 1, 0], list("abcd"))
    assert values(reportgen.compare({"m": truth[::-1]}, truth=truth).results)["accuracy"] == 1


@pytest.mark.parametrize(
    ("solution", "submission", "words"),
    [("1\n0\n1\n", "1\n0\n0\n", "--no-header"), (",y_true\n0,1\n1,0\n2,1", ",y_pred\n1,0\n0,1\n2,1", "--id index")],
)
def test_a_submission_that_could_be_read_two_ways_is_refused(solution, submission, words):
    with refusal(words):
        compare_text(submission, truth=write(solution, "solution.csv"))


def test_two_models_numbered_like_the_classes_stay_two_models():
    results = compare_text("y_true,pred_0,pred_1\n1,.9,.8\n0,.1,.3\n1,.8,.6\n0,.2,.4")
    assert [values(results, model)["auc"] for model in (0, 1)] == [1, 1]


def test_a_threshold_applies_to_the_positive_class_own_score():
    assert values(compare_text("y_true,prob_0,prob_1\n1,.3,.6\n0,.8,.1\n1,.25,.7", threshold=0.5))["accuracy"] == 1


@pytest.mark.parametrize("key", ["PassengerId", "tile"])
def test_a_kaggle_submission_and_its_solution(key):
    solution = write(f"{key},Survived,Usage\n3,1,Public\n1,0,Private\n2,1,Public\n", "solution.csv")
    assert values(compare_text(f"{key},Survived\n1,0\n2,1\n3,0\n", truth=solution))["accuracy"] == pytest.approx(2 / 3)
    assert values(compare_text(f"{key},Survived\n1,.1\n2,.9\n3,.4\n", truth=solution))["auc"] == 1


def test_model_names():
    text = "y_true,y_pred\n1,1\n0,0\n"
    files = [write(text, name) for name in ("rf/out.csv", "knn/out.csv", "day=1/svm.csv", "x.csv")]
    results = reportgen.compare([*files[:3], "C=0.1=x.csv"]).results
    assert [model.name for model in results.models] == ["rf", "knn", "svm", "C=0.1"]
    with refusal("name of its own"):
        reportgen.compare(["x.csv", "x.csv"])


def test_inspect_gives_the_account_that_the_report_carries(run):
    file = write("id;Truth;Prediction;Score\n1;Yes;yes;0,9\n2;No;no;0,8\n3;No;yes;0,6\n", "secret/m.csv")
    result, facts = run("inspect", file), reportgen.compare(file).results.reading
    assert result.exit_code == 0
    assert all(fact.text in result.stdout and fact.options in result.stdout for fact in facts)
    assert "the confidence in the answer" in result.stdout and "“yes” and “Yes”" in result.stdout
    assert "secret" not in result.stdout
