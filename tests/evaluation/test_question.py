"""Options that cannot be met."""

import pytest
from helpers import BREAST_CANCER, refusal

import reportgen


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"require": "recal>=0.5"}, "Did you mean 'recall'"),
        ({"require": "recall"}, "in quotes"),
        ({"require": "recall>=90"}, "write 90%"),
        ({"metric": "acuracy"}, "Did you mean 'accuracy'"),
        ({"metric": "weighted_f1"}, "does not apply"),
        ({"metric": "cost"}, "--cost"),
        ({"baseline": "kn"}, "Did you mean 'knn'"),
        ({"max_drop": "f1=0.01"}, "--baseline"),
        ({"max_drop": "f1=-0.01", "baseline": "knn"}, "positive number"),
        ({"max_drop": "f1=0.01", "baseline": "knn"}, "no model to judge"),
        ({"treshold": 0.3}, "Did you mean 'threshold'"),
    ],
)
def test_bad_questions_are_refused(options, words):
    with refusal(words):
        reportgen.compare(BREAST_CANCER[0], **options)
