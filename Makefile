PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmark pango

demo: .venv/.installed pango
	$(BIN)/reportgen compare samples/breast_cancer/*.csv -o report.pdf -o report.html

test: .venv/.installed-test pango
	$(BIN)/python -m compileall -q reportgen  # where Python writes no bytecode, each process that a test starts would compile it
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadfile  # so that what a file's tests share is made once

lint: .venv/.installed-test .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	! $(BIN)/radon cc --min C --show-complexity reportgen | grep -E '\(([2-9][0-9]|[0-9]{3,})\)'

benchmark: .venv/.installed-test .venv/.installed-benchmark pango
	$(BIN)/python benchmarks/run.py

# Installs WeasyPrint's system libraries if they are missing, or prints the command that does.
pango: .venv/.installed
	@$(BIN)/python -m reportgen.pango

.venv/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("reportgen needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(PIP_OPTIONS) --editable .
	@touch $@

.venv/.installed-%: .venv/.installed
	$(BIN)/pip install --quiet $(PIP_OPTIONS) --editable '.[$*]'
	@touch $@
