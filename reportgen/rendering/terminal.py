"""The summary that a command prints. Users' text goes in as `Text`, so it is never read as markup."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from reportgen.formatting import printable
from reportgen.rendering.view import Figure, View
from reportgen.report.opening import Opening
from reportgen.results.overviews import Document
from reportgen.results.records import Results

if TYPE_CHECKING:
    from reportgen.rendering.overviews.base import OverviewView


def console() -> Console:
    screen = Console(highlight=False, emoji=False, markup=False)
    # In a log or a pipe nothing should wrap.
    return screen if screen.is_terminal else Console(highlight=False, emoji=False, markup=False, width=500)


def print_table(screen: Console, headings: Sequence[str], rows: Iterable[Sequence[str]], figures: bool = False) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, heading in enumerate(headings):
        table.add_column(Text(printable(heading)), justify="right" if figures and place else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    screen.print(table)


def print_account(account: Iterable[tuple[str, str, str]]) -> None:
    screen = console()
    for subject, text, options in account:
        screen.print(Text(printable(subject), "bold"))
        screen.print(Text(f"  {printable(text)}"), soft_wrap=True)
        if options:
            screen.print(Text(f"  To change it: {options}", "dim"), soft_wrap=True)


def print_summary(results: Document) -> None:
    screen = console()
    view: View | OverviewView
    if isinstance(results, Results):
        view = View(results)
        checks = view.checks
        headings = ["Model", *(metric.label for metric in view.key_metrics)]
        rows = [[own.name, *(view.figure(own, metric).value for metric in view.key_metrics)] for own in view.ranked]
    else:
        from reportgen.rendering.overviews import view_of

        view = view_of(results)
        headings, checks = [heading.text for heading in view.table.headings], view.first_checks
        rows = [[row.label.text or f"  {row.label.aside}", *map(_marked, row.figures)] for row in view.table.rows]
    screen.print(Text(printable(", ".join(view.scope))), end="\n\n")
    _print_opening(screen, view.opening)
    if matrix := view.text_matrix:
        print_table(screen, matrix.headings, matrix.rows, figures=True)
        screen.print()
    print_table(screen, headings, rows, figures=True)
    for table in view.cut_off_tables if isinstance(view, View) else []:
        screen.print(Text(f"\n{printable(table.title)}", "bold"))
        print_table(
            screen, ["Model", *table.headings], ([name, *row] for name, row in table.rows.items()), figures=True
        )
        screen.print(Text(printable(table.note)), soft_wrap=not screen.is_terminal)
    if results.gate:
        screen.print(Text(f"\n{printable(view.gate_summary)}", "bold"))
    if checks:
        lines = ([c.model, c.rule, c.figure, f"{c.outcome}: {c.reason}" if c.reason else c.outcome] for c in checks)
        print_table(screen, ["Model", "Rule", "Figure", "Outcome"], lines)
    _print_list(screen, "Lesser caveats:", view.opening.further_caveats)
    _print_list(screen, "What to try:", view.opening.hints)


def _say(screen: Console, text: str, style: str = "") -> None:
    screen.print(Text(printable(text), style), soft_wrap=not screen.is_terminal)


def _print_list(screen: Console, title: str, lines: list[str], style: str = "") -> None:
    if lines:
        screen.print()
        _say(screen, title, style)
    for line in lines:
        _say(screen, f"- {line}")


def _print_opening(screen: Console, opening: Opening) -> None:
    _say(screen, opening.headline, "bold")
    for line in opening.lead:
        _say(screen, line)
    _print_list(screen, "What stands in the way:", opening.obstacles, "bold yellow")
    _print_list(screen, "Also:", opening.details)
    screen.print()
    for line in opening.mistakes:
        _say(screen, line)
    if opening.mistakes:
        screen.print()


def _marked(figure: Figure) -> str:
    return {1: "▲ ", -1: "▼ "}.get(figure.real_change, "") + figure.value
