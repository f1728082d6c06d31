//! The vector logarithm, in a form that does not cancel near balance.
//!
//! To compare a count n with its expected value e, find the power of two that brings `b = 2^k e`
//! within a factor √2 of n. With `d = n - b`, which is exact, and `s = d / (n + b)`,
//!
//! ```text
//! ln(n/e)              = k ln 2 + 2 s + s³ P(s²)
//! n ln(n/e) - (n - e)  = n (k ln 2 + s³ P(s²)) + s d + (e - b)
//! ```
//!
//! The second line uses `2 n s = d + s d`, so its first-order terms have cancelled on paper. Near
//! balance k is 0 and `s d` dominates; elsewhere the result is at least e / 21. One branch-free
//! path therefore has a relative error of about 1e-14 everywhere.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

use super::Vector;

const MANTISSA_BITS: u32 = 52;
/// Keeps k positive in the twelve bits above the mantissa.
const BIAS: u64 = 2048;
/// Or-ing a small integer into the bits of 2^52 adds it.
const TWO_TO_52: f64 = (1u64 << MANTISSA_BITS) as f64;

/// P(z) = (2 atanh(s) - 2 s) / s³ for z = s² up to (3 - 2√2)². A Remez fit, weighted by its share
/// of the divergence, to which it adds a relative error of 2.2e-15.
const P: [f64; 6] = [
    0.666_666_666_666_350_8,
    0.400_000_000_294_930_2,
    0.285_714_206_647_085_47,
    0.222_231_317_828_605_86,
    0.181_310_429_914_509_24,
    0.167_348_217_504_591_5,
];

/// A count and its expected value, reduced as in the module's comment.
#[derive(Clone, Copy)]
pub struct Reduced<S: Simd> {
    k: Vector<S>,
    s: Vector<S>,
    /// `s d + (e - b)`
    rest: Vector<S>,
}

/// Both arguments must be positive and normal.
#[inline(always)]
pub fn reduce<S: Simd>(n: Vector<S>, e: Vector<S>) -> Reduced<S> {
    // The difference of two floats' bits has floor(log2) of their quotient in its exponent field.
    let bias = BIAS << MANTISSA_BITS;
    let biased: u64x8<S> = n.to_bits() - ((e * FRAC_1_SQRT_2).to_bits() - bias);
    let b = Vector::from_bits((biased & (u64::MAX << MANTISSA_BITS)) + (e.to_bits() - bias));
    let k = Vector::from_bits((biased >> MANTISSA_BITS) | TWO_TO_52.to_bits());
    let d = n - b;
    let s = d / (n + b);
    Reduced {
        k: k - (TWO_TO_52 + BIAS as f64),
        s,
        rest: s.mul_add(d, e - b),
    }
}

impl<S: Simd> Reduced<S> {
    /// `ln(n/e) - 2 s`. Estrin's scheme keeps the chain of dependent steps short.
    #[inline(always)]
    fn beyond_first_order(self) -> Vector<S> {
        let z = self.s * self.s;
        let z2 = z * z;
        let p = z.mul_add(P[5], P[4]).mul_add(z2, z.mul_add(P[3], P[2]));
        let p = p.mul_add(z2, z.mul_add(P[1], P[0]));
        (self.s * z).mul_add(p, self.k * LN_2)
    }

    /// `n ln(n/e) - (n - e)`: never negative, and exactly 0 for n = e.
    #[inline(always)]
    pub fn divergence(self, n: Vector<S>) -> Vector<S> {
        n.mul_add(self.beyond_first_order(), self.rest)
    }
}

#[inline(always)]
pub fn ln<S: Simd>(x: Vector<S>) -> Vector<S> {
    let reduced = reduce(x, Vector::splat(x.simd, 1.0));
    reduced.s.mul_add(2.0, reduced.beyond_first_order())
}
