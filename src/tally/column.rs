//! Borrowed columns of labels or keys, as raw bytes.
//!
//! Values are told apart by their bytes alone. What they mean, and which are equal though their
//! bytes differ (0.0 and -0.0) or missing (NaN), is settled afterwards, once for each.

use std::ops::Range;

use crate::score::counts::Indices;

/// One bit for each row, the lowest first.
#[derive(Debug, Clone, Copy)]
pub struct Bits<'a> {
    pub bytes: &'a [u8],
    pub offset: usize,
}

impl Bits<'_> {
    #[inline(always)]
    pub(super) fn get(self, row: usize) -> bool {
        let bit = self.offset + row;
        self.bytes.get(bit / 8).is_some_and(|byte| byte >> (bit % 8) & 1 == 1)
    }
}

/// The layouts of NumPy and Arrow. A value that lies outside its buffer reads as empty.
#[derive(Debug, Clone)]
pub enum Storage<'a> {
    Fixed {
        bytes: &'a [u8],
        width: usize,
    },
    Bits(Bits<'a>),
    Offsets {
        offsets: Indices<'a>,
        bytes: &'a [u8],
    },
    Views {
        views: &'a [[u8; 16]],
        buffers: Vec<&'a [u8]>,
    },
    /// Nothing is stored: the value is the row's number over this length.
    Runs(std::num::NonZeroUsize),
}

#[derive(Debug, Clone)]
pub struct Chunk<'a> {
    pub len: usize,
    pub storage: Storage<'a>,
    /// Clear for a null.
    pub validity: Option<Bits<'a>>,
}

#[derive(Debug)]
pub struct Column<'a> {
    chunks: Vec<Chunk<'a>>,
    ends: Vec<usize>,
}

impl<'a> Column<'a> {
    pub fn new(chunks: Vec<Chunk<'a>>) -> Self {
        let mut end = 0usize;
        let ends = chunks.iter().map(|chunk| {
            end = end.saturating_add(chunk.len);
            end
        });
        Self { ends: ends.collect(), chunks }
    }

    pub(super) fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// The chunks that hold `rows`, each with its first row and its own part of them.
    #[inline(always)]
    pub(super) fn pieces(
        &self,
        rows: Range<usize>,
    ) -> impl Iterator<Item = (&Chunk<'a>, usize, Range<usize>)> {
        let first = self.ends.partition_point(|end| *end <= rows.start);
        let chunks = self.chunks[first..].iter().zip(&self.ends[first..]);
        chunks.map_while(move |(chunk, &end)| {
            let start = end - chunk.len;
            let part = || rows.start.saturating_sub(start)..end.min(rows.end) - start;
            (start < rows.end).then(|| (chunk, start, part()))
        })
    }

    /// The whole column, if it is one run of single bytes without nulls.
    pub(super) fn as_bytes(&self) -> Option<&'a [u8]> {
        match self.chunks[..] {
            [Chunk { len, storage: Storage::Fixed { bytes, width: 1 }, validity: None }] => {
                bytes.get(..len)
            }
            _ => None,
        }
    }

    pub(super) fn run_length(&self) -> Option<usize> {
        match self.chunks[..] {
            [Chunk { storage: Storage::Runs(length), .. }] => Some(length.get()),
            _ => None,
        }
    }
}
