"""How often a trend of weeks raises a false alarm, and how soon it finds a real fall, in simulated logs.

    python benchmarks/period_rates.py [NAME...] [--trials 1000] [--seed 0] [--public]

It prints the tables of periods in docs/simulations.md. An alarm is a week that fails --fail-if-worse. For speed,
the counts go straight to the tests. With --public, each week is a run of `reportgen.trend` on the log so far, which is
far slower.
"""

import argparse

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy.special import expit, logit

import reportgen
from reportgen.decision.trend_status import current_deviations, is_alarm
from reportgen.evaluation.trends.deviations import PeriodMonitor
from reportgen.evaluation.trends.periods import Observation, Period
from reportgen.results.overviews import Quantity, TrendPoint

BEHIND = [1, 2, 3, 4, 5, 6, 8, 12, 26]
SINCE = [1, 2, 4, 8, 12, 16, 20, 26]
MAX_FALSE = 0.03
NEVER = 1000


class Log(Struct, frozen=True):
    """How a log is drawn. The mix of classes and each recall vary from week to week, on the logit scale."""

    cases: int = 3000
    mix: tuple[float, ...] = (0.75, 0.25)
    recalls: tuple[float, ...] = (0.95, 0.75)  # of two classes, the specificity and the recall
    variation: float = 0.2  # about 4 points at 75%
    correlation: float = 0  # of each week with the next
    size_variation: float = 0  # on the log scale
    models: int = 1
    slices: int = 1
    labels_lag: int = 0  # the latest weeks that have no labels; the first week always has them
    healthy: int = 12  # weeks before any change
    step: tuple[float, ...] = (0, 0)  # in each recall
    slope: float = 0  # a week, in the last class's recall
    lasts: int = NEVER
    later_mix: tuple[float, ...] | None = None

    def counts(self, rng, weeks):
        """Return counts by week, model, slice, class and answer. Models share the cases, and vary independently."""
        classes, since = len(self.mix), np.arange(weeks) - self.healthy + 1
        has_changed = ((since > 0) & (since <= self.lasts))[:, None]
        mix = np.where(has_changed, self.later_mix or self.mix, self.mix)
        mix = mix * np.exp(self._wander(rng, mix.shape) / np.sqrt(2))
        sizes = self.cases / self.slices * np.exp(rng.normal(0, self.size_variation, (weeks, 1)))
        cases = rng.poisson((sizes * mix / mix.sum(1, keepdims=True))[:, None, None], (weeks, 1, self.slices, classes))
        level = self.recalls + has_changed * np.resize(self.step, classes).astype(float)
        level[:, -1] += self.slope * since.clip(0)
        wander = self._wander(rng, (weeks, self.models, self.slices, classes))
        recalls = expit(logit(level.clip(0, 1))[:, None, None] + wander)[..., None]
        return rng.multinomial(cases, np.where(np.eye(classes), recalls, (1 - recalls) / (classes - 1)))

    def _wander(self, rng, shape):
        values = rng.normal(0, self.variation, shape)
        for week in range(1, len(values)):
            values[week] = self.correlation * values[week - 1] + np.sqrt(1 - self.correlation**2) * values[week]
        return values

    def labelled(self, latest):
        """Return how many weeks have labels, when this one is the latest."""
        return max(latest + 1 - self.labels_lag, 1)


def observations(week):
    """Yield what a trend observes in one week's counts, but for what cannot raise an alarm."""
    for model, by_slice in enumerate(week):
        matrix = by_slice.sum(0)
        parts = [(("part", str(place)), own) for place, own in enumerate(by_slice) if len(by_slice) > 1]
        for part, own in [((), matrix), *parts]:
            for code, (hits, cases) in enumerate(zip(own.diagonal().tolist(), own.sum(1).tolist(), strict=True)):
                if cases:
                    quantity = Quantity("recall", str(code), *part)
                    yield (f"m{model}", quantity), Observation.of_share(hits / cases, cases, cases)
        answers = matrix.sum(0).tolist()
        for code in [1] if len(matrix) == 2 else range(len(matrix)):
            share = Observation.of_share(answers[code] / sum(answers), sum(answers), None)
            yield (f"m{model}", Quantity("answers", str(code))), share


def direct(log, counts, places):
    """Return whether there is an alarm when each of these weeks is the latest."""
    seen = [dict(observations(week)) for week in counts]

    def points(latest):
        return [TrendPoint("", "", int(place < log.labelled(latest)), []) for place in range(latest + 1)]

    def watched(latest):
        monitor = PeriodMonitor(is_alarm)
        for place, point in enumerate(points(latest)):
            monitor.add(place, Period(point, seen[place]))
        return monitor.deviations

    # A week is judged by earlier ones alone, so one pass serves all, unless labels come in between.
    once = watched(max(places)) if log.labels_lag in (0, NEVER) else None
    alarms = []
    for latest in places:
        own = points(latest)
        deviations = current_deviations(watched(latest) if once is None else once, own)
        alarms.append(any(is_alarm(deviation, own[deviation.place]) for deviation in deviations))
    return alarms


