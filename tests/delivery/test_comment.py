"""Comments, against a loopback server."""

import contextlib
import json
import socketserver
import ssl
import threading
import time
from pathlib import Path

import certifi
import httpx
import numpy as np
import pytest
import trustme
from forge import FORK, OURS, OWN, TOKEN, Forge, Handler, created_then, finished_run, hang_up, pull, reply
from helpers import write
from views import GATE_NOT_PASSED

import reportgen
from reportgen.delivery import http

MARKER = "<!-- reportgen:report -->"
only_github = pytest.mark.parametrize("forge", ["github"], indirect=True)


@pytest.fixture(params=["github", "gitlab"])
def forge(request, monkeypatch):
    server = Forge(request.param)
    environments = {
        "github": {
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": server.address,
            "GITHUB_TOKEN": TOKEN,
            "GITHUB_REPOSITORY": "o/r",
            "GITHUB_STEP_SUMMARY": "summary.md",
            "GITHUB_EVENT_PATH": write(json.dumps({"pull_request": {"number": 5}}), "event.json"),
        },
        "gitlab": {
            "GITLAB_CI": "true",
            "CI_API_V4_URL": server.address,
            "GITLAB_TOKEN": TOKEN,
            "CI_MERGE_REQUEST_PROJECT_ID": "7",
            "CI_MERGE_REQUEST_IID": "5",
        },
    }
    for name, value in environments[request.param].items():
        monkeypatch.setenv(name, value)
    with server:
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


@pytest.fixture
def post(run, saved):
    def post(options="--link https://example.org/r.html"):
        result = run(f"comment {saved} {options}")
        assert TOKEN not in result.output
        return result

    return post


def test_the_first_run_creates_and_the_next_updates(forge, post, breast_cancer):
    assert post("--link https://example.org/1").exit_code == post("--link 'https://example.org/2 (b)'").exit_code == 0
    (comment,) = forge.comments
    assert comment["body"].startswith(MARKER) and "[Full report](https://example.org/2%20%28b%29)" in comment["body"]
    assert breast_cancer.verdict.headline in comment["body"] and GATE_NOT_PASSED in comment["body"]
    assert "| Total | 371 | 198 | 569 |" in comment["body"] and "(+0.015)" in comment["body"]
    post("--link https://example.org/3 --key nightly")
    assert len(forge.comments) == 2


def test_our_comment_is_found_on_page_three(forge, post, breast_cancer):
    for place in range(260):
        forge.add(*((OURS[forge.service], f"{MARKER}\nold") if place == 230 else ("someone", "Looks good")))
    assert post().exit_code == 0
    assert len(forge.comments) == 260 and breast_cancer.verdict.headline in forge.comments[230]["body"]


def test_the_author_is_known_in_any_letter_case(forge, post):
    forge.add(OURS[forge.service], f"{MARKER}\nold")
    assert post(f"--link https://example.org/1 --author {OURS[forge.service].upper()}").exit_code == 0
    assert forge.creates == 0 and "https://example.org/1" in forge.comments[0]["body"]


def test_a_strangers_marker_and_our_own_quotation_are_left_alone(forge, post):
    others = [dict(forge.add("stranger", f"{MARKER}\nmine")), dict(forge.add(OURS[forge.service], f"> {MARKER}"))]
    assert post().exit_code == 0
    assert forge.comments[:2] == others and len(forge.comments) == 3


@pytest.mark.parametrize("forge", ["gitlab"], indirect=True)
def test_gitlab_gets_the_html_as_an_upload(forge, post):
    assert post("").exit_code == 0
    assert b"<!DOCTYPE html>" in forge.uploads[0] and b'name="file"' in forge.uploads[0]
    assert "[Full report](/uploads/66db/report.html)" in forge.comments[0]["body"]


def test_no_permission_is_explained_and_not_retried(forge, post, breast_cancer):
    forge.fail("POST", reply(403, "Resource not accessible by integration"))
    result = post()
    assert (result.exit_code, forge.creates) == (3, 1)
    if forge.service == "github":
        assert "fork" in result.stderr and "pull-requests: write" in result.stderr
        assert breast_cancer.verdict.headline in Path("summary.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("fault", "wait"),
    [
        (reply(429, "Too many requests", Retry_After=7), 7),
        (reply(403, "You have exceeded a secondary rate limit", Retry_After=9), 9),
        (reply(403, "You have exceeded a secondary rate limit"), 60),
        (lambda h: reply(403, "Slow", x_ratelimit_remaining=0, x_ratelimit_reset=int(time.time()) + 30)(h), 30),
    ],
)
def test_rate_limits_are_waited_out(forge, post, waits, fault, wait):
    forge.fail("POST", fault)
    assert post().exit_code == 0
    assert len(forge.comments) == 1 and waits == [pytest.approx(wait, abs=2)]


