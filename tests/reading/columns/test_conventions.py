"""Column names, as tools and people write them."""

import math

import pytest
from helpers import compare_text, values, write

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


def test_two_models_numbered_like_the_classes_stay_two_models():
    results = compare_text("y_true,pred_0,pred_1\n1,.9,.8\n0,.1,.3\n1,.8,.6\n0,.2,.4")
    assert [values(results, model)["auc"] for model in (0, 1)] == [1, 1]


@pytest.mark.parametrize("key", ["PassengerId", "tile"])
def test_a_kaggle_submission_and_its_solution(key):
    solution = write(f"{key},Survived,Usage\n3,1,Public\n1,0,Private\n2,1,Public\n", "solution.csv")
    assert values(compare_text(f"{key},Survived\n1,0\n2,1\n3,0\n", truth=solution))["accuracy"] == pytest.approx(2 / 3)
    assert values(compare_text(f"{key},Survived\n1,.1\n2,.9\n3,.4\n", truth=solution))["auc"] == 1
