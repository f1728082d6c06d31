//! Short rows, eight to a vector.
//!
//! A block goes through each stage as a whole. One group's stages depend on each other, but its
//! neighbour's do not, and so the CPU can overlap them.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::load::{self, Rectangle};
use super::logarithm::{QUICK, Reduced};
use super::prefetch::Prefetch;
use super::sums::Summary;
use super::window::{Grid, Window};
use super::{Job, LANES, Places, Vector, grown};
use crate::error::Result;
use crate::score::counts::{Layout, Span};
use crate::score::metric::Needs;
use crate::score::reference::Reference;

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

/// Some rows of a window, and their sums. The buffers are reused from block to block.
pub struct Block<S: Simd> {
    simd: S,
    groups: Vec<Group<S>>,
    /// The width of the grid that `groups` are laid out for, if any.
    grid_width: Option<usize>,
    next: Prefetch,
    tile: Vec<Vector<S>>,
    weights: Vec<Vector<S>>,
    reduced: Vec<Reduced<S>>,
}

impl<S: Simd> Block<S> {
    #[inline(always)]
    pub fn new(simd: S, rows: usize) -> Self {
        let group =
            Group { cells: 0..0, stored: Vector::splat(simd, 0.0), summary: Summary::new(simd) };
        let groups = vec![group; rows.div_ceil(LANES).min(MAX_GROUPS)];
        Self {
            simd,
            grid_width: None,
            next: Prefetch::idle(&groups),
            groups,
            tile: Vec::new(),
            weights: Vec::new(),
            reduced: Vec::new(),
        }
    }

    /// Loads a block of the window's short rows, after the first `done`, and says which they are.
    #[inline(always)]
    pub fn load<'w>(&mut self, job: Job, window: &'w Window, done: usize) -> Result<Places<'w>> {
        let places = if let Some(grid) = window.grid {
            let first = window.rows.start + done;
            Places::Run(first..first + self.load_grid(job, grid, done, window.rows.len()))
        } else {
            if done == 0 {
                self.next = Prefetch::from(job.counts.values(), window.end);
            }
            let rest = &window.short[done..];
            Places::Listed(&rest[..self.load_listed(job, rest)])
        };
        if let Some(reference) = job.plan.reference {
            self.load_weights(job, reference, &places)?;
        }
        Ok(places)
    }

    /// Sums what is loaded, and gives a summary for every eight rows.
    #[inline(always)]
    pub fn summarize(
        &mut self,
        job: Job,
        places: &Places,
    ) -> impl Iterator<Item = &Summary<S>> + Clone {
        let groups = &mut self.groups[..places.len().div_ceil(LANES)];
        let tile = &self.tile[..groups.last().map_or(0, |group| group.cells.end)];
        let (plan, mut next) = (job.plan, self.next);
        for (index, group) in groups.iter_mut().enumerate() {
            let summary = &mut group.summary;
            summary.census.take(&tile[group.cells.clone()], plan);
            let row_in_lane = |lane| places.row(index * LANES + lane);
            let classes = job.class_counts(group.stored, &summary.census, row_in_lane);
            summary.balance.settle(&summary.census, classes, plan);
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
            for Group { cells, summary, .. } in &mut *groups {
                let weights = self.weights.get(cells.clone()).unwrap_or_default();
                summary.sum_distances(&tile[cells.clone()], weights, plan);
            }
        }
        self.next = next;
        groups.iter().map(|group| &group.summary)
    }

    /// Returns how many rows it has taken.
    #[inline(always)]
    fn load_grid(&mut self, job: Job, grid: Grid, done: usize, rows: usize) -> usize {
        let Grid { start, width, row_stride } = grid;
        let (values, stride) = (job.counts.values(), job.counts.stride());
        // A column-major block stays tall, or each run of a class would be too short.
        let fitting = if row_stride == 1 { MAX_GROUPS } else { TILE_VECTORS / width };
        let groups = fitting.clamp(1, MAX_GROUPS).min((rows - done) / LANES);
        let start = start + done * row_stride;
        let tile = grown(&mut self.tile, Vector::splat(self.simd, 0.0), 0..groups * width);
        load::rectangle(
            self.simd,
            values,
            Rectangle { start, groups, width, row_stride, stride },
            tile,
        );
        self.next = if stride == 1 {
            Prefetch::from(values, start + groups * LANES * row_stride)
        } else {
            Prefetch::idle(tile)
        };
        if self.grid_width.replace(width) != Some(width) {
            for (index, group) in self.groups.iter_mut().enumerate() {
                group.cells = index * width..(index + 1) * width;
                group.stored = Vector::splat(self.simd, width as f64);
            }
        }
        groups * LANES
    }

    /// Returns how many of `rows` it has taken.
    #[inline(always)]
    fn load_listed(&mut self, job: Job, rows: &[(usize, Span)]) -> usize {
        self.grid_width = None;
        let (mut filled, mut taken) = (0, 0);
        for (group, eight) in self.groups.iter_mut().zip(rows.chunks(LANES)) {
            let mut spans = [Span::default(); LANES];
            for (slot, (_, span)) in spans.iter_mut().zip(eight) {
                *slot = *span;
            }
            group.cells = filled..filled + eight.last().map_or(0, |(_, longest)| longest.len);
            group.stored = Vector::from_fn(self.simd, |lane| f64::from(spans[lane].len as i32));
            let tile = grown(&mut self.tile, Vector::splat(self.simd, 0.0), group.cells.clone());
            load::spans(self.simd, job.counts.values(), &spans, job.counts.stride(), tile);
            (filled, taken) = (group.cells.end, taken + eight.len());
            if filled >= TILE_VECTORS {
                break;
            }
        }
        taken
    }

    /// Lays the reference out as the tile is.
    #[inline(always)]
    fn load_weights(&mut self, job: Job, reference: &Reference, places: &Places) -> Result<()> {
        let sparse = matches!(job.counts.layout(), Layout::Ragged { positions: Some(_), .. });
        for (first, group) in (0..places.len()).step_by(LANES).zip(&self.groups) {
            let weights =
                grown(&mut self.weights, Vector::splat(self.simd, 0.0), group.cells.clone());
            if sparse {
                for (lane, nth_row) in (first..places.len()).take(LANES).enumerate() {
                    let span = job.counts.span(places.row(nth_row))?;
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
