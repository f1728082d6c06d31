//! The sums of the measures that go beyond the paper. They lie apart from the [`Summary`] and take
//! a pass of their own, so that a call which asks for none of them pays nothing.

use fearless_simd::prelude::*;

use super::logarithm::ln_and_divergence;
use super::shifts::{Shifts, Weights};
use super::sums::Summary;
use super::{Cell, Plan, Vector};
use crate::isa::vectorized;
use crate::score::metric::Needs;

/// Sums over a row's positive counts n.
#[derive(Clone, Copy)]
pub struct Extras<S: Simd> {
    pub ratios: Ratios<S>,
    pub smoothed: Smoothed<S>,
    pub shifts: Shifts<S>,
}

/// Of each class's ratio max / n, in units of the greatest ratio.
#[derive(Clone, Copy)]
pub struct Ratios<S: Simd> {
    /// Σ min / n
    pub sum: Vector<S>,
    /// Σ u, with u = (n - min) / n, which varies as min / n does but keeps its digits near balance.
    pub shortfall: Vector<S>,
    /// Σ (u - mean u)²
    pub scatter: Vector<S>,
}

/// With a few samples added to each class: m is its count then, and s their balanced share.
#[derive(Clone, Copy)]
pub struct Smoothed<S: Simd> {
    /// Σ m ln(m / s) - (m - s)
    pub divergence: Vector<S>,
    /// Σ m ln²(m / s)
    pub squares: Vector<S>,
}

impl<S: Simd> Smoothed<S> {
    /// One a class, but six in all at least. With fewer, a sample that lacks its one rare class
    /// would seem too sure of that.
    #[inline(always)]
    pub fn added(classes: Vector<S>) -> Vector<S> {
        (6.0.lanes(classes.simd) / classes).max(1.0)
    }

    /// The terms of one class.
    #[inline(always)]
    pub fn of(count: Vector<S>, summary: &Summary<S>) -> Self {
        let added = Self::added(summary.balance.classes);
        let (m, s) = (count + added, summary.balance.share * summary.balance.unit + added);
        let (ln, divergence) = ln_and_divergence(m, s);
        Self { divergence, squares: m * ln * ln }
    }
}

impl<S: Simd> Extras<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = 0.0.lanes(simd);
        Self {
            ratios: Ratios { sum: zero, shortfall: zero, scatter: zero },
            smoothed: Smoothed { divergence: zero, squares: zero },
            shifts: Shifts::new(simd),
        }
    }

    /// All that `plan` needs, for a tile that holds whole rows.
    #[inline(always)]
    pub fn sum(&mut self, summary: &Summary<S>, tile: &[Vector<S>], by: Weights<S>, plan: &Plan) {
        self.sum_part(summary, tile, by, plan);
        if plan.needs.has(Needs::RATIOS) {
            self.sum_scatter(summary, tile);
        }
    }

    /// All but the scatter, which must wait for the mean of the whole row.
    #[inline(never)]
    pub fn sum_part(
        &mut self,
        summary: &Summary<S>,
        tile: &[Vector<S>],
        by: Weights<S>,
        plan: &Plan,
    ) {
        let simd = summary.divergence.simd;
        vectorized!(simd, {
            let zero = 0.0.lanes(simd);
            if plan.needs.has(Needs::RATIOS) {
                let (least, mut sum, mut shortfall) = (summary.census.least, zero, zero);
                for &n in tile {
                    sum += n.simd_gt(zero).select(least / n, zero);
                    shortfall += n.simd_gt(zero).select((n - least) / n, zero);
                }
                (self.ratios.sum, self.ratios.shortfall) = (sum, shortfall);
            }
            if plan.needs.has(Needs::SMOOTHED) {
                let (mut divergence, mut squares) = (zero, zero);
                for &n in tile {
                    let terms = Smoothed::of(n, summary);
                    divergence += n.simd_gt(zero).select(terms.divergence, zero);
                    squares += n.simd_gt(zero).select(terms.squares, zero);
                }
                self.smoothed = Smoothed { divergence, squares };
            }
            if let Some(reference) = plan.reference.filter(|_| plan.needs.has(Needs::OVERLAP)) {
                self.shifts.sum(summary, tile, by, reference, plan.needs);
            }
        });
    }

    /// Squares taken about any other point would cancel, by a factor of up to C.
    #[inline(never)]
    pub fn sum_scatter(&mut self, summary: &Summary<S>, tile: &[Vector<S>]) {
        let simd = summary.divergence.simd;
        vectorized!(simd, {
            let (zero, least) = (0.0.lanes(simd), summary.census.least);
            let (mean, mut scatter) = (self.ratios.shortfall / summary.census.present, zero);
            for &n in tile {
                let gap = n.simd_gt(zero).select((n - least) / n - mean, zero);
                scatter = gap.mul_add(gap, scatter);
            }
            self.ratios.scatter = scatter;
        });
    }
}
