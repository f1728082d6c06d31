//! The light sums of one row, read along its length where it lies.
//!
//! Small integers are summed sixteen to a vector. All these sums are exact for them, so the bits
//! are those that floats would give.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u64x8};

use super::linear::{Parted, excess};
use super::prefetch::Prefetch;
use super::widen::Count;
use super::{Cell, LANES, Vector, is_avx512, length};
use crate::score::counts::Span;

/// Two vectors of floats at a step, which halves the chains of dependent additions.
pub const STEP: usize = 2 * LANES;
/// A row with a smaller total cannot overflow a lane of 32 bits.
const NARROW_LIMIT: f64 = i32::MAX as f64;

/// What one pass tells of a row. `fractions` is positive when any value is not whole.
pub struct Extent {
    pub total: f64,
    pub lowest: f64,
    pub greatest: f64,
    pub fractions: f64,
}

/// A row's values: whole steps, and then a last one that may run past their end.
pub struct Row<'a, S: Simd, T> {
    simd: S,
    steps: &'a [[T; STEP]],
    last: &'a [T; STEP],
    pub len: usize,
}

/// The first step of `values`. Reading on into the next row and masking it off is quicker than a
/// loop over the rest, so `spare` is used only where there is no next row.
#[inline(always)]
pub fn first_step<'a, T: Count>(values: &'a [T], spare: &'a mut [T; STEP]) -> &'a [T; STEP] {
    values.first_chunk().unwrap_or_else(|| {
        spare[..values.len()].copy_from_slice(values);
        spare
    })
}

#[inline(always)]
fn widen<S: Simd, T: Count>(simd: S, step: &[T; STEP]) -> [Vector<S>; 2] {
    let halves = step.as_chunks().0;
    [T::widen(simd, halves[0]), T::widen(simd, halves[1])]
}

/// The lower halves of two vectors, where the upper halves of the first are zero.
#[inline(always)]
fn packed<S: Simd>([a, b]: [u64x8<S>; 2]) -> i32x16<S> {
    (a | b << 32).bitcast()
}

impl<'a, S: Simd, T: Count> Row<'a, S, T> {
    #[inline(always)]
    pub fn new(simd: S, values: &'a [T], span: Span, spare: &'a mut [T; STEP]) -> Self {
        let whole = span.len.saturating_sub(1) / STEP * STEP;
        let (steps, rest) = values[span.start..].split_at(whole);
        Self { simd, steps: steps.as_chunks().0, last: first_step(rest, spare), len: span.len }
    }