def test_a_wait_of_an_hour_is_not_made(forge, post, waits):
    forge.fail("GET", reply(429, "Too many requests", Retry_After=3600))
    assert post().exit_code == 3 and not waits


def test_a_422_is_reported(forge, post):
    forge.fail("POST", reply(422, "Validation Failed"))
    result = post()
    assert (result.exit_code, forge.creates) == (3, 1) and "422: Validation Failed" in result.stderr


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_server_errors_are_retried_a_bounded_number_of_times(forge, post, method):
    forge.fail(method, *[reply(502, "Bad gateway")] * 9)
    assert post().exit_code == 3 and len(forge.faults[method, forge.requests[-1][1]]) == 9 - http.MAX_ATTEMPTS
    forge.fail(method, reply(502, "Bad gateway"))
    assert post().exit_code == 0 and len(forge.comments) == 1


@pytest.mark.parametrize("fault", [hang_up, reply(504, "Gateway timeout")])
def test_a_create_whose_answer_is_lost_is_not_repeated(forge, post, fault):
    forge.fail("POST", created_then(fault))
    assert post().exit_code == 0
    assert forge.creates == len(forge.comments) == 1


def test_a_create_that_lands_late_leaves_one_comment(forge, post):
    def land_both(handler):
        forge.add(OURS[forge.service], f"{MARKER}\nlate")
        handler.create()

    forge.fail("POST", hang_up, land_both)
    assert post().exit_code == 0 and len(forge.comments) == 1


