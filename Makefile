PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test check bench samples pango

demo: .venv/.with-test pango
	$(BIN)/pcareport report examples/wine.csv -o out/wine.html -o out/wine.xlsx -o out/wine.pdf

test: .venv/.with-test pango
	$(BIN)/pytest -n auto

check: .venv/.with-check
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.with-bench pango
	$(BIN)/python -m compileall -q pcareport .venv/lib >/dev/null || true
	$(BIN)/python benchmarks/run.py $(ONLY)

samples: .venv/.with-test pango
	$(BIN)/python examples/make_samples.py

# Pango comes from the system. As root on Debian it is installed; elsewhere the command for it is printed.
HAS_PANGO := $(BIN)/python -c "import ctypes.util as u, sys; sys.exit(not u.find_library('pangoft2-1.0'))"
pango: .venv/pyvenv.cfg
	@if ! $(HAS_PANGO) && [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		apt-get update -qq && apt-get install -y -qq libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0; fi
	@$(HAS_PANGO) || $(BIN)/python -c "import pcareport.render.pdf.engines as e; e.choose('weasyprint')" 2>&1 | tail -1

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/.with-%: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet -e ".[$*]"
	touch $@
