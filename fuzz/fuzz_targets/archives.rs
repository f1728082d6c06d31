//! Zip and tar archives, plain or packed, as folders.
#![no_main]

use lrid_fuzz::{checks, fuzz};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    fuzz(|| checks::archive(data));
});
