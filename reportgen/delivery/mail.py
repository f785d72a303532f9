"""The report as an email, with page one in the body and the PDF attached: its addresses, its parts, and sending it."""

import datetime
import hashlib
import re
import warnings
from collections.abc import Iterable, Mapping
from email import errors, policy, utils
from email.headerregistry import Address
from email.message import EmailMessage
from pathlib import Path

from msgspec.structs import replace

from reportgen import outputs, pango
from reportgen.delivery.network import ascii_domain
from reportgen.delivery.smtp import ENV_PREFIX, SmtpServer
from reportgen.errors import InputError
from reportgen.formatting import printable
from reportgen.options import EmailOptions
from reportgen.renderers.email import email_body
from reportgen.renderers.formats import Workers, render
from reportgen.report.checks import models_failing_gate
from reportgen.results.overviews import Document
from reportgen.results.records import Results

# An unquoted initial, as in John Q. Public, is "obsolete" but valid. A mailbox may be in any script (RFC 6532).
HARMLESS_DEFECTS = (errors.ObsoleteHeaderDefect, errors.NonASCIILocalPartDefect)

ATTACHMENT_TYPES = {".pdf": ("application", "pdf"), ".html": ("text", "html")}
# Seven-bit, so that the message passes any server unchanged.
POLICY = policy.SMTP.clone(cte_type="7bit")


def parse_addresses(texts: Iterable[str], option: str) -> list[Address]:
    """Parse email addresses as people write them, several to a text, and refuse a text that holds anything else."""
    addresses = []
    for text in filter(None, texts):
        if not (parsed := _parse_address_list(text)):
            raise InputError(f"{option}: '{printable(text)}' is not an email address. Write it as name@example.org.")
        addresses += parsed
    return addresses


def _parse_address_list(text: str) -> list[Address] | None:
    """Return the addresses in one text, or None if it is malformed or could inject a header."""
    if printable(text) != text or "=?" in text:
        return None
    try:
        header = policy.SMTP.header_factory("To", text.strip(" ,;").replace(";", ","))
        parsed = [Address(item.display_name, item.username, ascii_domain(item.domain)) for item in header.addresses]
    except (ValueError, errors.MessageError, IndexError, AttributeError):
        return None
    is_complete = all(item.username and item.domain for item in parsed)
    return parsed if is_complete and all(isinstance(defect, HARMLESS_DEFECTS) for defect in header.defects) else None


def deliver_email(
    results: Document,
    options: EmailOptions,
    environment: Mapping[str, str],
    templates: Path | None,
    now: datetime.datetime,
    workers: Workers,
) -> list[str]:
    """Build the email and send it, or with --save write it as a draft. Return the addresses that it was sent to."""
    to, cc, bcc = (
        parse_addresses(texts, option)
        for option, texts in (("--to", options.to), ("--cc", options.cc), ("--bcc", options.bcc))
    )
    senders = parse_addresses([options.from_ or _default_sender(environment)], "--from")
    server = None
    if not options.save:
        server = SmtpServer.from_environment(environment)
        if not to + cc + bcc:
            raise InputError("There is nobody to send to. Give an address with --to.")
        if len(senders) != 1:
            raise InputError(f"Give the sender's one address with --from, or set {ENV_PREFIX}FROM.")
    if not options.no_pdf:
        pango.check_installed()

    # A mailbox has no encoded form, so one outside ASCII makes the headers UTF-8.
    message = EmailMessage(POLICY.clone(utf8=not all(item.addr_spec.isascii() for item in senders + to + cc)))
    # The mail library decodes "=?utf-8?q?=0A?=" in a header, which would let a line break back in.
    message["Subject"] = printable(options.subject or _default_subject(results)).replace("=?", "= ?")
    for name, addresses in (("From", senders), ("To", to), ("Cc", cc)):
        if addresses:
            message[name] = addresses
    message["Date"] = utils.format_datetime(now)
    _add_content(message, results, options, templates, workers)

    if server is None:
        assert options.save
        message["X-Unsent"] = "1"  # Outlook then opens it as a draft
        if bcc:
            warnings.warn(
                "A draft may be passed on, so it holds no --bcc addresses. Add them when you send it.", stacklevel=2
            )
        outputs.write_all({options.save: message.as_bytes()})
        return []
    message["Message-ID"] = utils.make_msgid(domain=senders[0].domain)  # not this machine's name
    recipients = list(dict.fromkeys(address.addr_spec for address in to + cc + bcc))
    server.send(message, senders[0].addr_spec, recipients)
    return recipients


def _default_sender(environment: Mapping[str, str]) -> str:
    login = environment.get(ENV_PREFIX + "USER", "")
    return environment.get(ENV_PREFIX + "FROM") or (login if "@" in login else "")


def _default_subject(results: Document) -> str:
    subject = f"{results.title}: {results.verdict.headline.removesuffix('.')}"
    return f"{subject} (gate not passed by {who})" if (who := models_failing_gate(results)) else subject


def _add_content(
    message: EmailMessage, results: Document, options: EmailOptions, templates: Path | None, workers: Workers
) -> None:
    """Add the plain text, the HTML with its pictures, and the attachments to the message.

    The parts are nested as mixed, alternative, related: the order in which clients show `cid:` pictures.
    """
    suffixes = [] if options.no_pdf else [".pdf"]
    if options.attach_html:
        suffixes.append(".html")
    if isinstance(results, Results) and results.examples and not options.attach_examples:
        results = replace(results, examples=None)
        if suffixes:
            warnings.warn(
                "Mail is often passed on, so the report's examples are left out. --attach-examples keeps them.",
                stacklevel=2,
            )
    attachments = render(results, suffixes, templates, workers)
    body = email_body(results, options.message, templates, has_attachment=bool(attachments))
    message.set_content(body.text, cte="quoted-printable")
    message.add_alternative(body.html, subtype="html", cte="quoted-printable")
    page = list(message.iter_parts())[-1]
    for picture in body.pictures:
        page.add_related(
            picture.content,
            "image",
            picture.kind,
            cid=f"<{picture.cid}>",
            disposition="inline",
            filename=picture.filename,
        )
    stem = re.sub(r"\W+", "-", results.title.lower()).strip("-")[:60] or "report"
    for suffix in suffixes:
        main_type, subtype = ATTACHMENT_TYPES[suffix]
        charset = {"charset": "utf-8"} if main_type == "text" else {}
        message.add_attachment(attachments[suffix], main_type, subtype, filename=stem + suffix, params=charset)
    # The library's boundaries are random, and the same inputs should give the same bytes.
    fingerprint = hashlib.sha256(body.html.encode()).hexdigest()[:24]
    for depth, part in enumerate(part for part in message.walk() if part.is_multipart()):
        part.set_boundary(f"=_{depth}_{fingerprint}")
