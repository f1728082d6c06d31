//! JSON Lines, arrays of rows and the objects that wrap them.
#![no_main]

use lrid_fuzz::{checks, fuzz};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    fuzz(|| checks::file(&["a.json", "a.jsonl", "a"], data));
});
