//! What a row is measured against: a [`Census`] of its counts fixes its [`Balance`].

use fearless_simd::mask64x8;
use fearless_simd::prelude::*;

use super::logarithm::ln;
use super::prefetch::Prefetch;
use super::{Cell, Plan, Vector, fused, length, power_of_two};
use crate::score::counts::EXACT_LIMIT;
use crate::score::metric::Needs;
use crate::score::reference::Reference;

/// Added to scaled counts to keep them normal; far too small to show in any total.
const TINY: f64 = power_of_two(-200);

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
    pub fn take(&mut self, tile: &[impl Cell<S>], plan: Plan, next: &mut Prefetch) {
        let simd = self.total.simd;
        let (zero, one, infinity) = (0.0.lanes(simd), 1.0.lanes(simd), f64::INFINITY.lanes(simd));
        let (mut total, mut lowest, mut greatest) = (zero, infinity, zero);
        for cell in tile {
            let n = cell.lanes(simd);
            total += n;
            (lowest, greatest) = (lowest.min(n), greatest.max(n));
            next.step();
        }
        let (mut present, mut least) = (length(tile.len()).lanes(simd), lowest);
        if lowest.simd_gt(zero).any_false() {
            (present, least) = (zero, infinity);
            for cell in tile {
                let n = cell.lanes(simd);
                present += n.simd_gt(zero).select(one, zero);
                least = least.min(n.simd_gt(zero).select(n, infinity));
            }
        }
        (self.total, self.lowest, self.present, self.least) = (total, lowest, present, least);
        self.greatest = greatest;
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
    pub ln_classes: Vector<S>,
    /// scaled = count / unit. A power of four, so that not even a square root shows it.
    pub unit: Vector<S>,
    pub scaled_total: Vector<S>,
    /// N / C, rounded. No count lies between this and the exact quotient.
    pub share: Vector<S>,
    /// `N - C share`, exactly.
    pub residual: Vector<S>,
}

impl<S: Simd> Balance<S> {
    /// Sets the fields that `plan` needs. Integers are always whole, and in units of 1.
    #[inline(always)]
    pub fn settle(&mut self, census: &Census<S>, classes: Vector<S>, plan: Plan) {
        let simd = classes.simd;
        let (mut scaled_total, mut limit) = (census.total, EXACT_LIMIT.lanes(simd));
        if plan.epsilon.is_some() {
            let bounded = census.total.max(power_of_two(-1000));
            let bounded = bounded.min(power_of_two(1000));
            self.unit = Vector::from_bits((bounded.to_bits() & f64::INFINITY.to_bits()) | 1 << 52);
            scaled_total *= inverse(self.unit);
        }
        let mut share = scaled_total / classes;
        let mut residual = fused(-classes, share, scaled_total);
        if plan.epsilon.is_some() {
            self.whole = census.fractions.simd_eq(0.0);
            limit = self.whole.select(limit, f64::INFINITY.lanes(simd));
            // The total of weights is itself rounded; equal ones must still be exactly balanced.
            let equal = census.least.simd_eq(census.greatest) & census.present.simd_eq(classes);
            share = equal.select(census.least * inverse(self.unit), share);
            residual = self.whole.select(residual, 0.0.lanes(simd));
        }
        // A summary is reused, and its last rows had as many classes more often than not.
        if plan.needs.has(Needs::LN_CLASSES) && classes.simd_eq(self.classes).any_false() {
            self.ln_classes = ln(classes);
        }
        self.valid = census.lowest.simd_ge(0.0) & census.total.simd_lt(limit);
        (self.classes, self.scaled_total) = (classes, scaled_total);
        (self.share, self.residual) = (share, residual);
    }

    /// Any amount of samples, in scaled units.
    #[inline(always)]
    pub fn in_units(&self, amount: Vector<S>) -> Vector<S> {
        amount * inverse(self.unit)
    }

    #[inline(always)]
    pub fn scaled(&self, n: Vector<S>) -> Vector<S> {
        n.mul_add(inverse(self.unit), TINY)
    }

    /// Scaled counts, with zeros put at the share, where they add nothing.
    #[inline(always)]
    pub fn scaled_or_share(&self, n: Vector<S>) -> Vector<S> {
        n.simd_gt(0.0).select(self.scaled(n), self.share)
    }

    /// `n - N / C` in scaled units, to full relative precision; 0 for a zero.
    #[inline(always)]
    pub fn deviation(&self, n: Vector<S>) -> Vector<S> {
        n.simd_gt(0.0).select(self.beyond_share(self.scaled(n)), 0.0.lanes(n.simd))
    }

    /// The same, of a count that is positive and scaled.
    #[inline(always)]
    pub fn beyond_share(&self, scaled: Vector<S>) -> Vector<S> {
        // The last term is the part of N / C that the share has rounded away.
        (scaled - self.share) - self.residual / self.classes
    }

    /// A class is a minority below this count, which is not scaled. Weights get room for their
    /// rounding errors.
    #[inline(always)]
    pub fn minority_bound(&self, plan: Plan) -> Vector<S> {
        let Some(epsilon) = plan.epsilon else {
            return self.share;
        };
        let tolerance = self.classes.mul_add(f64::EPSILON, 4.0 * epsilon);
        let scaled = self.whole.select(self.share, self.share - self.share * tolerance);
        // Among the smallest floats the product is rounded, and must not be rounded down.
        let bound = scaled * self.unit;
        self.in_units(bound).simd_lt(scaled).select(Vector::from_bits(bound.to_bits() + 1), bound)
    }

    /// What scales a count, and what turns a weight of `reference` into the count expected.
    #[inline(always)]
    pub fn against(&self, reference: &Reference) -> (Vector<S>, Vector<S>) {
        (inverse(self.unit), self.scaled_total / reference.total())
    }
}

/// The exact inverse of a power of two.
#[inline(always)]
fn inverse<S: Simd>(unit: Vector<S>) -> Vector<S> {
    Vector::from_bits(power_of_two(1023).lanes(unit.simd).to_bits() - unit.to_bits())
}
