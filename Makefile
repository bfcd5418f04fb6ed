PYTHON ?= python3
SCENARIO ?= procurement
WORKERS ?= 4
BIN := .venv/bin

.PHONY: run setup test test-llm coverage lint generated bench

run: .venv/runnable
	@$(BIN)/fipa-negotiation run $(SCENARIO)

setup: .venv/installed

# The tests start hundreds of processes. Where Python may not write bytecode, each would compile the package anew.
# Many tests wait for a server or a timer, so it takes four workers to fill two cores. A test may then take twice as long.
# tests/conftest.py orders the files. No test cuts the power, so the journals may flush to memory.
ROOMY_MEMORY = $(shell [ "$$(df --output=avail /dev/shm 2>/dev/null | tail -1)" -gt 8000000 ] 2>/dev/null \
	&& ! findmnt --options +noexec /dev/shm >/dev/null && echo /dev/shm)
test: .venv/installed
	@$(BIN)/python -m compileall -q fipa_negotiation
	env -u PYTHONDONTWRITEBYTECODE TMPDIR="$(or $(TMPDIR),$(ROOMY_MEMORY),/tmp)" \
		$(BIN)/pytest -p no:schemathesis -p no:anyio -o tmp_path_retention_count=1 \
		--numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder --timeout 360

# A real model, on one thread. What it needs is large, and goes in an environment of its own.
test-llm: .venv/installed
	tests/real_model/prepare.sh .venv-llm $(PYTHON)
	nice $(BIN)/python -m tests.real_model.negotiate .venv-llm

# Each core package is measured by the tests of the core alone, so that whole runs elsewhere cannot fill its gaps.
coverage: .venv/installed
	@$(BIN)/coverage erase
	$(BIN)/coverage run -m pytest --quiet --numprocesses auto $(addprefix tests/,acl authority commitment protocols)
	@$(BIN)/coverage combine --quiet
	@$(BIN)/coverage json --quiet -o - | $(BIN)/python tests/coverage_floor.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

generated: .venv/installed
	$(BIN)/python docs/generate.py

# One at a time, since each needs the machine to itself. strength.py would take most of an hour in full.
bench: .venv/installed
	@failed=; for file in $$(grep -l '^if __name__' benchmarks/*.py); do \
		echo "== $$file"; \
		$(BIN)/python $$file $$(test $$file = benchmarks/strength.py && echo --quick) || failed="$$failed $$file"; \
	done; test -z "$$failed" || { echo "Failed:$$failed"; exit 1; }

# The pins are for the Python that CI uses. Where one of them does not fit, the ranges in pyproject.toml apply.
install = $(BIN)/pip install --quiet --constraint requirements-dev.txt --editable $(1) || $(BIN)/pip install --quiet --editable $(1)

.venv/runnable: pyproject.toml requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Try: make PYTHON=python3.12")'
	@echo "Setting up .venv ..."
	@$(PYTHON) -m venv .venv
	@$(call install,.)
	@touch $@

.venv/installed: .venv/runnable
	@echo "Adding the extras and the development tools ..."
	@$(call install,'.[dev]')
	@touch $@
