"""Sending through an SMTP server. Certificates are verified, and nothing falls back to plain text."""

import base64
import contextlib
import smtplib
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.message import EmailMessage
from functools import partial
from typing import Any

from reportgen.delivery.network import ascii_domain, certificate_problem, run_with_deadline, tls_context
from reportgen.errors import DeliveryError, InputError
from reportgen.formatting import listing

ENV_PREFIX = "REPORTGEN_SMTP_"
PORTS = {"starttls": 587, "tls": 465, "none": 25}
TIMEOUT = 60  # seconds of silence
DEADLINE = 600  # seconds to connect, and again to hand over the mail
MAX_COMMAND_BYTES = 512  # bytes, with the line's end (RFC 5321)


class _Connection(smtplib.SMTP):
    """An SMTP connection that knows whether the whole message has gone out, and can be cut from another thread."""

    has_sent_message = False

    def send(self, s: Any) -> None:
        """Send bytes to the server, and note when they end the message."""
        super().send(s)
        if isinstance(s, bytes) and s.endswith(b"\r\n.\r\n"):
            self.has_sent_message = True

    def hang_up(self) -> None:
        """Shut the socket down and close it. `close` alone would wait for a thread that is still reading."""
        if sock := self.sock:
            with contextlib.suppress(OSError):
                sock.shutdown(socket.SHUT_RDWR)
        self.close()


class _TlsConnection(_Connection, smtplib.SMTP_SSL):
    """An SMTP connection that is encrypted from the start (implicit TLS), and not by STARTTLS."""


@dataclass(frozen=True)
class SmtpServer:
    """An SMTP server's address, security and login."""

    host: str
    port: int
    security: str
    user: str
    password: str = field(repr=False)
    token: str = field(repr=False)

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> "SmtpServer":
        """Read the settings from the REPORTGEN_SMTP_ variables, and refuse any that are incomplete or unsafe."""
        host, port, security, user, token = (
            environment.get(ENV_PREFIX + name, "").strip() for name in ("HOST", "PORT", "SECURITY", "USER", "TOKEN")
        )
        security, password = security.lower() or "starttls", environment.get(ENV_PREFIX + "PASSWORD", "")
        if not host:
            raise InputError(f"{ENV_PREFIX}HOST is not set. Set it to your mail server, or write a draft with --save.")
        if security not in PORTS:
            raise InputError(f"{ENV_PREFIX}SECURITY should be starttls, tls or none.")
        if port and not (port.isdecimal() and 0 < int(port) < 65536):
            raise InputError(f"{ENV_PREFIX}PORT should be a port number, such as 587.")
        if (password or token) and security == "none":
            raise InputError(
                f"Secrets are never sent in plain text. Unset the password or token, "
                f"or set {ENV_PREFIX}SECURITY to starttls or tls."
            )
        if bool(user) != bool(password or token):
            raise InputError(f"To log in, set {ENV_PREFIX}USER and also {ENV_PREFIX}PASSWORD or {ENV_PREFIX}TOKEN.")
        return cls(host, int(port or PORTS[security]), security, user, password, token)

    def send(self, message: EmailMessage, sender: str, recipients: list[str]) -> None:
        """Send a message, and raise `DeliveryError` unless the server accepts it for every recipient.

        `recipients` is the envelope, which alone holds the hidden (Bcc) ones.
        """
        connection = None
        try:
            connection = run_with_deadline(DEADLINE, self._connect)
            refused = run_with_deadline(DEADLINE, partial(self._transmit, connection, message, sender, recipients))
            with contextlib.suppress(OSError):  # the mail is accepted, however the server hangs up
                run_with_deadline(TIMEOUT, connection.quit)
        except smtplib.SMTPRecipientsRefused as error:
            raise self._refused_recipients_error(error.recipients, []) from None
        except (OSError, UnicodeError) as error:  # smtplib's and ssl's errors are OSErrors too
            raise self._failure_error(error, bool(connection and connection.has_sent_message)) from None
        finally:
            if connection:
                connection.hang_up()
        if refused:
            raise self._refused_recipients_error(refused, [address for address in recipients if address not in refused])

    def _connect(self) -> _Connection:
        host = ascii_domain(self.host)
        if self.security == "tls":
            return _TlsConnection(host, self.port, timeout=TIMEOUT, context=tls_context())
        return _Connection(host, self.port, timeout=TIMEOUT)

    def _transmit(
        self, connection: smtplib.SMTP, message: EmailMessage, sender: str, recipients: list[str]
    ) -> dict[str, tuple[int, bytes]]:
        """Log in and send the message. Return the refused recipients, each with the server's code and reply."""
        self._secure_and_log_in(connection)
        non_ascii = [address for address in (sender, *recipients) if not address.isascii()]
        if non_ascii and not connection.has_extn("smtputf8"):
            raise DeliveryError(
                f"{self.host}:{self.port} takes only ASCII mailboxes (it lacks SMTPUTF8), so nothing was sent. "
                f"Use another address for {listing(non_ascii)}, or another server."
            )
        return connection.send_message(message, sender, recipients)

    def _secure_and_log_in(self, connection: smtplib.SMTP) -> None:
        connection.ehlo_or_helo_if_needed()
        if self.security == "starttls":
            if not connection.has_extn("starttls"):
                raise DeliveryError(
                    f"{self.host}:{self.port} does not offer STARTTLS, so nothing was sent. Check the port; for a "
                    f"relay that you trust and that needs no login, set {ENV_PREFIX}SECURITY=none."
                )
            connection.starttls(context=tls_context())
            connection.ehlo()
        plain = self._plain
        if self.token:
            _authenticate(connection, "XOAUTH2", self._bearer)
        elif self.password and plain.isascii():
            connection.login(self.user, self.password, initial_response_ok=_fits_command("PLAIN", plain))
        elif self.password:  # smtplib's login sends ASCII only
            _authenticate(connection, "PLAIN", plain)

    @property
    def _plain(self) -> str:
        """The response that logs in by PLAIN."""
        return f"\0{self.user}\0{self.password}"

    @property
    def _bearer(self) -> str:
        """The response that logs in by XOAUTH2."""
        return f"user={self.user}\1auth=Bearer {self.token}\1\1"

    def _failure_error(self, error: Exception, has_sent_message: bool) -> DeliveryError:
        """Return the error for a failed delivery, which says whether the mail may have gone out all the same."""
        is_refusal = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 400
        if has_sent_message and not is_refusal:
            text = (
                f"The mail may have been sent: {self.host}:{self.port} was given all of it, and did not confirm it "
                f"({error}). Ask a recipient before you send it again."
            )
        else:
            text = f"The mail was not sent through {self.host}:{self.port}: {_explain(error)}"
        return DeliveryError(self._redacted(text))

    def _refused_recipients_error(self, refused: dict[str, tuple[int, bytes]], accepted: list[str]) -> DeliveryError:
        reasons = "; ".join(f"{address} ({code} {_text(reply)})" for address, (code, reply) in refused.items())
        outcome = f"The mail did go to {listing(accepted, len(accepted))}." if accepted else "Nobody got the mail."
        return DeliveryError(self._redacted(f"The server refused {reasons}. {outcome}"))

    def _redacted(self, text: str) -> str:
        """Return the text with the password and the token masked, in their Base64 forms too."""
        encoded = map(_base64, (self._bearer, self._plain, self.password))
        for secret in filter(None, (*encoded, self.password, self.token)):
            text = text.replace(secret, "***")
        return text


