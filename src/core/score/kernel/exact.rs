//! The divergence of any row, as Σ n ln(n/e) - (n - e). No term of that is negative, so nothing
//! cancels.
//!
//! The more is known of the counts in a tile, the fewer steps it takes. All the loops give the same
//! bits, so a row's neighbours, which decide the loop, do not show in its result.

use std::f64::consts::LN_2;

use fearless_simd::mask64x8;
use fearless_simd::prelude::*;

use super::logarithm::{Reduced, Series, reduce};
use super::prefetch::Prefetch;
use super::sums::Summary;
use super::{Cell, Plan, Vector, power_of_two};

impl<S: Simd> Summary<S> {
    /// The first half of the sum. Its chain of dependent steps, done whole, is too long for the
    /// CPU to overlap with the next cell's; in two loops it takes a quarter less time.
    #[inline(always)]
    pub fn start_divergence(
        &mut self,
        tile: &[Vector<S>],
        reduced: &mut [Reduced<S>],
        plan: Plan,
        next: &mut Prefetch,
    ) {
        let (balance, simd) = (&self.balance, self.balance.share.simd);
        let (share, mut octaves) = (balance.share, 0.0.lanes(simd));
        if self.is_plain(plan) {
            for (cell, slot) in tile.iter().zip(reduced) {
                let (term, rest) = reduce(*cell, share);
                (octaves, *slot) = (term.add_to(octaves), rest);
                next.stride();
            }
        } else {
            let balance = *balance;
            for (cell, slot) in tile.iter().zip(reduced) {
                let (term, rest) = reduce(balance.scaled_or_share(*cell), share);
                (octaves, *slot) = (term.add_to(octaves), rest);
                next.stride();
            }
        }
        self.sums.divergence = octaves * LN_2;
    }

    #[inline(always)]
    pub fn finish_divergence(&mut self, reduced: &[Reduced<S>], series: Series) {
        let mut remainder = 0.0.lanes(self.balance.share.simd);
        for cell in reduced {
            remainder = cell.add_to(remainder, series);
        }
        self.sums.divergence += remainder;
    }

    /// The lanes whose counts all lie within a factor √2 of their share. For integers.
    #[inline(always)]
    pub fn near_balance(&self) -> mask64x8<S> {
        let (census, share) = (&self.census, self.balance.share);
        census.lowest.simd_gt(share * 0.71) & census.greatest.simd_lt(share * 1.41)
    }

    /// The whole sum for those lanes. They have no octaves, and the chain is short enough.
    #[inline(always)]
    pub fn sum_near_balance(&mut self, tile: &[Vector<S>], series: Series, next: &mut Prefetch) {
        let share = self.balance.share;
        let mut remainder = 0.0.lanes(share.simd);
        for cell in tile {
            remainder = Reduced::new(*cell, share).add_to(remainder, series);
            next.stride();
        }
        self.sums.divergence = remainder;
    }

    /// The divergence, from its sum over the positive counts. An empty class adds e.
    #[inline(always)]
    pub fn exact_divergence(&self) -> Vector<S> {
        let balance = &self.balance;
        let empty = balance.classes - self.census.present;
        let sum = empty.mul_add(balance.share, self.sums.divergence);
        // Measuring from a rounded share adds residual² / 2N, as a wrong mean adds to a variance.
        // No count is nearer to e than the share is, so at most half of the sum cancels.
        let (square, total) = (balance.residual * balance.residual, balance.scaled_total);
        // Under a quarter of the last bit it changes nothing, and the division can be spared.
        if square.simd_le(sum * total * power_of_two(-55)).all_true() {
            sum
        } else {
            (sum - square / (total * 2.0)).max(0.0)
        }
    }
}
