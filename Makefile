PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

QUICK = tests/stats tests/tables tests/random tests/report tests/saving \
	$(addprefix tests/,$(addsuffix .py,$(QUICK_FILES)))
QUICK_FILES = check/test_statistical cli/test_run_and_replay cli/test_sample \
	compiler/test_language compiler/test_objects compiler/test_twins engines/test_protocols \
	engines/test_rules reduction/test_controls sampling/test_discrete simulation/test_faults \
	simulation/test_simulate slots/test_files solver/test_exact solver/test_merging tuning/test_spsa

.PHONY: demo quick test lint verify x86_64 bench

demo: $(VENV)/.installed
	$(BIN)/oddsmith run examples/craps.py --trials 1e8
	$(BIN)/oddsmith run examples/blackjack.py --trials 1e6 --ratio won/rounds

quick: $(VENV)/.installed-test
	$(BIN)/pytest -n auto $(QUICK)

test: $(VENV)/.installed-test
	$(BIN)/pytest -n auto -rs

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

verify: $(VENV)/.installed-test
	$(BIN)/python -m verification.coverage
	$(BIN)/python -m verification.scouting
	$(BIN)/python -m verification.scouting basic --interpreted
	$(BIN)/python -m verification.long_runs
	$(BIN)/python -m verification.reduction
	$(BIN)/python -m verification.checks
	$(BIN)/python -m verification.sprt
	$(BIN)/python -m verification.tuning
	$(BIN)/python -m verification.slots

x86_64: $(VENV)/.installed-test
	BIN=$(BIN) verification/x86_64.sh tests/compiler tests/random

bench: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks.simulation
	$(BIN)/python -m benchmarks.natural
	$(BIN)/python -m benchmarks.interpreting
	$(BIN)/python -m benchmarks.sampling
	$(BIN)/python -m benchmarks.exact
	$(BIN)/python -m benchmarks.reduction
	$(BIN)/python -m benchmarks.scouting
	$(BIN)/python -m benchmarks.sweeps
	$(BIN)/python -m benchmarks.matches
	$(BIN)/python -m benchmarks.slots
	$(BIN)/python -m benchmarks.modern_slots
	$(BIN)/python -m benchmarks.slot_tuning
	$(BIN)/python -m benchmarks.clusters
	$(BIN)/python -m benchmarks.start_up

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
