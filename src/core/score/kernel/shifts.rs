//! Sums that compare a row with the reference, over the classes that the row has. The others
//! enter by their weight, which is what is left of the reference's: so a sparse row costs only its
//! stored values.
//!
//! With counts n of total N and weights w of total W, the shares are compared as a = n W and
//! b = w N. That takes no division, and equal shares give equal products, and so exactly 0.

use std::f64::consts::LN_2;

use fearless_simd::prelude::*;

use super::logarithm::{Quotient, ln_and_divergence};
use super::sums::{LIFT, Summary, split_weight};
use super::{Cell, Vector, fused, length, power_of_two};
use crate::score::metric::Needs;
use crate::score::reference::Reference;

/// Stands for 0 under a logarithm, and is far too small to show in any sum.
const FLOOR: f64 = power_of_two(-900);

/// The reference's weight for each cell of a tile.
#[derive(Clone, Copy)]
pub enum Weights<'a, S: Simd> {
    /// Cell k is class k in every lane, and the reference has a weight for each.
    ByClass,
    Tile(&'a [Vector<S>]),
}

#[derive(Clone, Copy)]
pub struct Shifts<S: Simd> {
    /// How many classes both sides have.
    pub shared: Vector<S>,
    /// Their weight, in two parts. Not needed where they are all that the reference has.
    pub coarse_weight: Vector<S>,
    pub fine_weight: Vector<S>,
    /// Σ (√a - √b)²
    pub roots: Vector<S>,
    /// Σ a ln(a / m) + b ln(b / m), with m their mean.
    pub jensen_shannon: Vector<S>,
    /// Σ (a - b) ln(a / b)
    pub stability: Vector<S>,
    /// Half the G statistic of the table of two samples.
    pub two_sample: Vector<S>,
}

