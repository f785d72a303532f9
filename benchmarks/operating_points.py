"""How often a report is wrong at an operating point, in situations where the truth is known.

    python benchmarks/operating_points.py [WORD...] [--trials 1000] [--seed 0]

It prints the figures of docs/simulations.md. Negative cases score N(0, 1), and a model's positive cases
N(shift, width), so every true value can be worked out. Unless a situation says that they are equal, two models are
equal on the key alone: their curves have different shapes and cross there.
"""

import argparse
import functools
from dataclasses import dataclass, replace

import numpy as np
from error_rates import COLUMNS, cell, repeated
from scipy import optimize, special, stats

import reportgen
from reportgen.evaluation.comparison_spec import ComparisonSpec
from reportgen.evaluation.measurements import evaluate
from reportgen.evaluation.thresholds.other_folds import tuned_on_other_folds
from reportgen.evaluation.thresholds.tuning import TuningGoal, at_operating_point
from reportgen.options import VerdictOptions
from reportgen.results.base import SIGNIFICANCE
from reportgen.tasks.binary import Binary
from reportgen.testset import Run, Sample, TestSet

TASK = Binary(["0", "1"], 1)
GRID = np.linspace(-7, 9, 16_001)
SHARED = 0.6  # of the noise in two models' scores
CUT = 1.2  # the score from which a model says yes, which is a probability of a half
KEYS = [
    *("recall@fpr:0.05", "recall@precision:0.8", "specificity@recall:0.9", "precision@top:150"),
    *("precision@prevalence:0.02", "npv@prevalence:0.02", "net_benefit@0.3"),
    *("precision@recall:0.8", "f2", "f0.5"),
]
RANKED = [*KEYS[:4], KEYS[7]]
GOALS = ["recall:0.9", "fpr:0.05", "precision:0.8", "f1", "f2"]


def true_rates(cuts, shift, width, prevalence):
    """The metrics of labels at these cut-offs."""
    recall, alarms = special.ndtr((shift - cuts) / width), special.ndtr(-cuts)
    tp, flagged = prevalence * recall, prevalence * recall + (1 - prevalence) * alarms
    scores = {f"f{beta:g}": (1 + beta**2) * tp / (beta**2 * prevalence + flagged) for beta in (0.5, 1, 2)}
    return scores | {"recall": recall, "fpr": alarms, "precision": tp / flagged}


def true_tuned_value(goal, key, shift, prevalence):
    """A metric at the cut-off that endless cases would choose."""
    (name, _, level), rates = goal.partition(":"), true_rates(GRID, shift, 1, prevalence)
    return rates[key][np.argmin(abs(rates[name] - float(level))) if level else np.argmax(rates[name])]


def true_value(key, shift, width, rows, prevalence):
    if "@" not in key:
        return true_rates(CUT, shift, width, prevalence)[key]
    stem, _, parameter = key.replace("benefit@", "benefit:").rpartition(":")
    level = float(parameter)
    cuts = {"net_benefit": CUT + special.logit(min(level, 0.5))}.get(stem, CUT if "prevalence" in stem else GRID)
    recall, alarms = special.ndtr((shift - cuts) / width), special.ndtr(-cuts)
    tp, fp = prevalence * recall, (1 - prevalence) * alarms
    match stem:
        case "recall@fpr":
            return np.interp(-level, -alarms, recall)
        case "recall@precision":
            return recall[np.argmax(tp >= level * (tp + fp))]
        case "specificity@recall":
            return 1 - np.interp(-level, -recall, alarms)
        case "precision@recall":
            return np.interp(-level, -recall, tp / (tp + fp))
        case "precision@top":
            return np.interp(-level / rows, -(tp + fp), tp) * rows / level
        case "precision@prevalence":
            return level * recall / (level * recall + (1 - level) * alarms)
        case "npv@prevalence":
            return (1 - level) * (1 - alarms) / ((1 - level) * (1 - alarms) + level * (1 - recall))
    return tp - fp * level / (1 - level)


