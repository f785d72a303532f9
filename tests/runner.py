"""Runs the steps of action.yml, and a GitLab job, as their runners would. The actions that it uses are imitated.

Scripts run in bash. Unless a test asks for real processes, the reportgen commands in them are only noted there, and
then run in this process, which spares two seconds of imports for each job.
"""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import commands
import yaml
from forge import TOKEN
from helpers import ROOT, SAMPLES, write

from reportgen.delivery.ci import comparing, preparing
from reportgen.delivery.ci.comparing import CommandResult

ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
NOTE = """{ printf '%s\\0' "$@"; printf '\\1'; } >> "$NOTED" """
# This Python, except that it makes a venv of itself and only notes what it is asked to install. Like setup-python's
# in a container, it does not start unless it is told where its library is.
PYTHON = f"""#!/bin/sh
[ -f "${{LD_LIBRARY_PATH%%:*}}/libpython" ] || {{ echo "libpython is not found"; exit 127; }}
case "$3" in
  venv) mkdir -p "$4/bin" && cp "$0" "$4/bin/python" ;;
  pip) printf '%s\\n' "$@" > "$RUNNER_TEMP/installed" ;;
  *) [ -n "$NOTED" ] || exec '{sys.executable}' "$@"; shift 3; {NOTE} ;;
esac
"""


def sample(name):
    return yaml.safe_load((SAMPLES / f"ci/{name}.yml").read_text(encoding="utf-8"))


def invoke(*arguments, deadline=None):
    result = commands.invoke(*arguments)
    return CommandResult(result.exit_code, result.stdout, result.stderr)


def run_script(script, folder, environment, has_processes):
    """Returns the exit code and the log."""
    noted = Path(write("", Path("noted").absolute()))
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    environment = environment | {"NOTED": "" if has_processes else str(noted)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
    code, log = done.returncode, done.stdout + done.stderr
    with (
        contextlib.chdir(folder),
        mock.patch.dict(os.environ, environment),
        mock.patch.object(comparing, "run_reportgen", invoke),
        mock.patch.object(preparing, "run_reportgen", invoke),
    ):
        for line in noted.read_text(encoding="utf-8").split("\0\1")[:-1]:
            if code == 0:
                finished = invoke(*line.split("\0"))
                code, log = finished.exit_code, log + finished.output + finished.messages
    return code, log


def gitlab_job(forge, name, **variables):
    """Runs a sample's reportgen commands in `checkout`. Returns the exit code, the log and the artifacts."""
    job = sample(name)["model-report"]
    script = [line for line in job["script"] if line.startswith("reportgen")]
    environment = {
        "GITLAB_CI": "true",
        "GITLAB_TOKEN": TOKEN,
        "CI_API_V4_URL": forge.address,
        "CI_PROJECT_ID": "7",
        "CI_DEFAULT_BRANCH": "main",
        "CI_JOB_NAME": "model-report",
    }
    environment = os.environ | job["variables"] | environment | variables
    code, log = run_script("\n".join([f"reportgen() {{ {NOTE}; }}", *script]), "checkout", environment, False)
    return code, log, Path("checkout", *job["artifacts"]["paths"])


class Job:
    """One run of the action. `earlier` is the job whose end started it, and `variables` are the runner's."""

    def __init__(
        self,
        forge,
        workspace,
        event_name,
        event,
        inputs,
        earlier=None,
        can_upload=True,
        has_processes=False,
        **variables,
    ):
        self.temp = Path(tempfile.mkdtemp(prefix="runner ", dir=".")).absolute()
        self.workspace, self.earlier, self.can_upload, self.has_processes = (
            workspace,
            earlier,
            can_upload,
            has_processes,
        )
        self.artifacts, self.log, self.exit_code = {}, "", 0
        self.context = {
            "github": {"event_name": event_name, "event": event, "token": TOKEN},
            "runner": {"temp": str(self.temp)},
            "steps": {},
        }
        assert inputs.keys() <= ACTION["inputs"].keys()
        defaults = {name: self.filled(own.get("default", "")) for name, own in ACTION["inputs"].items()}
        self.context["inputs"] = defaults | inputs
        self.environment = os.environ | {
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_API_URL": forge.address,
            "GITHUB_SERVER_URL": forge.address,
            "GITHUB_REPOSITORY": "o/r",
            "GITHUB_WORKSPACE": str(Path(workspace).absolute()),
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_EVENT_PATH": str(write(json.dumps(event), self.temp / "event.json")),
            "GITHUB_STEP_SUMMARY": str(write("", self.temp / "summary.md")),
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": str(self.temp),
        }
        self.environment |= variables
        for step in ACTION["runs"]["steps"]:
            if self.is_due(step.get("if", "")):
                outputs, code = self.run_step(step) if "run" in step else self.use(step)
                self.context["steps"][step.get("id")] = {"outputs": outputs}
                self.exit_code = self.exit_code or (0 if step.get("continue-on-error") else code)
        self.outputs = {name: self.filled(own["value"]) for name, own in ACTION["outputs"].items()}
        self.summary = (self.temp / "summary.md").read_text(encoding="utf-8")

    def value(self, path):
        found = self.context
        for name in path.split("."):
            found = found.get(name, {})
        return "" if found == {} else str(found)

    def filled(self, text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: self.value(match[1]), str(text))

    def is_due(self, condition):
        terms = [term for term in condition.strip("${} ").split(" && ") if term]
        comparisons = [re.fullmatch(r"(\S+) ([=!])= '(.*)'", term).groups() for term in terms if term != "!cancelled()"]
        holds = all((self.value(path) == text) == (sign == "=") for path, sign, text in comparisons)
        return holds and ("!cancelled()" in terms or self.exit_code == 0)

    def run_step(self, step):
        assert step["shell"] == "bash" and "${{" not in step["run"]
        output = write("", self.temp / "output")
        own = {name: self.filled(text) for name, text in step["env"].items()} | {"GITHUB_OUTPUT": str(output)}
        code, log = run_script(step["run"], self.workspace, self.environment | own, self.has_processes)
        self.log += log
        return dict(line.split("=", 1) for line in output.read_text(encoding="utf-8").splitlines()), code

    def use(self, step):
        imitation = getattr(self, re.fullmatch(r"actions/([a-z-]+)@v\d+", step["uses"])[1].replace("-", "_"))
        return imitation({name: self.filled(text) for name, text in step["with"].items()})

    def setup_python(self, _):
        python = write(PYTHON, self.temp / "tools/bin/python")
        write("", self.temp / "tools/lib/libpython")
        python.chmod(0o755)
        return {"python-path": str(python)}, 0

    def upload_artifact(self, given):
        if not self.can_upload:
            return {}, 1
        path = Path(given["path"])
        assert path.exists() and (given.get("archive") != "False" or given["name"] == path.name)
        self.artifacts[given["name"]] = path
        return {"artifact-url": f"https://example.org/artifacts/{self.temp.name[-8:]}"}, 0

    def download_artifact(self, given):
        assert given["run-id"] and given["github-token"] and given["merge-multiple"] == "True"
        if found := self.earlier.artifacts.get(given["pattern"]):
            shutil.copytree(found, given["path"])
        return {}, 0
