//! Short rows, eight to a vector.
//!
//! A block goes through each stage as a whole. One group's stages depend on each other, but its
//! neighbour's do not, and so the CPU can overlap them.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::balance::Balance;
use super::load::{self, Rectangle};
use super::logarithm::{QUICK, Reduced};
use super::prefetch::Prefetch;
use super::sums::Summary;
use super::{Job, LANES, SHORT_ROW, Vector, grown};
use crate::counts::{Layout, Span};
use crate::error::Result;
use crate::metric::Needs;

/// A block ends at this many vectors or groups, which keeps it in the first-level cache.
const TILE_VECTORS: usize = 80;
const MAX_GROUPS: usize = 16;

/// Eight rows.
#[derive(Clone)]
struct Group<S: Simd> {
    /// Their part of the tile.
    cells: Range<usize>,
    /// How many values each stores.
    stored: Vector<S>,
    summary: Summary<S>,
}

/// Consecutive rows and their sums. The buffers are reused from block to block.
pub struct Block<S: Simd> {
    simd: S,
    pub rows: Range<usize>,
    /// Rows too long for a lane, which stand in the block as rows without values.
    pub long_rows: Vec<(usize, Span)>,
    groups: Vec<Group<S>>,
    tile: Vec<Vector<S>>,
    weights: Vec<Vector<S>>,
    reduced: Vec<Reduced<S>>,
}

impl<S: Simd> Block<S> {
    #[inline(always)]
    pub fn new(simd: S, rows: usize) -> Self {
        let group = Group {
            cells: 0..0,
            stored: Vector::splat(simd, 0.0),
            summary: Summary::new(simd),
        };
        Self {
            simd,
            rows: 0..0,
            long_rows: Vec::new(),
            groups: vec![group; rows.div_ceil(LANES).min(MAX_GROUPS)],
            tile: Vec::new(),
            weights: Vec::new(),
            reduced: Vec::new(),
        }
    }

