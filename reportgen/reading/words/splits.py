"""What the parts of a data set are called."""

import re

from reportgen.reading.words.conventions import squash, words_in

TRAINING, VALIDATION, TEST = "train", "validation", "test"
_SPLITS = {
    **dict.fromkeys(["train", "training", "trn", "insample", "trainval"], TRAINING),
    **dict.fromkeys(["val", "valid", "validate", "validation", "dev", "devel", "calib", "calibration"], VALIDATION),
    **dict.fromkeys(["test", "testing", "tst", "holdout", "heldout", "eval", "oot", "outofsample"], TEST),
}
LONGEST = 30  # a longer value is text
# With numbers, they may be folds or training and test rows.
NUMBERED = {"split", "splitid", "cv", "cvsplit", "datasplit"}
VAGUE = {"phase", "stage", "role"}  # as often a feature, of which "training" is one value among several
NAMES = NUMBERED | VAGUE | {"set", "subset", "partition", "dataset"}
# These count only where every value names a split.
_IN_COMPANY = {
    **dict.fromkeys(["tr", "fit", "analysis", "derivation", "development"], TRAINING),
    "va": VALIDATION,
    **dict.fromkeys(["te", "predict", "assessment", "external", "unseen", "ood"], TEST),
}
_FLAG = re.compile(r"(?:is|in)?(?P<split>.+?)(?:set|data|mask|flag|row|img|image|sample|split)?")


def test_flag(name: str) -> str | None:
    """For a column of true and false, such as `is_train`: the value of the test rows."""
    key = squash(name)
    if key == "partind":  # SAS marks the training rows
        return "0"
    match = _FLAG.fullmatch(key)
    split = _SPLITS.get(match["split"]) if match else None
    if split is None or (split == VALIDATION and not key.startswith("isval")):
        return None
    return "0" if split == TRAINING else "1"


def splits_of(values: list[str]) -> dict[str, str | None]:
    kinds = {value: split_of(value) or _IN_COMPANY.get(squash(value)) for value in values}
    return kinds if all(kinds.values()) else {value: split_of(value) for value in values}


def split_of(value: str) -> str | None:
    """Also for `cifar_train` and `Test set`."""
    found = splits_in_name(value) if len(value) < LONGEST else set()
    return _SPLITS.get(squash(value)) or (found.pop() if len(found) == 1 else None)


def splits_in_name(name: str) -> set[str]:
    words = (re.sub(r"(?:set|data)?\d*$", "", word, count=1) for word in words_in(name))
    return {_SPLITS[word] for word in words if word in _SPLITS}
