//! Reads memory ahead of its use.
//!
//! A tile is loaded in a burst and then computed on. Asking for the next one during the
//! arithmetic hides the time of reading it.

use super::LANES;
use crate::score::counts::{Values, with_slice};

/// Walks on through the values, eight at a step. It only hints, so it may run past their end.
#[derive(Clone, Copy)]
pub struct Prefetch {
    address: usize,
    step: usize,
}

impl Prefetch {
    /// For values that are not followed by the next ones.
    #[inline(always)]
    pub fn idle<T>(cached: &[T]) -> Self {
        let address = cached.as_ptr().addr();
        Self { address, step: 0 }
    }

    #[inline(always)]
    pub fn of<T>(values: &[T], index: usize) -> Self {
        Self { address: values.as_ptr().wrapping_add(index).addr(), step: LANES * size_of::<T>() }
    }

    #[inline(always)]
    pub fn from(values: Values, index: usize) -> Self {
        with_slice!(values, values => Self::of(values, index))
    }

    #[inline(always)]
    pub fn steps(&mut self, count: usize) {
        for _ in 0..count {
            self.step();
        }
    }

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
}
