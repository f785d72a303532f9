"""The words, sentences and section keys of a report that depend on its task alone."""

from msgspec import Struct

from reportgen.results.records import TaskName
from reportgen.tasks.task import Task


class TaskWording(Struct, frozen=True):
    """The wording that differs between binary, multiclass, ordinal and multi-label reports.

    The defaults are those of multiclass, and an empty sentence is left out.
    """

    # The keys of two sections and of their findings.
    matrices_key: str = "matrices"
    classes_key: str = "classes"

    # Parts of sentences.
    one_class: str = "“{name}” cases"  # after "on"
    other_slices: str = "of the rest"  # after an error rate
    cost_option: str = ""  # ends the hint on how to allow a class's loss

    # Tables and charts.
    metrics_corner: str = "Metric"
    mistake_headings: tuple[str, ...] = ("Wrong",)
    per_class_legend: str = "Each class is scored against all the others."
    class_curves_note: str = "Each class against the rest."
    matrix_shading: str = ""

    # Where scores rank the cases worse than guessing.
    reversed_scores_note: str = "Check that each score belongs to the class that it is named for."
    reversed_scores_hint: str = ""

    # The symbols in the glossary's formulas, in this order.
    count_symbols: str = ""
    other_answer_symbols: str = ""  # only where some answers are outside the classes
    chance_symbols: str = (
        "“Chance” is the accuracy of answering at random in the model’s own proportions; “spread” is the chance that "
        "two random cases differ."
    )


WORDINGS: dict[TaskName, TaskWording] = {
    "binary": TaskWording(
        cost_option=", or price the mistakes with --cost",
        metrics_corner="Positive class: {positive}",
        mistake_headings=("Missed", "False alarms"),
        reversed_scores_note="They may stand for the other class.",
        reversed_scores_hint="If scores stand for the other class, say so with --score-means.",
        count_symbols="TP, FP, FN and TN are the true and false positives and negatives of the confusion matrix.",
        other_answer_symbols=(
            "“Other positives” and “other negatives” are the cases in its “(other)” cells: they are wrong, but raise "
            "no false alarm. In the spread of the answers, each different one counts apart."
        ),
    ),
    "multiclass": TaskWording(),
    "ordinal": TaskWording(
        other_slices="in the rest",
        matrix_shading="The further a mistake is from the diagonal, the stronger its red.",
    ),
    "multilabel": TaskWording(
        matrices_key="label_matrices",
        classes_key="labels",
        one_class="the label “{name}”",
        other_slices="in the rest",
        mistake_headings=("Missed", "Added"),
        per_class_legend="",
        class_curves_note="One line for each label.",
        count_symbols=(
            "TP, FP and FN are the labels found, added and missed. Macro figures leave out labels that no case has."
        ),
        chance_symbols="",
    ),
}


def wording_of(task: Task) -> TaskWording:
    """Return the words, sentences and section keys for this kind of classification task."""
    return WORDINGS[task.name]
