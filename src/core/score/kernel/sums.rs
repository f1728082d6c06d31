//! Sums over a tile, which measure each lane's distance from its balance. No lane reads another.

use std::f64::consts::LN_2;

use fearless_simd::mask64x8;
use fearless_simd::prelude::*;

use super::balance::{Balance, Census};
use super::linear::Parted;
use super::logarithm::{FINE, reduce};
use super::prefetch::Prefetch;
use super::root::root_less;
use super::{Cell, Plan, Vector, power_of_two};
use crate::score::metric::Needs;
use crate::score::reference::{COARSE, Reference};

/// Keeps the expected count normal for the smallest reference weight.
pub const LIFT: f64 = power_of_two(200);

/// A weight's coarse part, and the rest.
#[inline(always)]
pub fn split_weight<S: Simd>(weight: Vector<S>) -> (Vector<S>, Vector<S>) {
    let coarse = (weight + COARSE) - COARSE;
    (coarse, weight - coarse)
}

/// The reference's weight, less that whose parts have these sums.
#[inline(always)]
pub fn weight_left<S: Simd>(
    reference: &Reference,
    coarse: Vector<S>,
    fine: Vector<S>,
) -> Vector<S> {
    let (all_coarse, all_fine) = (reference.coarse_total, reference.fine_total);
    ((all_coarse.lanes(coarse.simd) - coarse) + (all_fine.lanes(fine.simd) - fine)).max(0.0)
}

/// Sums over a row's positive counts n, in scaled units, with e the balanced share.
#[derive(Clone, Copy)]
pub struct Sums<S: Simd> {
    pub parted: Parted<S>,
    /// Σ max(n - e, 0), with each e taken from the reference.
    pub excess: Vector<S>,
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
    /// Σ n ln(n / e) over all the classes, in scaled units: by a quick way, or from the sums.
    pub divergence: Vector<S>,
}

