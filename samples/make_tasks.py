"""Write the samples of multi-label and of ordered classes.

python samples/make_tasks.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB

TAGS = {"billing": 1, "delivery": 1, "account": 0.7, "refund": 0.5, "bug": 0.3, "urgent": 0.2}  # with the share kept
TRAINING, TESTED = 1500, 800


def tagged():
    """Made-up word counts, from topics that stand for the tags of support tickets."""
    rng = np.random.default_rng(0)
    truth = rng.random((TRAINING + TESTED, len(TAGS))) < 0.35 * np.array(list(TAGS.values()))
    topics, everyday = rng.dirichlet(np.full(60, 0.6), len(TAGS)), rng.dirichlet(np.ones(60))
    words = rng.poisson(9 * truth @ topics + rng.gamma(3, 8, (len(truth), 1)) * everyday)
    for name, model in {"logistic": LogisticRegression(max_iter=2000), "naive_bayes": MultinomialNB()}.items():
        scores = OneVsRestClassifier(model).fit(words[:TRAINING], truth[:TRAINING]).predict_proba(words[TRAINING:])
        sides = {"y_true_": truth[TRAINING:].astype(int), "y_score_": scores.round(4)}
        columns = [pd.DataFrame(own, columns=list(TAGS)).add_prefix(side) for side, own in sides.items()]
        yield f"tags/{name}", pd.concat([pd.DataFrame({"id": np.arange(TESTED) + 1}), *columns], axis=1)


def graded():
    """How far diabetes went in a year, in five grades of equal size."""
    features, progress = datasets.load_diabetes(return_X_y=True)
    grades, folds = pd.qcut(progress, 5, labels=False) + 1, KFold(5, shuffle=True, random_state=0)
    for name, model in {"ridge": Ridge(0.05), "random_forest": RandomForestClassifier(random_state=0)}.items():
        answers = cross_val_predict(model, features, grades, cv=folds).round().clip(1, 5).astype(int)
        yield f"grades/{name}", pd.DataFrame({"id": np.arange(len(grades)) + 1, "y_true": grades, "y_pred": answers})


def main(folder):
    for name, frame in [*tagged(), *graded()]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        frame.to_csv(folder / f"{name}.csv", index=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
