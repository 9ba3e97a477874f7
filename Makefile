PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PACKAGES := -p easthaven_env -p easthaven_agents -p easthaven_evaluation -p easthaven_training -p easthaven_app

.PHONY: compare test test-slow test-lowest test-windows lint types packages docs bounds benchmark

compare: $(VENV)/.base
	$(BIN)/easthaven compare

test: $(VENV)/.dev
	$(BIN)/pytest -q -n 2 --dist loadfile -m "not slow"

test-slow: $(VENV)/.dev
	$(BIN)/pytest -q -n 2 --dist loadfile -m slow

# Every dependency at the lowest version that pyproject.toml allows, in an environment of its own.
test-lowest:
	$(PYTHON) -m venv build/lowest
	grep -oE '"[a-z0-9_-]+(\[[a-z0-9]+\])?>=[0-9.]+' pyproject.toml | grep -v setuptools \
		| sed -E 's/^"//; s/\[.*\]//; s/>=/==/' > build/lowest/constraints.txt
	build/lowest/bin/pip install -q -c build/lowest/constraints.txt -e ".[dev]"
	build/lowest/bin/pytest -q -n 2 --dist loadfile

test-windows: $(VENV)/.base
	PIP=$(BIN)/pip tests/windows.sh

lint: $(VENV)/.dev types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

types: packages
	MYPYPATH=build/packages $(BIN)/mypy $(PACKAGES)
	MYPYPATH=build/packages $(BIN)/mypy benchmarks

docs: $(VENV)/.docs packages
	$(BIN)/python docs/build_site.py

# Tools that read source cannot follow the renamed folders of an editable install, so they get links.
packages:
	mkdir -p build/packages
	ln -sfn ../../agents build/packages/easthaven_agents
	ln -sfn ../../evaluation build/packages/easthaven_evaluation
	ln -sfn ../../training build/packages/easthaven_training
	ln -sfn ../../app build/packages/easthaven_app

bounds: $(VENV)/.dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -n 2 --dist loadfile -m "not slow" tests/env tests/agents

benchmark: $(VENV)/.dev
	$(BIN)/pip install -q -e ".[benchmark]"
	$(BIN)/python benchmarks/speed.py

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/.dev: $(VENV)/.base
	$(BIN)/pip install -q torch==2.13.0
	$(BIN)/pip install -q -e ".[dev]"
	touch $@

$(VENV)/.docs: $(VENV)/.base
	$(BIN)/pip install -q -e ".[docs]"
	touch $@
