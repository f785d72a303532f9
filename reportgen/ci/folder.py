"""The folder through which `prepare` hands its work to `publish`, and a fork's run to a trusted one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec

from reportgen import outputs
from reportgen.delivery.comment import check_key
from reportgen.errors import FAULT, InputError, OutputError

LONGEST_REASON = 2_000


class Outcome(msgspec.Struct, frozen=True):
    exit_code: Annotated[int, msgspec.Meta(ge=0, le=FAULT)]
    reason: Annotated[str, msgspec.Meta(max_length=LONGEST_REASON)] = ""  # why there is no report
    request: Annotated[str, msgspec.Meta(max_length=20)] | None = None
    is_received: bool = False

    @property
    def has_report(self) -> bool:
        return self.exit_code in (0, 1)


@dataclass(frozen=True)
class Folder:
    parent: Path
    key: str

    def __post_init__(self) -> None:
        check_key(self.key)

    @property
    def page(self) -> Path:
        """An artifact that is not zipped is named after its file, so the name holds the key."""
        return self.parent / f"reportgen-{self.key}.html"

    @property
    def data(self) -> Path:
        """All that a fork may hand over."""
        return self.parent / f"reportgen-{self.key}"

    @property
    def report(self) -> Path:
        return self.data / "report.json"

    @property
    def outcome(self) -> Path:
        return self.data / "outcome.json"

    @property
    def as_outputs(self) -> list[str]:
        return ["-o", str(self.report), "-o", str(self.page)]

    def clear(self) -> None:
        try:
            self.data.mkdir(parents=True, exist_ok=True)
            for path in (self.page, self.report, self.outcome):
                path.unlink(missing_ok=True)
        except OSError as error:
            raise OutputError(f"Cannot write in {self.parent}: {error.strerror}. Choose another --folder.") from None

    def write_outcome(self, outcome: Outcome) -> None:
        outputs.write_all({self.outcome: msgspec.json.encode(outcome)})

    def read_outcome(self) -> Outcome:
        try:
            return msgspec.json.decode(self.outcome.read_bytes(), type=Outcome)
        except OSError as error:
            raise InputError(f"{self.outcome}: {error.strerror}. Run `reportgen ci prepare` first.") from None
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise InputError(f"{self.outcome.name} is damaged. Use one version of reportgen throughout.") from None
