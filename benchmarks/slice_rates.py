"""How often the search and the gaps claim something, in simulated data whose truth is known.

    python benchmarks/slice_rates.py [NAME...] [--trials 300] [--seed 0]

It prints the table of docs/simulations.md. `false` is a report with any claim where there is nothing to find, and
`finds` is one that names the planted slice or gap. A docstring is that situation's row.
"""

import argparse

import numpy as np
from error_rates import cell, rates
from situations import alike, coins, grouped_models, labelled, stumps

from reportgen.evaluation.evaluation import Evaluation
from reportgen.evaluation.measurements import evaluate
from reportgen.evaluation.slices import partition
from reportgen.evaluation.slices.slice_comparisons import study_subgroups
from reportgen.options import ReadingOptions, parse_options
from reportgen.reading.formats.sources import list_sources
from reportgen.reading.read import read
from reportgen.tasks import task_to_measure

ROWS = 2000


def noise(rng, rows=ROWS):
    """Twenty columns of five slices each, half words and half numbers."""
    words = {f"w{place}": rng.choice(list("abcde"), rows) for place in range(10)}
    return words | {f"x{place}": rng.normal(size=rows) for place in range(10)}


def studied(tables, baseline=None, **options):
    """As `compare` does it, without the rest of the report, which takes most of the time."""
    test_set = read(list_sources(tables, None), parse_options(ReadingOptions, options))
    task = task_to_measure(test_set)
    measurements = evaluate(task, test_set.samples, {"accuracy": task.metrics(None)["accuracy"]}, in_depth=False)
    ranking = list(measurements.values("accuracy"))
    return study_subgroups(Evaluation(test_set, measurements, partition.cut_into_slices(test_set)), ranking, baseline)


def found(tables, **options):
    return studied(tables, find_slices=True, **options).search.found


def old_and_new(truth, answers, columns):
    """One file is enough for the columns."""
    return {"old": labelled(truth, answers[0], **columns), "new": labelled(truth, answers[1])}


def searched(rng, planted, runs=None, columns=None, **options):
    """Two models with 10% errors. In one slice of 400 rows, `planted` are the errors of the old and the new."""
    columns, truth = noise(rng) | (columns or {}), coins(rng, ROWS)

    def search(errors):
        return found(old_and_new(truth, alike(rng, ROWS, *errors, runs), columns), baseline="old", **options)

    real = search([np.where(columns["w0"] == "a", own, 0.1) for own in planted])
    return {"false": bool(search([0.1, 0.1])), "finds": any((item.column, item.value) == ("w0", "a") for item in real)}


def failing_slice(rng):
    """100 slices of noise; and one with twice the errors for both models"""
    return searched(rng, (0.2, 0.2))


def regressing_slice(rng):
    """The same; and one in which the old model has 2% errors and the new one 10%"""
    return searched(rng, (0.02, 0.1))


def search_with_weights(rng):
    """With log-normal weights; and one in which the new model has three times the errors"""
    return searched(rng, (0.1, 0.3), columns={"w": rng.lognormal(0, 1, ROWS)}, weight="w")


def search_in_runs(rng):
    """The same with three runs each"""
    return searched(rng, (0.1, 0.3), runs=3)


def search_in_small_groups(rng):
    """The same in 500 groups"""
    return searched(rng, (0.1, 0.3), columns={"g": np.arange(ROWS) % 500}, group="g")


def search_in_groups(rng):
    """Slices made of 200 groups, which differ in ease and in which model suits them"""
    group = np.arange(ROWS) % 200
    columns = {name: own[group] for name, own in noise(rng, 200).items()}
    return {"false": bool(found(grouped_models(rng, group, **columns)[0], group="g", baseline="a"))}


def lucky_runs(rng, truth, site, **columns):
    margin = rng.normal(1.2, 1, ROWS) + rng.normal(0, 0.2, (3, site.max() + 1))[:, site]
    return labelled(truth, margin > 0, site=site, **columns)


def search_in_lucky_runs(rng):
    """Three runs each, which suit some slices by luck"""
    truth, site, columns = coins(rng, ROWS), np.arange(ROWS) % 5, noise(rng)
    return {"false": bool(found({name: lucky_runs(rng, truth, site, **columns) for name in "ab"}, baseline="a"))}


def search_in_folds(rng):
    """Two stumps in ten folds of 500 rows"""
    tables = stumps(rng, 500, 10)
    return {"false": bool(found(tables | {"a": tables["a"] | noise(rng, 500)}, baseline="a"))}


def search_among_five_models(rng):
    """Five equal models, and no baseline"""
    truth = coins(rng, ROWS)
    tables = {name: labelled(truth, rng.random(ROWS) > 0.1) for name in "abcde"}
    return {"false": bool(found(tables | {"a": tables["a"] | noise(rng)}))}


