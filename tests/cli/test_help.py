"""The help and the list of metrics."""

import re
import shlex

import pytest
from helpers import write

from reportgen import options
from reportgen.metrics.catalogue import metrics_for
from reportgen.options.commands import PURPOSES, all_options

OF_COMPARE = options.option_declarations(
    options.ReadingOptions,
    options.VerdictOptions,
    options.ExportOptions,
    options.ChartOptions,
    options.TagOptions,
    options.Presentation,
    options.SettingsOptions,
)


def sections(text, name):
    """The names that start the lines under each heading."""
    found = re.findall(r"^(\S.*)\n((?:  .*\n)+)", text, re.MULTILINE)
    return {heading: re.findall(rf"^  ({name})", body, re.MULTILINE) for heading, body in found}


def test_each_option_is_listed_once_under_a_purpose(run):
    listed = sections(run("compare --help").stdout, "-[a-z-]+")
    assert list(listed)[:2] == ["Arguments:", "Common options:"] and listed["Common options:"][:2] == ["-o", "--metric"]
    flags = [flag for own in listed.values() for flag in own]
    assert sorted(flags) == sorted(["-o", "--help", *map(options.flag_name, OF_COMPARE)])
    assert listed["Other options:"] == ["--tag", "--help"] and max(map(len, listed.values())) <= 12


def test_purposes_name_only_options_that_exist():
    named = {name for names in PURPOSES.values() for name in names.split()}
    assert named == {"output", *all_options(), *options.option_declarations(options.SettingsOptions)} - set(
        options.command_options("comment")
    )


def test_the_examples_run(run):
    write("y_true,y_pred\n1,1\n0,0\n1,0\n", "old.csv"), write("y_true,y_pred\n1,1\n0,0\n1,1\n", "new.csv")
    for command, number in {"compare": 2, "render": 2, "comment": 1, "email": 1}.items():
        before_options = run(f"{command} --help").stdout.partition("Arguments:")[0]
        examples = re.findall(r"^ {4}reportgen (.+)", before_options, re.MULTILINE)
        assert len(examples) == number
        assert [run("", *shlex.split(line.replace(".pdf", ".md"))).exit_code for line in examples] == [0] * number


def test_metrics_are_listed_by_task_and_once_in_each(run):
    text = run("metrics").stdout
    binary, multiclass, ordinal, multilabel = sections(text, r"\S+").values()
    assert sorted(key for key in binary if "@" not in key) == sorted(metrics_for("binary", 2, (1, 1)))
    for task, keys in {"multiclass": multiclass, "ordinal": multiclass + ordinal, "multilabel": multilabel}.items():
        assert sorted(keys) == sorted(metrics_for(task, 10))
    assert "recall@fpr:0.05" in binary and "concordance index" in " ".join(text.split())
    assert re.search(r"hamming_loss [^.]+\.\s+Lower\s+is\s+better", text)


@pytest.mark.parametrize("columns", [70, 100])
def test_metrics_fit_the_screen(run, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    assert columns - 10 < max(map(len, run("metrics").stdout.splitlines())) < columns
