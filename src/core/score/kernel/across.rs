//! Short rows, eight to a vector.
//!
//! A block goes through each stage as a whole. One group's stages depend on each other, but its
//! neighbour's do not, and so the CPU can overlap them. Each stage is a function of its own, which
//! leaves it all the registers.

use std::ops::Range;

use fearless_simd::mask64x8;
use fearless_simd::prelude::*;

use super::extras::Extras;
use super::linear::sum_excess;
use super::load::{self, Rectangle};
use super::logarithm::{QUICK, Reduced};
use super::prefetch::Prefetch;
use super::shifts::Weights;
use super::sums::Summary;
use super::table::{self, Entries, Indices};
use super::window::Grid;
use super::{Job, LANES, Places, Plan, SetBits, Summed, Vector, grown, is_avx512, length};
use crate::isa::vectorized;
use crate::score::counts::{Classes, Span};
use crate::score::metric::Needs;
use crate::score::reference::Reference;

/// A block ends at this many vectors or groups, which keeps it in the first-level cache.
const TILE_VECTORS: usize = 80;
const MAX_GROUPS: usize = 16;

/// Eight rows.
#[derive(Clone)]
struct Group<S: Simd> {
    /// Their part of the tile.
    cells: Range<usize>,
    /// How many values each stores.
    stored: Vector<S>,
    /// Those that have their divergence from a quick way.
    admitted: mask64x8<S>,
    entries: Entries,
}

/// The buffers of one thread, which are reused from block to block.
pub struct Block<S: Simd> {
    simd: S,
    groups: Vec<Group<S>>,
    summaries: Vec<Summary<S>>,
    extras: Vec<Extras<S>>,
    /// The width of the grid that `groups` are laid out for, if any.
    grid_width: Option<usize>,
    next: Prefetch,
    tile: Vec<Vector<S>>,
    weights: Vec<Vector<S>>,
    reduced: Vec<Reduced<S>>,
    indices: Vec<Indices>,
}

impl<S: Simd> Block<S> {
    pub fn new(simd: S) -> Self {
        let (groups, summaries, extras) = Default::default();
        let (tile, weights, reduced, indices) = Default::default();
        let (grid_width, next) = (None, Prefetch::idle(&[simd]));
        Self { simd, groups, summaries, extras, grid_width, next, tile, weights, reduced, indices }
    }

    #[inline(always)]
    fn make_room(&mut self, rows: usize) {
        let groups = rows.div_ceil(LANES).min(MAX_GROUPS);
        if self.groups.len() < groups {
            let (stored, admitted) =
                (Vector::splat(self.simd, 0.0), mask64x8::splat(self.simd, false));
            self.groups.resize(
                groups,
                Group { cells: 0..0, stored, admitted, entries: Entries::default() },
            );
            self.summaries.resize(groups, Summary::new(self.simd));
            self.grid_width = None;
        }
    }

    /// Has the values from `start` on read ahead, while listed rows are summed.
    #[inline(always)]
    pub fn look_ahead(&mut self, job: Job, start: usize) {
        self.next = Prefetch::beyond(job.counts.values(), start, 2 + job.plan.steps_after_census());
    }

