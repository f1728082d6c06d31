//! One long row, spread over all the lanes.
//!
//! The row is halved down to tiles, and their sums are added pairwise. That bounds the rounding
//! error at any length, and fixes the order of additions whichever thread makes them.

use std::ops::{Add, Range};

use fearless_simd::prelude::*;

use super::balance::Census;
use super::band::Band;
use super::extras::{Extras, Ratios, Smoothed};
use super::logarithm::{FINE, Reduced};
use super::prefetch::Prefetch;
use super::shifts::{Shifts, Weights};
use super::sums::{Summary, Sums};
use super::{Job, LANES, Vector, grown, load};
use crate::error::Result;
use crate::isa::vectorized;
use crate::parallel::{self, Pace, Stop};
use crate::score::counts::Span;
use crate::score::metric::Needs;

const TILE_CELLS: usize = 1024;
/// A row up to this long is still in the cache for its second pass.
const CACHED_CELLS: usize = 1 << 18;

/// The buffers of one thread.
pub struct LongRow<'a, S: Simd> {
    simd: S,
    job: Job<'a>,
    pace: Pace<'a>,
    band: Band<S>,
    tile: Vec<Vector<S>>,
    weights: Vec<Vector<S>>,
    reduced: Vec<Reduced<S>>,
}

impl<'a, S: Simd> LongRow<'a, S> {
    pub fn new(simd: S, job: Job<'a>, stop: &'a Stop<'a>) -> Self {
        Self {
            simd,
            job,
            pace: Pace::new(stop),
            band: Band::new(simd),
            tile: Vec::new(),
            weights: Vec::new(),
            reduced: Vec::new(),
        }
    }

    /// The row's sums, the same in every lane.
    pub fn summarize(&mut self, row: usize, span: Span, threads: usize) -> Result<Summary<S>> {
        let (simd, job) = (self.simd, self.job);
        let mut summary = Summary::new(simd);
        self.band.reach(job.counts, row);
        let census = self.fold(0..span.len, threads, &|this, part| {
            this.load(row, span, &part);
            let (tile, mut census) = (&this.tile[..part.len().div_ceil(LANES)], summary.census);
            vectorized!(simd, census.take(tile, job.plan));
            census
        })?;
        vectorized!(simd, {
            summary.census = census.over_lanes();
            let stored = Vector::splat(simd, span.len as f64);
            let classes = job.class_counts(stored, &summary.census, |_| row);
            summary.balance.settle(&summary.census, classes, job.plan);
        });
        let sums = self.fold(0..span.len, threads, &|this, part| {
            // A row of one tile is still loaded.
            if span.len > TILE_CELLS {
                this.load(row, span, &part);
            }
            if job.plan.needs.has(Needs::SHIFT) {
                this.load_weights(span, &part);
            }
            let (tile, mut summary) = (&this.tile[..part.len().div_ceil(LANES)], summary);
            let reduced = grown(&mut this.reduced, Reduced::zero(simd), 0..tile.len());
            // The next row, or the next tile of one that does not stay in the cache.
            let next = if span.len > CACHED_CELLS { part.end } else { span.len + part.start };
            let mut next = Prefetch::from(job.counts.values(), span.start + next);
            vectorized!(simd, {
                if job.plan.needs.has(Needs::DIVERGENCE) {
                    summary.start_divergence(tile, reduced, job.plan, &mut next);
                    summary.finish_divergence(reduced, FINE);
                }
                summary.sum_distances(tile, &this.weights, job.plan);
            });
            summary.sums
        })?;
        vectorized!(simd, {
            summary.sums = sums.over_lanes();
            summary.divergence = summary.exact_divergence();
        });
        Ok(summary)
    }

    /// The further sums of the row that has just been summarized.
    #[inline(never)]
    pub fn extras(
        &mut self,
        (row, span): (usize, Span),
        summary: &Summary<S>,
        threads: usize,
    ) -> Result<Extras<S>> {
        let (simd, plan) = (self.simd, self.job.plan);
        let parts = self.fold(0..span.len, threads, &|this, part| {
            if span.len > TILE_CELLS {
                this.load(row, span, &part);
            }
            this.load_weights(span, &part);
            let (tile, mut extras) = (&this.tile[..part.len().div_ceil(LANES)], Extras::new(simd));
            extras.sum_part(summary, tile, Weights::Tile(&this.weights), &plan);
            extras
        })?;
        let mut extras = vectorized!(simd, parts.over_lanes());
        if plan.needs.has(Needs::RATIOS) {
            let parts = self.fold(0..span.len, threads, &|this, part| {
                if span.len > TILE_CELLS {
                    this.load(row, span, &part);
                }
                let mut extras = extras;
                extras.sum_scatter(summary, &this.tile[..part.len().div_ceil(LANES)]);
                extras.ratios
            })?;
            extras.ratios.scatter = vectorized!(simd, parts.over_lanes().scatter);
        }
        Ok(extras)
    }

