"""The command's stdout and stderr: they never raise, lose no letter, and give a CI runner no orders."""

import errno
import io
import os
import re
from typing import TextIO

# GitHub Actions obeys a line that starts with "::" or holds "##[". It may skip characters that do not show, so any
# but plain ASCII are allowed for, and the cure is a real space.
_ORDER = re.compile(
    r"""
      (?<![^\r\n]) [^!-~\r\n]*+ : (?=[^ -~\r\n]*+ :)
    | \# [^ -~\r\n]*+ \# (?=[^ -~\r\n]*+ \[)
    """,
    re.VERBOSE,
)


class Stream(io.TextIOWrapper):
    """Takes the place of a standard stream. After a failure it drops what it is given, so that the run can finish."""

    def __init__(self, standard: TextIO | None) -> None:
        # Python gives None for a stream that the caller closed. The old one is kept, or it would close the buffer.
        self._standard = standard or open(os.devnull, "w")  # noqa: PTH123, SIM115
        self.loss: OSError | None = None
        # Files and pipes would get the local code page on Windows.
        encoding = self._standard.encoding if self._standard.isatty() else "utf-8"
        super().__init__(self._standard.buffer, encoding, "backslashreplace")

    def write(self, text: str) -> int:
        try:
            super().write(_ORDER.sub(r"\g<0> ", text))
            self.flush()
        except OSError as error:
            # A reader that leaves early, as `head` does, has all that it wants. Windows reports that as EINVAL.
            if error.errno not in (errno.EPIPE, errno.EINVAL):
                self.loss = error
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
        return len(text)
