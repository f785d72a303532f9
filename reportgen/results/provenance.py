"""The stored record of how a document was made, from which a reviewer can make it again."""

from typing import Annotated, Literal

from msgspec import Meta

from reportgen.results.base import Record

InputKind = Literal["file", "folder", "pipe", "memory", "changed"]  # the last is a file that changed as it was read
InputRole = Literal["predictions", "truth", "validation", "class_names", "column", "report"]


class Input(Record, frozen=True):
    """One input of a document."""

    name: str  # as the command has it, with no folder
    role: InputRole
    kind: InputKind
    sha256: Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")] | None = None


class Provenance(Record, frozen=True):
    """The version of reportgen, the command and the inputs that made a document."""

    version: Annotated[str, Meta(max_length=100)]
    command: Literal["compare", "combine", "trend"]
    sources: list[str]  # the command's arguments
    options: list[str]  # the rest of its words: those options that bear on the result
    inputs: list[Input]
