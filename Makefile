PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: setup demo test

setup: .venv/ready

.venv/ready: requirements.lock pyproject.toml Makefile
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.lock
	$(BIN)/pip install --quiet --no-deps -e .
	@# fairseq looks for `--user-dir syntax_nmt` beside itself, where an editable install has nothing.
	ln -sfn "$(CURDIR)/syntax_nmt" .venv/lib/python3*/site-packages/
	@# Otherwise the first `syntax-nmt train` spends a minute of its time on this.
	$(BIN)/python -c "import logging; logging.basicConfig(); \
		from syntax_nmt.training.grammar import compile_kernels; compile_kernels()"
	touch $@

demo: setup
	bash examples/quickstart/demo.sh

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q -n auto --maxprocesses 4
