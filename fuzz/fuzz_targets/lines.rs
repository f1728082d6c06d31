//! CoNLL, fastText, LIBSVM, Orange and time series.
#![no_main]

use lrid_fuzz::{checks, fuzz};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    fuzz(|| checks::file(&["a.txt", "a.conll", "a.tab", "a.svm"], data));
});
