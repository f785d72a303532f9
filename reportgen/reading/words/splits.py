"""What the parts of a data set are called."""

import re

from reportgen.reading.words.conventions import squash

TRAINING, VALIDATION, TEST = "train", "validation", "test"
_SPLITS = {
    **dict.fromkeys(["train", "training", "trn", "insample"], TRAINING),
    **dict.fromkeys(["val", "valid", "validate", "validation", "dev", "devel", "calib", "calibration"], VALIDATION),
    **dict.fromkeys(["test", "testing", "tst", "holdout", "heldout", "eval", "oot", "outofsample"], TEST),
}
NAMES = {"split", "set", "subset", "partition", "phase", "stage", "datasplit", "cvsplit", "dataset", "role"}
NUMBERED = {"split", "cvsplit", "datasplit"}  # with numbers, they may be folds or training and test rows
# Columns of true and false, with the value of the test rows.
FLAGS = {
    **dict.fromkeys(["istrain", "istraining", "intrain", "train", "training", "trainmask"], "0"),
    **dict.fromkeys(["istest", "intest", "isvalid", "isval", "isvalidation", "isholdout", "testmask"], "1"),
}


def split_of(value: str) -> str | None:
    """Also for `test_matched` and `Training set`."""
    first = next(filter(None, re.split(r"[\W_]+", value)), "") if len(value) < 30 else ""
    return _SPLITS.get(squash(value)) or _SPLITS.get(re.sub(r"(?:set|data)?\d*$", "", first.casefold(), count=1))


def splits_in_name(name: str) -> set[str]:
    return {split for word in re.split(r"[\W_]+", name) if (split := split_of(word))}
