"""Writing a report's files. Their paths are checked before the long work, and all are written together."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen import outputs
from reportgen.formatting import counted
from reportgen.options import Presentation
from reportgen.options.parsers import StrPath
from reportgen.renderers.suffixes import SUFFIXES

if TYPE_CHECKING:
    from reportgen.reading.formats.sources import Source
    from reportgen.renderers.formats import Workers
    from reportgen.results.overviews import Document


@dataclass(frozen=True)
class OutputTargets:
    """The checked paths that a report and its charts are to be written to."""

    files: list[Path]
    charts: Path | None  # a folder
    inputs: Collection[Path]  # none of which may be replaced


def check_targets(
    paths: Iterable[StrPath], charts: Path | None, inputs: Collection[Path], saved_as: Path | None = None
) -> OutputTargets:
    """Return the output paths as targets, and refuse any that cannot be written or that would replace an input.

    The file that a report was opened from, `saved_as`, may be replaced, but only by JSON.
    """
    from reportgen import pango  # not sooner: `python -m reportgen.pango` would then find itself imported

    files = [Path(path) for path in paths]
    for file in files:
        outputs.check_writable(file, SUFFIXES, inputs)
    outputs.check_distinct_files([*files, saved_as] if saved_as else files)
    if charts:
        outputs.check_folder(charts, files)
    if any(file.suffix.lower() == ".pdf" for file in files):
        pango.check_installed()
    return OutputTargets(files, charts, inputs)


def write(
    document: "Document",
    templates: Path | None,
    targets: OutputTargets,
    workers: "Workers | None" = None,
    exports: Mapping[Path, bytes] | None = None,
) -> list[str]:
    """Render a document and write it with its charts and exports, and return a phrase for each thing written."""
    from reportgen.renderers.formats import IN_PROCESS, render

    rendered = render(document, {file.suffix.lower() for file in targets.files}, templates, workers or IN_PROCESS)
    contents = {file: rendered[file.suffix.lower()] for file in targets.files} | dict(exports or {})
    written = [str(path) for path in contents]
    if targets.charts:
        from reportgen.renderers.exports import pictures

        charts = pictures.chart_files(document, targets.charts, [*targets.inputs, *contents])
        contents |= charts
        written.append(f"{counted(len({path.stem for path in charts}), 'chart')} in {targets.charts}")
    outputs.write_all(contents, targets.charts)
    return written


def files_read(sources: "list[Source]", *others: object) -> list[Path]:
    """Return the files among the sources and some options' values. A folder stands for the parts of a table."""
    named = [*(content for source in sources for content in source.contents), *others]
    paths = [Path(item) for item in named if isinstance(item, str | os.PathLike)]
    parts = [Path(folder, name) for path in paths for folder, _, names in os.walk(path) for name in names]
    return [file.absolute() for file in [*paths, *(part for part in parts if part.suffix == ".parquet")]]


def presentation_files(presentation: Presentation) -> list[Path]:
    """Return the input files that the options for a report's look name: the logo and the templates."""
    files = [presentation.logo.absolute()] if presentation.logo else []
    if presentation.templates:
        from reportgen.renderers.templating import template_paths

        files += template_paths(presentation.templates)
    return files
