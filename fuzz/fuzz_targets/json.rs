//! JSON Lines, arrays of rows and the objects that wrap them.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| lrid_fuzz::read(&["a.json", "a.jsonl", "a"], data));
