# The version in .python-version if it is installed; any later one works too.
PYTHON ?= $(shell command -v python$$(cat .python-version) || command -v python3)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
# On Linux the viewers open on a display of their own, where no other window steals the mouse.
XVFB = $$(command -v xvfb-run >/dev/null && echo 'xvfb-run -a')

.PHONY: demo test lint docs wheel bench pictures system

demo: .venv/.app  ## Open napari on a scored sample; without a display, run the commands
	$(BIN)/cellgauge demo

test: .venv/.dev
	$(XVFB) $(BIN)/python -m pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(XVFB) $(BIN)/npe2 validate --imports napari.yaml

docs: .venv/.dev
	$(BIN)/mkdocs build --strict --quiet

wheel: .venv/.dev  ## Build a wheel, and check that it works away from the checkout
	$(BIN)/python -m build --outdir dist . >/dev/null
	$(BIN)/python scripts/check_wheel.py dist

bench: .venv/.dev
	$(INSTALL) --group benchmarks
	$(XVFB) $(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.scaling

pictures: .venv/.dev
	xvfb-run -a -s '-screen 0 1920x1200x24' $(BIN)/python -m scripts.pictures

system:
	@PYTHON=$(PYTHON) sh scripts/system-packages.sh

.venv/.app: pyproject.toml napari.yaml constraints.txt | system
	$(PYTHON) -m venv .venv
	$(INSTALL) --upgrade pip
	$(INSTALL) --editable '.[all]'
	touch $@

.venv/.dev: .venv/.app
	$(INSTALL) --editable '.[all,cluster]' --group dev
	touch $@