def public(log, counts, places):
    """Return the same as `direct`, from count tables and the public API."""
    alarms = []
    for latest in places:
        tables = {}
        for model in range(log.models):
            own = counts[: latest + 1, model]
            week, part, actual, answer = np.nonzero(own)
            tables[f"m{model}"] = {
                "day": (np.datetime64("2026-01-05") + np.timedelta64(7, "D") * week).astype(str),
                "part": np.char.add("p", part.astype(str)),
                "y_true": np.where(week < log.labelled(latest), actual, None).tolist(),
                "y_pred": answer,
                "n": own[own > 0],
            }
        by = {"by": "part"} if log.slices > 1 else {}
        alarms.append(not reportgen.trend(tables, over="day", every="week", count="n", fail_if_worse=True, **by).passed)
    return alarms


def rates(log, places, trials, seed, judge=direct):
    """Return the share of the logs with an alarm at each of these weeks."""
    rng = np.random.default_rng(seed)
    return np.mean([judge(log, log.counts(rng, max(places) + 1), places) for _ in range(trials)], axis=0)


TEN = Log(mix=(0.1,) * 10, recalls=(0.75,) * 10)
FIVE_POSITIVES, FIFTEEN_POSITIVES = (Log(mix=(1 - n / 3000, n / 3000), recalls=(0.995, 0.75)) for n in (5, 15))
FALL, DEAD = (0, -0.25), (1, -1)

HEALTHY = {
    "plain": ("Weeks that do not vary, but for the luck of their cases", Log(variation=0)),
    "varying": ("Weeks that vary", Log()),
    "wide": ("Weeks that vary twice as much", Log(variation=0.4)),
    "correlated": ("Each week correlates with the next at 0.5", Log(correlation=0.5)),
    "very_correlated": ("The same at 0.7", Log(correlation=0.7)),
    "wide_correlated": ("The same, varying twice as much", Log(correlation=0.7, variation=0.4)),
    "five_positives": ("About 5 positives a week", FIVE_POSITIVES),
    "fifteen_positives": ("About 15 positives a week", FIFTEEN_POSITIVES),
    "ten_classes": ("Ten classes", TEN),
    "unequal": ("Weeks of about 150 to 60,000 cases", Log(size_variation=1.5)),
    "two_models": ("Two models", Log(models=2)),
    "slices": ("Five slices", Log(slices=5)),
    "late_labels": ("The latest week has no labels yet", Log(labels_lag=1)),
    "no_labels": ("Only the first week has labels", Log(labels_lag=NEVER)),
}
CHANGED = {
    "fall": ("Recall falls by 25 points", Log(step=FALL)),
    "fall_after_one": ("The same, after one healthy week", Log(step=FALL, healthy=1)),
    "fall_after_three": ("The same, after three", Log(step=FALL, healthy=3)),
    "fall_after_six": ("The same, after six", Log(step=FALL, healthy=6)),
    "fall_in_one_class": ("The same, in one of ten classes after twelve", replace(TEN, step=(0,) * 9 + (-0.25,))),
    "fall_unequal": ("The same, in two classes and weeks of 150 to 60,000 cases", Log(step=FALL, size_variation=1.5)),
    "small_fall": ("Recall falls by 10 points, in weeks that do not vary", Log(variation=0, step=(0, -0.1))),
    "dead": ("The model never answers “positive”", Log(step=DEAD)),
    "dead_fifteen": ("The same, with about 15 positives a week", replace(FIFTEEN_POSITIVES, step=DEAD)),
    "dead_five": ("The same, with about 5", replace(FIVE_POSITIVES, step=DEAD)),
    "dead_unlabelled": ("The same, with no labels", Log(step=DEAD, labels_lag=NEVER)),
    "dead_five_unlabelled": (
        "The same, with about 5 and no labels",
        replace(FIVE_POSITIVES, step=DEAD, labels_lag=NEVER),
    ),
    "drift_half": ("Recall drifts down by half a point a week", Log(slope=-0.005)),
    "drift_one": ("By one point", Log(slope=-0.01)),
    "drift_two": ("By two points", Log(slope=-0.02)),
    "dip": ("Recall falls by 25 points for one week, and recovers", Log(step=FALL, lasts=1)),
    "gain": ("Harmless: recall rises by 15 points", Log(step=(0, 0.15))),
    "mix": ("Harmless: twice the positives", Log(later_mix=(0.5, 0.5))),
    "mix_unlabelled": ("Harmless: the same, with no labels", Log(later_mix=(0.5, 0.5), labels_lag=NEVER)),
}


def main(names, trials, seed, is_public):
    for heading, columns, logs in (("Weeks behind", BEHIND, HEALTHY), ("Week of the change", SINCE, CHANGED)):
        print(f"\n| {heading} |", *(f"{column} |" for column in columns))
        print(f"|---|{'--:|' * len(columns)}")
        for name, (words, log) in logs.items():
            if names and name not in names:
                continue
            places = columns if logs is HEALTHY else [log.healthy + week - 1 for week in columns]
            found = rates(log, places, trials, [seed, *name.encode()], public if is_public else direct)
            cells = (f"**{rate:.1%}**" if rate > MAX_FALSE else f"{rate:.1%}" for rate in found)
            cells = cells if logs is HEALTHY else (f"{rate:.0%}" for rate in found)
            print(f"| {words} |", *(f"{cell} |" for cell in cells), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", help="situations; by default all")
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--public", dest="is_public", action="store_true")
    main(**vars(parser.parse_args()))
