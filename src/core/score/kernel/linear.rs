//! The sums that take only a comparison and an addition for each count. They are light enough to
//! be made where the counts lie, and give the same bits along a row as across eight.

use fearless_simd::prelude::*;

use super::prefetch::Prefetch;
use super::{Cell, LANES, Vector};

/// A row's counts, parted at the share. For whole counts both sums are exact, in any order.
#[derive(Clone, Copy)]
pub struct Parted<S: Simd> {
    /// How many are no minorities. Zeros, and so padding, are never among those.
    pub majorities: Vector<S>,
    /// The sum of the others, not scaled.
    pub minority_total: Vector<S>,
}

impl<S: Simd> Parted<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { majorities: 0.0.lanes(simd), minority_total: 0.0.lanes(simd) }
    }

    #[inline(always)]
    pub fn add(&mut self, n: Vector<S>, bound: Vector<S>) {
        let (is_minority, zero) = (n.simd_lt(bound), 0.0.lanes(n.simd));
        self.majorities += is_minority.select(zero, 1.0.lanes(n.simd));
        self.minority_total += is_minority.select(n, zero);
    }
}

/// How far a scaled count lies above what its weight leads one to expect, if at all.
#[inline(always)]
pub fn excess<S: Simd>(n: Vector<S>, weight: Vector<S>, per_weight: Vector<S>) -> Vector<S> {
    (-weight).mul_add(per_weight, n).max(0.0)
}

/// Σ [`excess`] over a tile, in the order of a sum along the row: every eighth class goes to one
/// chain, as to one lane there.
#[inline(always)]
pub fn sum_excess<S: Simd>(
    tile: &[Vector<S>],
    weights: &[impl Cell<S>],
    (scale, per_weight): (Vector<S>, Vector<S>),
    next: &mut Prefetch,
) -> Vector<S> {
    let simd = scale.simd;
    let mut chains = [0.0.lanes(simd); LANES];
    for (cells, weights) in tile.chunks(LANES).zip(weights.chunks(LANES)) {
        for (nth, chain) in chains.iter_mut().enumerate() {
            if let (Some(n), Some(weight)) = (cells.get(nth), weights.get(nth)) {
                *chain += excess(*n * scale, weight.lanes(simd), per_weight);
                next.step();
            }
        }
    }
    let [a, b, c, d, e, f, g, h] = chains;
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}
