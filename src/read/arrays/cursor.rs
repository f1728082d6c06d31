//! Reads some columns of one array, a block of rows at a time.

use std::io::Read;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array};
use bytes::Bytes;

use super::array::{Array, Content, Data};
use super::element::Element;
use crate::fault::{Cause, Fault, Limit, Result};
use crate::limits::{MAX_HELD_BYTES, MAX_ROW_BYTES};
use crate::source::{Stream, skip};
use lrid_core::parallel::Stop;
use lrid_store::stored::Stored;

/// Shares in half precision, or rounded for print, add up only so well.
const SHARES_TOLERANCE: f64 = 0.02;

/// What is taken from each row of an array.
#[derive(Clone, Copy)]
pub enum Pick {
    /// The element at this byte of the row.
    At(usize, Element),
    /// The position of the largest of all its elements.
    Largest(Element),
    Text,
}

pub struct Cursor {
    picks: Vec<Pick>,
    /// The bytes of a row that are read.
    pub row_bytes: usize,
    next_row: usize,
    place: Place,
}

enum Place {
    Rows(Stream),
    /// Where the columns of each pick start.
    Columns(Stored, Vec<Vec<u64>>),
    Texts(ArrayRef),
}

pub fn cut_off() -> Fault {
    Fault::damaged("array", "it ends before its last value")
}

/// Appends `length` bytes. Memory is taken only as they come.
pub fn read_into(stream: &mut impl Read, length: usize, bytes: &mut Vec<u8>) -> Result<()> {
    let read = stream.take(length as u64).read_to_end(bytes)?;
    if read < length { Err(cut_off()) } else { Ok(()) }
}

impl Cursor {
    /// No more than the first `rows` will be asked for.
    pub fn new(array: &Array, picks: Vec<Pick>, rows: usize, stop: &Stop) -> Result<Self> {
        let (size, data) = match &array.content {
            Content::Plain(element, data) => (element.size, data),
            Content::Records(_, size, data) => (*size, data),
            Content::Texts(load) => {
                let texts = Some(load(stop)?).filter(|texts| texts.len() == array.rows());
                let place = Place::Texts(texts.ok_or_else(cut_off)?);
                return Ok(Self { picks, row_bytes: 1, next_row: 0, place });
            }
            Content::Unread(_) => return Err(array.refusal()),
        };
        let mut row_bytes = size.saturating_mul(array.width());
        if row_bytes > MAX_ROW_BYTES {
            return Err(Limit::RowBytes.into());
        }
        let place = if array.is_by_columns && array.width() > 1 {
            let columns = |pick: &Pick| match pick {
                Pick::At(offset, _) => vec![offset / size],
                _ => (0..array.width()).collect(),
            };
            let columns: Vec<_> = picks.iter().map(columns).collect();
            row_bytes = size * columns.iter().map(Vec::len).sum::<usize>();
            by_columns(
                data,
                &columns,
                [array.rows(), rows].map(|it| it.saturating_mul(size)),
                stop,
            )?
        } else {
            Place::Rows(match data {
                Data::At(stored, start) => {
                    let length = (row_bytes as u64).saturating_mul(array.rows() as u64);
                    Box::new(stored.reader(*start).take(length))
                }
                Data::Packed(open) => open(stop)?,
            })
        };
        Ok(Self { picks, row_bytes, next_row: 0, place })
    }

    /// For each pick, the bytes from its first cell on, and how far apart its cells are.
    pub fn next_bytes(&mut self, rows: usize) -> Result<Vec<(Bytes, usize)>> {
        let first = self.next_row;
        self.next_row += rows;
        match &mut self.place {
            Place::Rows(stream) => {
                let mut bytes = Vec::with_capacity(rows * self.row_bytes);
                read_into(stream, rows * self.row_bytes, &mut bytes)?;
                let bytes = Bytes::from(bytes);
                let start = |pick: &Pick| if let Pick::At(offset, _) = pick { *offset } else { 0 };
                Ok(self.picks.iter().map(|it| (bytes.slice(start(it)..), self.row_bytes)).collect())
            }
            Place::Columns(stored, starts) => {
                let of_pick = |(pick, starts): (&Pick, &Vec<u64>)| {
                    let (Pick::At(_, element) | Pick::Largest(element)) = pick else {
                        return Err(cut_off());
                    };
                    let (size, stride) = (element.size, element.size * starts.len());
                    let mut bytes = vec![0; rows * stride];
                    for (nth, start) in starts.iter().enumerate() {
                        let column = stored.bytes(start + (first * size) as u64, rows * size)?;
                        for (row, cell) in bytes.chunks_mut(stride).zip(column.chunks(size)) {
                            row[nth * size..][..size].copy_from_slice(cell);
                        }
                    }
                    Ok((bytes.into(), stride))
                };
                self.picks.iter().zip(&*starts).map(of_pick).collect()
            }
            Place::Texts(_) => Ok(Vec::new()),
        }
    }

