# Each target sets up what it needs in .venv.
PYTHON ?= python3.11
BIN := .venv/bin
# A folder of BVH, for `make bench` and `make train`. With none, generated motion stands in.
MOCAP ?=

.PHONY: test lint bench

test: lint
	timeout 800 $(BIN)/pytest -q -rfEs

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# make bench ARGS="accuracy bake" runs only those.
bench: .venv/.bench .venv-mediapipe/.ready
	$(BIN)/python -m tools.benchmarks $(if $(MOCAP),--mocap "$(MOCAP)") $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[dev,train]"
	touch $@

.venv/.bench: .venv/.dev
	$(BIN)/pip install --quiet --editable ".[dev,train,bench]"
	touch $@

.venv-mediapipe/.ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet mediapipe==0.10.21
	touch $@

include $(wildcard make/*.mk)
