"""Write predictions of scikit-learn models as reportgen reads them: in cross-validation, and in several runs.

python samples/make_predictions.py FOLDER
"""

import sys
from pathlib import Path

import pandas as pd
from sklearn import datasets
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

FOLDS, REPEATS, RUNS = 5, 3, 5


def predictions(model, features, truth, train, test):
    """Trains on some rows, and answers the others."""
    model = clone(model).fit(features[train], truth[train])
    scores = pd.DataFrame(model.predict_proba(features[test]).round(6), columns=model.classes_)
    frame = pd.DataFrame({"id": test + 1, "y_true": truth[test], "y_pred": scores.idxmax(axis=1)})
    return frame.assign(y_score=scores.iloc[:, 1]) if scores.shape[1] == 2 else frame.join(scores.add_prefix("proba_"))


def in_folds(model, features, truth):
    """Every model must get the same folds, so their seed is fixed."""
    splits = RepeatedStratifiedKFold(n_splits=FOLDS, n_repeats=REPEATS, random_state=0).split(features, truth)
    return pd.concat(
        predictions(model, features, truth, *rows).assign(repeat=number // FOLDS, fold=number % FOLDS)
        for number, rows in enumerate(splits)
    )


def in_runs(make_model, features, truth):
    """One test set, and a new seed for each training."""
    rows = train_test_split(pd.RangeIndex(len(truth)), test_size=0.4, stratify=truth, random_state=0)
    return pd.concat(predictions(make_model(seed), features, truth, *rows).assign(seed=seed) for seed in range(RUNS))


def network(*layers):
    return lambda seed: make_pipeline(StandardScaler(), MLPClassifier(layers, max_iter=2000, random_state=seed))


def main(folder):
    cancer, digits = datasets.load_breast_cancer(), datasets.load_digits()
    biopsies = cancer.data, cancer.target_names[cancer.target]
    parity = digits.data, pd.Series(digits.target % 2).map({0: "even", 1: "odd"}).to_numpy()
    files = {
        "folds/logistic": in_folds(make_pipeline(StandardScaler(), LogisticRegression(max_iter=5000)), *biopsies),
        "folds/random_forest": in_folds(RandomForestClassifier(random_state=0), *biopsies),
        "folds/tree": in_folds(DecisionTreeClassifier(min_samples_leaf=5, random_state=0), *biopsies),
        "runs/narrow_net": in_runs(network(4), *parity),
        "runs/wide_net": in_runs(network(128), *parity),
    }
    for name, frame in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        frame.to_csv(folder / f"{name}.csv", index=False, float_format="%.6f")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
