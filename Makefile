PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# Without a display, windows open on a virtual one if Xvfb is installed.
SCREEN := $(if $(DISPLAY),,$(if $(shell command -v xvfb-run),xvfb-run -a -s "-screen 0 1600x1000x24"))

.PHONY: run test lint bench soak app resources screenshots

run: .venv/.run
	$(BIN)/genc-studio $(FILE)

test: lint
	$(BIN)/pytest

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.test
	$(SCREEN) $(BIN)/python -m benchmarks $(ONLY)

soak: .venv/.test
	$(BIN)/python -m benchmarks.many_clients

app: .venv/.freeze
	$(BIN)/pyinstaller --noconfirm --log-level WARN build.spec

resources: .venv/.test
	$(BIN)/python -m tools.build_resources

screenshots: .venv/.test
	$(SCREEN) $(BIN)/python -m tools.screenshots

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "GenC Studio needs Python 3.11 or later. Name one with: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	$(BIN)/python -m compileall -q genc_studio
	@touch $@

.venv/.test .venv/.freeze: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	@touch $@
