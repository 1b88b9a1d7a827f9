ifeq ($(OS),Windows_NT)
PYTHON ?= py
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif

.PHONY: run test quick install lint

run test quick install:
	$(PYTHON) scripts/start.py $@

# Only these checks, and changes to the JavaScript, need Node.
lint: install node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent check
	npm --silent test

node_modules/installed: package-lock.json
	npm ci --no-audit --no-fund
	touch $@
