"""The sections that follow page one, in order."""

from collections.abc import Callable

from msgspec import Struct

from reportgen.results.records import Results
from reportgen.tasks import task_of


class Section(Struct, frozen=True):
    """Its template is `sections/<key>.html`. A finding under its key opens it."""

    key: str
    title: str
    charts: tuple[str, ...] = ()  # those at its top: names and families of charts/gallery.py
    applies: Callable[[Results], bool] = lambda _: True


SECTIONS = (
    Section("matrices", "Confusion matrices", ("matrix",), lambda r: any(model.matrix for model in r.models)),
    Section("label_matrices", "Confusion matrices", applies=lambda r: any(model.label_matrices for model in r.models)),
    Section("metrics", "All metrics"),
    Section(
        "head_to_head",
        "Head to head",
        ("differences", "fixes_and_breaks"),
        lambda r: bool(r.against_reference(r.verdict.metric)),
    ),
    Section(
        "curves",
        "Curves",
        (
            "decision_curve",
            "roc",
            "precision_recall",
            "roc_corner",
            "gain",
            "lift",
            "roc_by_class",
            "precision_recall_by_class",
            "auc_by_label",
            "average_precision_by_label",
        ),
        lambda r: any(model.curves for model in r.models),
    ),
    Section(
        "calibration",
        "Calibration",
        ("reliability", "score_distribution"),
        lambda r: any(model.calibration for model in r.models),
    ),
    Section(
        "thresholds",
        "Thresholds",
        ("metrics_by_threshold", "goal_by_threshold"),
        lambda r: any(model.thresholds for model in r.models),
    ),
    Section("classes", "Per class", applies=lambda r: bool(r.worst_classes) and task_of(r).has_one_matrix),
    Section(
        "labels",
        "Per label",
        ("f1_by_label", "recall_by_label"),
        lambda r: bool(r.worst_classes) and not task_of(r).has_one_matrix,
    ),
    Section("slices", "Slices", ("slices",), lambda r: bool(r.slices or r.search)),
    Section("reading", "How the files were read"),
    Section("glossary", "Methods and glossary"),
)
