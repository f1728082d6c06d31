//! The distance between two rows.
//!
//! Values are subtracted before they are scaled, so a large offset takes no digits from a small
//! difference. All distances share a factor that keeps their squares within the range of `f64`.

use libm::{frexp, ldexp};

use super::Labelled;
use crate::error::Result;
use crate::parallel::{Pace, Stop};

/// Two rows differ in no column by more than this power of two.
pub const WIDEST: i32 = 480;
/// The inverse of a power of two up to this one is a normal number.
const MAX_EXPONENT: i32 = 1000;
const LANES: usize = 8;

pub struct Space {
    /// For each column, a power of two that brings its values near 1 and rounds none that counts.
    pub units: Vec<f64>,
    /// For each column, what a difference of such values is multiplied by.
    pub weights: Vec<f64>,
}

impl Space {
    pub fn new(labelled: &Labelled, stop: &Stop) -> Result<Self> {
        let width = labelled.width();
        let low = folded(labelled, f64::INFINITY, stop, |low, value, _| low.min(value))?;
        let high = folded(labelled, f64::NEG_INFINITY, stop, |high, value, _| high.max(value))?;
        let exponent =
            |at: usize| frexp(high[at].max(-low[at])).1.clamp(-MAX_EXPONENT, MAX_EXPONENT);
        let units: Vec<_> = (0..width).map(|at| ldexp(1.0, -exponent(at))).collect();
        let variances = if labelled.is_scaled.contains(&true) {
            variances(labelled, &units, &low, stop)?
        } else {
            Vec::new()
        };

        // Each weight as a factor and a power of two, which together may be out of range.
        let range = |at: usize| high[at] * units[at] - low[at] * units[at];
        let weight = |at: usize| {
            let is_scaled = labelled.is_scaled[at];
            let weight =
                if is_scaled { (variances[at].sqrt().recip(), 0) } else { (1.0, exponent(at)) };
            (range(at) > 0.0).then_some(weight)
        };
        let extent = |at| weight(at).map(|(factor, power)| frexp(range(at) * factor).1 + power);
        let shift = WIDEST - (0..width).filter_map(extent).max().unwrap_or(0);
        let shifted = |at| weight(at).map_or(0.0, |(factor, power)| ldexp(factor, power + shift));
        let weights = (0..width).map(shifted).collect();
        Ok(Self { units, weights })
    }

    /// The squared distance, with the same bits on every instruction set.
    #[inline(always)]
    pub fn distance(&self, one: &[f64], other: &[f64]) -> f64 {
        let (width, mut sums) = (self.units.len(), [0.0; LANES]);
        let (one, other, weights) = (&one[..width], &other[..width], &self.weights[..width]);
        for run in 0..width / LANES {
            let (at, end) = (run * LANES, (run + 1) * LANES);
            let (a, b, unit, weight) =
                (&one[at..end], &other[at..end], &self.units[at..end], &weights[at..end]);
            for lane in 0..LANES {
                sums[lane] += squared_gap(a[lane], b[lane], unit[lane], weight[lane]);
            }
        }
        let mut total = sums.iter().sum();
        for at in width - width % LANES..width {
            total += squared_gap(one[at], other[at], self.units[at], weights[at]);
        }
        total
    }
}

#[inline(always)]
fn squared_gap(one: f64, other: f64, unit: f64, weight: f64) -> f64 {
    let gap = (one * unit - other * unit) * weight;
    gap * gap
}

/// Of the values in their units. They are counted from the lowest, so that no offset shows.
fn variances(labelled: &Labelled, units: &[f64], low: &[f64], stop: &Stop) -> Result<Vec<f64>> {
    let rows = labelled.rows.len() as f64;
    let lifted = |value: f64, at: usize| value * units[at] - low[at] * units[at];
    let mean_of = |sums: Vec<f64>| sums.into_iter().map(|sum| sum / rows).collect::<Vec<_>>();
    let means = mean_of(folded(labelled, 0.0, stop, |sum, value, at| sum + lifted(value, at))?);
    let square = |value, at| (lifted(value, at) - means[at]) * (lifted(value, at) - means[at]);
    folded(labelled, 0.0, stop, |sum, value, at| sum + square(value, at)).map(mean_of)
}

/// Folds each column. `add` is also given the column's position.
fn folded(
    labelled: &Labelled,
    start: f64,
    stop: &Stop,
    add: impl Fn(f64, f64, usize) -> f64,
) -> Result<Vec<f64>> {
    let (mut totals, mut pace) = (vec![start; labelled.width()], Pace::new(stop));
    for &(row, _) in &labelled.rows {
        for (at, (total, value)) in totals.iter_mut().zip(labelled.row(row)).enumerate() {
            *total = add(*total, *value, at);
        }
        pace.advance(totals.len())?;
    }
    Ok(totals)
}
