//! Delimited text, with its sniffing and its quotes.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| lrid_fuzz::read(&["a.csv", "a.tsv", "a.data"], data));
