"""Simulated comparisons whose truth is known. Each draws one data set, and says what the report made of it.

`false` is a claim where there is nothing to find, `covers` is a first model's interval that holds the true value, and
`finds` is a claim where there is something. A docstring is that situation's row in docs/simulations.md.
"""

import functools
import math

import numpy as np
from scipy import optimize, special

import reportgen

SITUATIONS = {}  # by heading, then by name


def under(heading):
    def register(function):
        SITUATIONS.setdefault(heading, {})[function.__name__] = function
        return function

    return register


one_run, in_runs, in_folds, sentence = map(under, ("One run", "Training runs", "Cross-validation", "Other claims"))


def judged(sources, truth=None, claim="false", **options):
    """`truth` is the first model's true value on the deciding metric."""
    results = reportgen.compare(sources, **options).results
    outcome = {claim: results.verdict.winner is not None}
    if truth is not None:
        estimate = results.models[0].metrics[results.verdict.metric]
        outcome["covers"] = estimate.low <= truth <= estimate.high
    return outcome


def with_power(equal, unequal, **options):
    """Both kinds of claim. Each argument holds the tables, and for the equal models their true value too."""
    options["answer_map"] = "0=0"  # a model that luck makes worse than guessing would be refused as wrongly coded
    return judged(*equal, **options) | judged(unequal[0], claim="finds", **options)


def labelled(truth, is_right, **columns):
    """One model's table. Where `is_right` has a row for each run, so has the table."""
    runs = np.atleast_2d(is_right)
    table = {name: np.tile(column, len(runs)) for name, column in {"y_true": truth, **columns}.items()}
    table["y_pred"] = np.where(runs, truth, 1 - truth).ravel()
    return table | ({"run": np.repeat(np.arange(len(runs)), len(truth))} if len(runs) > 1 else {})


def coins(rng, rows, chance=0.5):
    return (rng.random(rows) < chance).astype(int)


def mcc_of(recall, alarms, prevalence):
    called = prevalence * recall + (1 - prevalence) * alarms
    return (recall - alarms) * math.sqrt(prevalence * (1 - prevalence) / (called * (1 - called)))


@functools.cache
def matching_alarms(prevalence):
    """The false positive rate at which a recall of 87% has the MCC of 90% recall with 10% false alarms."""
    return optimize.brentq(lambda rate: mcc_of(0.87, rate, prevalence) - mcc_of(0.9, 0.1, prevalence), 0.001, 0.1)


def two_cut_offs(rng, truth, prevalence, runs=1, **columns):
    luck, rates = rng.random(len(truth)), {"a": (0.9, 0.1), "b": (0.87, matching_alarms(prevalence))}
    is_right = {name: (luck < np.where(truth, *own)) == truth for name, own in rates.items()}
    return {name: labelled(truth, np.tile(own, (runs, 1)), **columns) for name, own in is_right.items()}


def heavy_rows(rows):
    """Weights of which ten rows hold nine tenths, each row's chance of a right answer, and the true accuracy."""
    is_heavy = np.arange(rows) < 10
    weight, chance = np.where(is_heavy, 0.9 * (rows - 10), 1), np.where(is_heavy, 0.9, 0.7)
    return weight, chance, np.average(chance, weights=weight)


def grouped_models(rng, group, runs=1, drop=0.0, **columns):
    """Groups differ in ease, and in which model suits them. Returns the tables and the first's true accuracy."""
    truth, groups, run_spread = coins(rng, len(group)), group.max() + 1, 0.05 if runs > 1 else 0
    ease, tables = rng.normal(1, 0.4, groups), {}
    scale = math.sqrt(1.32 + run_spread**2)
    accuracy = special.ndtr(1 / scale)
    for name, shift in {"a": 0, "b": special.ndtri(accuracy - drop) * scale - 1}.items():
        margin = (ease + shift + rng.normal(0, 0.4, groups))[group] + rng.normal(size=len(group))
        tables[name] = labelled(truth, margin + rng.normal(0, run_spread, (runs, 1)) > 0, g=group, **columns)
    return tables, accuracy


