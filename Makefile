# Each target sets up .venv first. To use the current environment instead, as on a machine with no
# network, pass VENV= (empty): make gpu VENV=
PYTHON ?= python3
VENV ?= .venv
DEVICE ?= cuda

ifneq ($(VENV),)
export PATH := $(abspath $(VENV))/bin:$(PATH)
READY := $(VENV)/.ready
PY := $(VENV)/bin/python
else
PY := $(PYTHON)
endif
export DEVICE

.PHONY: run test test-slow test-all other-tritons oldest-torch newest-torch oldest-numpy lint site wheel-check git-check engines bench score gpu nightly

run: $(READY)
	$(PY) -m maskcheck run --report reports/latest

test: $(READY)
	$(PY) -m pytest -n auto -m "not slow"

test-slow: $(READY)
	$(PY) -m pytest -n auto -m slow

# The interpreter's patches, on a Triton older and a Triton newer than the pinned torch's.
other-tritons: $(READY)
	bash .ci/engines --setup
	set -e; for version in 3.6.0 3.9.0; do \
		$(PY) -m pip install --quiet --upgrade --no-deps --target build/triton-$$version triton==$$version; \
		PYTHONPATH=build/triton-$$version .venv-engines/bin/python -m pytest -q \
			suites/runner/test_toolchain.py suites/engines/test_engines.py; \
	done

oldest-torch newest-torch: $(READY)
	PYTHON=$(PY) bash .ci/other-torch $(@:-torch=)

test-all: $(READY)
	$(PY) -m pytest -n auto

# NumPy 1 has other rules for mixing float32 and Python numbers.
oldest-numpy: $(READY)
	$(PY) -m pip install --quiet --upgrade --target build/oldest-numpy "numpy==1.26.*"
	PYTHONPATH=build/oldest-numpy $(PY) -m pytest -q -n auto -m "not slow" \
		suites/fast/test_keep_mask.py suites/fast/test_bitmask.py

lint: $(READY)
	ruff check .
	ruff format --check .
	mypy
	lint-imports

site: $(READY)
	$(PY) -m mkdocs build

wheel-check: $(READY)
	bash .ci/wheel

git-check: $(READY)
	bash .ci/wheel git

engines: $(READY)
	bash .ci/engines

bench: $(READY)
	$(PY) -m benchmarks.speed

score: $(READY)
	$(PY) -m benchmarks.score

# PARTS="kernels fast-keep-mask" runs only those; PARTS=--list prints them all.
gpu: $(READY)
	$(PY) -m benchmarks.gpu $(PARTS)

nightly: $(READY)
	bash .ci/nightly

$(VENV)/.ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PY) -m pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
