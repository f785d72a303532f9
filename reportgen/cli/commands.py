"""The commands, ending with the two under `ci` that the GitHub action and the GitLab job run.

Results go to stdout; progress and notes go to stderr.
"""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from reportgen.api import entry_points, saving
from reportgen.api.report import PendingOutput, Report, send_email, with_presentation
from reportgen.cli.background import page_workers, progress_display
from reportgen.cli.help import GroupedHelpCommand
from reportgen.cli.parameters import with_options, with_settings
from reportgen.cli.process import GateNotPassed, say
from reportgen.cli.tuning import defer_unused_numpy
from reportgen.errors import GATE_NOT_PASSED
from reportgen.formatting import listing
from reportgen.options import (
    ChartOptions,
    CommentOptions,
    Presentation,
    option_declarations,
    parse_options,
)
from reportgen.progress import announce
from reportgen.reading.formats.digests import hashing_ahead
from reportgen.renderers.suffixes import SUFFIXES_IN_WORDS
from reportgen.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)

Files = Annotated[
    list[str], typer.Argument(metavar="FILE", help="Prediction files. NAME=FILE names a model.", show_default=False)
]
Saved = Annotated[
    Path, typer.Argument(metavar="REPORT.json", help="Saved by `compare`, `combine` or `trend`.", show_default=False)
]
Points = Annotated[
    list[str],
    typer.Argument(metavar="[NAME=]FILE...", help="A log of predictions; or versions or saved reports, oldest first."),
]
Reports = Annotated[
    list[str],
    typer.Argument(metavar="REPORT.json", help="Reports saved by `compare`. NAME=FILE names one.", show_default=False),
]
Outputs = Annotated[
    list[Path] | None,
    typer.Option("-o", "--output", metavar="FILE", help=f"Report to write: {SUFFIXES_IN_WORDS}. Repeatable."),
]


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"reportgen {__version__}")
        raise typer.Exit


