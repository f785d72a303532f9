"""Every confusion matrix of a report in one shape, whether it has one for each model or one for each label too."""

from collections.abc import Iterator

from msgspec import Struct

from reportgen.results.records import OTHER, Matrix, Results

HAS_LABEL = ["yes", "no"]


class Grid(Struct, frozen=True):
    model: str
    label: str | None  # where a case has any number of them
    actual: list[str]
    predicted: list[str]
    matrix: Matrix

    def cells(self) -> Iterator[tuple[int, int, float]]:
        """Of a large matrix, only those that hold a case."""
        if self.matrix.counts is None:
            return iter(self.matrix.occupied())
        return ((a, p, cases) for a, row in enumerate(self.matrix.counts) for p, cases in enumerate(row))


def grids(results: Results) -> Iterator[Grid]:
    for model in results.models:
        if model.matrix:
            answers = [*results.classes, OTHER][: len(model.matrix.predicted_totals)]
            yield Grid(model.name, None, results.classes, answers, model.matrix)
        if own := model.label_matrices:
            for label, tp, fp, fn, tn in zip(results.classes, own.tp, own.fp, own.fn, own.tn, strict=True):
                matrix = Matrix([tp + fn, fp + tn], [tp + fp, fn + tn], tp + fn + fp + tn, [], [[tp, fn], [fp, tn]])
                yield Grid(model.name, label, HAS_LABEL, HAS_LABEL, matrix)
