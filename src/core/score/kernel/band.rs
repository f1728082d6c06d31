//! Long rows of a column-major array, loaded a few at a time.
//!
//! Each count of such a row lies in another cache line, which it shares with the next rows. Loading
//! those rows together reads the line once.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::load::{self, Rectangle};
use super::prefetch::Prefetch;
use super::{LANES, Vector, grown};
use crate::score::counts::{Counts, Layout, Span};

const MAX_CELLS: usize = 1 << 18;
/// Odd, so that a row's vectors spread over the cache's sets.
const MAX_ROWS: usize = 31;

pub struct Band<S: Simd> {
    simd: S,
    rows: Range<usize>,
    /// The first eight classes of each row, then the next eight.
    cells: Vec<Vector<S>>,
}

impl<S: Simd> Band<S> {
    pub fn new(simd: S) -> Self {
        Self { simd, rows: 0..0, cells: Vec::new() }
    }

    /// Loads `row` and the next ones, where the layout makes that pay.
    fn reach(&mut self, counts: &Counts, row: usize) {
        let Layout::Dense { rows, width, row_stride, stride } = counts.layout() else {
            return;
        };
        let height = (MAX_CELLS / width.max(1)).min(MAX_ROWS).min(rows - row);
        if row_stride >= stride || height < 2 || self.rows.contains(&row) {
            return;
        }
        self.rows = row..row + height;
        let size = height * width.div_ceil(LANES);
        let cells = grown(&mut self.cells, Vector::splat(self.simd, 0.0), 0..size);
        let (start, groups) = (row * row_stride, width / LANES);
        let (whole, tails) = cells.split_at_mut(groups * height);
        // With the axes swapped, the lanes get classes in place of rows.
        let turned =
            Rectangle { start, groups, width: height, row_stride: stride, stride: row_stride };
        let idle = &mut Prefetch::idle(whole);
        load::rectangle(self.simd, counts.values(), turned, whole, idle);
        for (nth, tail) in tails.chunks_mut(1).enumerate() {
            let start = start + nth * row_stride + groups * LANES * stride;
            load::run(self.simd, counts.values(), Span { start, len: width % LANES }, stride, tail);
        }
    }

    /// Fills `tile` from `class` on, if `row` comes in a band.
    pub fn copy(
        &mut self,
        counts: &Counts,
        row: usize,
        class: usize,
        tile: &mut [Vector<S>],
    ) -> bool {
        self.reach(counts, row);
        let loaded = self.rows.contains(&row);
        if loaded {
            let height = self.rows.len();
            let cells = &self.cells[class / LANES * height + (row - self.rows.start)..];
            for (slot, cell) in tile.iter_mut().zip(cells.iter().step_by(height)) {
                *slot = *cell;
            }
        }
        loaded
    }
}
