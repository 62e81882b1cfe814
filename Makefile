# Each target sets up all it needs in .venv, at the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable

.PHONY: demo test lint wheel benchmarks

demo: .venv/has-headscarp
	$(BIN)/headscarp demo

# A process for each core, so each numerical library gets one thread. Tasks get two, so that they still overlap.
test: .venv/has-dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 DASK_NUM_WORKERS=2 \
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Build the wheel, install it alone somewhere else, and run the demo there.
wheel: | .venv/pyvenv.cfg
	rm -rf dist
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .
	set -e; place=$$(mktemp -d); trap 'rm -rf "$$place"' EXIT; \
	$(PYTHON) -m venv "$$place/env"; \
	"$$place/env/bin/python" -m pip install --quiet --no-compile --constraint constraints.txt dist/*.whl; \
	cd "$$place"; env/bin/headscarp demo; test -s headscarp-demo/results/report.html

benchmarks: .venv/has-benchmarks
	$(BIN)/python -m benchmarks

.venv/pyvenv.cfg:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Headscarp needs Python 3.11 or later.")'
	$(PYTHON) -m venv .venv

.venv/has-headscarp: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) .
	touch $@

.venv/has-%: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) '.[$*]'
	touch $@
