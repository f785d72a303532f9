"""Standard errors that include training variance: over several runs on one test set, and in cross-validation."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from reportgen.arrays import Floats, RowValues
from reportgen.statistics.evidence import Evidence, PseudoCounts
from reportgen.statistics.intervals import Interval, margin_of_error
from reportgen.statistics.sampling_design import ROUNDING_NOISE, StandardError

MAX_DOF_OF_TWO_RUNS = 1.5  # by simulation: Welch's 2 gives over 6% false winners where only one recipe is unsteady
MIN_RESCALING, MAX_RESCALING = 0.75, 4  # by simulation: with none, up to 10% false winners on three runs each
MAX_FEW_FOLDS, GROWTH_WITH_FOLDS = 9, 0.6  # by simulation, of a decision stump in 10 to 500 folds


def mean(values: Sequence[float]) -> float:
    """Return the arithmetic mean, computed so that equal values give exactly that value."""
    return values[0] + math.fsum(value - values[0] for value in values) / len(values)


def mean_evidence(runs: Sequence[Evidence]) -> Evidence:
    """Return the evidence for the mean of several runs on the same rows. No exact method holds for such a mean."""
    if len(runs) == 1:
        return runs[0]
    pseudo_count_getters = [run.pseudo_counts for run in runs if run.pseudo_counts]

    min_intervals = [run.min_interval for run in runs if run.min_interval]

    def influence() -> RowValues:
        first, *others = (run.influence() for run in runs)
        return lambda rows: sum((other(rows) for other in others), first(rows)) / len(runs)

    def pseudo_counts() -> PseudoCounts:
        per_run = [get() for get in pseudo_count_getters]
        if_favoured, if_rival_favoured = np.mean(
            [(counts.if_favoured, counts.if_rival_favoured) for counts in per_run], axis=0
        ).tolist()
        return PseudoCounts(
            tuple(if_favoured),
            tuple(if_rival_favoured),
            tuple(np.transpose([counts.match_keys for counts in per_run]).mean(axis=1)),
        )

    return Evidence(
        mean([run.value for run in runs]),
        runs[0].design,
        influence,
        mean([run.cases for run in runs]),
        pseudo_counts=pseudo_counts if pseudo_count_getters else None,
        max_cases=mean([run.max_cases or 0 for run in runs]) or None,
        min_interval=(mean([low for low, _ in min_intervals]), mean([high for _, high in min_intervals]))
        if min_intervals
        else None,
        scale=runs[0].scale,
        threshold_error=mean([run.threshold_error for run in runs]),
    )


def with_training_variance(
    sampling_error: StandardError, *models: Sequence[float], limits: Interval | None = None
) -> StandardError:
    """Add the variance between runs to the standard error from the rows, for one model or the difference between two.

    A model with one run adds nothing, so a claim is about that one trained model. Runs are never paired: a seed's
    number means nothing to another model. `limits` are the metric's range, for a difference.
    """
    variances = [_variance(values) / len(values) if len(values) > 1 else 0.0 for values in models]  # of each mean
    if limits:
        variances = _rescaled_to_rival_level(variances, list(map(mean, models)), limits)
    terms = [(variance, len(runs) - 1.0) for variance, runs in zip(variances, models, strict=True) if len(runs) > 1]
    training = sum(variance for variance, _ in terms)
    if not training:
        return sampling_error
    sampling_term, total = (sampling_error.error**2, sampling_error.dof), sampling_error.error**2 + training
    welch = training**2 / sum(variance**2 / dof for variance, dof in terms)
    counts = {len(values) for values in models}
    if len(counts) > 1:
        dof = _banerjee_dof([sampling_term, *terms])
    elif counts == {2}:  # two runs often agree by luck, which Satterthwaite's rule would take for steadiness
        dof = _banerjee_dof([sampling_term, (training, min(welch, MAX_DOF_OF_TWO_RUNS))])
    else:
        dof = _harmonic_mean_dof([sampling_term, (training, welch)])
    return StandardError(math.sqrt(total), dof, training)


def _rescaled_to_rival_level(variances: list[float], means: list[float], limits: Interval) -> list[float]:
    """Return two models' variances, with the excess of the larger rescaled to what it would be at the rival's level.

    Runs vary less near a metric's limit, so an unsteady recipe that was lucky also looks steadier than it is.
    """
    steadier, other = sorted((0, 1), key=variances.__getitem__)
    headroom = [math.prod(abs(value - limit) for limit in limits if math.isfinite(limit)) for value in means]
    ratio = headroom[steadier] / headroom[other] if headroom[other] else 1
    scale = min(max(ratio * ratio, MIN_RESCALING), MAX_RESCALING)
    return [variances[steadier] + scale * (variance - variances[steadier]) for variance in variances]


def _harmonic_mean_dof(terms: Sequence[tuple[float, float]]) -> float:
    """Return the degrees of freedom of a sum of variances, each counting by its share, not by that share's square."""
    return sum(variance for variance, _ in terms) / sum(variance / dof for variance, dof in terms)


def _banerjee_dof(terms: Sequence[tuple[float, float]]) -> float:
    """Return the degrees of freedom that give Banerjee's 95% margin, in which each variance has a t of its own."""
    margins = [margin_of_error(StandardError(math.sqrt(variance), dof)) for variance, dof in terms]
    critical = math.hypot(*margins) / math.sqrt(sum(variance for variance, _ in terms))
    return float(special.stdtridf(0.975, critical))


def fold_variance_inflation(folds: float, is_leave_one_out: bool = False) -> float:
    """Return how many times the variance grows because the folds' training sets overlap.

    Two cases in different folds each help to predict the other, which doubles it. With many folds, an unsteady learner
    needs more. Leave-one-out would need so much that its intervals said nothing, so it is not tested instead.
    """
    many_folds: float = 1 if is_leave_one_out else max(folds / MAX_FEW_FOLDS, 1) ** GROWTH_WITH_FOLDS
    return 2 * many_folds


def cross_validation_error(
    repeats: Sequence[StandardError], values: Floats | None, folds: float, inflation: float
) -> StandardError:
    """Return the cross-validation standard error: the larger of the cases' and the folds', inflated for overlap.

    The overlap is that of the training sets. `repeats` are the standard errors of each repeat's rows, taken as one
    sample, and `values` are those of every fold, unless the folds are too small. Repeats test the same cases, so they
    do not narrow it.
    """
    case_variance = mean([standard_error.error**2 for standard_error in repeats])
    dof = mean([standard_error.dof for standard_error in repeats])
    variance = case_variance
    if values is not None and (fold_variance := _variance(values) / folds) > case_variance:
        variance = fold_variance
        dof = _harmonic_mean_dof([(case_variance, dof), (fold_variance - case_variance, len(values) - 1)])
    total = variance * inflation
    return StandardError(math.sqrt(total), dof, total - case_variance)


def _variance(values: Sequence[float] | Floats) -> float:
    """Return the sample variance, or 0 if it is only rounding error."""
    variance = float(np.var(values, ddof=1))
    return variance if variance > ROUNDING_NOISE**2 else 0.0