impl<S: Simd> Summary<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = 0.0.lanes(simd);
        let yes = mask64x8::splat(simd, true);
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
                valid: yes,
                whole: yes,
                classes: zero,
                ln_classes: zero,
                unit: 1.0.lanes(simd),
                scaled_total: zero,
                share: zero,
                residual: zero,
            },
            sums: Sums {
                parted: Parted::new(simd),
                excess: zero,
                squared: zero,
                roots: zero,
                divergence: zero,
                shift: zero,
                coarse_weight: zero,
                fine_weight: zero,
            },
            divergence: zero,
        }
    }

    /// One lane's census and balance in every lane, for a tile that runs along its row.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Self {
        let (simd, mut alone) = (self.divergence.simd, Self::new(self.divergence.simd));
        macro_rules! spread {
            ($part:ident: $($field:ident),*) => {
                $(alone.$part.$field = self.$part.$field[lane].lanes(simd);)*
            };
        }
        // `lowest` stays 0, since the tile is padded.
        spread!(census: total, present, least, greatest);
        spread!(balance: classes, unit, scaled_total, share, residual);
        alone.balance.whole = mask64x8::splat(simd, self.balance.whole.test(lane));
        alone
    }

    /// Every sum but the divergence and the excess. `weights` is laid out as `tile` is, and read
    /// only for the shift.
    #[inline(always)]
    pub fn sum_distances<C: Cell<S>>(
        &mut self,
        tile: &[C],
        weights: &[C],
        plan: Plan,
        next: &mut Prefetch,
    ) {
        let simd = self.divergence.simd;
        if plan.needs.has(Needs::ROOTS) {
            let apart = self.roots_lie_apart();
            match (apart.all_true(), plan.epsilon) {
                (true, None) => self.sum_roots::<false>(tile, plan, None, next),
                (true, _) => self.sum_roots::<true>(tile, plan, None, next),
                (false, _) => self.sum_roots::<true>(tile, plan, Some(apart), next),
            }
        } else if plan.needs.has(Needs::MINORITY) {
            let (mut parted, bound) = (Parted::new(simd), self.balance.minority_bound(plan));
            for cell in tile {
                parted.add(cell.lanes(simd), bound);
                next.step();
            }
            self.sums.parted = parted;
        }
        if plan.needs.has(Needs::SQUARES) {
            let (balance, mut squared) = (self.balance, 0.0.lanes(simd));
            for cell in tile {
                let deviation = balance.deviation(cell.lanes(simd));
                squared = deviation.mul_add(deviation, squared);
            }
            self.sums.squared = squared;
        }
        if let Some(reference) = plan.reference.filter(|_| plan.needs.has(Needs::SHIFT)) {
            self.sum_shift(tile, weights, reference);
        }
    }

    /// `apart` has the lanes whose roots may be subtracted, unless that is all of them. The counts
    /// are parted in the same loop, while it waits for the roots. Integers need not be `SCALED`.
    #[inline(always)]
    fn sum_roots<const SCALED: bool>(
        &mut self,
        tile: &[impl Cell<S>],
        plan: Plan,
        apart: Option<mask64x8<S>>,
        next: &mut Prefetch,
    ) {
        let (balance, simd) = (self.balance, self.balance.share.simd);
        let (zero, bound) = (0.0.lanes(simd), balance.minority_bound(plan));
        let (of_share, mut parted, mut roots) =
            (root_less(balance.share, zero), Parted::new(simd), zero);
        for cell in tile {
            let n = cell.lanes(simd);
            parted.add(n, bound);
            let scaled = if SCALED { balance.scaled(n) } else { n };
            let mut gap = root_less(scaled, of_share);
            if let Some(apart) = apart {
                gap = apart.select(gap, balance.beyond_share(scaled) / of_share.mul_add(2.0, gap));
            }
            let gap = n.simd_gt(zero).select(gap, zero);
            roots = gap.mul_add(gap, roots);
            next.stride();
        }
        (self.sums.parted, self.sums.roots) = (parted, roots);
    }

    /// The lanes where √n - √e may be taken as it stands. Elsewhere it would cancel, and costs a
    /// division.
    ///
    /// With u = 2^-53, each gap is within 3.7 u √e + 3.1 u abs(gap). By Cauchy-Schwarz, R = Σ gap²
    /// over all C classes is then within 7.4 u √(N / R) + 6.2 u of its value, and its sum adds at
    /// most 256 u. The extremes alone give R ≥ (max - min)² / (8 max). Where that is over N / 2^20,
    /// the error is under 8.8e-13, and the formula's square root halves it. The sum of weights is
    /// itself rounded, so they never pass.
    #[inline(always)]
    fn roots_lie_apart(&self) -> mask64x8<S> {
        let Census { total, greatest, .. } = self.census;
        let spread = greatest - self.least_of_all();
        (spread * spread).simd_gt(total * greatest * power_of_two(-17)) & self.balance.whole
    }

    /// The least count, which is 0 where a class is empty.
    #[inline(always)]
    pub fn least_of_all(&self) -> Vector<S> {
        let Census { least, present, .. } = self.census;
        present.simd_eq(self.balance.classes).select(least, 0.0.lanes(least.simd))
    }

    /// Positive integers need no scaling and no masks: a loop without them gives the same bits.
    #[inline(always)]
    pub fn is_plain(&self, plan: Plan) -> bool {
        plan.epsilon.is_none() && self.census.lowest.simd_gt(0.0).all_true()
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
            let (octaves, rest) = reduce(n, expected.select(weight * per_weight, n));
            let term = rest.add_to(octaves.add_to(zero) * LN_2, FINE) * (1.0 / LIFT);
            shift += (present & !expected).select(infinity, term);
            let (coarse, fine) = split_weight(weight);
            coarse_weight += coarse;
            fine_weight += fine;
        }
        self.sums.shift = shift;
        (self.sums.coarse_weight, self.sums.fine_weight) = (coarse_weight, fine_weight);
    }
}
