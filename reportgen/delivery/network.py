"""What requests and mail share: deadlines, domain names, and whose certificates are trusted."""

import os
import ssl
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

import certifi
import idna

T = TypeVar("T")


def within(seconds: float, work: Callable[[], T]) -> T:
    """A socket's timeout is for each read, so a server that drips would never meet it.

    On `TimeoutError` the work goes on until the caller closes its connection.
    """
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    worker = threading.Thread(target=run, daemon=True)  # an executor's thread would hold up the exit
    worker.start()
    worker.join(seconds)
    if not outcome.done():
        raise TimeoutError(f"no full answer in {seconds:g} seconds")
    return outcome.result()


def ascii_domain(domain: str) -> str:
    """Python's own codec follows IDNA 2003, and turns straße.example into strasse.example: someone else's."""
    return domain if domain.isascii() else idna.encode(domain, uts46=True).decode()


def tls_context() -> ssl.SSLContext:
    """Return a context that trusts the system's authorities and certifi's, or else only those that the user names.

    The system's hold a company's own. python.org's Python for macOS sees none of the system's.
    """
    context = ssl.create_default_context()
    if not (os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")):
        context.load_verify_locations(certifi.where())
    return context


def distrust(error: BaseException | None) -> str | None:
    """The explanation, where a certificate caused this error."""
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    if not isinstance(error, ssl.SSLCertVerificationError):
        return None
    return f"its certificate is not trusted ({error.verify_message}). For a private authority, set SSL_CERT_FILE."
