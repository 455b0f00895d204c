PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: help install demo test lint bench

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "%-10s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

install: $(INSTALLED) ## Build the environment

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install ## Find the planted damage in a simulated six-storey frame
	$(BIN)/lightning fit --config configs/ppinn_exp.yaml

test: install ## Run the tests
	$(BIN)/pytest

lint: install ## Run ruff on all code and mypy on the source
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: install ## Measure speed and accuracy on simulated records; hours on two idle cores
	$(BIN)/python benchmarks/ppinn_speed.py
	$(BIN)/python benchmarks/spectral_speed.py
	$(BIN)/python benchmarks/reading_speed.py
	$(BIN)/python benchmarks/classifier_speed.py
	$(BIN)/python benchmarks/ppinn_accuracy.py
	$(BIN)/python benchmarks/spectral_coverage.py
	$(BIN)/python benchmarks/classifier_accuracy.py stand-in
