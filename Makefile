PYTHON ?= python3
BIN := .venv/bin
DATA ?= ../shared

.PHONY: install demo lint test test-browser test-stack test-reference bench generated constraints

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[server]'
	touch $@

.venv/.dev-installed: .venv/.installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[server,dev]'
	touch $@

demo: install
	$(BIN)/groundwatch demo

lint: .venv/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: .venv/.dev-installed
	$(BIN)/pytest

test-browser: .venv/.dev-installed
	$(BIN)/pytest -m browser

test-stack: .venv/.dev-installed
	$(BIN)/python -m tests.stack.install
	$(BIN)/pytest -m stack

# PyTorch is only what we are measured against, so it stays out of .venv.
.bench/torch/bin/python:
	micromamba create -y -p .bench/torch -c conda-forge python=3.12 pytorch-cpu transformers

test-reference: .venv/.dev-installed .bench/torch/bin/python
	$(BIN)/pytest -m reference

bench: .venv/.dev-installed .bench/torch/bin/python
	$(BIN)/python -m tests.stack.install
	$(BIN)/python -m bench.judge_accuracy --data $(DATA)
	$(BIN)/python -m bench.workplace --data $(DATA)
	$(BIN)/python -m bench.graders --data $(DATA)
	$(BIN)/python -m bench.judge_speed --data $(DATA)
	$(BIN)/python -m bench.captures --data $(DATA)/otlp
	$(BIN)/python -m bench.ingest --data $(DATA)
	$(BIN)/python -m bench.alerts
	$(BIN)/python -m bench.alerts_replay --data $(DATA) --runs 60
	$(BIN)/python -m bench.overload --data $(DATA) --seconds 300
	$(BIN)/python -m bench.kafka_scoring --data $(DATA)
	$(BIN)/python -m bench.metrics_scrape
	$(BIN)/python -m bench.metrics_scrape --stack
	$(BIN)/python -m bench.pages --traces 100000 1000000
	$(BIN)/python -m bench.review_coverage
	$(BIN)/python -m bench.sdk
	$(BIN)/python -m bench.commands --data $(DATA)
	$(BIN)/python -m bench.files --data $(DATA)
	$(BIN)/python -m bench.soak --data $(DATA)

generated: install
	$(BIN)/groundwatch dashboards helm/groundwatch/generated
	$(BIN)/python -m groundwatch_server.settings.page > docs/settings.md

# Moves the tested versions to the newest that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear .bench/constraints
	.bench/constraints/bin/pip install --quiet '.[server,dev]'
	.bench/constraints/bin/pip freeze --exclude groundwatch > constraints.txt
