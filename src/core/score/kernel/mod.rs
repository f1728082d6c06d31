//! From rows of counts to the per-row sums that the formulas need.
//!
//! The arithmetic is written once, on vectors of eight `f64`, in [`balance`], [`linear`] and
//! [`sums`]. Zeros add nothing to any sum, and empty classes are accounted for by their number, so
//! dense, ragged and sparse rows all look alike to it. Rows reach it in one of three ways:
//!
//! | Way          | Rows                          | Reads                                        |
//! |--------------|-------------------------------|----------------------------------------------|
//! | [`across`]   | Short ones, one in each lane  | A *tile*: some kilobytes that [`load`] turns |
//! | [`along`]    | Long ones, each in all lanes  | The counts where they lie, or tiles of them  |
//! | [`in_place`] | Small integers, for LRID only | The counts where they lie, with no lanes     |
//!
//! The divergence, which LRID is made of, costs the most. It has an [`exact`] sum for any row, and
//! [`quick`] ones for counts away from balance. The measures beyond the paper take a further pass
//! over a tile ([`extras`], [`shifts`]).
//!
//! Which arithmetic a row gets depends on that row alone, and rows never mix. Where a row can take
//! either of two ways, both give the same bits. So its result does not depend on its neighbours,
//! on the other measures or on the thread count.

pub mod across;
mod adjacent;
pub mod along;
mod balance;
mod band;
mod direct;
mod exact;
pub mod extras;
pub mod in_place;
mod linear;
mod load;
pub mod logarithm;
mod long_row;
mod partial;
pub mod prefetch;
mod quick;
mod root;
mod row;
pub mod shifts;
pub mod single;
mod source;
pub mod sums;
mod table;
mod widen;
pub mod window;

use std::ops::Range;

use fearless_simd::prelude::*;

use self::balance::Census;
use self::extras::Extras;
use self::sums::Summary;
use self::window::Grid;
use crate::score::counts::{Classes, Counts, Layout, Span};
use crate::score::metric::Needs;
use crate::score::reference::Reference;

pub type Vector<S> = fearless_simd::f64x8<S>;
pub const LANES: usize = 8;

/// Adding a smaller integer to the bits of this adds it to the value.
const TWO_TO_52: f64 = power_of_two(52);

/// The most values that a row may have and still share a vector with other rows.
pub const SHORT_ROW: usize = 256;

/// A longer row than this is summed in parts.
const PART: usize = 1 << 15;

/// Known when the kernel is compiled for `S`.
#[inline(always)]
fn is_avx512<S: Simd>(simd: S) -> bool {
    #[cfg(target_arch = "x86_64")]
    if simd.level().as_avx512().is_some() {
        return true;
    }
    let _ = simd;
    false
}

/// Known when the kernel is compiled, too.
#[inline(always)]
fn is_scalar<S: Simd>(simd: S) -> bool {
    let level = simd.level();
    #[cfg(target_arch = "x86_64")]
    return level.as_avx2().is_none();
    #[cfg(not(target_arch = "x86_64"))]
    return level.is_fallback();
}

/// a b + c with one rounding, on any CPU.
#[inline(always)]
pub fn fused<S: Simd>(a: Vector<S>, b: Vector<S>, c: Vector<S>) -> Vector<S> {
    /// Inlined, the emulation would be much of the time that the kernel takes to compile.
    #[inline(never)]
    fn emulated<S: Simd>(a: &Vector<S>, b: &Vector<S>, c: &Vector<S>) -> Vector<S> {
        a.mul_add_precise(*b, *c)
    }
    if is_scalar(a.simd) { emulated(&a, &b, &c) } else { a.mul_add_precise(b, c) }
}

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

/// Rows, in the order of the lanes that they take.
#[derive(Clone)]
pub enum Places<'a> {
    /// A multiple of eight, where measures are written for them.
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

    /// The rows of one vector.
    #[inline(always)]
    fn eight(&self, nth: usize) -> Self {
        let mut rest = self.clone();
        rest.take(nth * LANES);
        rest.take(rest.len().min(LANES))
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

/// Some rows of a window, and their sums.
pub struct Summed<'p, 's, S: Simd> {
    pub places: Places<'p>,
    /// One for every eight rows.
    pub summaries: &'s [Summary<S>],
    /// As many, if any are needed.
    pub extras: &'s [Extras<S>],
    pub all_valid: bool,
    /// How many rows the table has admitted.
    pub admitted: usize,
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

impl Plan<'_> {
    /// How many steps the sums take a [`prefetch::Prefetch`] for each vector.
    #[inline(always)]
    fn steps_after_census(self) -> u32 {
        let has = |needs| u32::from(self.needs.has(needs));
        2 * has(Needs::DIVERGENCE) + has(Needs::MINORITY) + has(Needs::ROOTS) + has(Needs::EXCESS)
    }
}

impl Job<'_> {
    #[inline(always)]
    fn is_sparse(&self) -> bool {
        matches!(self.counts.layout(), Layout::Ragged { positions: Some(_), .. })
    }

    /// Whether the values of a row of this length line up with the reference's weights, if any.
    #[inline(always)]
    fn is_by_class(&self, len: usize) -> bool {
        self.plan.reference.is_none_or(|it| !self.is_sparse() && len <= it.weights().len())
    }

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
