PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: install demo test test-servers lint

install: .venv/installed

demo: install
	$(BIN)/solar-pipeline demo

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist worksteal

# Real servers, the daemon, a browser and the long replays. `.ci/run` shows which programs they need.
test-servers: .venv/installed-dev
	$(BIN)/pytest -m servers -n 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv; this takes a few minutes the first time."
	$(INSTALL) .
	$(BIN)/python -m compileall -q solar_pipeline
	@touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) '.[dev,grids,lstm,fleet]'
	@touch $@
