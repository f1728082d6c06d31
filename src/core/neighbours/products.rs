//! Compares all pairs by blocked matrix products, for points that lie in many dimensions.
//!
//! `|a|² + |b|² - 2 a·b` in `f32` is quick, and off by at most `(width + 16) ε (|a|² + |b|²)`. Less
//! that much, it is a lower bound on the squared distance. A point is measured in `f64` only if its
//! bound is within the query's reach, so rounding costs time and never a neighbour.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use libm::ldexp;

use super::nearest::Nearest;
use super::points::Points;
use super::space::{Space, WIDEST};
use crate::error::Result;
use crate::isa::{Isa, vectorized, with_simd};
use crate::parallel::{self, Pace, Stop};

/// The products of one block of queries with one of points stay in the second cache.
const BLOCK_POINTS: usize = 256;
const BLOCK_QUERIES: usize = 384;
/// The most neighbours that a block of queries holds, where k is large.
const BLOCK_NEIGHBOURS: usize = 1 << 20;
/// So many bounds are looked at together.
const RUN: usize = 64;
/// The median of so many points is the origin. A mean would follow one far row.
const CENTRE_POINTS: usize = 101;
/// Coordinates are within this power of two, so that no product overflows.
const LARGEST: i32 = 40;
/// Smaller ones become 0, since products that underflow are slow.
const SMALLEST: f32 = 1.0 / (1_u64 << 50) as f32;
/// Covers what that adds to the error, for each column: `4 SMALLEST² / ε` is less.
const FLOOR: f64 = 1.0 / (1_u128 << 70) as f64;

pub struct Products<'a> {
    points: &'a Points<'a>,
    space: &'a Space,
    centre: Vec<f64>,
    /// The points, mixed: were they sorted, each might be nearer to a query than the last.
    order: Vec<u32>,
    /// For each block of them, the coordinates column by column, and then the halved norms.
    blocks: Vec<f32>,
    block_points: usize,
}

impl<'a> Products<'a> {
    /// About how long one query takes.
    pub fn nanos(points: usize, width: usize) -> f64 {
        points as f64 * (0.15 + 0.025 * width as f64)
    }

    /// The queries of one call of [`Self::find`], such that each thread gets as many calls.
    pub fn task_queries(queries: usize, k: usize, threads: usize) -> usize {
        let most = (BLOCK_NEIGHBOURS / k).clamp(1, BLOCK_QUERIES);
        queries
            .div_ceil(queries.div_ceil(most).next_multiple_of(threads))
            .next_multiple_of(16)
            .min(most)
    }

    pub fn new(points: &'a Points, space: &'a Space, threads: usize, stop: &Stop) -> Result<Self> {
        let (order, width) = (mixed(points.len()), space.units.len());
        let median = |column: usize| {
            let value = |&point: &u32| points.values(point)[column] * space.units[column];
            let mut values: Vec<_> = order.iter().take(CENTRE_POINTS).map(value).collect();
            let middle = values.len() / 2;
            *values.select_nth_unstable_by(middle, f64::total_cmp).1
        };
        let centre = (0..width).map(median).collect();
        let n_blocks = order.len().div_ceil(BLOCK_POINTS);
        let block_points = order.len().div_ceil(n_blocks).next_multiple_of(RUN);
        let mut blocks = vec![0.0; order.len().next_multiple_of(block_points) * (width + 1)];
        let products = Self { points, space, centre, order, blocks: Vec::new(), block_points };
        let tasks =
            products.order.chunks(block_points).zip(blocks.chunks_mut(block_points * (width + 1)));
        parallel::run(
            tasks,
            threads,
            stop,
            || Pace::new(stop),
            |pace, (own, block)| {
                let (coordinates, halves) = block.split_at_mut(block_points * width);
                halves.fill(f32::NAN);
                for (nth, (&point, half)) in own.iter().zip(halves).enumerate() {
                    let slots = coordinates[nth..].iter_mut().step_by(block_points);
                    *half = (products.place(point, slots) / 2.0) as f32;
                    pace.advance(width)?;
                }
                Ok(())
            },
        )?;
        Ok(Self { blocks, ..products })
    }

    pub fn order(&self) -> &[u32] {
        &self.order
    }

