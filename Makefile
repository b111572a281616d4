# Needs only make and Python 3.11 or later. To choose the interpreter: make PYTHON=python3.12
IS_RECENT := import sys; sys.exit(sys.version_info < (3, 11))
PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11 python; do \
	$$python -c '$(IS_RECENT)' 2>/dev/null && echo $$python && break; done)
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check
PACKAGES := -c requirements.lock -e '.[dev]'
INSTALLED := .venv/.installed

# The TypeScript client, and a server that the proxy's tests use, need Node 20 or later.
HAS_NODE := $(shell node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' \
	2>/dev/null && command -v npm)
NODE_MODULES := client-js/node_modules/.package-lock.json
TYPES := $(BIN)/python client-js/openapi.py | (cd client-js && npm run --silent types)

.PHONY: install demo test check-js lint format types bench chaos lock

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

$(NODE_MODULES): client-js/package.json client-js/package-lock.json
	cd client-js && npm ci --no-audit --no-fund

demo: install
	@$(BIN)/thence demo

test: install $(if $(HAS_NODE),$(if $(ARGS),$(NODE_MODULES),check-js))
	$(BIN)/python -m pytest --numprocesses 3 --dist loadfile $(ARGS)

# The client's own tests need a server, so pytest runs them.
check-js: install $(NODE_MODULES)
	cd client-js && npm run --silent check
	$(TYPES) | diff -u client-js/src/api.ts - || { echo "Run 'make types'." >&2; exit 1; }

# After changing a route or a model that the TypeScript client uses.
types: install $(NODE_MODULES)
	$(TYPES) > client-js/src/api.new && mv client-js/src/api.new client-js/src/api.ts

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