@dataclass(frozen=True, eq=False)
class Situation:
    name: str
    keys: list
    rows: int = 1000
    prevalence: float = 0.25
    shift: float = 2.0
    gain: float = 0  # in the second model's shift, which makes it really better
    step: float = 0  # that scores are rounded to; the curves then have one shape, and the truth is not worked out
    groups: int = 0
    weights: str = ""
    runs: int = 1
    folds: int = 0
    claim: str = "winner"  # or "slice", or the key of a metric of labels

    @functools.cache  # noqa: B019
    def models(self, key):
        """Each one's shift and width, and the first's true value."""
        truth = true_value(key, self.shift, 1, self.rows, self.prevalence)
        if self.step or self.gain or self.claim != "winner":
            return [(self.shift, 1), (self.shift + self.gain, 1)], truth
        shift = optimize.brentq(lambda own: true_value(key, own, 1.4, self.rows, self.prevalence) - truth, 0.05, 5)
        return [(self.shift, 1), (shift, 1.4)], truth

    def noise(self, rng, group):
        own = rng.normal(size=self.rows)
        return 0.3**0.5 * rng.normal(size=self.groups)[group] + 0.7**0.5 * own if self.groups else own

    def cases(self, rng):
        group = rng.integers(0, self.groups or 1, self.rows)
        chance = np.full(self.rows, 0.5 if self.weights == "class" else self.prevalence)
        if self.groups:
            chance = rng.beta(8 * self.prevalence, 8 * (1 - self.prevalence), self.groups)[group]
        truth = rng.random(self.rows) < chance
        weight = 2 * np.where(truth, self.prevalence, 1 - self.prevalence)
        if self.weights == "uneven":
            weight = rng.lognormal(-0.5, 1, self.rows)
        columns = {"y_true": truth.astype(int), "g": group, "w": weight, "part": rng.integers(0, 4, self.rows)}
        return columns | {"fold": (group if self.groups else np.arange(self.rows)) % (self.folds or 1)}

    def scores(self, rng, key, cases):
        """Each run of each model, with its name."""
        shared = SHARED**0.5 * self.noise(rng, cases["g"])
        for name, (shift, width) in zip("ab", self.models(key)[0], strict=True):
            for _ in range(self.runs):
                luck = rng.normal(0, 0.08, self.folds or 1)[cases["fold"]] if self.runs + self.folds > 1 else 0
                noise = shared + (1 - SHARED) ** 0.5 * self.noise(rng, cases["g"])
                scores = np.where(cases["y_true"], shift + luck + width * noise, noise)
                yield name, special.expit((np.round(scores / self.step) * self.step if self.step else scores) - CUT)

    def trial(self, rng, key):
        cases = self.cases(rng)
        scores = list(self.scores(rng, key, cases))
        if self.claim == "slice":
            tables = {name: {"y_true": cases["y_true"], "part": cases["part"], "y_score": own} for name, own in scores}
            results = reportgen.compare(tables, metric=key, by="part", baseline="a").results
            return {"false": any(own.regressed or own.leader_beaten_by for own in results.slices)}
        judged = key if self.claim == "winner" else self.claim
        found = self.measured(key, judged, cases, scores)
        has_winner = len(found.values(judged)) == 2 and found.difference(judged, "a", "b").p < SIGNIFICANCE
        outcome, estimate = {"finds" if self.gain else "false": has_winner}, found.models["a"].estimates[judged]
        if judged == key and not self.step and estimate.value is not None:
            outcome["covers"] = estimate.low <= self.models(key)[1] <= estimate.high
        return outcome

    def measured(self, key, judged, cases, scores, goal=None):
        """Only these metrics, where `key` decides, which is many times quicker than a whole report."""
        sample = Sample(
            cases["y_true"],
            [Run(name, (own >= 0.5).astype(np.int8), own, is_probability=True) for name, own in scores],
            weight=cases["w"] if self.weights else None,
            group=cases["g"] if self.groups else None,
            folds=cases["fold"][None] if self.folds else None,
        )
        question = ComparisonSpec.of(VerdictOptions(metric=key, tune_for=goal))
        test_set = at_operating_point(TestSet(TASK.name, TASK.classes, [], 1, [sample], [], []), question, {}, False)
        if goal:
            test_set = tuned_on_other_folds(test_set, question, TuningGoal.of(question))
        return evaluate(
            TASK, test_set.samples, {own: question.metrics(TASK)[own] for own in (key, judged)}, in_depth=False
        )


@dataclass(frozen=True, eq=False)
class Tuned(Situation):
    """Models of one shape whose cut-offs come from the other folds. Its keys are goals, and `claim` is what decides."""

    folds: int = 5

    def trial(self, rng, key):
        cases = self.cases(rng)
        measured = self.measured(self.claim, self.claim, cases, list(self.scores(rng, self.claim, cases)), key)
        estimate, truth = measured.models["a"].estimates[self.claim], self.truth(key)
        if key.startswith(self.claim + ":"):  # the goal is always covered, so this asks about the cut-off for use
            cut = CUT + special.logit(measured.models["a"].model_runs.runs[0].cut_offs.tuning.for_use)
            truth = true_rates(cut, self.shift, 1, self.prevalence)[self.claim]
        return {
            "finds" if self.gain else "false": measured.difference(self.claim, "a", "b").p < SIGNIFICANCE,
            "covers": estimate.low <= truth <= estimate.high,
        }

    @functools.cache  # noqa: B019
    def truth(self, goal):
        return true_tuned_value(goal, self.claim, self.shift, self.prevalence)