    /// Sums as many of the first of `rows` as make a block.
    #[inline(always)]
    pub fn summarize(&mut self, job: Job, rows: Range<usize>) -> Result<()> {
        let mut next = self.load(job, rows)?;
        self.load_weights(job)?;
        let (plan, tile) = (job.plan, &self.tile[..]);
        let groups = &mut self.groups[..self.rows.len().div_ceil(LANES)];
        for (
            index,
            Group {
                cells,
                stored,
                summary,
            },
        ) in groups.iter_mut().enumerate()
        {
            let first = self.rows.start + index * LANES;
            summary.census.take(&tile[cells.clone()], plan);
            let classes = job.class_counts(*stored, &summary.census, |lane| first + lane);
            summary.balance = Balance::of(&summary.census, classes, plan);
        }
        if plan.needs.has(Needs::DIVERGENCE) {
            let reduced = grown(&mut self.reduced, Reduced::zero(self.simd), 0..tile.len());
            for Group { cells, summary, .. } in &mut *groups {
                let reduced = &mut reduced[cells.clone()];
                summary.start_divergence(&tile[cells.clone()], reduced, plan, &mut next);
            }
            for Group { cells, summary, .. } in &mut *groups {
                summary.finish_divergence(&reduced[cells.clone()], QUICK);
            }
        } else {
            for _ in tile {
                next.step();
            }
        }
        if plan.needs.has(Needs::DISTANCES) {
            for Group { cells, summary, .. } in groups {
                let weights = self.weights.get(cells.clone()).unwrap_or_default();
                summary.sum_distances(&tile[cells.clone()], weights, plan);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn groups(&self) -> &[Group<S>] {
        &self.groups[..self.rows.len().div_ceil(LANES)]
    }

    /// One for every eight rows, in order.
    #[inline(always)]
    pub fn summaries(&self) -> impl Iterator<Item = &Summary<S>> + Clone {
        self.groups().iter().map(|group| &group.summary)
    }

    /// The block's size, as a measure of work.
    #[inline(always)]
    pub fn cells(&self) -> usize {
        self.groups().last().map_or(0, |group| group.cells.end) * LANES + self.rows.len()
    }

    /// Returns the way to the next block's values.
    #[inline(always)]
    fn load(&mut self, job: Job, rows: Range<usize>) -> Result<Prefetch> {
        self.long_rows.clear();
        let Layout::Dense {
            width: width @ 1..=SHORT_ROW,
            row_stride,
            stride,
            ..
        } = job.counts.layout()
        else {
            return self.load_spans(job, rows);
        };
        if rows.len() < LANES {
            return self.load_spans(job, rows);
        }
        // A column-major block stays tall, or each run of a class would be too short.
        let fitting = if row_stride == 1 {
            MAX_GROUPS
        } else {
            TILE_VECTORS / width
        };
        let groups = fitting.clamp(1, MAX_GROUPS).min(rows.len() / LANES);
        let start = rows.start * row_stride;
        let shape = Rectangle {
            start,
            groups,
            width,
            row_stride,
            stride,
        };
        let zero = Vector::splat(self.simd, 0.0);
        let tile = grown(&mut self.tile, zero, 0..groups * width);
        load::rectangle(self.simd, job.counts.values(), shape, tile);
        // Only the last block of a rectangle differs from the first.
        if self.rows.is_empty() {
            for (index, group) in self.groups.iter_mut().enumerate() {
                group.cells = index * width..(index + 1) * width;
                group.stored = Vector::splat(self.simd, width as f64);
            }
        }
        self.rows = rows.start..rows.start + groups * LANES;
        Ok(if stride == 1 {
            Prefetch::from(job.counts.values(), self.rows.end * row_stride)
        } else {
            Prefetch::idle(tile)
        })
    }

    #[inline(always)]
    fn load_spans(&mut self, job: Job, rows: Range<usize>) -> Result<Prefetch> {
        self.rows = rows.start..rows.start;
        let (mut filled, mut end) = (0, 0);
        for group in &mut self.groups {
            if self.rows.end == rows.end || filled >= TILE_VECTORS {
                break;
            }
            let mut spans = [Span::default(); LANES];
            let mut width = 0;
            for (row, slot) in (self.rows.end..rows.end).zip(&mut spans) {
                let span = job.counts.span(row)?;
                if span.len > SHORT_ROW {
                    self.long_rows.push((row, span));
                } else {
                    *slot = span;
                    width = width.max(span.len);
                }
                end = span.start + span.len;
            }
            group.cells = filled..filled + width;
            group.stored = Vector::from_fn(self.simd, |lane| f64::from(spans[lane].len as i32));
            let tile = grown(
                &mut self.tile,
                Vector::splat(self.simd, 0.0),
                group.cells.clone(),
            );
            load::spans(
                self.simd,
                job.counts.values(),
                &spans,
                job.counts.stride(),
                tile,
            );
            self.rows.end = rows.end.min(self.rows.end + LANES);
            filled += width;
        }
        Ok(Prefetch::from(job.counts.values(), end))
    }

    /// Lays the reference out as the tile is.
    #[inline(always)]
    fn load_weights(&mut self, job: Job) -> Result<()> {
        let Some(reference) = job.plan.reference else {
            return Ok(());
        };
        let sparse = matches!(
            job.counts.layout(),
            Layout::Ragged {
                positions: Some(_),
                ..
            }
        );
        for (first, group) in self.rows.clone().step_by(LANES).zip(&self.groups) {
            let weights = grown(
                &mut self.weights,
                Vector::splat(self.simd, 0.0),
                group.cells.clone(),
            );
            if sparse {
                for (lane, row) in (first..self.rows.end).take(LANES).enumerate() {
                    let span = job.counts.span(row)?;
                    for (nth, cell) in weights.iter_mut().take(span.len).enumerate() {
                        cell[lane] = reference.weight(job.counts.class(span, nth));
                    }
                }
            } else {
                for (class, cell) in weights.iter_mut().enumerate() {
                    *cell = Vector::splat(self.simd, reference.weight(Some(class)));
                }
            }
        }
        Ok(())
    }
}
