//! Goes over one long row, in parts and in tiles.
//!
//! A row is halved down to parts, and their sums are added pairwise. That bounds the rounding
//! error at any length, and fixes the order of additions whichever thread makes them.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::adjacent::Adjacent;
use super::logarithm::Reduced;
use super::partial::Partial;
use super::prefetch::Prefetch;
use super::source::Source;
use super::{Job, LANES, PART, Vector, grown, load};
use crate::error::Result;
use crate::isa::vectorized;
use crate::parallel::{self, Pace, Stop};
use crate::score::counts::{Span, Values};

pub const TILE_CELLS: usize = 1024;

/// The buffers of one thread.
pub struct LongRow<'a, S: Simd> {
    pub job: Job<'a>,
    pub pace: Pace<'a>,
    pub source: Source<S>,
    pub tiles: Tiles<S>,
}

/// One row, and how it is to be gone over.
#[derive(Clone, Copy)]
pub struct Pass {
    pub row: (usize, Span),
    pub threads: usize,
    /// How many steps of the [`Prefetch`] the pass takes for each vector.
    pub steps: u32,
}

type OfPart<'f, S, T> = dyn Fn(&Adjacent, &mut Tiles<S>) -> T + Sync + 'f;

impl<'a, S: Simd> LongRow<'a, S> {
    pub fn new(simd: S, job: Job<'a>, stop: &'a Stop<'a>) -> Self {
        let (cells, weights, reduced) = Default::default();
        let next = Prefetch::idle(std::slice::from_ref(stop));
        let tiles = Tiles { simd, next, cells, weights, reduced };
        Self { job, pace: Pace::new(stop), source: Source::new(simd), tiles }
    }

    /// Merges what `of_part` gives for each part.
    pub fn fold<T: Partial<S>>(&mut self, pass: Pass, of_part: &OfPart<S, T>) -> Result<T> {
        self.fold_classes(pass, 0..pass.row.1.len, of_part)
    }

    fn fold_classes<T: Partial<S>>(
        &mut self,
        pass: Pass,
        classes: Range<usize>,
        of_part: &OfPart<S, T>,
    ) -> Result<T> {
        let (simd, job, stop, span) = (self.tiles.simd, self.job, self.pace.stop, pass.row.1);
        if classes.len() <= PART {
            self.pace.advance(classes.len())?;
            // A row of many parts does not stay in the cache, so each pass reads it anew.
            if span.len > PART && job.counts.stride() == 1 {
                let ahead = span.start + classes.start + TILE_CELLS;
                self.tiles.next = Prefetch::beyond(job.counts.values(), ahead, pass.steps);
            }
            return Ok(of_part(&self.source.part(simd, job, pass.row, classes), &mut self.tiles));
        }
        let middle = classes.start + classes.len().div_ceil(PART) / 2 * PART;
        let (left, right) = (classes.start..middle, middle..classes.end);
        let on = |threads| Pass { threads, ..pass };
        let (left, right) = if parallel::worthwhile(pass.threads, classes.len()) > 1 {
            let (here, there) = (on(pass.threads.div_ceil(2)), on(pass.threads / 2));
            parallel::join(
                || self.fold_classes(here, left, of_part),
                || Self::new(simd, job, stop).fold_classes(there, right.clone(), of_part),
            )
        } else {
            (Ok(self.fold_classes(on(1), left, of_part)?), self.fold_classes(on(1), right, of_part))
        };
        let (left, right) = (left?, right?);
        Ok(vectorized!(simd, left.merge(&right)))
    }

    /// Merges what `of_tile` gives for each tile, and then the lanes.
    pub fn fold_tiles<T: Partial<S>>(
        &mut self,
        pass: Pass,
        of_tile: impl Fn(Tile<S>) -> T + Sync,
    ) -> Result<T> {
        let weighted = self.job.plan.reference.is_some();
        let sums = self.fold(pass, &|part, tiles| tiles.fold(part, weighted, &of_tile))?;
        Ok(vectorized!(self.tiles.simd, sums.over_lanes()))
    }
}

/// Some counts of a row as `f64`, padded with zeros, and what the sums over them need.
pub struct Tile<'a, S: Simd> {
    pub cells: &'a [Vector<S>],
    /// As many, where there is a reference.
    pub weights: &'a [Vector<S>],
    pub reduced: &'a mut Vec<Reduced<S>>,
    pub next: &'a mut Prefetch,
}

pub struct Tiles<S: Simd> {
    pub simd: S,
    pub next: Prefetch,
    cells: Vec<Vector<S>>,
    weights: Vec<Vector<S>>,
    reduced: Vec<Reduced<S>>,
}

impl<S: Simd> Tiles<S> {
    fn fold<T: Partial<S>>(
        &mut self,
        part: &Adjacent,
        weighted: bool,
        of_tile: &impl Fn(Tile<S>) -> T,
    ) -> T {
        let (simd, row) = (self.simd, part.rows.get(0).1);
        let mut at = |first: usize| {
            let len = TILE_CELLS.min(row.len - first);
            let (zero, vectors) = (Vector::splat(simd, 0.0), 0..len.div_ceil(LANES));
            let cells = grown(&mut self.cells, zero, vectors.clone());
            load::run(simd, part.values, Span { start: row.start + first, len }, 1, cells);
            let weights = grown(&mut self.weights, zero, if weighted { vectors } else { 0..0 });
            if weighted {
                load::run(simd, Values::F64(part.weights), Span { start: first, len }, 1, weights);
            }
            of_tile(Tile { cells, weights, reduced: &mut self.reduced, next: &mut self.next })
        };
        let mut sums = at(0);
        for first in (TILE_CELLS..row.len).step_by(TILE_CELLS) {
            let more = at(first);
            sums = vectorized!(simd, sums.merge(&more));
        }
        sums
    }
}
