"""Sending through an SMTP server. Certificates are verified, and nothing falls back to plain text."""

import base64
import smtplib
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.message import EmailMessage

from reportgen.errors import DeliveryError, InputError
from reportgen.formatting import listing

PREFIX = "REPORTGEN_SMTP_"
PORTS = {"starttls": 587, "tls": 465, "none": 25}
TIMEOUT = 60  # seconds


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    security: str
    user: str
    password: str = field(repr=False)
    token: str = field(repr=False)

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> "Server":
        host, port, security, user, token = (
            environment.get(PREFIX + name, "").strip() for name in ("HOST", "PORT", "SECURITY", "USER", "TOKEN")
        )
        security, password = security.lower() or "starttls", environment.get(PREFIX + "PASSWORD", "")
        if not host:
            raise InputError(f"{PREFIX}HOST is not set. Set it to your mail server, or write a draft with --save.")
        if security not in PORTS:
            raise InputError(f"{PREFIX}SECURITY should be starttls, tls or none.")
        if port and not (port.isdecimal() and 0 < int(port) < 65536):
            raise InputError(f"{PREFIX}PORT should be a port number, such as 587.")
        if (password or token) and security == "none":
            raise InputError(
                f"Secrets are never sent in plain text. Unset the password or token, "
                f"or set {PREFIX}SECURITY to starttls or tls."
            )
        if bool(user) != bool(password or token):
            raise InputError(f"To log in, set {PREFIX}USER and also {PREFIX}PASSWORD or {PREFIX}TOKEN.")
        return cls(host, int(port or PORTS[security]), security, user, password, token)

    def send(self, message: EmailMessage, sender: str, recipients: list[str]) -> None:
        """`recipients` is the envelope, which alone holds the hidden ones."""
        try:
            connection = self._connect()
            try:
                self._secure_and_log_in(connection)
                refused = connection.send_message(message, sender, recipients)
                try:
                    connection.quit()
                except OSError:  # the mail is accepted, however the server hangs up
                    connection.close()
            finally:
                connection.close()
        except smtplib.SMTPRecipientsRefused as error:
            raise self._refusal(error.recipients, []) from None
        except (OSError, UnicodeError) as error:  # smtplib's and ssl's errors are OSErrors too
            raise DeliveryError(
                self._redacted(f"The mail was not sent through {self.host}:{self.port}: {_explain(error)}")
            ) from None
        if refused:
            raise self._refusal(refused, [address for address in recipients if address not in refused])

    def _connect(self) -> smtplib.SMTP:
        if self.security == "tls":
            return smtplib.SMTP_SSL(self.host, self.port, timeout=TIMEOUT, context=ssl.create_default_context())
        return smtplib.SMTP(self.host, self.port, timeout=TIMEOUT)

    def _secure_and_log_in(self, connection: smtplib.SMTP) -> None:
        connection.ehlo_or_helo_if_needed()
        if self.security == "starttls":
            if not connection.has_extn("starttls"):
                raise DeliveryError(
                    f"{self.host}:{self.port} does not offer STARTTLS, so nothing was sent. Check the port; for a "
                    f"relay that you trust and that needs no login, set {PREFIX}SECURITY=none."
                )
            connection.starttls(context=ssl.create_default_context())
            connection.ehlo()
        if self.token:
            # A refusal comes as a challenge, which wants an empty reply.
            connection.auth("XOAUTH2", lambda challenge=None: self._bearer if challenge is None else "")
        elif self.password and (self.user + self.password).isascii():
            connection.login(self.user, self.password)
        elif self.password:  # smtplib's login sends ASCII only
            code, reply = connection.docmd("AUTH", "PLAIN " + _base64(f"\0{self.user}\0{self.password}"))
            if code != 235:
                raise smtplib.SMTPAuthenticationError(code, reply)

    @property
    def _bearer(self) -> str:
        return f"user={self.user}\1auth=Bearer {self.token}\1\1"

    def _refusal(self, refused: dict[str, tuple[int, bytes]], accepted: list[str]) -> DeliveryError:
        reasons = "; ".join(f"{address} ({code} {_text(reply)})" for address, (code, reply) in refused.items())
        outcome = f"The mail did go to {listing(accepted, len(accepted))}." if accepted else "Nobody got the mail."
        return DeliveryError(self._redacted(f"The server refused {reasons}. {outcome}"))

    def _redacted(self, text: str) -> str:
        encoded = map(_base64, (self._bearer, f"\0{self.user}\0{self.password}", self.password))
        for secret in filter(None, (*encoded, self.password, self.token)):
            text = text.replace(secret, "***")
        return text


def _explain(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}). For a private authority, set SSL_CERT_FILE."
    if isinstance(error, smtplib.SMTPAuthenticationError):
        return (
            f"the login was refused ({error.smtp_code} {_text(error.smtp_error)}). "
            f"Check {PREFIX}USER and the password. "
            f"Gmail needs an app password, and Microsoft 365 an OAuth token in {PREFIX}TOKEN."
        )
    if isinstance(error, smtplib.SMTPResponseException):
        return f"the server answered {error.smtp_code} {_text(error.smtp_error)}."
    return f"{str(error).rstrip('.')}. Check {PREFIX}HOST, {PREFIX}PORT and {PREFIX}SECURITY."


def _text(reply: bytes | str) -> str:
    return reply.decode(errors="replace") if isinstance(reply, bytes) else reply


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
