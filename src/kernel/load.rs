//! Fills tiles with `f64` vectors, from values of any type and layout.

use fearless_simd::prelude::*;
use fearless_simd::{i64x8, u64x8};

use super::{LANES, Vector};
use crate::counts::{Span, Values, extent, with_slice};
use crate::isa::vectorized;

/// A type that counts are stored in.
trait Count: Copy + Default {
    fn widen<S: Simd>(simd: S, lanes: [Self; LANES]) -> Vector<S>;
}

macro_rules! impl_count {
    ($($type:ty),* => |$simd:ident, $lanes:ident| $body:expr) => {$(
        impl Count for $type {
            #[inline(always)]
            fn widen<S: Simd>($simd: S, $lanes: [Self; LANES]) -> Vector<S> {
                $body
            }
        }
    )*};
}
impl_count!(i8, i16, i32, u8, u16, u32, f32, f64 => |simd, lanes| {
    Vector::from_fn(simd, |lane| f64::from(lanes[lane]))
});
impl_count!(i64 => |simd, lanes| i64x8::load_array(simd, lanes).to_float());
impl_count!(u64 => |simd, lanes| u64x8::load_array(simd, lanes).to_float());

/// Rows of equal length at equal distances, a multiple of eight of them.
#[derive(Clone, Copy)]
pub struct Rectangle {
    pub start: usize,
    pub groups: usize,
    pub width: usize,
    pub row_stride: usize,
    pub stride: usize,
}

/// One row in each lane: `tile[group * width + class]`.
#[inline(never)]
pub fn rectangle<S: Simd>(simd: S, values: Values, shape: Rectangle, tile: &mut [Vector<S>]) {
    with_slice!(values, values => vectorized!(simd, rectangle_of(simd, values, shape, tile)));
}

#[inline(always)]
fn rectangle_of<S: Simd, T: Count>(
    simd: S,
    values: &[T],
    shape: Rectangle,
    tile: &mut [Vector<S>],
) {
    let Rectangle {
        start,
        groups,
        width,
        row_stride,
        stride,
    } = shape;
    let size = extent(&[(groups * LANES, row_stride), (width, stride)]);
    let window = size.and_then(|size| values.get(start..)?.get(..size));
    let Some(window) = window.filter(|window| !window.is_empty()) else {
        return;
    };
    if row_stride == 1 {
        // Column-major: read each class in one run.
        for class in 0..width {
            let column = window[class * stride..][..groups * LANES].as_chunks().0;
            prefetch(
                values,
                start + class * stride + groups * LANES,
                groups * LANES,
            );
            for (lanes, cell) in column.iter().zip(tile[class..].iter_mut().step_by(width)) {
                *cell = T::widen(simd, *lanes);
            }
        }
        return;
    }
    for (group, cells) in tile.chunks_exact_mut(width).take(groups).enumerate() {
        for (class, cell) in cells.iter_mut().enumerate() {
            let first = group * LANES * row_stride + class * stride;
            prefetch(
                values,
                start + window.len() + (group * width + class) * LANES,
                1,
            );
            *cell = T::widen(
                simd,
                // SAFETY: the row is under `groups * LANES` and the class under `width`, and
                // `window` has the extent of exactly those two axes.
                each_lane(|lane| unsafe {
                    *window.get_unchecked(first + lane * row_stride)
                }),
            );
        }
    }
}

/// One row in each lane, padded with zeros to the length of `tile`.
#[inline(never)]
pub fn spans<S: Simd>(
    simd: S,
    values: Values,
    spans: &[Span; LANES],
    stride: usize,
    tile: &mut [Vector<S>],
) {
    with_slice!(values, values => vectorized!(simd, spans_of(simd, values, spans, stride, tile)));
}

#[inline(always)]
fn spans_of<S: Simd, T: Count>(
    simd: S,
    values: &[T],
    spans: &[Span; LANES],
    stride: usize,
    tile: &mut [Vector<S>],
) {
    let starts = each_lane(|lane| spans[lane].start);
    let last_start = starts.iter().fold(0, |last, start| last.max(*start));
    if stride == 1 && last_start.saturating_add(tile.len()) <= values.len() {
        // Reading on into the next row and masking it off is quicker than branching on lengths.
        let lens = i64x8::from_fn(simd, |lane| spans[lane].len as i64);
        let zero = Vector::splat(simd, 0.0);
        for (class, cell) in tile.iter_mut().enumerate() {
            prefetch(values, last_start + 256 + class * LANES, 1);
            // SAFETY: no start exceeds `last_start`, and `class` is under `tile.len()`.
            let lanes = each_lane(|lane| unsafe { *values.get_unchecked(starts[lane] + class) });
            *cell = lens
                .simd_gt(class as i64)
                .select(T::widen(simd, lanes), zero);
        }
    } else {
        for (class, cell) in tile.iter_mut().enumerate() {
            *cell = T::widen(
                simd,
                each_lane(|lane| value_or_zero(values, spans[lane], stride, class)),
            );
        }
    }
}

/// One row in all the lanes, padded with zeros.
#[inline(never)]
pub fn run<S: Simd>(simd: S, values: Values, span: Span, stride: usize, tile: &mut [Vector<S>]) {
    with_slice!(values, values => vectorized!(simd, run_of(simd, values, span, stride, tile)));
}

#[inline(always)]
fn run_of<S: Simd, T: Count>(
    simd: S,
    values: &[T],
    span: Span,
    stride: usize,
    tile: &mut [Vector<S>],
) {
    let adjacent = values
        .get(span.start..span.start + span.len)
        .filter(|_| stride == 1);
    let whole_vectors = adjacent.unwrap_or_default().as_chunks().0;
    for (step, (lanes, cell)) in whole_vectors.iter().zip(&mut *tile).enumerate() {
        prefetch(values, span.start + span.len + step * LANES, 1);
        *cell = T::widen(simd, *lanes);
    }
    for (step, cell) in tile.iter_mut().enumerate().skip(whole_vectors.len()) {
        let value = |lane| value_or_zero(values, span, stride, step * LANES + lane);
        *cell = T::widen(simd, each_lane(value));
    }
}

/// `array::from_fn`, but sure to be inlined.
#[inline(always)]
fn each_lane<T>(f: impl Fn(usize) -> T) -> [T; LANES] {
    [f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)]
}

#[inline(always)]
fn value_or_zero<T: Count>(values: &[T], span: Span, stride: usize, class: usize) -> T {
    if class < span.len {
        values
            .get(span.start + class * stride)
            .copied()
            .unwrap_or_default()
    } else {
        T::default()
    }
}

/// Asks for the next tile's values, so that memory is read while this one is computed.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn prefetch<T>(values: &[T], start: usize, len: usize) {
    #[cfg(target_arch = "x86_64")]
    for index in (start..start + len).step_by(64 / size_of::<T>()) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch is a hint, which never faults whatever the address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(values.as_ptr().wrapping_add(index).cast()) };
    }
}
