//! The arithmetic on a tile: a [`Census`] fixes each lane's [`Balance`], and [`Sums`] measure the
//! distance from it. No lane reads another.

use fearless_simd::mask64x8;
use fearless_simd::prelude::*;

use super::logarithm::reduce;
use super::{Plan, Vector};
use crate::counts::EXACT_LIMIT;
use crate::metric::Needs;
use crate::reference::{COARSE, Reference};

/// Added to scaled counts to keep them normal; far too small to show in a total near 1.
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
    /// Negative when any value is.
    pub lowest: Vector<S>,
    /// The least positive value.
    pub least: Vector<S>,
    pub greatest: Vector<S>,
    /// Positive when any value is not whole.
    pub fractions: Vector<S>,
}

impl<S: Simd> Census<S> {
    #[inline(always)]
    pub fn of(simd: S, tile: &[impl Cell<S>], plan: Plan) -> Self {
        let (zero, one, infinity) = (0.0.lanes(simd), 1.0.lanes(simd), f64::INFINITY.lanes(simd));
        let (mut total, mut present, mut lowest) = (zero, zero, zero);
        for cell in tile {
            let n = cell.lanes(simd);
            total += n;
            present += n.simd_gt(zero).select(one, zero);
            lowest = lowest.min(n);
        }
        let (mut least, mut greatest, mut fractions) = (infinity, zero, zero);
        if plan.needs.has(Needs::EXTREMES) || plan.epsilon.is_some() {
            for cell in tile {
                let n = cell.lanes(simd);
                least = least.min(n.simd_gt(zero).select(n, infinity));
                greatest = greatest.max(n);
            }
        }
        if plan.epsilon.is_some() {
            for cell in tile {
                fractions = fractions.max(cell.lanes(simd).fract());
            }
        }
        Self {
            total,
            present,
            lowest,
            least,
            greatest,
            fractions,
        }
    }
}

/// A row's balanced state. All but `total` are in *scaled* units, in which the total is near 1,
/// so that no weight is too large or too small to square.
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
        let bounded = census
            .total
            .max(power_of_two(-1000))
            .min(power_of_two(1000));
        let unit = Vector::from_bits(bounded.to_bits() & f64::INFINITY.to_bits());
        let scaled_total = census.total * inverse(unit);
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

impl<S: Simd> Sums<S> {
    /// `weights` is laid out as `tile` is, and read only for the shift.
    #[inline(always)]
    pub fn of<C: Cell<S>>(tile: &[C], weights: &[C], balance: &Balance<S>, plan: Plan) -> Self {
        let (simd, share) = (balance.share.simd, balance.share);
        let (zero, one) = (0.0.lanes(simd), 1.0.lanes(simd));
        let mut sums = Self {
            minority: zero,
            absolute: zero,
            squared: zero,
            roots: zero,
            divergence: zero,
            shift: zero,
            coarse_weight: zero,
            fine_weight: zero,
        };
        if plan.needs.has(Needs::DIVERGENCE) {
            for cell in tile {
                let n = balance.scaled_or_share(cell.lanes(simd));
                sums.divergence += reduce(n, share).divergence(n);
            }
        }
        if plan.needs.has(Needs::MINORITY) {
            let bound = balance.minority_bound(plan);
            for cell in tile {
                let n = balance.scaled_or_share(cell.lanes(simd));
                sums.minority += n.simd_lt(bound).select(one, zero);
            }
        }
        if plan.needs.has(Needs::DEVIATIONS) {
            let share_error = balance.share_error();
            for cell in tile {
                let deviation = balance.deviation(cell.lanes(simd), share_error);
                sums.absolute += deviation.abs();
                sums.squared = deviation.mul_add(deviation, sums.squared);
            }
        }
        if plan.needs.has(Needs::ROOTS) {
            let (share_error, root) = (balance.share_error(), share.sqrt());
            for cell in tile {
                // √n - √e would cancel.
                let n = cell.lanes(simd);
                let gap = balance.deviation(n, share_error) / (balance.scaled(n).sqrt() + root);
                sums.roots = gap.mul_add(gap, sums.roots);
            }
        }
        if let Some(reference) = plan.reference {
            sums.add_shift(tile, weights, balance, reference);
        }
        sums
    }

    #[inline(always)]
    fn add_shift<C: Cell<S>>(
        &mut self,
        tile: &[C],
        weights: &[C],
        balance: &Balance<S>,
        reference: &Reference,
    ) {
        let simd = balance.share.simd;
        let (zero, infinity) = (0.0.lanes(simd), f64::INFINITY.lanes(simd));
        let per_weight = balance.scaled_total * LIFT / reference.total();
        for (cell, weight) in tile.iter().zip(weights) {
            let present = cell.lanes(simd).simd_gt(zero);
            let weight = present.select(weight.lanes(simd), zero);
            let expected = weight.simd_gt(zero);
            let n = balance.scaled(cell.lanes(simd)) * LIFT;
            let term = reduce(n, expected.select(weight * per_weight, n)).divergence(n);
            self.shift += (present & !expected).select(infinity, term * (1.0 / LIFT));
            let coarse = (weight + COARSE) - COARSE;
            self.coarse_weight += coarse;
            self.fine_weight += weight - coarse;
        }
    }
}

/// All that the formulas read, for eight lanes.
#[derive(Clone, Copy)]
pub struct Summary<'a, S: Simd> {
    pub census: &'a Census<S>,
    pub balance: &'a Balance<S>,
    pub sums: &'a Sums<S>,
}
