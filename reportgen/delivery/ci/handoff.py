"""What one CI step hands to the next: a folder of files, and the outputs of a GitHub step.

Through the folder `prepare` hands its work to `publish`, and a fork's run to a trusted one.
"""

import contextlib
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Struct

from reportgen import outputs
from reportgen.delivery.comment import check_key
from reportgen.errors import GATE_NOT_PASSED, INTERNAL_ERROR, InputError, OutputError
from reportgen.formatting import printable

MAX_REASON_LENGTH = 2_000


class Outcome(msgspec.Struct, frozen=True):
    """How `prepare` ended, as it is stored for `publish`. Its fields are bounded, since a fork's run may write it."""

    exit_code: Annotated[int, msgspec.Meta(ge=0, le=INTERNAL_ERROR)]
    reason: Annotated[str, msgspec.Meta(max_length=MAX_REASON_LENGTH)] = ""  # why there is no report
    request: Annotated[str, msgspec.Meta(max_length=20)] | None = None
    is_received: bool = False
    note: Annotated[str, msgspec.Meta(max_length=MAX_REASON_LENGTH)] = ""  # on the baseline and the gate
    is_kept: bool = False  # the run is a branch's, and only keeps its predictions

    @property
    def has_report(self) -> bool:
        """Whether a report was written, be its gate passed or failed."""
        return self.exit_code in (0, GATE_NOT_PASSED) and not self.is_kept


class WorkFolder(Struct, frozen=True):
    """The working files of one check in a CI job, all named after its key."""

    parent: Path
    key: str

    def __post_init__(self) -> None:
        check_key(self.key)

    @property
    def page(self) -> Path:
        """The path of the HTML report.

        An artifact that is not zipped is named after its file, so the name holds the key.
        """
        return self.parent / f"reportgen-{self.key}.html"

    @property
    def data(self) -> Path:
        """The folder of the JSON report and the outcome, which is all that a fork may hand over."""
        return self.parent / f"reportgen-{self.key}"

    @property
    def report(self) -> Path:
        """The path of the JSON report."""
        return self.data / "report.json"

    @property
    def outcome(self) -> Path:
        """The path of the file that says how `prepare` ended."""
        return self.data / "outcome.json"

    @property
    def kept(self) -> Path:
        """The folder that holds a branch's predictions for later requests. It names their artifact too."""
        return self.parent / f"reportgen-{self.key}-predictions"

    @property
    def scratch(self) -> Path:
        """The folder for the base's copy. It is here, so that the next run removes what a killed one left."""
        return self.parent.absolute() / f".reportgen-{self.key}-scratch"

    def base_copy(self, name: str) -> Path:
        """Return the scratch path for the base commit's copy of the predictions with this file name."""
        return self.scratch / f"base-{name}"

    @property
    def output_arguments(self) -> list[str]:
        """The command-line arguments that write the JSON and HTML reports here."""
        return ["-o", str(self.report), "-o", str(self.page)]

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        """Turn an `OSError` raised inside into an `OutputError` that names the folder."""
        try:
            yield
        except OSError as error:
            cause = error.strerror or error
            raise OutputError(f"Cannot write in {self.parent}: {cause}. Choose another --folder.") from None

    def clear(self) -> None:
        """Remove an earlier run's work. The outcome goes first, since `publish` trusts the rest by it."""
        with self._writing():
            self.data.mkdir(parents=True, exist_ok=True)
            for path in (self.outcome, self.report, self.page):
                path.unlink(missing_ok=True)
            for folder in filter(Path.exists, (self.kept, self.scratch)):
                shutil.rmtree(folder)

    @contextlib.contextmanager
    def with_scratch(self) -> Iterator[None]:
        """Create the scratch folder for the length of a `with` block, and remove it afterwards."""
        with self._writing():
            self.scratch.mkdir()
            try:
                yield
            finally:
                shutil.rmtree(self.scratch, ignore_errors=True)

    def keep(self, predictions: Path) -> None:
        """Copy the predictions to where the CI takes its artifact from."""
        with self.with_scratch():
            copy = shutil.copytree if predictions.is_dir() else shutil.copyfile
            copy(predictions, self.scratch / predictions.name)
            self.scratch.rename(self.kept)

    def write_outcome(self, outcome: Outcome) -> None:
        """Store how `prepare` ended, for `publish` to read."""
        outputs.write_all({self.outcome: msgspec.json.encode(outcome)})

    def read_outcome(self) -> Outcome:
        """Return how `prepare` ended, and refuse a file that is missing or damaged."""
        try:
            return msgspec.json.decode(self.outcome.read_bytes(), type=Outcome)
        except OSError as error:
            raise InputError(f"{self.outcome}: {error.strerror}. Run `reportgen ci prepare` first.") from None
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise InputError(f"{self.outcome.name} is damaged. Use one version of reportgen throughout.") from None


def set_outputs(outputs: Mapping[str, str], environment: Mapping[str, str]) -> None:
    """Set outputs of the current GitHub Actions step. Elsewhere, do nothing."""
    if path := environment.get("GITHUB_OUTPUT"):
        with Path(path).open("a", encoding="utf-8") as file:
            file.writelines(f"{name}={printable(value)}\n" for name, value in outputs.items())
