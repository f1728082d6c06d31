//! A k-d tree, for points that lie in few dimensions.
//!
//! The trees of libraries fix the width when they are compiled, or know neither a point's weight
//! nor a reach that takes in ties. This one halves the points by position, so equal values cannot
//! unbalance it, and a leaf holds its points column by column, so their distances come at once.

use std::sync::Mutex;

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::nearest::Nearest;
use super::points::Points;
use super::space::Space;
use crate::error::Result;
use crate::isa::{Isa, vectorized, with_simd};
use crate::parallel::{self, Pace, Stop, lock};

const LEAF: usize = 16;
/// The points from which a node's widest column is judged.
const SPREAD_POINTS: usize = 24;
const POINTS_PER_THREAD: usize = 4096;
/// Up to this width a tree nearly always wins, and beyond the next nearly never.
const NARROW: usize = 8;
const MAX_WIDTH: usize = 64;
/// Covers the rounding of the distance to a box.
const MARGIN: f64 = 1.0 - 1e-12;

/// Parts some leaves into two runs.
#[derive(Clone, Copy, Default)]
struct Split {
    column: usize,
    /// The highest value on the left, and the lowest on the right.
    edges: [f64; 2],
}

pub struct Tree<'a> {
    points: &'a Points<'a>,
    space: &'a Space,
    /// The points, leaf after leaf.
    order: Vec<u32>,
    /// That which lies between each leaf and the next.
    splits: Vec<Split>,
    /// For each leaf and column, the values in their units. NaN fills the last leaf.
    leaves: Vec<[f64; LEAF]>,
}

impl<'a> Tree<'a> {
    /// Whether building one, to see how it does, is a fair stake against so many nanoseconds.
    pub fn may_pay(points: usize, width: usize, nanos: f64) -> bool {
        let building = points as f64 * (points as f64).log2() * (8 + width) as f64;
        width <= MAX_WIDTH && building * if width <= NARROW { 2.0 } else { 32.0 } < nanos
    }

    pub fn new(points: &'a Points, space: &'a Space, threads: usize, stop: &Stop) -> Result<Self> {
        let mut tree =
            Self { points, space, order: Vec::new(), splits: Vec::new(), leaves: Vec::new() };
        let mut keyed: Vec<_> = (0..points.len() as u32).map(|point| (0.0, point)).collect();
        let mut splits = vec![Split::default(); points.len().div_ceil(LEAF) - 1];
        tree.split(&mut keyed, &mut splits, threads, &mut Pace::new(stop))?;
        (tree.order, tree.splits) = (keyed.into_iter().map(|(_, point)| point).collect(), splits);

        let (width, mut pace) = (space.units.len(), Pace::new(stop));
        tree.leaves.reserve_exact((tree.splits.len() + 1) * width);
        for own in tree.order.chunks(LEAF) {
            let start = tree.leaves.len();
            tree.leaves.resize(start + width, [f64::NAN; LEAF]);
            for (lane, &point) in own.iter().enumerate() {
                let values = points.values(point).iter().zip(&space.units);
                for (column, (value, unit)) in tree.leaves[start..].iter_mut().zip(values) {
                    column[lane] = value * unit;
                }
            }
            pace.advance(LEAF * width)?;
        }
        Ok(tree)
    }

    fn split(
        &self,
        keyed: &mut [(f64, u32)],
        splits: &mut [Split],
        threads: usize,
        pace: &mut Pace,
    ) -> Result<()> {
        let (left_splits, rest) = splits.split_at_mut(left_leaves(splits.len() + 1).max(1) - 1);
        let Some((split, right_splits)) = rest.split_first_mut() else {
            return Ok(());
        };
        let (column, middle) = (self.widest(keyed), (left_splits.len() + 1) * LEAF);
        for (key, point) in keyed.iter_mut() {
            *key = self.points.values(*point)[column] * self.space.units[column];
            pace.advance(1)?;
        }
        keyed.select_nth_unstable_by(middle, |one, other| one.0.total_cmp(&other.0));
        let (left, right) = keyed.split_at_mut(middle);
        let highest = left.iter().fold(f64::NEG_INFINITY, |highest, it| highest.max(it.0));
        *split = Split { column, edges: [highest, right[0].0] };
        if threads < 2 || right.len() < POINTS_PER_THREAD {
            self.split(left, left_splits, 1, pace)?;
            return self.split(right, right_splits, 1, pace);
        }
        let (stop, right) = (pace.stop, Mutex::new((right, right_splits)));
        let (left, right) = parallel::join(
            || self.split(left, left_splits, threads / 2, pace),
            || {
                let (right, splits) = &mut *lock(&right);
                self.split(right, splits, threads.div_ceil(2), &mut Pace::new(stop))
            },
        );
        left.and(right)
    }

