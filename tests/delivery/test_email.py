"""Drafts, addresses, and what Mailpit will not do on request: tokens, bad certificates and dropped connections."""

import base64
import email
import email.policy
import re
import socket
import ssl
from pathlib import Path

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import SMTP, AuthResult
from helpers import random_models

import reportgen
from reportgen.delivery import mail, smtp

USER, PASSWORD, TOKEN = "reports@example.org", "s3cret-pw", "oauth-t0ken"
LONG_SECRET = TOKEN * 200
pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")


class Mailbox:
    def __init__(self):
        self.envelopes, self.logins = [], []
        self.confirm = lambda _server: "250 OK"

    def authenticate(self, _server, _session, _envelope, _mechanism, login):
        self.logins.append(login)
        return AuthResult(
            success=login.login.decode() == USER and login.password.decode() in (PASSWORD, LONG_SECRET),
            handled=False,
        )

    async def auth_XOAUTH2(self, server, arguments):
        response = base64.b64decode(arguments[1]) if arguments[1:] else await server.challenge_auth("")
        if response.decode() in (f"user={USER}\1auth=Bearer {token}\1\1" for token in (TOKEN, LONG_SECRET)):
            return AuthResult(success=True)
        await server.challenge_auth('{"status":"401"}')
        return AuthResult(success=False, handled=False)

    async def handle_DATA(self, server, _session, envelope):
        self.envelopes.append(envelope)
        return self.confirm(server)


@pytest.fixture
def serve(monkeypatch):
    running = []

    def serve(offers="starttls", is_trusted=True, name="127.0.0.1", takes_utf8=True, **settings):
        # As RFC 4954 asks: room for a long response, though a command stays within 512 bytes.
        monkeypatch.setattr(SMTP, "line_length_limit", 12_288)
        authority, context, mailbox = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), Mailbox()
        authority.issue_cert(name).configure_cert(context)
        (authority if is_trusted else trustme.CA()).cert_pem.write_to_path("authority.pem")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        security = {
            "starttls": {"tls_context": context, "require_starttls": True, "auth_required": True},
            "tls": {"ssl_context": context, "auth_require_tls": False, "auth_required": True},
            "none": {"auth_require_tls": False},
        }[offers]
        running.append(
            Controller(
                mailbox,
                "127.0.0.1",
                port,
                authenticator=mailbox.authenticate,
                server_hostname="test",
                enable_SMTPUTF8=takes_utf8,
                **security,
            )
        )
        running[-1].start()
        monkeypatch.setenv("SSL_CERT_FILE", str(Path("authority.pem").absolute()))
        for setting, value in (
            {"HOST": "127.0.0.1", "PORT": port, "USER": USER, "PASSWORD": PASSWORD} | settings
        ).items():
            monkeypatch.setenv(f"REPORTGEN_SMTP_{setting}", str(value))
        return mailbox

    yield serve
    for controller in running:
        controller.stop()


@pytest.fixture
def send(run, saved, monkeypatch):
    """Runs the command with one word for a body, which spares drawing the charts."""
    monkeypatch.setattr(mail, "_add_content", lambda message, *_: message.set_content("Report"))

    def send(options="--to a@example.org --no-pdf", *more):
        result = run(f"email {saved} {options}", *more)
        assert not re.search(f"{PASSWORD}|{TOKEN}|wrong-secret", result.output)
        return result

    return send


def parsed(content):
    return email.message_from_bytes(content, policy=email.policy.default)


@pytest.mark.parametrize(
    ("offers", "settings"),
    [
        ("tls", {"SECURITY": "tls"}),
        ("starttls", {"PASSWORD": "", "TOKEN": TOKEN}),
        ("starttls", {}),
        ("starttls", {"PASSWORD": "", "TOKEN": LONG_SECRET}),
        ("starttls", {"PASSWORD": LONG_SECRET}),
        ("none", {"SECURITY": "none", "USER": "", "PASSWORD": "", "FROM": USER}),
    ],
)
def test_other_ways_to_connect(serve, send, offers, settings):
    mailbox = serve(offers, **settings)
    assert send().exit_code == 0 and len(mailbox.envelopes) == 1


def test_a_wrong_token(serve, send):
    mailbox = serve(TOKEN="wrong-secret")
    result = send()
    assert result.exit_code == 3 and "login was refused (535" in result.stderr and not mailbox.envelopes


@pytest.mark.parametrize(
    ("server", "code", "words"),
    [
        ({"is_trusted": False}, 3, "certificate is not trusted"),
        ({"is_trusted": False, "offers": "tls", "SECURITY": "tls"}, 3, "certificate is not trusted"),
        ({"name": "mail.example.org"}, 3, "certificate is not trusted"),
        ({"offers": "none"}, 3, "does not offer STARTTLS"),
        ({"offers": "none", "SECURITY": "none"}, 2, "never sent in plain text"),
    ],
)
def test_no_password_goes_over_an_unsafe_connection(serve, send, server, code, words):
    mailbox = serve(**server)
    result = send()
    assert result.exit_code == code and words in result.stderr
    assert not mailbox.logins and not mailbox.envelopes


