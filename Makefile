PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

# All of this must work with GNU Make 3.81, which macOS has. A recipe is expanded before any of its lines runs.
is_usable = $(shell $(1) -c 'import sys; sys.version_info >= (3, 11) and print("yes")' 2>/dev/null)
TOO_OLD = `$(PYTHON)` is not Python 3.11 or later: try `$(strip make PYTHON=python3.12 $(MAKECMDGOALS))`, or `uv tool install .`
REQUIRE_PYTHON = $(if $(call is_usable,$(PYTHON)),,$(error $(TOO_OLD)))

.PHONY: demo test test-install test-tools test-agents lint bench soak docs translations picture

demo: $(VENV)/.installed
	$(BIN)/takeover demo
	@echo; echo "These commands are on your PATH after: . $(CURDIR)/$(BIN)/activate"

test: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --dist worksteal

test-install:
	$(REQUIRE_PYTHON)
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

# Without --clear, an environment that an older Python has made would keep that Python.
$(VENV)/.installed: pyproject.toml
	$(REQUIRE_PYTHON)
	$(PYTHON) -m venv $(if $(call is_usable,$(BIN)/python),,--clear) $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@

$(VENV)/.tools: $(VENV)/.dev
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[tools]'
	@touch $@
