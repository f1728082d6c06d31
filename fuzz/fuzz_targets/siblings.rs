//! LabelMe, KITTI, DOTA, brat and the other formats with a file for each item.
#![no_main]

use lrid_fuzz::{checks, fuzz};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    fuzz(|| checks::siblings(data));
});
