//! Borrowed columns of labels or keys, as raw bytes.
//!
//! Values are told apart by their bytes alone. What they mean, and which are equal though their
//! bytes differ (0.0 and -0.0) or missing (NaN), is settled afterwards, once for each.

use std::borrow::Cow;
use std::ops::Range;

use arrow_data::ArrayData;
use arrow_schema::DataType;

use lrid_core::score::counts::Indices;

/// A cell of text; `None` where its format says "no value".
pub type Cell<'a> = Option<Cow<'a, [u8]>>;

/// One bit for each row, the lowest first.
#[derive(Debug, Clone, Copy)]
pub struct Bits<'a> {
    pub bytes: &'a [u8],
    pub offset: usize,
}

impl<'a> Bits<'a> {
    /// `None` where nothing is null.
    pub(super) fn validity_of(data: &'a ArrayData) -> Option<Self> {
        let nulls = data.nulls().filter(|nulls| nulls.null_count() > 0)?;
        Some(Self { bytes: nulls.validity(), offset: nulls.offset() })
    }

    #[inline(always)]
    pub(super) fn get(self, row: usize) -> bool {
        let bit = self.offset + row;
        self.bytes.get(bit / 8).is_some_and(|byte| byte >> (bit % 8) & 1 == 1)
    }
}

/// The layouts of NumPy, Arrow and text. A value that lies outside its buffer reads as empty.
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
    /// Positions, each of `width` bytes, in a list of values.
    Coded {
        bytes: &'a [u8],
        width: usize,
        values: &'a ArrayData,
    },
    /// Every so many of the cells of some rows.
    Cells {
        cells: &'a [Cell<'a>],
        stride: usize,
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

impl<'a> Chunk<'a> {
    /// `None` for a type that holds more than one value in a row.
    pub fn of_arrow(data: &'a ArrayData) -> Option<Self> {
        let buffer = |nth: usize| Some(data.buffers().get(nth)?.as_slice());
        let from_offset = |width: usize| buffer(0)?.get(data.offset().checked_mul(width)?..);
        let storage = match data.data_type() {
            DataType::Boolean => Storage::Bits(Bits { bytes: buffer(0)?, offset: data.offset() }),
            DataType::Utf8 | DataType::Binary => Storage::Offsets {
                offsets: Indices::I32(whole(from_offset(4)?)?),
                bytes: buffer(1)?,
            },
            DataType::LargeUtf8 | DataType::LargeBinary => Storage::Offsets {
                offsets: Indices::I64(whole(from_offset(8)?)?),
                bytes: buffer(1)?,
            },
            DataType::Utf8View | DataType::BinaryView => Storage::Views {
                views: from_offset(16)?.as_chunks().0,
                buffers: (1..).map_while(buffer).collect(),
            },
            DataType::Dictionary(key, _) => {
                let (width, values) = (key.primitive_width()?, data.child_data().first()?);
                Self::of_arrow(values)?;
                Storage::Coded { bytes: from_offset(width)?, width, values }
            }
            DataType::Null => Storage::Cells { cells: &[], stride: 0 },
            other => {
                let width = match other {
                    DataType::FixedSizeBinary(width) => usize::try_from(*width).ok()?,
                    _ => other.primitive_width()?,
                };
                Storage::Fixed { bytes: from_offset(width)?, width }
            }
        };
        Some(Self { len: data.len(), storage, validity: Bits::validity_of(data) })
    }
}

/// A buffer may be padded to any length.
pub(super) fn whole<T: bytemuck::Pod>(bytes: &[u8]) -> Option<&[T]> {
    bytemuck::try_cast_slice(&bytes[..bytes.len() - bytes.len() % size_of::<T>()]).ok()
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

    #[allow(clippy::len_without_is_empty, reason = "nothing asks that")]
    pub fn len(&self) -> usize {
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
            [Chunk { storage: Storage::Cells { stride: 0, .. }, validity: None, .. }] => {
                Some(usize::MAX)
            }
            _ => None,
        }
    }
}
