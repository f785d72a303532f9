"""The charts one by one: as matplotlib figures, and as a folder of files."""

import os
import re
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen import outputs
from reportgen.charts import import_matplotlib
from reportgen.errors import InputError, OutputError, did_you_mean, warn_of_missing_letters
from reportgen.formatting import listing, quoted
from reportgen.results.overviews import Document, Suite
from reportgen.results.records import Results

if TYPE_CHECKING:
    from reportgen.charts.canvas import Canvas
    from reportgen.charts.figure import ChartFigure

DPI = 400
MAX_FILE_NAME_BYTES = 120
MAX_NAMES_IN_MESSAGE = 60
# It tells our files from others in the folder, and stands in the first bytes of each.
SIGNATURE, HEADER_BYTES = "A chart by reportgen", 1024
FORMATS = ("png", "svg")


def _charts(document: Document) -> dict[str, "Canvas"]:
    """Return every chart that the document can export, by the name that users see."""
    import_matplotlib()
    from reportgen.charts import heatmaps
    from reportgen.charts.gallery import Gallery

    charts = Gallery(document).every_chart()
    if isinstance(document, Results):  # the pages have room for only the best models' matrices
        for model in document.models:
            if model.matrix and f"matrix/{model.name}" not in charts:
                charts[f"matrix/{model.name}"] = heatmaps.confusion_matrix(document, model)
    charts.pop("narrow_history", None)  # the phone's copy of "history"
    readable = [_readable_name(name, document) for name in charts]
    return dict(zip(readable if len(set(readable)) == len(charts) else charts, charts.values(), strict=True))


def _readable_name(name: str, document: Document) -> str:
    """Return a chart's name with the name of its test set or label, which templates know by index."""
    if isinstance(document, Results):
        return re.sub(r"^(label_matrix/)(\d+)", lambda match: match[1] + document.classes[int(match[2])], name)
    if not (match := re.fullmatch(r"(\d+):(.*)", name, re.DOTALL)):
        return name
    index = int(match[1])
    where = document.sets[index].name if isinstance(document, Suite) else "latest"
    return f"{where}:{_readable_name(match[2], document.reports[index])}"


def figure_names(document: Document) -> list[str]:
    """Return the names of the charts that the document can export."""
    return list(_charts(document))


def figure(document: Document, name: str) -> "ChartFigure":
    """Return the named chart as a matplotlib figure, and refuse an unknown name."""
    charts = _charts(document)
    if name not in charts:
        known = listing([repr(chart_name) for chart_name in charts], MAX_NAMES_IN_MESSAGE)
        raise InputError(f"This report has no figure {name!r}.{did_you_mean(str(name), charts)} It has {known}.")
    return charts[name].to_figure()


def chart_files(document: Document, folder: Path, inputs: Collection[Path]) -> dict[Path, bytes]:
    """Return each chart as a PNG and an SVG, by the path in the folder that it is to be written to.

    The user named none of these files, so it refuses to replace any that reportgen did not write.
    """
    charts = _charts(document)
    stems = outputs.number_duplicates((outputs.safe_file_name(name, MAX_FILE_NAME_BYTES, "-") for name in charts), "-")
    paths = [[folder / f"{stem}.{kind}" for kind in FORMATS] for stem in stems]
    wanted = {path for pair in paths for path in pair}
    for path in sorted(filter(os.path.lexists, wanted)):
        outputs.check_writable(path, [path.suffix], inputs)
        if not _is_ours(path):
            raise OutputError(
                f"{path} was not written by reportgen, and is in the way. Move it, or choose another folder."
            )
    if stale := sorted(path.name for path in _other_images(folder, wanted) if _is_ours(path)):
        warnings.warn(f"{folder} also holds charts of an earlier report: {quoted(stale, 4)}.", stacklevel=2)
    from reportgen.charts import fonts
    from reportgen.charts.canvas import MARGIN

    contents: dict[Path, bytes] = {}
    for (png, svg), canvas in zip(paths, charts.values(), strict=True):
        contents |= {png: canvas.to_png(DPI, MARGIN, SIGNATURE), svg: canvas.to_svg(SIGNATURE)}
    missing = {
        char for canvas in charts.values() for label in canvas.labels for char in fonts.missing_glyphs(label.text)
    }
    warn_of_missing_letters(missing, "the charts show")
    return contents


def _other_images(folder: Path, wanted: set[Path]) -> Iterator[Path]:
    """Return the folder's PNG and SVG files that this export does not write."""
    return (path for kind in FORMATS for path in folder.glob(f"*.{kind}") if path not in wanted)


def _is_ours(path: Path) -> bool:
    """Return whether the path is a plain file with reportgen's signature in its first bytes."""
    if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return SIGNATURE.encode() in file.read(HEADER_BYTES)
