"""Comments, against a loopback server."""

import json
import threading
import time
from pathlib import Path

import httpx
import numpy as np
import pytest
from forge import OURS, TOKEN, Forge, created_then, hang_up, reply
from helpers import write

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


def test_the_first_run_creates_and_the_next_updates(forge, post):
    assert post("--link https://example.org/1").exit_code == post("--link 'https://example.org/2 (b)'").exit_code == 0
    (comment,) = forge.comments
    assert comment["body"].startswith(MARKER) and "[Full report](https://example.org/2%20%28b%29)" in comment["body"]
    assert "Too close to call" in comment["body"] and "Gate not passed" in comment["body"]
    assert "| Total | 371 | 198 | 569 |" in comment["body"] and "(+0.015)" in comment["body"]
    post("--link https://example.org/3 --key nightly")
    assert len(forge.comments) == 2


def test_our_comment_is_found_on_page_three(forge, post):
    for place in range(260):
        forge.add(*((OURS[forge.service], f"{MARKER}\nold") if place == 230 else ("someone", "Looks good")))
    assert post().exit_code == 0
    assert len(forge.comments) == 260 and "Too close" in forge.comments[230]["body"]


def test_a_strangers_marker_and_our_own_quotation_are_left_alone(forge, post):
    others = [dict(forge.add("stranger", f"{MARKER}\nmine")), dict(forge.add(OURS[forge.service], f"> {MARKER}"))]
    assert post().exit_code == 0
    assert forge.comments[:2] == others and len(forge.comments) == 3


@pytest.mark.parametrize("forge", ["gitlab"], indirect=True)
def test_gitlab_gets_the_html_as_an_upload(forge, post):
    assert post("").exit_code == 0
    assert b"<!DOCTYPE html>" in forge.uploads[0] and b'name="file"' in forge.uploads[0]
    assert "[Full report](/uploads/66db/report.html)" in forge.comments[0]["body"]


def test_no_permission_is_explained_and_not_retried(forge, post):
    forge.fail("POST", reply(403, "Resource not accessible by integration"))
    result = post()
    assert (result.exit_code, forge.creates) == (3, 1)
    if forge.service == "github":
        assert "fork" in result.stderr and "pull-requests: write" in result.stderr
        assert "Too close to call" in Path("summary.md").read_text(encoding="utf-8")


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
    assert post().exit_code == 3 and len(forge.faults[method, forge.requests[-1][1]]) == 9 - http.ATTEMPTS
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
    reportgen.compare({"y_true": truth} | {f"pred_m{m}": np.roll(truth, m) for m in range(25)}).comment()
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