def in_groups(rng, group, runs=1, **columns):
    """Equal models, and ones that are 10 points apart."""
    return with_power(*(grouped_models(rng, group, runs, drop, **columns) for drop in (0, 0.1)), group="g")


@one_run
def nearby_cut_offs(rng):
    """One scorer at two nearby cut-offs, 50 positives, on MCC"""
    return judged(two_cut_offs(rng, coins(rng, 2000, 0.025), 0.025), mcc_of(0.9, 0.1, 0.025))


@one_run
def nearby_cut_offs_of_15(rng):
    """The same with 15 positives"""
    return judged(two_cut_offs(rng, coins(rng, 600, 0.025), 0.025), mcc_of(0.9, 0.1, 0.025))


@one_run
def nearby_cut_offs_weighted(rng):
    """The same with 50 positives, and 1,000 negatives weighted up tenfold"""
    truth, prevalence = np.repeat([1, 0], [50, 1000]), 50 / 10_050
    tables = two_cut_offs(rng, truth, prevalence, w=np.where(truth, 1, 10))
    return judged(tables, mcc_of(0.9, 0.1, prevalence), weight="w")


@one_run
def rare_positives_real_gap(rng):
    """A real gap with 50 positives: recall 90% against 65%"""
    truth, chances = coins(rng, 2000, 0.025), {"a": (0.9, 0.98), "b": (0.65, 0.97)}
    tables = {name: labelled(truth, rng.random(2000) < np.where(truth, *own)) for name, own in chances.items()}
    return judged(tables, claim="finds")


@one_run
def rare_class_among_three(rng):
    """Three classes, one of 15 cases, traded against another, on macro recall"""
    truth, luck = np.repeat([0, 1, 2], [1000, 1000, 15]), rng.random(2015)
    recalls = {"a": np.array([0.85, 0.9, 0.9]), "b": np.array([0.88, 0.9, 0.87])}
    answers = {name: np.where(luck < own[truth], truth, (truth + 2) % 3) for name, own in recalls.items()}
    return judged({name: {"y_true": truth, "y_pred": own} for name, own in answers.items()}, 2.65 / 3, metric="recall")


@one_run
def auc_of_few_positives(rng):
    """12 positives, of which one model misses a fifth outright, on AUC"""
    truth = np.arange(600) < 12
    shifts = {"a": 8 * coins(rng, 600, 0.8), "b": math.sqrt(2) * special.ndtri(0.9)}
    tables = {name: {"y_true": truth, "score": rng.normal(size=600) + truth * own} for name, own in shifts.items()}
    return judged(tables, 0.9, metric="auc")


@one_run
def overconfident_log_loss(rng):
    """150 rows, one model far too sure, on log loss"""

    def loss(sure):
        return -(0.99 * math.log(sure) + 0.01 * math.log1p(-sure))

    truth, too_sure, tables = coins(rng, 150), 1 - 1e-6, {}
    for name, sure in {"a": too_sure, "b": optimize.brentq(lambda x: loss(x) - loss(too_sure), 0.5, 0.99)}.items():
        tables[name] = {"y_true": truth, "proba": np.where(truth == coins(rng, 150, 0.99), sure, 1 - sure)}
    return judged(tables, loss(too_sure), metric="log_loss")


@one_run
def one_large_group(rng):
    """40 groups, one with half the rows; and a gap of 10 points"""
    return in_groups(rng, np.repeat(np.arange(40), [390] + [10] * 39))


@one_run
def six_groups(rng):
    """Six groups of 10 to 320 rows; and the same gap"""
    return in_groups(rng, np.repeat(np.arange(6), 10 * 2 ** np.arange(6)))


@one_run
def people(rng):
    """50 patients of 20 rows, in a `patient_id` column that no option names; and the same gap"""
    draws = [grouped_models(rng, np.repeat(np.arange(50), 20), drop=drop) for drop in (0, 0.1)]
    for table in (table for tables, _ in draws for table in tables.values()):
        table["patient_id"] = table.pop("g")
    return with_power(*draws)


def best_two_among(rng, weak_models):
    """Two models that are equal, or 3.6 points apart, beside some that are far behind."""

    def table(lead):
        truth, hardness = coins(rng, 1000), rng.normal(0, 0.8, 1000)
        skills = enumerate([1 + lead, 1] + [0.5] * weak_models)
        return {f"m{place}": labelled(truth, rng.normal(hardness, 0.6) < skill) for place, skill in skills}

    return with_power([table(0)], [table(0.16)])


