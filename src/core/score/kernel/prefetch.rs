//! Reads memory ahead of its use.
//!
//! A block of rows is gone over several times, and only the first pass would keep the memory busy.
//! So each pass asks for its share of the next block, and the arithmetic hides behind the reading.

use super::LANES;
use crate::score::counts::{Values, with_slice};

/// How many bytes further on to start. It covers the time that a read takes.
const LEAD: usize = 4096;

/// Walks on through the values. It only hints, so it may run past their end.
#[derive(Clone, Copy)]
pub struct Prefetch {
    address: usize,
    step: usize,
}

impl Prefetch {
    /// For values that are not followed by the next ones.
    #[inline(always)]
    pub fn idle<T>(cached: &[T]) -> Self {
        Self { address: cached.as_ptr().addr(), step: 0 }
    }

    /// From `index` on, eight values at a step.
    #[inline(always)]
    pub fn of<T>(values: &[T], index: usize) -> Self {
        Self { address: values.as_ptr().wrapping_add(index).addr(), step: LANES * size_of::<T>() }
    }

    /// From well beyond `index` on, eight values in so many `steps`.
    #[inline(always)]
    pub fn beyond(values: Values, index: usize, steps: u32) -> Self {
        let Self { address, step } = with_slice!(values, values => Self::of(values, index));
        let step = (step as u32).div_ceil(steps.max(1)) as usize;
        Self { address: address.wrapping_add(LEAD), step }
    }

    /// A light loop takes one step for each vector.
    #[inline(always)]
    pub fn step(&mut self) {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: a prefetch is a hint, which never faults whatever the address.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(self.address)) };
        }
        self.address = self.address.wrapping_add(self.step);
    }

    /// A heavy loop takes two.
    #[inline(always)]
    pub fn stride(&mut self) {
        self.step();
        self.address = self.address.wrapping_add(self.step);
    }
}
