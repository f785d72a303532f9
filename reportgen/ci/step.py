"""The outputs of a GitHub step."""

from collections.abc import Mapping
from pathlib import Path

from reportgen.formatting import printable


def set_outputs(outputs: Mapping[str, str], environment: Mapping[str, str]) -> None:
    if path := environment.get("GITHUB_OUTPUT"):
        with Path(path).open("a", encoding="utf-8") as file:
            file.writelines(f"{name}={printable(value)}\n" for name, value in outputs.items())
