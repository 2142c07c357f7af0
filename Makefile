# Each target sets up what it needs in .venv.
PYTHON ?= python3.11
BIN := .venv/bin
MOCAP ?= ../shared/mocap

.PHONY: test lint bench

test: lint
	timeout 800 $(BIN)/pytest -q

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# make bench ARGS="accuracy speed" runs only those.
bench: .venv/.bench
	$(BIN)/python -m tools.benchmarks --mocap "$(MOCAP)" $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[dev,train]"
	touch $@

.venv/.bench: .venv/.dev
	$(BIN)/pip install --quiet --editable ".[dev,train,bench]"
	touch $@

include $(wildcard make/*.mk)