@one_run
def two_alone(rng):
    """Two equal models on 1,000 rows; and a gap of 3.6 points"""
    return best_two_among(rng, 0)


@one_run
def weak_rivals(rng):
    """The same two among six weak models"""
    return best_two_among(rng, 6)


@one_run
def heavy_weights(rng):
    """Ten rows with nine tenths of the weight"""
    truth, (weight, chance, accuracy) = coins(rng, 1000), heavy_rows(1000)
    return judged({name: labelled(truth, rng.random(1000) < chance, w=weight) for name in "ab"}, accuracy, weight="w")


def seeded_models(rng, runs, spreads=(0.05, 0.05), accuracies=(0.9, 0.9), collapses=0.0, **columns):
    """Cases differ in hardness, recipes in what suits them, and runs in overall skill and case by case."""
    truth, hardness, tables = coins(rng, 1000), rng.normal(0, 0.8, 1000), {}
    for name, count, spread, accuracy in zip("ab", runs, spreads, accuracies, strict=True):
        skill = rng.normal(special.ndtri(accuracy) * math.sqrt(0.89 + spread**2), spread, (count, 1))
        skill[rng.random(count) < collapses] = 0
        margin = skill + hardness + rng.normal(0, 0.4, 1000) + rng.normal(0, 0.3, (count, 1000))
        tables[name] = labelled(truth, margin > 0, **columns)
    return tables, accuracies[0] * (1 - collapses) + collapses / 2


def in_seeds(rng, runs, spreads):
    """Equal recipes, and ones at 90% and 85.5%."""
    return with_power(*(seeded_models(rng, runs, spreads, (0.9, other)) for other in (0.9, 0.855)))


@in_runs
def five_runs(rng):
    """Five steady runs each; and 90% against 85.5%, as in the next eight rows"""
    return in_seeds(rng, (5, 5), (0.05, 0.05))


@in_runs
def three_runs(rng):
    """Three steady runs each"""
    return in_seeds(rng, (3, 3), (0.05, 0.05))


@in_runs
def two_runs(rng):
    """Two steady runs each"""
    return in_seeds(rng, (2, 2), (0.05, 0.05))


@in_runs
def three_runs_against_three(rng):
    """Three unsteady runs against three steady ones"""
    return in_seeds(rng, (3, 3), (0.2, 0.02))


@in_runs
def five_wild_runs(rng):
    """Five runs that vary twice as much as those, against five steady ones"""
    return in_seeds(rng, (5, 5), (0.4, 0.02))


@in_runs
def two_runs_against_two(rng):
    """Two unsteady runs against two steady ones"""
    return in_seeds(rng, (2, 2), (0.2, 0.02))


@in_runs
def two_runs_against_ten(rng):
    """Two unsteady runs against ten steady ones"""
    return in_seeds(rng, (2, 10), (0.2, 0.02))


@in_runs
def five_runs_against_three(rng):
    """Five steady runs against three"""
    return in_seeds(rng, (5, 3), (0.05, 0.05))


@in_runs
def five_runs_against_one(rng):
    """Five steady runs against one trained model"""
    return in_seeds(rng, (5, 1), (0.05, 0))


@in_runs
def five_runs_against_an_unsteady_one(rng):
    """The same, where that model comes from an equal but unsteady recipe: the gap to it is misjudged"""
    accuracy = special.ndtr(rng.normal(special.ndtri(0.9) * math.sqrt(0.93), 0.2) / math.sqrt(0.89))
    gap = reportgen.compare(seeded_models(rng, (5, 1), (0.05, 0), (0.9, accuracy))[0]).results.comparisons[0]
    return {"false": not gap.low <= 0.9 - accuracy <= gap.high}


@in_runs
def collapsing_runs(rng):
    """Five runs each, of which 15% collapse to guessing"""
    return judged(*seeded_models(rng, (5, 5), collapses=0.15))


