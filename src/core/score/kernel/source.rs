//! Makes any part of a long row adjacent, with its weights: in place if it can, else as a copy.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::adjacent::Adjacent;
use super::band::Band;
use super::window::Grid;
use super::{Job, LANES, Places, Vector, grown, is_scalar, load};
use crate::score::counts::{Span, Values};

pub struct Source<S: Simd> {
    band: Band<S>,
    /// The row and the first class of what has been copied.
    copied: Option<(usize, usize)>,
    cells: Vec<Vector<S>>,
    weights: Vec<f64>,
}

impl<S: Simd> Source<S> {
    pub fn new(simd: S) -> Self {
        Self { band: Band::new(simd), copied: None, cells: Vec::new(), weights: Vec::new() }
    }

    /// Whether a row of this length can be read where it lies, with no copy of anything.
    pub fn is_ready(simd: S, job: Job, len: usize) -> bool {
        job.counts.stride() == 1 && !is_scalar(simd) && job.is_by_class(len)
    }

    /// Rows that are ready.
    pub fn rows<'a>(job: Job<'a>, rows: Places<'a>) -> Adjacent<'a> {
        let weights = job.plan.reference.map_or(&[][..], |reference| reference.weights());
        Adjacent { values: job.counts.values(), rows, weights }
    }

    /// Some classes of any row. The parts that are asked of one row must not overlap.
    pub fn part<'a>(
        &'a mut self,
        simd: S,
        job: Job<'a>,
        (row, span): (usize, Span),
        part: Range<usize>,
    ) -> Adjacent<'a> {
        let is_new = self.copied.replace((row, part.start)) != Some((row, part.start));
        let stride = job.counts.stride();
        let (mut values, mut start) = (job.counts.values(), span.start + part.start * stride);
        if stride != 1 || is_scalar(simd) {
            let vectors = 0..part.len().div_ceil(LANES);
            let cells = grown(&mut self.cells, Vector::splat(simd, 0.0), vectors);
            if is_new && !self.band.copy(job.counts, row, part.start, cells) {
                load::run(simd, values, Span { start, len: part.len() }, stride, cells);
            }
            (values, start) = (Values::F64(flattened(cells)), 0);
        }
        let weights = match job.plan.reference {
            None => &[],
            Some(reference) if job.is_by_class(span.len) => &reference.weights()[part.clone()],
            Some(reference) => {
                if is_new {
                    let weight = |nth| reference.weight(job.counts.class(span, nth));
                    self.weights.clear();
                    self.weights.extend(part.clone().map(weight));
                }
                &self.weights[..]
            }
        };
        let grid = Grid { start, width: part.len(), row_stride: 0 };
        Adjacent { values, rows: Places::Run(row..row + 1, grid), weights }
    }
}

fn flattened<S: Simd>(cells: &[Vector<S>]) -> &[f64] {
    const { assert!(size_of::<Vector<S>>() == size_of::<[f64; LANES]>()) };
    // SAFETY: a vector gives its lanes as an array of `f64`, and by its size it holds nothing else.
    unsafe { std::slice::from_raw_parts(cells.as_ptr().cast(), cells.len() * LANES) }
}
