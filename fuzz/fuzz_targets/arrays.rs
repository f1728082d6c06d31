//! NumPy's and MATLAB's files.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| lrid_fuzz::read(&["a.npy", "a.npz", "a.mat"], data));
