"""What a report says about training variance, where models were trained in several runs or cross-validation folds."""

from collections.abc import Iterator

from reportgen.evaluation.cross_validation import MIN_CLASS_SIZE, MIN_FOLD_ROWS, has_set_cut_offs
from reportgen.evaluation.measurements import Measurements
from reportgen.evaluation.training_variance import training_values
from reportgen.formatting import count, listing
from reportgen.report.caveats import describe_range
from reportgen.results.records import CrossValidation

MAX_NAMES = 4
NUMBER_WORDS = dict(enumerate(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], start=2))


def subject_of_verdict(measurements: Measurements, key: str, names: list[str]) -> Iterator[str]:
    """Say whether the verdict is about training recipes or single trained models, and how the runs or folds varied.

    Nothing is said where every model was trained just once.
    """
    single = [name for name in names if measurements.run_counts[name] == 1]
    spans = _range_clauses(measurements, key, [name for name in names if name in measurements.values(key)])
    if measurements.cross_validation or not single:
        about = f"This is about the training {'recipes' if names[1:] else 'recipe'}, not one trained model"
        yield f"{about}: {spans}." if spans else f"{about}."
    elif len(single) < len(names):
        about = f"This is about {single[0]} as trained this once, and not its recipe"
        yield f"{about}; {spans}." if spans else f"{about}."
    elif measurements.has_runs:
        yield f"This is about {listing(single)} as trained this once, and not about their recipes."


def describe_training_ranges(measurements: Measurements, key: str) -> str:
    """State the lowest and highest run or fold of each model, the best first."""
    spans = _range_clauses(measurements, key, list(measurements.values(key)))
    return f"On {measurements.metrics[key].name}, {spans}." if spans else ""


def _range_clauses(measurements: Measurements, key: str, names: list[str]) -> str:
    """Return a clause for each of these models that gives the range of its runs or folds on a metric."""
    noun, clauses = "folds" if measurements.cross_validation else "runs", []
    for name in names:
        if values := training_values(measurements, key, name):
            number = NUMBER_WORDS.get(len(values), count(len(values)))
            whose = f"the {number} {noun} of {name}" if len(measurements.models) > 1 else f"its {number} {noun}"
            clauses.append(f"{whose} {describe_range(values, measurements.metrics[key])}")
    return "; ".join(clauses)


def training_warnings(measurements: Measurements, judged_on: list[str]) -> Iterator[str]:
    """Yield warnings about leave-one-out, pooled folds, and models with only one or two runs."""
    folds, counts = measurements.cross_validation, measurements.run_counts
    if measurements.is_leave_one_out:
        yield "With so few cases to a fold, the ranges may be too narrow, and no difference is tested."
    elif pooled := [measurements.metrics[key].name for key in judged_on if folds and key in folds.pooled]:
        yield (
            f"Some folds hold too little to give {listing(pooled, last='or')}, so the folds are pooled, which hides "
            "how they vary. Larger folds, such as five repeated five times, are safer."
        )
    if measurements.has_runs and (single := [name for name, runs in counts.items() if runs == 1]):
        yield (
            f"With one run, the ranges and comparisons of {listing(single, MAX_NAMES)} leave out the luck of "
            f"training: they are about {'those trained models' if single[1:] else 'that one trained model'}."
        )
    if with_two_runs := [name for name, runs in counts.items() if runs == 2]:
        yield (
            f"Two runs say little about how training varies, so the ranges of {listing(with_two_runs, MAX_NAMES)} are "
            "wide. A third run would narrow them."
        )


def averaging_note(measurements: Measurements) -> str:
    """Say how counts and metrics are averaged over runs or folds, or return "" if there are none.

    It stands by the tables of counts, from which the metrics no longer follow exactly.
    """
    if folds := measurements.cross_validation:
        counts = "Counts add up the folds and average the repeats." if folds.repeats > 1 else "Counts add up the folds."
        models = measurements.models.values()
        if not any(model.fold_values for model in models) or any(
            has_set_cut_offs(model.model_runs.runs) for model in models
        ):
            return counts
        return f"{counts} Metrics are averaged over the folds, so they can differ a little from what the counts give."
    if measurements.has_runs:
        return "Counts are those of a mean run. Metrics are means over the runs, and are not worked out from them."
    return ""


def training_methods(measurements: Measurements) -> str:
    """Describe how the confidence intervals allow for runs or folds, or return "" if there are none."""
    if folds := measurements.cross_validation:
        return _cross_validation_methods(folds, measurements)
    if not measurements.has_runs:
        return ""
    return (
        "Each figure is the mean over a model’s runs. Ranges are 95% t intervals that cover both the luck of which "
        f"cases were tested, by a jackknife{_design_clause(measurements)}, and that of training again, from how the "
        "runs vary. They do not cover other training data, or a failure too rare to show in these runs. Models are "
        "compared case by case, but runs are never paired by their number. Curves are averaged over the runs, and a "
        "cut-off applies to all of them."
    )


def _cross_validation_methods(folds: CrossValidation, measurements: Measurements) -> str:
    """Describe the confidence intervals under cross-validation, with Nadeau and Bengio's correction."""
    together = f"measured on each repeat’s folds together, by a jackknife{_design_clause(measurements)}"
    widened = "widened because the folds’ training sets overlap (after Nadeau and Bengio); repeats do not narrow them"
    if not any(model.fold_values for model in measurements.models.values()):
        return (
            f"Some fold is worth fewer than {MIN_FOLD_ROWS} cases, so every metric is {together}. Ranges are 95% t "
            f"intervals, {widened}."
        )
    text = (
        f"Each figure is the mean over {count(folds.folds * folds.repeats)} folds, and models are compared fold by "
        f"fold. Ranges are 95% t intervals from how the folds vary or, if that is more, from a jackknife"
        f"{_design_clause(measurements)}. They are {widened}."
    )
    if folds.pooled:
        names = listing([measurements.metrics[key].name for key in folds.pooled], MAX_NAMES)
        text += (
            f" Some fold has fewer than {MIN_CLASS_SIZE} cases of a class, or no value, for {names}; such a metric "
            f"is {together}, and widened likewise."
        )
    return text


def _design_clause(measurements: Measurements) -> str:
    """Return a clause that says that the jackknife allows for groups or weights, or "" if there are neither."""
    design = measurements.cells.design
    parts = [name for name, column in (("groups", design.group), ("weights", design.weight)) if column is not None]
    return f" that allows for the {listing(parts)}" if parts else ""
