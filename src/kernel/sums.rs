//! The arithmetic on a tile: a [`Census`] fixes each lane's [`Balance`], and [`Sums`] measure the
//! distance from it. No lane reads another.

use std::f64::consts::LN_2;

use fearless_simd::mask64x8;
use fearless_simd::prelude::*;

use super::logarithm::{Reduced, reduce};
use super::prefetch::Prefetch;
use super::{Plan, Vector};
use crate::counts::EXACT_LIMIT;
use crate::metric::Needs;
use crate::reference::{COARSE, Reference};

/// Added to scaled counts to keep them normal; far too small to show in any total.
const TINY: f64 = power_of_two(-200);
/// Keeps the expected count normal for the smallest reference weight.
const LIFT: f64 = power_of_two(200);

const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// One step of a tile: eight counts, or one that stands in every lane.
pub trait Cell<S: Simd>: Copy {
    fn lanes(self, simd: S) -> Vector<S>;
}

impl<S: Simd> Cell<S> for Vector<S> {
    #[inline(always)]
    fn lanes(self, _: S) -> Vector<S> {
        self
    }
}

impl<S: Simd> Cell<S> for f64 {
    #[inline(always)]
    fn lanes(self, simd: S) -> Vector<S> {
        Vector::splat(simd, self)
    }
}

/// What can be known of a row before its total is.
#[derive(Clone, Copy)]
pub struct Census<S: Simd> {
    pub total: Vector<S>,
    /// How many values are positive.
    pub present: Vector<S>,
    /// The least value, padding included.
    pub lowest: Vector<S>,
    /// The least positive value.
    pub least: Vector<S>,
    pub greatest: Vector<S>,
    /// Positive when any value is not whole.
    pub fractions: Vector<S>,
}

impl<S: Simd> Census<S> {
    /// Sets the fields that `plan` needs.
    #[inline(always)]
    pub fn take(&mut self, tile: &[impl Cell<S>], plan: Plan) {
        let simd = self.total.simd;
        let (zero, one, infinity) = (0.0.lanes(simd), 1.0.lanes(simd), f64::INFINITY.lanes(simd));
        let (mut total, mut lowest) = (zero, infinity);
        for cell in tile {
            let n = cell.lanes(simd);
            total += n;
            lowest = lowest.min(n);
        }
        let (mut present, mut least) = (f64::from(tile.len() as u32).lanes(simd), lowest);
        if lowest.simd_gt(zero).any_false() {
            (present, least) = (zero, infinity);
            for cell in tile {
                let n = cell.lanes(simd);
                present += n.simd_gt(zero).select(one, zero);
                least = least.min(n.simd_gt(zero).select(n, infinity));
            }
        }
        (self.total, self.lowest, self.present, self.least) = (total, lowest, present, least);
        if plan.needs.has(Needs::EXTREMES) || plan.epsilon.is_some() {
            let mut greatest = zero;
            for cell in tile {
                greatest = greatest.max(cell.lanes(simd));
            }
            self.greatest = greatest;
        }
        if plan.epsilon.is_some() {
            let mut fractions = zero;
            for cell in tile {
                fractions = fractions.max(cell.lanes(simd).fract());
            }
            self.fractions = fractions;
        }
    }
}

/// A row's balanced state. Floats are *scaled* to a total near 1, so that no weight is too large
/// or too small to square.
#[derive(Clone, Copy)]
pub struct Balance<S: Simd> {
    pub valid: mask64x8<S>,
    /// The row holds counts, not weights.
    pub whole: mask64x8<S>,
    pub classes: Vector<S>,
    /// A power of two: scaled = count / unit.
    pub unit: Vector<S>,
    pub scaled_total: Vector<S>,
    /// N / C, rounded. No count lies between this and the exact quotient.
    pub share: Vector<S>,
    /// `N - C share`, exactly.
    pub residual: Vector<S>,
}

