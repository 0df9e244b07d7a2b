PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: run test lint

run: $(INSTALLED)
	@case "$$PHOTOS" in "~/"*) PHOTOS="$$HOME/$${PHOTOS#??}";; esac; \
	exec $(BIN)/themetag serve $${PHOTOS:+"$$PHOTOS"}

test: $(INSTALLED)
	$(BIN)/pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml
	@echo "Installing into .venv. The first time, this downloads PyTorch and takes some minutes."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
