//! Converts counts of any type to `f64`.
//!
//! AVX2 has no conversion of 64-bit integers. Adding one to the bits of 2^52 and subtracting 2^52
//! takes two steps, and is exact below 2^52. From there to 2^53 it gives `2 n - 2^52`, which
//! [`Widener::finish`] mends. Any other integer comes out negative, NaN or beyond 2^53, and so
//! stays invalid.

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

use super::{LANES, TWO_TO_52, Vector};

/// Converts the values of one tile.
pub struct Widener<S: Simd> {
    /// Every bit that a 64-bit integer has had.
    bits: u64x8<S>,
}

impl<S: Simd> Widener<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let bits = u64x8::splat(simd, 0);
        Self { bits }
    }

    #[inline(always)]
    pub fn simd(&self) -> S {
        self.bits.simd
    }

    #[inline(always)]
    fn integers(&mut self, lanes: u64x8<S>) -> Vector<S> {
        self.bits |= lanes;
        Vector::from_bits(lanes + TWO_TO_52.to_bits()) - TWO_TO_52
    }

    #[inline(always)]
    pub fn finish(self, tile: &mut [Vector<S>]) {
        if (self.bits >> 52).simd_eq(0).any_false() {
            for cell in tile {
                *cell = cell.min((*cell + TWO_TO_52) * 0.5);
            }
        }
    }
}

/// A type that counts are stored in.
pub trait Count: Copy + Default {
    fn widen<S: Simd>(lanes: [Self; LANES], widener: &mut Widener<S>) -> Vector<S>;
}

macro_rules! impl_count {
    ($($type:ty),* => |$lanes:ident, $widener:ident| $body:expr) => {$(
        impl Count for $type {
            #[inline(always)]
            fn widen<S: Simd>($lanes: [Self; LANES], $widener: &mut Widener<S>) -> Vector<S> {
                $body
            }
        }
    )*};
}
impl_count!(i8, i16, i32, u8, u16, u32, f32 => |lanes, widener| {
    Vector::from_fn(widener.simd(), |lane| f64::from(lanes[lane]))
});
impl_count!(f64 => |lanes, widener| Vector::load_array(widener.simd(), lanes));
impl_count!(i64 => |lanes, widener| {
    widener.integers(fearless_simd::i64x8::load_array(widener.simd(), lanes).cast_unsigned())
});
impl_count!(u64 => |lanes, widener| widener.integers(u64x8::load_array(widener.simd(), lanes)));
