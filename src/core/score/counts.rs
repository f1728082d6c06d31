//! Checked, borrowed views of count vectors: dense, ragged and sparse.
//!
//! Another thread may write to the borrowed arrays, so an offset or index is checked each time
//! that it is read.

use std::ops::Range;

use crate::error::{Error, Result};

/// Sums of whole numbers are exact in `f64` below this.
pub(crate) const EXACT_LIMIT: f64 = (1u64 << 53) as f64;

/// Numbers of any supported type.
#[derive(Debug, Clone, Copy)]
pub enum Values<'a> {
    I8(&'a [i8]),
    I16(&'a [i16]),
    I32(&'a [i32]),
    I64(&'a [i64]),
    U8(&'a [u8]),
    U16(&'a [u16]),
    U32(&'a [u32]),
    U64(&'a [u64]),
    F32(&'a [f32]),
    F64(&'a [f64]),
}

/// Evaluates `$body` with `$slice` bound to the typed slice in `$values`.
macro_rules! with_slice {
    ($values:expr, $slice:ident => $body:expr) => {
        match $values {
            $crate::score::counts::Values::I8($slice) => $body,
            $crate::score::counts::Values::I16($slice) => $body,
            $crate::score::counts::Values::I32($slice) => $body,
            $crate::score::counts::Values::I64($slice) => $body,
            $crate::score::counts::Values::U8($slice) => $body,
            $crate::score::counts::Values::U16($slice) => $body,
            $crate::score::counts::Values::U32($slice) => $body,
            $crate::score::counts::Values::U64($slice) => $body,
            $crate::score::counts::Values::F32($slice) => $body,
            $crate::score::counts::Values::F64($slice) => $body,
        }
    };
}
pub(crate) use with_slice;

impl Values<'_> {
    #[allow(clippy::len_without_is_empty, reason = "nothing asks that")]
    pub fn len(self) -> usize {
        with_slice!(self, slice => slice.len())
    }

    /// The values in `range`, or none if it runs past the end.
    pub(crate) fn part(self, range: Range<usize>) -> Self {
        macro_rules! each {
            ($($kind:ident)*) => {
                match self {
                    $(Self::$kind(slice) => Self::$kind(slice.get(range).unwrap_or_default()),)*
                }
            };
        }
        each!(I8 I16 I32 I64 U8 U16 U32 U64 F32 F64)
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F32(_) | Self::F64(_))
    }

    /// The value at `index`, or NaN past the end.
    #[inline]
    #[allow(trivial_numeric_casts, clippy::cast_lossless, clippy::unnecessary_cast)]
    pub fn get(self, index: usize) -> f64 {
        with_slice!(self, slice => slice.get(index).map_or(f64::NAN, |value| *value as f64))
    }
}

/// Offsets or class positions, in the two widths that Arrow and scipy.sparse use.
#[derive(Debug, Clone, Copy)]
pub enum Indices<'a> {
    I32(&'a [i32]),
    I64(&'a [i64]),
}

impl Indices<'_> {
    fn len(self) -> usize {
        match self {
            Self::I32(slice) => slice.len(),
            Self::I64(slice) => slice.len(),
        }
    }

    /// `None` past the end, and for a negative entry.
    #[inline(always)]
    pub fn get(self, index: usize) -> Option<usize> {
        match self {
            Self::I32(slice) => usize::try_from(*slice.get(index)?).ok(),
            Self::I64(slice) => usize::try_from(*slice.get(index)?).ok(),
        }
    }
}

/// Where each row's values lie. Strides count values, not bytes.
#[derive(Debug, Clone, Copy)]
pub enum Layout<'a> {
    Dense {
        rows: usize,
        width: usize,
        row_stride: usize,
        stride: usize,
    },
    /// With `positions`, the class of each value, this is a compressed sparse row matrix.
    Ragged {
        offsets: Indices<'a>,
        positions: Option<Indices<'a>>,
    },
}

/// How many classes a row has. Those beyond its positive values are empty.
#[derive(Debug, Clone, Copy)]
pub enum Classes<'a> {
    /// One for each stored value.
    Stored,
    /// One for each positive value.
    Present,
    Fixed(usize),
    PerRow(Indices<'a>),
}

/// One row's place among the values.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Span {
    pub start: usize,
    pub len: usize,
}

#[derive(Debug, Clone, Copy)]
pub struct Counts<'a> {
    values: Values<'a>,
    layout: Layout<'a>,
    pub(crate) classes: Classes<'a>,
}

impl<'a> Counts<'a> {
    pub fn new(values: Values<'a>, layout: Layout<'a>, classes: Classes<'a>) -> Result<Self> {
        let fits = match layout {
            Layout::Dense { rows, width, row_stride, stride } => {
                extent(&[(rows, row_stride), (width, stride)]).is_some_and(|n| n <= values.len())
            }
            Layout::Ragged { offsets, positions } => {
                offsets.len() > 0 && positions.is_none_or(|p| p.len() == values.len())
            }
        };
        let counts = Self { values, layout, classes };
        if !fits || matches!(classes, Classes::PerRow(each) if each.len() != counts.rows()) {
            return Err(Error::shape("the values do not fit the shape of the counts"));
        }
        Ok(counts)
    }

    pub(crate) fn values(&self) -> Values<'a> {
        self.values
    }

    pub(crate) fn layout(&self) -> Layout<'a> {
        self.layout
    }

    pub fn rows(&self) -> usize {
        match self.layout {
            Layout::Dense { rows, .. } => rows,
            Layout::Ragged { offsets, .. } => offsets.len().saturating_sub(1),
        }
    }

    /// The number of stored values, as a measure of work.
    pub(crate) fn cells(&self) -> usize {
        match self.layout {
            Layout::Dense { rows, width, .. } => rows.saturating_mul(width),
            Layout::Ragged { offsets, .. } => {
                let end = |row| offsets.get(row).unwrap_or(0).min(self.values.len());
                end(self.rows()).saturating_sub(end(0))
            }
        }
    }

    /// The distance between neighbouring classes of a row.
    #[inline(always)]
    pub(crate) fn stride(&self) -> usize {
        match self.layout {
            Layout::Dense { stride, .. } => stride,
            Layout::Ragged { .. } => 1,
        }
    }

    #[inline(always)]
    pub(crate) fn span(&self, row: usize) -> Result<Span> {
        match self.layout {
            Layout::Dense { width: 0, .. } => Ok(Span::default()),
            Layout::Dense { width, row_stride, .. } => {
                Ok(Span { start: row * row_stride, len: width })
            }
            Layout::Ragged { offsets, .. } => match (offsets.get(row), offsets.get(row + 1)) {
                (Some(start), Some(end)) if start <= end && end <= self.values.len() => {
                    Ok(Span { start, len: end - start })
                }
                _ => Err(self.bad_offsets(row)),
            },
        }
    }

    /// Sets `spans` to those of many rows, in a loop without branches where the offsets are sound.
    pub(crate) fn spans(&self, rows: Range<usize>, spans: &mut Vec<Span>) -> Result<()> {
        fn append<T: Copy + Into<i64>>(offsets: Option<&[T]>, spans: &mut Vec<Span>) {
            let offset = |offset: T| offset.into() as usize;
            spans.extend(offsets.unwrap_or_default().windows(2).map(|pair| {
                let start = offset(pair[0]);
                Span { start, len: offset(pair[1]).wrapping_sub(start) }
            }));
        }
        spans.clear();
        match self.layout {
            Layout::Ragged { offsets: Indices::I32(all), .. } => {
                append(all.get(rows.start..=rows.end), spans);
            }
            Layout::Ragged { offsets: Indices::I64(all), .. } => {
                append(all.get(rows.start..=rows.end), spans);
            }
            Layout::Dense { .. } => {}
        }
        let size = self.values.len();
        let sound = |sound, span: &Span| {
            sound & (span.start <= size) & (span.len <= size.wrapping_sub(span.start))
        };
        if spans.len() != rows.len() || !spans.iter().fold(true, sound) {
            spans.clear();
            for row in rows {
                spans.push(self.span(row)?);
            }
        }
        Ok(())
    }

    #[cold]
    fn bad_offsets(&self, row: usize) -> Error {
        Error::Shape(format!(
            "the offsets of row {row} fall, or lie outside the {} values",
            self.values.len()
        ))
    }

    /// The class of a row's `nth` stored value.
    #[inline(always)]
    pub(crate) fn class(&self, span: Span, nth: usize) -> Option<usize> {
        match self.layout {
            Layout::Ragged { positions: Some(positions), .. } => positions.get(span.start + nth),
            _ => Some(nth),
        }
    }

    /// A row's values, one by one: for paths where speed does not matter.
    pub(crate) fn row_values(&self, span: Span) -> impl Iterator<Item = f64> {
        (0..span.len).map(move |nth| self.values.get(span.start + nth * self.stride()))
    }

    /// The class and the count of each positive value of a row, which must be valid.
    pub fn present(&self, row: usize) -> Result<impl Iterator<Item = (usize, f64)>> {
        let span = self.span(row)?;
        if let Some(fault) = self.fault(row, span) {
            return Err(fault);
        }
        let positive = self.row_values(span).enumerate().filter(|(_, count)| *count > 0.0);
        Ok(positive.filter_map(move |(nth, count)| Some((self.class(span, nth)?, count))))
    }

    /// What makes a row invalid, if anything.
    pub(crate) fn fault(&self, row: usize, span: Span) -> Option<Error> {
        let mut total = 0.0;
        for (nth, value) in self.row_values(span).enumerate() {
            if !(0.0..f64::INFINITY).contains(&value) {
                let class = self.class(span, nth).unwrap_or(nth);
                return Some(Error::Count { row, class, value });
            }
            total += value;
        }
        let whole = || self.row_values(span).all(|value| value.fract() == 0.0);
        let too_large = total >= EXACT_LIMIT && (total.is_infinite() || whole());
        too_large.then_some(Error::Total { row, total })
    }

    /// Finds the first of `rows` that the kernel found invalid, and says why.
    #[cold]
    pub(crate) fn explain(&self, mut rows: Range<usize>) -> Error {
        let fault = |row| self.span(row).map_or_else(Some, |span| self.fault(row, span));
        let changed = || Error::shape("the counts changed while they were being scored");
        rows.find_map(fault).unwrap_or_else(changed)
    }
}

/// How many values an array with these (length, stride) axes spans; `None` on overflow.
pub fn extent(axes: &[(usize, usize)]) -> Option<usize> {
    if axes.iter().any(|&(len, _)| len == 0) {
        return Some(0);
    }
    axes.iter()
        .try_fold(1usize, |sum, &(len, stride)| sum.checked_add((len - 1).checked_mul(stride)?))
}
