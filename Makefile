PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint reference

demo: .venv/.installed
	$(BIN)/gramloom learn examples/statements.txt -o .venv/demo.gram
	@echo
	@echo "New sentences from the learned grammar:"
	@$(BIN)/gramloom sample .venv/demo.gram -n 8 --length 8:24

test: lint
	$(BIN)/pytest -q -n 2

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/.installed
	$(BIN)/python docs/make_reference.py

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[all,test]"
# fuzzingbook's grammar fuzzer needs only graphviz and markdown, of some thirty requirements.
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --no-deps fuzzingbook
	touch $@
