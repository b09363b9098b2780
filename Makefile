PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile \
	-c requirements.lock

# Only the modules that are used get compiled, each once.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-tools lint bench

run: .venv/installed
	$(BIN)/olslab run

test: .venv/installed-dev
	$(BIN)/pytest -n auto

# These need R, pandoc, typst, two browsers, axe-core and a package index; .ci/run shows how to get them.
test-tools: .venv/installed-dev
	$(BIN)/pytest -n auto -m tools

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow/rules

# Some groups of rows: make bench ONLY='lm lessons'
bench: .venv/installed-dev
	@$(BIN)/python -m tests.benchmarks $(ONLY)

.venv/installed: pyproject.toml requirements.lock
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable '.[dev]'
	touch $@