impl<S: Simd> Balance<S> {
    #[inline(always)]
    pub fn of(census: &Census<S>, classes: Vector<S>, plan: Plan) -> Self {
        let simd = classes.simd;
        let (mut unit, mut scaled_total) = (1.0.lanes(simd), census.total);
        if plan.epsilon.is_some() {
            let bounded = census.total.max(power_of_two(-1000));
            let bounded = bounded.min(power_of_two(1000));
            unit = Vector::from_bits(bounded.to_bits() & f64::INFINITY.to_bits());
            scaled_total *= inverse(unit);
        }
        let mut share = scaled_total / classes;
        let mut residual = (-classes).mul_add_precise(share, scaled_total);
        let mut whole = mask64x8::splat(simd, true);
        let mut limit = EXACT_LIMIT.lanes(simd);
        if plan.epsilon.is_some() {
            whole = census.fractions.simd_eq(0.0);
            limit = whole.select(limit, f64::INFINITY.lanes(simd));
            // The total of weights is itself rounded; equal ones must still be exactly balanced.
            let equal = census.least.simd_eq(census.greatest) & census.present.simd_eq(classes);
            share = equal.select(census.least * inverse(unit), share);
            residual = whole.select(residual, 0.0.lanes(simd));
        }
        let valid = census.lowest.simd_ge(0.0) & census.total.simd_lt(limit);
        Self {
            valid,
            whole,
            classes,
            unit,
            scaled_total,
            share,
            residual,
        }
    }

    #[inline(always)]
    pub fn scaled(&self, n: Vector<S>) -> Vector<S> {
        n.mul_add(inverse(self.unit), TINY)
    }

    /// Scaled counts, with zeros put at the share, where they add nothing.
    #[inline(always)]
    fn scaled_or_share(&self, n: Vector<S>) -> Vector<S> {
        n.simd_gt(0.0).select(self.scaled(n), self.share)
    }

    /// The part of N / C that `share` has rounded away.
    #[inline(always)]
    pub fn share_error(&self) -> Vector<S> {
        self.residual / self.classes
    }

    /// `n - N / C` in scaled units, to full relative precision; 0 for a zero.
    #[inline(always)]
    pub fn deviation(&self, n: Vector<S>, share_error: Vector<S>) -> Vector<S> {
        n.simd_gt(0.0).select(
            (self.scaled(n) - self.share) - share_error,
            0.0.lanes(n.simd),
        )
    }

    /// A class is a minority below this. Weights get room for their rounding errors.
    #[inline(always)]
    fn minority_bound(&self, plan: Plan) -> Vector<S> {
        let Some(epsilon) = plan.epsilon else {
            return self.share;
        };
        let tolerance = self.classes.mul_add(f64::EPSILON, 4.0 * epsilon);
        self.whole
            .select(self.share, self.share - self.share * tolerance)
    }
}

/// The exact inverse of a power of two.
#[inline(always)]
fn inverse<S: Simd>(unit: Vector<S>) -> Vector<S> {
    Vector::from_bits(power_of_two(1023).lanes(unit.simd).to_bits() - unit.to_bits())
}

/// Sums over a row's positive counts n, in scaled units, with e the balanced share.
#[derive(Clone, Copy)]
pub struct Sums<S: Simd> {
    /// How many are minorities.
    pub minority: Vector<S>,
    /// Σ |n - e|
    pub absolute: Vector<S>,
    /// Σ (n - e)²
    pub squared: Vector<S>,
    /// Σ (√n - √e)²
    pub roots: Vector<S>,
    /// Σ n ln(n/e) - (n - e), from the rounded share.
    pub divergence: Vector<S>,
    /// The same, with each e taken from the reference.
    pub shift: Vector<S>,
    /// The reference weight of these classes, in two parts.
    pub coarse_weight: Vector<S>,
    pub fine_weight: Vector<S>,
}

/// All that the formulas read, for eight lanes. It is updated in place, so that a call does not
/// even pay to write the fields that it has no use for.
#[derive(Clone, Copy)]
pub struct Summary<S: Simd> {
    pub census: Census<S>,
    pub balance: Balance<S>,
    pub sums: Sums<S>,
}

