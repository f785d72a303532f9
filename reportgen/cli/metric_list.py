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
    "In a key with @, the number is an example: write your own, such as recall@fpr:0.01 or recall@fpr:1%.",
)
NARROWEST, WIDEST = 60, 120


def print_metrics() -> None:
    metrics = [*CATALOGUE, *metrics_among(EXAMPLES)]
    width = min(max(shutil.get_terminal_size((WIDEST, 0)).columns - 1, NARROWEST), WIDEST)
    for task, heading in HEADINGS.items():
        own = [m for m in metrics if task in m.tasks and not (task == "ordinal" and "multiclass" in m.tasks)]
        indent = max(len(metric.key) for metric in own) + 4
        print(heading)
        for metric in own:
            key = f"  {metric.key}".ljust(indent)
            print(textwrap.fill(_described(metric), width, initial_indent=key, subsequent_indent=" " * indent))
        print()
    print(*(textwrap.fill(note, width) for note in NOTES), sep="\n")


def _described(metric: Metric) -> str:
    direction = "" if metric.higher_is_better else " Lower is better."
    others = [name for name in metric.also if name.lower().replace(" ", "_") != metric.key]
    also = f" Also called {', '.join(others)}." if others else ""
    return f"{metric.meaning[0].upper()}{metric.meaning[1:]}.{direction}{also}"
