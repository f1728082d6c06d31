//! The legends, YAML files and lists beside pictures.
#![no_main]

use lrid_fuzz::{fuzz, legends};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    fuzz(|| legends::check(data));
});
