"""Every truth is a class, and every answer outside the classes is plainly no class."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import ANIMALS, as_csv, assert_reads_as, compare_text, one_model, refusal, values, write

import reportgen

FRAME, SCORES = one_model()
NAMED = pd.DataFrame(ANIMALS[FRAME], columns=FRAME.columns)


@pytest.mark.parametrize(
    ("frame", "mark"), [(FRAME, "-100"), (FRAME, "-1"), (FRAME, "255"), (NAMED, "-"), (NAMED, "unlabeled")]
)
def test_a_mark_that_no_model_answers_is_a_missing_label(frame, mark):
    text = as_csv(pd.concat([frame, frame[9:15].assign(y_true=mark)]))
    with refusal(f"line 152.*truth of '{mark}' is taken.*--missing drop.*--classes"):
        compare_text(text)
    assert_reads_as(compare_text(text, missing="drop"), FRAME)
    assert compare_text(text, classes=[mark, *frame.y_true.unique()]).rows == 156


def test_padding_is_missing_even_where_the_answers_are_padded_too():
    assert_reads_as(compare_text(as_csv(FRAME) + "-100,-100\n" * 30, missing="drop"), FRAME)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("y_true,y_pred\n-1,-1\n0,0\n1,1", {}),
        ("y_true,y_pred\n-1,1\n1,1\n1,1", {}),
        ("y_true,y_pred\n-,+\n+,+\n+,+", {}),
        ("y_true,y_pred\n-3,-3\n-1,0\n0,0", {}),
        ("y_true,y_pred\n254,254\n255,0\n0,0", {}),
        ("y_true,p_-1,p_0,p_1\n-1,.8,.1,.1\n0,.1,.8,.1\n1,.1,.1,.8", {}),
        ('y_true,probs\n-1,"[.8,.1,.1]"\n0,"[.1,.8,.1]"\n1,"[.1,.1,.8]"', {"score_order": "-1,0,1"}),
    ],
)
def test_such_a_value_may_be_a_class(text, options):
    assert compare_text(text, missing="drop", **options).rows == 3


DRESSES = [
    *("**{}**", "*{}*", "__{}__", "({})", "[{}]", "{})", "{}.", "'{}'", "“{}”", "`{}`", "<{}>", "{}!", "b'{}'"),
    *("Answer: {}", "**Answer:** {}", "**Answer: {}**", "Final answer: ({}).", "answer:{}", "Label: **{}**"),
    *("\\boxed{{{}}}", "<answer>{}</answer>", "{}</s>", " {}\n", "['{}']", "__label__{}"),
]


@pytest.mark.parametrize("names", [ANIMALS, np.array(list("ABC")), np.array(list("012"))])
def test_dressed_answers_need_no_option(names):
    answers = [DRESSES[row % len(DRESSES)].format(names[code]) for row, code in enumerate(FRAME.y_pred)]
    assert_reads_as(reportgen.compare({"y_true": names[FRAME.y_true], "y_pred": answers}).results, FRAME)


def test_what_looks_like_dress_may_be_part_of_a_class():
    assert values(compare_text("y_true,y_pred\nA*,A*\nA,A*\nA,A\nf(x),f(x)\n(0),(0)"))["accuracy"] == 0.8


def test_words_may_be_joined_in_any_way_and_a_hidden_test_set_has_no_labels():
    assert values(compare_text("y_true,y_pred\nvery bad,very_bad\nvery bad,Very-Bad\ngood,good"))["accuracy"] == 1
    with refusal("holds only '-1'.*--truth"):
        compare_text("label,prediction\n-1,0\n-1,1")


def answered(classes, answer, **options):
    """The class that an answer is read as."""
    table = {"y_true": [*classes, classes[0]], "y_pred": [*classes, answer]}
    results = reportgen.compare(table, classes=classes, **options).results
    row = results.models[0].matrix.counts[0]
    return [*classes, None][0 if row[0] == 2 else row.index(1, 1)]


@pytest.mark.parametrize(
    ("classes", "answer", "wanted"),
    [
        (["dog", "cat"], "It is a Cat.", "cat"),
        (["dog", "cat"], "A cat, not a dog.", "cat"),
        (["dog", "cat"], "Either a cat or a dog.", None),
        (["dog", "cat"], "It isn't a cat.", None),
        (["dog", "cat"], '{"label": "cat", "why": "whiskers"}', "cat"),
        (["good", "very good"], "I found it very good", "very good"),
        (["A", "B", "I"], "I think the answer is B, a fair guess.", "B"),
        (["A", "B"], "A closer look shows B.", "B"),
        (["B", "A"], "A is right.", "A"),
        (["1", "2", "3"], "I rate it 3 out of 3.5", "3"),
        (["狗", "猫"], "这是猫。", "猫"),
    ],
)
def test_an_answer_inside_a_sentence(classes, answer, wanted):
    with refusal("--extract mention.*--extract none"):
        answered(classes, answer)
    assert answered(classes, answer, extract="mention") == wanted
    assert answered(classes, answer, extract="none") is None


@pytest.mark.parametrize("answer", ["no idea", "concatenate", "cat-like", "I cannot say", "12", "écat"])
def test_an_answer_that_names_no_class_is_wrong(answer):
    assert answered(["dog", "cat", "1"], answer) is None


def test_a_pattern_takes_its_group_and_the_sentence_stays_out_of_the_report():
    assert answered(["A", "B"], "A looks right.\nVerdict: (b)", extract=r"Verdict: (\S+)") == "B"
    report = reportgen.compare({"y_true": ["A", "B"], "y_pred": ["my secret is A", "B"]}, extract="mention")
    assert "secret" not in json.dumps(report.to_dict())
    for pattern, words in (("mentions", "should be none, mention"), ("(", "not a valid pattern")):
        with refusal(words):
            answered(["A", "B"], "A", extract=pattern)


@pytest.mark.parametrize("scores", [{"logits": np.log(SCORES)}, {f"prob_{code}": SCORES[:, code] for code in range(3)}])
def test_a_class_with_a_score_and_no_case_is_a_class(scores):
    kept = (FRAME.y_true < 2).to_numpy()
    table = {"y_true": FRAME.y_true[kept].to_numpy()} | {name: own[kept] for name, own in scores.items()}
    results = reportgen.compare(table).results
    assert results.classes == ["0", "1", "2"]
    assert_reads_as(results, FRAME[kept], SCORES[kept])
    assert values(reportgen.compare(table, positive=1).results)["log_loss"] is None


def test_a_label_map_keeps_the_positive_class_and_the_scores_meaning():
    assert compare_text("y_true,y_pred\n0,1\n0,1\n1,-1\n0,-1", label_map="-1=1,1=0").positive == "1"
    swapped = compare_text("y_true,y_score\n1,.9\n0,.2", label_map="0=1,1=0")
    assert (swapped.positive, values(swapped)["auc"]) == ("1", 1)


@pytest.mark.parametrize("rivals", [("y_true", "gold"), ("y_pred", "prediction")])
def test_rival_columns_are_compared_on_every_row(rivals):
    frame = one_model(rows=900)[0]
    frame[rivals[1]] = frame[rivals[0]]
    assert compare_text(as_csv(frame)).rows == 900
    frame.loc[899, rivals[1]] = (frame.loc[899, rivals[1]] + 1) % 3
    with refusal("could each hold"):
        compare_text(as_csv(frame))


@pytest.mark.parametrize(
    "names",
    [
        lambda: write("ant\r\ncat\r\ndog\r\n\r\n", "names.txt"),
        lambda: write(json.dumps({"model_type": "bert", "id2label": {"2": "dog", "0": "ant", "1": "cat"}}), "c.json"),
        lambda: ["ant", "cat", "dog"],
        lambda: {0: "ant", 1: "cat", 2: "dog"},
    ],
)
def test_class_names(names):
    for table in (
        {"y_true": FRAME.y_true, "logits": np.log(SCORES)},
        {"y_true": NAMED.y_true, "y_pred": "LABEL_" + FRAME.y_pred.astype(str), "probs": SCORES},
    ):
        results = reportgen.compare(table, class_names=names()).results
        assert results.classes == ["ant", "cat", "dog"]
        assert_reads_as(results, FRAME, SCORES)


def test_class_names_keep_their_order_and_twins_and_must_cover_the_truth():
    assert reportgen.compare(FRAME, class_names=["z", "crane", "crane"]).results.classes == [
        "z",
        "crane (1)",
        "crane (2)",
    ]
    with refusal("'2', which --class-names does not list"):
        reportgen.compare(FRAME, class_names=["a", "b"])
    with refusal("--class-names: none.txt cannot be read"):
        reportgen.compare(FRAME, class_names="none.txt")


@pytest.mark.parametrize(
    "table",
    [
        {"answer": NAMED.y_true, "prediction": NAMED.y_pred},
        {"groundtruth_answer": NAMED.y_true, "answer": NAMED.y_pred},
        {"answer": NAMED.y_true, "model_answer": NAMED.y_pred},
        {"truth": NAMED.y_true, "response": NAMED.y_pred},
        {"label": NAMED.y_true, "label_num": FRAME.y_true, "pred": FRAME.y_pred},
        {"label": NAMED.y_true, "label_num": FRAME.y_true, "pred": NAMED.y_pred},
    ],
    ids=lambda table: ",".join(table),
)
def test_more_names_for_the_truth_and_the_answers(table):
    assert_reads_as(reportgen.compare(table).results, FRAME)


def test_advice_on_a_missing_header_never_makes_a_row_the_header():
    answers, truth = write("1\n-1\n1\n1\n"), write("-1\n-1\n1\n1\n", "truth.csv")
    for options in ({}, {"actual": "-1"}):
        with refusal("is a row of data. Pass --no-header") as caught:
            reportgen.compare(answers, truth=truth, **options)
        assert "actual" not in str(caught.value)
    assert values(reportgen.compare(answers, truth=truth, no_header=True).results)["accuracy"] == 0.75
    answers, truth = (
        write("pos\nneg\npos\nneg\n"),
        write("fine film\tpos\ndull\tneg\nno good\tneg\nso so\tneg\n", "t.txt"),
    )
    with refusal("--no-header"):
        reportgen.compare(answers, truth=truth)
    assert values(reportgen.compare(answers, truth=truth, no_header=True).results)["accuracy"] == 0.75
