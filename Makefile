# Each target sets up its own virtual environment. ARGS goes to the command: make run ARGS="--lives 50"
PYTHON ?= python3
BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
PIP := -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test lint compare benchmark wheel-check

run: .venv/has-core
	.venv/$(BIN)/gridrobot run $(ARGS)

test: .venv/has-dev
	.venv/$(BIN)/python -m pytest --numprocesses auto --dist loadfile $(ARGS)

lint: .venv/has-dev
	.venv/$(BIN)/ruff check .
	.venv/$(BIN)/ruff format --check .
	.venv/$(BIN)/mypy
	.venv/$(BIN)/lint-imports

compare: .venv/has-baselines
	.venv/$(BIN)/gridrobot run hebbian-adaptive hebbian reinforce ppo --lives 10 $(ARGS)

# gymnax holds Gymnasium back, so the peers get an environment of their own.
benchmark: .venv-peers/has-peers
	.venv-peers/$(BIN)/python benchmarks/run_all.py

# Install the wheel with no extras, away from the checkout, and do the main job.
wheel-check:
	$(PYTHON) .ci/check_wheel.py

.venv/pyvenv.cfg .venv-peers/pyvenv.cfg:
	$(PYTHON) -m venv $(@D)

.venv/has-%: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	.venv/$(BIN)/python $(PIP) --editable ".$(if $(filter core,$*),,[$*])"
	@touch $@

.venv-peers/has-peers: pyproject.toml constraints.txt | .venv-peers/pyvenv.cfg
	.venv-peers/$(BIN)/python $(PIP) --editable ".[peers,baselines]"
	@touch $@