    /// The column in which some of the points vary most.
    fn widest(&self, keyed: &[(f64, u32)]) -> usize {
        let step = keyed.len().div_ceil(SPREAD_POINTS);
        let Space { units, weights } = self.space;
        let spread = |column: usize| {
            let value = |it: &(f64, u32)| self.points.values(it.1)[column] * units[column];
            let (first, mut sums) = (value(&keyed[0]), [0.0; 3]);
            for gap in keyed.iter().step_by(step).map(|it| (value(it) - first) * weights[column]) {
                sums = [sums[0] + 1.0, sums[1] + gap, sums[2] + gap * gap];
            }
            (sums[2] - sums[1] * sums[1] / sums[0], column)
        };
        let widest = (0..units.len()).map(spread).max_by(|one, other| one.0.total_cmp(&other.0));
        widest.map_or(0, |(_, column)| column)
    }

    /// Points that follow each other here are near each other.
    pub fn order(&self) -> &[u32] {
        &self.order
    }

    pub fn walk(&'a self, k: usize, isa: Isa, stop: &'a Stop) -> Walk<'a> {
        let (query, gaps) = (Vec::new(), vec![0.0; self.space.units.len()]);
        Walk {
            tree: self,
            nearest: Nearest::new(k),
            query,
            gaps,
            leaves: 0,
            isa,
            pace: Pace::new(stop),
        }
    }
}

fn left_leaves(leaves: usize) -> usize {
    leaves / 2
}

/// One thread's searches.
pub struct Walk<'a> {
    tree: &'a Tree<'a>,
    /// Those of the last query.
    pub nearest: Nearest,
    /// Its values, in their units.
    query: Vec<f64>,
    /// For each column, the squared distance to the box that is being searched.
    gaps: Vec<f64>,
    leaves: usize,
    isa: Isa,
    pace: Pace<'a>,
}

impl Walk<'_> {
    /// Returns about how many nanoseconds it took, from the work and not from a clock.
    pub fn find(&mut self, query: u32) -> Result<f64> {
        let Tree { points, space, splits, .. } = self.tree;
        self.nearest.start(query, points);
        self.query.clear();
        self.query
            .extend(points.values(query).iter().zip(&space.units).map(|(it, unit)| it * unit));
        self.leaves = 0;
        with_simd!(self.isa, simd => self.visit(simd, 0, splits.len() + 1, 0.0));
        self.pace.advance(self.leaves * LEAF * self.query.len())?;
        Ok(self.leaves as f64 * (25.0 + 2.0 * self.query.len() as f64))
    }

    /// Searches `count` leaves from `first`, whose box lies at the squared distance `least`.
    fn visit<S: Simd>(&mut self, simd: S, first: usize, count: usize, least: f64) {
        if count == 1 {
            return vectorized!(simd, self.scan(simd, first));
        }
        let left = left_leaves(count);
        let Split { column, edges } = self.tree.splits[first + left - 1];
        let (value, weight) = (self.query[column], self.tree.space.weights[column]);
        let sides = [(first, left), (first + left, count - left)];
        let far = usize::from(value - edges[0] < edges[1] - value);
        self.visit(simd, sides[1 - far].0, sides[1 - far].1, least);
        let (gap, old) = ((value - edges[far]) * weight, self.gaps[column]);
        let least = least + (gap * gap - old);
        if least * MARGIN <= self.nearest.reach {
            self.gaps[column] = gap * gap;
            self.visit(simd, sides[far].0, sides[far].1, least);
            self.gaps[column] = old;
        }
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, leaf: usize) {
        let (Tree { points, space, order, leaves, .. }, width) = (self.tree, self.query.len());
        let mut sums = [f64x8::splat(simd, 0.0); LEAF / 8];
        let (columns, weights) = (&leaves[leaf * width..][..width], &space.weights[..width]);
        for at in 0..width {
            for (nth, sum) in sums.iter_mut().enumerate() {
                let values = f64x8::from_slice(simd, &columns[at][8 * nth..][..8]);
                let gap = (values - self.query[at]) * weights[at];
                *sum += gap * gap;
            }
        }
        for (nth, sum) in sums.into_iter().enumerate() {
            let mut lanes = sum.simd_le(self.nearest.reach).to_bitmask();
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize;
                self.nearest.offer(sum[lane], order[leaf * LEAF + nth * 8 + lane], points);
                lanes &= lanes - 1;
            }
        }
        self.leaves += 1;
    }
}
