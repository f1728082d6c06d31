//! Amounts that several readers draw on, such as how much may be unpacked from one archive.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Stream;
use crate::limits::{MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO};
use crate::problem::Problem;

/// Its clones draw on the same amount.
#[derive(Clone)]
pub struct Budget(Arc<(AtomicU64, Problem)>);

struct Drawing(Stream, Budget);

pub(crate) fn in_proportion(size: u64) -> u64 {
    size.saturating_mul(MAX_UNPACKED_RATIO).saturating_add(MAX_UNPACKED_BYTES)
}

impl Budget {
    /// To draw more than `amount` is that problem.
    pub(crate) fn new(amount: u64, problem: Problem) -> Self {
        Self(Arc::new((amount.into(), problem)))
    }

    /// What may be unpacked from an archive of this size, with all that is packed inside it.
    pub fn for_archive(size: u64) -> Self {
        Self::new(in_proportion(size), Problem::UnpacksTooFar)
    }

    /// Refuses an amount that is known beforehand, and draws nothing.
    pub fn check(&self, amount: u64) -> io::Result<()> {
        if amount > self.0.0.load(Relaxed) { Err(self.0.1.clone().into()) } else { Ok(()) }
    }

    pub(crate) fn draw(&self, amount: u64) -> io::Result<()> {
        let drawn = self.0.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(amount));
        drawn.map(drop).map_err(|_| self.0.1.clone().into())
    }

    pub fn drawn_by(&self, stream: Stream) -> Stream {
        Box::new(Drawing(stream, self.clone()))
    }
}

impl Read for Drawing {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.draw(length as u64).map(|()| length)
    }
}
