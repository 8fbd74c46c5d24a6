PYTHON ?= python3
BIN := .venv/bin

.PHONY: install serve test lint models constraints acceptance bench

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraint constraints.txt --editable ".[train,test]"
	$(BIN)/python -m compileall -q service training
	touch $@

serve: install
	$(BIN)/diamond-pricer serve

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

models: install
	$(BIN)/python -m diamond_training.bundle models "$${PRICE_LISTS:?Set PRICE_LISTS to the folder of price lists}" $(NAMES)

constraints: install
	$(BIN)/uv pip compile --quiet --universal --all-extras --python-version 3.11 \
		--no-header --no-annotate pyproject.toml --output-file constraints.txt

acceptance: install
	$(BIN)/pytest --capture=no acceptance

bench: install
	$(BIN)/python -m benchmarks
