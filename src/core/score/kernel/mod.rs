//! From rows of counts to the per-row sums that the formulas need.
//!
//! The arithmetic is written once, on vectors of eight `f64`, in [`balance`] and [`sums`]. It reads
//! a *tile*: a few kilobytes of counts that [`load`] has converted and padded with zeros. Zeros add
//! nothing to any sum, and empty classes are accounted for by their number, so dense, ragged and
//! sparse rows all look alike from there on.
//!
//! Short rows go eight at a time, one in each lane ([`across`]), sorted by length ([`window`]).
//! A long row has all the lanes to itself ([`along`]).
//!
//! The divergence, which LRID is made of, costs the most. It has an [`exact`] sum for any row, and
//! [`quick`] ones for short rows of counts away from balance. When nothing else is wanted, small
//! integers skip the tile too ([`in_place`]).
//!
//! The measures beyond the paper take a further pass over the tile ([`extras`], [`shifts`]).
//!
//! Which arithmetic a row gets depends on that row alone, and lanes never mix, so its result does
//! not depend on its neighbours or on the thread count.

pub mod across;
pub mod along;
mod balance;
mod band;
mod direct;
mod exact;
pub mod extras;
pub mod in_place;
mod load;
pub mod logarithm;
mod prefetch;
mod quick;
pub mod shifts;
pub mod single;
pub mod sums;
mod table;
#[cfg(test)]
mod tests;
mod widen;
pub mod window;

use std::ops::Range;

use fearless_simd::prelude::*;

use self::balance::Census;
use self::window::Grid;
use crate::score::counts::{Classes, Counts, Span};
use crate::score::metric::Needs;
use crate::score::reference::Reference;

pub type Vector<S> = fearless_simd::f64x8<S>;
pub const LANES: usize = 8;

/// Adding a smaller integer to the bits of this adds it to the value.
const TWO_TO_52: f64 = power_of_two(52);

/// The most values that a row may have and still share a vector with other rows.
pub const SHORT_ROW: usize = 256;

const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// A short length as a float. The conversion instruction would wait for the last value in its
/// register, and so chain one group's work to the next.
#[inline(always)]
fn length(len: usize) -> f64 {
    f64::from_bits(len as u64 | TWO_TO_52.to_bits()) - TWO_TO_52
}

/// One step of a tile: eight counts, or one that stands in every lane.
pub trait Cell<S: Simd>: Copy {
    fn lanes(self, simd: S) -> Vector<S>;
}

impl<S: Simd> Cell<S> for Vector<S> {
    #[inline(always)]
    fn lanes(self, _: S) -> Vector<S> {
        self
    }
}

impl<S: Simd> Cell<S> for f64 {
    #[inline(always)]
    fn lanes(self, simd: S) -> Vector<S> {
        Vector::splat(simd, self)
    }
}

/// Short rows, in the order of the lanes that they take.
#[derive(Clone)]
pub enum Places<'a> {
    /// A multiple of eight.
    Run(Range<usize>, Grid),
    Listed(&'a [(usize, Span)]),
}

impl Places<'_> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        match self {
            Self::Run(rows, _) => rows.len(),
            Self::Listed(rows) => rows.len(),
        }
    }

    /// Splits off the first `len`.
    #[inline(always)]
    pub fn take(&mut self, len: usize) -> Self {
        match self {
            Self::Run(rows, grid) => {
                let first = Self::Run(rows.start..rows.start + len, *grid);
                rows.start += len;
                grid.start += len * grid.row_stride;
                first
            }
            Self::Listed(rows) => Self::Listed(rows.split_off(..len).unwrap_or_default()),
        }
    }

    /// Appends to `list` the rows from `first` on whose bits are set in `chosen`.
    #[inline(always)]
    fn list(&self, first: usize, mut chosen: u64, list: &mut Vec<(usize, Span)>) {
        let each = (0..chosen.count_ones()).map(|_| {
            let nth = first + chosen.trailing_zeros() as usize;
            chosen &= chosen - 1;
            nth
        });
        match *self {
            Self::Run(Range { start, .. }, grid) => {
                list.extend(each.map(|nth| (start + nth, grid.span(nth))));
            }
            Self::Listed(rows) => list.extend(each.map(|nth| rows[nth])),
        }
    }

    /// A lane that has no row gets an empty one, past any batch.
    #[inline(always)]
    fn get(&self, nth: usize) -> (usize, Span) {
        match self {
            Self::Run(rows, grid) => (rows.start + nth, grid.span(nth)),
            Self::Listed(rows) => rows.get(nth).copied().unwrap_or((usize::MAX, Span::default())),
        }
    }
}

/// The positions of the bits that are set.
struct SetBits(u64);

impl Iterator for SetBits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lowest = std::num::NonZero::new(self.0)?.trailing_zeros() as usize;
        self.0 &= self.0 - 1;
        Some(lowest)
    }
}

/// What stays the same through a call.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub counts: &'a Counts<'a>,
    pub plan: Plan<'a>,
}

/// Which sums are wanted, and what they depend on besides the counts.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub needs: Needs,
    /// The precision that float counts came in; `None` for integers.
    pub epsilon: Option<f64>,
    /// Present when `needs` has any sum that reads it.
    pub reference: Option<&'a Reference>,
}

impl Job<'_> {
    /// The number of classes of the row in each lane.
    #[inline(always)]
    fn class_counts<S: Simd>(
        &self,
        stored: Vector<S>,
        census: &Census<S>,
        row_in_lane: impl Fn(usize) -> usize,
    ) -> Vector<S> {
        match self.counts.classes {
            Classes::Stored => stored,
            Classes::Present => census.present,
            Classes::Fixed(classes) => census.present.max(classes as f64),
            Classes::PerRow(each) => census.present.max(Vector::from_fn(stored.simd, |lane| {
                each.get(row_in_lane(lane)).unwrap_or(0) as f64
            })),
        }
    }
}

/// `buffer[cells]`, after making room for it.
#[inline(always)]
fn grown<T: Copy>(buffer: &mut Vec<T>, filler: T, cells: Range<usize>) -> &mut [T] {
    if buffer.len() < cells.end {
        buffer.resize(cells.end, filler);
    }
    &mut buffer[cells]
}
