"""Mail addresses, as people write them."""

from collections.abc import Iterable
from email import errors, policy
from email.headerregistry import Address

from reportgen.delivery.network import ascii_domain
from reportgen.errors import InputError
from reportgen.formatting import printable

# An unquoted initial, as in John Q. Public, is "obsolete" but valid. A mailbox may be in any script (RFC 6532).
HARMLESS = (errors.ObsoleteHeaderDefect, errors.NonASCIILocalPartDefect)


def parse_addresses(texts: Iterable[str], option: str) -> list[Address]:
    found = []
    for text in filter(None, texts):
        if not (parsed := _parse(text)):
            raise InputError(f"{option}: '{printable(text)}' is not an email address. Write it as name@example.org.")
        found += parsed
    return found


def _parse(text: str) -> list[Address] | None:
    if printable(text) != text or "=?" in text:
        return None
    try:
        header = policy.SMTP.header_factory("To", text.strip(" ,;").replace(";", ","))
        parsed = [Address(item.display_name, item.username, ascii_domain(item.domain)) for item in header.addresses]
    except (ValueError, errors.MessageError, IndexError, AttributeError):
        return None
    is_whole = all(item.username and item.domain for item in parsed)
    return parsed if is_whole and all(isinstance(defect, HARMLESS) for defect in header.defects) else None