    /// Sums a block off the front of `rest`. `refused` says that the table has been tried.
    #[inline(never)]
    pub fn summarize<'p>(
        &mut self,
        job: Job,
        rest: &mut Places<'p>,
        refused: bool,
    ) -> Summed<'p, '_, S> {
        let (places, by_class) = vectorized!(self.simd, {
            self.make_room(rest.len());
            let places = rest.take(match *rest {
                Places::Run(ref rows, grid) => self.load_grid(job, grid, rows.len()),
                Places::Listed(rows) => self.load_listed(job, rows),
            });
            // The last row is the longest.
            let by_class = job.is_by_class(places.get(places.len() - 1).1.len);
            if let Some(reference) = job.plan.reference
                && (!by_class || job.plan.needs.has(Needs::SHIFT))
            {
                self.load_weights(job, reference, &places);
            }
            (places, by_class)
        });
        let (groups, mut admitted) = (places.len().div_ceil(LANES), 0);
        let (all_valid, any_small) = self.take_census(job, &places);
        if job.plan.needs.has(Needs::DIVERGENCE) {
            let table = any_small && !refused;
            let mut left = u64::MAX >> (64 - groups);
            let tried = table || is_avx512(self.simd);
            if tried {
                (left, admitted) = self.sum_quickly(groups, table);
            }
            if left != 0 {
                self.sum_exactly(job.plan, left, tried);
            }
        }
        if job.plan.needs.has(Needs::DISTANCES) {
            self.sum_distances(job.plan, groups);
        }
        if let Some(reference) = job.plan.reference.filter(|_| job.plan.needs.has(Needs::EXCESS)) {
            self.sum_excess(reference, groups, by_class);
        }
        if job.plan.needs.has(Needs::EXTRAS) {
            self.sum_extras(job, groups, by_class);
        }
        let (summaries, extras) = (&self.summaries[..groups], &self.extras[..]);
        Summed { places, summaries, extras, all_valid, admitted }
    }

    #[inline(never)]
    fn sum_extras(&mut self, job: Job, groups: usize, by_class: bool) {
        if self.extras.len() < groups {
            self.extras.resize(groups, Extras::new(self.simd));
        }
        let each = self.groups[..groups].iter().zip(&self.summaries).zip(&mut self.extras);
        for ((Group { cells, .. }, summary), extras) in each {
            let weights = if by_class {
                Weights::ByClass
            } else {
                Weights::Tile(&self.weights[cells.clone()])
            };
            extras.sum(summary, &self.tile[cells.clone()], weights, &job.plan);
        }
    }

    /// Says whether all the rows are valid, and whether any has only counts that the table has.
    #[inline(never)]
    fn take_census(&mut self, job: Job, places: &Places) -> (bool, bool) {
        vectorized!(self.simd, {
            // The usual case gets a loop with no choices left in it.
            if job.plan.epsilon.is_none() && matches!(job.counts.classes, Classes::Stored) {
                self.take_census_of(None, Plan { epsilon: None, ..job.plan }, places)
            } else {
                self.take_census_of(Some(job), job.plan, places)
            }
        })
    }

    /// `classes` says how many each row has, where that is not what it stores.
    #[inline(always)]
    fn take_census_of(
        &mut self,
        classes: Option<Job>,
        plan: Plan,
        places: &Places,
    ) -> (bool, bool) {
        let (tile, none) = (&self.tile[..], mask64x8::splat(self.simd, false));
        let (mut valid, mut small, mut next) = (!none, none, self.next);
        let groups = self.groups[..places.len().div_ceil(LANES)].iter().zip(&mut self.summaries);
        for (index, (group, Summary { census, balance, .. })) in groups.enumerate() {
            census.take(&tile[group.cells.clone()], plan, &mut next);
            let classes = match classes {
                Some(job) => job
                    .class_counts(group.stored, census, |lane| places.get(index * LANES + lane).0),
                None => group.stored,
            };
            balance.settle(census, classes, plan);
            valid &= balance.valid;
            small |= census.greatest.simd_lt(table::END as f64);
        }
        self.next = next;
        (valid.all_true(), small.any_true())
    }

    /// Tries the direct sum, and the table if asked. Gives a bit for each group that has rows
    /// left, and how many rows the table has admitted.
    #[inline(never)]
    fn sum_quickly(&mut self, groups: usize, table: bool) -> (u64, usize) {
        let (simd, tile) = (self.simd, &self.tile[..]);
        let (groups, summaries) = (&mut self.groups[..groups], &mut self.summaries[..]);
        let indices =
            grown(&mut self.indices, Indices::default(), 0..if table { tile.len() } else { 0 });
        vectorized!(simd, {
            // The look-ups are scalar. In stages, no vector waits for the stores of its lanes.
            let mut offered = 0;
            for (index, (group, summary)) in groups.iter_mut().zip(&*summaries).enumerate() {
                group.admitted =
                    if table { summary.offered_to_table() } else { mask64x8::splat(simd, false) };
                if group.admitted.any_true() {
                    offered |= 1 << index;
                    let cells =
                        indices[group.cells.clone()].iter_mut().zip(&tile[group.cells.clone()]);
                    for (indices, cell) in cells {
                        *indices = Indices::of(*cell);
                    }
                }
            }
            for nth in SetBits(offered) {
                let group = &mut groups[nth];
                group.entries.sum(&indices[group.cells.clone()], &mut self.next);
            }
            let (mut left, mut count, mut next) = (0, 0, self.next);
            for (index, (group, summary)) in groups.iter_mut().zip(summaries).enumerate() {
                let (tile, mut admitted) = (&tile[group.cells.clone()], group.admitted);
                if admitted.any_true() {
                    admitted = summary.admit_from_table(admitted, &group.entries);
                    count += admitted.to_bitmask().count_ones() as usize;
                }
                if is_avx512(simd) && admitted.any_false() {
                    admitted |= summary.try_direct(tile, &mut next);
                }
                group.admitted = admitted;
                left |= u64::from(admitted.any_false()) << index;
            }
            self.next = next;
            (left, count)
        })
    }

    /// Gives the rows of the `chosen` groups a divergence, but for those that a quick way has admitted.
    #[inline(never)]
    fn sum_exactly(&mut self, plan: Plan, chosen: u64, tried: bool) {
        let (groups, summaries, tile) = (&self.groups[..], &mut self.summaries[..], &self.tile[..]);
        let reduced = grown(&mut self.reduced, Reduced::zero(self.simd), 0..tile.len());
        let next = self.next;
        self.next = vectorized!(self.simd, {
            let (mut next, mut near) = (next, plan.epsilon.is_none());
            for nth in SetBits(chosen) {
                let lanes = summaries[nth].near_balance();
                near &= if tried { lanes | groups[nth].admitted } else { lanes }.all_true();
                if !near {
                    break;
                }
            }
            if near {
                for nth in SetBits(chosen) {
                    summaries[nth].sum_near_balance(
                        &tile[groups[nth].cells.clone()],
                        QUICK,
                        &mut next,
                    );
                }
            } else {
                for nth in SetBits(chosen) {
                    let cells = &groups[nth].cells;
                    let (tile, reduced) = (&tile[cells.clone()], &mut reduced[cells.clone()]);
                    summaries[nth].start_divergence(tile, reduced, plan, &mut next);
                }
                for nth in SetBits(chosen) {
                    summaries[nth].finish_divergence(&reduced[groups[nth].cells.clone()], QUICK);
                }
            }
            for nth in SetBits(chosen) {
                let (summary, admitted) = (&mut summaries[nth], groups[nth].admitted);
                let exact = summary.exact_divergence();
                summary.divergence =
                    if tried { admitted.select(summary.divergence, exact) } else { exact };
            }
            next
        });
    }

    #[inline(never)]
    fn sum_distances(&mut self, plan: Plan, groups: usize) {
        let (tile, weights) = (&self.tile[..], &self.weights[..]);
        let groups = self.groups[..groups].iter().zip(&mut self.summaries);
        vectorized!(self.simd, {
            let mut next = self.next;
            for (Group { cells, .. }, summary) in groups {
                let weights = weights.get(cells.clone()).unwrap_or_default();
                summary.sum_distances(&tile[cells.clone()], weights, plan, &mut next);
            }
            self.next = next;
        });
    }

    #[inline(never)]
    fn sum_excess(&mut self, reference: &Reference, groups: usize, by_class: bool) {
        let (tile, weights) = (&self.tile[..], &self.weights[..]);
        let groups = self.groups[..groups].iter().zip(&mut self.summaries);
        vectorized!(self.simd, {
            let mut next = self.next;
            for (Group { cells, .. }, summary) in groups {
                let (tile, factors) = (&tile[cells.clone()], summary.balance.against(reference));
                summary.sums.excess = if by_class {
                    sum_excess(tile, &reference.weights()[..tile.len()], factors, &mut next)
                } else {
                    sum_excess(tile, &weights[cells.clone()], factors, &mut next)
                };
            }
            self.next = next;
        });
    }

    /// Returns how many rows it has taken.
    #[inline(always)]
    fn load_grid(&mut self, job: Job, grid: Grid, rows: usize) -> usize {
        let Grid { start, width, row_stride } = grid;
        let (values, stride) = (job.counts.values(), job.counts.stride());
        // A column-major block stays tall, or each run of a class would be too short.
        let fitting = if row_stride == 1 { MAX_GROUPS } else { TILE_VECTORS / width };
        let groups = fitting.clamp(1, MAX_GROUPS).min(rows / LANES);
        if stride == 1 {
            self.look_ahead(job, start + groups * LANES * row_stride);
        } else {
            self.next = Prefetch::idle(&self.groups);
        }
        let tile = grown(&mut self.tile, Vector::splat(self.simd, 0.0), 0..groups * width);
        let shape = Rectangle { start, groups, width, row_stride, stride };
        load::rectangle(self.simd, values, shape, tile, &mut self.next);
        if self.grid_width.replace(width) != Some(width) {
            for (index, group) in self.groups.iter_mut().enumerate() {
                group.cells = index * width..(index + 1) * width;
                group.stored = Vector::splat(self.simd, width as f64);
            }
        }
        groups * LANES
    }

    /// Returns how many of `rows` it has taken.
    #[inline(always)]
    fn load_listed(&mut self, job: Job, rows: &[(usize, Span)]) -> usize {
        self.grid_width = None;
        let (mut filled, mut taken) = (0, 0);
        for (group, eight) in self.groups.iter_mut().zip(rows.chunks(LANES)) {
            let longest = eight[eight.len() - 1].1.len;
            group.cells = filled..filled + longest;
            group.stored = if eight[0].1.len == longest {
                Vector::splat(self.simd, length(longest))
            } else {
                let len = |lane| eight.get(lane).map_or(0, |(_, span): &(usize, Span)| span.len);
                Vector::from_fn(self.simd, |lane| length(len(lane)))
            };
            (filled, taken) = (group.cells.end, taken + eight.len());
            if filled >= TILE_VECTORS {
                break;
            }
        }
        let tile = grown(&mut self.tile, Vector::splat(self.simd, 0.0), 0..filled);
        let (values, stride) = (job.counts.values(), job.counts.stride());
        load::listed(self.simd, values, &rows[..taken], stride, tile, &mut self.next);
        taken
    }

    /// Lays the reference out as the tile is.
    #[inline(always)]
    fn load_weights(&mut self, job: Job, reference: &Reference, places: &Places) {
        let sparse = job.is_sparse();
        for (first, group) in (0..places.len()).step_by(LANES).zip(&self.groups) {
            let weights =
                grown(&mut self.weights, Vector::splat(self.simd, 0.0), group.cells.clone());
            if sparse {
                for (lane, nth_row) in (first..places.len()).take(LANES).enumerate() {
                    let span = places.get(nth_row).1;
                    for (nth, cell) in weights.iter_mut().take(span.len).enumerate() {
                        cell[lane] = reference.weight(job.counts.class(span, nth));
                    }
                }
            } else {
                for (class, cell) in weights.iter_mut().enumerate() {
                    *cell = Vector::splat(self.simd, reference.weight(Some(class)));
                }
            }
        }
    }
}
