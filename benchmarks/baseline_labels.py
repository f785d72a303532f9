"""The usual script for multi-label files: scikit-learn's report, AUC and average precision.

python baseline_labels.py OUT.json MODEL.csv...
"""

import json
import sys
from pathlib import Path

import pandas as pd
from sklearn import metrics


def evaluate(path):
    frame = pd.read_csv(path)
    truth, scores = frame.filter(like="y_true_").to_numpy(), frame.filter(like="y_score_").to_numpy()
    return {
        "table": metrics.classification_report(truth, scores >= 0.5, output_dict=True, zero_division=0),
        "auc": metrics.roc_auc_score(truth, scores, average=None).tolist(),
        "average_precision": metrics.average_precision_score(truth, scores, average=None).tolist(),
    }


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps([evaluate(path) for path in sys.argv[2:]]))
