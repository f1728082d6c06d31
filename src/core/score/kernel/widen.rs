//! Converts counts of any type to `f64`, or to a place in a table.

use fearless_simd::prelude::*;
use fearless_simd::{i64x8, u64x8};

use super::{LANES, TWO_TO_52, Vector};

/// A type that counts are stored in.
pub trait Count: Copy + Default {
    const IS_FLOAT: bool = false;
    /// An integer of at most 32 bits.
    const IS_NARROW: bool = !Self::IS_FLOAT && size_of::<Self>() <= 4;

    /// Exact up to 2^53. Any other integer comes out negative, NaN or larger, and so is invalid.
    fn widen<S: Simd>(simd: S, lanes: [Self; LANES]) -> Vector<S>;

    /// A small whole count as it is. A negative one comes out too large for any table.
    fn index(self) -> u64;
}

/// AVX2 has no conversion of 64-bit integers. Adding one to the bits of 2^52 gives 2^52 + n below
/// 2^52, and 2 n from there to 2^53. Either way, n is the lesser of the two readings.
#[inline(always)]
fn from_integers<S: Simd>(lanes: i64x8<S>) -> Vector<S> {
    #[cfg(target_arch = "x86_64")]
    if lanes.simd.level().as_avx2().is_some() && !super::is_avx512(lanes.simd) {
        let sum = Vector::from_bits(lanes.cast_unsigned() + TWO_TO_52.to_bits());
        return (sum - TWO_TO_52).min(sum * 0.5);
    }
    lanes.to_float()
}

macro_rules! impl_integers {
    ($($type:ty),* => |$simd:ident, $lanes:ident| $widen:expr) => {$(
        impl Count for $type {
            #[inline(always)]
            fn widen<S: Simd>($simd: S, $lanes: [Self; LANES]) -> Vector<S> {
                $widen
            }

            #[inline(always)]
            #[allow(trivial_numeric_casts, clippy::cast_lossless, clippy::unnecessary_cast)]
            fn index(self) -> u64 {
                self as u64
            }
        }
    )*};
}
impl_integers!(i8, i16, i32, u8, u16, u32 => |simd, lanes| {
    Vector::from_fn(simd, |lane| f64::from(lanes[lane]))
});
impl_integers!(i64 => |simd, lanes| from_integers(i64x8::load_array(simd, lanes)));
impl_integers!(u64 => |simd, lanes| from_integers(u64x8::load_array(simd, lanes).cast_signed()));

macro_rules! impl_floats {
    ($($type:ty),*) => {$(
        impl Count for $type {
            const IS_FLOAT: bool = true;

            #[inline(always)]
            fn widen<S: Simd>(simd: S, lanes: [Self; LANES]) -> Vector<S> {
                Vector::from_fn(simd, |lane| f64::from(lanes[lane]))
            }

            #[inline(always)]
            fn index(self) -> u64 {
                (f64::from(self) + TWO_TO_52).to_bits() ^ TWO_TO_52.to_bits()
            }
        }
    )*};
}
impl_floats!(f32, f64);
