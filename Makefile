PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
TOOLS := .venv/installed-dev

.PHONY: run test lint

run: $(INSTALLED)
	@case "$$PHOTOS" in "~/"*) PHOTOS="$$HOME/$${PHOTOS#??}";; esac; \
	exec $(BIN)/themetag serve $${PHOTOS:+"$$PHOTOS"}

test: $(TOOLS)
	$(BIN)/pytest

lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv. The first time, this takes a minute or two."
	$(BIN)/pip install --quiet --editable .
	touch $@

$(TOOLS): pyproject.toml | $(BIN)/pip
	@echo "Installing the test tools and every extra into .venv. With PyTorch, they take about 6 GB."
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ $(INSTALLED)