def _fits_command(mechanism: str, response: str) -> bool:
    """Return whether an AUTH command with this initial response is within SMTP's limit on a line."""
    return len(f"AUTH {mechanism} {_base64(response)}\r\n") <= MAX_COMMAND_BYTES


def _authenticate(connection: smtplib.SMTP, mechanism: str, response: str) -> None:
    """Log in with one SASL mechanism, or raise `SMTPAuthenticationError`.

    A response that is too long for the command waits until the server asks for it (RFC 4954).
    """
    if _fits_command(mechanism, response):
        code, reply = connection.docmd("AUTH", f"{mechanism} {_base64(response)}")
    else:
        code, reply = connection.docmd("AUTH", mechanism)
        if code == 334:
            code, reply = connection.docmd(_base64(response))
    if code == 334:  # XOAUTH2's refusal comes as a challenge, which wants an empty reply
        code, reply = connection.docmd("")
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, reply)


def _explain(error: Exception) -> str:
    """Return why sending failed, in words, with what to check."""
    if reason := certificate_problem(error):
        return reason
    if isinstance(error, smtplib.SMTPAuthenticationError):
        return (
            f"the login was refused ({error.smtp_code} {_text(error.smtp_error)}). "
            f"Check {ENV_PREFIX}USER and the password. "
            f"Gmail needs an app password, and Microsoft 365 an OAuth token in {ENV_PREFIX}TOKEN."
        )
    if isinstance(error, smtplib.SMTPResponseException):
        return f"the server answered {error.smtp_code} {_text(error.smtp_error)}."
    return f"{str(error).rstrip('.')}. Check {ENV_PREFIX}HOST, {ENV_PREFIX}PORT and {ENV_PREFIX}SECURITY."


def _text(reply: bytes | str) -> str:
    return reply.decode(errors="replace") if isinstance(reply, bytes) else reply


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
