//! From sums to the measures that go beyond the paper, for eight rows at a time.

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::mask64x8;
use fearless_simd::prelude::*;

use super::chance::Chance;
use super::chi_square::{SMALL_SAMPLE, chi_square_holds, critical_value, gamma_tail};
use super::formula::each_distinct;
use super::kernel::Vector;
use super::kernel::extras::{Extras, Smoothed};
use super::kernel::shifts::{Shifts, other_sample};
use super::kernel::sums::{Summary, weight_left};
use super::metric::{Extra, Shift};
use super::reference::Reference;
use crate::isa::vectorized;

/// What these formulas need besides the sums.
pub struct Setting<'a> {
    pub reference: Option<&'a Reference>,
    confidence: f64,
    /// Worked out when first needed.
    critical: Option<f64>,
    chance: Chance,
}

impl<'a> Setting<'a> {
    pub fn new(reference: Option<&'a Reference>, confidence: f64) -> Self {
        Self { reference, confidence, critical: None, chance: Chance::default() }
    }
}

impl<S: Simd> Summary<S> {
    /// Invalid rows, and those with no samples, are as in [`Self::measure`].
    #[inline(never)]
    pub fn extra(&self, extra: Extra, sums: &Extras<S>, setting: &mut Setting) -> Vector<S> {
        vectorized!(self.divergence.simd, {
            let (nan, full) = (self.constant(f64::NAN), self.empty().simd_eq(0.0));
            let (classes, ratios) = (self.balance.classes, &sums.ratios);
            let value = match (extra, setting.reference) {
                (Extra::Unseen, _) => {
                    let unseen = self.census.present - sums.shifts.shared;
                    return self.is_scored().select(unseen, self.constant(0.0));
                }
                (Extra::MeanRatio, _) => {
                    full.select((self.ratio() * (ratios.sum / classes)).max(1.0), self.ratio())
                }
                (Extra::RatioVariation, _) => {
                    let deviation = (ratios.scatter / (classes - 1.0)).sqrt();
                    (full & classes.simd_gt(1.0)).select(deviation * classes / ratios.sum, nan)
                }
                (Extra::Low | Extra::High, _) => self.bound(extra == Extra::High, sums, setting),
                (Extra::PValue | Extra::CorrectedPValue, _) => {
                    self.p_value(extra == Extra::PValue, &mut setting.chance)
                }
                (Extra::Shift(kind), Some(reference)) if reference.support > 0 => {
                    self.distance(kind, &sums.shifts, reference)
                }
                (Extra::TwoSamplePValue, Some(reference)) => {
                    self.two_sample_statistic(&sums.shifts, reference)
                }
                (Extra::Shift(_) | Extra::TwoSamplePValue, _) => nan,
            };
            self.is_scored().select(value, nan)
        })
    }

    /// The lanes that hold a sample of two classes or more.
    #[inline(always)]
    fn is_testable(&self) -> mask64x8<S> {
        self.is_scored() & self.balance.whole & self.balance.classes.simd_gt(1.0)
    }

    /// One end of the interval for the population's normalised LRID.
    ///
    /// Let λ be the LRID of N samples in the population's own shares. That of a draw has about the
    /// mean λ + μ and the variance σ² + 4 ρ λ, where μ and σ² are those under balance. The ends
    /// are the two λ at which the observed LRID lies z standard deviations from its mean.
    #[inline(always)]
    fn bound(&self, upper: bool, sums: &Extras<S>, setting: &mut Setting) -> Vector<S> {
        let z = *setting.critical.get_or_insert_with(|| critical_value(setting.confidence));
        let (total, testable) = (self.census.total, self.is_testable());
        let chance = setting.chance.spread(total, self.balance.classes, testable);
        let mut bias = chance.least + chance.excess;
        if upper {
            // Classes too rare to be seen add next to nothing, so less may be owed to chance.
            bias = bias.min(self.census.present - 1.0);
        }
        let excess = (self.lrid() - bias).max(0.0);
        // One sample has no variance, and its LRID is the mean but for rounding.
        let slack = (chance.variance + 1e-18) * (z * z);
        let lean = self.variance_ratio(&sums.smoothed) * (2.0 * z * z);
        let greater = excess + lean + (slack + lean * (excess + excess + lean)).sqrt();
        let ceiling = total * self.balance.ln_classes * 2.0;
        let end = if upper {
            greater / ceiling
        } else {
            // From the product of the two roots, which does not cancel as their difference does.
            let product = excess * excess - slack;
            product.simd_gt(0.0).select(product / (greater * ceiling), self.constant(0.0))
        };
        testable.select(end.min(1.0), self.constant(f64::NAN))
    }

