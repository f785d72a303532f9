"""Mail through a real Mailpit, which wants STARTTLS and a login, and takes each message apart as a client would."""

import email
import email.policy
import re

import pytest
import servers
from helpers import pdf_text, random_models

import reportgen

PHONE = {"width": 360, "height": 740}
MIN_SUPPORT = 85  # per cent of the mail clients' results, as Mailpit weighs them


@pytest.fixture(scope="module")
def server():
    with servers.mailpit() as running:
        yield running


@pytest.fixture
def mailpit(server, monkeypatch):
    server.api.delete("/messages")
    for name, value in server.variables.items():
        monkeypatch.setenv(name, value)
    return server


@pytest.fixture(params=["report", "suite", "trend"])
def document(request, breast_cancer):
    if request.param == "report":
        return breast_cancer
    reports = {name: reportgen.compare(random_models(seed, rows=200)) for seed, name in enumerate(["north", "south"])}
    return (reportgen.combine if request.param == "suite" else reportgen.trend)(reports)


def test_it_arrives_whole_and_fits_a_phone(mailpit, document, run, browser):
    document.save("saved.json")
    recipients = "--to 'Équipe <a@example.org>, b@example.org' --cc c@example.org --bcc hidden@example.org"
    assert run(f"email saved.json {recipients} --attach-html --message", "<b>Hi</b>\nThere").exit_code == 0
    (message,) = mailpit.messages()
    headline = document.verdict.headline.removesuffix(".")
    assert (message["Username"], message["ReturnPath"]) == (mailpit.USER, mailpit.USER) and headline in message[
        "Subject"
    ]
    assert [(own["Name"], own["Address"]) for field in ("To", "Cc", "Bcc") for own in message[field]] == [
        *(("Équipe", "a@example.org"), ("", "b@example.org"), ("", "c@example.org"), ("", "hidden@example.org"))
    ]
    pdf, page = (mailpit.part(message, part) for part in message["Attachments"])
    assert headline in " ".join(pdf_text(pdf).split()) and page.startswith(b"<!DOCTYPE html>")

    html, pictures = message["HTML"], {part["ContentID"] for part in message["Inline"]}
    assert pictures and set(re.findall(r'src="cid:([^"]+)"', html)) == pictures
    assert not re.search("<svg|data:|http", html) and headline in " ".join(message["Text"].split())

    # Mailpit puts the envelope's hidden recipients before the headers that it was sent.
    first, _, sent = mailpit.api.get(f"/message/{message['ID']}/raw").content.partition(b"\r\n")
    assert first == b"Bcc: hidden@example.org" and b"hidden@" not in sent and sent.isascii()
    parts = email.message_from_bytes(sent, policy=email.policy.default).walk()
    assert [part.get_content_subtype() for part in parts if part.is_multipart()] == ["mixed", "alternative", "related"]

    assert mailpit.api.get(f"/message/{message['ID']}/html-check").json()["Total"]["Supported"] >= MIN_SUPPORT
    with browser.new_page(viewport=PHONE) as phone:
        phone.route(lambda url: not url.startswith(mailpit.address), lambda route: route.abort())
        phone.goto(f"{mailpit.address}/view/{message['ID']}.html")
        assert phone.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert phone.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert "<b>Hi</b>\nThere" in phone.inner_text("body") and headline in phone.inner_text("body")


def test_a_wrong_password(mailpit, run, saved, monkeypatch):
    monkeypatch.setenv("REPORTGEN_SMTP_PASSWORD", "wrong-secret")
    result = run(f"email {saved} --to a@example.org --no-pdf")
    assert result.exit_code == 3 and "login was refused (535" in result.stderr and "wrong-secret" not in result.output
    assert not mailpit.messages()


def test_a_refused_recipient_is_named_with_who_did_get_it(mailpit, run, saved):
    result = run(f"email {saved} --to zoë@example.org --to nobody@example.org --no-pdf")
    assert result.exit_code == 3 and len(mailpit.messages()) == 1
    assert re.search(r"refused nobody@example.org \(550 .*\). The mail did go to zoë@example.org.", result.stderr)
    assert "Nobody got the mail" in run(f"email {saved} --to nobody@example.org --no-pdf").stderr
