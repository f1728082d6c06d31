//! COCO, VOC, YOLO with its YAML, and PNG masks.
#![no_main]

use lrid_fuzz::{checks, fuzz};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    fuzz(|| checks::annotations(data));
});
