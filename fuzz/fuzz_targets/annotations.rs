//! COCO, VOC, YOLO with its YAML, and PNG masks.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| lrid_fuzz::read_annotations(data));