plain = Situation("1,000 cases, a quarter positive", KEYS)
RARE_KEYS = ["recall@fpr:0.01", "recall@precision:0.5", "specificity@recall:0.9", "precision@top:30", *KEYS[4:6]]
THIN_KEYS = ["recall@fpr:0.02", "recall@precision:0.9", "specificity@recall:0.95", "precision@top:20", *KEYS[4:7]]
SITUATIONS = [
    plain,
    replace(plain, name="A real gap", gain=0.3),
    replace(plain, name="Scores with about 12 values", step=0.6),
    Situation("Rare: 40 positives in 2,000", [*RARE_KEYS, "net_benefit@0.5", *KEYS[7:]], 2000, 0.02, 2.5),
    Situation(
        "Thin: 200 cases, with about 3 mistakes at a cut-off", [*THIN_KEYS, "precision@recall:0.95", *KEYS[8:]], 200
    ),
    Situation(
        "Weak models, for which the goal is barely in reach",
        ["recall@precision:0.7", "precision@recall:0.1"],
        shift=1.0,
    ),
    replace(plain, name="50 groups", groups=50),
    replace(plain, name="Weights that undo a balanced sample", weights="class"),
    replace(plain, name="Uneven weights", weights="uneven"),
    replace(plain, name="Three runs each", runs=3),
    replace(plain, name="Five folds", folds=5),
    replace(plain, name="A real gap under five folds", folds=5, gain=0.3),
    replace(plain, name="Any claim in four slices, between equal models", claim="slice"),
    replace(plain, name="A gap in F1 at the cut-offs, between equal models", keys=RANKED, claim="f1"),
    replace(plain, name="A gap in recall at the cut-offs, between equal models", keys=RANKED, claim="recall"),
    Tuned("Tuned on other folds, judged on F1", GOALS, claim="f1"),
    Tuned("Tuned on other folds, judged on recall", GOALS, claim="recall"),
    Tuned("Tuned on other folds, judged on precision", GOALS, claim="precision"),
    Tuned("Tuned on other folds of 200 cases, judged on F1", GOALS[::3], 200, claim="f1"),
    Tuned("Tuned on other folds of 50 groups, judged on F1", GOALS[::3], groups=50, claim="f1"),
    Tuned("Tuned on other folds with uneven weights, judged on F1", GOALS[::3], weights="uneven", claim="f1"),
    Tuned("Tuned on other folds, with a real gap in F1", GOALS[::3], claim="f1", gain=0.3),
]


def print_gate_passes():
    """How often a true recall passes a floor of 90% on its value and on its lower limit: exact binomial sums."""
    print("\n| Positives | True recall | `recall>=0.9` | `recall.low>=0.9` |\n|--:|--:|--:|--:|")
    for positives in (50, 500):
        hits = np.arange(int(0.9 * positives), positives + 1)  # with fewer, both rules fail
        outcomes = np.array([gate_outcomes(count, positives) for count in hits])
        for recall in (0.86, 0.89, 0.95, 0.99):
            rates = stats.binom.pmf(hits, positives, recall) @ outcomes
            print(f"| {positives} | {recall:.0%} |", *(f"{rate:.2%} |" for rate in rates))


def gate_outcomes(hits, positives):
    table = {"y_true": [1] * positives + [0] * positives, "y_pred": [1] * hits + [0] * (2 * positives - hits)}
    checks = reportgen.compare(table, positive="1", require=["recall>=0.9", "recall.low>=0.9"]).results.gate.checks
    return [check.outcome == "passed" for check in checks]


def rates(situation, key, trials, seed):
    rng = np.random.default_rng([seed, *situation.name.encode(), *key.encode()])
    return repeated(lambda: situation.trial(rng, key), trials)


def main(words, trials, seed):
    print("| Situation and key |", " | ".join(COLUMNS.values()), "|\n|---|--:|--:|--:|")
    for situation in SITUATIONS:
        keys = [key for key in situation.keys if all(word in f"{situation.name} {key}" for word in words)]
        if keys:
            print(f"| *{situation.name}* | | | |")
        for key in keys:
            found = rates(situation, key, trials, seed)
            print(f"| `{key}` |", *(f"{cell(kind, found.get(kind))} |" for kind in COLUMNS), flush=True)
    if all(word in "The gate" for word in words):
        print_gate_passes()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", help="only the rows whose situation or key holds them all")
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
