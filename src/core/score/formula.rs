//! From sums to measures: the equations of Zhu et al. (2018), for eight rows at a time.
//!
//! With e = N / C, an empty class lies e from balance. The kernel sums over positive counts only,
//! so each formula adds the empty classes' part.

use fearless_simd::mask64x8;
use fearless_simd::prelude::*;

use crate::score::kernel::logarithm::ln;
use crate::score::kernel::sums::{Summary, weight_left};
use crate::score::kernel::{Vector, fused};
use crate::score::metric::{Distance, Metric};
use crate::score::reference::Reference;

impl<S: Simd> Summary<S> {
    /// A row that is invalid has 0 in its counts and NaN measures; so has one with no samples,
    /// but for its classes.
    #[inline(always)]
    pub fn measure(&self, metric: Metric, reference: Option<&Reference>) -> Vector<S> {
        let (valid, classes) = (self.balance.valid, self.balance.classes);
        let scored = self.is_scored();
        let (zero, nan) = (self.constant(0.0), self.constant(f64::NAN));
        let value = match metric {
            Metric::Samples => return valid.select(self.census.total, zero),
            Metric::Classes => return valid.select(classes, zero),
            Metric::Empty => return valid.select(self.empty(), zero),
            Metric::Least => return scored.select(self.least_of_all(), zero),
            Metric::Minority => return scored.select(self.minority(), zero),
            // These have sums of their own: see `Self::extra`.
            Metric::Extra(_) => nan,
            Metric::Ratio => self.ratio(),
            Metric::Lrid => self.lrid(),
            Metric::LridNormalized => {
                let ceiling = self.balance.scaled_total * self.balance.ln_classes;
                let share = (self.divergence / ceiling).min(1.0);
                let extreme = self.census.present.simd_eq(1.0);
                classes.simd_gt(1.0).select(extreme.select(self.constant(1.0), share), nan)
            }
            Metric::Degree(distance) => {
                self.degree_star(distance) + (self.minority() - 1.0).max(0.0)
            }
            Metric::DegreeStar(distance) => self.degree_star(distance),
            Metric::ShiftVariation => match reference {
                Some(reference) if reference.support > 0 => self.shift_variation(),
                _ => nan,
            },
            Metric::Shift | Metric::ShiftPValue => {
                let Some(reference) = reference else {
                    return nan;
                };
                let shift = self.shift(reference);
                if metric == Metric::Shift { shift } else { self.of_a_sample(shift) }
            }
        };
        scored.select(value, nan)
    }

    #[inline(always)]
    pub(super) fn is_scored(&self) -> mask64x8<S> {
        self.balance.valid & self.census.total.simd_gt(0.0)
    }

    #[inline(always)]
    pub(super) fn constant(&self, value: f64) -> Vector<S> {
        Vector::splat(self.census.total.simd, value)
    }

    #[inline(always)]
    pub(super) fn empty(&self) -> Vector<S> {
        self.balance.classes - self.census.present
    }

    #[inline(always)]
    fn minority(&self) -> Vector<S> {
        self.balance.classes - self.sums.parted.majorities
    }

    /// Equation 1: max n / min n.
    #[inline(always)]
    pub(super) fn ratio(&self) -> Vector<S> {
        let ratio = self.census.greatest / self.census.least;
        self.empty().simd_gt(0.0).select(self.constant(f64::INFINITY), ratio)
    }

    /// Equation 3: 2 Σ n ln(n / e).
    #[inline(always)]
    pub(super) fn lrid(&self) -> Vector<S> {
        self.divergence * 2.0 * self.balance.unit
    }

    /// The first term of equation 2: d(p, b) / d(p_m, b), where p_m has m empty classes and one
    /// class of (m + 1) e.
    #[inline(always)]
    fn degree_star(&self, distance: Distance) -> Vector<S> {
        let (sums, e, empty) = (&self.sums, self.balance.share, self.empty());
        let m = self.minority();
        let largest = m + 1.0;
        let quotient = match distance {
            Distance::TotalVariation => self.shortfall_quotient(),
            Distance::Hellinger => {
                (empty.mul_add(e, sums.roots) / (e * (largest - largest.sqrt()) * 2.0)).sqrt()
            }
            Distance::Euclidean => self.chi_square_quotient().sqrt(),
            Distance::ChiSquare => self.chi_square_quotient(),
            Distance::Chebyshev => {
                let above = self.balance.deviation(self.census.greatest);
                let below = -self.balance.deviation(self.census.least);
                above.max(empty.simd_gt(0.0).select(e, below)) / (e * m)
            }
            Distance::KullbackLeibler => self.divergence / (e * largest * ln(largest)),
        };
        m.simd_gt(0.0).select(quotient.min(1.0), self.constant(0.0))
    }

    /// The minorities lie as far below balance as the others lie above it, so half of Σ abs(n - e)
    /// is m e - Σ minority. Over m e, that is (m N - C Σ minority) / (m N).
    #[inline(always)]
    fn shortfall_quotient(&self) -> Vector<S> {
        let (m, balance) = (self.minority(), &self.balance);
        // With N = C share + residual. No count lies between the share and e, so after the exact
        // product at most half cancels.
        let minority_total = balance.in_units(self.sums.parted.minority_total);
        let shortfall = fused(m, balance.share, -minority_total);
        shortfall.mul_add(balance.classes, m * balance.residual) / (m * balance.scaled_total)
    }

    #[inline(always)]
    fn chi_square_quotient(&self) -> Vector<S> {
        let (m, e_squared) = (self.minority(), self.balance.share * self.balance.share);
        self.empty().mul_add(e_squared, self.sums.squared) / (e_squared * m * (m + 1.0))
    }

    /// ½ Σ abs(p - r), which is Σ max(p - r, 0). Equal shares leave only the rounding of the
    /// expected counts, so that much counts as 0.
    #[inline(always)]
    fn shift_variation(&self) -> Vector<S> {
        let distance = self.sums.excess / self.balance.scaled_total;
        distance.simd_gt(2.0 * f64::EPSILON).select(distance.min(1.0), self.constant(0.0))
    }

    /// 2 Σ n ln(p / r). An empty class adds its expected count, N r.
    #[inline(always)]
    fn shift(&self, reference: &Reference) -> Vector<S> {
        let absent = weight_left(reference, self.sums.coarse_weight, self.sums.fine_weight);
        let expected = absent * self.balance.scaled_total / reference.total();
        (self.sums.shift + expected) * 2.0 * self.balance.unit
    }

    /// A statistic that is to become a p-value: see `significance`. Weights have none.
    #[inline(always)]
    pub(super) fn of_a_sample(&self, statistic: Vector<S>) -> Vector<S> {
        (self.balance.valid & self.balance.whole).select(statistic, self.constant(f64::NAN))
    }
}

/// A costly function of each lane. Neighbours are alike when one row fills all the lanes.
#[inline(always)]
pub(super) fn each_distinct<S: Simd>(
    first: Vector<S>,
    second: Vector<S>,
    function: impl Fn(f64, f64) -> f64,
) -> Vector<S> {
    let mut last = (f64::NAN, f64::NAN, f64::NAN);
    Vector::from_fn(first.simd, |lane| {
        let (first, second) = (first[lane], second[lane]);
        if (first, second) != (last.0, last.1) {
            last = (first, second, function(first, second));
        }
        last.2
    })
}
