//! XML, as a table or under a tool's signature.
#![no_main]

use lrid_fuzz::{checks, fuzz};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    fuzz(|| checks::file(&["a.xml", "a"], data));
});
