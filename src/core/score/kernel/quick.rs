//! The quick ways to the divergence D = Σ n ln(n / e), which sum it as the textbook has it.
//!
//! Those terms have both signs, and cancel near balance. So a quick result stands only where it is
//! so large that the rounding errors cannot show. Each way derives its own threshold for that.
//!
//! | A row of whole counts            | Is offered to  |
//! |----------------------------------|----------------|
//! | With all of them in the table    | [`table`]      |
//! | Any other, on AVX-512            | [`direct`]     |
//!
//! What is not admitted takes the [`exact`](super::exact) sum. So does a row of more than one
//! [`PART`](super::PART), whose p-value would magnify a quick sum's error beyond 1e-8. All of these tests read the row
//! alone, so its neighbours cannot change its bits.

use fearless_simd::mask64x8;
use fearless_simd::prelude::*;

use super::logarithm::Quotient;
use super::prefetch::Prefetch;
use super::sums::Summary;
use super::table::{self, Entries};
use super::{Cell, Vector, direct};

impl<S: Simd> Summary<S> {
    /// Sets the divergence in the lanes that the direct sum admits, and says which they are.
    #[inline(always)]
    pub fn try_direct(&mut self, tile: &[impl Cell<S>], next: &mut Prefetch) -> mask64x8<S> {
        let offered = self.offered_to_direct();
        if offered.all_false() {
            return offered;
        }
        self.admit_from_direct(offered, direct::divergence(tile, self.per_share(), next))
    }

    #[inline(always)]
    pub fn offered_to_table(&self) -> mask64x8<S> {
        let threshold = table::threshold(self.census.total, self.balance.classes);
        self.holds_counts() & self.in_table() & self.may_exceed(threshold)
    }

    /// Sets the divergence in the lanes that the table admits, and says which they are.
    #[inline(always)]
    pub fn admit_from_table(&mut self, offered: mask64x8<S>, entries: &Entries) -> mask64x8<S> {
        let (total, classes) = (self.census.total, self.balance.classes);
        let divergence = entries.divergence(total, Quotient::new(total, classes));
        self.admit(offered, divergence, table::threshold(total, classes))
    }

    #[inline(always)]
    pub fn offered_to_direct(&self) -> mask64x8<S> {
        let threshold = direct::threshold(self.census.total);
        self.holds_counts() & !self.in_table() & self.may_exceed(threshold)
    }

    /// C / N
    #[inline(always)]
    pub fn per_share(&self) -> Vector<S> {
        self.balance.classes / self.census.total
    }

    #[inline(always)]
    pub fn admit_from_direct(&mut self, offered: mask64x8<S>, sum: Vector<S>) -> mask64x8<S> {
        self.admit(offered, sum, direct::threshold(self.census.total))
    }

    #[inline(always)]
    fn admit(
        &mut self,
        offered: mask64x8<S>,
        divergence: Vector<S>,
        threshold: Vector<S>,
    ) -> mask64x8<S> {
        self.divergence = offered.select(self.balance.in_units(divergence), self.divergence);
        offered & divergence.simd_gt(threshold)
    }

    #[inline(always)]
    fn holds_counts(&self) -> mask64x8<S> {
        self.balance.valid & self.balance.whole
    }

    #[inline(always)]
    fn in_table(&self) -> mask64x8<S> {
        self.census.greatest.simd_lt(table::END as f64)
    }

    /// Spares rows near balance the attempt, and turns down none that would have been admitted:
    /// D ≤ Σ (n - e)² / (2 min) ≤ C (max - e) (e - min) / (2 min), by Taylor's theorem and the
    /// Bhatia-Davis inequality. With 1.9 in place of the 2, rounding cannot matter.
    #[inline(always)]
    fn may_exceed(&self, threshold: Vector<S>) -> mask64x8<S> {
        let (e, least) = (self.balance.share * self.balance.unit, self.least_of_all());
        let spread = (self.census.greatest - e) * (e - least) * self.balance.classes;
        spread.simd_gt(threshold * least * 1.9)
    }
}