@only_github
def test_a_create_that_times_out_is_never_sent_again(forge, post, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(http, "TIMEOUT", httpx.Timeout(1))
    forge.fail("POST", lambda _: released.wait(30))
    result = post()
    released.set()
    assert (result.exit_code, forge.creates) == (3, 1) and "safe to run this again" in result.stderr


def test_the_token_goes_to_no_other_host(forge, post):
    with Forge(forge.service) as other:
        forge.link_address = other.address
        for _ in range(150):
            forge.add("someone", "Looks good")
        assert post().exit_code == 0
        forge.fail("GET", reply(307, "Moved", Location=f"{other.address}/elsewhere"))
        assert post().exit_code == 3
        other.shutdown()
    assert not other.requests


@only_github
def test_a_renamed_repository_is_followed(forge, post):
    moved = reply(307, "Moved", Location=f"{forge.address}/repos/o/r/issues/5/comments")
    for method in ("GET", "POST"):
        forge.fail(method, moved, path="/repos/o/old/issues/5/comments")
    assert post("--repo o/old").exit_code == 0 and len(forge.comments) == 1


@only_github
def test_a_token_that_the_server_echoes_is_not_printed(forge, post, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "expired-77")
    result = post()
    assert result.exit_code == 3 and "Check GITHUB_TOKEN" in result.stderr and "expired-77" not in result.stderr


@only_github
def test_a_comment_past_the_size_limit_is_shortened(forge):
    truth = np.char.add("a class with a long name, number ", (np.arange(400) % 20).astype(str))
    answers = {f"pred_m{m}": np.where(np.arange(400) < 10 * m, np.roll(truth, 1), truth) for m in range(25)}
    reportgen.compare({"y_true": truth} | answers).comment()
    assert "size limit" in forge.comments[0]["body"]


@only_github
@pytest.mark.parametrize(
    ("variable", "options", "words"),
    [
        ("GITHUB_TOKEN", "", "GITHUB_TOKEN is not set"),
        ("GITHUB_EVENT_PATH", "", "--pr"),
        ("CI", "--key 'a -->'", "--key"),
        ("CI", "--link x", "--link"),
    ],
)
def test_missing_settings_are_named(forge, post, monkeypatch, variable, options, words):
    monkeypatch.delenv(variable, raising=False)
    result = post(options)
    assert result.exit_code == 2 and words in result.stderr and not forge.requests


def test_a_dry_run_prints_the_markdown_and_needs_nothing(post, breast_cancer):
    breast_cancer.save("r.md")
    assert post("--dry-run").stdout == f"{MARKER}\n" + Path("r.md").read_text(encoding="utf-8")


@only_github
def test_a_server_that_drips_meets_the_deadline(forge, post, monkeypatch):
    released = threading.Event()

    def drip(handler):
        with contextlib.suppress(OSError):
            handler.wfile.write(b"HTTP/1.1 201 Created\r\nX-Padding: ")
            while not released.wait(0.05):
                handler.wfile.write(b".")

    monkeypatch.setattr(http, "DEADLINE", 1)
    forge.fail("POST", drip)
    result = post()
    released.set()
    assert (result.exit_code, forge.creates) == (3, 1) and "no full answer in 1 seconds" in result.stderr


@only_github
def test_a_certificate_that_is_not_trusted_is_named_at_once(forge, post, waits, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    accept = forge.get_request
    forge.get_request = lambda: (context.wrap_socket(accept()[0], server_side=True), ("127.0.0.1", 0))
    monkeypatch.setenv("GITHUB_API_URL", forge.address.replace("http", "https"))
    result = post()
    assert (result.exit_code, waits) == (3, []) and "set SSL_CERT_FILE" in result.stderr
    authority.cert_pem.write_to_path("authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", "authority.pem")
    assert post().exit_code == 0

    # As python.org's Python on macOS: the system gives no authority, and this one is among certifi's.
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda *_: None)
    monkeypatch.setattr(certifi, "where", lambda: "authority.pem")
    assert post().exit_code == 3  # the user named the authorities, so no others count
    monkeypatch.delenv("SSL_CERT_FILE"), monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    assert post().exit_code == 0


@only_github
@pytest.mark.parametrize(
    "settings",
    [
        {"NO_PROXY": "fd00::/8,[::1]"},
        {"HTTPS_PROXY": "socks4://127.0.0.1"},
        *({"ALL_PROXY": "socks4://127.0.0.1", "NO_PROXY": f"fd00::/8, {own}"} for own in ("127.0.0.0/8", "*")),
    ],
)
def test_proxy_settings_for_other_addresses_do_no_harm(forge, post, monkeypatch, settings):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    assert post().exit_code == 0 and len(forge.comments) == 1


@only_github
@pytest.mark.parametrize("proxy", ["socks4://me:hush@127.0.0.1", "http://me:hush@[::1"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(forge, post, monkeypatch, proxy):
    monkeypatch.setenv("ALL_PROXY", proxy)
    result = post()
    assert result.exit_code == 2 and "ALL_PROXY should be" in result.stderr and "hush" not in result.stderr


@only_github
@pytest.mark.parametrize(("greeting", "code"), [(b"\5\0", 0), (b"What?", 3)])
def test_a_socks_proxy_is_used(forge, post, monkeypatch, greeting, code):
    asked = []

    class Socks(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(16), self.request.sendall(greeting)
            if code == 0:
                wanted = self.request.recv(16)
                asked.append(int.from_bytes(wanted[-2:]))
                self.request.sendall(b"\5\0\0\1" + bytes(6))
                Handler(self.request, self.client_address, forge)

    with socketserver.TCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        assert post().exit_code == code
        proxy.shutdown()
    assert asked == [forge.server_port] * len(forge.requests) and len(forge.comments) == (code == 0)


@only_github
@pytest.mark.parametrize(
    ("pulls", "code", "words"),
    [
        ([pull(4, "older"), pull(5, "abc")], 0, "The comment is at"),
        ([pull(5, "newer")], 3, "closed or has a newer commit"),
        ([pull(5, "abc", FORK | {"id": 3}), pull(6, "abc", OWN)], 3, "closed or has a newer commit"),
        ([pull(5, "abc"), pull(6, "abc")], 2, "Several pull requests"),
    ],
)
def test_a_later_workflow_finds_the_request_by_its_commit(forge, post, pulls, code, words):
    write(json.dumps(finished_run("abc", pull_requests=[{"number": 99}])), "event.json")
    forge.pulls = pulls
    result = post()
    assert result.exit_code == code and words in result.stderr and len(forge.comments) == (code == 0)
    assert not any("99" in path for _, path in forge.requests)
