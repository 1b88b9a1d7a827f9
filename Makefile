ifeq ($(OS),Windows_NT)
PYTHON ?= py
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif

.PHONY: run test quick install lint oldest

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

# The tests on tiny models and of the readers, at every lower bound in pyproject.toml. For Linux and macOS.
OLDEST := .venv-oldest
NOT_AT_OLDEST := models/test_catalogue models/test_inputs models/test_smolvlm analysis/test_comparing
oldest: $(OLDEST)/installed
	OMP_NUM_THREADS=1 $(OLDEST)/bin/python -m pytest -q -p no:cacheprovider tests/models tests/analysis tests/io \
		-m 'not downloads' -k 'not japanese_bert' $(NOT_AT_OLDEST:%=--ignore tests/%.py)

# conda-forge's PyTorch is the smallest. The pins make this fail if any range would replace a researcher's versions.
$(OLDEST)/installed: pyproject.toml
	rm -rf $(OLDEST)
ifneq ($(shell command -v micromamba),)
	micromamba create -y -q --no-pyc -p ./$(OLDEST) -c conda-forge python=3.11 'pytorch=2.8.*=cpu_generic*' numpy=2.0 uv
else
	$(PYTHON) -m venv $(OLDEST) && $(OLDEST)/bin/pip install -q uv
	$(OLDEST)/bin/uv pip install -q --python $(OLDEST) --torch-backend cpu 'torch==2.8.*'
endif
	$(OLDEST)/bin/uv pip install -q --python $(OLDEST) --resolution lowest-direct -r pyproject.toml \
		'torch==2.8.*' 'transformers==5.3.*' 'huggingface_hub==1.*' 'numpy==2.0.*' 'pandas==2.2.*' \
		'pytest>=9' 'hypothesis>=6.155' 'soundfile>=0.13'
	touch $@
