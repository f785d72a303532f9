"""Runs the steps of action.yml as GitHub would. Scripts run in bash; the actions that it uses are imitated."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from forge import TOKEN
from helpers import ROOT, write

ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
# This Python, except that it makes a venv of itself and only notes what it is asked to install.
PYTHON = f"""#!/bin/sh
case "$3" in
  venv) mkdir -p "$4/bin" && cp "$0" "$4/bin/python" ;;
  pip) echo "$@" > "$RUNNER_TEMP/installed" ;;
  *) exec '{sys.executable}' "$@" ;;
esac
"""


class Job:
    """One run of the action. `earlier` is the job whose end started it."""

    def __init__(self, forge, workspace, event_name, event, inputs, earlier=None, can_upload=True):
        self.temp = Path(tempfile.mkdtemp(prefix="runner ", dir=".")).absolute()
        self.workspace, self.earlier, self.can_upload = workspace, earlier, can_upload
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
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_EVENT_PATH": str(write(json.dumps(event), self.temp / "event.json")),
            "GITHUB_STEP_SUMMARY": str(write("", self.temp / "summary.md")),
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": str(self.temp),
        }
        for step in ACTION["runs"]["steps"]:
            if self.is_due(step.get("if", "")):
                outputs, code = self.run_script(step) if "run" in step else self.use(step)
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

    def run_script(self, step):
        assert step["shell"] == "bash" and "${{" not in step["run"]
        output = write("", self.temp / "output")
        own = {name: self.filled(text) for name, text in step["env"].items()} | {"GITHUB_OUTPUT": str(output)}
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=self.workspace,
            env=self.environment | own,
            capture_output=True,
            encoding="utf-8",
        )
        self.log += done.stdout + done.stderr
        return dict(line.split("=", 1) for line in output.read_text(encoding="utf-8").splitlines()), done.returncode

    def use(self, step):
        imitation = getattr(self, re.fullmatch(r"actions/([a-z-]+)@v\d+", step["uses"])[1].replace("-", "_"))
        return imitation({name: self.filled(text) for name, text in step["with"].items()})

    def setup_python(self, _):
        python = write(PYTHON, self.temp / "python")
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
