"""The settings file, through the command and through Python."""

from pathlib import Path

import pytest
from commands import tries
from helpers import refusal, write

import reportgen
from reportgen.options.settings_file import keys_of, parse_settings

PREDICTIONS = "id,y_true,y_pred,site\n" + "".join(f"{n},{n % 2},{n % 2 * (n > 8)},{'ab'[n > 19]}\n" for n in range(40))
COMPARE = "compare old.csv new.csv -o r.json"


@pytest.fixture(autouse=True)
def predictions(clean_surroundings):
    write(PREDICTIONS, "old.csv"), write(PREDICTIONS, "new.csv")


def settings(text, name="reportgen.toml"):
    return write(text, name)


def results():
    return reportgen.load("r.json").results


def test_the_file_gives_what_the_flags_give(run):
    flags = "--baseline old --max-drop f1=0.2 --where site=a --fact new:ms=12 --about 'new=Small, quick' --full"
    run(f"{COMPARE} {flags}")
    expected = results()
    settings(
        '\ufeffbaseline = "old"\nmax-drop = { f1 = 0.2 }\nwhere = ["site=a"]\nfull = true\nto = "a@example.org"\n'
        '[models.new]\nabout = "Small, quick"\nfacts = { ms = 12 }\n'
    )
    assert "Settings from reportgen.toml: baseline, max_drop, where, full, about, fact." in run(COMPARE).stderr
    assert results().rows == 20 and results().full
    assert (results().models, results().gate) == (expected.models, expected.gate)


@pytest.mark.parametrize(
    ("flags", "code", "metric"),
    [
        ("", 1, "f1"),
        ("--metric recall --require 'recall>=0.5'", 0, "recall"),
        ("--unset require", 0, "f1"),
        ("--config other.toml", 0, "mcc"),
        ("--no-config --metric precision", 0, "precision"),
    ],
)
def test_the_command_line_comes_first(run, flags, code, metric):
    settings('metric = "f1"\nrequire = "recall>=0.99"'), settings('metric = "mcc"', "other.toml")
    assert (run(f"{COMPARE} {flags}").exit_code, results().verdict.metric) == (code, metric)


def test_python_reads_only_a_file_that_it_is_given():
    settings('where = "site=a"\noutput = "r.json"\ntitle = "Ours"')
    assert reportgen.compare("old.csv").results.rows == 40
    assert reportgen.compare("old.csv", config="reportgen.toml", where=None).results.rows == 40
    report = reportgen.compare("old.csv", config="reportgen.toml")
    assert (report.results.rows, report.results.title, Path("r.json").exists()) == (20, "Ours", False)
    with refusal("other.toml sets `metric`"):
        reportgen.compare("old.csv", config=settings('metric = "f11x"', "other.toml"))


def test_paths_are_relative_to_the_file(run):
    (
        write("cat\ndog\n", "team/names.txt"),
        write("id,y_true\n" + "".join(f"{n},{n % 2}\n" for n in range(40)), "team/t.csv"),
    )
    settings('class_names = "names.txt"\ntruth = "t.csv"\nerrors = "e.csv"\noutput = "r.json"', "team/s.toml")
    assert run("compare old.csv --config team/s.toml").exit_code == 0
    assert sorted(reportgen.load("team/r.json").results.classes) == ["cat", "dog"] and Path("team/e.csv").exists()
    settings('tune_on = ["old=v.csv"]\ntune_for = "f1"', "team/s.toml")
    assert str(Path("team/v.csv")) in run("compare old.csv --config team/s.toml").stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('metrc = "f1"', "no setting 'metrc'. Did you mean 'metric'?"),
        ('[trned]\nover = "date"', "Did you mean 'trend'?"),
        ('[combine]\nbaseline = "old"', "'baseline' in [combine]. Move it to the top"),
        ('config = "other.toml"', "no setting 'config'"),
        ('fail_if_worse = "yes"', "takes true or false"),
        ("metric = 1", "takes text in quotes, not 1"),
        ("require = [0.9]", "a list of texts"),
        ('group = ["a", "b"]', "'group' takes text"),
        ("truth = 3", "takes a path"),
        ("by = 2026-01-01", "'by' takes"),
        ("no-id = true\nno_id = true", "set twice"),
        ("[models.old]\nfact = { ms = 1 }", "Did you mean 'facts'?"),
        ('[models.old]\nmetric = "f1"', "Move it to the top"),
        ('[models.old.facts]\nms = "12"', "takes a number"),
        ('models = ["old"]', "should be a table"),
        ("metric = f1", "not valid TOML"),
        ('title = "é"'.encode("cp1252"), "not in UTF-8"),
        ('missing = "skip"', "reportgen.toml sets `missing`"),
        ('baseline = "live"\nmetric = "f1"', "reportgen.toml sets `baseline`."),
    ],
)
def test_a_bad_file_is_refused_by_name(run, text, words):
    settings(text)
    result = run(COMPARE)
    error = result.stderr.partition("Error: ")[2]
    assert result.exit_code == 2 and words in error and "reportgen.toml" in error


