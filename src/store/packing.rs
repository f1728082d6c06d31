//! Streams that are packed with gzip, bzip2, xz or zstd, which their first bytes show.

use std::io::{self, BufReader};

use crate::Stream;

/// `zstd --long=31`. The decoder takes no more memory than the data that it has given.
const ZSTD_WINDOW_LOG: u32 = if usize::BITS == 64 { 31 } else { 30 };

#[derive(Clone, Copy)]
pub struct Packing {
    pub name: &'static str,
    pub unpack: Unpack,
}

type Unpack = fn(Stream) -> io::Result<Stream>;

pub fn of(head: &[u8]) -> Option<Packing> {
    let (name, unpack): (_, Unpack) = match head {
        [0x1f, 0x8b, ..] => {
            ("gzip", |bytes| Ok(Box::new(flate2::read::MultiGzDecoder::new(bytes))))
        }
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] | [b'B', b'Z', b'h', _, 0x17, ..] => {
            ("bzip2", |bytes| Ok(Box::new(bzip2::read::MultiBzDecoder::new(bytes))))
        }
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            ("xz", |bytes| Ok(Box::new(lzma_rust2::XzReader::new(BufReader::new(bytes), true))))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => ("zstd", |bytes| {
            let mut decoder = zstd::Decoder::new(bytes)?;
            decoder.window_log_max(ZSTD_WINDOW_LOG)?;
            Ok(Box::new(decoder))
        }),
        _ => return None,
    };
    Some(Packing { name, unpack })
}
