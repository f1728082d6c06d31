//! Fills tiles with `f64` vectors, from values of any type and layout.

use fearless_simd::i64x8;
use fearless_simd::prelude::*;

use super::prefetch::Prefetch;
use super::widen::{Count, Widener};
use super::{LANES, Vector};
use crate::isa::vectorized;
use crate::score::counts::{Span, Values, extent, with_slice};

/// Calls `$fill` with a widener, the typed values, the arguments and the tile.
macro_rules! fill {
    ($simd:expr, $fill:ident($values:expr, $($argument:expr),*), $tile:expr) => {
        with_slice!($values, values => vectorized!($simd, {
            let mut widener = Widener::new($simd);
            $fill(&mut widener, values, $($argument),*, $tile);
            widener.finish($tile);
        }))
    };
}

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
    fill!(simd, rectangle_of(values, shape), tile);
}

#[inline(always)]
fn rectangle_of<S: Simd, T: Count>(
    widener: &mut Widener<S>,
    values: &[T],
    shape: Rectangle,
    tile: &mut [Vector<S>],
) {
    let Rectangle { start, groups, width, row_stride, stride } = shape;
    let size = extent(&[(groups * LANES, row_stride), (width, stride)]);
    let window = size.and_then(|size| values.get(start..)?.get(..size));
    let Some(window) = window.filter(|window| !window.is_empty()) else {
        return;
    };
    if row_stride == 1 {
        // Column-major: read each class in one run.
        for class in 0..width {
            let column = window[class * stride..][..groups * LANES].as_chunks().0;
            let cells = tile[class..].iter_mut().step_by(width);
            let mut next = Prefetch::of(window, class * stride + groups * LANES);
            for (lanes, cell) in column.iter().zip(cells) {
                next.step();
                *cell = T::widen(*lanes, widener);
            }
        }
        return;
    }
    let rows = each_lane(|lane| lane * row_stride);
    for (group, cells) in tile.chunks_exact_mut(width).take(groups).enumerate() {
        // SAFETY: the rows are under `groups * LANES`, there are `width` cells, and `window` has
        // the extent of exactly those two axes.
        unsafe {
            transpose(
                widener,
                window.get_unchecked(group * LANES * row_stride..),
                rows,
                stride,
                cells,
            );
        }
    }
}

/// `tile[class][lane] = values[starts[lane] + class * stride]`.
///
/// # Safety
/// Every one of those indices must lie within `values`.
#[inline(always)]
unsafe fn transpose<S: Simd, T: Count>(
    widener: &mut Widener<S>,
    values: &[T],
    starts: [usize; LANES],
    stride: usize,
    tile: &mut [Vector<S>],
) {
    if stride != 1 || tile.len() < 2 {
        for (class, cell) in tile.iter_mut().enumerate() {
            // SAFETY: `class` is an index of `tile`.
            let value = |lane| unsafe { *values.get_unchecked(starts[lane] + class * stride) };
            *cell = T::widen(each_lane(value), widener);
        }
        return;
    }
    // Two classes at a time take half the loads and shuffles. The last pair may overlap.
    let last = tile.len() - 2;
    for step in 0..tile.len().div_ceil(2) {
        let class = last.min(2 * step);
        let pair = |lane: usize| {
            // SAFETY: `class` and `class + 1` are indices of `tile`.
            unsafe { values.as_ptr().add(starts[lane] + class).cast::<[T; 2]>().read() }
        };
        let pairs = [0, 2, 4, 6, 1, 3, 5, 7];
        let pairs = each_lane(|nth| pair(pairs[nth]));
        let halves = pairs.as_flattened().as_chunks().0;
        let (even, odd) = (T::widen(halves[0], widener), T::widen(halves[1], widener));
        let first = each_lane(|lane| if lane % 2 == 0 { even[lane] } else { odd[lane - 1] });
        let second = each_lane(|lane| if lane % 2 == 0 { even[lane + 1] } else { odd[lane] });
        tile[class] = Vector::load_array(widener.simd(), first);
        tile[class + 1] = Vector::load_array(widener.simd(), second);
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
    fill!(simd, spans_of(values, spans, stride), tile);
}

#[inline(always)]
fn spans_of<S: Simd, T: Count>(
    widener: &mut Widener<S>,
    values: &[T],
    spans: &[Span; LANES],
    stride: usize,
    tile: &mut [Vector<S>],
) {
    let starts = each_lane(|lane| spans[lane].start);
    let last_start = starts.iter().fold(0, |last, start| last.max(*start));
    if stride == 1 && last_start.saturating_add(tile.len()) <= values.len() {
        // Reading on into the next row and masking it off is quicker than branching on lengths.
        // SAFETY: no start exceeds `last_start`, after which there is room for the whole tile.
        unsafe { transpose(widener, values, starts, 1, tile) };
        let lens = each_lane(|lane| spans[lane].len);
        let shortest = lens.iter().fold(usize::MAX, |least, len| least.min(*len));
        let lens = i64x8::from_fn(widener.simd(), |lane| lens[lane] as i64);
        for (class, cell) in tile.iter_mut().enumerate().skip(shortest) {
            *cell = lens.simd_gt(class as i64).select(*cell, Vector::splat(widener.simd(), 0.0));
        }
    } else {
        for (class, cell) in tile.iter_mut().enumerate() {
            let value = |lane| value_or_zero(values, spans[lane], stride, class);
            *cell = T::widen(each_lane(value), widener);
        }
    }
}

/// One row in all the lanes, padded with zeros.
#[inline(never)]
pub fn run<S: Simd>(simd: S, values: Values, span: Span, stride: usize, tile: &mut [Vector<S>]) {
    fill!(simd, run_of(values, span, stride), tile);
}

#[inline(always)]
fn run_of<S: Simd, T: Count>(
    widener: &mut Widener<S>,
    values: &[T],
    span: Span,
    stride: usize,
    tile: &mut [Vector<S>],
) {
    let adjacent = values.get(span.start..span.start + span.len).filter(|_| stride == 1);
    let whole_vectors = adjacent.unwrap_or_default().as_chunks().0;
    for (lanes, cell) in whole_vectors.iter().zip(&mut *tile) {
        *cell = T::widen(*lanes, widener);
    }
    for (step, cell) in tile.iter_mut().enumerate().skip(whole_vectors.len()) {
        let value = |lane| value_or_zero(values, span, stride, step * LANES + lane);
        *cell = T::widen(each_lane(value), widener);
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
        values.get(span.start + class * stride).copied().unwrap_or_default()
    } else {
        T::default()
    }
}