    /// Writes a point's coordinates, and returns their squared norm less its part of the error.
    fn place<'s>(&self, point: u32, slots: impl Iterator<Item = &'s mut f32>) -> f64 {
        let (Space { units, weights }, shrink) = (self.space, ldexp(1.0, LARGEST - WIDEST));
        let columns = units.iter().zip(weights).zip(&self.centre);
        let mut norm = 0.0;
        for ((slot, value), ((unit, weight), centre)) in
            slots.zip(self.points.values(point)).zip(columns)
        {
            let coordinate = (value * unit - centre) * weight * shrink;
            *slot = if (coordinate as f32).abs() < SMALLEST { 0.0 } else { coordinate as f32 };
            norm += coordinate * coordinate;
        }
        let width = units.len() as f64;
        norm * (1.0 - (width + 16.0) * f64::from(f32::EPSILON)) - width * FLOOR
    }

    pub fn find(
        &self,
        queries: &[u32],
        k: usize,
        isa: Isa,
        pace: &mut Pace,
    ) -> Result<Vec<Nearest>> {
        let (width, points) = (self.centre.len(), self.block_points);
        let mut asking = vec![0.0; queries.len() * width];
        let start = |(nth, &query): (usize, &u32)| {
            let mut nearest = Nearest::new(k);
            nearest.start(query, self.points);
            (nearest, self.place(query, asking[nth..].iter_mut().step_by(queries.len())))
        };
        let mut found: Vec<_> = queries.iter().enumerate().map(start).collect();
        // A vector that straddles two lines of the cache takes twice as long to store and load.
        let mut room = vec![0.0_f32; queries.len() * points + 16];
        let skipped = room.as_ptr().align_offset(64).min(16);
        let dots = &mut room[skipped..][..queries.len() * points];
        for (own, block) in self.order.chunks(points).zip(self.blocks.chunks(points * (width + 1)))
        {
            let (coordinates, halves) = block.split_at(points * width);
            multiply(&asking, coordinates, width, dots);
            pace.advance(dots.len() * width / RUN)?;
            with_simd!(isa, simd => vectorized!(simd, {
                for ((nearest, norm), dots) in found.iter_mut().zip(dots.chunks(points)) {
                    pace.advance(width * self.sift(simd, nearest, *norm, own, halves, dots))?;
                }
                Result::Ok(())
            }))?;
        }
        Ok(found.into_iter().map(|(nearest, _)| nearest).collect())
    }

    /// Measures the points of a block that may be within reach, and returns how many they were.
    #[inline(always)]
    fn sift<S: Simd>(
        &self,
        simd: S,
        nearest: &mut Nearest,
        norm: f64,
        own: &[u32],
        halves: &[f32],
        dots: &[f32],
    ) -> usize {
        const SHRINK: f64 = f64::from_bits(((1023 + 2 * (LARGEST - WIDEST)) as u64) << 52);
        let limit_of = |reach: f64| (((reach * SHRINK - norm) / 2.0) as f32).next_up();
        let (mut limit, mut measured) = (limit_of(nearest.reach), 0);
        for run in 0..halves.len() / RUN {
            let (halves, dots) = (&halves[run * RUN..][..RUN], &dots[run * RUN..][..RUN]);
            let mut lanes = 0;
            for nth in 0..RUN / 16 {
                let bounds = f32x16::from_slice(simd, &halves[16 * nth..][..16])
                    - f32x16::from_slice(simd, &dots[16 * nth..][..16]);
                lanes |= bounds.simd_le(limit).to_bitmask() << (16 * nth);
            }
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize;
                lanes &= lanes - 1;
                if halves[lane] - dots[lane] <= limit {
                    let (point, query) = (own[run * RUN + lane], self.points.values(nearest.query));
                    let distance = self.space.distance(query, self.points.values(point));
                    nearest.offer(distance, point, self.points);
                    (limit, measured) = (limit_of(nearest.reach), measured + 1);
                }
            }
        }
        measured
    }
}

/// Each of the numbers below `count` once, in steps of about the golden section of it.
fn mixed(count: usize) -> Vec<u32> {
    let is_coprime = |step: &usize| {
        let (mut a, mut b) = (*step, count);
        while b > 0 {
            (a, b) = (b, a % b);
        }
        a == 1
    };
    let step = ((count as f64 * 0.618_033_988_75) as usize..count).find(is_coprime).unwrap_or(1);
    (0..count as u64).map(|nth| (nth * step as u64 % count as u64) as u32).collect()
}

/// The dot product of each query with each point, query by query. Both come column by column.
fn multiply(queries: &[f32], points: &[f32], width: usize, dots: &mut [f32]) {
    let (m, n) = (queries.len() / width, points.len() / width);
    let (a, b, c) = (queries.as_ptr(), points.as_ptr(), dots[..m * n].as_mut_ptr());
    // SAFETY: with these strides the matrices are m × width, width × n and m × n values end to end,
    // which the slices hold. The last is borrowed mutably, so it overlaps neither of the others.
    unsafe {
        matrixmultiply::sgemm(
            m, width, n, 1.0, a, 1, m as isize, b, n as isize, 1, 0.0, c, n as isize, 1,
        );
    }
}