    /// ρ: the variance of ln(C q) over twice its mean, under the [`Smoothed`] shares q. It is 1
    /// at balance.
    #[inline(always)]
    fn variance_ratio(&self, sums: &Smoothed<S>) -> Vector<S> {
        let (Smoothed { mut divergence, mut squares }, empty) = (*sums, self.empty());
        if empty.simd_gt(0.0).any_true() {
            let each = Smoothed::of(self.constant(0.0), self);
            divergence += empty * each.divergence;
            squares += empty * each.squares;
        }
        let classes = self.balance.classes;
        let total = self.census.total + classes * Smoothed::added(classes);
        let variance = (squares * total - divergence * divergence).max(0.0);
        divergence.simd_gt(0.0).select(variance / (divergence * total * 2.0), self.constant(1.0))
    }

    /// The tail of the gamma distribution that starts at the least LRID, and has the mean and
    /// variance that chance gives. With `plain`, that of chi-square wherever it holds its level.
    #[inline(always)]
    fn p_value(&self, plain: bool, chance: &mut Chance) -> Vector<S> {
        let (total, classes) = (self.census.total, self.balance.classes);
        let (testable, zero) = (self.is_testable(), self.constant(0.0));
        let correction = (classes * classes - 1.0) / total;
        let holds = Vector::from_fn(total.simd, |lane| {
            f64::from(plain && chi_square_holds(correction[lane], classes[lane] - 1.0))
        });
        let holds = holds.simd_gt(0.0);
        let spread = chance.spread(total, classes, testable & !holds);
        // With few samples LRID rises in steps, of 4 ln 2 as two share a class. Gamma has none, so
        // part of a step is taken off.
        let smallness = (self.constant(1.0) - total / SMALL_SAMPLE).max(0.0);
        let steps = spread.least.simd_gt(0.0).select(self.constant(0.6), smallness * 0.6);
        let excess = self.lrid() - spread.least - steps * (4.0 * LN_2);
        let rate = spread.excess / spread.variance;
        let x = holds.select(self.lrid() * 0.5, excess.simd_gt(0.0).select(excess * rate, zero));
        let shape = holds.select((classes - 1.0) * 0.5, spread.excess * rate);
        each_distinct(shape, testable.select(x, self.constant(f64::NAN)), gamma_tail)
    }

    /// The reference's weight in the classes that the row lacks.
    #[inline(always)]
    fn lacking(&self, sums: &Shifts<S>, reference: &Reference) -> Vector<S> {
        let left = weight_left(reference, sums.coarse_weight, sums.fine_weight);
        sums.shared.simd_eq(reference.support as f64).select(self.constant(0.0), left)
    }

    #[inline(always)]
    fn distance(&self, kind: Shift, sums: &Shifts<S>, reference: &Reference) -> Vector<S> {
        let (total, one) = (self.balance.scaled_total, self.constant(1.0));
        let (scale, lacking) = (total * reference.total(), self.lacking(sums, reference) * total);
        let distance = match kind {
            Shift::Hellinger => ((sums.roots + lacking) / (scale * 2.0)).sqrt(),
            Shift::JensenShannon => {
                ((sums.jensen_shannon * LOG2_E + lacking) / (scale * 2.0)).sqrt()
            }
            Shift::Stability => {
                let alike = sums.shared.simd_eq(reference.support as f64)
                    & sums.shared.simd_eq(self.census.present);
                return alike.select(sums.stability / scale, self.constant(f64::INFINITY));
            }
        };
        sums.shared.simd_gt(0.0).select(distance.min(1.0), one)
    }

    /// The G statistic of the table of two samples. A class that only the other has, m times, adds
    /// m ln((N + M) / M).
    #[inline(always)]
    fn two_sample_statistic(&self, sums: &Shifts<S>, reference: &Reference) -> Vector<S> {
        let (total, zero) = (self.census.total, self.constant(0.0));
        let others = other_sample(reference, total, self.constant(reference.total()));
        let lacking = other_sample(reference, zero, self.lacking(sums, reference));
        let each = each_distinct(total, others, |total, others| (total / others).ln_1p());
        let statistic = (sums.two_sample + lacking * each).max(0.0) * 2.0;
        self.of_a_sample(others.simd_gt(0.0).select(statistic, self.constant(f64::NAN)))
    }
}
