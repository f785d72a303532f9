"""Reading as a whole: refusals, names and the account."""

import pytest
from helpers import compare_text, refusal, write

import reportgen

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
        ("y_true,y_pred\ncat|dog,cat\ncat,cat\ndog,dog", "--multi-label"),
        ('y_true,y_pred\n"[1, 2]",[1]\n[1],[1]', "--multi-label"),
        ('{"y_true": [1, 2], "y_pred": [1]}\n{"y_true": [1], "y_pred": [1]}', "--multi-label"),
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
    assert "secret" not in result.stdout and "Because it is never below 0.5" in result.stdout
