"""Columns whose names mislead or say nothing: they are read right at once, or after the command that is offered."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import tries
from helpers import ANIMALS, as_csv, one_model, refusal, write
from sklearn.metrics import accuracy_score, roc_auc_score

import reportgen
from reportgen.testset import top_choice

ROWS = 300
RNG = np.random.default_rng(0)
TEXT = [f"message {row}" for row in range(ROWS)]
LETTERS = np.array(list("ABCD"))


def noisy(truth, share):
    return np.where(RNG.random(ROWS) < share, truth, RNG.permutation(truth))


BITS, CODES, OTHER = (RNG.integers(classes, size=ROWS) for classes in (2, 4, 3))
GOOD_BITS, FAIR_BITS, GOOD, FAIR = noisy(BITS, 0.8), noisy(BITS, 0.5), noisy(CODES, 0.8), noisy(CODES, 0.5)
PROBABILITY = 1 / (1 + np.exp(1 - 2 * BITS + RNG.standard_normal(ROWS)))
FEATURES = {
    "text": TEXT,
    "member": RNG.integers(2, size=ROWS),
    "age": RNG.integers(18, 80, ROWS),
    "rate": RNG.random(ROWS),
}
OPTIONS = {letter: [f"{letter.lower()} text {row}" for row in range(ROWS)] for letter in "ABCD"}
ON_BITS = [accuracy_score(BITS, answers) for answers in (GOOD_BITS, FAIR_BITS)]
ON_CODES = [accuracy_score(CODES, answers) for answers in (GOOD, FAIR)]


def saved_figures(key="accuracy"):
    return [model["metrics"][key]["value"] for model in json.loads(Path("r.json").read_text())["models"]]


def nested(**fields):
    return pd.DataFrame(fields).to_dict("records")


AT_ONCE = {
    "models under their own names": (
        {"label": ANIMALS[CODES], "BERT": ANIMALS[GOOD], "ours": ANIMALS[FAIR], **FEATURES},
        ON_CODES,
    ),
    "a truth named for a class": ({"Sentiment": ANIMALS[CODES], "prediction": ANIMALS[GOOD], **FEATURES}, ON_CODES[:1]),
    "a truth with truth in its name": ({"Truth_label": BITS, "prediction": GOOD_BITS, **FEATURES}, ON_BITS[:1]),
    "code and name on both sides": (
        {"true_label": CODES, "true_class": ANIMALS[CODES], "pred_label": GOOD, "pred_class": ANIMALS[GOOD]},
        ON_CODES[:1],
    ),
    "code and name, answered by name": ({"y_true": CODES, "gold": ANIMALS[CODES], "pred": ANIMALS[GOOD]}, ON_CODES[:1]),
    "code and name, scored by name": (
        {"y_true": CODES, "gold": ANIMALS[CODES]}
        | {f"p_{name}": 0.1 + 0.6 * (ANIMALS[GOOD] == name) for name in ANIMALS},
        ON_CODES[:1],
    ),
    "answers as code and name": (
        {"label": ANIMALS[CODES], "pred_code": GOOD, "pred_word": ANIMALS[GOOD]},
        ON_CODES[:1],
    ),
    "a second task that has no answers of its own name": (
        {"label": CODES, "label_coarse": CODES // 2, "pred_a": GOOD, "pred_b": FAIR, "pred_coarse_a": GOOD // 2},
        ON_CODES,
    ),
    "a second task whose truth is elsewhere": (
        {"true_fine": CODES, "pred_fine_svm": GOOD, "pred_coarse_svm": GOOD // 2, "pred_baseline": FAIR},
        ON_CODES,
    ),
    "a dummy for each class": (
        {"label": ANIMALS[CODES]}
        | {f"true_{name}": 1 * (name == ANIMALS[CODES]) for name in ANIMALS}
        | {f"p_{name}": 0.1 + 0.6 * (name == ANIMALS[GOOD]) for name in ANIMALS},
        ON_CODES[:1],
    ),
    "lists that are not used": (
        {"y_true": BITS, "pred_a": GOOD_BITS, "pred_b": FAIR_BITS, "pred_box": RNG.random((ROWS, 4)).tolist()}
        | {"pred_words": [["a", "b"][: row % 3] for row in range(ROWS)]},
        ON_BITS,
    ),
    "token scores beside one model": (
        {"y_true": BITS, "y_pred": GOOD_BITS, "token_logprobs": [[-0.5] * (2 + row % 3) for row in range(ROWS)]},
        ON_BITS[:1],
    ),
    "what is said about an answer": (
        {"y_true": BITS, "pred_a": GOOD_BITS, "prediction_time": RNG.random(ROWS), "pred_a_reason": TEXT},
        ON_BITS[:1],
    ),
    "options as text": ({"answer": LETTERS[CODES], **OPTIONS, "prediction": LETTERS[GOOD]}, ON_CODES[:1]),
    "options as fractions, and a model's own name": (
        {"answer": LETTERS[CODES], **{letter: RNG.random(ROWS) for letter in "ABCD"}, "gpt4": LETTERS[GOOD]},
        ON_CODES[:1],
    ),
    "logits under the classes' names": (
        {"y_true": ANIMALS[CODES]} | {name: 3 * (ANIMALS[GOOD] == name) + RNG.random(ROWS) for name in ANIMALS},
        ON_CODES[:1],
    ),
    "codes named as ids": (
        {"true_id": CODES, "true_name": ANIMALS[CODES], "pred_id": GOOD, "pred_name": ANIMALS[GOOD]},
        ON_CODES[:1],
    ),
    "a truth twice, answered by id": (
        {"label_id": CODES, "label": ANIMALS[CODES], "pred_label_id": GOOD},
        ON_CODES[:1],
    ),
    "a name beside the target": ({"target": CODES, "target_name": ANIMALS[CODES], "pred": ANIMALS[GOOD]}, ON_CODES[:1]),
    "an output that holds the classes": ({"label": ANIMALS[CODES], "output": ANIMALS[GOOD], **FEATURES}, ON_CODES[:1]),
    **{
        f"one-hot as {heading}": (
            {f"{name}_prob": 0.1 + 0.6 * (ANIMALS[GOOD] == name) for name in ANIMALS}
            | {heading.format(name): 1 * (ANIMALS[CODES] == name) for name in ANIMALS},
            ON_CODES[:1],
        )
        for heading in ("{}", "is_{}")
    },
    "an outcome beside each probability": (
        {f"prob_{name}": 0.1 + 0.6 * (ANIMALS[GOOD] == name) for name in ANIMALS}
        | {f"prob_{name}_outcome": 1 * (ANIMALS[CODES] == name) for name in ANIMALS},
        ON_CODES[:1],
    ),
}


@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize("case", AT_ONCE)
def test_what_is_plain_is_read_at_once(case, form, run):
    columns, wanted = AT_ONCE[case]
    getattr(pd.DataFrame(columns), f"to_{form}")(f"m.{form}", index=False)
    result = run(f"compare m.{form} -o r.json")
    assert result.exit_code == 0, result.stderr
    assert saved_figures() == pytest.approx(wanted)


TWO_TASKS = {"true_fine": CODES, "true_coarse": CODES // 2, "pred_fine_a": GOOD, "pred_coarse_a": GOOD // 2}
ON_COARSE = accuracy_score(CODES // 2, GOOD // 2)
# The figures of each command that is offered.
ONE_ROUND = {
    "models of 0 and 1": ({"label": BITS, "BERT": GOOD_BITS, "ours": FAIR_BITS, **FEATURES}, [ON_BITS]),
    "no usual name at all": ({"ours": GOOD_BITS, "label_value": BITS, "XLNet": FAIR_BITS, **FEATURES}, [ON_BITS]),
    "judges": ({"gpt_label": GOOD_BITS, "claude_label": FAIR_BITS, "human_label": BITS, **FEATURES}, [ON_BITS]),
    "a truth among models' names": ({"svm": GOOD, "species": CODES, "cnn": FAIR, **FEATURES}, [ON_CODES]),
    "a truth among features": ({**FEATURES, "Churned": BITS, "prediction": GOOD_BITS}, [ON_BITS[:1]]),
    "two tasks": (TWO_TASKS, [ON_CODES[:1], [ON_COARSE]]),
    "two plain answers": ({"y_true": CODES, "pred": GOOD, "prediction": FAIR}, [ON_CODES[:1], ON_CODES[1:], ON_CODES]),
    "codes against names": ({"y_true": ANIMALS[CODES], "y_pred": GOOD}, [ON_CODES[:1]]),
    "names against codes": ({"y_true": CODES, "y_pred": ANIMALS[GOOD]}, [ON_CODES[:1]]),
    "yes and no against bits": ({"y_true": BITS, "y_pred": np.array(["no", "yes"])[GOOD_BITS]}, [ON_BITS[:1]]),
    "signs against bits": ({"y_true": 2 * BITS - 1, "y_pred": GOOD_BITS}, [ON_BITS[:1]]),
    "scores by name against codes": (
        {"target": CODES} | {f"prediction_{name}": 0.1 + 0.6 * (name == ANIMALS[GOOD]) for name in ANIMALS},
        [ON_CODES[:1]],
    ),
    "a truth whose labels head the scores": (
        {"species": ANIMALS[CODES]} | {name: 0.1 + 0.6 * (name == ANIMALS[GOOD]) for name in ANIMALS},
        [ON_CODES[:1]],
    ),
    "two spellings of a class": (
        {"y_true": [*ANIMALS[CODES][1:], ANIMALS[CODES[0]].title()], "y_pred": ANIMALS[np.roll(GOOD, -1)]},
        [ON_CODES[:1], [ON_CODES[0] - (GOOD[0] == CODES[0]) / ROWS]],
    ),
    "a shift": ({"y_true": CODES + 1, "y_pred": GOOD}, [ON_CODES[:1]]),
    "sentences": (
        {"y_true": ANIMALS[CODES], "y_pred": [f"It is a {name}" for name in ANIMALS[GOOD]]},
        [ON_CODES[:1]],
    ),
    "three questions": (
        {"label_value": [*CODES, -100], "BERT": [*GOOD, 0], "XLNet": [*FAIR, 0]},
        [ON_CODES],
    ),
}


@pytest.mark.parametrize("case", ONE_ROUND)
def test_every_command_that_is_offered_gives_the_right_figures(case, run):
    columns, wanted = ONE_ROUND[case]
    result = run("compare -o r.json", write(as_csv(pd.DataFrame(columns))))
    assert result.exit_code == 2 and len(tries(result.stderr)) == len(wanted), result.stderr
    for arguments, figures in zip(tries(result.stderr), wanted, strict=True):
        assert run("", *arguments).exit_code == 0 and saved_figures() == pytest.approx(figures)


@pytest.mark.parametrize(
    "columns",
    [
        {"label": BITS, "ours": PROBABILITY},
        {"Churned": BITS, "probability": PROBABILITY},
        {"Churned": BITS, "xgb": PROBABILITY},
    ],
)
def test_a_probability_and_its_truth_find_each_other(columns, run):
    (arguments,) = tries(run("compare -o r.json", write(as_csv(pd.DataFrame(columns | FEATURES)))).stderr)
    assert run("", *arguments).exit_code == 0
    assert saved_figures("auc") == pytest.approx([roc_auc_score(BITS, PROBABILITY)])


@pytest.mark.parametrize(
    "columns",
    [
        {"first": CODES, "second": GOOD, "third": FAIR},
        {"BERT": ANIMALS[FAIR], "prediction": ANIMALS[GOOD]},
        {"category": ANIMALS[OTHER % 2], "prediction": GOOD_BITS},
        {"label": BITS, **FEATURES},
        {"answer": LETTERS[CODES], **{letter: RNG.integers(60, size=ROWS) for letter in "ABCD"}},
    ],
    ids=["no name is telling", "no truth", "an unrelated category", "no model", "only options"],
)
def test_no_command_is_offered_without_ground(columns, run):
    result = run("compare", write(as_csv(pd.DataFrame(columns))))
    assert result.exit_code == 2 and "Try" not in result.stderr


@pytest.mark.parametrize("name", ["original_label", "annotator_2"])
def test_a_second_opinion_on_the_truth_is_not_taken_for_a_model(name):
    with refusal("--predicted"):
        reportgen.compare({"label": ANIMALS[CODES], name: ANIMALS[GOOD]})


@pytest.mark.parametrize(
    ("columns", "actual", "wanted"),
    [
        (TWO_TASKS, "true_coarse", ON_COARSE),
        (
            {"label": CODES, "label_coarse": CODES // 2, "pred": GOOD, "pred_coarse": GOOD // 2},
            "label_coarse",
            ON_COARSE,
        ),
        ({"kind": CODES, "sub_kind": OTHER, "kind_pred": GOOD, "sub_kind_pred": OTHER}, "kind", ON_CODES[0]),
        (
            {"gold": nested(tone=OTHER, topic=CODES), "prediction": nested(note=TEXT, tone=OTHER, topic=GOOD)},
            "gold.topic",
            ON_CODES[0],
        ),
    ],
)
def test_answers_pair_with_their_truth_by_name(columns, actual, wanted):
    (model,) = reportgen.compare(pd.DataFrame(columns), actual=actual).results.models
    assert model.metrics["accuracy"].value == pytest.approx(wanted)


@pytest.mark.parametrize("quoting", [slice(None), slice(None, None, 10)], ids=["all", "some"])
def test_answers_that_quote_an_option_are_refused_as_such(quoting):
    answers = LETTERS[GOOD].astype(object)
    answers[quoting] = [OPTIONS[letter][row] for row, letter in enumerate(answers)][quoting]
    with refusal("the text of an option") as caught:
        reportgen.compare({"answer": LETTERS[CODES], **OPTIONS, "prediction": answers})
    assert "label_map" not in str(caught.value)


def test_free_text_is_not_called_another_coding():
    with refusal("300 different answers") as caught:
        reportgen.compare({"answer": LETTERS[CODES], "prediction": TEXT})
    assert "label_map" not in str(caught.value)


@pytest.mark.parametrize("rows", [2, 30])
def test_a_whole_test_set_in_each_row_is_not_multi_label(rows, run):
    frame = pd.DataFrame(
        {"model": range(rows), "y_true": [BITS.tolist()] * rows, "y_pred": [GOOD_BITS.tolist()] * rows}
    )
    result = run("compare --model-column model", write(as_csv(frame)))
    assert result.exit_code == 2 and "300 values in a row" in result.stderr and "Try" not in result.stderr


def test_the_class_limit_holds_for_scores():
    frame, _ = one_model(rows=20)
    scores = np.random.default_rng(0).random((20, 40_000))
    with refusal("40,000 classes, and the limit is 5,000") as caught:
        reportgen.compare({"y_true": frame.y_true, "y_pred": frame.y_pred, "logits": scores})
    assert caught.value.remedies == ({"no_scores": True},)
    assert np.array_equal(top_choice(scores.T)[0], scores.argmax(axis=1))


def test_a_list_that_the_files_share_is_not_taken_for_their_id():
    frame = pd.DataFrame({"input_ids": [[row, 1] for row in range(ROWS)], "y_true": BITS})
    models = reportgen.compare([frame.assign(y_pred=GOOD_BITS), frame.assign(y_pred=FAIR_BITS)]).results.models
    assert [model.metrics["accuracy"].value for model in models] == pytest.approx(ON_BITS)


@pytest.mark.parametrize("heading", ["model_answer", "llama"])
@pytest.mark.parametrize("seed", range(5))
def test_a_few_rows_of_options_are_no_scores(seed, heading, run):
    options = {letter: np.random.default_rng([seed, ord(letter)]).random(15) for letter in "ABCD"}
    truth, answers = np.arange(15) % 4, np.where(np.arange(15) % 5, np.arange(15) % 4, 0)
    file = write(as_csv(pd.DataFrame({"answer": LETTERS[truth], **options, heading: LETTERS[answers]})))
    for arguments in tries(run("compare -o r.json", file).stderr):
        run("", *arguments)
    assert saved_figures() == pytest.approx([accuracy_score(truth, answers)]) and saved_figures("auc") == [None]


def test_another_task_with_the_same_classes_is_no_model():
    other = np.random.default_rng(1).integers(4, size=ROWS)
    columns = {"y_hue": CODES, "y_hue_hat": GOOD, "y_size": other, "y_size_hat": np.where(BITS, other, 0)}
    frame = pd.DataFrame({name: ANIMALS[codes] for name, codes in columns.items()})
    with refusal("--predicted") as caught:
        reportgen.compare(frame, actual="y_hue")
    assert caught.value.remedies == ({"predicted": ["y_hue_hat"]},)


def test_classes_that_look_like_several_labels_are_offered_as_classes_too():
    genres = np.array(["Folk", "Folk Rock", "Pop Rock", "Pop", "Rock"])
    columns = {"y_true": genres[CODES + BITS], "y_pred": genres[GOOD + BITS]}
    with refusal("several labels") as caught:
        reportgen.compare(columns)
    (model,) = reportgen.compare(columns, **caught.value.remedies[1]).results.models
    assert model.metrics["accuracy"].value == pytest.approx(ON_CODES[0])
