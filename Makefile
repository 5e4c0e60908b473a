PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: lab test lint refresh

lab: $(VENV)/installed  ## Open JupyterLab on the lessons.
	$(BIN)/jupyter lab --ServerApp.root_dir=. notebooks/index.ipynb $(ARGS)

test: $(VENV)/installed-dev $(VENV)/browser  ## Run the tests and every lesson.
	$(BIN)/python -m pytest --nbval -n auto --maxprocesses 4 --dist loadscope tests notebooks $(ARGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

refresh: $(VENV)/installed  ## Run the lessons and save their outputs.
	$(BIN)/python notebooks/tools/refresh.py $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/installed

# The browser tests use the system's Chromium, or else Playwright's own.
$(VENV)/browser: | $(VENV)/installed-dev
	bash .ci/system-packages || command -v chromium || $(BIN)/playwright install chromium
	touch $@
