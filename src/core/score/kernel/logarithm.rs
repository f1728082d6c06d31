//! The vector logarithm, in a form that does not cancel near balance.
//!
//! To compare a count n with its expected value e, find the power of two that brings `b = 2^k e`
//! within a factor √2 of n. With `d = n - b`, which is exact, and `s = d / (n + b)`,
//!
//! ```text
//! ln(n/e)              = k ln 2 + 2 s + 2 s³ P(s²)
//! n ln(n/e) - (n - e)  = n k ln 2 + (e - b)  +  s d (1 + (s + s²) P(s²))
//!                        `---- octaves ----'    `------ remainder ------'
//! ```
//!
//! The second line uses `2 n s = d + s d`, so its first-order terms have cancelled on paper. Near
//! balance the octaves are 0; elsewhere the result is at least e / 21. One branch-free path
//! therefore adds only about 1e-14 to the relative error of the polynomial, everywhere.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

use super::{Cell, TWO_TO_52, Vector};

const MANTISSA_BITS: u32 = 52;
/// Keeps k positive in the twelve bits above the mantissa.
const BIAS: u64 = 2048;

/// Coefficients of P(z) = (atanh(s) - s) / s³ for z = s² up to (3 - 2√2)²: a Remez fit, weighted
/// by its share of the divergence.
pub type Series = &'static [f64];

/// Adds a relative error of 3.3e-13. For short rows, where time counts most.
pub const QUICK: Series = &[
    0.333_333_333_353_930_6,
    0.199_999_986_286_197_17,
    0.142_859_713_181_464_85,
    0.110_914_433_558_531_6,
    0.097_455_747_087_020_2,
];

/// Adds 2.2e-15. A p-value over millions of classes magnifies the error, and needs this one.
pub const FINE: Series = &[
    0.333_333_333_333_175_4,
    0.200_000_000_147_465_1,
    0.142_857_103_323_542_73,
    0.111_115_658_914_302_93,
    0.090_655_214_957_254_62,
    0.083_674_108_752_295_75,
];

/// What the octaves depend on.
#[derive(Clone, Copy)]
pub struct Octaves<S: Simd> {
    n: Vector<S>,
    k: Vector<S>,
    /// `e - b`
    gap: Vector<S>,
}

/// What the remainder depends on.
#[derive(Clone, Copy)]
pub struct Reduced<S: Simd> {
    s: Vector<S>,
    d: Vector<S>,
}

/// k and b. Both arguments must be positive and normal.
#[inline(always)]
fn nearest_octave<S: Simd>(n: Vector<S>, e: Vector<S>) -> (Vector<S>, Vector<S>) {
    // The difference of two floats' bits has floor(log2) of their quotient in its exponent field.
    let bias = BIAS << MANTISSA_BITS;
    let biased: u64x8<S> = n.to_bits() - ((e * FRAC_1_SQRT_2).to_bits() - bias);
    let b = Vector::from_bits((biased & (u64::MAX << MANTISSA_BITS)) + (e.to_bits() - bias));
    let k = Vector::from_bits((biased >> MANTISSA_BITS) | TWO_TO_52.to_bits());
    (k - (TWO_TO_52 + BIAS as f64), b)
}

/// The two parts of `n ln(n/e) - (n - e)`.
#[inline(always)]
pub fn reduce<S: Simd>(n: Vector<S>, e: Vector<S>) -> (Octaves<S>, Reduced<S>) {
    let (k, b) = nearest_octave(n, e);
    (Octaves { n, k, gap: e - b }, Reduced::new(n, b))
}

impl<S: Simd> Octaves<S> {
    /// `sum` plus the octaves, in units of ln 2.
    #[inline(always)]
    pub fn add_to(self, sum: Vector<S>) -> Vector<S> {
        self.n.mul_add(self.k, self.gap.mul_add(LOG2_E, sum))
    }

    /// One lane's, in every lane.
    #[inline(always)]
    pub fn spread(&self, lane: usize) -> Self {
        let simd = self.n.simd;
        Self {
            n: self.n[lane].lanes(simd),
            k: self.k[lane].lanes(simd),
            gap: self.gap[lane].lanes(simd),
        }
    }
}

impl<S: Simd> Reduced<S> {
    /// For n within a factor √2 of b.
    #[inline(always)]
    pub fn new(n: Vector<S>, b: Vector<S>) -> Self {
        let d = n - b;
        Self { s: d / (n + b), d }
    }

    pub fn zero(simd: S) -> Self {
        let zero = Vector::splat(simd, 0.0);
        Self { s: zero, d: zero }
    }

    /// The remainder is their product.
    #[inline(always)]
    pub fn factors(self, series: Series) -> (Vector<S>, Vector<S>) {
        let z = self.s * self.s;
        (self.s * self.d, (self.s + z).mul_add(polynomial(series, z), 1.0))
    }

    /// `sum` plus the remainder.
    #[inline(always)]
    pub fn add_to(self, sum: Vector<S>, series: Series) -> Vector<S> {
        let (leading, correction) = self.factors(series);
        leading.mul_add(correction, sum)
    }
}

#[inline(always)]
pub fn polynomial<S: Simd>(series: Series, z: Vector<S>) -> Vector<S> {
    let mut value = series[series.len() - 1].lanes(z.simd);
    for coefficient in series.iter().rev().skip(1) {
        value = value.mul_add(z, *coefficient);
    }
    value
}

#[inline(always)]
pub fn ln<S: Simd>(x: Vector<S>) -> Vector<S> {
    Quotient::new(x, 1.0.lanes(x.simd)).ln(LN_2)
}

/// ln(n/e), and n ln(n/e) - (n - e). They share their division and their polynomial.
#[inline(always)]
pub fn ln_and_divergence<S: Simd>(n: Vector<S>, e: Vector<S>) -> (Vector<S>, Vector<S>) {
    let (Octaves { k, gap, .. }, rest) = reduce(n, e);
    (Quotient { k, s: rest.s }.ln(LN_2), rest.add_to(n.mul_add(k * LN_2, gap), FINE))
}

/// n / e, halfway to its logarithm.
#[derive(Clone, Copy)]
pub struct Quotient<S: Simd> {
    pub k: Vector<S>,
    s: Vector<S>,
}

impl<S: Simd> Quotient<S> {
    #[inline(always)]
    pub fn new(n: Vector<S>, e: Vector<S>) -> Self {
        let (k, b) = nearest_octave(n, e);
        Self { k, s: (n - b) / (n + b) }
    }

    /// ln(n / b) + k `per_octave`. With all of ln 2 for each octave, that is ln(n / e).
    #[inline(always)]
    pub fn ln(self, per_octave: f64) -> Vector<S> {
        let z = self.s * self.s;
        (self.s + self.s).mul_add(z.mul_add(polynomial(FINE, z), 1.0), self.k * per_octave)
    }
}
