"""The charts one by one: as matplotlib figures, and as a folder of files."""

import os
import re
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen import outputs
from reportgen import outputs as names
from reportgen.charts import import_matplotlib
from reportgen.errors import InputError, OutputError, suggestion, warn_of_missing_letters
from reportgen.formatting import listing, quoted
from reportgen.results.overviews import Document, Suite
from reportgen.results.records import Results

if TYPE_CHECKING:
    from reportgen.charts.canvas import Canvas
    from reportgen.charts.figure import ChartFigure

DPI = 400
LONGEST_NAME = 120
MAX_NAMES_IN_MESSAGE = 60
# It tells our files from others in the folder, and stands in the first bytes of each.
MARK, HEAD = "A chart by reportgen", 1024
FORMATS = ("png", "svg")


def _charts(document: Document) -> dict[str, "Canvas"]:
    import_matplotlib()
    from reportgen.charts import heatmaps
    from reportgen.charts.gallery import Gallery

    found = Gallery(document).every_chart()
    if isinstance(document, Results):  # the pages have room for only the best models' matrices
        for model in document.models:
            if model.matrix and f"matrix/{model.name}" not in found:
                found[f"matrix/{model.name}"] = heatmaps.matrix(document, model)
    found.pop("narrow_history", None)  # the phone's copy of "history"
    readable = [_readable(name, document) for name in found]
    return dict(zip(readable if len(set(readable)) == len(found) else found, found.values(), strict=True))


def _readable(name: str, document: Document) -> str:
    """Templates know a test set and a label by its place."""
    if isinstance(document, Results):
        return re.sub(r"^(label_matrix/)(\d+)", lambda match: match[1] + document.classes[int(match[2])], name)
    if not (match := re.fullmatch(r"(\d+):(.*)", name, re.DOTALL)):
        return name
    place = int(match[1])
    where = document.sets[place].name if isinstance(document, Suite) else "latest"
    return f"{where}:{_readable(match[2], document.reports[place])}"


def figure_names(document: Document) -> list[str]:
    return list(_charts(document))


def figure(document: Document, name: str) -> "ChartFigure":
    charts = _charts(document)
    if name not in charts:
        known = listing([repr(own) for own in charts], MAX_NAMES_IN_MESSAGE)
        raise InputError(f"This report has no figure {name!r}.{suggestion(str(name), charts)} It has {known}.")
    return charts[name].to_figure()


def chart_files(document: Document, folder: Path, inputs: Collection[Path]) -> dict[Path, bytes]:
    """Each chart as a PNG and an SVG. The user named none of these files, so only our own are replaced."""
    charts = _charts(document)
    stems = names.made_distinct((names.safe_file_name(name, LONGEST_NAME, "-") for name in charts), "-")
    paths = [[folder / f"{stem}.{kind}" for kind in FORMATS] for stem in stems]
    wanted = {path for own in paths for path in own}
    for path in sorted(filter(os.path.lexists, wanted)):
        outputs.check_writable(path, [path.suffix], inputs)
        if not _is_ours(path):
            raise OutputError(
                f"{path} was not written by reportgen, and is in the way. Move it, or choose another folder."
            )
    if stale := sorted(path.name for path in _others(folder, wanted) if _is_ours(path)):
        warnings.warn(f"{folder} also holds charts of an earlier report: {quoted(stale, 4)}.", stacklevel=2)
    from reportgen.charts import fonts
    from reportgen.charts.canvas import MARGIN

    contents: dict[Path, bytes] = {}
    for (png, svg), canvas in zip(paths, charts.values(), strict=True):
        contents |= {png: canvas.to_png(DPI, MARGIN, MARK), svg: canvas.to_svg(MARK)}
    missing = {letter for canvas in charts.values() for label in canvas.labels for letter in fonts.missing(label.text)}
    warn_of_missing_letters(missing, "the charts show")
    return contents


def _others(folder: Path, wanted: set[Path]) -> Iterator[Path]:
    return (path for kind in FORMATS for path in folder.glob(f"*.{kind}") if path not in wanted)


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return MARK.encode() in file.read(HEAD)
