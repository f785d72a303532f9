"""What reaches a log or a redirected file."""

import pytest
from commands import orders_in, process
from helpers import write


@pytest.mark.parametrize("name", ["::error::x", "a ##[error]x", "\u200b:\u200b:error::x", "###[group]x"])
def test_no_name_gives_the_runner_an_order(name):
    file = write(f"y_true,y_pred\n{name},{name}\nb,b\nb,{name}\n")
    for arguments in (
        ["compare", f"{name}={file}", "-o", "r.json", "--require", "accuracy>0.1"],
        ["inspect", f"{name}={file}"],
        ["comment", "r.json", "--dry-run"],
        ["render", name],
        ["compare", file, f"--\n{name}"],
    ):
        done = process(*arguments)
        assert name[-4:] in done.stdout + done.stderr and orders_in(f"{done.stdout}\n{done.stderr}") == []


def test_colons_inside_a_line_are_left_alone():
    assert "net::small" in process("inspect", "net::small=" + write("y_true,y_pred\n1,1\n0,0\n")).stdout


def test_redirected_output_is_utf8_whatever_the_code_page(saved):
    assert "❌ **Gate not passed" in process("comment", saved, "--dry-run", PYTHONIOENCODING="cp1252").stdout