@in_runs
def identical_runs_at_nearby_cut_offs(rng):
    """Three identical runs each, nearby cut-offs, 50 positives, on MCC"""
    return judged(two_cut_offs(rng, coins(rng, 2000, 0.025), 0.025, runs=3), mcc_of(0.9, 0.1, 0.025))


@in_runs
def runs_in_groups(rng):
    """Three runs each, on 30 groups of 3 to 90 rows; and a gap of 10 points"""
    return in_groups(rng, np.repeat(np.arange(30), np.arange(3, 91, 3)), runs=3)


@in_runs
def runs_with_weights(rng):
    """Three runs each, and ten rows with nine tenths of the weight"""
    return judged(*seeded_models(rng, (3, 3), w=heavy_rows(1000)[0]), weight="w")


def stumps(rng, rows, folds, repeats=1, signals=(1, 1)):
    """A decision stump, really trained in each fold, on each of two sets of 20 features."""
    truth, shared = coins(rng, rows), rng.normal(0, 0.84, (rows, 20))
    splits, tables = [rng.permutation(rows) % folds for _ in range(repeats)], {}
    for name, signal in zip("ab", signals, strict=True):
        features = shared + rng.normal(0, 0.55, (rows, 20)) + np.outer(truth - 0.5, np.linspace(0.2, 0.9, 20) * signal)
        votes, answers = features * (2 * truth - 1)[:, None], []
        for split in splits:
            held_out = np.zeros((folds, 20))
            np.add.at(held_out, split, votes)
            leans = (votes.sum(axis=0) - held_out)[split]
            best = np.arange(rows), np.abs(leans).argmax(axis=1)
            answers.append(features[best] * leans[best] > 0)
        tables[name] = {
            "id": np.tile(np.arange(rows), repeats),
            "repeat": np.repeat(np.arange(repeats), rows),
            "fold": np.concatenate(splits),
            "y_true": np.tile(truth, repeats),
            "y_pred": np.concatenate(answers).astype(int),
        }
    return tables


def shifting_scores(rng, truth):
    """The same AUC within each of five folds, but one model's scores shift from fold to fold."""
    fold, signal = np.arange(len(truth)) % 5, rng.normal(1.8 * truth)
    shifts = {"a": rng.normal(0, 0.5, 5)[fold], "b": 0}
    scores = {name: signal + rng.normal(0, 0.3, len(truth)) + own for name, own in shifts.items()}
    tables = {name: {"fold": fold, "y_true": truth, "score": own} for name, own in scores.items()}
    return judged(tables, special.ndtr(1.8 / math.sqrt(2.18)), metric="auc")


def in_stumps(rng, rows, folds, repeats=1, signal=1):
    """Stumps on equally good features, and on ones of which the first are twice as strong."""
    tables = (stumps(rng, rows, folds, repeats, signals) for signals in ((signal, signal), (2, 1)))
    return with_power(*([own] for own in tables))


@in_folds
def ten_folds(rng):
    """A stump in ten folds of 500 rows in all; and features twice as strong, as in the next three rows"""
    return in_stumps(rng, 500, 10)


@in_folds
def repeated_folds(rng):
    """The same in five folds, repeated three times"""
    return in_stumps(rng, 500, 5, repeats=3)


@in_folds
def many_folds(rng):
    """The same in 60 folds, where the equal features carry nothing"""
    return in_stumps(rng, 500, 60, signal=0)


@in_folds
def leave_one_out(rng):
    """The same on 200 rows, leaving one out, which gives no verdict"""
    return in_stumps(rng, 200, 200, signal=0)


def linear_models(rng, signals):
    """The difference of the class means, really trained in each of five folds, on each of two sets of 20 features."""
    truth, fold, shared = rng.permutation(1000) % 2, np.arange(1000) % 5, rng.normal(0, 0.84, (1000, 20))
    table = {"id": np.arange(1000), "fold": fold, "y_true": truth}
    for name, signal in zip("ab", signals, strict=True):
        features = rng.normal(shared, 0.55) + np.outer(truth - 0.5, np.linspace(0.2, 0.9, 20) * signal)
        leans = ((fold != np.arange(5)[:, None]) * (2 * truth - 1)) @ features
        table[f"pred_{name}"] = ((features * leans[fold]).sum(axis=1) > 0).astype(int)
    return table


