PYTHON ?= python3
BIN := .venv/bin
PIP ?= $(BIN)/pip
WORKERS ?= 2
# A file's tests share fixtures, so they stay together. The slow files are collected first.
BY_FILE := --dist loadfile --no-loadscope-reorder
# Modules are compiled on first use. Without that cache every process starts several times slower.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install test test-postgres lint

demo: .venv/installed
	$(BIN)/panelwise demo

install: .venv/installed-dev

.venv/installed-dev: EXTRAS := [dev]
.venv/installed .venv/installed-dev: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Panelwise needs Python 3.11 or newer: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) install --quiet --no-compile --constraint requirements.lock --editable '.$(EXTRAS)'
	touch .venv/installed $@

test: install
	$(BIN)/pytest -n $(WORKERS) $(BY_FILE)

test-postgres: install
	PANELWISE_TEST_DATABASE=postgresql $(BIN)/pytest -n $(WORKERS) $(BY_FILE) tests/service

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
