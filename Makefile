# Needs only make and Python 3.11 or later. To choose the interpreter: make PYTHON=python3.12
IS_RECENT := import sys; sys.exit(sys.version_info < (3, 11))
PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11 python; do \
	$$python -c '$(IS_RECENT)' 2>/dev/null && echo $$python && break; done)
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check
PACKAGES := -c requirements.lock -e '.[dev]'
INSTALLED := .venv/.installed

.PHONY: install demo test lint format bench chaos lock

install: $(INSTALLED)

$(BIN)/python:
	@test -n "$(PYTHON)" || { echo "Thence needs Python 3.11 or later on PATH." >&2; exit 1; }
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

# uv is much faster. It does not read pip's settings, so pip does the work where they name a mirror.
$(INSTALLED): pyproject.toml requirements.lock | $(BIN)/python
	@$(PIP) install --quiet -c requirements.lock uv
	@! $(PIP) config list | grep -q '[.]index-url=' \
		&& $(BIN)/uv pip install --python $(BIN)/python --compile-bytecode $(PACKAGES) \
		|| $(PIP) install $(PACKAGES)
	@$(BIN)/python -m compileall -q schemas pipeline workers thence
	@touch $@

demo: install
	@$(BIN)/thence demo

test: install
	$(BIN)/python -m pytest --numprocesses 3 --dist loadfile $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

format: install
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

bench: install
	$(BIN)/python -m benchmarks $(DATA) $(ARGS)

chaos: install
	$(BIN)/python -m benchmarks.chaos $(ARGS)

# After changing dependencies. Pins that still fit are kept; ARGS=--upgrade moves them all.
lock:
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command 'make lock' --output-file requirements.lock $(ARGS)
