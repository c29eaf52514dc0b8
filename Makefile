PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test test-install test-tools test-agents lint bench soak docs translations picture

demo: $(VENV)/.installed
	$(BIN)/takeover demo
	@echo "\nThese commands are on your PATH after: . $(CURDIR)/$(BIN)/activate"

test: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --dist worksteal

test-install:
	tests/install.sh $(PYTHON)

# Needs Node, Go, cargo, git-crypt and gh. It installs private copies of uv, pre-commit, Husky, commitlint, lint-staged,
# Jest, Vitest, Mocha, Prettier, mdformat, hatchling, MkDocs and GitHub's schema.
test-tools: $(VENV)/.tools
	$(BIN)/pytest -q -n auto --dist worksteal -o addopts= tests/real_tools

# Needs Node: it installs private copies of the four agent programs.
test-agents: $(VENV)/.dev
	$(BIN)/python tests/real_agents/run.py

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python docs/generate.py --check
	$(BIN)/python scripts/translations.py --check

# Needs Node: one row is measured beside backlog.md.
bench: $(VENV)/.installed
	$(BIN)/python benchmarks/speed.py

soak: $(VENV)/.installed
	$(BIN)/python benchmarks/soak.py

docs: $(VENV)/.installed
	$(BIN)/python docs/generate.py

translations: $(VENV)/.dev
	$(BIN)/python scripts/translations.py

picture: $(VENV)/.installed
	$(BIN)/python docs/generate.py --picture

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@

$(VENV)/.tools: $(VENV)/.dev
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[tools]'
	@touch $@
