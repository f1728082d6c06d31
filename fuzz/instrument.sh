#!/bin/sh
# A wrapper for rustc that adds libFuzzer's coverage to the crates that read alone. `cargo fuzz` would add
# it to Arrow and Parquet too, which takes many times as long.
case "$CARGO_PKG_NAME" in
lrid-read | lrid-store | lrid-tally | lrid-fuzz)
    exec "$@" --cfg fuzzing -C opt-level=1 -C overflow-checks \
        -C passes=sancov-module \
        -C llvm-args=-sanitizer-coverage-level=3 \
        -C llvm-args=-sanitizer-coverage-inline-8bit-counters \
        -C llvm-args=-sanitizer-coverage-pc-table \
        -C llvm-args=-sanitizer-coverage-trace-compares
    ;;
# It then skips its checksums, which nearly every mutation would fail.
png) exec "$@" --cfg fuzzing ;;
*) exec "$@" ;;
esac