    /// The lanes of the last step that belong to the row have all their bits set here.
    #[inline(always)]
    fn kept<M: Copy>(&self, masks: &'a [M; 2 * STEP]) -> &'a [M] {
        &masks[self.len.wrapping_neg() % STEP..][..STEP]
    }

    /// The last step, with `padding` past the row's end.
    #[inline(always)]
    fn last(&self, padding: f64) -> [Vector<S>; 2] {
        const LIMITS: [f64; 2 * STEP] = halves(1.0, 0.0);
        let ([a, b], padding) = (widen(self.simd, self.last), padding.lanes(self.simd));
        let (of_a, of_b) = self.kept(&LIMITS).split_at(LANES);
        [
            Vector::from_slice(self.simd, of_a).simd_gt(0.0).select(a, padding),
            Vector::from_slice(self.simd, of_b).simd_gt(0.0).select(b, padding),
        ]
    }

    /// Whether its counts are worth trying as small integers. AVX-512 converts 64-bit ones to
    /// floats as quickly, and one large count shows that the attempt would be wasted.
    #[inline(always)]
    fn may_be_narrow(&self) -> bool {
        let is_small = || self.last[0].index().saturating_mul(self.len as u64) < 1 << 29;
        T::IS_NARROW || (!T::IS_FLOAT && !is_avx512(self.simd) && is_small())
    }

    /// The last step as small integers, and a mask of its lanes.
    #[inline(always)]
    fn narrow_last(&self, bits: &mut u64x8<S>) -> (i32x16<S>, i32x16<S>) {
        const MASKS: [i32; 2 * STEP] = halves(-1, 0);
        const WIDE_MASKS: [u64; 2 * STEP] = halves(u32::MAX as u64, 0);
        if T::IS_NARROW {
            let kept = i32x16::from_slice(self.simd, self.kept(&MASKS));
            return (self.narrow(self.last, bits) & kept, kept);
        }
        let (of_a, of_b) = self.kept(&WIDE_MASKS).split_at(LANES);
        let kept = [u64x8::from_slice(self.simd, of_a), u64x8::from_slice(self.simd, of_b)];
        let [a, b] = self.wide(self.last);
        *bits |= a | b;
        (packed([a & kept[0], b & kept[1]]), packed(kept))
    }

    /// In some fixed order. 64-bit counts lose their upper halves, so `bits` gathers all of theirs.
    #[inline(always)]
    fn narrow(&self, step: &[T; STEP], bits: &mut u64x8<S>) -> i32x16<S> {
        if T::IS_NARROW {
            return i32x16::from_fn(self.simd, |lane| step[lane].index() as i32);
        }
        let [a, b] = self.wide(step);
        *bits |= a | b;
        packed([a, b])
    }

    #[inline(always)]
    fn wide(&self, step: &[T; STEP]) -> [u64x8<S>; 2] {
        [
            u64x8::from_fn(self.simd, |lane| step[lane].index()),
            u64x8::from_fn(self.simd, |lane| step[LANES + lane].index()),
        ]
    }

    /// A step of 64-bit counts spans two cache lines.
    #[inline(always)]
    fn prefetch_step(next: &mut Prefetch) {
        if T::IS_NARROW {
            next.stride();
        } else {
            next.step();
            next.step();
        }
    }

    #[inline(always)]
    fn read(&self, step: &[T; STEP], next: &mut Prefetch) -> [Vector<S>; 2] {
        next.step();
        next.step();
        widen(self.simd, step)
    }

    #[inline(always)]
    pub fn extent(&self, next: &mut Prefetch) -> Extent {
        if self.may_be_narrow()
            && let Some(extent) = self.narrow_extent(next)
        {
            return extent;
        }
        let ([a, b], [low_a, low_b]) = (self.last(0.0), self.last(f64::INFINITY));
        let (mut total, mut lowest, mut greatest) = (a + b, low_a.min(low_b), a.max(b));
        let mut fractions = a.fract().max(b.fract());
        next.step();
        for step in self.steps {
            let [a, b] = self.read(step, next);
            total += a + b;
            (lowest, greatest) = (lowest.min(a.min(b)), greatest.max(a.max(b)));
            fractions = fractions.max(a.fract().max(b.fract()));
        }
        next.step();
        Extent {
            total: total.reduce_sum(),
            lowest: lowest.reduce_min(),
            greatest: greatest.reduce_max(),
            fractions: if T::IS_FLOAT { fractions.reduce_max() } else { 0.0 },
        }
    }

    /// `None` where the total may have wrapped, or a count is negative or has over 32 bits.
    #[inline(always)]
    fn narrow_extent(&self, next: &mut Prefetch) -> Option<Extent> {
        // Without their signs, negative counts are the greatest, and padding of -1 is no least.
        let mut bits = u64x8::splat(self.simd, 0);
        let (last, kept) = self.narrow_last(&mut bits);
        let (mut total, mut greatest) = (last.cast_unsigned(), last.cast_unsigned());
        let mut lowest = (last | !kept).cast_unsigned();
        Self::prefetch_step(next);
        for step in self.steps {
            let n = self.narrow(step, &mut bits).cast_unsigned();
            (total, lowest, greatest) = (total + n, lowest.min(n), greatest.max(n));
            Self::prefetch_step(next);
        }
        let greatest = u64::from(greatest.reduce_max());
        let fits = (bits >> 32).simd_eq(0).all_true();
        (fits && greatest * (self.len as u64) < NARROW_LIMIT as u64).then(
            #[inline(always)]
            || Extent {
                total: length(total.reduce_sum() as usize),
                lowest: length(lowest.reduce_min() as usize),
                greatest: length(greatest as usize),
                fractions: 0.0,
            },
        )
    }

    /// How many values are positive, and the least of those.
    #[inline(always)]
    pub fn positives(&self) -> (f64, f64) {
        let (zero, infinity) = (0.0.lanes(self.simd), f64::INFINITY.lanes(self.simd));
        let (mut present, mut least, mut step) = (zero, infinity, self.last(0.0));
        let mut rest = self.steps.iter();
        loop {
            let ([a, b], one) = (step, 1.0.lanes(self.simd));
            let (has_a, has_b) = (a.simd_gt(zero), b.simd_gt(zero));
            present += has_a.select(one, zero) + has_b.select(one, zero);
            least = least.min(has_a.select(a, infinity).min(has_b.select(b, infinity)));
            let Some(more) = rest.next() else {
                return (present.reduce_sum(), least.reduce_min());
            };
            step = widen(self.simd, more);
        }
    }

    /// The fields of [`Parted`], for a row of this `total`.
    #[inline(always)]
    pub fn parted(&self, bound: f64, total: f64, next: &mut Prefetch) -> (f64, f64) {
        if self.may_be_narrow() && total < NARROW_LIMIT {
            return self.narrow_parted(bound.ceil() as i32, next);
        }
        let (bound, [a, b]) = (bound.lanes(self.simd), self.last(0.0));
        let (mut even, mut odd) = (Parted::new(self.simd), Parted::new(self.simd));
        even.add(a, bound);
        odd.add(b, bound);
        next.step();
        for step in self.steps {
            let [a, b] = self.read(step, next);
            even.add(a, bound);
            odd.add(b, bound);
        }
        next.step();
        let majorities = (even.majorities + odd.majorities).reduce_sum();
        (majorities, (even.minority_total + odd.minority_total).reduce_sum())
    }

    #[inline(always)]
    fn narrow_parted(&self, bound: i32, next: &mut Prefetch) -> (f64, f64) {
        let (zero, bits) = (i32x16::splat(self.simd, 0), &mut u64x8::splat(self.simd, 0));
        let (mut minorities, mut total, mut n) = (zero, zero, self.narrow_last(bits).0);
        let mut rest = self.steps.iter();
        loop {
            let is_minority = n.simd_lt(bound);
            minorities += is_minority.select(zero + 1, zero);
            total += is_minority.select(n, zero);
            Self::prefetch_step(next);
            let Some(step) = rest.next() else { break };
            n = self.narrow(step, bits);
        }
        let majorities = (self.steps.len() + 1) * STEP - minorities.reduce_sum() as usize;
        (length(majorities), length(total.reduce_sum().cast_unsigned() as usize))
    }

    /// Σ [`excess`], with the bits of [`sum_excess`](super::linear::sum_excess). `weights` has one
    /// for each whole step, and `last_weights` the rest.
    #[inline(always)]
    pub fn excess(
        &self,
        (weights, last_weights): (&[f64], &[f64; STEP]),
        (scale, per_weight): (f64, f64),
        next: &mut Prefetch,
    ) -> f64 {
        let (mut sum, per_weight) = (0.0.lanes(self.simd), per_weight.lanes(self.simd));
        macro_rules! add {
            ($step:expr, $weights:expr) => {
                let ([a, b], [of_a, of_b]) = ($step, widen(self.simd, $weights));
                let (a, b) = if T::IS_FLOAT { (a * scale, b * scale) } else { (a, b) };
                sum = sum + excess(a, of_a, per_weight) + excess(b, of_b, per_weight);
            };
        }
        next.step();
        for (step, weights) in self.steps.iter().zip(weights.as_chunks().0) {
            add!(self.read(step, next), weights);
        }
        next.step();
        add!(self.last(0.0), last_weights);
        sum.reduce_sum()
    }

    /// The class at which the last step starts.
    #[inline(always)]
    pub fn last_start(&self) -> usize {
        self.steps.len() * STEP
    }
}

const fn halves<T: Copy>(first: T, second: T) -> [T; 2 * STEP] {
    let (mut both, mut nth) = ([second; 2 * STEP], 0);
    while nth < STEP {
        (both[nth], nth) = (first, nth + 1);
    }
    both
}
