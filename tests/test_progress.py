"""What a long run says of how far it is."""

import contextvars

from helpers import SAMPLES

import reportgen
from reportgen import progress


def steps_of(*sources, **options):
    def run():
        progress.listener.set(steps.append)
        reportgen.compare(*sources, **options)

    steps = []
    contextvars.copy_context().run(run)
    return steps


def test_files_folds_and_slices_are_counted_to_the_end():
    steps = steps_of(sorted((SAMPLES / "folds").glob("*.csv")), by="y_true")
    assert {"Reading the files: 3 of 3 done", "Folds: 7 of 15 done", "Slices: 2 of 2 done"} <= set(steps)
    assert steps.count("Folds: 0 of 15 done") == 1  # those of a slice are not counted again
