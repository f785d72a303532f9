"""The keywords of the Python API, as editors, `help()` and the reference see them."""

import inspect
import pydoc
import typing

import pytest
from helpers import refusal, write

import reportgen
from reportgen.api import keywords
from reportgen.api.write_keywords import generated_files
from reportgen.options import command_options, flag_name

FUNCTIONS = {
    "compare": reportgen.compare,
    "combine": reportgen.combine,
    "trend": reportgen.trend,
    "inspect": reportgen.inspect,
    "render": reportgen.Report.save,
    "comment": reportgen.Report.comment,
    "email": reportgen.Report.email,
}


def test_the_generated_files_are_fresh():
    stale = [path.name for path, text in generated_files().items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "Run `python -m reportgen.api.write_keywords`."


@pytest.mark.parametrize("command", FUNCTIONS)
def test_every_option_is_in_the_signature_the_help_the_types_and_the_reference(command):
    function, options = FUNCTIONS[command], command_options(command)
    parameters = inspect.signature(function).parameters.values()
    assert [item.name for item in parameters if item.kind == item.KEYWORD_ONLY] == [*options, "config"]
    assert list(getattr(keywords, f"{command.title()}Keywords").__annotations__) == [*options, "config"]
    assert "return" in typing.get_type_hints(function)
    text = pydoc.render_doc(function)
    assert all(f"{name}: {declaration.help}" in text for name, declaration in options.items())
    section = [*generated_files().values()][1].partition(f"\n## {command}\n")[2].partition("\n## ")[0]
    assert all(f"`{flag_name(name)}`" in section for name in options)


def test_sources_may_be_given_by_keyword_and_a_slip_is_refused():
    path = write("y_true,y_pred\n1,1\n0,0\n1,0\n")
    assert reportgen.compare(sources=path, config=None).results.rows == 3
    with refusal("no option 'metrc'. Did you mean 'metric'"):
        reportgen.compare(path, metrc="f1")


@pytest.mark.parametrize(
    ("value", "names"),
    [("cat,dog", ["cat", "dog"]), ('"cat, wild", dog', ["cat, wild", "dog"]), ("a,b.txt", ["ant", "bee"])],
)
def test_class_names_are_a_list_unless_a_file_has_that_name(run, value, names):
    write("y_true,y_pred\n1,1\n0,0\n1,0\n"), write("ant\nbee\n", "a,b.txt")
    assert run("compare m.csv -o r.json --class-names", value).exit_code == 0
    assert sorted(reportgen.load("r.json").results.classes) == names