def test_every_key_takes_a_plain_value_and_refuses_a_date():
    for key, declaration in keys_of(None).items():
        plain = '"x"' if declaration.metavar else "true"
        assert key in parse_settings(f"{key} = {plain}".encode(), Path("s.toml")).shared
        with refusal(f"'{key}' takes"):
            file = parse_settings(f"{key} = 2026-01-01".encode(), Path("s.toml"))
            file.with_paths_located(key, file.shared[key])


def test_a_try_line_keeps_what_the_file_gave(run):
    write("y_true,y_pred,site,split\n" + "1,1,a,test\n0,0,a,test\n1,0,b,test\n1,1,a,train\n0,0,a,train\n" * 10)
    settings('where = { site = "a" }')
    assert run("", *tries(run("compare m.csv -o r.json").stderr)[0]).exit_code == 0
    assert results().rows == 20


def test_each_command_takes_its_keys(run):
    settings('baseline = "old"\nid = "id"\noutput = "r.json"\ntitle = "All"\n[trend]\ntitle = "Trend"')
    assert run("compare old.csv new.csv").exit_code == 0 and results().title == "All"
    assert "reportgen.toml: id." in run("inspect old.csv").stderr
    for sources in ("v1=old.csv v2=new.csv", "a=r.json b=s.json"):
        run("compare old.csv new.csv --where site=a -o s.json")
        assert run(f"trend {sources} -o t.json").exit_code == 0
        assert reportgen.load("t.json").results.title == "Trend"


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ('templates = "."', "render report.json -o r.md"),
        ('charts = "../slides"', "render report.json"),
        ('api_url = "https://example.org"', "comment report.json --dry-run"),
        ('bcc = "x@example.org"', "email report.json --to a@example.org --no-pdf --save d.eml"),
    ],
)
def test_only_a_named_file_may_run_code_or_redirect(run, saved, text, command):
    settings(text)
    result = run(command)
    assert result.exit_code == 2 and tries(result.stderr)[0][-2:] == ["--config", "reportgen.toml"]


def test_a_named_file_may_give_templates(run, saved):
    settings('templates = "ours"'), write("Ours", "ours/report.md")
    assert run("render report.json -o r.md --config reportgen.toml").exit_code == 0
    assert Path("r.md").read_text().strip() == "Ours"


@pytest.mark.parametrize(
    ("variables", "is_read"),
    [
        ({"GITHUB_EVENT_NAME": "pull_request"}, True),
        ({"GITHUB_EVENT_NAME": "workflow_run"}, False),
        ({"GITHUB_EVENT_NAME": "pull_request_target"}, False),
        ({"GITHUB_EVENT_NAME": "issue_comment"}, False),
        ({"CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "8", "CI_PROJECT_ID": "8"}, True),
        ({"CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "8", "CI_PROJECT_ID": "7"}, False),
    ],
)
def test_a_trusted_run_does_not_read_what_may_be_a_forks_file(run, monkeypatch, variables, is_read):
    settings("not TOML")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    result = run("inspect old.csv")
    assert (result.exit_code, "is not read" in result.stderr) == ((2, False) if is_read else (0, True))


def test_a_trusted_run_does_not_pass_a_gate_by_dropping_the_files_rules(run, monkeypatch):
    settings('require = ["accuracy>1"]')
    monkeypatch.setenv("GITHUB_EVENT_NAME", "repository_dispatch")
    refused = run(COMPARE)
    assert refused.exit_code == 2 and "--no-config" in refused.stderr
    assert run(f"{COMPARE} --no-config").exit_code == 0


def test_the_file_may_describe_models_that_are_not_in_this_run(run):
    settings(
        "".join(f'[models.{name}]\nabout = "A tree"\nfacts = {{ ms = 2 }}\n' for name in ("new", "old2", "forest"))
    )
    said = run(COMPARE).stderr
    assert "Did you mean 'old'?" in said and "forest" not in said
    assert {model.name: model.about for model in results().models if model.about} == {"new": "A tree"}
    with refusal("Did you mean 'old'"):
        reportgen.compare(["old.csv", "new.csv"], config="reportgen.toml", fact=None, about={"old2": "A tree"})
