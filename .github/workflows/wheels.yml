name: wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: bash .ci/run
      - name: Build the sdist, and test it, the wheel and the oldest dependencies
        run: make test-wheel
      - name: The tag names the version
        if: github.ref_type == 'tag'
        run: test -f "dist/lrid-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v7
        with:
          name: dist-sdist
          path: dist/*.tar.gz

  wheel:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, policy: manylinux2014 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, policy: manylinux2014 }
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04, policy: musllinux_1_2 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm, policy: musllinux_1_2 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    env:
      TARGET: ${{ matrix.target }}
      POLICY: ${{ matrix.policy }}
      # These tests need no dataframe library, some of which have no wheels for musl.
      TEST: >-
        pip install --only-binary :all: dist/*.whl pytest hypothesis mpmath scipy &&
        bash scripts/smoke-test.sh &&
        pytest tests/measures/test_accuracy.py tests/measures/test_runtime.py tests/labels/test_class_counts.py
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build
        run: |
          rustup target add "$TARGET"
          python -m pip install "pip>=25.1"
          pip install --group wheel
          maturin build --release --locked --target "$TARGET" --out dist \
            ${POLICY:+--zig --compatibility "$POLICY"}
      - name: Test
        if: matrix.policy != 'musllinux_1_2'
        run: bash -c "$TEST"
      - name: Test on Alpine
        if: matrix.policy == 'musllinux_1_2'
        run: docker run -v "$PWD:/lrid" -w /lrid python:3.11-alpine sh -c "apk add bash && $TEST"
      - uses: actions/upload-artifact@v7
        with:
          name: dist-${{ matrix.target }}
          path: dist/*.whl

  publish:
    if: github.ref_type == 'tag'
    needs: [check, wheel]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
