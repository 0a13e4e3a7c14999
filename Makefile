# Works with the Make 3.81 that macOS ships.
BIN := .venv/bin
READY := .venv/.ready
PYTHON ?= python3

# With neither a model nor a budget, a target runs its free practice plan.
ORDER = $(strip $(MODEL) $(BUDGET))
FLAGS = $(strip $(foreach spec,$(MODEL),--model '$(spec)') $(if $(BUDGET),--budget-usd '$(BUDGET)') \
	$(if $(SPLIT),--split '$(SPLIT)') $(ARGS))

.PHONY: help setup exam-a test lint lock

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-16s %s\n", $$1, $$2}' Makefile
	@echo 'Targets pass ARGS="..." on to their command.'

setup: $(READY) ## Install the kit into .venv from the hash-locked requirements

$(READY): pyproject.toml requirements/kit.txt
	@$(PYTHON) scripts/bootstrap.py
	@touch $@

exam-a: $(READY) ## Free practice; exam A with MODEL=SPEC or BUDGET=USD (SPLIT=dev for the dev sample)
	@$(BIN)/echo-exam run $(if $(ORDER),exam-a,practice) $(FLAGS)

test: $(READY) ## Run the tests
	$(BIN)/pytest -q -n auto $(ARGS)

lint: $(READY) ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

lock: $(READY) ## Write the hash-locked requirements again, after a change to pyproject.toml
	$(BIN)/python scripts/lock.py $(ARGS)