@in_folds
def five_folds(rng):
    """A linear model in five folds of 1,000 rows in all; and features 30% stronger"""
    return with_power(*([linear_models(rng, (signal, 0.54))] for signal in (0.54, 0.7)))


@in_folds
def five_folds_of_noise(rng):
    """The same, where no feature carries anything"""
    return judged(linear_models(rng, (0, 0)), 0.5, answer_map="0=0")


@in_folds
def people_across_folds(rng):
    """Five folds that split the rows of 50 patients, whom no option names"""
    tables, accuracy = grouped_models(rng, np.repeat(np.arange(50), 20), fold=rng.permutation(1000) % 5)
    return judged({name: table | {"patient_id": table["g"]} for name, table in tables.items()}, accuracy)


@in_folds
def fold_offsets(rng):
    """Scores that shift from fold to fold, on AUC"""
    return shifting_scores(rng, coins(rng, 1000))


@in_folds
def fold_offsets_of_few_positives(rng):
    """The same with four positives a fold, so pooled"""
    return shifting_scores(rng, (np.arange(1000) < 20).astype(int))


@in_folds
def folds_at_nearby_cut_offs(rng):
    """Five folds, nearby cut-offs, 50 positives, on MCC"""
    truth = (np.arange(2000) < 50).astype(int)
    return judged(two_cut_offs(rng, truth, 0.025, fold=np.arange(2000) % 5), mcc_of(0.9, 0.1, 0.025))


@in_folds
def grouped_folds(rng):
    """Five folds made of 30 groups of 3 to 90 rows; and a gap of 10 points"""
    group = np.repeat(np.arange(30), np.arange(3, 91, 3))
    return in_groups(rng, group, fold=rng.permutation(30)[group] % 5)


@in_folds
def one_group_a_fold(rng):
    """Six groups of 10 to 320 rows, each a fold"""
    group = np.repeat(np.arange(6), 10 * 2 ** np.arange(6))
    return judged(*grouped_models(rng, group, fold=group), group="g")


@in_folds
def folds_with_weights(rng):
    """Five folds with log-normal weights, where heavy rows are easier"""
    truth, fold, size = coins(rng, 1000), np.arange(1000) % 5, rng.normal(size=1000)
    tables = {name: labelled(truth, rng.normal(size / 2 + 0.5) > 0, w=np.exp(size), fold=fold) for name in "ab"}
    return judged(tables, special.ndtr(1 / math.sqrt(1.25)), weight="w")


@in_folds
def folds_with_heavy_weights(rng):
    """Five folds, and ten rows with nine tenths of the weight"""
    truth, fold, (weight, chance, accuracy) = coins(rng, 1000), rng.permutation(1000) % 5, heavy_rows(1000)
    tables = {name: labelled(truth, rng.random(1000) < chance, w=weight, fold=fold) for name in "ab"}
    return judged(tables, accuracy, weight="w")


def probabilities(rng, rows, names="ab", sharpness=1.0):
    """Equally good models, whose probabilities are exactly right at a sharpness of 1."""
    truth = coins(rng, rows, 0.3)
    shared = rng.normal(1.8 * truth, math.sqrt(0.6))
    logits = {name: 1.8 * (rng.normal(shared, math.sqrt(0.4)) - 0.9) + special.logit(0.3) for name in names}
    return {name: {"y_true": truth, "proba": special.expit(sharpness * own)} for name, own in logits.items()}


def says(words, section, sources, **options):
    return words in reportgen.compare(sources, **options).results.findings[section]


@sentence
def side_claims(rng):
    """A model is clearly better or worse on a metric beside the deciding one"""
    return {
        "false": any(
            c.is_significant and c.p_across_metrics
            for c in reportgen.compare(probabilities(rng, 500)).results.comparisons
        )
    }


def is_settled(rng, folds):
    """Draws a close call, and then as many cases as it asks for, from a population that is just like its rows."""

    def verdict_on(table):
        fold = {"fold": np.arange(len(table["y_true"])) % folds} if folds else {}
        return reportgen.compare(table | fold).verdict

    while True:
        table = {name: column for name, column in linear_models(rng, (0.6, 0.54)).items() if name not in ("id", "fold")}
        if size := verdict_on(table).rows_to_settle:
            rows = rng.integers(0, 1000, size)
            return {"finds": verdict_on({name: column[rows] for name, column in table.items()}).winner is not None}


