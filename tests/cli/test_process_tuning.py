"""The settings that the command makes in its own process."""

import os
import shutil
import subprocess
import sys

import pytest

from reportgen import pango
from reportgen.cli.tuning import compilers_hidden


def test_the_entry_point_loads_neither_numpy_nor_arrow_before_it_can_tune_them():
    program = "import sys, reportgen.cli; print(sorted({'numpy', 'pyarrow'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


@pytest.mark.parametrize("loads", [True, False])
def test_programs_are_hidden_only_while_pango_loads_without_a_search(monkeypatch, loads):
    monkeypatch.setattr(pango, "loads_by_linux_name", lambda: loads)
    folder, program = os.path.split(sys.executable)
    monkeypatch.setenv("PATH", folder)
    with compilers_hidden():
        assert (shutil.which(program) is None) == loads
    assert os.environ["PATH"] == folder