def search_with_class_mix(rng):
    """Slices that differ only in their mix of classes, of which the new model finds one harder"""
    columns = noise(rng)
    truth = coins(rng, ROWS, np.where(columns["w0"] == "a", 0.6, 0.15))
    answers = alike(rng, ROWS, 0.1, np.where(truth, 0.3, 0.03))
    return {"false": bool(found(old_and_new(truth, answers, columns), baseline="old"))}


def search_with_even_drop(rng):
    """A new model with twice the errors everywhere"""
    tables = old_and_new(coins(rng, ROWS), alike(rng, ROWS, 0.1, 0.2), noise(rng))
    return {"false": bool(found(tables, baseline="old"))}


def search_among_ten_classes(rng):
    """Ten classes of unequal hardness, mixed unevenly over the slices"""
    columns = noise(rng)
    truth = np.where(columns["w0"] == "a", rng.integers(6, 10, ROWS), rng.integers(0, 10, ROWS))
    answers = np.where(rng.random(ROWS) < 0.04 * truth, (truth + 1) % 10, truth)
    return {"false": bool(found({"y_true": truth, "y_pred": answers} | columns))}


def clear_gaps(tables, by, **options):
    return [gap for gap in studied(tables, by=by, **options).gaps if gap.sides]


def gapped(rng, runs=None, columns=None, **options):
    """Three columns of 2, 5 and 10 slices, and two models."""
    by = {f"c{size}": rng.integers(0, size, ROWS) for size in (2, 5, 10)}
    truth = coins(rng, ROWS, 0.3)

    def gaps(errors):
        tables = old_and_new(truth, alike(rng, ROWS, errors, errors, runs), by | (columns or {}))
        return clear_gaps(tables, list(by), **options)

    real = gaps(np.where(truth & by["c2"], 0.25, 0.1))
    return {"false": bool(gaps(0.1)), "finds": any((gap.column, gap.rate) == ("c2", "recall") for gap in real)}


def equal_slices(rng):
    """Two models and three columns of equal slices; and recall of 75% against 90%"""
    return gapped(rng)


def gaps_with_weights(rng):
    """The same with log-normal weights"""
    return gapped(rng, columns={"w": rng.lognormal(0, 1, ROWS)}, weight="w")


def gaps_in_runs(rng):
    """The same with three runs each"""
    return gapped(rng, runs=3)


def gaps_of_two_slices(rng):
    """One model and two equal slices, on 20,000 rows"""
    table = labelled(coins(rng, 20_000), rng.random(20_000) > 0.25, site=np.arange(20_000) % 2)
    return {"false": bool(clear_gaps(table, "site"))}


def gaps_of_rare_events(rng):
    """Equal slices of 15 to 2,000 cases, with 1% errors"""
    site = np.repeat(np.arange(8), [15, 15, 15, 20, 20, 40, 500, 2000])
    return {"false": bool(clear_gaps(labelled(coins(rng, len(site)), rng.random(len(site)) > 0.01, site=site), "site"))}


def gaps_in_groups(rng):
    """Equal slices made of 100 groups that differ in ease"""
    group = np.arange(ROWS) % 100
    return {"false": bool(clear_gaps(grouped_models(rng, group, site=group % 4)[0], "site", group="g"))}


def gaps_in_lucky_runs(rng):
    """Three runs, which suit some of five slices by luck"""
    return {"false": bool(clear_gaps(lucky_runs(rng, coins(rng, ROWS), np.arange(ROWS) % 5), "site"))}


def gaps_in_folds(rng):
    """A stump in ten folds of 500 rows"""
    return {"false": bool(clear_gaps(stumps(rng, 500, 10)["a"] | {"site": rng.permutation(500) % 3}, "site"))}


SITUATIONS = {
    "The search": [
        *(failing_slice, regressing_slice, search_with_weights, search_in_runs, search_in_small_groups),
        *(search_in_groups, search_in_lucky_runs, search_in_folds, search_among_five_models),
        *(search_with_class_mix, search_with_even_drop, search_among_ten_classes),
    ],
    "Gaps": [
        *(equal_slices, gaps_with_weights, gaps_in_runs, gaps_of_two_slices, gaps_of_rare_events),
        *(gaps_in_groups, gaps_in_lucky_runs, gaps_in_folds),
    ],
}


def main(names, trials, seed):
    print("| Situation | False claim | Real one found |\n|---|--:|--:|")
    for heading, situations in SITUATIONS.items():
        print(f"| *{heading}* | | |")
        for situation in (own for own in situations if not names or own.__name__ in names):
            own = rates(situation, trials, seed)
            print(f"| {situation.__doc__} |", *(f"{cell(k, own.get(k))} |" for k in ("false", "finds")), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", help="functions of this file; by default all")
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