impl<S: Simd> Shifts<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = 0.0.lanes(simd);
        Self {
            shared: zero,
            coarse_weight: zero,
            fine_weight: zero,
            roots: zero,
            jensen_shannon: zero,
            stability: zero,
            two_sample: zero,
        }
    }

    #[inline(always)]
    pub fn sum(
        &mut self,
        summary: &Summary<S>,
        tile: &[Vector<S>],
        weights: Weights<S>,
        reference: &Reference,
        needs: Needs,
    ) {
        match weights {
            Weights::ByClass => {
                let weights = reference.weights();
                if tile.len() == weights.len() && summary.census.lowest.simd_gt(0.0).all_true() {
                    self.shared = length(reference.support).lanes(self.shared.simd);
                } else {
                    self.sum_overlap(tile, weights);
                }
                let roots = needs.has(Needs::HELLINGER).then(|| reference.roots());
                self.sum_distances(summary, tile, weights, roots, reference, needs);
            }
            Weights::Tile(weights) => {
                self.sum_overlap(tile, weights);
                self.sum_distances(summary, tile, weights, None, reference, needs);
            }
        }
    }

    #[inline(always)]
    fn sum_overlap(&mut self, tile: &[Vector<S>], weights: &[impl Cell<S>]) {
        let simd = self.shared.simd;
        let (zero, one) = (0.0.lanes(simd), 1.0.lanes(simd));
        let (mut shared, mut coarse_weight, mut fine_weight) = (zero, zero, zero);
        for (&n, &weight) in tile.iter().zip(weights) {
            let weight = where_present(n, weight);
            let (coarse, fine) = split_weight(weight);
            shared += weight.simd_gt(zero).select(one, zero);
            coarse_weight += coarse;
            fine_weight += fine;
        }
        (self.shared, self.coarse_weight, self.fine_weight) = (shared, coarse_weight, fine_weight);
    }

    /// `roots` are those of `weights`, where they are at hand.
    #[inline(always)]
    fn sum_distances(
        &mut self,
        summary: &Summary<S>,
        tile: &[Vector<S>],
        weights: &[impl Cell<S>],
        roots: Option<&[f64]>,
        reference: &Reference,
        needs: Needs,
    ) {
        let (balance, simd) = (&summary.balance, self.shared.simd);
        let (zero, total, all) = (0.0.lanes(simd), balance.scaled_total, reference.total());
        if needs.has(Needs::HELLINGER) {
            let (root_total, root_all, mut sum) = (total.sqrt(), all.sqrt(), zero);
            for (class, (&n, &weight)) in tile.iter().zip(weights).enumerate() {
                let root = match roots {
                    Some(roots) => roots[class].lanes(simd),
                    None => weight.lanes(simd).sqrt(),
                };
                let (weight, n) = (where_present(n, weight), balance.in_units(n));
                let gap = n.sqrt() * root_all - root * root_total;
                let gap = (n * all).simd_eq(weight * total).select(zero, gap);
                sum = gap.mul_add(gap, sum);
            }
            self.roots = sum;
        }
        let (total, all) = (total * LIFT, all * LIFT);
        if needs.has(Needs::JENSEN_SHANNON) {
            let mut sum = zero;
            for (&n, &weight) in tile.iter().zip(weights) {
                let a = (balance.in_units(n) * all).max(FLOOR);
                let b = (where_present(n, weight) * total).max(FLOOR);
                let mean = (a + b) * 0.5;
                sum += ln_and_divergence(a, mean).1 + ln_and_divergence(b, mean).1;
            }
            self.jensen_shannon = sum * (1.0 / LIFT);
        }
        if needs.has(Needs::STABILITY) {
            let mut sum = zero;
            for (&n, &weight) in tile.iter().zip(weights) {
                let a = (balance.in_units(n) * all).max(FLOOR);
                let b = (where_present(n, weight) * total).max(FLOOR);
                sum = (a - b).mul_add(Quotient::new(a, b).ln(LN_2), sum);
            }
            self.stability = sum * (1.0 / LIFT);
        }
        if needs.has(Needs::TWO_SAMPLE) && reference.samples_per_weight.is_some() {
            self.sum_two_samples(summary.census.total, tile, weights, reference);
        }
    }

    #[inline(always)]
    fn sum_two_samples(
        &mut self,
        total: Vector<S>,
        tile: &[Vector<S>],
        weights: &[impl Cell<S>],
        reference: &Reference,
    ) {
        let zero = 0.0.lanes(total.simd);
        let others = other_sample(reference, total, reference.total().lanes(total.simd));
        let (ours, theirs) = (Part::new(total, total + others), Part::new(others, total + others));
        let mut sum = zero;
        for (&n, &weight) in tile.iter().zip(weights) {
            let m = other_sample(reference, n, weight.lanes(total.simd));
            let terms = ours.divergence(n, n + m) + theirs.divergence(m, n + m);
            sum += n.simd_gt(zero).select(terms, zero);
        }
        self.two_sample = sum;
    }
}

/// The count in the other sample, where the row has `count` and the reference `weight`. It is 0
/// where the reference is no sample.
#[inline(always)]
pub fn other_sample<S: Simd>(
    reference: &Reference,
    count: Vector<S>,
    weight: Vector<S>,
) -> Vector<S> {
    let samples = weight * reference.samples_per_weight.unwrap_or(0.0);
    if reference.is_pooled { (samples - count).max(0.0) } else { samples }
}

#[inline(always)]
fn where_present<S: Simd>(n: Vector<S>, weight: impl Cell<S>) -> Vector<S> {
    n.simd_gt(0.0).select(weight.lanes(n.simd), 0.0.lanes(n.simd))
}

/// One sample's part of both, with what the division has rounded away.
struct Part<S: Simd> {
    rounded: Vector<S>,
    lost: Vector<S>,
}

impl<S: Simd> Part<S> {
    #[inline(always)]
    fn new(one: Vector<S>, both: Vector<S>) -> Self {
        let rounded = one / both;
        Self { rounded, lost: fused(-rounded, both, one) / both }
    }

    /// n ln(n / e) - (n - e), for e this part of `both`. With counts of 10^15, the rounding of e
    /// would show in a p-value, so its first-order effect is taken back.
    #[inline(always)]
    fn divergence(&self, n: Vector<S>, both: Vector<S>) -> Vector<S> {
        let e = both * self.rounded;
        let lost = both.mul_add(self.lost, fused(both, self.rounded, -e));
        let e = e.max(FLOOR);
        ln_and_divergence(n.max(FLOOR), e).1 + lost / e * (e - n)
    }
}
