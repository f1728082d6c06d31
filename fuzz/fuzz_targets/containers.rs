//! Zip archives, and the checks that come before the libraries for xlsx, Parquet and Arrow.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| lrid_fuzz::read(&["a"], data));