    fn fold<T: Partial<S>>(
        &mut self,
        part: Range<usize>,
        threads: usize,
        of_tile: &(impl Fn(&mut Self, Range<usize>) -> T + Sync),
    ) -> Result<T> {
        if part.len() <= TILE_CELLS {
            self.pace.advance(part.len())?;
            return Ok(of_tile(self, part));
        }
        let middle = part.start + part.len().div_ceil(TILE_CELLS) / 2 * TILE_CELLS;
        let (left, right) = (part.start..middle, middle..part.end);
        let (simd, job, stop) = (self.simd, self.job, self.pace.stop);
        let (left, right) = if parallel::worthwhile(threads, part.len()) > 1 {
            parallel::join(
                || self.fold(left, threads.div_ceil(2), of_tile),
                || Self::new(simd, job, stop).fold(right.clone(), threads / 2, of_tile),
            )
        } else {
            (Ok(self.fold(left, 1, of_tile)?), self.fold(right, 1, of_tile))
        };
        let (left, right) = (left?, right?);
        Ok(vectorized!(simd, left.merge(&right)))
    }

    fn load(&mut self, row: usize, span: Span, part: &Range<usize>) {
        let tile =
            grown(&mut self.tile, Vector::splat(self.simd, 0.0), 0..part.len().div_ceil(LANES));
        if !self.band.copy(row, part.start, tile) {
            let stride = self.job.counts.stride();
            let span = Span { start: span.start + part.start * stride, len: part.len() };
            load::run(self.simd, self.job.counts.values(), span, stride, tile);
        }
    }

    fn load_weights(&mut self, row: Span, part: &Range<usize>) {
        let Some(reference) = self.job.plan.reference else {
            return;
        };
        let weights =
            grown(&mut self.weights, Vector::splat(self.simd, 0.0), 0..part.len().div_ceil(LANES));
        for (slot, nth) in part.clone().enumerate() {
            weights[slot / LANES][slot % LANES] = reference.weight(self.job.counts.class(row, nth));
        }
    }
}

/// Sums over a part of a row.
trait Partial<S: Simd>: Send {
    fn merge(&self, other: &Self) -> Self;
    fn over_lanes(&self) -> Self;
}

/// Says how each field combines: between two parts, and over the lanes.
macro_rules! impl_partial {
    ($type:ident { $($field:ident: $merge:path | $reduce:ident),* $(,)? }) => {
        impl<S: Simd> Partial<S> for $type<S> {
            #[inline(always)]
            fn merge(&self, other: &Self) -> Self {
                Self { $($field: $merge(self.$field, other.$field)),* }
            }

            #[inline(always)]
            fn over_lanes(&self) -> Self {
                Self { $($field: Vector::splat(self.$field.simd, self.$field.$reduce())),* }
            }
        }
    };
}

impl_partial!(Census {
    total: Add::add | reduce_sum,
    present: Add::add | reduce_sum,
    lowest: Vector::min | reduce_min,
    least: Vector::min | reduce_min,
    greatest: Vector::max | reduce_max,
    fractions: Vector::max | reduce_max,
});

impl_partial!(Sums {
    minority: Add::add | reduce_sum,
    absolute: Add::add | reduce_sum,
    squared: Add::add | reduce_sum,
    roots: Add::add | reduce_sum,
    divergence: Add::add | reduce_sum,
    shift: Add::add | reduce_sum,
    coarse_weight: Add::add | reduce_sum,
    fine_weight: Add::add | reduce_sum,
});

impl_partial!(Ratios {
    sum: Add::add | reduce_sum,
    shortfall: Add::add | reduce_sum,
    scatter: Add::add | reduce_sum,
});

impl_partial!(Smoothed { divergence: Add::add | reduce_sum, squares: Add::add | reduce_sum });

impl_partial!(Shifts {
    shared: Add::add | reduce_sum,
    coarse_weight: Add::add | reduce_sum,
    fine_weight: Add::add | reduce_sum,
    absolute: Add::add | reduce_sum,
    roots: Add::add | reduce_sum,
    jensen_shannon: Add::add | reduce_sum,
    stability: Add::add | reduce_sum,
    two_sample: Add::add | reduce_sum,
});

impl<S: Simd> Partial<S> for Extras<S> {
    #[inline(always)]
    fn merge(&self, other: &Self) -> Self {
        Self {
            ratios: self.ratios.merge(&other.ratios),
            smoothed: self.smoothed.merge(&other.smoothed),
            shifts: self.shifts.merge(&other.shifts),
        }
    }

    #[inline(always)]
    fn over_lanes(&self) -> Self {
        Self {
            ratios: self.ratios.over_lanes(),
            smoothed: self.smoothed.over_lanes(),
            shifts: self.shifts.over_lanes(),
        }
    }
}
