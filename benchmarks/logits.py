"""Two models' logits of ImageNet's size, in memory. It writes the seconds that one side takes, imports apart.

python logits.py {reportgen,scikit-learn} SEED OUT.txt
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy.special import softmax
from sklearn import metrics

import reportgen

ROWS, CLASSES = 50_000, 1_000


def with_reportgen(truth, logits):
    reportgen.compare({name: {"y_true": truth, "logits": values} for name, values in logits.items()})


def with_scikit_learn(truth, logits):
    for values in logits.values():
        proba = softmax(values.astype(float), axis=1)
        metrics.classification_report(truth, proba.argmax(axis=1))
        metrics.roc_auc_score(truth, proba, multi_class="ovr")
        metrics.top_k_accuracy_score(truth, proba, k=5)
        metrics.log_loss(truth, proba)


if __name__ == "__main__":
    rng = np.random.default_rng(int(sys.argv[2]))
    truth = rng.permutation(ROWS) % CLASSES
    logits = {name: rng.standard_normal((ROWS, CLASSES), dtype=np.float32) for name in "ab"}
    for lead, values in zip((4.0, 4.1), logits.values(), strict=True):
        values[np.arange(ROWS), truth] += lead
    start = time.perf_counter()
    {"reportgen": with_reportgen, "scikit-learn": with_scikit_learn}[sys.argv[1]](truth, logits)
    Path(sys.argv[3]).write_text(str(time.perf_counter() - start))
