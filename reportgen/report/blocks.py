"""The document model: the tables, paragraphs, charts and other blocks that views build and renderers lay out.

Blocks hold finished text, and know no output format.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from reportgen.formatting import NumberStyle

if TYPE_CHECKING:
    from reportgen.report.first_screen import Opening

Status = Literal["", "passed", "failed", "inconclusive", "skipped"]
CHANGE_ARROWS = {0: "", 1: "▲ ", -1: "▼ "}  # before a cell's plain text, by its `change`


class Term(Struct, frozen=True):
    """A technical term with its definition, for the glossary. Its meaning completes "<label> is ..."."""

    label: str
    meaning: str
    also: tuple[str, ...] = ()  # its other names


class Cell(Struct, frozen=True):
    """One cell of a table, or one heading."""

    text: str
    detail: str = ""  # in small print, such as an interval; a copy of the table leaves it out
    after: str = ""  # words that follow the text without its emphasis
    is_strong: bool = False
    change: int = 0  # 1 where it is clearly better than what the table compares with, and -1 where clearly worse
    status: Status = ""
    colour: str = ""  # the colour of the model that it names
    marker: str = ""  # the shape that this model has in the charts
    term: Term | None = None
    link: str = ""  # the key of the section that it names
    number: tuple[float, NumberStyle] | None = None  # what the text stands for, for formats that keep numbers
    group: "Cell | None" = None  # of a heading: what it shares with its neighbours, such as their model
    is_text: bool = False  # of a heading: its column holds words, and not figures


class Row(Struct, frozen=True):
    """One row of a table. Its first cell names it."""

    cells: list[Cell]
    role: Literal["", "total", "minor", "flagged"] = ""
    defines: Term | None = None


class Table(Struct, frozen=True, tag="table"):
    """A table. Its `style` names its kind for stylesheets: `key` is a main table, and `prose` one of words."""

    headings: list[Cell]  # none where each row explains itself
    rows: list[Row]
    style: str = ""


class Heading(Struct, frozen=True, tag="heading"):
    """A heading within a section."""

    text: str
    status: Status = ""


class Paragraph(Struct, frozen=True, tag="paragraph"):
    """A paragraph of text.

    By its role, a `finding` opens a section, a `note` qualifies figures, and a `legend` says how to read them.
    """

    text: str
    role: Literal["text", "finding", "note", "legend"] = "text"


class Warnings(Struct, frozen=True, tag="warnings"):
    """A list of warnings: sentences that a reader should not miss."""

    lines: list[str]


class Definitions(Struct, frozen=True, tag="definitions"):
    """Terms with their meanings."""

    terms: list[Term]


class VerdictBox(Struct, frozen=True, tag="verdict"):
    """The verdict's box: the headline, its few sentences and its caveats."""

    opening: "Opening"
    tone: str


class Charts(Struct, frozen=True, tag="charts"):
    """Charts or matrices that stand together, by their names in charts/gallery.py. Those that do not apply drop out."""

    names: list[str]
    limit: int | None = None  # show only the first so many that apply
    per_row: int = 2
    narrow: list[str] = []  # take their place where there is little width
    as_text: "list[Block]" = []  # take their place where there are no pictures


class Columns(Struct, frozen=True, tag="columns"):
    """Two lists of blocks, side by side where there is room."""

    left: "list[Block]"
    right: "list[Block]"


class Fold(Struct, frozen=True, tag="fold"):
    """Blocks that stay closed until the reader opens them."""

    title: str
    blocks: "list[Block]"


class Listing(Struct, frozen=True, tag="listing"):
    """A long, folded table that sorts and filters. With several `models`, its second column names one of them."""

    title: str
    table: Table
    models: list[str]
    note: str
    chooses: str = "Model"  # what the second column holds, where `models` are other things
    is_open: bool = False


class SliderStop(Struct, frozen=True):
    """One model's confusion matrix and metrics at one threshold of the slider."""

    roc_point: tuple[float, float]  # false positive rate, recall
    texts: list[str]  # the threshold, the cells of the matrix row by row, and the metrics


class Slider(Struct, frozen=True, tag="slider"):
    """A slider that tries thresholds. Each model has a stop for each position, and a last one for its own answers."""

    models: list[Cell]
    stops: list[list[SliderStop]]
    start: int  # the position nearest to the answers
    axes: tuple[str, str]  # of the matrices: down and across
    classes: list[str]
    metrics: list[Term]
    chart: str  # the name of the ROC chart, on which rings follow the slider
    note: str


class Section(Struct, frozen=True, tag="section"):
    """A part of a document. Users' templates replace it by its key, and a comment that is too long drops it whole."""

    key: str
    title: str  # empty for a part of the summary
    blocks: "list[Block]"
    finding: str = ""  # the sentence that opens it
    listing: Listing | None = None  # the folded table that ends it


Block = (
    Table
    | Heading
    | Paragraph
    | Warnings
    | Definitions
    | VerdictBox
    | Charts
    | Columns
    | Fold
    | Listing
    | Slider
    | Section
)


def kind_of(block: Block) -> str:
    """Return the tag by which templates know a block's type."""
    return str(block.__struct_config__.tag)


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield the blocks and all that they contain, in reading order."""
    for block in blocks:
        yield block
        if isinstance(block, Section | Fold):
            yield from walk(block.blocks)
        elif isinstance(block, Columns):
            yield from walk([*block.left, *block.right])


def paragraph(*sentences: str | Literal[False] | None, role: Literal["text", "note", "legend"]) -> list[Block]:
    """Return a paragraph of the sentences that apply, or nothing if none does."""
    text = " ".join(sentence for sentence in sentences if sentence)
    return [Paragraph(text, role)] if text else []


def text_heading(text: str) -> Cell:
    """Return the heading of a column that holds text rather than numbers."""
    return Cell(text, is_text=True)
