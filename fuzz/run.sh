#!/bin/sh
# Usage: fuzz/run.sh SECONDS [TARGET...]. What fails is saved in fuzz/artifacts.
set -eu
cd "$(dirname "$0")"
seconds=$1
shift
[ $# -gt 0 ] || set -- delimited arff json lines arrays containers annotations xml paths siblings archives legends
profile=${FUZZ_PROFILE:-release}

# The core's own versions of its dependencies.
cp ../Cargo.lock .
RUSTC_WRAPPER=$PWD/instrument.sh cargo build --profile "$profile"

for target in "$@"; do
    case $target in
    delimited) seeds='csv|tsv|data|txt' ;;
    arff) seeds='arff|dat' ;;
    json) seeds='jsonl?' ;;
    lines) seeds='conllu?|txt|svm|tab|ts' ;;
    arrays) seeds='np[yz]|mat' ;;
    containers) seeds='xlsx|parquet|arrows?' ;;
    archives) seeds='zip|tar|tgz' ;;
    annotations) seeds='coco|voc|yolo|yaml|png' ;;
    xml) seeds='xml|voc' ;;
    paths) seeds='path' ;;
    siblings) seeds='ann|kitti|dota|json|voc' ;;
    legends) seeds='yaml|csv|txt' ;;
    *) echo "there is no target $target" >&2 && exit 2 ;;
    esac
    # A workbook has some kilobytes of boilerplate, and a tar has as much padding.
    case $target in containers | archives) longest=9000 ;; *) longest=2048 ;; esac
    mkdir -p "corpus/$target" artifacts
    find ../tests/data seeds -type f | grep -E "\.($seeds)$" | while read -r seed; do
        # The line feed is the byte that chooses the flags.
        { cat "$seed" && echo; } >"corpus/$target/$(basename "$seed")"
    done
    "${CARGO_TARGET_DIR:-target}/$profile/$target" "corpus/$target" -dict=words.dict \
        -artifact_prefix="artifacts/$target-" -max_total_time="$seconds" -max_len="$longest" \
        -timeout=25
done
