"""Confusion matrices as charts."""

import io
import re

import numpy as np
import pytest
import views
from helpers import SAMPLES, side_by_side
from PIL import Image, ImageColor

import reportgen
from reportgen.charts import heatmaps, palette


def test_rows_turns_the_matrix():
    def figures(**options):
        results = reportgen.compare(SAMPLES / "events/classifier.csv", count="n", **options).results
        return re.findall(r">(\d+|[\d.]+%)</text>", views.drawings(results)["matrix/classifier"].svg())[-13:]

    assert figures() == ["50", "62.5%", "30", "37.5%", "80", "40", "33.3%", "80", "66.7%", "120", "90", "110", "200"]
    assert figures(rows="predicted")[:5] == ["50", "55.6%", "40", "44.4%", "90"]


def test_the_compact_heatmap_starts_at_the_top_left():
    truth = list(range(30)) * 4
    results = reportgen.compare({"y_true": truth, "y_pred": truth}).results
    picture = Image.open(io.BytesIO(heatmaps.confusion_matrix(results, results.models[0]).to_png(192))).convert("RGB")
    rows, columns = np.nonzero((np.asarray(picture)[60:] == ImageColor.getrgb(palette.CORRECT)).all(axis=2))
    assert np.corrcoef(rows, columns)[0, 1] > 0.99


@pytest.mark.parametrize(("baseline", "colour"), [("a", palette.CORRECT), ("b", palette.ERROR)])
def test_a_change_is_coloured_by_whether_it_is_for_the_better(baseline, colour):
    """b mends 20 mistakes of each kind, so all four cells change alike: two up and two down."""
    results = side_by_side((50, 1, 1, 1), (50, 0, 0, 0), (20, 1, 0, 1), (20, 0, 1, 0), baseline=baseline)
    picture = Image.open(io.BytesIO(heatmaps.matrix_difference(results, results.matrix_changes[0]).to_png(96))).convert(
        "RGB"
    )
    pixels = np.asarray(picture)
    areas = {own: (pixels == ImageColor.getrgb(own)).all(axis=2).sum() for own in (palette.CORRECT, palette.ERROR)}
    assert areas[colour] > 0.9 * sum(areas.values())
