"""The two commands that the GitHub action and the GitLab job run."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from reportgen.cli.declaring import with_options
from reportgen.cli.exits import GateNotPassed, say
from reportgen.errors import GATE_NOT_PASSED
from reportgen.options import CommentOptions, build

app = typer.Typer(help="Check a pull or merge request: `prepare`, then `publish`.", no_args_is_help=True)

FOLDER = Path("model-report")
Parent = Annotated[
    Path,
    typer.Option("--folder", metavar="DIR", help=f"Where the report is kept. Default: {FOLDER}.", show_default=False),
]


@app.command()
@with_options()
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
    from reportgen.ci import preparing
    from reportgen.ci.folder import Folder

    if received:
        preparing.receive(Folder(received, key), options, Folder(parent, key), os.environ)
    else:
        preparing.prepare(
            predictions, base_file, options, Folder(parent, key), CommentOptions(api_url=api_url), os.environ
        )


@app.command()
@with_options(CommentOptions)
def publish(parent: Parent = FOLDER, **given: Any) -> None:
    """Comment with the report, or with why there is none.

    It then exits as `compare` did.
    """
    from reportgen.ci import publishing
    from reportgen.ci.folder import Folder

    options = build(CommentOptions, given)
    folder = Folder(parent, options.key)
    outcome = folder.read_outcome()
    if outcome.reason:
        say(f"Error: {outcome.reason}")
    print(publishing.publish(folder, outcome, options, os.environ))
    if not outcome.is_received:  # the run that sent it has already passed or failed
        raise GateNotPassed if outcome.exit_code == GATE_NOT_PASSED else typer.Exit(outcome.exit_code)
