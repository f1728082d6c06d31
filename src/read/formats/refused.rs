//! Formats that are known and not read, so that each is refused by its name.

use crate::read::blocks::Sample;
use crate::read::fault::{Cause, Refusal, Result};
use crate::read::request::{Request, Separator};
use crate::read::text::{lines, strip_prefix_any_case};

const SNIFFED_BYTES: usize = 4096;

/// Where each signature stands, and what it is.
const SIGNATURES: &[(usize, &[u8], Refusal)] = &[
    (0, b"\xd0\xcf\x11\xe0", Refusal::OldExcel),
    (0, b"\x1f\x9d", Refusal::Compress),
    (0, b"%PDF-", Refusal::Pdf),
    (0, b"version https://git-lfs", Refusal::LfsPointer),
    (0, b"PK\x03\x04", Refusal::Zip),
    (0, b"\x93NUMPY", Refusal::NumpyArray),
    (256, b"\0ustar", Refusal::Tar),
];

pub fn check_signature(head: &[u8]) -> Result<()> {
    let stands = |at: usize, signature| head.get(at..).is_some_and(|it| it.starts_with(signature));
    match SIGNATURES.iter().find(|(at, signature, _)| stands(*at, signature)) {
        Some((.., format)) => Err(Cause::Refused(*format).into()),
        None => Ok(()),
    }
}

pub fn check_text(sample: Sample, request: &Request) -> Result<()> {
    let start = &sample.text[..sample.text.len().min(SNIFFED_BYTES)];
    let is_control =
        |byte: u8| (byte < 9) | (byte.wrapping_sub(14) < 12) | (byte.wrapping_sub(28) < 4);
    // Sums of single bytes are the quickest for vectors.
    let in_chunk =
        |chunk: &[u8]| chunk.iter().fold(0_u8, |sum, &it| sum + u8::from(is_control(it)));
    let controls: usize = start.chunks(128).map(|chunk| usize::from(in_chunk(chunk))).sum();
    let parts_cells = matches!(request.separator, Some(Separator::Byte(..=8 | 14..=31)));
    let is_markup = |line| {
        ["<!doctype", "<html", "<?xml"].iter().any(|tag| strip_prefix_any_case(line, tag).is_some())
    };
    let cause = match lines(sample.text).next() {
        None => Cause::Empty,
        Some(_) if controls > 2 && 25 * controls > start.len() && !parts_cells => Cause::NotText,
        Some((_, line)) if is_markup(line) => Cause::Refused(Refusal::WebPage),
        Some(_) => return Ok(()),
    };
    Err(cause.into())
}
