//! COCO, VOC, YOLO with its YAML, PNG masks, and data set cards.
#![no_main]

use lrid_fuzz::{checks, fuzz};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    fuzz(|| checks::annotations(data));
});
