"""What the parts of a data set are called."""

import re

from reportgen.reading.words.conventions import squash

TRAINING, VALIDATION, TEST = "train", "validation", "test"
_SPLITS = {
    **dict.fromkeys(["train", "training", "trn", "insample"], TRAINING),
    **dict.fromkeys(["val", "valid", "validate", "validation", "dev", "devel", "calib", "calibration"], VALIDATION),
    **dict.fromkeys(["test", "testing", "tst", "holdout", "heldout", "eval", "oot", "outofsample"], TEST),
}
LONGEST = 30  # a longer value is text
NAMES = {"split", "set", "subset", "partition", "phase", "stage", "datasplit", "cvsplit", "dataset", "role"}
NUMBERED = {"split", "cvsplit", "datasplit"}  # with numbers, they may be folds or training and test rows
# Columns of true and false, with the value of the test rows.
FLAGS = {
    **dict.fromkeys(["istrain", "istraining", "intrain", "train", "training", "trainmask"], "0"),
    **dict.fromkeys(["istest", "intest", "isvalid", "isval", "isvalidation", "isholdout", "testmask"], "1"),
}


def split_of(value: str) -> str | None:
    """Also for `cifar_train` and `Test set`."""
    found = splits_in_name(value) if len(value) < LONGEST else set()
    return _SPLITS.get(squash(value)) or (found.pop() if len(found) == 1 else None)


def splits_in_name(name: str) -> set[str]:
    words = (re.sub(r"(?:set|data)?\d*$", "", word, count=1) for word in re.split(r"[\W_]+", name.casefold()))
    return {_SPLITS[word] for word in words if word in _SPLITS}
