# Needs Python 3.11 or later, Rust and make. Everything else goes into .venv.
PYTHON ?= python3
VENV := $(CURDIR)/.venv
BIN := $(VENV)/bin
export VIRTUAL_ENV := $(VENV)
export PATH := $(BIN):$(PATH)
export PYO3_PYTHON := $(BIN)/python
BENCH_SETUP := .venv/build-release .venv/dependencies .venv/group-test .venv/group-bench
RUST := Cargo.toml Cargo.lock $(shell find src -name '*.rs' -o -name Cargo.toml)

.PHONY: run test lint fuzz bench bench-cluster benchmark-page wheel test-wheel test-emulated clean

run: .venv/build-dev
	$(BIN)/lrid demo

test: .venv/build-dev .venv/dependencies .venv/group-test
	cargo test --workspace --locked
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/dependencies .venv/group-test .venv/group-lint
	cargo fmt --all --check
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	cargo clippy --locked --workspace --all-targets -- -D warnings

# Needs a C++ compiler. `make fuzz ONLY=json FUZZ_SECONDS=600` runs one target for longer.
FUZZ_SECONDS ?= 180
fuzz:
	sh fuzz/run.sh $(FUZZ_SECONDS) $(ONLY)

# `make bench ONLY=labels` runs the benchmarks with that word in their name.
bench: $(BENCH_SETUP)
	$(BIN)/pytest benches --benchmark-quiet -m "not cluster" -k "$(ONLY)"

bench-cluster: $(BENCH_SETUP)
	$(BIN)/pytest benches --benchmark-quiet -m cluster

# Runs them all and rewrites their page. With ONLY, the others keep their stored results.
# MINUTES=10 starts none after that time, and ONLY=missing then runs the rest.
benchmark-page: $(BENCH_SETUP)
	$(BIN)/python benches/page.py $(ONLY) $(if $(MINUTES),--minutes $(MINUTES))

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

# Those of the package and of all its extras. Linting needs them, and no build.
.venv/dependencies: pyproject.toml .venv/pip
	$(BIN)/python scripts/dependencies.py > .venv/requirements.txt
	$(BIN)/pip install --quiet -r .venv/requirements.txt
	touch $@

# `dev` builds quickly, and `release` has LTO. Each takes the other's place.
.venv/build-dev .venv/build-release: .venv/build-%: .venv/group-build $(RUST)
	rm -f .venv/build-*
	$(BIN)/maturin develop --profile $* --locked
	touch $@
