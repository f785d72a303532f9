"""How often a winner is named among equal models, and how often intervals hold the truth.

    python benchmarks/calibrate_verdict.py [--runs 4000] [--seed 0]

Every run goes through `reportgen.compare`. Scores are normal with unit variance, shifted for positive cases, so each
metric's true value has a closed form or an integral.
"""

import argparse
import math
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy import integrate, special

import reportgen

SHIFT = 1.8  # an AUC of 0.90
SHARED_NOISE = 0.6  # the correlation between two models' scores
COVERED = ("accuracy", "f1", "mcc", "auc", "average_precision")
BALANCED, RARE = 0.5, 0.05
LEAD = 0.3  # in the shift, which makes an AUC of 0.93
COLUMNS = {"2 models": (2, 0), "3 models": (3, 0), "10 models": (10, 0), "A real gap between 2": (2, LEAD)}


def cut_off(prevalence):
    return SHIFT / 2 if prevalence == BALANCED else SHIFT


def draw(rng, rows, prevalence, models, with_scores, lead=0.0):
    truth = rng.random(rows) < prevalence
    shared = math.sqrt(SHARED_NOISE) * rng.standard_normal(rows) + SHIFT * truth
    table = {"y_true": truth}
    for model in range(models):
        score = shared + math.sqrt(1 - SHARED_NOISE) * rng.standard_normal(rows)
        score += (model == 0) * lead * (truth - 0.5)
        table[f"pred_m{model}"] = score >= cut_off(prevalence)
        if with_scores:
            table[f"score_m{model}"] = score
    return table


def true_values(prevalence):
    def positives_above(level):
        return prevalence * special.ndtr(SHIFT - level)

    def negatives_above(level):
        return (1 - prevalence) * special.ndtr(-level)

    def precision_density(level):
        precision = positives_above(level) / (positives_above(level) + negatives_above(level))
        return precision * math.exp(-((level - SHIFT) ** 2) / 2) / math.sqrt(2 * math.pi)

    tp, fp = positives_above(cut_off(prevalence)), negatives_above(cut_off(prevalence))
    fn, tn = prevalence - tp, 1 - prevalence - fp
    return {
        "accuracy": tp + tn,
        "f1": 2 * tp / (2 * tp + fp + fn),
        "mcc": (tp * tn - fp * fn) / math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
        "auc": special.ndtr(SHIFT / math.sqrt(2)),
        "average_precision": integrate.quad(precision_density, -8, 10)[0],
    }


def winners(models, metric, prevalence, rows, runs, seed, lead=0.0):
    """The share of runs that name a winner among models that are equally good, but for the first one's lead."""
    rng = np.random.default_rng([seed, models, rows, round(prevalence * 100)])
    tables = (draw(rng, rows, prevalence, models, with_scores=False, lead=lead) for _ in range(runs))
    return sum(reportgen.compare(table, metric=metric).verdict.winner is not None for table in tables) / runs


def coverage(prevalence, rows, runs, seed):
    """For each metric, the share of runs whose interval holds the true value."""
    rng, truth = np.random.default_rng([seed, rows, round(prevalence * 100)]), true_values(prevalence)
    hits = dict.fromkeys(COVERED, 0)
    for _ in range(runs):
        metrics = reportgen.compare(draw(rng, rows, prevalence, 1, with_scores=True)).results.models[0].metrics
        for key in COVERED:
            hits[key] += metrics[key].low is not None and metrics[key].low <= truth[key] <= metrics[key].high
    return {key: count / runs for key, count in hits.items()}


def main(runs, seed):
    contests = [
        (metric, share, rows) for metric, share in (("accuracy", BALANCED), ("mcc", RARE)) for rows in (300, 3000)
    ]
    settings = [(share, rows) for share in (BALANCED, RARE) for rows in (300, 3000)]
    with ProcessPoolExecutor() as pool:
        named = {
            c: [pool.submit(winners, models, *c, runs, seed, lead) for models, lead in COLUMNS.values()]
            for c in contests
        }
        covered = {setting: pool.submit(coverage, *setting, runs, seed) for setting in settings}
        print(
            "| Metric | Positives | Rows |", *(f"{name} |" for name in COLUMNS), "\n|---|" + "--:|" * (len(COLUMNS) + 2)
        )
        for (metric, share, rows), shares in named.items():
            print(f"| {metric} | {share:.0%} | {rows:,} |", *(f"{own.result():.1%} |" for own in shares), flush=True)
        print("\n| Positives | Rows |", *(f"{key} |" for key in COVERED), "\n|" + "--:|" * (len(COVERED) + 2))
        for (share, rows), shares in covered.items():
            print(f"| {share:.0%} | {rows:,} |", *(f"{own:.1%} |" for own in shares.result().values()), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
