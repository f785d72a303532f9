"""An answer among other words is read right or refused, and never silently wrong."""

import re
import shlex

import pytest
from helpers import refusal, values

import reportgen

INTENTS, LETTERS, YES_NO = ["top_up", "card_lost"], list("DABC"), ["maybe", "no", "yes"]


def answered(classes, answer, **options):
    table = {"y_true": [*classes, classes[0]], "y_pred": [*classes, answer]}
    row = reportgen.compare(table, classes=classes, **options).results.models[0].matrix.counts[0]
    return [*classes, None][0 if row[0] == 2 else row.index(1, 1)]


@pytest.mark.parametrize("answer", ["card\\_lost", "Ġcard_lost", "▁card_lost", "**card\\_lost**"])
def test_escapes_and_a_tokenizers_marks_need_no_option(answer):
    assert answered(INTENTS, answer) == "card_lost"


@pytest.mark.parametrize(
    ("classes", "answer", "wanted"),
    [
        (INTENTS, "Intent: card lost", "card_lost"),
        (INTENTS, "It is Card-Lost.", "card_lost"),
        (INTENTS, "CardLost", "card_lost"),
        (INTENTS, "I'd say card\\_lost", "card_lost"),
        (INTENTS, "Answer:\\ncard_lost", "card_lost"),
        (INTENTS, "-card_lost", "card_lost"),
        (INTENTS, "So _card_lost_ it is", "card_lost"),
        (LETTERS, "the answer is b", "B"),
        (LETTERS, "a) Paris", "A"),
        (LETTERS, "A seems right", "A"),
        (LETTERS, "I'd pick b, e.g. as it is a city", "B"),
        (LETTERS, "A, B or C", None),
        (["0", "1"], "The statement is true.", "1"),
        (YES_NO, "Yes, there is no doubt.", "yes"),
        (YES_NO, "No it does not", "no"),
        (list("12345"), "Rating: 3/5", "3"),
        (list("12345"), "4 stars out of 5", "4"),
    ],
)
def test_a_mention(classes, answer, wanted):
    with refusal("--extract mention"):
        answered(classes, answer)
    assert answered(classes, answer, extract="mention") == wanted


def test_a_mention_of_a_name_that_is_mapped():
    assert answered(["0", "1"], "Yes, it is.", extract="mention", label_map="yes=1,no=0") == "1"


@pytest.mark.parametrize(
    ("classes", "answer"), [(YES_NO, "I have no idea"), (LETTERS, "It is a city"), (["0", "1"], "at -1")]
)
def test_an_ordinary_word_is_no_mention(classes, answer):
    assert answered(classes, answer) is None


@pytest.mark.parametrize(
    ("classes", "answer", "first", "last"),
    [
        (LETTERS, "B - Vitamin C", "B", "C"),
        (LETTERS, "B, A is wrong", "B", "A"),
        (LETTERS, "Between A and B, I pick a safe b", "A", "B"),
        (LETTERS, "A sounds right", "A", "A"),
        (["ham", "spam", "not spam"], "Spam at first sight, but not spam", "spam", "not spam"),
    ],
)
def test_an_unclear_answer_is_refused_with_patterns_that_settle_it(classes, answer, first, last):
    with refusal("not clear which class") as caught:
        answered(classes, answer, extract="mention")
    patterns = [shlex.split(own)[0] for own in re.findall(r"--extract ('[^']+')", caught.value.for_shell)]
    assert [answered(classes, answer, extract=pattern) for pattern in patterns] == [first, last]


@pytest.mark.parametrize(
    ("classes", "answer", "pairs"),
    [(["0", "1"], "Yes", "Yes=1"), (["0", "1"], "Yes, it is.", "Yes=1"), (["no", "yes"], "True", "true=yes")],
)
def test_an_answer_from_another_pair_of_words(classes, answer, pairs):
    table = {"y_true": [*classes, classes[1]], "y_pred": [*classes, answer]}
    with refusal(f"--label-map {pairs}"):
        reportgen.compare(table)
    assert values(reportgen.compare(table, label_map=pairs, extract="mention").results)["accuracy"] == 1
