#!/usr/bin/env bash
# Installs the wheel, the sdist and the git repository, each into a new environment, and runs them.
set -euo pipefail
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset VIRTUAL_ENV PYO3_PYTHON PYTHONPATH
wheel=$(echo "$root"/dist/*manylinux*"$(uname -m)".whl)

new_environment() {
    python -m venv "$work/$1"
    bin=$work/$1/bin
}

echo "== The wheel, with no Rust on the path"
new_environment wheel
no_rust=$bin:/usr/bin:/bin
if PATH=$no_rust command -v cargo; then
    echo "Rust is installed system-wide, so this cannot be shown here" >&2
    exit 1
fi
PATH=$no_rust pip install --quiet --only-binary :all: "$wheel"
PATH=$no_rust bash scripts/smoke-test.sh

echo "== The wheel, with the oldest dependencies that it declares"
new_environment oldest
mapfile -t oldest < <(python scripts/dependencies.py dask delta remote | sed 's/>=/==/')
"$bin/pip" install --quiet "pip>=25.1"
# Later releases of PyArrow need NumPy 2, without saying so.
"$bin/pip" install --quiet "${wheel}[paper]" "${oldest[@]}" --group test "pyarrow<22"
PATH=$bin:$PATH bash scripts/smoke-test.sh
"$bin/pytest" -q -n auto --dist loadfile tests --ignore-glob '*dask*' --ignore-glob '*paper*' --ignore-glob '*docs*'
# This Dask cannot always restart a worker that was killed, and then never closes its cluster.
"$bin/pytest" -q tests/engines/*dask* -k 'not killed' -W error::UserWarning -W error::FutureWarning

for source in "$root"/dist/*.tar.gz "git+file://$root"; do
    echo "== $source"
    new_environment "source-$RANDOM"
    CARGO_TARGET_DIR=$root/target "$bin/pip" install --quiet "$source"
    PATH=$bin:$PATH bash scripts/smoke-test.sh
done
