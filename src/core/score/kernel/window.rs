//! Sorts a stretch of rows by length, so that those which share a vector need little padding.

use std::ops::Range;

use super::{LANES, Places, SHORT_ROW};
use crate::error::Result;
use crate::score::counts::{Counts, Layout, Span};

/// A window has about this many values, and so stays in the cache while it is read out of order.
const CELLS: usize = 1 << 12;
/// A grid is read in order, but for the few rows that are done again.
const GRID_CELLS: usize = 1 << 15;
const MIN_ROWS: usize = 64;
const MAX_ROWS: usize = 512;

/// Short rows of one length, at equal distances.
#[derive(Clone, Copy)]
pub struct Grid {
    pub start: usize,
    pub width: usize,
    pub row_stride: usize,
}

impl Grid {
    #[inline(always)]
    pub fn span(self, nth: usize) -> Span {
        Span { start: self.start + nth * self.row_stride, len: self.width }
    }
}

/// Consecutive rows: a grid of them, or else each one listed as short or long.
#[derive(Default)]
pub struct Window {
    pub rows: Range<usize>,
    /// Where its values end.
    pub end: usize,
    /// Has a multiple of eight rows.
    grid: Option<Grid>,
    /// The shortest first.
    short: Vec<(usize, Span)>,
    pub long: Vec<(usize, Span)>,
    spans: Vec<Span>,
}

impl Window {
    /// Moves on to the next of `all` the rows, at least one.
    pub fn advance(&mut self, counts: &Counts, all: &Range<usize>) -> Result<()> {
        let mut rows = self.rows.end.max(all.start)..all.end;
        self.long.clear();
        if let Layout::Dense { width: width @ 1..=SHORT_ROW, row_stride, .. } = counts.layout()
            && all.len() >= LANES
        {
            // Scoring a few rows twice is quicker than listing the last ones.
            rows.start = rows.start.min(rows.end - LANES);
            let start = rows.start * row_stride;
            self.rows =
                rows.start..rows.start + (rows.len().min(GRID_CELLS / width) / LANES * LANES);
            self.end = self.rows.end * row_stride;
            self.grid = Some(Grid { start, width, row_stride });
            return Ok(());
        }
        let mean_len = counts.cells() / counts.rows().max(1) + 1;
        let wanted = (CELLS / mean_len).clamp(MIN_ROWS, MAX_ROWS) / LANES * LANES;
        self.rows = rows.start..rows.end.min(rows.start + wanted);
        counts.spans(self.rows.clone(), &mut self.spans)?;
        let (first, last) = (self.spans[0], self.spans[self.spans.len() - 1]);
        self.end = last.start + last.len;
        let alike = (1..=SHORT_ROW).contains(&first.len)
            && self.rows.len().is_multiple_of(LANES)
            && self.spans.iter().all(|span| span.len == first.len);
        self.grid =
            alike.then_some(Grid { start: first.start, width: first.len, row_stride: first.len });
        if !alike {
            self.sort_by_counting();
        }
        Ok(())
    }

    #[inline(always)]
    pub fn short_rows(&self) -> Places<'_> {
        self.grid.map_or(Places::Listed(&self.short), |grid| Places::Run(self.rows.clone(), grid))
    }

    fn sort_by_counting(&mut self) {
        // The long rows count as one length.
        let key = |span: &Span| span.len.min(SHORT_ROW + 1);
        let mut places = [0u32; SHORT_ROW + 2];
        for span in &self.spans {
            places[key(span)] += 1;
        }
        let mut next = 0;
        for place in &mut places {
            next += std::mem::replace(place, next);
        }
        let short_rows = places[SHORT_ROW + 1] as usize;
        self.short.resize(self.spans.len(), (0, Span::default()));
        let sorted = &mut self.short[..];
        for (row, span) in self.rows.clone().zip(&self.spans) {
            let place = &mut places[key(span)];
            sorted[*place as usize] = (row, *span);
            *place += 1;
        }
        self.long.extend(self.short.drain(short_rows..));
    }
}
