//! Streams that are packed with gzip, bzip2, xz or zstd, which their first bytes show.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::GzDecoder;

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
        [0x1f, 0x8b, ..] => ("gzip", |bytes| {
            Ok(Box::new(Gzip(Some(GzDecoder::new(BufReader::with_capacity(1 << 15, bytes))))))
        }),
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

/// Members one after another. Zeros may follow them, as when the tar of macOS writes to a pipe.
struct Gzip(Option<GzDecoder<BufReader<Stream>>>);

impl Read for Gzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let length = member.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            let rest = member.get_mut();
            while let zeros @ 1.. = rest.fill_buf()?.iter().take_while(|it| **it == 0).count() {
                rest.consume(zeros);
            }
            let has_more = !rest.buffer().is_empty();
            self.0 = self.0.take().filter(|_| has_more).map(|it| GzDecoder::new(it.into_inner()));
        }
        Ok(0)
    }
}
