//! D = S - N ln(N / C), with S = Σ n ln n from a table: one logarithm for the row, in place of one
//! for each count.
//!
//! The table is in fixed point. So S is exact in any order, and the same from a tile as from the
//! counts where they lie. With ln(N / C) = k ln 2 + r, and abs(r) < 0.35, the large parts of S and
//! of N k ln 2 have so few bits that their difference is exact too.
//!
//! # Which rows it admits
//!
//! With u = 2^-53, and with or without fused multiply-add, the absolute errors that remain are:
//!
//! | From                                  | At most                                     |
//! |---------------------------------------|---------------------------------------------|
//! | The table                             | 2^-44 a positive count, so 2^-44 min(C, N)  |
//! | r: its series 1.1 u, roundings 1.8 u  | 2.9 u N                                     |
//! | N r, and its sum with the small parts | 0.8 u N                                     |
//! | The last sum                          | u D                                         |
//!
//! A row is admitted when D > 0.0005 N + min(C, N) / 12. Its relative error is then under
//! max(3.7 u / 0.0005, 12 · 2^-44) + u, which is under 8.3e-13.

use fearless_simd::prelude::*;
use fearless_simd::{mask64x8, u64x8};

use super::logarithm::Quotient;
use super::prefetch::Prefetch;
use super::{Cell, TWO_TO_52, Vector, power_of_two};

/// The first count that the table lacks. Its 32 KiB are read only as far as the counts go.
pub const END: usize = 4096;
const FRACTION_BITS: u32 = 43;
/// Below this total, S is under 2^21, and so fits in 64 bits.
pub const TOTAL_LIMIT: u64 = 250_000;

/// ln 2 to 24 bits, whose product with N k is exact, and the rest of it.
const LN_2_HIGH: f64 = 11_629_079.0 * power_of_two(-24);
const LN_2_LOW: f64 = 5.769_999_047_543_285_4e-8;

/// n ln n, rounded to a multiple of 2^-43.
static N_LN_N: [u64; END] = {
    const WORKING_BITS: u32 = 100;
    let (mut table, mut ln, mut n) = ([0; END], 0, 2);
    while n < END as u128 {
        // ln n - ln(n - 1) = 2 atanh(1 / q), with q = 2 n - 1.
        let q = 2 * n - 1;
        let (mut power, mut odd) = ((2 << WORKING_BITS) / q, 1);
        while power > 0 {
            ln += power / odd;
            (power, odd) = (power / (q * q), odd + 2);
        }
        table[n as usize] = ((n * ln) >> (WORKING_BITS - FRACTION_BITS - 1)).div_ceil(2) as u64;
        n += 1;
    }
    table
};

/// S for each lane. It means nothing for a lane that the table does not cover.
#[inline(always)]
pub fn look_up<S: Simd>(simd: S, tile: &[impl Cell<S>], next: &mut Prefetch) -> u64x8<S> {
    let mut sums = u64x8::splat(simd, 0);
    for cell in tile {
        let counts = (cell.lanes(simd) + TWO_TO_52).to_bits() & (END as u64 - 1);
        sums += u64x8::from_fn(simd, |lane| entry(counts[lane]));
        next.step();
    }
    sums
}

/// That of `n`, if the table has it.
#[inline(always)]
pub fn entry(n: u64) -> u64 {
    N_LN_N[n as usize % END]
}

/// `share` is N / C.
#[inline(always)]
pub fn divergence<S: Simd>(sums: u64x8<S>, total: Vector<S>, share: Quotient<S>) -> Vector<S> {
    let last_bit = -i64::from(FRACTION_BITS);
    let (high, low) = (to_float(sums >> 32, last_bit + 32), to_float(sums & 0xFFFF_FFFF, last_bit));
    (-total).mul_add(share.k * LN_2_HIGH, high) + (-total).mul_add(share.ln(LN_2_LOW), low)
}

#[inline(always)]
pub fn threshold<S: Simd>(total: Vector<S>, classes: Vector<S>) -> Vector<S> {
    total.mul_add(0.0005, classes.min(total) * (1.0 / 12.0))
}

#[inline(always)]
pub fn fits<S: Simd>(total: Vector<S>) -> mask64x8<S> {
    total.simd_lt(TOTAL_LIMIT as f64)
}

/// Integers under 2^52, times 2^`exponent`.
#[inline(always)]
pub fn to_float<S: Simd>(integers: u64x8<S>, exponent: i64) -> Vector<S> {
    let offset = power_of_two(52 + exponent);
    Vector::from_bits(integers | offset.to_bits()) - offset
}
