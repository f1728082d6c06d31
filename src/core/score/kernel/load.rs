//! Fills tiles with `f64` vectors, from values of any type and layout.

use fearless_simd::i64x8;
use fearless_simd::prelude::*;

use super::prefetch::Prefetch;
use super::widen::Count;
use super::{LANES, Vector};
use crate::isa::vectorized;
use crate::score::counts::{Span, Values, extent, with_slice};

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
pub fn rectangle<S: Simd>(
    simd: S,
    values: Values,
    shape: Rectangle,
    tile: &mut [Vector<S>],
    next: &mut Prefetch,
) {
    with_slice!(values, values => vectorized!(simd, {
        let mut ahead = *next;
        rectangle_of(simd, values, shape, tile, &mut ahead);
        *next = ahead;
    }));
}

#[inline(always)]
fn rectangle_of<S: Simd, T: Count>(
    simd: S,
    values: &[T],
    shape: Rectangle,
    tile: &mut [Vector<S>],
    next: &mut Prefetch,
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
            let mut below = Prefetch::of(window, class * stride + groups * LANES);
            for (lanes, cell) in column.iter().zip(cells) {
                below.step();
                *cell = T::widen(simd, *lanes);
            }
        }
        return;
    }
    // SAFETY: `window` has the extent of exactly these two axes.
    unsafe {
        // With so few classes, finding the rows would take as long as loading them.
        match (size_of::<T>(), width, row_stride, stride) {
            (8, 2, 2, 1) => row_major(simd, window, groups, [2, 2, 1], tile, next),
            (8, 3, 3, 1) => row_major(simd, window, groups, [3, 3, 1], tile, next),
            (8, 4, 4, 1) => row_major(simd, window, groups, [4, 4, 1], tile, next),
            _ => row_major(simd, window, groups, [width, row_stride, stride], tile, next),
        }
    }
}

/// # Safety
/// `values` must hold `groups * LANES` rows of this shape.
#[inline(always)]
unsafe fn row_major<S: Simd, T: Count>(
    simd: S,
    values: &[T],
    groups: usize,
    [width, row_stride, stride]: [usize; 3],
    tile: &mut [Vector<S>],
    next: &mut Prefetch,
) {
    let rows = each_lane(|lane| lane * row_stride);
    for (group, cells) in tile.chunks_exact_mut(width).take(groups).enumerate() {
        // SAFETY: the rows are under `groups * LANES`, and there are `width` cells.
        unsafe {
            let values = values.get_unchecked(group * LANES * row_stride..);
            transpose(simd, values, rows, stride, cells, next);
        }
    }
}

/// `tile[class][lane] = values[starts[lane] + class * stride]`.
///
/// # Safety
/// Every one of those indices must lie within `values`.
#[inline(always)]
unsafe fn transpose<S: Simd, T: Count>(
    simd: S,
    values: &[T],
    starts: [usize; LANES],
    stride: usize,
    tile: &mut [Vector<S>],
    next: &mut Prefetch,
) {
    if stride != 1 || tile.len() < 2 {
        for (class, cell) in tile.iter_mut().enumerate() {
            // SAFETY: `class` is an index of `tile`.
            let value = |lane| unsafe { *values.get_unchecked(starts[lane] + class * stride) };
            *cell = T::widen(simd, each_lane(value));
        }
        return;
    }
    // Two classes at a time take half the loads and shuffles. The last pair may overlap.
    debug_assert!(starts.iter().all(|start| start + tile.len() <= values.len()));
    let rows = each_lane(|lane| values.as_ptr().wrapping_add(starts[lane]));
    let last = tile.len() - 2;
    for (nth, cells) in tile.as_chunks_mut().0.iter_mut().enumerate() {
        // SAFETY: the two classes are indices of `tile`.
        *cells = unsafe { two_classes(simd, rows, 2 * nth) };
        next.stride();
    }
    if last % 2 == 1 {
        // SAFETY: so are these.
        tile[last + 1] = unsafe { two_classes(simd, rows, last) }[1];
        next.step();
    }
}

