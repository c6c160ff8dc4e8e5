PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e

.PHONY: run test lint

run: $(VENV)/has-app
	@$(BIN)/ax $(ARGS)

test: $(VENV)/has-test
	$(BIN)/pytest -q -rs -n auto $(ARGS)

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-app: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

$(VENV)/has-test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[test,team,quality]'
	@touch $@

$(VENV)/has-lint: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[lint,team,quality,embeddings]'
	@touch $@
