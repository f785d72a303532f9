"""A loopback server that answers as GitHub's and GitLab's documentation says they do.

It is for what Gitea cannot stand in for: GitLab, GitHub's forks and artifacts, and faults on request.
"""

import http.server
import io
import json
import re
import subprocess
import threading
import zipfile
from pathlib import Path
from urllib.parse import parse_qs, parse_qsl, urlencode, urlsplit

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
        self.head = None  # of request 5
        self.artifacts, self.store_address = [], self.address  # oldest first; and where a download is redirected to
        self.is_public, self.origin = False, Path("origin").absolute()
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

    def keep(self, name, folder, sha, branch="main", repository=OWN, inside=""):
        """Stores a folder's files as an artifact. On GitLab, `name` is that of the job."""
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for path in Path(folder).rglob("*"):
                archive.write(path, Path(inside, path.relative_to(folder)))
        run = {
            "repository_id": OWN["id"],
            "head_repository_id": repository["id"],
            "head_branch": branch,
            "head_sha": sha,
        }
        number = 1 + max((own["id"] for own in self.artifacts), default=0)
        self.artifacts.append(
            {"id": number, "name": name, "expired": False, "workflow_run": run, "zip": content.getvalue()}
        )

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
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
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
        login = self.headers.get("Authorization" if is_github else "PRIVATE-TOKEN")
        is_open = url.path.startswith("/store/") or (forge.is_public and self.command == "GET")
        if login != "Bearer " * is_github + TOKEN and not (is_open and login is None):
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
        if url.path in ("/repos/o/r/pulls/5", "/projects/7/merge_requests/5"):
            return self.answer(200, {"head": {"sha": forge.head}} if is_github else {"sha": forge.head})
        if re.search("/(artifacts|commits|pipelines|store)", url.path):
            return self.about_runs(url)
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
                return self.answer(204, b"")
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
        is_newest_first = self.server.service == "gitlab" and "sort=asc" not in url.query
        self.page_of(self.server.comments[:: -1 if is_newest_first else 1], url)

    def page_of(self, items, url, key=None):
        query = dict(parse_qsl(url.query))
        size, page = min(int(query.get("per_page", 20)), 100), int(query.get("page", 1))
        link = {"Link": f'<{self.server.link_address}{url.path}?{urlencode(query | {"page": page + 1})}>; rel="next"'}
        shown = items[(page - 1) * size : page * size]
        self.answer(200, {key: shown} if key else shown, link if page * size < len(items) else {})

    def about_runs(self, url):
        """Commits, pipelines, jobs and artifacts. On GitLab, each artifact stands for a pipeline of two jobs."""
        query, artifacts = dict(parse_qsl(url.query)), self.server.artifacts[::-1]
        route = re.sub(r"\d+", "N", re.sub("^/repos/o/r|^/projects/7", "", url.path))
        named = next((own for own in artifacts if f"/{own['id']}/" in url.path.removeprefix("/projects/7")), None)
        match route:
            case "/commits" | "/repository/commits":
                command = ["git", "-C", self.server.origin, "rev-list", query.get("sha") or query["ref_name"]]
                key = "sha" if route == "/commits" else "id"
                self.page_of([{key: sha} for sha in subprocess.check_output(command, text=True).split()], url)
            case "/actions/artifacts":
                self.page_of(
                    [own | {"zip": None} for own in artifacts if own["name"] == query["name"]], url, "artifacts"
                )
            case "/pipelines":
                runs = [(own["id"], own["workflow_run"]) for own in artifacts]
                self.page_of(
                    [{"id": n, "ref": run["head_branch"]} for n, run in runs if run["head_sha"] == query["sha"]], url
                )
            case "/pipelines/N/jobs":
                archive = {"artifacts_file": {"filename": "artifacts.zip"}}
                other = {"id": 0, "name": "unit tests", "status": "success", "tag": False}
                job = other | {"id": named["id"], "name": named["name"], "status": named.get("status", "success")}
                self.page_of([other | archive, job if named["expired"] else job | archive], url)
            case "/actions/artifacts/N/zip" | "/jobs/N/artifacts":
                self.answer(302, b"", {"Location": f"{self.server.store_address}/store/{named['id']}/zip"})
            case "/store/N/zip":
                self.answer(200, named["zip"])

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = handle_any
