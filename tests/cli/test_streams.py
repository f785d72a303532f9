"""What reaches a log or a redirected file."""

from commands import orders_in, process
from helpers import write
from views import GATE_NOT_PASSED

NAMES = ["::error::x", "a ##[error]x", "\u200b:\u200b:error::x", "###[group]x"]


def test_no_name_gives_the_runner_an_order():
    file = write("y_true,y_pred\nb,b\n" + "".join(f"{name},{name}\nb,{name}\n" for name in NAMES))
    models = [f"{name}={file}" for name in NAMES]
    for arguments in (
        ["compare", *models, "-o", "r.json", "--require", "accuracy>0.1"],
        ["inspect", *models],
        ["comment", "r.json", "--dry-run"],
        ["render", " ".join(NAMES)],
        ["compare", file, "\n".join(["--", *NAMES])],
    ):
        done = process(*arguments)
        log = f"{done.stdout}\n{done.stderr}"
        assert all(name[-4:] in log for name in NAMES) and orders_in(log) == []


def test_colons_inside_a_line_are_left_alone():
    assert "net::small" in process("inspect", "net::small=" + write("y_true,y_pred\n1,1\n0,0\n")).stdout


def test_redirected_output_is_utf8_whatever_the_code_page(saved):
    assert f"❌ **{GATE_NOT_PASSED}" in process("comment", saved, "--dry-run", PYTHONIOENCODING="cp1252").stdout
