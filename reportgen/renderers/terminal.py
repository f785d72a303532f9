"""A document's summary, and how its files were read, as terminal output.

Users' text goes in as `Text`, so it is never read as markup.
"""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from reportgen.formatting import printable
from reportgen.report import blocks as kinds
from reportgen.report.blocks import CHANGE_ARROWS, Block, Cell
from reportgen.report.views import Extent, view_of
from reportgen.results.overviews import Document


def console() -> Console:
    """Return a Rich console for standard output that interprets no markup."""
    screen = Console(highlight=False, emoji=False, markup=False)
    # In a log or a pipe nothing should wrap.
    return screen if screen.is_terminal else Console(highlight=False, emoji=False, markup=False, width=500)


def print_table(
    screen: Console, headings: Sequence[str], rows: Iterable[Sequence[str]], are_figures: Sequence[bool] = ()
) -> None:
    """Print a table. The columns that hold figures are set to the right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading, is_figures in zip(headings, are_figures or [False] * len(headings), strict=True):
        table.add_column(Text(printable(heading)), justify="right" if is_figures else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    screen.print(table)


def print_reading_notes(account: Iterable[tuple[str, str, str]]) -> None:
    """Print how the files were read: each subject, what was decided, and the options that change it."""
    screen = console()
    for subject, text, options in account:
        screen.print(Text(printable(subject), "bold"))
        screen.print(Text(f"  {printable(text)}"), soft_wrap=True)
        if options:
            screen.print(Text(f"  To change it: {options}", "dim"), soft_wrap=True)


def print_summary(document: Document) -> None:
    """Print the first screen, without legends and ranges. The notes are left to standard error."""
    screen, view = console(), view_of(document, Extent.TEXT)
    opening = view.opening
    screen.print(Text(printable(", ".join(view.scope))), end="\n\n")
    if context := [*view.note_lines, *(f"{name}: {text}" for name, text in view.descriptions.items())]:
        for line in context:
            _print_line(screen, line)
        screen.line()
    _print_line(screen, opening.headline, "bold")
    for line in opening.lead:
        _print_line(screen, line)
    _print_list(screen, "What stands in the way:", opening.obstacles, "bold yellow")
    _print_list(screen, "Also:", opening.details)
    _print_blocks(screen, view.summary)
    _print_list(screen, "Lesser caveats:", opening.further_caveats)
    _print_list(screen, "What to try:", opening.hints)


def _print_blocks(screen: Console, blocks: Iterable[Block]) -> None:
    follows_heading = False
    for block in kinds.walk(blocks):
        match block:
            case kinds.Table():
                screen.line(0 if follows_heading else 1)
                rows = ([*map(_cell_text, row.cells)] for row in block.rows)
                print_table(
                    screen, [*map(_cell_text, block.headings)], rows, [not cell.is_text for cell in block.headings]
                )
            case kinds.Heading():
                screen.line()
                _print_line(screen, block.text, "bold")
            case kinds.Paragraph() if block.role != "legend":
                screen.line(0 if block.role == "note" else 1)
                _print_line(screen, block.text)
            case kinds.Charts():
                _print_blocks(screen, block.as_text)
        follows_heading = isinstance(block, kinds.Heading) or (follows_heading and isinstance(block, kinds.Section))


def _cell_text(cell: Cell) -> str:
    return CHANGE_ARROWS[cell.change] + cell.text + cell.after


def _print_line(screen: Console, text: str, style: str = "") -> None:
    screen.print(Text(printable(text), style), soft_wrap=not screen.is_terminal)


def _print_list(screen: Console, title: str, lines: list[str], style: str = "") -> None:
    if lines:
        screen.line()
        _print_line(screen, title, style)
    for line in lines:
        _print_line(screen, f"- {line}")