/// # Safety
/// Each row must have values at `class` and at `class + 1`.
#[inline(always)]
unsafe fn two_classes<S: Simd, T: Count>(
    simd: S,
    rows: [*const T; LANES],
    class: usize,
) -> [Vector<S>; 2] {
    let order = [0, 2, 4, 6, 1, 3, 5, 7];
    // SAFETY: the caller's promise.
    let pairs = each_lane(|nth| unsafe { rows[order[nth]].add(class).cast::<[T; 2]>().read() });
    let halves = pairs.as_flattened().as_chunks().0;
    let (even, odd) = (T::widen(simd, halves[0]), T::widen(simd, halves[1]));
    let first = each_lane(|lane| if lane % 2 == 0 { even[lane] } else { odd[lane - 1] });
    let second = each_lane(|lane| if lane % 2 == 0 { even[lane + 1] } else { odd[lane] });
    [Vector::load_array(simd, first), Vector::load_array(simd, second)]
}

/// One row in each lane. `rows` come sorted by length, and each eight of them take as many cells
/// as the longest has values, padded with zeros.
#[inline(never)]
pub fn listed<S: Simd>(
    simd: S,
    values: Values,
    rows: &[(usize, Span)],
    stride: usize,
    tile: &mut [Vector<S>],
    next: &mut Prefetch,
) {
    with_slice!(values, values => vectorized!(simd, {
        let mut ahead = *next;
        listed_of(simd, values, rows, stride, tile, &mut ahead);
        *next = ahead;
    }));
}

#[inline(always)]
fn listed_of<S: Simd, T: Count>(
    simd: S,
    values: &[T],
    rows: &[(usize, Span)],
    stride: usize,
    mut tile: &mut [Vector<S>],
    next: &mut Prefetch,
) {
    let (eights, rest) = rows.as_chunks();
    let mut last = [(0, Span::default()); LANES];
    last[..rest.len()].copy_from_slice(rest);
    for nth in 0..rows.len().div_ceil(LANES) {
        let eight = eights.get(nth).unwrap_or(&last);
        let longest = rows[(nth * LANES + LANES).min(rows.len()) - 1].1.len;
        let cells = tile.split_off_mut(..longest).unwrap_or_default();
        spans_of(simd, values, eight, stride, cells, next);
    }
}

#[inline(always)]
fn spans_of<S: Simd, T: Count>(
    simd: S,
    values: &[T],
    rows: &[(usize, Span); LANES],
    stride: usize,
    tile: &mut [Vector<S>],
    next: &mut Prefetch,
) {
    let starts = each_lane(|lane| rows[lane].1.start);
    let last_start = starts.iter().fold(0, |last, start| last.max(*start));
    let end = extent(&[(tile.len(), stride)]).and_then(|size| size.checked_add(last_start));
    if end.is_some_and(|end| end <= values.len()) {
        // Reading on into the next row and masking it off is quicker than branching on lengths.
        // SAFETY: no start exceeds `last_start`, after which there is room for the whole tile.
        unsafe { transpose(simd, values, starts, stride, tile, next) };
        // The first row is the shortest, unless the last lane has none.
        let shortest = rows[0].1.len.min(rows[LANES - 1].1.len);
        for (class, cell) in tile.iter_mut().enumerate().skip(shortest) {
            let lens = i64x8::load_array(simd, each_lane(|lane| rows[lane].1.len as i64));
            *cell = lens.simd_gt(class as i64).select(*cell, Vector::splat(simd, 0.0));
        }
    } else {
        for (class, cell) in tile.iter_mut().enumerate() {
            let value = |lane: usize| value_or_zero(values, rows[lane].1, stride, class);
            *cell = T::widen(simd, each_lane(value));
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
    let adjacent = values.get(span.start..span.start + span.len).filter(|_| stride == 1);
    let whole_vectors = adjacent.unwrap_or_default().as_chunks().0;
    for (lanes, cell) in whole_vectors.iter().zip(&mut *tile) {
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
        values.get(span.start + class * stride).copied().unwrap_or_default()
    } else {
        T::default()
    }
}
