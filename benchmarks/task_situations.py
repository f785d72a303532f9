"""Situations of multi-label and ordered classes, as in situations.py."""

import functools

import numpy as np
from scipy import optimize, special
from situations import judged, under

import reportgen

multi_label, ordered = under("Multi-label"), under("Ordered classes")

COMMON = np.array([0.4, 0.3, 0.2, 0.12, 0.08, 0.05])
LONG_TAIL = 0.35 / np.arange(1, 31) ** 1.1


def draw_labels(rng, rows, priors):
    """Labels that tend to come together."""
    return 0.6 * rng.normal(size=(rows, 1)) + 0.8 * rng.normal(size=(rows, len(priors))) < special.ndtri(priors)


def table_of(truth, answers, scores=None, **columns):
    sides = {"y_true": truth.astype(int), "y_pred": answers.astype(int)} | (
        {} if scores is None else {"y_score": scores}
    )
    return columns | {f"{side}_t{k}": own[:, k] for side, own in sides.items() for k in range(truth.shape[1])}


def taggers(rng, rows, priors, skills=(2.0, 2.0), with_scores=False, ease=0, **columns):
    """Some cases are hard for every label and both models. A model says yes where its margin passes 1."""
    truth, shared, tables = draw_labels(rng, rows, priors), 0.6 * rng.normal(size=(rows, 1)), {}
    truth[np.arange(len(priors)), np.arange(len(priors))] = True  # the truth must have every label
    for name, skill in zip("ab", skills, strict=True):
        noise = shared * np.where(truth, 1, -1) + 0.8 * rng.normal(size=truth.shape)
        margin = skill * truth + noise + np.where(truth, 1, -1) * (ease() if ease else 0) - 1
        tables[name] = table_of(truth, margin > 0, special.expit(margin) if with_scores else None, **columns)
    return tables


def micro_f1_of(priors):
    right = special.ndtr(1)
    return 2 * right * priors.sum() / (priors.sum() * (1 + right) + (1 - right) * (1 - priors).sum())


@multi_label
def six_labels(rng):
    """Six labels on 300 rows, on micro F1"""
    return judged(taggers(rng, 300, COMMON), micro_f1_of(COMMON))


@multi_label
def six_labels_real_gap(rng):
    """The same, with recall of 84% against 93%"""
    return judged(taggers(rng, 300, COMMON, (2.0, 2.5)), claim="finds")


@multi_label
def exact_match(rng):
    """Equal models on 60 rows, on exact match"""
    return judged(taggers(rng, 60, COMMON), metric="subset_accuracy")


@multi_label
def hamming(rng):
    """The same on Hamming loss"""
    return judged(taggers(rng, 60, COMMON), special.ndtr(-1), metric="hamming_loss")


@multi_label
def long_tail(rng):
    """30 labels on 400 rows, most of them with under 10 cases, on macro F1"""
    return judged(taggers(rng, 400, LONG_TAIL), metric="f1")


@multi_label
def long_tail_auc(rng):
    """The same on macro AUC"""
    return judged(taggers(rng, 400, LONG_TAIL, with_scores=True), metric="auc")


@multi_label
def long_tail_average_precision(rng):
    """The same on macro average precision"""
    return judged(taggers(rng, 400, LONG_TAIL, with_scores=True), metric="average_precision")


@multi_label
def rare_label_traded(rng):
    """Three labels, one of 15 cases, traded against another, on macro recall"""
    truth, luck = draw_labels(rng, 3000, np.array([0.4, 0.3, 0.1])), rng.random((3000, 3))
    truth[:, 2] = np.arange(3000) < 15
    recalls = {"a": np.array([0.85, 0.9, 0.9]), "b": np.array([0.88, 0.9, 0.87])}
    tables = {name: table_of(truth, luck < np.where(truth, own, 0.02)) for name, own in recalls.items()}
    return judged(tables, 2.65 / 3, metric="recall")


@multi_label
def rare_label_traded_on_f1(rng):
    """The same on macro F1, with no label wrongly added"""
    truth, luck = draw_labels(rng, 3000, np.array([0.4, 0.3, 0.1])), rng.random((3000, 3))
    truth[:, 2] = np.arange(3000) < 15
    recalls = {"a": np.array([0.87, 0.9, 0.9]), "b": np.array([0.9, 0.9, 0.87])}
    return judged({name: table_of(truth, truth & (luck < own)) for name, own in recalls.items()}, metric="f1")


@multi_label
def labels_in_groups(rng):
    """Six labels in 40 groups that suit the models differently, with log-normal weights"""
    group, weight = np.arange(800) % 40, rng.lognormal(0, 0.7, 800)
    tables = taggers(rng, 800, COMMON, ease=lambda: rng.normal(0, 0.4, (40, 1))[group], g=group, w=weight)
    return judged(tables, group="g", weight="w")


