//! The upper tail of the chi-square distribution, accurate down to 1e-300 and for any number of
//! classes; that of any gamma distribution; and the normal quantile.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

const TOLERANCE: f64 = 1e-14;
/// Both expansions converge within a few times sqrt(a) steps, and a is under 2^63.
const MAX_STEPS: u32 = u32::MAX;

/// Under this many samples, a statistic takes so few values that its p-value must err upwards.
pub(crate) const SMALL_SAMPLE: f64 = 30.0;

/// Whether chi-square holds its level for a G statistic. `correction` is six times Williams'
/// estimate of how far the mean of G lies above `freedom`: for one sample, Σ 1 / e - 1 / N.
///
/// The second bound keeps that excess under a tenth of a standard deviation. The first asks more
/// of a few classes, whose G takes few values: two classes must each expect ten samples or so.
pub(crate) fn chi_square_holds(correction: f64, freedom: f64) -> bool {
    correction <= ((5.0 * freedom - 3.0) / 20.0).min(0.8 * freedom.sqrt())
}

/// P(X >= statistic). NaN without degrees of freedom.
pub(crate) fn upper_tail(statistic: f64, freedom: f64) -> f64 {
    if freedom < 1.0 { f64::NAN } else { gamma_tail(freedom / 2.0, statistic / 2.0) }
}

/// The z that a standard normal variable stays within with this probability, between 0 and 1.
pub(crate) fn critical_value(confidence: f64) -> f64 {
    let ln_tails = (-confidence).ln_1p();
    // The logarithm of the tails is concave, so Newton's method falls from this bound to the root.
    let mut z = (-2.0 * ln_tails).sqrt();
    for _ in 0..6 {
        let tails = libm::erfc(z * FRAC_1_SQRT_2);
        z += (tails.ln() - ln_tails) * tails * TAU.sqrt() / (2.0 * (-0.5 * z * z).exp());
    }
    z
}

/// P(X >= x), for X of shape `a` and scale 1.
pub(crate) fn gamma_tail(a: f64, x: f64) -> f64 {
    if x.is_nan() {
        return f64::NAN;
    }
    if x <= 0.0 {
        return 1.0;
    }
    if x == f64::INFINITY {
        return 0.0;
    }
    if !(a > 0.0 && a.is_finite()) {
        return f64::NAN;
    }
    let factor = ln_factor(a, x).exp();
    if factor == 0.0 {
        f64::from(x < a)
    } else if x < a + 1.0 {
        (1.0 - factor * lower_series(a, x)).max(0.0)
    } else {
        factor * upper_fraction(a, x)
    }
}

/// ln(x^a e^-x / Γ(a)). For large a, Stirling's series cancels the large terms on paper.
fn ln_factor(a: f64, x: f64) -> f64 {
    if a < 1000.0 {
        return a * x.ln() - x - libm::lgamma(a);
    }
    let excess = (x - a) / a;
    a * (excess.ln_1p() - excess) + 0.5 * (a / TAU).ln() - 1.0 / (12.0 * a)
}

/// The sum over k of x^k / (a (a + 1) ... (a + k)).
fn lower_series(a: f64, x: f64) -> f64 {
    let mut term = 1.0 / a;
    let mut sum = term;
    for step in 1..MAX_STEPS {
        term *= x / (a + f64::from(step));
        sum += term;
        if term < sum * TOLERANCE {
            break;
        }
    }
    sum
}

/// Legendre's continued fraction for Γ(a, x) / (x^a e^-x), evaluated forwards by Lentz's method.
fn upper_fraction(a: f64, x: f64) -> f64 {
    let mut denominator = x + 1.0 - a;
    let (mut above, mut below) = (f64::INFINITY, 1.0 / denominator);
    let mut value = below;
    for step in (1..MAX_STEPS).map(f64::from) {
        let numerator = step * (a - step);
        denominator += 2.0;
        above = denominator + numerator / above;
        below = 1.0 / (denominator + numerator * below);
        value *= above * below;
        if (above * below - 1.0).abs() < TOLERANCE {
            break;
        }
    }
    value
}
