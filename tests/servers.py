"""A real Gitea and a real Mailpit, on loopback and with their own outward calls switched off."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import pytest
import trustme
from helpers import ROOT, write

PROGRAMS = os.pathsep.join([os.environ["PATH"], str(ROOT / ".venv/servers/bin")])  # where .ci/run installs them
NOBODY = 65534
GITEA_SETTINGS = """
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
LFS_START_SERVER = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[oauth2]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[indexer]
ISSUE_INDEXER_TYPE = db
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[mirror]
ENABLED = false
[log]
LEVEL = Warn
"""


def program(name):
    path = shutil.which(name, path=PROGRAMS)
    if not path:
        (pytest.fail if os.environ.get("CI") and sys.platform == "linux" else pytest.skip)(f"{name} is not installed")
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def client(address, **options):
    hooks = {"response": [lambda reply: reply.is_success or pytest.fail(f"{reply.url}: {reply.read()}")]}
    return httpx.Client(base_url=address, trust_env=False, timeout=60, event_hooks=hooks, **options)


def wait_for(condition, what):
    for _ in range(2400):
        if found := condition():
            return found
        time.sleep(0.05)
    return pytest.fail(f"{what} did not come")


@contextlib.contextmanager
def running(command, ready_at, log, **options):
    def is_ready():
        assert server.poll() is None, log.read_text()
        with contextlib.suppress(httpx.TransportError), httpx.Client(trust_env=False, verify=False) as probe:
            return probe.get(ready_at).is_success

    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file, **options) as server:
        try:
            wait_for(is_ready, f"An answer from {command[0]}")
            yield
        finally:
            server.kill()


class Gitea:
    """The server, its one user, and the runner's side of its Actions."""

    OWNER = "owner"

    def __init__(self, address, token):
        self.address, self.token = address, token
        self.api = client(f"{address}/api/v1", headers={"Authorization": f"token {token}"})
        self.runner = client(f"{address}/api/actions/runner.v1.RunnerService")
        invitation = self.api.post("/user/actions/runners/registration-token").json()["token"]
        own = self.runner.post("/Register", json={"name": "tests", "token": invitation, "labels": ["ubuntu-latest"]})
        self.runner.headers.update({f"x-runner-{key}": own.json()["runner"][key] for key in ("uuid", "token")})

    def next_job(self):
        """The `github` context of the next job, as Gitea hands it to a runner: its event, and its own token."""
        return wait_for(lambda: self.runner.post("/FetchTask", json={}).json().get("task"), "A job")["context"]


@contextlib.contextmanager
def gitea():
    installed, port = program("gitea"), free_port()
    if os.name != "posix":
        pytest.skip("Gitea is set up here for POSIX only")
    import pwd

    # Gitea does not run as root. Another user may not reach root's folders, so it gets a copy of the program in /tmp.
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(dir="/tmp" if user else None, ignore_cleanup_errors=True) as folder:
        name = pwd.getpwuid(user.get("user", os.geteuid())).pw_name
        settings = write(GITEA_SETTINGS.format(user=name, port=port), Path(folder, "app.ini"))
        command = [shutil.copy(installed, folder), "--work-path", folder, "--config", settings]
        for path in (folder, settings) if user else ():
            os.chown(path, NOBODY, NOBODY)
        options = user | {"cwd": folder, "env": {"PATH": os.environ["PATH"], "HOME": folder, "USER": name}}
        address = f"http://127.0.0.1:{port}"
        with running([*command, "web"], f"{address}/api/healthz", Path(folder, "log.txt"), **options):
            account = (
                f"--username {Gitea.OWNER} --email owner@example.org --random-password --must-change-password=false"
            )
            create = [*command, "admin", "user", "create", *account.split(), "--access-token"]
            said = subprocess.run(create, capture_output=True, text=True, check=True, **options).stdout
            yield Gitea(address, said.partition("Access token was successfully created...")[2].split()[0])


class Mailpit:
    USER, PASSWORD = "reports@example.org", "pässword-s3cret"

    def __init__(self, address, smtp_port, authority):
        self.address, self.api = address, client(f"{address}/api/v1")
        settings = {"HOST": "127.0.0.1", "PORT": str(smtp_port), "USER": self.USER, "PASSWORD": self.PASSWORD}
        self.variables = {f"REPORTGEN_SMTP_{name}": value for name, value in settings.items()}
        self.variables["SSL_CERT_FILE"] = str(authority)

    def messages(self):
        return [self.api.get(f"/message/{own['ID']}").json() for own in self.api.get("/messages").json()["messages"]]

    def part(self, message, part):
        return self.api.get(f"/message/{message['ID']}/part/{part['PartID']}").content


@contextlib.contextmanager
def mailpit():
    installed, authority = program("mailpit"), trustme.CA()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder, web, smtp = Path(name), free_port(), free_port()
        authority.cert_pem.write_to_path(folder / "authority.pem")
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        write(f"{Mailpit.USER}:{Mailpit.PASSWORD}\n", folder / "logins")
        options = f"""
            --listen 127.0.0.1:{web} --smtp 127.0.0.1:{smtp} --database mail.db
            --smtp-tls-cert server.pem --smtp-tls-key server.pem --smtp-require-starttls --smtp-auth-file logins
            --smtp-allowed-recipients ^[^n] --disable-version-check --smtp-disable-rdns --block-remote-css-and-fonts
        """
        address = f"http://127.0.0.1:{web}"
        # Its MP_ variables could make it relay.
        plain = {name: value for name, value in os.environ.items() if not name.startswith("MP_")}
        with running([installed, *options.split()], f"{address}/readyz", folder / "log.txt", cwd=folder, env=plain):
            yield Mailpit(address, smtp, folder / "authority.pem")