@sentence
def rows_to_settle(rng):
    """“About N cases would settle it”, and N cases with the same true gap then give a winner"""
    return is_settled(rng, folds=0)


@sentence
def rows_to_settle_in_folds(rng):
    """The same under five folds"""
    return is_settled(rng, folds=5)


@sentence
def against_baseline(rng):
    """One of five candidates differs from the baseline: equal ones, and one 4 points ahead, on 1,000 rows"""

    def differs(lead):
        truth, hardness = coins(rng, 1000), rng.normal(0, 0.8, 1000)
        skills = enumerate([1, 1 + lead, 1, 1, 1, 1])
        tables = {f"m{place}": labelled(truth, rng.normal(hardness, 0.6) < skill) for place, skill in skills}
        pairs = reportgen.compare(tables, baseline="m0").results.comparisons
        return any(pair.is_significant for pair in pairs if pair.metric == "accuracy" and "m0" in (pair.a, pair.b))

    return {"false": differs(0), "finds": differs(0.18)}


def has_collapse(rng, sizes, recall, new_recall):
    """Whether a class is said to collapse. `new_recall` is that of the last class, and the others keep theirs."""
    truth, tables = np.repeat(np.arange(len(sizes)), sizes), {}
    new_errors = 1 - np.where(truth == len(sizes) - 1, new_recall, recall)
    for name, is_right in zip(("old", "new"), alike(rng, len(truth), 1 - recall, new_errors), strict=True):
        wrong = (truth + rng.integers(1, len(sizes), len(truth))) % len(sizes)
        tables[name] = {"id": np.arange(len(truth)), "y_true": truth, "y_pred": np.where(is_right, truth, wrong)}
    return bool(reportgen.compare(tables, baseline="old").results.model("new").collapses)


@sentence
def collapsing_class(rng):
    """A class collapses, among ten of 30 to 300 cases: equal models, and recall from 80% to 20% on the smallest"""
    recalls = {"false": 0.8, "finds": 0.2}
    return {claim: has_collapse(rng, np.arange(300, 0, -30), 0.8, own) for claim, own in recalls.items()}


@sentence
def class_at_the_margin(rng):
    """The same, one of two classes with 200 cases: recall from 80% to just 70%, and to 60%"""
    return {claim: has_collapse(rng, [800, 200], 0.8, own) for claim, own in {"false": 0.7, "finds": 0.6}.items()}


@sentence
def miscalibration(rng):
    """Probabilities are clearly off: exact ones, and ones half as sharp again, on 1,000 rows"""
    tables = {"false": probabilities(rng, 1000, "a"), "finds": probabilities(rng, 1000, "a", sharpness=1.5)}
    return {claim: says("are clearly off", "calibration", own) for claim, own in tables.items()}


@sentence
def hard_class(rng):
    """One of ten equal classes is harder"""
    truth = rng.integers(0, 10, 1000)
    table = {"y_true": truth, "y_pred": np.where(rng.random(1000) < 0.85, truth, (truth + 1) % 10)}
    return {"false": says("” is clearly harder", "classes", table)}


def has_weak_slice(table, **options):
    return says("is weakest where", "slices", table, by="site", **options)


@sentence
def weak_slice(rng):
    """One of ten slices is weakest: equal ones, and one with twice the errors, on 2,000 rows"""
    truth, site = coins(rng, 2000), np.arange(2000) % 10
    errors = {"false": 0.1, "finds": np.where(site == 0, 0.2, 0.1)}
    return {claim: has_weak_slice(labelled(truth, rng.random(2000) > own, site=site)) for claim, own in errors.items()}


@sentence
def weak_slice_in_groups(rng):
    """The same, equal slices made of 100 groups"""
    group = np.arange(2000) % 100
    return {"false": has_weak_slice(grouped_models(rng, group, site=group % 10)[0]["a"], group="g")}


