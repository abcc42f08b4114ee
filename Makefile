PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: bench demo test lint soak

demo: $(INSTALLED)
	$(BIN)/promstage demo

test: $(INSTALLED)
	$(BIN)/pytest -n 3

# Ten minutes of churn and faults, then the property tests at length.
soak: $(INSTALLED)
	$(BIN)/pytest -m soak --capture=tee-sys tests/faults
	PROMSTAGE_SOAK=1 $(BIN)/pytest -n 2 -m '' tests/monitoring

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# PEER is the command of another operator to measure beside this one. PEER_CRDS is a file of CRDs that it needs.
bench: $(INSTALLED)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	$(BIN)/python -m benchmarks.scale $(if $(PEER),--peer '$(PEER)') $(if $(PEER_CRDS),--peer-crds '$(PEER_CRDS)')
	$(BIN)/python -m benchmarks.service_monitors
	$(BIN)/python -m benchmarks.large
	$(BIN)/python -m benchmarks.behaviour
	$(BIN)/python -m benchmarks.targets
	$(BIN)/python -m benchmarks.fleet
	$(BIN)/python -m benchmarks.node

$(INSTALLED): pyproject.toml constraints.txt $(wildcard examples/*.yaml examples/*/*.yaml)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

include e2e/e2e.mk
