"""What HTTP and SMTP connections need: deadlines, international domain names, trusted certificates and proxies."""

import contextlib
import ipaddress
import os
import ssl
import threading
import urllib.request
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

import certifi
import httpx
import idna

from reportgen.errors import InputError

T = TypeVar("T")


def run_with_deadline(seconds: float, work: Callable[[], T]) -> T:
    """Return the result of `work`, or raise `TimeoutError` if it takes longer than `seconds` in all.

    A socket's timeout is for each read, so a server that drips would never meet it. On `TimeoutError` the work goes on
    until the caller closes its connection.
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
    """Return a domain name in its ASCII (Punycode) form, by IDNA 2008.

    Python's own codec follows IDNA 2003, and turns straße.example into strasse.example: someone else's.
    """
    return domain if domain.isascii() else idna.encode(domain, uts46=True).decode()


def tls_context() -> ssl.SSLContext:
    """Return a context that trusts the system's authorities and certifi's, or else only those that the user names.

    The system's hold a company's own. python.org's Python for macOS sees none of the system's.
    """
    context = ssl.create_default_context()
    if not (os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")):
        context.load_verify_locations(certifi.where())
    return context


def certificate_problem(error: BaseException | None) -> str | None:
    """Return an explanation if an untrusted TLS certificate caused this error, and otherwise None."""
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    if not isinstance(error, ssl.SSLCertVerificationError):
        return None
    return f"its certificate is not trusted ({error.verify_message}). For a private authority, set SSL_CERT_FILE."


def proxy_for(address: httpx.URL) -> httpx.Proxy | None:
    """Return the proxy that the environment sets for one URL, or None.

    httpx would read every proxy setting, and fail on those that do not concern it.
    """
    settings = urllib.request.getproxies()
    scheme = address.scheme if settings.get(address.scheme) else "all"
    if not settings.get(scheme) or any(_is_exempt(address, entry) for entry in settings.get("no", "").split(",")):
        return None
    proxy = settings[scheme] if "://" in settings[scheme] else f"http://{settings[scheme]}"
    try:
        return httpx.Proxy(proxy.replace("socks://", "socks5://"))  # as GNOME spells it
    except (ValueError, httpx.InvalidURL):
        # The address may hold a password, so it is not shown.
        raise InputError(
            f"{scheme.upper()}_PROXY should be an http://, https:// or socks5:// address. "
            f"Correct it, or add {address.host} to NO_PROXY."
        ) from None


def _is_exempt(address: httpx.URL, entry: str) -> bool:
    """Return whether one entry of NO_PROXY covers the URL, as an IP range, a domain or `*`."""
    entry = entry.strip().rpartition("://")[2]
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(address.host) in ipaddress.ip_network(entry.strip("[]"), strict=False)
    domain = entry.lstrip("*.").lower()
    names = (address.host, address.netloc.decode())
    return entry == "*" or any(f".{name}".endswith(f".{domain}") for name in names)
