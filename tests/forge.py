"""A loopback server that answers as GitHub's and GitLab's documentation says they do."""

import http.server
import json
import re
import threading
from urllib.parse import parse_qs, urlsplit

TOKEN = "tok-3f9a"
OURS = {"github": "github-actions[bot]", "gitlab": "project_7_bot"}
COLLECTION = {"github": "/repos/o/r/issues/5/comments", "gitlab": "/projects/7/merge_requests/5/notes"}
MEMBER = {"github": ("PATCH", r"/repos/o/r/issues/comments/(\d+)"), "gitlab": ("PUT", COLLECTION["gitlab"] + r"/(\d+)")}
OWN, FORK = {"id": 1, "owner": {"login": "o"}}, {"id": 2, "owner": {"login": "visitor"}}


class Forge(http.server.ThreadingHTTPServer):
    def __init__(self, service):
        super().__init__(("127.0.0.1", 0), Handler)
        self.service, self.address = service, f"http://127.0.0.1:{self.server_port}"
        self.comments, self.requests, self.uploads = [], [], []
        self.pulls, self.is_read_only = [], False
        self.on_request = lambda _: None
        self.link_address = self.address
        self.faults = {}  # by method and path: functions that answer in the server's place, once each
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, author, body):
        who = (
            {"user": {"login": author}}
            if self.service == "github"
            else {"author": {"username": author}, "system": False}
        )
        self.comments.append({"id": 100 + len(self.requests) + len(self.comments), "body": body, **who})
        return self.comments[-1]

    def fail(self, method, *faults, path=None):
        self.faults[method, path or COLLECTION[self.service]] = list(faults)

    @property
    def creates(self):
        return self.requests.count(("POST", COLLECTION[self.service]))


def pull(number, sha, repository=FORK):
    return {
        "number": number,
        "head": {"label": f"{repository['owner']['login']}:topic", "sha": sha, "repo": repository},
    }


def finished_run(sha, repository=FORK, **more):
    """The event of a workflow_run workflow."""
    run = {"head_sha": sha, "head_branch": "topic", "head_repository": repository, "pull_requests": []}
    return {"workflow_run": run | more}


def reply(status, message, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda handler: handler.answer(status, {"message": message}, named)


def created_then(fault):
    def act(handler):
        handler.server.add(OURS[handler.server.service], json.loads(handler.content)["body"])
        fault(handler)

    return act


def hang_up(handler):
    handler.close_connection = True


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body, headers=None):
        content = json.dumps(body).encode() if status != 204 else b""
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def handle_any(self):
        forge, url = self.server, urlsplit(self.path)
        self.content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        forge.requests.append((self.command, url.path))
        forge.on_request(self)
        is_github = forge.service == "github"
        if self.headers.get("Authorization" if is_github else "PRIVATE-TOKEN") != "Bearer " * is_github + TOKEN:
            return self.answer(401, {"message": f"Bad credentials {self.headers.get('Authorization')}"})
        if faults := forge.faults.get((self.command, url.path)):
            return faults.pop(0)(self)
        if url.path == "/user":
            refusal = 403, {"message": "Resource not accessible by integration"}
            return self.answer(*(refusal if is_github else (200, {"username": OURS["gitlab"]})))
        if forge.is_read_only and self.command != "GET":
            return self.answer(403, {"message": "Resource not accessible by integration"})
        if url.path == "/repos/o/r/pulls":
            (label,) = parse_qs(url.query)["head"]
            return self.answer(200, [pull for pull in forge.pulls if pull["head"]["label"] == label])
        if url.path == "/projects/7/uploads":
            forge.uploads.append(self.content)
            return self.answer(
                201, {"url": "/uploads/66db/report.html", "markdown": "[report.html](/uploads/66db/report.html)"}
            )
        if url.path == COLLECTION[forge.service]:
            return self.list_page(url) if self.command == "GET" else self.create()
        edit, pattern = MEMBER[forge.service]
        match = re.fullmatch(pattern, url.path)
        for comment in forge.comments:
            if match and comment["id"] == int(match[1]) and self.command == "DELETE":
                forge.comments.remove(comment)
                return self.answer(204, None)
            if match and comment["id"] == int(match[1]) and self.command == edit:
                comment["body"] = json.loads(self.content)["body"]
                return self.answer(200, comment)
        return self.answer(404, {"message": "Not Found"})

    def create(self):
        body = json.loads(self.content)["body"]
        if self.server.service == "github" and len(body) > 65_536:
            return self.answer(422, {"message": "Validation Failed"})
        return self.answer(201, self.server.add(OURS[self.server.service], body))

    def list_page(self, url):
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        size, page = min(int(query.get("per_page", 20)), 100), int(query.get("page", 1))
        comments = self.server.comments[:: -1 if self.server.service == "gitlab" and query.get("sort") != "asc" else 1]
        following = "&".join(f"{name}={value}" for name, value in (query | {"page": page + 1}).items())
        link = {"Link": f'<{self.server.link_address}{url.path}?{following}>; rel="next"'}
        self.answer(200, comments[(page - 1) * size : page * size], link if page * size < len(comments) else {})

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = handle_any
