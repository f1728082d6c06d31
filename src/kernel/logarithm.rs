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
//! therefore has a relative error under 4e-13 everywhere, nearly all of it the polynomial's.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

use super::{Cell, TWO_TO_52, Vector};

const MANTISSA_BITS: u32 = 52;
/// Keeps k positive in the twelve bits above the mantissa.
const BIAS: u64 = 2048;

/// P(z) = (atanh(s) - s) / s³ for z = s² up to (3 - 2√2)². A Remez fit, weighted by its share of
/// the divergence, to which it adds a relative error of 3.3e-13.
const P: [f64; 5] = [
    0.333_333_333_353_930_6,
    0.199_999_986_286_197_17,
    0.142_859_713_181_464_85,
    0.110_914_433_558_531_6,
    0.097_455_747_087_020_2,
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
    let (d, gap) = (n - b, e - b);
    (Octaves { n, k, gap }, Reduced { s: d / (n + b), d })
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
    pub fn zero(simd: S) -> Self {
        let zero = Vector::splat(simd, 0.0);
        Self { s: zero, d: zero }
    }

    /// The remainder is their product.
    #[inline(always)]
    pub fn factors(self) -> (Vector<S>, Vector<S>) {
        let z = self.s * self.s;
        (self.s * self.d, (self.s + z).mul_add(polynomial(z), 1.0))
    }

    /// `sum` plus the remainder.
    #[inline(always)]
    pub fn add_to(self, sum: Vector<S>) -> Vector<S> {
        let (leading, correction) = self.factors();
        leading.mul_add(correction, sum)
    }
}

#[inline(always)]
fn polynomial<S: Simd>(z: Vector<S>) -> Vector<S> {
    let p = z.mul_add(P[4], P[3]).mul_add(z, P[2]);
    p.mul_add(z, P[1]).mul_add(z, P[0])
}

#[inline(always)]
pub fn ln<S: Simd>(x: Vector<S>) -> Vector<S> {
    let (k, b) = nearest_octave(x, Vector::splat(x.simd, 1.0));
    let s = (x - b) / (x + b);
    let z = s * s;
    (s + s).mul_add(z.mul_add(polynomial(z), 1.0), k * LN_2)
}
