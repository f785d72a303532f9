import json

import numpy as np
import pandas as pd
import pytest
from helpers import ANIMALS, as_csv, assert_reads_as, compare_text, one_model, refusal, values

import reportgen

FRAME, SCORES = one_model(rows=300)
RANKS, SORTED = np.argsort(-SCORES), -np.sort(-SCORES)


@pytest.mark.parametrize("name", ["scores", "logprobs"])
def test_empty_dicts_are_no_scores(name):
    assert_reads_as(compare_text(as_csv(FRAME.assign(**{name: "{}"}))), FRAME)


@pytest.mark.parametrize("numbers", [["0", "1", "2"], ["01", "02", "03"], ["3", "2", "1"]])
def test_ranks_are_numbered_in_any_way(numbers):
    table = {f"pred_{n}": RANKS[:, rank] for rank, n in enumerate(numbers)}
    table |= {f"prob_{n}": SORTED[:, rank] for rank, n in enumerate(numbers)}
    assert_reads_as(reportgen.compare({"y_true": FRAME.y_true, **table}).results, FRAME, SCORES)


def test_choices_that_agree_once_are_not_two_models():
    table = {"y_true": FRAME.y_true, "pred_1": RANKS[:, 0], "pred_2": [RANKS[0, 0], *RANKS[1:, 1]]}
    with refusal("never agree.*--predicted pred_1"):
        reportgen.compare(table)
    assert_reads_as(reportgen.compare(table, predicted="pred_1").results, FRAME)


@pytest.mark.parametrize("classes", [2, 3])
def test_rising_scores_are_ranks_too(classes):
    frame, scores = one_model(classes=classes)
    with refusal("rise in every row.*--no-scores"):
        reportgen.compare({**frame, "probs": np.sort(scores)})


@pytest.mark.parametrize("names", [ANIMALS, [0, 1, 2]])
def test_an_answer_in_json_is_no_dict_of_scores(names):
    truth, answers = (np.take(names, FRAME[name]).tolist() for name in FRAME)
    text = as_csv(pd.DataFrame({"gold": truth, "prediction": [json.dumps({"label": own}) for own in answers]}))
    assert_reads_as(compare_text(text, extract="mention"), FRAME)


def test_a_first_answer_in_braces_is_one_wrong_answer():
    results = compare_text('gold,prediction\ncat,"{""error"": 429}"\ncat,cat\ndog,dog\ndog,dog\n')
    assert values(results)["accuracy"] == 0.75
