"""The sample CI files, the constraints and the manual agree with the action."""

import tomllib

import pytest
from helpers import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from runner import ACTION, sample

ON = True  # as YAML reads that key


@pytest.mark.parametrize("name", ["github", "github-uncommitted"])
def test_a_github_sample_is_followed_by_the_one_for_forks(name):
    first = sample(name)
    assert sample("github-fork-comment")[ON]["workflow_run"]["workflows"] == [first["name"]]
    assert {"pull_request", "merge_group"} <= set(first[ON])


def test_the_sample_for_uncommitted_predictions_keeps_them_and_may_fetch_them():
    workflow = sample("github-uncommitted")
    assert {"push", "schedule", "workflow_dispatch"} <= set(workflow[ON]) and workflow["permissions"][
        "actions"
    ] == "read"


def test_every_push_gets_its_place_in_the_history():
    assert sample("github-history")["jobs"]["record"]["concurrency"]["queue"] == "max"


@pytest.mark.parametrize("name", ["gitlab", "gitlab-uncommitted"])
def test_a_gitlab_sample_does_what_the_action_does(name):
    pipeline = sample(name)
    job = pipeline["model-report"]
    assert job["variables"]["OPTIONS"] == ACTION["inputs"]["gate"]["default"] and job["stage"] == "test"
    assert pipeline["workflow"]["rules"][0] == job["rules"][0]
    assert any("--constraint /tmp/reportgen/reportgen/delivery/ci/constraints.txt" in line for line in job["script"])


def test_the_manual_names_every_input_and_output():
    manual = (ROOT / "docs/pull-requests.md").read_text(encoding="utf-8")
    assert [name for name in [*ACTION["inputs"], *ACTION["outputs"]] if f"`{name}`" not in manual] == []


def test_the_constraints_pin_every_dependency_within_its_bounds():
    lines = (ROOT / "reportgen/delivery/ci/constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    bounds = {canonicalize_name(own.name): own.specifier for own in map(Requirement, listed)}
    assert [name for name, bound in bounds.items() if name not in pins or pins[name] not in bound] == []
    assert not bounds["httpx"].contains("1.0.dev6", prereleases=True)  # it has no Proxy
