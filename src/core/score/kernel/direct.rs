//! D = Σ n ln x, with x = n C / N, from a logarithm that has no division. It needs AVX-512, which
//! holds a table of sixteen in two registers.
//!
//! With x = 2^k m, and c the middle of the sixteenth of [1, 2) that m lies in,
//!
//! ```text
//! ln x = k ln 2 + ln c + ln(1 + t),    t = m / c - 1,  abs(t) ≤ 1/33
//! ```
//!
//! # Which rows it admits
//!
//! With u = 2^-53, each ln x is within 3.4 u + 3.3 u abs(ln x). Rounding C / N and x gives 2 u;
//! ln c 0.5 u; the series 0.4 u; the rest is from ln 2, t and the two sums. By Pinsker's
//! inequality the negative terms add up to at most B = √(N D / 2) in size. So Σ n abs(ln x) is at
//! most D + 2 B, and each of at most 256 partial sums at most D + B. The error of D is then under
//!
//! ```text
//! u (3.4 N + 3.3 (D + 2 B) + 256 (D + B))
//! ```
//!
//! A long row is within that count too: each lane of a tile makes 128 of those sums, and the
//! tiles and then the lanes add 34.
//!
//! A row is admitted when D > 0.0015 N. There B < 18.3 D, and the relative error is under 8.2e-13.

use std::f64::consts::LN_2;

use fearless_simd::prelude::*;

use super::logarithm::{Series, polynomial};
use super::long_row::TILE_CELLS;
use super::prefetch::Prefetch;
use super::{Cell, LANES, PART, SHORT_ROW, Vector, power_of_two};

const _: () = assert!(
    SHORT_ROW <= 256 && TILE_CELLS / LANES + PART / TILE_CELLS + 2 <= 256,
    "the threshold allows for 256 roundings"
);

/// 1 / c, rounded.
#[cfg(target_arch = "x86_64")]
const INVERSES: [f64; 16] = {
    let (mut inverses, mut nth) = ([0.0; 16], 0);
    while nth < 16 {
        inverses[nth] = 32.0 / (33 + 2 * nth) as f64;
        nth += 1;
    }
    inverses
};

/// Minus the logarithm of each of those.
#[cfg(target_arch = "x86_64")]
const LOGARITHMS: [f64; 16] = [
    0.030_771_658_666_753_66,
    0.089_612_158_689_687_17,
    0.145_182_009_844_497_83,
    0.197_825_743_329_919_92,
    0.247_836_163_904_581_2,
    0.295_464_212_893_835_9,
    0.340_926_586_970_593_2,
    0.384_411_698_910_332_06,
    0.426_084_395_310_900_14,
    0.466_089_729_924_599_24,
    0.504_556_010_752_395_3,
    0.541_597_282_432_744_4,
    0.577_315_365_034_823_6,
    0.611_801_541_105_992_9,
    0.645_137_961_373_584_7,
    0.677_398_823_591_806_1,
];

/// Coefficients of (ln(1 + t) - t) / t²: a Chebyshev fit.
const EVEN: Series =
    &[-0.5, -0.250_000_000_008_480_4, -0.166_666_592_792_513_1, -0.125_160_851_734_650_2];
const ODD: Series = &[0.333_333_333_342_755_8, 0.199_999_917_919_463_64, 0.143_035_863_896_882_91];

/// Gives a zero a logarithm, and is far too small to show beside any other x.
const TINY: f64 = power_of_two(-200);

#[inline(always)]
pub fn threshold<S: Simd>(total: Vector<S>) -> Vector<S> {
    total * 0.0015
}

/// `per_share` is C / N.
#[inline(always)]
pub fn divergence<S: Simd>(
    tile: &[impl Cell<S>],
    per_share: Vector<S>,
    next: &mut Prefetch,
) -> Vector<S> {
    let (mut sum, mut ahead) = (0.0.lanes(per_share.simd), *next);
    for cell in tile {
        let n = cell.lanes(per_share.simd);
        let Some([k, m, inverse, ln_c]) = split(n.mul_add(per_share, TINY)) else { break };
        let t = m.mul_sub(inverse, 1.0);
        // Even and odd powers apart halve the chain of dependent steps.
        let square = t * t;
        let series = t.mul_add(polynomial(ODD, square), polynomial(EVEN, square));
        let ln = square.mul_add(series, t + k.mul_add(LN_2, ln_c));
        sum = n.mul_add(ln, sum);
        ahead.stride();
    }
    *next = ahead;
    sum
}

/// k, m, 1 / c and ln c; `None` on any other instruction set.
#[inline(always)]
fn split<S: Simd>(x: Vector<S>) -> Option<[Vector<S>; 4]> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = x.simd.level().as_avx512() {
        let [k, m, inverse, ln_c] = split_avx512(avx512, Vector::load_array(avx512, *x));
        let (k, m) = (Vector::load_array(x.simd, *k), Vector::load_array(x.simd, *m));
        return Some([
            k,
            m,
            Vector::load_array(x.simd, *inverse),
            Vector::load_array(x.simd, *ln_c),
        ]);
    }
    let _ = x;
    None
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn split_avx512(
        simd: Avx512,
        x: Vector<fearless_simd::Avx512>,
    ) -> [Vector<fearless_simd::Avx512>; 4] {
        use std::arch::x86_64::{
            _MM_MANT_NORM_1_2, _MM_MANT_SIGN_SRC, _mm512_getexp_pd, _mm512_getmant_pd,
            _mm512_permutex2var_pd,
        };
        let k = _mm512_getexp_pd(x.into());
        let m = _mm512_getmant_pd::<_MM_MANT_NORM_1_2, _MM_MANT_SIGN_SRC>(x.into());
        // The permutation reads the last four bits, which are the first of the mantissa.
        let sixteenth = (x.to_bits() >> 48).into();
        let pick = |table: &[f64; 16]| {
            let (low, high) =
                (Vector::from_slice(simd, &table[..8]), Vector::from_slice(simd, &table[8..]));
            _mm512_permutex2var_pd(low.into(), sixteenth, high.into()).simd_into(simd)
        };
        [k.simd_into(simd), m.simd_into(simd), pick(&INVERSES), pick(&LOGARITHMS)]
    }
);
