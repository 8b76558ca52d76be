PYTHON ?= python3
ifeq ($(OS),Windows_NT)
BIN := .venv/Scripts
VENV := $(BIN)/python.exe
else
BIN := .venv/bin
VENV := $(BIN)/python
endif
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# Without a display, windows open on a virtual one if Xvfb is installed.
SCREEN := $(if $(DISPLAY),,$(if $(shell command -v xvfb-run),xvfb-run -a -s "-screen 0 1600x1000x24"))

.PHONY: run test lint bench soak app installer resources screenshots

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

installer: .venv/.freeze
	$(SCREEN) $(BIN)/python -m tools.installers

resources: .venv/.test
	$(BIN)/python -m tools.build_resources

screenshots: .venv/.test
	$(SCREEN) $(BIN)/python -m tools.screenshots

$(VENV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "GenC Studio needs Python 3.11 or later. Name one with: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(VENV)
	$(INSTALL) .
	$(BIN)/python -m compileall -q genc_studio
	@touch $@

.venv/.test .venv/.freeze: .venv/.%: pyproject.toml constraints.txt | $(VENV)
	$(INSTALL) '.[$*]'
	@touch $@