@multi_label
def labels_that_moved(rng):
    """A label is said to have gained or lost: 30 labels on 1,000 rows, and recall of 84% against 50% on the second"""
    skills = {"false": 2.0, "finds": np.where(np.arange(30) == 1, 1.0, 2.0)}
    tables = {claim: taggers(rng, 1000, LONG_TAIL, (2.0, own)) for claim, own in skills.items()}
    return {claim: bool(reportgen.compare(own).results.class_changes) for claim, own in tables.items()}


def is_found(tables, rng, **options):
    """Whether the search reports any of the 20 slices of a column, of which only the first may differ."""
    rows = len(next(iter(tables["a"].values())))
    columns = {"site": [f"s{row % 20}" for row in range(rows)], "shop": rng.choice(list("abcdefghij"), rows)}
    sources = {name: own | columns for name, own in tables.items()}
    return bool(reportgen.compare(sources, find_slices=True, baseline="a", **options).results.search.found)


@multi_label
def labels_in_slices(rng):
    """The search of 30 slices on 1,200 rows of 30 labels: equal models, and recall down to 30% in one slice"""
    skills = {"false": 2.0, "finds": np.where(np.arange(1200)[:, None] % 20, 2.0, 0.5)}
    priors = np.full(30, 0.15)
    return {claim: is_found(taggers(rng, 1200, priors, (2.0, own)), rng) for claim, own in skills.items()}


GRADES = np.array([0.35, 0.25, 0.2, 0.12, 0.08])
STEPS = np.subtract.outer(np.arange(5), np.arange(5))


def answer_chances(spread, wild):
    """For each grade, the chance of each answer: near the truth, or now and then anywhere."""
    near = special.softmax(-np.abs(STEPS) / spread, axis=1)
    return (1 - wild) * near + wild / 5


def kappa_of(chances):
    joint = GRADES[:, None] * chances
    return 1 - (joint * STEPS**2).sum() / (np.outer(GRADES, joint.sum(axis=0)) * STEPS**2).sum()


STEADY = answer_chances(0.6, 0)


@functools.cache
def wild_match():
    """A model that is right more often than the steady one, and whose wild misses give it the same kappa."""
    return answer_chances(
        0.2, optimize.brentq(lambda wild: kappa_of(answer_chances(0.2, wild)) - kappa_of(STEADY), 0, 1)
    )


def graders(rng, rows, first, second):
    truth = rng.permutation(np.append(np.arange(5), rng.choice(5, rows - 5, p=GRADES)))
    answers = ((rng.random((rows, 1)) > own.cumsum(axis=1)[truth, :-1]).sum(axis=1) for own in (first, second))
    return {name: {"y_true": truth, "y_pred": own} for name, own in zip("ab", answers, strict=True)}


@ordered
def equal_graders(rng):
    """Five grades on 100 rows, on quadratic kappa"""
    return judged(graders(rng, 100, STEADY, STEADY), kappa_of(STEADY), ordinal=True)


@ordered
def near_against_wild(rng):
    """Many near misses against a few wild ones, with equal kappa, on 100 rows"""
    return judged(graders(rng, 100, wild_match(), STEADY), kappa_of(STEADY), ordinal=True)


@ordered
def mean_error(rng):
    """Equal models on 100 rows, on mean error"""
    truth = float((GRADES[:, None] * STEADY * np.abs(STEPS)).sum())
    return judged(graders(rng, 100, STEADY, STEADY), truth, ordinal=True, metric="mae")


@ordered
def graders_real_gap(rng):
    """Kappa of 0.88 against 0.78, on 300 rows"""
    return judged(graders(rng, 300, STEADY, answer_chances(0.85, 0)), claim="finds", ordinal=True)


@ordered
def order_would_reverse(rng):
    """Without `--ordinal`, the order is said to reverse the winner: equal kappa, and 0.88 against 0.70"""
    rivals = {"false": wild_match(), "finds": answer_chances(0.2, 0.25)}
    reports = {claim: reportgen.compare(graders(rng, 300, own, STEADY)) for claim, own in rivals.items()}
    return {claim: "order" in report.verdict.obstacles for claim, report in reports.items()}


@ordered
def grades_in_slices(rng):
    """The search of 30 slices on 1,200 rows: equal models with some wild misses, and random answers in one slice"""
    tables = graders(rng, 1200, *[answer_chances(0.5, 0.05)] * 2)
    broken = tables["b"] | {"y_pred": np.where(np.arange(1200) % 20, tables["b"]["y_pred"], rng.integers(0, 5, 1200))}
    return {"false": is_found(tables, rng, ordinal=True), "finds": is_found(tables | {"b": broken}, rng, ordinal=True)}