    /// An array for each pick.
    pub fn next(&mut self, rows: usize) -> Result<Vec<ArrayRef>> {
        let (first, blocks) = (self.next_row, self.next_bytes(rows)?);
        if let Place::Texts(texts) = &self.place {
            return Ok(vec![texts.slice(first, rows); self.picks.len()]);
        }
        let decode = |(pick, (bytes, stride)): (&Pick, (Bytes, usize))| match *pick {
            Pick::At(_, element) => element.gather(&bytes, stride),
            Pick::Largest(element) => {
                let class = |(nth, row): (usize, &[u8])| {
                    hot_position(row.chunks(element.size).map(|cell| element.number(cell)))
                        .map(Hot::position)
                        .ok_or_else(|| Fault::from(Cause::NotOneHot { row: first + nth }))
                };
                let classes = bytes.chunks(stride).enumerate().map(class);
                Ok(Arc::new(classes.collect::<Result<Int64Array>>()?) as ArrayRef)
            }
            Pick::Text => Err(cut_off()),
        };
        self.picks.iter().zip(blocks).map(decode).collect()
    }

    pub fn finish(self, stop: &Stop) -> Result<()> {
        if let Place::Rows(mut stream) = self.place {
            skip(&mut stream, u64::MAX, stop)?;
        }
        Ok(())
    }
}

/// A packed array is passed through once, and the first `kept` bytes of the wanted columns are held.
fn by_columns(
    data: &Data,
    columns: &[Vec<usize>],
    [whole, kept]: [usize; 2],
    stop: &Stop,
) -> Result<Place> {
    let starts = |start: &dyn Fn(usize) -> u64| {
        columns.iter().map(|own| own.iter().map(|column| start(*column)).collect()).collect()
    };
    let open = match data {
        Data::Packed(open) => open,
        Data::At(stored, first) => {
            let starts = starts(&|column| first + column as u64 * whole as u64);
            return Ok(Place::Columns(stored.clone(), starts));
        }
    };
    let mut wanted = columns.concat();
    wanted.sort_unstable();
    wanted.dedup();
    if wanted.len().saturating_mul(kept) > MAX_HELD_BYTES {
        return Err(Limit::HeldBytes.into());
    }
    let (mut stream, mut held, mut position) = (open(stop)?, Vec::new(), 0);
    held.try_reserve_exact(wanted.len() * kept).map_err(|_| Cause::OutOfMemory)?;
    for &column in &wanted {
        let start = column as u64 * whole as u64;
        skip(&mut stream, start - position, stop)?;
        read_into(&mut stream, kept, &mut held)?;
        position = start + kept as u64;
    }
    if kept == whole {
        skip(&mut stream, u64::MAX, stop)?;
    }
    let starts = starts(&|column| (wanted.partition_point(|it| *it < column) * kept) as u64);
    Ok(Place::Columns(Stored::held(held), starts))
}

/// A row that gives a class by a position.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Hot {
    Nowhere,
    One(usize),
    Likeliest(usize),
}

impl Hot {
    fn position(self) -> Option<i64> {
        match self {
            Self::Nowhere => None,
            Self::One(position) | Self::Likeliest(position) => Some(position as i64),
        }
    }
}

/// `None` unless the row is a 1 among 0 or -1, shares that add up to 1, or all 0 or NaN.
pub fn hot_position(row: impl Iterator<Item = f64>) -> Option<Hot> {
    let (mut largest, mut position, mut sum) = (0.0, 0, 0.0);
    let (mut are_marks, mut are_shares, mut ones, mut is_blank) = (true, true, 0, true);
    for (nth, value) in row.enumerate() {
        if value > largest {
            (largest, position) = (value, nth);
        }
        sum += value;
        ones += usize::from(value == 1.0);
        are_marks &= value == 0.0 || value.abs() == 1.0;
        are_shares &= value >= 0.0;
        is_blank &= value == 0.0 || value.is_nan();
    }
    if are_marks && ones == 1 {
        return Some(Hot::One(position));
    }
    let is_whole = are_shares && (sum - 1.0).abs() <= SHARES_TOLERANCE;
    is_whole.then_some(Hot::Likeliest(position)).or(is_blank.then_some(Hot::Nowhere))
}
