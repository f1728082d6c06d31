//! CoNLL, fastText, LIBSVM, Orange and time series.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| lrid_fuzz::read(
    &["a.txt", "a.conll", "a.tab", "a.svm"],
    data
));
