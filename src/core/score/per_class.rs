//! Figures of each class of a row: its share, its ratio to the greatest, and its training weight.

use super::compensated::Compensated;
use super::counts::Counts;
use crate::error::{Error, Result};
use crate::parallel::{Pace, Stop};

/// What a class's weight is inversely proportional to.
#[derive(Debug, Clone, Copy)]
pub enum Scheme {
    /// n
    Balanced,
    /// √n
    Root,
    /// The effective number of samples of Cui et al. (2019), (1 − β^n) / (1 − β).
    Effective { beta: f64 },
}

impl Scheme {
    /// Of a positive count.
    fn size(self, count: f64) -> f64 {
        match self {
            Self::Balanced => count,
            Self::Root => count.sqrt(),
            // The bound holds on paper, and keeps a tiny count from underflowing.
            Self::Effective { beta } => {
                (-(count * beta.ln()).exp_m1() / (1.0 - beta)).max(count.min(1.0))
            }
        }
    }
}

/// Each has a place for every stored value, in row order.
#[derive(Debug)]
pub struct Figures<'a> {
    /// Scaled so that Σ n w = N. An empty class has 0.
    pub weight: &'a mut [f64],
    /// n / N and max n / n. NaN in a row with no samples.
    pub share_and_ratio: Option<(&'a mut [f64], &'a mut [f64])>,
}

pub fn fill(counts: &Counts, scheme: Scheme, mut figures: Figures, stop: &Stop) -> Result<()> {
    let short = || Error::shape("each count needs a place");
    let mut pace = Pace::new(stop);
    for row in 0..counts.rows() {
        let span = counts.span(row)?;
        pace.advance(span.len + 1)?;
        if let Some(fault) = counts.fault(row, span) {
            return Err(fault);
        }
        let weights = figures.weight.split_off_mut(..span.len).ok_or_else(short)?;
        let (mut total, mut weighted) = (Compensated::default(), Compensated::default());
        let mut greatest = 0.0_f64;
        for (size, count) in weights.iter_mut().zip(counts.row_values(span)) {
            *size = 0.0;
            if count > 0.0 {
                *size = scheme.size(count);
                total.add(count);
                weighted.add(count / *size);
                greatest = greatest.max(count);
            }
        }
        let scale = total.value() / weighted.value();
        for size in weights.iter_mut().filter(|size| **size > 0.0) {
            *size = scale / *size;
        }
        if let Some((shares, ratios)) = &mut figures.share_and_ratio {
            let shares = shares.split_off_mut(..span.len).ok_or_else(short)?;
            let ratios = ratios.split_off_mut(..span.len).ok_or_else(short)?;
            for ((share, ratio), count) in
                shares.iter_mut().zip(ratios).zip(counts.row_values(span))
            {
                // A count of −0.0 must not give −∞.
                (*share, *ratio) = (count.abs() / total.value(), greatest / count.abs());
            }
        }
    }
    Ok(())
}

/// The places of the stored values in row order, sorted by count within each row. Ties keep
/// their order.
pub fn rarest_first(counts: &Counts, stop: &Stop) -> Result<Vec<i64>> {
    let (mut order, mut entries, mut pace) = (Vec::new(), Vec::new(), Pace::new(stop));
    for row in 0..counts.rows() {
        let span = counts.span(row)?;
        pace.advance(span.len + 1)?;
        entries.clear();
        // The bits of floats that are not negative sort as their values do.
        let keys = counts.row_values(span).map(|count| count.abs().to_bits());
        entries.extend(keys.zip(order.len() as i64..));
        entries.sort_unstable();
        order.extend(entries.iter().map(|(_, place)| place));
    }
    Ok(order)
}
