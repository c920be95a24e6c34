# Each target makes its own environment in .venv, with only what it needs.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
BIOME = npx --yes @biomejs/biome@2.6.12

.PHONY: demo test lint-js format-js bench

demo: $(VENV)/.play
	$(BIN)/surprise-live demo $(ARGS)

test: $(VENV)/.dev lint-js
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile $(ARGS)

# Like a test, it is skipped for want of a program, except where nothing may skip.
lint-js:
ifeq ($(shell command -v npx)$(SURPRISE_NO_SKIPS),)
	@echo "skipped the JavaScript linter: Node.js is not installed"
else
	$(BIOME) ci --error-on-warnings
endif

format-js:
	$(BIOME) check --write

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks.latency $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.play: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
