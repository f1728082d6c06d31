# Needs Python 3.11 or later, Rust and make. Everything else goes into .venv.
PYTHON ?= python3
VENV := $(CURDIR)/.venv
BIN := $(VENV)/bin
export VIRTUAL_ENV := $(VENV)
export PATH := $(BIN):$(PATH)
export PYO3_PYTHON := $(BIN)/python

.PHONY: run test lint fuzz baseline bench bench-cluster benchmark-page wheel test-wheel test-emulated clean

run: .venv/core
	$(BIN)/lrid demo

test: .venv/extras .venv/group-test
	cargo test --workspace --locked
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/extras .venv/group-test .venv/group-lint
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy

# Builds the first release from git, for the benchmarks that compare with it.
baseline: .venv/pip
	rm -rf build/baseline build/baseline-source
	mkdir -p build/baseline-source
	git archive 4bae8ec | tar -x -C build/baseline-source
	$(BIN)/pip install --quiet --no-deps --target build/baseline build/baseline-source/

# Needs a C++ compiler. `make fuzz ONLY=json FUZZ_SECONDS=600` runs one target for longer.
FUZZ_SECONDS ?= 180
fuzz:
	sh fuzz/run.sh $(FUZZ_SECONDS) $(ONLY)

# `make bench ONLY=labels` runs the benchmarks with that word in their name.
bench: .venv/extras .venv/group-test .venv/group-bench
	$(BIN)/pytest benches --benchmark-quiet -m "not cluster" -k "$(ONLY)"

bench-cluster: .venv/extras .venv/group-test .venv/group-bench
	$(BIN)/pytest benches --benchmark-quiet -m cluster

# Runs them all and rewrites their page. With ONLY, the others keep their stored results.
benchmark-page: .venv/extras .venv/group-test .venv/group-bench
	$(BIN)/python benches/page.py $(ONLY)

wheel: .venv/group-wheel
	rm -rf dist
	$(BIN)/maturin sdist --out dist
	$(BIN)/maturin build --release --locked --zig --compatibility manylinux2014 --out dist

test-wheel: wheel
	bash scripts/test-wheel.sh

test-emulated: wheel
	bash scripts/test-emulated.sh

clean:
	rm -rf .venv build dist target fuzz/target python/lrid/_core.abi3.so

.venv/pip:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	touch $@

.venv/group-%: pyproject.toml .venv/pip
	$(BIN)/pip install --quiet --group $*
	touch $@

.venv/core: .venv/group-build Cargo.toml Cargo.lock $(shell find src -name '*.rs' -o -name '*.toml')
	$(BIN)/maturin develop --profile dev --locked
	touch $@

.venv/extras: .venv/core pyproject.toml
	$(BIN)/maturin develop --profile dev --locked --extras dask,paper,plot,remote
	touch $@