impl<S: Simd> Summary<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = 0.0.lanes(simd);
        let no = mask64x8::splat(simd, false);
        Self {
            census: Census {
                total: zero,
                present: zero,
                lowest: zero,
                least: zero,
                greatest: zero,
                fractions: zero,
            },
            balance: Balance {
                valid: no,
                whole: no,
                classes: zero,
                unit: zero,
                scaled_total: zero,
                share: zero,
                residual: zero,
            },
            sums: Sums {
                minority: zero,
                absolute: zero,
                squared: zero,
                roots: zero,
                divergence: zero,
                shift: zero,
                coarse_weight: zero,
                fine_weight: zero,
            },
        }
    }

    /// The first half of the divergence. Its chain of dependent steps, done whole, is too long
    /// for the CPU to overlap with the next cell's; in two loops it takes a quarter less time.
    #[inline(always)]
    pub fn start_divergence(
        &mut self,
        tile: &[impl Cell<S>],
        reduced: &mut [Reduced<S>],
        plan: Plan,
        next: &mut Prefetch,
    ) {
        let (balance, simd) = (&self.balance, self.balance.share.simd);
        let (share, mut octaves) = (balance.share, 0.0.lanes(simd));
        // Both loops give the same bits; the first has less to do.
        if plan.epsilon.is_none() && self.census.lowest.simd_gt(0.0).all_true() {
            for (cell, slot) in tile.iter().zip(reduced) {
                *slot = reduce(cell.lanes(simd), share, &mut octaves);
                next.step();
            }
        } else {
            let balance = *balance;
            for (cell, slot) in tile.iter().zip(reduced) {
                *slot = reduce(
                    balance.scaled_or_share(cell.lanes(simd)),
                    share,
                    &mut octaves,
                );
                next.step();
            }
        }
        self.sums.divergence = octaves * LN_2;
    }

    #[inline(always)]
    pub fn finish_divergence(&mut self, reduced: &[Reduced<S>]) {
        let mut sum = self.sums.divergence;
        for cell in reduced {
            sum = cell.add_to(sum);
        }
        self.sums.divergence = sum;
    }

    /// Every sum but the divergence. `weights` is laid out as `tile` is, and read only for the
    /// shift.
    #[inline(always)]
    pub fn sum_distances<C: Cell<S>>(&mut self, tile: &[C], weights: &[C], plan: Plan) {
        let (balance, simd) = (&self.balance, self.balance.share.simd);
        let (zero, one) = (0.0.lanes(simd), 1.0.lanes(simd));
        if plan.needs.has(Needs::MINORITY) {
            let (bound, mut minority) = (balance.minority_bound(plan), zero);
            for cell in tile {
                let n = balance.scaled_or_share(cell.lanes(simd));
                minority += n.simd_lt(bound).select(one, zero);
            }
            self.sums.minority = minority;
        }
        if plan.needs.has(Needs::DEVIATIONS) {
            let (share_error, mut absolute, mut squared) = (balance.share_error(), zero, zero);
            for cell in tile {
                let deviation = balance.deviation(cell.lanes(simd), share_error);
                absolute += deviation.abs();
                squared = deviation.mul_add(deviation, squared);
            }
            (self.sums.absolute, self.sums.squared) = (absolute, squared);
        }
        if plan.needs.has(Needs::ROOTS) {
            let (share_error, root, mut roots) =
                (balance.share_error(), balance.share.sqrt(), zero);
            for cell in tile {
                // √n - √e would cancel.
                let n = cell.lanes(simd);
                let gap = balance.deviation(n, share_error) / (balance.scaled(n).sqrt() + root);
                roots = gap.mul_add(gap, roots);
            }
            self.sums.roots = roots;
        }
        if let Some(reference) = plan.reference {
            self.sum_shift(tile, weights, reference);
        }
    }

    #[inline(always)]
    fn sum_shift<C: Cell<S>>(&mut self, tile: &[C], weights: &[C], reference: &Reference) {
        let (balance, simd) = (&self.balance, self.balance.share.simd);
        let (zero, infinity) = (0.0.lanes(simd), f64::INFINITY.lanes(simd));
        let per_weight = balance.scaled_total * LIFT / reference.total();
        let (mut shift, mut coarse_weight, mut fine_weight) = (zero, zero, zero);
        for (cell, weight) in tile.iter().zip(weights) {
            let present = cell.lanes(simd).simd_gt(zero);
            let weight = present.select(weight.lanes(simd), zero);
            let expected = weight.simd_gt(zero);
            let n = balance.scaled(cell.lanes(simd)) * LIFT;
            let mut octaves = zero;
            let reduced = reduce(n, expected.select(weight * per_weight, n), &mut octaves);
            let term = reduced.add_to(octaves * LN_2) * (1.0 / LIFT);
            shift += (present & !expected).select(infinity, term);
            let coarse = (weight + COARSE) - COARSE;
            coarse_weight += coarse;
            fine_weight += weight - coarse;
        }
        self.sums.shift = shift;
        (self.sums.coarse_weight, self.sums.fine_weight) = (coarse_weight, fine_weight);
    }

    /// All the sums of one tile, once the balance is known.
    #[inline(always)]
    pub fn sum<C: Cell<S>>(
        &mut self,
        tile: &[C],
        weights: &[C],
        reduced: &mut [Reduced<S>],
        plan: Plan,
        mut next: Prefetch,
    ) {
        if plan.needs.has(Needs::DIVERGENCE) {
            self.start_divergence(tile, reduced, plan, &mut next);
            self.finish_divergence(reduced);
        }
        self.sum_distances(tile, weights, plan);
    }
}
