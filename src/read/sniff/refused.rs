//! Formats that are known and not read, so that each is refused by its name.

use crate::fault::{Cause, Refusal, Result};
use crate::request::{Request, Separator};
use crate::text::blocks::Sample;
use crate::text::{lines, strip_prefix_any_case};

const SNIFFED_BYTES: usize = 4096;

/// Where a signature stands, and what it is.
type Signature = (usize, &'static [u8], Refusal);

/// No table of text starts with one of these.
const SURE: &[Signature] = &[
    (0, b"\xd0\xcf\x11\xe0", Refusal::OldExcel),
    (0, b"\x1f\x9d", Refusal::Compress),
    (0, b"%PDF-", Refusal::Pdf),
    (0, b"version https://git-lfs", Refusal::LfsPointer),
    (256, b"\0ustar", Refusal::Tar),
    (124, b"\0\x02IM", Refusal::Matlab73),
    (124, b"\x02\0MI", Refusal::Matlab73),
    (0, b"\x89HDF\r\n\x1a\n", Refusal::Hdf5),
    (512, b"\x89HDF\r\n\x1a\n", Refusal::Hdf5),
    (1024, b"\x89HDF\r\n\x1a\n", Refusal::Hdf5),
    (2048, b"\x89HDF\r\n\x1a\n", Refusal::Hdf5),
    (0, b"\x80\x02\x8a\x0a\x6c\xfc\x9c", Refusal::PyTorch),
    (0, b"\x80\x02", Refusal::Pickle),
    (0, b"\x80\x03", Refusal::Pickle),
    (0, b"\x80\x04", Refusal::Pickle),
    (0, b"\x80\x05", Refusal::Pickle),
    (0, b"(dp0\n", Refusal::Pickle),
    (0, b"(dp1\n", Refusal::Pickle),
    (0, b"(lp0\n", Refusal::Pickle),
    (0, b"(lp1\n", Refusal::Pickle),
    (0, b"ccopy_reg\n_reconstructor\n", Refusal::Pickle),
    (0, b"cnumpy.core.multiarray\n_", Refusal::Pickle),
    (0, b"cnumpy._core.multiarray\n_", Refusal::Pickle),
    (0, b"RDA2\nA\n", Refusal::RData),
    (0, b"RDA3\nA\n", Refusal::RData),
    (0, b"<stata_dta><header>", Refusal::Stata),
    (0, b"HEADER RECORD*******LIB", Refusal::Sas),
    (0, b"SIMPLE  =                    T", Refusal::Fits),
    (0, b"7z\xbc\xaf\x27\x1c", Refusal::SevenZip),
    (0, b"Rar!\x1a\x07", Refusal::Rar),
    (0, b"\x04\x22\x4d\x18", Refusal::Lz4),
    (0, b"\x89PNG\r\n\x1a\n", Refusal::Picture("PNG")),
];

/// Text could start with one of these, so they count only in a file that has a zero byte.
const AMONG_ZEROS: &[Signature] = &[
    (0, b"CDF\x01", Refusal::NetCdf),
    (0, b"CDF\x02", Refusal::NetCdf),
    (0, b"CDF\x05", Refusal::NetCdf),
    (0, b"RDX2\n", Refusal::RData),
    (0, b"RDX3\n", Refusal::RData),
    (0, b"X\n\0\0\0", Refusal::RData),
    (0, b"$FL2", Refusal::Spss),
    (0, b"$FL3", Refusal::Spss),
    (12, b"\xc2\xea\x81\x60", Refusal::Sas),
    (68, b"lrid\0\0\0\0", Refusal::Cache),
    (0, b"SQLite format 3\0", Refusal::Sqlite),
    (8, b"DUCK", Refusal::DuckDb),
    (0, b"Obj\x01", Refusal::Avro),
    (0, b"ORC", Refusal::Orc),
    (0, b"FEA1", Refusal::Feather1),
    (0, b"PARE", Refusal::EncryptedParquet),
    (0, b"GGUF", Refusal::Gguf),
    (0, b"ZF0x", Refusal::Pickle),
    (0, b"\x5d\0\0", Refusal::Lzma),
    (0, b"LZIP\x01", Refusal::Lzma),
    (0, b"\x02\x21\x4c\x18", Refusal::Lz4),
    (0, b"\x78\x5e", Refusal::Zlib),
    (0, b"\x78\x9c", Refusal::Zlib),
    (0, b"\x78\xda", Refusal::Zlib),
    (0, b"\xff\xd8\xff", Refusal::Picture("JPEG")),
    (0, b"GIF87a", Refusal::Picture("GIF")),
    (0, b"GIF89a", Refusal::Picture("GIF")),
    (0, b"II*\0", Refusal::Picture("TIFF")),
    (0, b"MM\0*", Refusal::Picture("TIFF")),
    (8, b"WEBPVP8", Refusal::Picture("WebP")),
    (128, b"DICM", Refusal::Picture("DICOM")),
    (344, b"n+1\0", Refusal::Picture("NIfTI")),
    (4, b"ftypheic", Refusal::Picture("HEIC")),
    (4, b"ftypavif", Refusal::Picture("AVIF")),
    (4, b"ftyp", Refusal::Recording("MP4")),
    (8, b"WAVE", Refusal::Recording("WAV")),
    (8, b"AVI LIST", Refusal::Recording("AVI")),
    (0, b"fLaC", Refusal::Recording("FLAC")),
    (0, b"OggS", Refusal::Recording("Ogg")),
    (0, b"ID3\x03", Refusal::Recording("MP3")),
    (0, b"ID3\x04", Refusal::Recording("MP3")),
    (0, b"\x1a\x45\xdf\xa3", Refusal::Recording("Matroska")),
];

pub fn check_signature(head: &[u8]) -> Result<()> {
    let among = |signatures: &[Signature]| {
        let stands =
            |at: usize, signature| head.get(at..).is_some_and(|it| it.starts_with(signature));
        signatures.iter().find(|(at, signature, _)| stands(*at, signature)).map(|it| it.2)
    };
    let has_zero = memchr::memchr(0, &head[..head.len().min(SNIFFED_BYTES)]).is_some();
    let binary = || has_zero.then(|| among(AMONG_ZEROS).or_else(|| unsigned(head)))?;
    among(SURE).or_else(binary).map_or(Ok(()), |format| Err(Cause::Refused(format).into()))
}

/// Formats that have no signature, but a start of a known form.
fn unsigned(head: &[u8]) -> Option<Refusal> {
    Some(match head {
        [0, 0, 8 | 9 | 11..=14, 1..=4, ..] => Refusal::Idx,
        [102..=115, 1 | 2, 1, 0, ..] => Refusal::Stata,
        [b'B', b'M', _, _, _, _, 0, 0, 0, 0, ..] => Refusal::Picture("BMP"),
        [_, _, _, _, 0, 0, 0, 0, b'{', b'"', ..] => Refusal::Safetensors,
        [b'(' | b']' | b'}', b'q', 0 | 1, ..] => Refusal::Pickle,
        _ if is_tf_record(head) => Refusal::TfRecord,
        _ if is_matlab_4(head, u32::from_le_bytes) || is_matlab_4(head, u32::from_be_bytes) => {
            Refusal::Matlab4
        }
        _ => return None,
    })
}

/// A length, and its CRC-32C as TensorFlow masks it.
fn is_tf_record(head: &[u8]) -> bool {
    let shift = |sum: u32, _| (sum >> 1) ^ (0x82f6_3b78 * (sum & 1));
    let sum = !head.iter().take(8).fold(!0, |sum, byte| (0..8).fold(sum ^ u32::from(*byte), shift));
    head.get(8..12) == Some(&sum.rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes())
}

/// A type of four digits, the rows and the columns, whether it is complex, and a name.
fn is_matlab_4(head: &[u8], number: fn([u8; 4]) -> u32) -> bool {
    let [kind, _, _, is_complex, length, ..] = *head.as_chunks().0 else {
        return false;
    };
    let (kind, name) = (number(kind), head[20..].get(..number(length) as usize));
    let is_name = matches!(name, Some([first, .., 0]) if first.is_ascii_alphabetic());
    kind < 2000 && kind % 1000 <= 52 && kind % 10 <= 2 && number(is_complex) <= 1 && is_name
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
