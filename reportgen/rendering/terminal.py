"""The summary that `compare` prints. Users' text goes in as `Text`, so it is never read as markup."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from reportgen.formatting import printable
from reportgen.rendering.view import View
from reportgen.results.records import Results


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


def print_summary(results: Results) -> None:
    screen, view = console(), View(results)
    screen.print(Text(printable(", ".join(view.scope))), end="\n\n")
    rows = (
        [model.name, *(view.figure(model, metric).value for metric in view.key_metrics)] for model in results.models
    )
    print_table(screen, ["Model", *(metric.label for metric in view.key_metrics)], rows, figures=True)
    verdict = Text.assemble(
        "\n", (printable(results.verdict.headline), "bold"), " ", printable(" ".join(results.verdict.sentences))
    )
    screen.print(verdict, soft_wrap=not screen.is_terminal)
    if results.gate:
        screen.print(Text(f"\n{view.gate_summary}", "bold"))
    if results.gate and results.gate.checks:
        checks = (
            [c.model, c.rule, c.figure, f"{c.outcome}: {c.reason}" if c.reason else c.outcome]
            for c in results.gate.checks
        )
        print_table(screen, ["Model", "Rule", "Figure", "Outcome"], checks)
