"""HTTP requests to GitHub's or GitLab's API, with bounded retries and a token that goes to one host only."""

import contextlib
import email.utils
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import socksio

from reportgen.delivery.network import certificate_problem, proxy_for, run_with_deadline, tls_context
from reportgen.errors import DeliveryError
from reportgen.version import __version__

MAX_ATTEMPTS = 4
TIMEOUT = httpx.Timeout(30, connect=10)
DEADLINE = 90  # seconds for a whole request, with its redirects
DOWNLOAD_DEADLINE = 900
MAX_RETRY_WAIT = 120  # seconds; past this a CI job is better failed than held
MAX_PAGES = 300
MAX_REDIRECTS = 3
CONNECTION_ERRORS = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, socksio.SOCKSError)


class RequestRefused(DeliveryError):
    """The error for a request that the service rejected, with a status that retrying will not change."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class UncertainOutcome(DeliveryError):
    """The error for a request that may or may not have taken effect, as after a timeout or a server error.

    `wait` is the seconds that the service asked us to wait. `may_be_running` is true after a timeout.
    """

    def __init__(self, message: str, wait: float = 0, may_be_running: bool = False) -> None:
        super().__init__(message)
        self.wait, self.may_be_running = wait, may_be_running


def back_off(attempt: int, retry_after: float = 0) -> None:
    """Sleep before a retry, with exponential backoff, or for as long as the service asked if that is longer."""
    time.sleep(max(retry_after, 2**attempt))


def _client_for(address: httpx.URL, headers: dict[str, str]) -> httpx.Client:
    headers = {"User-Agent": f"reportgen/{__version__}", **headers}
    return httpx.Client(
        headers=headers, timeout=TIMEOUT, verify=tls_context(), proxy=proxy_for(address), trust_env=False
    )


class ApiClient:
    """A client for one service's REST API, which retries, paginates, and keeps the token out of error messages."""

    def __init__(self, service: str, address: httpx.URL, token: str, headers: dict[str, str]) -> None:
        self._service, self._address, self._token = service, address, token
        self._client = _client_for(address, headers)

    def close(self) -> None:
        """Close the client's connections."""
        self._client.close()

    def call(self, method: str, path: str, may_repeat: bool = True, **content: Any) -> Any:
        """Send a request and return its JSON reply.

        Unless `may_repeat`, a request that might have arrived raises `UncertainOutcome` and is not resent.
        """
        return self._json(
            self._with_retries(
                partial(self._send_following_redirects, method, self._url(path), content), DEADLINE, may_repeat
            )
        )

    def pages(self, path: str, key: str | None = None) -> Iterator[Any]:
        """Yield the items of every page. `key` names their list, where a page is an object."""
        first = url = self._url(path)
        for _ in range(MAX_PAGES):
            response = self._with_retries(partial(self._send_following_redirects, "GET", url, {}), DEADLINE)
            yield from self._json(response)[key] if key else self._json(response)
            if "next" not in response.links:
                return
            url = url.join(response.links["next"]["url"])
            if not self._is_api_origin(url):  # as behind a proxy; only the page number is taken from it
                url = first.copy_merge_params(url.params)
        raise DeliveryError(f"{self._service} lists more than {MAX_PAGES} pages, so nothing was posted.")

    def download(self, path: str, target: Path) -> None:
        """Write a file that the API serves, or that it redirects to in a store on another host."""
        self._with_retries(partial(self._stream_to_file, self._url(path), target), DOWNLOAD_DEADLINE)

    def _stream_to_file(self, url: httpx.URL, target: Path) -> httpx.Response:
        """Download to a file, following redirects. Another host is asked without the token."""
        for _ in range(MAX_REDIRECTS + 1):
            with contextlib.ExitStack() as stack:
                client = self._client if self._is_api_origin(url) else stack.enter_context(_client_for(url, {}))
                response = stack.enter_context(client.stream("GET", url))
                if response.is_success:
                    with target.open("wb") as file:
                        file.writelines(response.iter_bytes())
                    break
                response.read()
            if not response.has_redirect_location:
                break
            url = url.join(response.headers["location"])
        return response

    def _url(self, path: str) -> httpx.URL:
        return httpx.URL(str(self._address).rstrip("/") + path)

    def _is_api_origin(self, url: httpx.URL) -> bool:
        return (url.scheme, url.host, url.port) == (self._address.scheme, self._address.host, self._address.port)

    def _with_retries(
        self, send: Callable[[], httpx.Response], deadline: float, may_repeat: bool = True
    ) -> httpx.Response:
        """Call `send` until it succeeds, retrying after network errors, server errors and rate limits."""
        for attempt in range(MAX_ATTEMPTS):
            try:
                response = run_with_deadline(deadline, send)
            except (httpx.HTTPError, socksio.SOCKSError, TimeoutError) as error:
                if reason := certificate_problem(error):
                    raise DeliveryError(f"Nothing was sent to {self._address.host}: {reason}") from None
                cause = self._redacted(f"{self._address.host} did not answer ({type(error).__name__}: {error})")
                failure = UncertainOutcome(
                    cause, may_be_running=isinstance(error, httpx.TimeoutException | TimeoutError)
                )
                had_no_effect = isinstance(error, CONNECTION_ERRORS)
            else:
                if response.is_success:
                    return response
                cause = self._redacted(f"{self._service} answered {response.status_code}: {_error_message(response)}")
                had_no_effect = _is_rate_limit(response)
                if not had_no_effect and not response.is_server_error:
                    raise RequestRefused(cause + ".", response.status_code)
                failure = UncertainOutcome(cause, _retry_after(response))
            if failure.wait > MAX_RETRY_WAIT:
                raise DeliveryError(
                    f"{failure}. It asks for a wait of {failure.wait:.0f} seconds; run this again then."
                )
            if not (may_repeat or had_no_effect):
                raise failure
            if attempt + 1 < MAX_ATTEMPTS:
                back_off(attempt, failure.wait)
        raise DeliveryError(
            f"{failure}. Gave up after {MAX_ATTEMPTS} tries; check the address, or run this again later."
        )

    def _send_following_redirects(self, method: str, url: httpx.URL, content: dict[str, Any]) -> httpx.Response:
        """Send one request, and follow redirects on the same host only, which a renamed repository gives."""
        for _ in range(MAX_REDIRECTS + 1):
            response = self._client.request(method, url, **content)
            if not response.has_redirect_location:
                break
            url = url.join(response.headers["location"])
            if not self._is_api_origin(url):
                raise DeliveryError(
                    self._redacted(f"{self._service} redirects to {url.scheme}://{url.netloc.decode()}, where the ")
                    + "token is not sent. If that is the right server, name it with --api-url."
                )
        return response

    def _json(self, response: httpx.Response) -> Any:
        try:
            return response.json() if response.content else None
        except ValueError:
            raise DeliveryError(
                f"{self._address.host} does not answer as {self._service}'s API does. Check --api-url."
            ) from None

    def _redacted(self, text: str) -> str:
        """Return the text for an error message: with the token masked, and cut short."""
        return (text.replace(self._token, "***") if self._token else text)[:400]


def _error_message(response: httpx.Response) -> str:
    with contextlib.suppress(ValueError, AttributeError):
        reply = response.json()
        return " ".join(
            str(reply[key]) for key in ("message", "error", "error_description", "errors") if reply.get(key)
        )
    return response.reason_phrase


def _is_rate_limit(response: httpx.Response) -> bool:
    """Return whether the response reports a rate limit.

    GitHub signals one with 429, or with the 403 that also means "not allowed".
    """
    is_spent = "retry-after" in response.headers or response.headers.get("x-ratelimit-remaining") == "0"
    return response.status_code == 429 or (
        response.status_code == 403 and (is_spent or "rate limit" in _error_message(response).lower())
    )


def _retry_after(response: httpx.Response) -> float:
    """Return the seconds that the response asks us to wait before a retry."""
    headers = response.headers
    with contextlib.suppress(ValueError, KeyError):
        if (after := headers.get("retry-after")) is not None:
            return (
                int(after) if after.isdecimal() else email.utils.parsedate_to_datetime(after).timestamp() - time.time()
            )
        if headers.get("x-ratelimit-remaining") == "0":
            return int(headers["x-ratelimit-reset"]) - time.time() + 1
    return 60 if _is_rate_limit(response) else 0