def test_a_draft_needs_no_settings_and_is_the_same_each_time(run, saved):
    results = [run(f"email {saved} --save {name}.eml --to a@example.org --bcc hidden@example.org") for name in "ab"]
    content = Path("a.eml").read_bytes()
    assert results[0].exit_code == 0 and "--bcc" in results[0].stderr and b"hidden" not in content
    assert content == Path("b.eml").read_bytes() and parsed(content)["X-Unsent"] == "1"
    assert [part.get_filename() for part in parsed(content).iter_attachments()] == ["model-comparison.pdf"]


@pytest.mark.parametrize("option", ["--title", "--subject"])
@pytest.mark.parametrize(
    "text", ["Q3\r\nBcc: x@example.org", "Q3\u2028Bcc: x@example.org", "=?utf-8?q?Q3=0ABcc:_x@example.org?="]
)
def test_a_line_break_in_a_title_adds_no_header(send, option, text):
    assert send("--save d.eml --no-pdf", option, text).exit_code == 0
    message = parsed(Path("d.eml").read_bytes())
    assert "Bcc" not in message and "Bcc" in message["Subject"] and "\n" not in message["Subject"]


@pytest.mark.parametrize(
    "address",
    [
        "a@example.org\nBcc: x@example.org",
        "nobody",
        "a@",
        "a b@example.org",
        "<",
        "a@b..org",
        "a@☃.org",
        "a@b.org c@d.org",
    ],
)
def test_a_bad_address_is_refused(send, address):
    result = send("--save d.eml --to", address)
    assert result.exit_code == 2 and "not an email address" in result.stderr


def test_sending_without_a_server_points_to_the_draft(send):
    result = send()
    assert result.exit_code == 2 and "REPORTGEN_SMTP_HOST" in result.stderr and "--save" in result.stderr


def test_the_body_stays_under_100_kb_with_the_most_models():
    report = reportgen.compare(random_models(0, models=50), baseline="m0", max_drop="f1=0.01", require="auc>0.9")
    report.email(save="d.eml", no_pdf=True)
    assert len(parsed(Path("d.eml").read_bytes()).get_body(["html"]).as_bytes()) < 100_000


@pytest.mark.parametrize(
    ("given", "name", "address"),
    [
        ("a@straße.example", "", "a@xn--strae-oqa.example"),
        ("a@Bücher.example", "", "a@xn--bcher-kva.example"),
        ("John Q. Public <j@example.org>", "John Q. Public", "j@example.org"),
        ("Zoë <zoë@example.org>", "Zoë", "zoë@example.org"),
        ("用户@example.org", "", "用户@example.org"),
    ],
)
def test_mail_goes_to_the_address_that_was_meant(serve, send, given, name, address):
    mailbox = serve()
    assert send("--no-pdf --to", given).exit_code == send("--no-pdf --save d.eml --to", given).exit_code == 0
    assert mailbox.envelopes[0].rcpt_tos == [address]
    for content in (mailbox.envelopes[0].content, Path("d.eml").read_bytes()):
        (found,) = email.message_from_string(content.decode(), policy=email.policy.default)["To"].addresses
        assert (found.display_name, found.addr_spec) == (name, address)


def test_a_server_for_ascii_mailboxes_sends_nothing_and_names_the_address(serve, send):
    mailbox = serve(takes_utf8=False)
    result = send("--no-pdf --to a@example.org --bcc zoë@example.org")
    assert result.exit_code == 3 and "another address for zoë@example.org" in result.stderr and not mailbox.envelopes


def test_the_servers_own_name_is_not_taken_for_another(send, monkeypatch):
    def refuse(address, *_):
        raise OSError(f"asked for {address[0]}")

    monkeypatch.setattr(socket, "create_connection", refuse)
    monkeypatch.setenv("REPORTGEN_SMTP_HOST", "straße.example")
    assert "asked for xn--strae-oqa.example" in send(f"--no-pdf --to {USER} --from {USER}").stderr


@pytest.mark.parametrize(
    ("confirm", "words"),
    [
        (lambda server: server.transport.abort(), "may have been sent"),
        (lambda _: "250-Wait", "may have been sent"),
        (lambda _: "554 Spam", "was not sent"),
    ],
    ids=["a hang-up", "an answer that never ends", "a refusal"],
)
def test_what_follows_the_message_decides_what_is_said(serve, send, monkeypatch, confirm, words):
    monkeypatch.setattr(smtp, "DEADLINE", 2)
    serve().confirm = confirm
    result = send()
    assert result.exit_code == 3 and words in result.stderr
