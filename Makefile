PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test

# Every package comes at the version in constraints.txt.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev,neural,dp,imaging,cluster,ui,hub]"
	touch $@

demo: .venv/installed
	$(BIN)/python examples/flchain.py demo/flchain.csv
	$(BIN)/manikin synth demo/flchain.csv -o demo/out --target death --seed 1 --force

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto
