//! D = S - N ln(N / C), with S = Σ n ln n from a table: one logarithm for the row, in place of one
//! for each count.
//!
//! The table is in fixed point. So S is exact in any order, and the same from a tile as from the
//! counts where they lie. With ln(N / C) = k ln 2 + r, and abs(r) < 0.35, the large parts of S and
//! of N k ln 2 have so few bits that their difference is exact too.
//!
//! That holds for up to 2^15 counts. N is then under 2^27, and abs(k) under 2^6, so their product
//! with 20 bits of ln 2 fits in a float. S is under 2^31, and so takes 74 bits: it is added up in
//! runs too short to overflow 64, and what the runs carry is kept.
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
use fearless_simd::u64x8;

use super::logarithm::Quotient;
use super::prefetch::Prefetch;
use super::widen::Count;
use super::{LANES, PART, TWO_TO_52, Vector, power_of_two};

/// The first count that the table lacks. Its 32 KiB are read only as far as the counts go.
pub const END: usize = 4096;
const FRACTION_BITS: u32 = 43;
/// No row of the table has this total.
pub const TOTAL_LIMIT: u64 = (END * PART) as u64;
/// So many entries add up to less than 2^64.
const RUN: usize = 32;

/// ln 2 to 20 bits, whose product with N k is exact, and the rest of it.
const LN_2_HIGH: f64 = 726_817.0 * power_of_two(-20);
const LN_2_LOW: f64 = 4.749_325_039_031_672_6e-7;

const _: () = assert!(TOTAL_LIMIT <= 1 << 27 && N_LN_N[END - 1] < u64::MAX / RUN as u64);

/// n ln n, rounded to a multiple of 2^-43.
static N_LN_N: [u64; END] = {
    const WORKING_BITS: u32 = 100;
    let (mut table, mut checksum, mut ln, mut n) = ([0; END], 0u64, 0, 2);
    while n < END as u128 {
        // ln n - ln(n - 1) = 2 atanh(1 / q), with q = 2 n - 1.
        let q = 2 * n - 1;
        let (mut power, mut odd) = ((2 << WORKING_BITS) / q, 1);
        while power > 0 {
            ln += power / odd;
            (power, odd) = (power / (q * q), odd + 2);
        }
        table[n as usize] = ((n * ln) >> (WORKING_BITS - FRACTION_BITS - 1)).div_ceil(2) as u64;
        (checksum, n) = (checksum.wrapping_add(table[n as usize]), n + 1);
    }
    assert!(checksum == 4_850_429_267_930_898_429, "the table differs from 50-digit arithmetic");
    table
};

/// S for each of eight rows.
#[derive(Clone, Copy, Default)]
pub struct Entries {
    low: [u64; LANES],
    /// The bits above those 64.
    carries: [u64; LANES],
}

impl Entries {
    #[inline(always)]
    pub fn set(&mut self, lane: usize, sum: u128) {
        (self.low[lane], self.carries[lane]) = (sum as u64, (sum >> 64) as u64);
    }

    #[inline(always)]
    pub fn splat(sum: u128) -> Self {
        Self { low: [sum as u64; LANES], carries: [(sum >> 64) as u64; LANES] }
    }

    /// It means nothing for a lane that the table does not cover.
    /// This is kept out of line, so that it stays scalar code.
    #[inline(never)]
    pub fn sum(&mut self, tile: &[Indices], next: &mut Prefetch) {
        let (first, rest) = tile.split_at(tile.len().min(RUN));
        *self = Self { low: sum_run(first, next), carries: [0; LANES] };
        for run in rest.chunks(RUN) {
            for (lane, sum) in sum_run(run, next).into_iter().enumerate() {
                let carry;
                (self.low[lane], carry) = self.low[lane].overflowing_add(sum);
                self.carries[lane] += u64::from(carry);
            }
        }
    }

    /// `share` is N / C.
    #[inline(always)]
    pub fn divergence<S: Simd>(&self, total: Vector<S>, share: Quotient<S>) -> Vector<S> {
        let (simd, last_bit) = (total.simd, -i64::from(FRACTION_BITS));
        let (low, carries) =
            (u64x8::load_array(simd, self.low), u64x8::load_array(simd, self.carries));
        let high = to_float(carries << 32 | low >> 32, last_bit + 32);
        let low = to_float(low & 0xFFFF_FFFF, last_bit);
        (-total).mul_add(share.k * LN_2_HIGH, high) + (-total).mul_add(share.ln(LN_2_LOW), low)
    }
}

/// One vector of a tile, with each count in the lowest bits of its lane.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Indices([u64; LANES]);

impl Indices {
    #[inline(always)]
    pub fn of<S: Simd>(counts: Vector<S>) -> Self {
        Self(*(counts + TWO_TO_52).to_bits())
    }
}

#[inline(always)]
fn sum_run(run: &[Indices], next: &mut Prefetch) -> [u64; LANES] {
    let (mut sums, mut ahead) = ([0; LANES], *next);
    for Indices(cell) in run {
        for (sum, n) in sums.iter_mut().zip(cell) {
            *sum += entry(*n);
        }
        ahead.stride();
    }
    *next = ahead;
    sums
}

/// N and S of one row.
#[derive(Default)]
pub struct RowSums {
    pub total: u64,
    pub n_ln_n: u128,
}

/// Sums a row where it lies, and shows `on_eight` every eight counts of it, and the rest. `None`
/// if the table lacks a count.
///
/// This is scalar code, the same for every instruction set: a gather is no quicker than its loads.
#[inline(always)]
pub fn sum_row<T: Count>(row: &[T], mut on_eight: impl FnMut(&[T])) -> Option<RowSums> {
    let (mut sums, (eights, rest)) = (RowSums::default(), row.as_chunks::<LANES>());
    for eight in eights {
        on_eight(eight);
        sums.add(eight)?;
    }
    on_eight(rest);
    sums.add(rest)?;
    Some(sums)
}

impl RowSums {
    /// Takes at most a [`RUN`].
    #[inline(always)]
    fn add<T: Count>(&mut self, counts: &[T]) -> Option<()> {
        let mut run = 0u64;
        for count in counts {
            let n = count.index();
            run = run.wrapping_add(*N_LN_N.get(usize::try_from(n).ok()?)?);
            self.total = self.total.wrapping_add(n);
        }
        self.n_ln_n = self.n_ln_n.wrapping_add(run.into());
        Some(())
    }
}

/// That of `n`, if the table has it.
#[inline(always)]
fn entry(n: u64) -> u64 {
    N_LN_N[n as usize % END]
}

#[inline(always)]
pub fn threshold<S: Simd>(total: Vector<S>, classes: Vector<S>) -> Vector<S> {
    total.mul_add(0.0005, classes.min(total) * (1.0 / 12.0))
}

/// Integers under 2^52, times 2^`exponent`.
#[inline(always)]
pub fn to_float<S: Simd>(integers: u64x8<S>, exponent: i64) -> Vector<S> {
    let offset = power_of_two(52 + exponent);
    Vector::from_bits(integers | offset.to_bits()) - offset
}
