"""What a report says where models were trained several times: in runs, or in folds."""

from collections.abc import Iterator

from reportgen.analysis.measure.evaluation import Measurements
from reportgen.analysis.measure.folds import FEWEST_OF_A_CLASS, FEWEST_ROWS
from reportgen.formatting import count, listing
from reportgen.results.records import CrossValidation

MOST_NAMES = 4


def subject_of_verdict(measurements: Measurements) -> Iterator[str]:
    """Say that the verdict is about training the models again, where it is."""
    is_lone = len(measurements.models) == 1
    about = f"This is about the training {'recipe' if is_lone else 'recipes'}, not one trained model"
    if measurements.cross_validation:
        yield f"{about}: {'it' if is_lone else 'each'} was trained again for every fold."
    elif min(measurements.run_counts.values()) > 1:
        yield f"{about}: figures are means over the runs, and allow for how runs vary."


def training_cautions(measurements: Measurements, judged_on: list[str]) -> Iterator[str]:
    if folds := measurements.cross_validation:
        if pooled := [measurements.metrics[key].name for key in judged_on if key in folds.pooled]:
            yield (
                f"Some folds hold too little to give {listing(pooled, last='or')}, so the folds are pooled. That can "
                "miss the luck of training, and name a false winner. Larger folds, such as five repeated five times, "
                "are safer."
            )
        return
    counts = measurements.run_counts
    if measurements.has_runs and (single := [name for name, runs in counts.items() if runs == 1]):
        yield (
            f"With one run, the ranges of {listing(single, MOST_NAMES)} leave out the luck of training"
            f"{', and so do the comparisons between them' if len(single) > 1 else ''}."
        )
    if pairs := [name for name, runs in counts.items() if runs == 2]:
        yield f"Two runs say little about how training varies, so the ranges of {listing(pairs, MOST_NAMES)} are rough."


def averages(measurements: Measurements) -> str:
    """Stands by the tables of counts, from which the metrics no longer follow exactly."""
    if folds := measurements.cross_validation:
        counts = "Counts add up the folds and average the repeats." if folds.repeats > 1 else "Counts add up the folds."
        if not any(model.fold_values for model in measurements.models.values()):
            return counts
        return f"{counts} Metrics are averaged over the folds, so they can differ a little from what the counts give."
    if measurements.has_runs:
        return "Counts are those of a mean run. Metrics are means over the runs, and are not worked out from them."
    return ""


def methods(measurements: Measurements) -> str:
    if folds := measurements.cross_validation:
        return _of_folds(folds, measurements)
    if not measurements.has_runs:
        return ""
    return (
        "Each figure is the mean over a model’s runs. Ranges are 95% t intervals that cover both the luck of which "
        f"cases were tested, by a jackknife{_allowing(measurements)}, and that of training again, from how the runs "
        "vary. They do not cover other training data, or a failure too rare to show in these runs. Models are "
        "compared case by case, but runs are never paired by their number. Curves are averaged over the runs, and a "
        "cut-off applies to all of them."
    )


def _of_folds(folds: CrossValidation, measurements: Measurements) -> str:
    together = f"measured on each repeat’s folds together, by a jackknife{_allowing(measurements)}"
    widened = "widened because the folds’ training sets overlap (Nadeau and Bengio); repeats do not narrow them"
    if not any(model.fold_values for model in measurements.models.values()):
        return (
            f"Some fold is worth fewer than {FEWEST_ROWS} cases, so every metric is {together}. Ranges are 95% t "
            f"intervals, {widened}."
        )
    text = (
        f"Each figure is the mean over {count(folds.folds * folds.repeats)} folds, and models are compared fold by "
        f"fold. Ranges are 95% t intervals from how the folds vary, {widened}."
    )
    if folds.pooled:
        names = listing([measurements.metrics[key].name for key in folds.pooled], MOST_NAMES)
        text += (
            f" Some fold has fewer than {FEWEST_OF_A_CLASS} cases of a class, or no value, for {names}; such a metric "
            f"is {together}, and widened likewise."
        )
    return text


def _allowing(measurements: Measurements) -> str:
    design = measurements.cells.design
    parts = [name for name, own in (("groups", design.group), ("weights", design.weight)) if own is not None]
    return f" that allows for the {listing(parts)}" if parts else ""
