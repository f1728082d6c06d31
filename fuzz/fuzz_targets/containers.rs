//! The checks that come before the libraries for xlsx, Parquet and Arrow.
#![no_main]

use lrid_fuzz::{checks, fuzz};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    fuzz(|| checks::file(&["a"], data));
});
