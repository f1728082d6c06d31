#!/usr/bin/env bash
# Runs the kernel's tests on CPUs that this machine lacks: x86-64 without AVX2, and aarch64 with
# NEON. For an x86-64 Debian host with qemu-user, mmdebstrap and Rust's aarch64 standard library.
set -euo pipefail
target=aarch64-unknown-linux-gnu
for tool in qemu-x86_64 qemu-aarch64 mmdebstrap; do
    command -v $tool > /dev/null || { echo "needs: apt install qemu-user mmdebstrap" >&2; exit 1; }
done
[ -d "$(rustc --print target-libdir --target $target)" ] || rustup target add $target

# Takes the instruction set that lrid must choose, and the command that starts Python.
test_kernel() {
    local simd=$1
    shift
    "$@" -c "import lrid; print(info := lrid.build_info()); assert info['simd'] == '$simd'"
    PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 "$@" -m pytest -q -p no:cacheprovider tests/measures/test_accuracy.py
}

# Takes a wheel, its architecture and a Python version. Of its dependencies only NumPy is installed.
install() {
    rm -rf "build/site-$2"
    pip install --quiet --target "build/site-$2" --only-binary :all: --python-version "$3" \
        --platform "manylinux_2_28_$2" --platform "manylinux2014_$2" \
        numpy scipy pytest hypothesis mpmath
    python -m zipfile --extract "$1" "build/site-$2"
}

echo "== x86-64 without AVX2"
install dist/*x86_64.whl x86_64 "$(python -c 'import platform; print(platform.python_version())')"
PYTHONPATH=build/site-x86_64 test_kernel scalar qemu-x86_64 -cpu Nehalem "$(command -v python)" -S

echo "== aarch64"
maturin build --release --locked --zig --compatibility manylinux2014 --target $target --out dist
system=$PWD/build/debian-arm64
[ -d "$system" ] || mmdebstrap --quiet --variant=extract --architectures=arm64 \
    --include=python3.11,libstdc++6 bookworm "$system"
install dist/*aarch64.whl aarch64 3.11
PYTHONPATH=build/site-aarch64 test_kernel neon qemu-aarch64 -L "$system" "$system/usr/bin/python3.11"
