//! Delimited text, with its sniffing and its quotes.
#![no_main]

use lrid_fuzz::{checks, fuzz};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    fuzz(|| checks::file(&["a.csv", "a.tsv", "a.data"], data));
});
