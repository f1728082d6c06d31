//! The distribution that the shifts are measured from.

use std::sync::OnceLock;

use super::counts::EXACT_LIMIT;
use super::significance::Ranked;
use crate::error::{Error, Result};

/// Adding and then subtracting this rounds a weight to a multiple of 2^-50. Such coarse parts add
/// up without error, so "all the weight, less that of these classes" does not cancel.
pub(crate) const COARSE: f64 = 4.0;

#[derive(Debug, Default)]
pub struct Reference {
    /// Scaled by a power of two, so that they add up to between 1 and 2.
    weights: Vec<f64>,
    pub(crate) coarse_total: f64,
    pub(crate) fine_total: f64,
    /// How many weights are positive.
    pub(crate) support: usize,
    /// What gives the counts back, if it came as whole counts with an exact total.
    pub(crate) samples_per_weight: Option<f64>,
    /// It is a sum that includes each row that is scored.
    pub(crate) is_pooled: bool,
    /// Σ 1 / weight, over the positive weights.
    pub(crate) inverse_total: f64,
    roots: OnceLock<Vec<f64>>,
    ranked: OnceLock<Ranked>,
}

impl Reference {
    /// Takes counts or shares at any scale. With no positive weight, every class is unexpected.
    pub fn new(mut weights: Vec<f64>, is_pooled: bool) -> Result<Self> {
        if let Some(class) = weights.iter().position(|w| !(0.0..f64::INFINITY).contains(w)) {
            return Err(Error::Count { row: 0, class, value: weights[class] });
        }
        // The greatest weight first, since the total may overflow.
        let greatest = weights.iter().copied().fold(0.0, f64::max);
        let is_sample =
            weights.iter().all(|w| w.fract() == 0.0) && weights.iter().sum::<f64>() < EXACT_LIMIT;
        let mut samples_per_weight = None;
        if greatest > 0.0 {
            let first = libm::ilogb(greatest);
            let total = weights.iter().map(|w| libm::scalbn(*w, -first)).sum();
            let exponent = first + libm::ilogb(total);
            samples_per_weight = is_sample.then(|| libm::scalbn(1.0, exponent));
            for weight in weights.iter_mut().filter(|w| **w > 0.0) {
                *weight = libm::scalbn(*weight, -exponent).max(f64::from_bits(1));
            }
        }
        let coarse = |weight: &f64| (weight + COARSE) - COARSE;
        Ok(Self {
            coarse_total: weights.iter().map(coarse).sum(),
            fine_total: weights.iter().map(|w| w - coarse(w)).sum(),
            support: weights.iter().filter(|w| **w > 0.0).count(),
            samples_per_weight,
            is_pooled,
            inverse_total: weights.iter().filter(|w| **w > 0.0).map(|w| w.recip()).sum(),
            roots: OnceLock::new(),
            ranked: OnceLock::new(),
            weights,
        })
    }

    #[inline(always)]
    pub(crate) fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The square root of each weight.
    #[inline]
    pub(crate) fn roots(&self) -> &[f64] {
        self.roots.get_or_init(|| self.weights.iter().map(|w| w.sqrt()).collect())
    }

    pub(super) fn ranked(&self) -> &Ranked {
        self.ranked.get_or_init(|| Ranked::new(&self.weights))
    }

    /// Never zero, so that it can divide.
    #[inline(always)]
    pub(crate) fn total(&self) -> f64 {
        if self.support == 0 { 1.0 } else { self.coarse_total + self.fine_total }
    }

    /// A class that the reference lacks has no weight.
    #[inline(always)]
    pub(crate) fn weight(&self, class: Option<usize>) -> f64 {
        class.and_then(|class| self.weights.get(class)).copied().unwrap_or(0.0)
    }
}
