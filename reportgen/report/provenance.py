"""The words for how a document was made: its version, its command and its inputs' digests."""

import shlex

from reportgen.formatting import listing
from reportgen.results.provenance import Input, Provenance

SHORT_DIGITS = 12
MAX_LISTED_INPUTS, MAX_INPUTS = 8, 200  # in brief, and in full
MAX_COMMAND = 20_000  # characters
WITHOUT_DIGEST = {
    "memory": "passed in memory, so it has no digest",
    "pipe": "read from a pipe, with no digest",
    "changed": "changed during the run, so it has no digest",
}
BESIDE_DIGEST = {"folder": " (of the folder’s list of files)", "pipe": " (read from a pipe)"}


def command_line(provenance: Provenance) -> str:
    """Return the command that makes the document again, quoted for a POSIX shell."""
    return shlex.join(["reportgen", provenance.command, *provenance.sources, *provenance.options])


def digest_text(item: Input) -> str:
    """Return an input's whole digest, or why it has none."""
    return item.sha256 + BESIDE_DIGEST.get(item.kind, "") if item.sha256 else WITHOUT_DIGEST.get(item.kind, "no digest")


def in_full(provenance: Provenance) -> list[tuple[str, str]]:
    """Return a subject and a text for the version, for the command and for each input."""
    command, listed = command_line(provenance), provenance.inputs[:MAX_INPUTS]
    return [
        ("Made with", f"reportgen {provenance.version}"),
        ("Command", command if len(command) <= MAX_COMMAND else "It is too long to print. The JSON has it."),
        *((item.name, "SHA-256 " * bool(item.sha256) + digest_text(item)) for item in listed),
        *([("Other files", "The JSON has their digests.")] if len(provenance.inputs) > MAX_INPUTS else []),
    ]


def in_brief(provenance: Provenance) -> str:
    """Return the version and the start of each digest, for one row of a table. A manager needs no options."""
    sentences = [f"reportgen {provenance.version}."]
    if digests := [f"{item.name} {item.sha256[:SHORT_DIGITS]}" for item in provenance.inputs if item.sha256]:
        sentences.append(f"SHA-256 begins: {listing(digests, MAX_LISTED_INPUTS)}.")
    for kind, words in (("memory", "Passed in memory"), ("pipe", "From a pipe"), ("changed", "Changed during the run")):
        if names := [item.name.strip("<>") for item in provenance.inputs if item.kind == kind]:
            sentences.append(f"{words}: {listing(names, MAX_LISTED_INPUTS)}.")
    return " ".join(sentences)
