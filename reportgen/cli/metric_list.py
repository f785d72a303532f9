"""What `reportgen metrics` prints: each task's keys, with what they mean there."""

import shutil
import textwrap

from reportgen.metrics.catalogue import CATALOGUE, Metric
from reportgen.metrics.operating_points.families import EXAMPLES, metrics_among
from reportgen.results.records import TaskName

HEADINGS: dict[TaskName, str] = {
    "binary": "Binary: two classes",
    "multiclass": "Multiclass: three or more classes",
    "ordinal": "Ordered classes (--ordinal): those of multiclass, and",
    "multilabel": "Multi-label: any number of labels for each case",
}
NOTES = (
    "Higher is better, except where it says otherwise.",
    "For one class against the rest, write as in recall[cat]; so too precision, specificity and f1.",
    "An F score takes any beta in place of its 1: f2 counts recall twice as much as precision, and f0.5 half as much.",
    'In --require, end any key in .low or .high to hold that limit of its 95% interval, as in "recall.low>=0.9".',
    "In a key with @, the number is an example: write your own, such as recall@fpr:0.01 or recall@fpr:1%.",
)
MIN_WIDTH, MAX_WIDTH = 60, 120


def print_metrics() -> None:
    """Print each task's metric keys with their meanings, wrapped to the terminal's width."""
    metrics = [*CATALOGUE, *metrics_among(EXAMPLES)]
    width = min(max(shutil.get_terminal_size((MAX_WIDTH, 0)).columns - 1, MIN_WIDTH), MAX_WIDTH)
    for task, heading in HEADINGS.items():
        task_metrics = [m for m in metrics if task in m.tasks and not (task == "ordinal" and "multiclass" in m.tasks)]
        indent = max(len(metric.key) for metric in task_metrics) + 4
        print(heading)
        for metric in task_metrics:
            key = f"  {metric.key}".ljust(indent)
            print(textwrap.fill(_description(metric), width, initial_indent=key, subsequent_indent=" " * indent))
        print()
    print(*(textwrap.fill(note, width) for note in NOTES), sep="\n")


def _description(metric: Metric) -> str:
    """Return a metric's meaning as a sentence, with its other names and a note if lower is better."""
    direction = "" if metric.higher_is_better else " Lower is better."
    others = [name for name in metric.also if name.lower().replace(" ", "_") != metric.key]
    also = f" Also called {', '.join(others)}." if others else ""
    return f"{metric.meaning[0].upper()}{metric.meaning[1:]}.{direction}{also}"
