"""Puts the author's words into a document: the note under its title, and a description of each model."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from reportgen.errors import InputError, check_model_names
from reportgen.formatting import printable
from reportgen.options import Presentation
from reportgen.results.bounds import MAX_ABOUT_LENGTH, MAX_NOTE_LENGTH
from reportgen.results.overviews import Document, Trend
from reportgen.results.records import Results

MAX_PARAGRAPHS = 5


def context_adder(options: Presentation) -> Callable[[Document], Document]:
    """Check --note and --about now, and return the function that applies them. Empty text removes what was saved."""
    paragraphs = (" ".join(printable(text).split()) for text in re.split(r"\n\s*\n", options.note or ""))
    note = "\n".join(filter(None, paragraphs))
    about = {model: printable(text).strip() for model, text in options.about}
    if len(note) > MAX_NOTE_LENGTH or note.count("\n") >= MAX_PARAGRAPHS:
        raise InputError(
            f"--note: use at most {MAX_NOTE_LENGTH:,} characters in {MAX_PARAGRAPHS} paragraphs, "
            "so that the verdict stays on page one."
        )
    if too_long := [model for model, text in about.items() if len(text) > MAX_ABOUT_LENGTH]:
        raise InputError(f"--about: describe {too_long[0]} in at most {MAX_ABOUT_LENGTH} characters.")

    def add_context(document: Document) -> Document:
        document = document if options.note is None else replace(document, note=note)
        return _with_descriptions(document, about) if about else document

    return add_context


def _with_descriptions(document: Document, about: dict[str, str]) -> Document:
    if isinstance(document, Results):
        if not (document.gate and document.gate.skipped):  # or the absent baseline may be among those described
            check_model_names("--about", about, [model.name for model in document.models])
        models = [replace(model, about=about.get(model.name, model.about)) for model in document.models]
        return replace(document, models=models)
    versions = [point.tag for point in document.points] if isinstance(document, Trend) and document.is_paired else []
    names = [*document.names, *versions]
    check_model_names("--about", about, names)
    return replace(document, about=document.about | {name: about[name] for name in names if name in about})
