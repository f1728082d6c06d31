//! Square roots, without the wait for the divider where the CPU has a good enough estimate.

use fearless_simd::prelude::*;

use super::Vector;

/// √x - `less`, for a positive and normal x. With u = 2^-53, it is within 1.1 u √x + 2 u abs(result).
#[inline(always)]
pub fn root_less<S: Simd>(x: Vector<S>, less: Vector<S>) -> Vector<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = x.simd.level().as_avx512() {
        let inverse = inverse_root(avx512, Vector::load_array(avx512, *x));
        let inverse = Vector::load_array(x.simd, *inverse);
        // √x = g / √(1 - r), with abs(r) ≤ 2^-13. Rounding g costs u / 2, and the series 0.55 u.
        let guess = x * inverse;
        let rest = (-guess).mul_add(inverse, 1.0);
        let series = rest.mul_add(rest.mul_add(5.0 / 16.0, 3.0 / 8.0), 0.5);
        return (guess * rest).mul_add(series, guess - less);
    }
    x.sqrt() - less
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn inverse_root(
        simd: Avx512,
        x: Vector<fearless_simd::Avx512>,
    ) -> Vector<fearless_simd::Avx512> {
        std::arch::x86_64::_mm512_rsqrt14_pd(x.into()).simd_into(simd)
    }
);
