//! Short rows, eight to a vector.
//!
//! A block goes through each stage as a whole. One group's stages depend on each other, but its
//! neighbour's do not, and so the CPU can overlap them.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::load::{self, Rectangle};
use super::sums::{Balance, Census, Summary, Sums};
use super::{Job, LANES, SHORT_ROW, Vector};
use crate::counts::{Classes, Layout, Span};
use crate::error::Result;

/// A block ends at this many vectors or groups, which keeps it in the first-level cache.
const TILE_VECTORS: usize = 160;
const MAX_GROUPS: usize = 16;

/// Eight rows' part of the tile.
struct Group<S: Simd> {
    cells: Range<usize>,
    /// How many values each row stores.
    stored: Vector<S>,
}

/// Consecutive rows and their sums. The buffers are reused from block to block.
pub struct Block<S: Simd> {
    simd: S,
    pub rows: Range<usize>,
    /// Rows too long for a lane, which stand in the block as rows without values.
    pub long_rows: Vec<(usize, Span)>,
    tile: Vec<Vector<S>>,
    weights: Vec<Vector<S>>,
    groups: Vec<Group<S>>,
    censuses: Vec<Census<S>>,
    balances: Vec<Balance<S>>,
    sums: Vec<Sums<S>>,
}

impl<S: Simd> Block<S> {
    pub fn new(simd: S) -> Self {
        Self {
            simd,
            rows: 0..0,
            long_rows: Vec::new(),
            tile: Vec::new(),
            weights: Vec::new(),
            groups: Vec::new(),
            censuses: Vec::new(),
            balances: Vec::new(),
            sums: Vec::new(),
        }
    }

    /// Sums as many of the first of `rows` as make a block.
    #[inline(always)]
    pub fn summarize(&mut self, job: Job, rows: Range<usize>) -> Result<()> {
        self.load(job, rows)?;
        if job.plan.reference.is_some() {
            self.load_weights(job)?;
        }
        self.censuses.clear();
        for group in &self.groups {
            self.censuses.push(Census::of(
                self.simd,
                &self.tile[group.cells.clone()],
                job.plan,
            ));
        }
        self.balances.clear();
        for (index, (group, census)) in self.groups.iter().zip(&self.censuses).enumerate() {
            let first = self.rows.start + index * LANES;
            let classes = class_counts(job, group.stored, census, |lane| first + lane);
            self.balances.push(Balance::of(census, classes, job.plan));
        }
        self.sums.clear();
        for (group, balance) in self.groups.iter().zip(&self.balances) {
            let weights = self.weights.get(group.cells.clone()).unwrap_or_default();
            self.sums.push(Sums::of(
                &self.tile[group.cells.clone()],
                weights,
                balance,
                job.plan,
            ));
        }
        Ok(())
    }

    /// One for every eight rows, in order.
    #[inline(always)]
    pub fn summaries(&self) -> impl Iterator<Item = Summary<'_, S>> + Clone {
        let parts = self.censuses.iter().zip(&self.balances).zip(&self.sums);
        parts.map(|((census, balance), sums)| Summary {
            census,
            balance,
            sums,
        })
    }

    #[inline(always)]
    pub fn cells(&self) -> usize {
        self.groups.last().map_or(0, |group| group.cells.end) * LANES + self.rows.len()
    }

    #[inline(always)]
    fn load(&mut self, job: Job, rows: Range<usize>) -> Result<()> {
        self.groups.clear();
        self.long_rows.clear();
        match job.counts.layout() {
            Layout::Dense {
                width: width @ 1..=SHORT_ROW,
                row_stride,
                stride,
                ..
            } if rows.len() >= LANES => {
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
                let tile = grown(&mut self.tile, self.simd, 0..groups * width);
                load::rectangle(self.simd, job.counts.values(), shape, tile);
                let stored = Vector::splat(self.simd, width as f64);
                for group in 0..groups {
                    self.groups.push(Group {
                        cells: group * width..(group + 1) * width,
                        stored,
                    });
                }
                self.rows = rows.start..rows.start + groups * LANES;
                Ok(())
            }
            _ => self.load_spans(job, rows),
        }
    }

    #[inline(always)]
    fn load_spans(&mut self, job: Job, rows: Range<usize>) -> Result<()> {
        self.rows = rows.start..rows.start;
        let mut filled = 0;
        while self.rows.end < rows.end && filled < TILE_VECTORS && self.groups.len() < MAX_GROUPS {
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
            }
            let cells = filled..filled + width;
            let tile = grown(&mut self.tile, self.simd, cells.clone());
            load::spans(
                self.simd,
                job.counts.values(),
                &spans,
                job.counts.stride(),
                tile,
            );
            let stored = Vector::from_fn(self.simd, |lane| f64::from(spans[lane].len as i32));
            self.groups.push(Group { cells, stored });
            self.rows.end = rows.end.min(self.rows.end + LANES);
            filled += width;
        }
        Ok(())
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
            let weights = grown(&mut self.weights, self.simd, group.cells.clone());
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

/// The number of classes of the row in each lane.
#[inline(always)]
pub fn class_counts<S: Simd>(
    job: Job,
    stored: Vector<S>,
    census: &Census<S>,
    row_in_lane: impl Fn(usize) -> usize,
) -> Vector<S> {
    match job.counts.classes {
        Classes::Stored => stored,
        Classes::Present => census.present,
        Classes::Fixed(classes) => census.present.max(classes as f64),
        Classes::PerRow(each) => census.present.max(Vector::from_fn(stored.simd, |lane| {
            each.get(row_in_lane(lane)).unwrap_or(0) as f64
        })),
    }
}

/// `buffer[cells]`, after making room for it.
#[inline(always)]
pub fn grown<S: Simd>(
    buffer: &mut Vec<Vector<S>>,
    simd: S,
    cells: Range<usize>,
) -> &mut [Vector<S>] {
    if buffer.len() < cells.end {
        buffer.resize(cells.end, Vector::splat(simd, 0.0));
    }
    &mut buffer[cells]
}
