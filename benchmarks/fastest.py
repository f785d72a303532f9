"""The fastest script known, on polars and rapidstats: four point values for each binary model, and nothing else.

python fastest.py OUT.json MODEL.csv...
"""

import json
import sys
from pathlib import Path

import polars as pl
from rapidstats import metrics


def evaluate(path):
    frame = pl.read_csv(path, columns=["y_true", "y_pred", "y_score"])
    truth, score = frame["y_true"] == "yes", frame["y_score"]
    return {
        "accuracy": metrics.confusion_matrix(truth, frame["y_pred"] == "yes").acc,
        "auc": metrics.roc_auc(truth, score),
        "average_precision": metrics.average_precision(truth, score),
        "brier": metrics.brier_loss(truth, score),
    }


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps([evaluate(path) for path in sys.argv[2:]]))
