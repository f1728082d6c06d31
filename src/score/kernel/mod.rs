//! From rows of counts to the per-row sums that the formulas need.
//!
//! The arithmetic is written once, on vectors of eight `f64`, in [`balance`] and [`sums`]. It reads
//! a *tile*: a few kilobytes of counts that [`load`] has converted and padded with zeros. Zeros add
//! nothing to any sum, and empty classes are accounted for by their number, so dense, ragged and
//! sparse rows all look alike from there on.
//!
//! Short rows go eight at a time, one in each lane ([`across`]), sorted by length ([`window`]).
//! A long row has all the lanes to itself ([`along`]). Which way a row goes depends on its length
//! alone, and lanes never mix, so its result does not depend on its neighbours or on the thread
//! count.

pub mod across;
pub mod along;
mod balance;
mod band;
mod load;
pub mod logarithm;
mod prefetch;
pub mod single;
pub mod sums;
mod widen;
pub mod window;

use std::ops::Range;

use fearless_simd::prelude::*;

use self::balance::Census;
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

/// The rows in a block's lanes, in order.
pub enum Places<'a> {
    Run(Range<usize>),
    Listed(&'a [(usize, Span)]),
}

impl Places<'_> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        match self {
            Self::Run(rows) => rows.len(),
            Self::Listed(rows) => rows.len(),
        }
    }

    /// A lane that has no row gets one past any batch.
    #[inline(always)]
    fn row(&self, nth: usize) -> usize {
        match self {
            Self::Run(rows) => rows.start + nth,
            Self::Listed(rows) => rows.get(nth).map_or(usize::MAX, |(row, _)| *row),
        }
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
    /// Present when `needs` has the shift.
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
