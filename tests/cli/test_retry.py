"""A refusal ends with the user's own command, completed."""

import json
from pathlib import Path

import pytest
from commands import shell, tries
from helpers import write

import reportgen
from reportgen.api import remedies
from reportgen.errors import InputError

GAP = "y_true,y_pred\n1,1\n0,0\n1,\n0,1\n"


def accuracy():
    return json.loads(Path("r.json").read_bytes())["models"][0]["metrics"]["accuracy"]["value"]


def test_each_fair_reading_gets_a_command_and_no_trial_writes(run):
    result = run("compare -o r.json --errors e.csv", write(GAP))
    assert result.exit_code == 2 and [path.name for path in Path().iterdir()] == ["m.csv"]
    assert result.stderr.endswith("\nTry: reportgen compare -o r.json --errors e.csv m.csv --missing wrong\n")
    for arguments, wanted in zip(tries(result.stderr), [2 / 3, 2 / 4], strict=True):
        assert run("", *arguments).exit_code == 0 and accuracy() == pytest.approx(wanted)


@pytest.mark.parametrize("given", ["--missing wrong", "--missing=wrong"])
def test_a_remedy_takes_the_place_of_the_users_value(run, given):
    result = run(f"inspect {given} --", write(GAP + ",1\n"))
    assert tries(result.stderr) == [["inspect", "--missing", "drop", "--", "m.csv"]]


def test_no_command_is_offered_that_would_be_refused(run):
    result = run("compare --baseline nobody", write(GAP))
    assert "no prediction" in result.stderr and "nobody" in result.stderr and "Try" not in result.stderr


def test_the_shell_takes_the_command_as_it_is_printed():
    write(GAP, "it's $(touch x) ##[a].csv")
    refused = shell("reportgen compare it*.csv -o r.json --title '`touch x`; *'")
    assert shell(refused.stderr.splitlines()[1].removeprefix("Try: ")).returncode == 0
    assert accuracy() == pytest.approx(2 / 3) and not Path("x").exists()
    assert json.loads(Path("r.json").read_text())["title"] == "`touch x`; *"


def test_a_command_with_control_characters_is_not_printed(run):
    result = run("compare --title", "\x1b]0;x\x07", write(GAP))
    assert "\x1b" not in result.stderr and result.stderr.endswith("\nTry your command with: --missing wrong\n")


def test_a_pipe_is_read_once_for_all_the_trials():
    write(GAP)
    refused = shell("cat m.csv | reportgen inspect /dev/stdin")
    assert tries(refused.stderr)[0] == ["inspect", "/dev/stdin", "--missing", "drop"]
    refused = shell("reportgen inspect m=<(gzip < m.csv)")
    assert "\nTry your command with: --missing drop\n" in refused.stderr


def test_python_gets_keywords():
    with pytest.raises(InputError, match=r"\nTry: missing='drop'\nTry: missing='wrong'$") as caught:
        reportgen.compare(path for path in [write(GAP)])
    assert reportgen.compare("m.csv", **caught.value.remedies[0]).results.rows == 3


def test_values_add_to_those_that_were_given():
    def command(_, options):
        if "b=2" not in options["where"]:
            raise InputError("Mixed.", [{"where": "b=2", "label_map": "x=y", "classes": ["p,q", "r"]}])

    with pytest.raises(InputError) as caught:
        remedies.with_remedies(command, [], {"where": {"a": [1, 3]}, "label_map": {"c,d": "e"}})
    wanted = {"where": ["a=1", "a=3", "b=2"], "label_map": ['"c,d=e"', "x=y"], "classes": '"p,q",r'}
    assert caught.value.remedies == (wanted,)


def test_a_less_likely_reading_is_never_offered_alone():
    def command(_, options):
        if not options.get("pool"):
            raise InputError("A dead end.") if options else InputError("Stacked.", [{"run": "a"}, {"pool": True}])

    with pytest.raises(InputError, match=r"^Stacked\. After that, A dead end\.$") as caught:
        remedies.with_remedies(command, [], {})
    assert not caught.value.remedies


def test_trials_are_bounded():
    calls = []

    def command(_, options):
        calls.append(options)
        raise InputError("Again.", [{"by": f"column {len(calls)}"}])

    with pytest.raises(InputError, match=r"^Again\.$") as caught:
        remedies.with_remedies(command, [], {})
    assert len(calls) == remedies.MAX_RETRIES + 1 and not caught.value.remedies
