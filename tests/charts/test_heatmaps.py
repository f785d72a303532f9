"""Confusion matrices as charts."""

import io
import re

import numpy as np
import views
from helpers import (
    SAMPLES,
)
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
