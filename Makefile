# Works with the Make 3.81 that macOS ships.
BIN := .venv/bin
PYTHON ?= python3
RUNTIME ?= auto
KIT := .venv/.ready
RAY := .venv/.ready-ray
READY := $(if $(filter ray --runtime=ray,$(RUNTIME) $(ARGS)),$(RAY),$(KIT))

# With neither a model nor a budget, a target runs its free practice plan, or else a dry run.
ORDER = $(strip $(MODEL) $(BUDGET))
FLAGS = $(strip --runtime '$(RUNTIME)' $(foreach spec,$(MODEL),--model '$(spec)') $(if $(BUDGET),--budget-usd '$(BUDGET)') \
	$(if $(SPLIT),--split '$(SPLIT)') $(if $(JUDGE),--judge '$(JUDGE)') $(ARGS))

.PHONY: help setup exam-a mmlu hle frontierscience arc-agi-2 arc-agi-3 swebench-pilot memx images up logs down publish test test-faults test-guard test-containers test-install test-ray test-tutorial bench lint docs reference lock lock-programs

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-16s %s\n", $$1, $$2}' Makefile
	@echo 'Targets pass ARGS="..." on to their command.'

setup: $(READY) ## Install the kit into .venv from the hash-locked requirements

$(KIT): pyproject.toml requirements/kit.txt
	@$(PYTHON) scripts/bootstrap.py
	@touch $@

$(RAY): $(KIT) requirements/ray.txt
	@$(PYTHON) scripts/bootstrap.py ray
	@touch $@

exam-a: $(READY) ## Free practice; exam A with MODEL=SPEC or BUDGET=USD (SPLIT=dev for the dev sample)
	@$(BIN)/echo-exam run $(if $(ORDER),exam-a,practice) $(FLAGS)

mmlu: $(READY) ## MMLU with MODEL=SPEC or BUDGET=USD; with neither, its cost
	@$(BIN)/echo-exam run mmlu $(FLAGS) $(if $(ORDER),,--dry-run)

hle: $(READY) ## Humanity's Last Exam, likewise (gated: set HF_TOKEN; JUDGE=SPEC adds free-form items)
	@$(BIN)/echo-exam run hle $(FLAGS) $(if $(ORDER),,--dry-run)

frontierscience: $(READY) ## FrontierScience, likewise (JUDGE=SPEC adds formulas and the research track)
	@$(BIN)/echo-exam run frontierscience $(FLAGS) $(if $(ORDER),,--dry-run)

arc-agi-2: $(READY) ## Free practice; ARC-AGI-2 with MODEL=SPEC or BUDGET=USD (PLAN=arc-agi-2-reduced for 60 tasks)
	@$(BIN)/echo-exam run '$(or $(PLAN),$(if $(ORDER),arc-agi-2,arc-agi-2-practice))' $(FLAGS)

arc-agi-3: $(READY) ## ARC-AGI-3 on three bundled games, free; GAMES=DIR, MODEL=SPEC and BUDGET=USD extend it
	@$(BIN)/echo-exam run '$(or $(PLAN),arc-agi-3)' $(if $(GAMES),--games '$(GAMES)') $(FLAGS)

swebench-pilot: $(READY) ## Free practice; the SWE-bench pilot with MODEL=SPEC or BUDGET=USD
	@$(BIN)/echo-exam run $(if $(ORDER),swebench-pilot,swebench-practice) $(FLAGS)

memx: SPLIT ?= dev
memx: $(READY) ## MEMORIA-X's development table; SPLIT=exam sits the exam, PLAN=memx-2 another plan
	@$(BIN)/echo-exam run '$(or $(PLAN),memx)' $(FLAGS)

images: $(READY) ## Build the services' images
	@$(BIN)/echo-exam images $(ARGS)

up: $(READY) ## Start SERVICE (default: exam A's) in Compose, with ports on loopback (PORT=N for another)
	@$(BIN)/echo-exam up $(SERVICE) $(if $(PORT),--port '$(PORT)') $(ARGS)

logs: $(READY) ## Print the logs of what `make up` started
	@$(BIN)/echo-exam logs $(SERVICE) $(ARGS)

down: $(READY) ## Remove what `make up` started
	@$(BIN)/echo-exam down $(ARGS)

publish: $(READY) ## Audit RUN, push its images to REGISTRY (or save them), and write a zip
	$(if $(RUN),,$(error Name the run: make publish RUN=runs/NAME))
	@$(BIN)/echo-exam publish '$(RUN)' $(if $(REGISTRY),--registry '$(REGISTRY)') $(ARGS)

test: $(READY) ## Run the tests (THOROUGH=1 adds the longest)
	$(BIN)/pytest -q -m 'not containers and not install$(if $(THOROUGH),, and not thorough)' -n auto --ignore tests/system/faults --ignore tests/system/guard --ignore tests/system/tutorial $(ARGS)

test-faults: $(READY) ## Try caps, kills, full disks and dying services on real runs
	$(BIN)/pytest -q -m 'not containers$(if $(THOROUGH),, and not thorough)' -n auto tests/system/faults $(ARGS)

test-guard: $(READY) ## Try the code guard and its hooks on real Python, Node and Rust repositories
	$(BIN)/pytest -q -n auto tests/system/guard $(ARGS)

test-containers: $(READY) ## Run the tests that need Docker (THOROUGH=1 adds the longest)
	ECHO_BASE=debian $(BIN)/echo-exam images
	$(BIN)/pytest -q -m 'containers$(if $(THOROUGH),, and not thorough)' -n 2 --dist loadfile $(ARGS)

test-install: $(READY) ## Try the wheel in a clean environment, on the oldest supported Python
	$(BIN)/pytest -q -m 'install$(if $(THOROUGH),, and not thorough)' $(ARGS)

test-ray: $(RAY) ## Try `--runtime ray` on loopback, and on a head and two workers in Docker
	$(BIN)/pytest -q -m containers tests/system/cluster $(ARGS)

test-tutorial: $(READY) ## Run the tutorial's commands, on the real local model
	$(BIN)/pytest -q -m tutorial tests/system/tutorial $(ARGS)

bench: $(READY) ## Time the kit beside Inspect AI and lm-evaluation-harness
	$(BIN)/python -m benchmarks.speed $(ARGS)

lint: $(READY) ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: $(READY) ## Build the manual into site/, and fail on a dead link (SERVE=1 serves it on loopback)
	$(BIN)/mkdocs $(if $(SERVE),serve,build) --strict $(ARGS)

reference: $(READY) ## Write the generated parts of docs/reference again
	$(BIN)/python scripts/reference.py

lock: $(READY) ## Write the hash-locked requirements again, after a change to pyproject.toml
	$(BIN)/python scripts/lock.py $(ARGS)

lock-programs: $(READY) ## Pin llama.cpp and the other conda-forge programs again (ARGS: platforms)
	$(BIN)/python scripts/lock_programs.py $(or $(ARGS),linux-64)
