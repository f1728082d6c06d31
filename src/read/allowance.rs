//! How much may be unpacked from one archive, with all that is packed inside it.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::fault::{Limit, Result};
use super::limits::{MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO};
use super::source::Stream;

/// Its clones draw on the same bytes.
#[derive(Clone)]
pub struct Allowance(Arc<AtomicU64>);

struct Drawing(Stream, Allowance);

impl Allowance {
    pub fn for_archive(size: u64) -> Self {
        let bytes = size.saturating_mul(MAX_UNPACKED_RATIO as u64);
        Self(Arc::new(bytes.saturating_add(MAX_UNPACKED_BYTES as u64).into()))
    }

    /// Refuses a size that is known beforehand, and draws nothing.
    pub fn check(&self, bytes: u64) -> Result<()> {
        if bytes > self.0.load(Relaxed) { Err(Limit::UnpackedBytes.into()) } else { Ok(()) }
    }

    pub fn drawn_by(&self, stream: Stream) -> Stream {
        Box::new(Drawing(stream, self.clone()))
    }
}

impl Read for Drawing {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        let draw = |left: u64| left.checked_sub(length as u64);
        match self.1.0.fetch_update(Relaxed, Relaxed, draw) {
            Ok(_) => Ok(length),
            Err(_) => Err(io::Error::other(super::fault::Fault::from(Limit::UnpackedBytes))),
        }
    }
}