@app.callback()
def reportgen_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Compare classifiers from their prediction files.

    Exit codes: 0 done, 1 gate not passed, 2 bad input or usage, 3 could not write or deliver, 4 a fault in
    reportgen.
    """


def _suffixes(targets: list[Path]) -> set[str]:
    return {target.suffix.lower() for target in targets}


@app.command(cls=GroupedHelpCommand)
@with_settings("compare")
def compare(files: Files, output: Outputs = None, **options: Any) -> None:
    """Compare models and write a report.

    Without -o, it writes report.html and report.json. Usual column names need no option, and `reportgen inspect`
    shows how the files would be read.

    \b
    Examples:
      reportgen compare old.csv new.csv -o report.pdf
      reportgen compare old.csv new.csv --baseline old --fail-if-worse
    """
    targets = output or [Path("report.html"), Path("report.json")]
    with page_workers(_suffixes(targets)) as workers, progress_display(), hashing_ahead(files):
        defer_unused_numpy()
        outcome = entry_points.run_comparison(files, options, targets)
        announce("Writing the report")
        written = outcome.write(workers)
    _conclude(outcome.report, written)


@app.command(cls=GroupedHelpCommand)
@with_settings("combine")
def combine(reports: Reports, output: Outputs = None, **options: Any) -> None:
    """Give one verdict over several test sets.

    Without -o, it writes suite.html and suite.json.

    \b
    Example:
      reportgen combine news.json chat.json -o suite.pdf
    """
    _overview("combine", reports, output or [Path("suite.html"), Path("suite.json")], options)


@app.command(cls=GroupedHelpCommand)
@with_settings("trend")
def trend(reports: Points, output: Outputs = None, **options: Any) -> None:
    """Follow models over time: through a log, versions or saved reports.

    Without -o, it writes trend.html and trend.json.

    \b
    Examples:
      reportgen trend model=log.csv --over date --fail-if-worse
      reportgen trend v1=old.csv v2=new.csv
      reportgen trend january.json february.json -o trend.pdf
    """
    _overview("trend", reports, output or [Path("trend.html"), Path("trend.json")], options)


def _overview(
    command: Literal["combine", "trend"], reports: list[str], targets: list[Path], options: dict[str, Any]
) -> None:
    """Make a suite or a trend, write it, and print its summary."""
    with page_workers(_suffixes(targets)) as workers, progress_display():
        defer_unused_numpy()
        announce("Reading the reports")
        outcome = (entry_points.run_suite if command == "combine" else entry_points.run_trend)(
            reports, options, targets
        )
        announce("Writing the report")
        written = outcome.write(workers)
    _conclude(outcome.report, written)


def _conclude(report: Report, written: list[str]) -> None:
    """Print the summary, the notes and what was written, and fail if the gate did not pass."""
    from reportgen.renderers.terminal import print_summary

    print_summary(report.results)
    for note in report.results.notes:
        say(f"Note: {note}")
    say(f"Wrote {listing(written, len(written))}.")
    if not report.passed:
        raise GateNotPassed


@app.command(cls=GroupedHelpCommand)
@with_settings("inspect")
def inspect(files: Files, **options: Any) -> None:
    """Show how the files would be read, and the options that change it."""
    from reportgen.renderers.terminal import print_reading_notes

    with progress_display():
        announce("Reading the files")
        account = entry_points.inspect(files, **options)
    print_reading_notes(account)


@app.command(cls=GroupedHelpCommand)
@with_settings("render")
def render(saved: Saved, output: Outputs = None, **options: Any) -> None:
    """Write a saved report in another format.

    Without -o or --charts, it writes report.html.

    \b
    Examples:
      reportgen render report.json -o report.pdf --title "Biopsy models"
      reportgen render report.json -o report.xlsx --charts slides
    """
    inputs = [saved, *saving.presentation_files(parse_options(Presentation, options))]
    charts = parse_options(ChartOptions, options).charts
    targets = saving.check_targets(output or ([] if charts else [Path("report.html")]), charts, inputs)
    with (
        page_workers(_suffixes(targets.files) & {".pdf"}) as workers,
        progress_display(),
    ):
        announce("Writing the report")
        written = PendingOutput(with_presentation(entry_points.load(saved), options), targets, {}).write(workers)
    say(f"Wrote {listing(written, len(written))}.")


@app.command(cls=GroupedHelpCommand)
@with_settings("comment")
def comment(saved: Saved, **options: Any) -> None:
    """Post a saved report on a pull or merge request.

    A later run updates the same comment. The token comes from GITHUB_TOKEN or GITLAB_TOKEN.

    \b
    Example:
      reportgen comment report.json --dry-run
    """
    result = entry_points.load(saved).comment(**options)
    if options["dry_run"]:
        print(result, end="")
    else:
        say(f"The comment is at {result}")


@app.command(cls=GroupedHelpCommand)
@with_settings("email")
def email(saved: Saved, **options: Any) -> None:
    """Email a saved report, or save the message as a draft.

    The server's settings come from REPORTGEN_SMTP_HOST, _PORT, _USER, _PASSWORD, _TOKEN, _SECURITY and _FROM.

    \b
    Example:
      reportgen email report.json --to team@example.org --save draft.eml
    """
    with page_workers([] if options["no_pdf"] else [".pdf"]) as workers, progress_display():
        announce("Preparing the message")
        accepted = send_email(entry_points.load(saved), options, workers)
    say(f"Wrote {options['save']}." if options["save"] else f"Sent to {listing(accepted, 20)}.")


@app.command()
def metrics() -> None:
    """List the metrics of each task.

    These are the keys that --metric, --show, --require and --max-drop take.
    """
    from reportgen.cli.metric_list import print_metrics

    print_metrics()


ci_app = typer.Typer(help="Check a pull or merge request: `prepare`, then `publish`.", no_args_is_help=True)
app.add_typer(ci_app, name="ci")

FOLDER = Path("model-report")
Parent = Annotated[
    Path,
    typer.Option("--folder", metavar="DIR", help=f"Where the report is kept. Default: {FOLDER}.", show_default=False),
]


@ci_app.command()
@with_options({})
def prepare(
    predictions: Annotated[Path | None, typer.Argument(metavar="FILE", help="The request's predictions.")] = None,
    options: Annotated[str, typer.Option(metavar="TEXT", help="Options for `compare`, such as the gate.")] = "",
    base_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The base's predictions, where you fetch them yourself.")
    ] = None,
    received: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Render what a fork's run handed over, and compare nothing.")
    ] = None,
    key: Annotated[
        str, typer.Option(metavar="NAME", help="As for `comment`.", show_default=False)
    ] = CommentOptions.key,
    api_url: Annotated[str | None, typer.Option(metavar="URL", help="As for `comment`.")] = None,
    parent: Parent = FOLDER,
) -> None:
    """Compare the predictions with those on the request's base.

    The exit code is kept for `publish`, so that a comment comes first. On the default branch, predictions that are
    not committed are put in the folder, for the CI to keep as an artifact.
    """
    from reportgen.delivery.ci import preparing
    from reportgen.delivery.ci.handoff import WorkFolder

    if received:
        preparing.receive(WorkFolder(received, key), options, WorkFolder(parent, key), os.environ)
    else:
        preparing.prepare(
            predictions, base_file, options, WorkFolder(parent, key), CommentOptions(api_url=api_url), os.environ
        )


@ci_app.command()
@with_options(option_declarations(CommentOptions))
def publish(parent: Parent = FOLDER, **given: Any) -> None:
    """Comment with the report, or with why there is none.

    It then exits as `compare` did.
    """
    from reportgen.delivery.ci import publishing
    from reportgen.delivery.ci.handoff import WorkFolder

    options = parse_options(CommentOptions, given)
    folder = WorkFolder(parent, options.key)
    outcome = folder.read_outcome()
    if outcome.reason:
        say(f"Error: {outcome.reason}")
    print(publishing.publish(folder, outcome, options, os.environ))
    if not outcome.is_received:  # the run that sent it has already passed or failed
        raise GateNotPassed if outcome.exit_code == GATE_NOT_PASSED else typer.Exit(outcome.exit_code)
