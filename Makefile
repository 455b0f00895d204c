PYTHON ?= python3
VENV ?= .venv
PEERS ?= .venv-peers
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

TRIALS ?= 10
RECIPE ?= default
ACCELERATOR ?= cpu
TABLES := $(addprefix ppinn-,table1 table2 table3 table4 table5 table6 table7 ablations) \
	$(addprefix pcnn-,table1 table2 table3 table4 table5 table7 per-class) tables

.PHONY: help install demo test lint check-install bench bench-commands bench-accuracy $(TABLES)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "%-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)
	@echo "Tables take TRIALS, JOBS, SCHEDULER, RECIPE=paper, EPOCHS, ACCELERATOR=gpu, QUICK=1, ANJNEYA_ROY, IIT_MANDI and OUT."

install: $(INSTALLED) ## Build the environment

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install ## Find the planted damage in a simulated six-storey frame
	$(BIN)/lightning fit --config configs/ppinn_exp.yaml

test: install ## Run the tests
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --maxprocesses=4

lint: install ## Run ruff on all code and mypy on the source
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

check-install: ## Install a wheel into a new environment, and use it in an empty folder
	PYTHON=$(PYTHON) .ci/check-install $(FROM)

$(PEERS)/.installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --requirement $<
	touch $@

bench: install $(PEERS)/.installed ## Time ours beside the peers, in an environment of their own
	$(BIN)/python benchmarks/against_peers.py $(PEERS)/bin/python
	$(BIN)/python benchmarks/modal_speed.py $(PEERS)/bin/python

bench-commands: install ## Time every command at the usual size and at ten times it
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/spectral_speed.py
	$(BIN)/python benchmarks/reading_speed.py
	$(BIN)/python benchmarks/monitor_speed.py
	$(BIN)/python benchmarks/classifier_speed.py

bench-accuracy: install $(PEERS)/.installed ## Measure errors and coverage; hours on two cores
	$(BIN)/python benchmarks/ppinn_accuracy.py
	$(BIN)/python benchmarks/ppinn_coverage.py
	$(BIN)/python benchmarks/spectral_coverage.py
	$(BIN)/python benchmarks/modal_accuracy.py
	$(BIN)/python benchmarks/event_accuracy.py $(PEERS)/bin/python
	$(BIN)/python benchmarks/monitor_alarms.py
	$(BIN)/python benchmarks/classifier_accuracy.py stand-in --minirocket $(PEERS)/bin/python
	$(BIN)/python benchmarks/classifier_unknown.py

ppinn-table1: ## The damage cases
ppinn-table2: ## White noise: three cases by four noise levels, against response surfaces
ppinn-table3: ## The same under El Centro
ppinn-table4: ## The laboratory frame's masses
ppinn-table5: ## The Anjneya-Roy frame, against response surfaces
ppinn-table6: ## 3 to 30 storeys, against the UKF
ppinn-table7: ## 15 to 100 s, against the UKF
ppinn-ablations: ## One shared network; no scaling
pcnn-table1: ## Window counts
pcnn-table2: ## Grid search
pcnn-table3: ## The layers of 1DCNN and 2DCNN
pcnn-table4: ## The layers of IPM-PCNN
pcnn-table5: ## Accuracy of the six models and ours
pcnn-table7: ## Their precision, recall and F1
pcnn-per-class: ## The same by class
tables: ## All of the tables; many hours on two cores

# The shell expands the paths, so that any name stays one word.
export ANJNEYA_ROY IIT_MANDI SCHEDULER OUT
$(TABLES): install
	$(BIN)/shm reproduce $@ --trials $(TRIALS) --recipe $(RECIPE) $(if $(JOBS),--jobs $(JOBS)) \
		$(if $(EPOCHS),--epochs $(EPOCHS)) --accelerator $(ACCELERATOR) $(if $(filter-out 0,$(QUICK)),--quick) \
		$${SCHEDULER:+--scheduler "$$SCHEDULER"} $${OUT:+--out "$$OUT"} \
		$${ANJNEYA_ROY:+--anjneya-roy "$$ANJNEYA_ROY"} $${IIT_MANDI:+--iit-mandi "$$IIT_MANDI"}
