//! ARFF and KEEL.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| lrid_fuzz::read(&["a.dat"], data));