@sentence
def weak_slice_with_weights(rng):
    """The same, equal slices with log-normal weights"""
    table = labelled(coins(rng, 2000), rng.random(2000) > 0.1, site=np.arange(2000) % 10, w=rng.lognormal(0, 1, 2000))
    return {"false": has_weak_slice(table, weight="w")}


@sentence
def weak_slice_in_runs(rng):
    """The same, equal slices, and three runs that each suit some by luck"""
    site = np.arange(2000) % 10
    margin = rng.normal(1.2, 1, 2000) + rng.normal(0, 0.15, (3, 10))[:, site]
    return {"false": has_weak_slice(labelled(coins(rng, 2000), margin > 0, site=site))}


@sentence
def weak_slice_in_folds(rng):
    """The same, equal slices under a stump in ten folds"""
    return {"false": has_weak_slice(stumps(rng, 500, 10)["a"] | {"site": rng.permutation(500) % 10})}


gate = under("The gate, with --fail-if-worse")


def is_blocked(truth, old, new, columns=None, **options):
    """`old` and `new` say which answers are right."""
    tables = {name: labelled(truth, own, **(columns or {})) for name, own in {"old": old, "new": new}.items()}
    return not reportgen.compare(tables, baseline="old", fail_if_worse=True, **options).passed


def alike(rng, rows, errors, new_errors, runs=None):
    """Right answers of two models that share their luck on half of the cases, and in all of their runs."""
    luck, is_shared = rng.random(rows), rng.random(rows) < 0.5
    shape = rows if runs is None else (runs, rows)
    return [np.where(is_shared, luck, rng.random(shape)) > own for own in (errors, new_errors)]


@gate
def gate_overall(rng):
    """Equal models, and accuracy down from 90% to 87%, on 2,000 rows"""
    drops = {"false": 0.1, "finds": 0.13}
    return {claim: is_blocked(coins(rng, 2000), *alike(rng, 2000, 0.1, own)) for claim, own in drops.items()}


def in_sites(rng, runs=None, columns=None, **options):
    site = np.arange(2000) % 10
    drops, columns = {"false": 0.1, "finds": np.where(site == 0, 0.25, 0.1)}, {"site": site} | (columns or {})
    return {
        claim: is_blocked(coins(rng, 2000), *alike(rng, 2000, 0.1, own, runs), columns, by="site", **options)
        for claim, own in drops.items()
    }


@gate
def gate_in_slices(rng):
    """The same in ten slices: equal models, and one slice down to 75%"""
    return in_sites(rng)


@gate
def gate_with_weights(rng):
    """The same, with log-normal weights"""
    return in_sites(rng, columns={"w": rng.lognormal(0, 1, 2000)}, weight="w")


@gate
def gate_in_runs(rng):
    """The same, with three runs each"""
    return in_sites(rng, runs=3)


def with_rare_class(rng, new_misses, **options):
    truth = coins(rng, 2500, 0.02)
    errors = (np.where(truth, misses, 0.003 * (misses < 1)) for misses in (0.63, new_misses))
    return is_blocked(truth, *alike(rng, 2500, *errors), {"site": np.arange(2500) % 10}, **options)


@gate
def gate_on_rare_class(rng):
    """MCC with 2% positives on 2,500 rows: equal models, and recall down from 37% to 0%"""
    return {"false": with_rare_class(rng, 0.63), "finds": with_rare_class(rng, 1)}


@gate
def gate_on_rare_class_in_slices(rng):
    """The same, equal models in ten slices"""
    return {"false": with_rare_class(rng, 0.63, by="site")}


@gate
def gate_on_rare_scores_in_slices(rng):
    """Average precision of equal models, with 3% positives in 20 slices of 100 rows"""
    truth, shared = coins(rng, 2000, 0.03), rng.normal(size=2000)
    scores = {name: special.expit(3.2 * truth - 2.5 + 1.4 * shared + rng.normal(0, 1.1, 2000)) for name in "ab"}
    columns = {"y_true": truth, "site": [f"s{row % 20}" for row in range(2000)]}
    tables = {name: columns | {"y_score": own} for name, own in scores.items()}
    return {"false": not reportgen.compare(tables, baseline="a", fail_if_worse=True, by="site").passed}
