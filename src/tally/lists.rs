//! Several labels a row: which of the labels, that lie end to end, belong to which row.

use std::ops::Range;

use arrow_data::ArrayData;
use arrow_schema::{DataType, FieldRef};

use super::column::{Bits, Chunk, whole};
use lrid_core::score::counts::Indices;

/// Stands for the place of the missing label that a null list counts as.
pub const NO_ITEM: usize = usize::MAX;

#[derive(Debug, Clone, Copy)]
pub enum Starts<'a> {
    /// One more than the rows.
    Offsets(Indices<'a>),
    /// Lists of one size, of which so many come before the first row.
    Even { size: usize, skipped: usize },
}

/// Some rows. Whatever their starts say, no label outside their own is counted.
#[derive(Debug, Clone, Copy)]
pub struct ListChunk<'a> {
    pub rows: usize,
    pub starts: Starts<'a>,
    /// Clear for a null list, whose labels may be anything.
    pub validity: Option<Bits<'a>>,
    /// How many labels the starts lead into.
    pub items: usize,
}

/// The field of the items, if this is a type of list that can be counted.
pub fn item_field(kind: &DataType) -> Option<&FieldRef> {
    match kind {
        DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _) => {
            Some(item)
        }
        _ => None,
    }
}

impl<'a> ListChunk<'a> {
    /// With its labels. `None` unless these are lists of single values.
    pub fn of_arrow(data: &'a ArrayData) -> Option<(Self, Chunk<'a>)> {
        let offsets = |width: usize| {
            data.buffers().first()?.as_slice().get(data.offset().checked_mul(width)?..)
        };
        let starts = match data.data_type() {
            DataType::List(_) => Starts::Offsets(Indices::I32(whole(offsets(4)?)?)),
            DataType::LargeList(_) => Starts::Offsets(Indices::I64(whole(offsets(8)?)?)),
            DataType::FixedSizeList(_, size) => {
                Starts::Even { size: usize::try_from(*size).ok()?, skipped: data.offset() }
            }
            _ => return None,
        };
        let labels = Chunk::of_arrow(data.child_data().first()?)?;
        let validity = Bits::validity_of(data);
        Some((Self { rows: data.len(), starts, validity, items: labels.len }, labels))
    }

    #[inline(always)]
    pub(super) fn start(&self, row: usize) -> usize {
        let start = match self.starts {
            Starts::Offsets(offsets) => offsets.get(row).unwrap_or(0),
            Starts::Even { size, skipped } => size.saturating_mul(skipped + row),
        };
        start.min(self.items)
    }
}

/// A chunk, with the rows and the labels of those before it.
#[derive(Debug)]
pub(super) struct Placed<'a> {
    pub chunk: ListChunk<'a>,
    pub first_row: usize,
    pub first_item: usize,
}

#[derive(Debug)]
pub struct Lists<'a> {
    chunks: Vec<Placed<'a>>,
}

impl<'a> Lists<'a> {
    pub fn new(chunks: impl IntoIterator<Item = ListChunk<'a>>) -> Self {
        let (mut first_row, mut first_item) = (0, 0);
        let place = |chunk: ListChunk<'a>| {
            let placed = Placed { chunk, first_row, first_item };
            first_row = first_row.saturating_add(chunk.rows);
            first_item = first_item.saturating_add(chunk.items);
            placed
        };
        Self { chunks: chunks.into_iter().map(place).collect() }
    }

    pub fn rows(&self) -> usize {
        self.chunks.last().map_or(0, |last| last.first_row + last.chunk.rows)
    }

    pub(super) fn items(&self) -> usize {
        self.chunks.last().map_or(0, |last| last.first_item + last.chunk.items)
    }

    /// The row of a label, and its position in that row's list. `None` for [`NO_ITEM`].
    pub fn locate(&self, item: usize) -> Option<(usize, usize)> {
        let nth = self.chunks.partition_point(|it| it.first_item + it.chunk.items <= item);
        let Placed { chunk, first_row, first_item } = self.chunks.get(nth)?;
        let (item, mut low, mut high) = (item - first_item, 0, chunk.rows);
        while high - low > 1 {
            let middle = low.midpoint(high);
            (low, high) = if chunk.start(middle) <= item { (middle, high) } else { (low, middle) };
        }
        Some((first_row + low, item.saturating_sub(chunk.start(low))))
    }

    /// The chunks that hold `rows`, each with its own part of them.
    pub(super) fn pieces(
        &self,
        rows: Range<usize>,
    ) -> impl Iterator<Item = (&Placed<'a>, Range<usize>)> {
        let first = self.chunks.partition_point(|it| it.first_row + it.chunk.rows <= rows.start);
        self.chunks[first..].iter().map_while(move |placed| {
            let end = rows.end.checked_sub(placed.first_row)?.min(placed.chunk.rows);
            Some((placed, rows.start.saturating_sub(placed.first_row)..end))
        })
    }
}
