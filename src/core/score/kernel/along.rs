//! Long rows, each of which has all the lanes to itself while it is summed.
//!
//! The light sums read the counts where they lie ([`adjacent`](super::adjacent)), and the others
//! read tiles ([`long_row`](super::long_row)). Each row's sums then take one lane of a summary, so
//! that up to eight rows share the rest of the work.

use fearless_simd::mask64x8;
use fearless_simd::prelude::*;

use super::adjacent::Adjacent;
use super::extras::Extras;
use super::logarithm::{FINE, Reduced};
use super::long_row::{LongRow, Pass};
use super::partial::Partial;
use super::prefetch::Prefetch;
use super::shifts::Weights;
use super::source::Source;
use super::sums::Summary;
use super::{
    Job, LANES, PART, Places, Plan, SHORT_ROW, SetBits, Summed, Vector, direct, grown, is_avx512,
    length,
};
use crate::error::Result;
use crate::isa::vectorized;
use crate::parallel::Stop;
use crate::score::metric::Needs;

/// A block of several rows has at most this many values, and so stays in the first-level cache.
const BLOCK_CELLS: usize = 2048;
/// From this length on, the light sums of a short row are quicker here than in a tile.
const WIDE_ROW: usize = 44;
const WIDE_ROW_AVX512: usize = 24;

/// The buffers of one thread.
pub struct Along<'a, S: Simd> {
    long_row: LongRow<'a, S>,
    /// How many threads may work on one row.
    threads: usize,
    summaries: Vec<Summary<S>>,
    extras: Vec<Extras<S>>,
}

impl<'a, S: Simd> Along<'a, S> {
    pub fn new(simd: S, job: Job<'a>, threads: usize, stop: &'a Stop<'a>) -> Self {
        let long_row = LongRow::new(simd, job, stop);
        Self { long_row, threads, summaries: Vec::new(), extras: Vec::new() }
    }

    /// Long rows always come here. Short ones may, where they get the bits that a tile gives.
    #[inline(always)]
    pub fn suits(&self, places: &Places) -> bool {
        let (job, len) = (self.long_row.job, places.get(0).1.len);
        let wide = if is_avx512(self.long_row.tiles.simd) { WIDE_ROW_AVX512 } else { WIDE_ROW };
        len > SHORT_ROW
            || (len >= wide
                && matches!(places, Places::Run(..))
                && job.plan.needs.is_within(Needs::LIGHT)
                && job.plan.epsilon.is_none()
                && Source::is_ready(self.long_row.tiles.simd, job, len))
    }

    /// Sums a block off the front of `rest`. `refused` says that the table has been tried.
    #[inline(never)]
    pub fn summarize<'p>(
        &mut self,
        rest: &mut Places<'p>,
        refused: bool,
    ) -> Result<Summed<'p, '_, S>> {
        let (simd, job) = (self.long_row.tiles.simd, self.long_row.job);
        let places = rest.take(self.block_rows(rest));
        let (groups, last) = (places.len().div_ceil(LANES), places.get(places.len() - 1).1);
        self.long_row.pace.advance(places.len() * last.len.min(PART))?;
        if job.counts.stride() == 1 {
            let (end, steps) = (last.start + last.len, 1 + job.plan.steps_after_census());
            self.long_row.tiles.next = Prefetch::beyond(job.counts.values(), end, steps);
        }
        if self.summaries.len() < groups {
            self.summaries.resize(groups, Summary::new(simd));
            self.extras.resize(groups, Extras::new(simd));
        }
        let (summaries, plan) = (&mut self.summaries[..groups], job.plan);
        let mut block =
            Block { long_row: &mut self.long_row, threads: self.threads, rows: places.clone() };
        block.in_place(summaries, |it| &mut it.census, &|rows, it, next| {
            rows.take_census(it, next);
        })?;
        let (all_valid, mut admitted) = (vectorized!(simd, settle(job, &places, summaries)), 0);
        if !plan.needs.is_within(Needs::LIGHT) {
            for (nth, (summary, extras)) in summaries.iter_mut().zip(&mut self.extras).enumerate() {
                block.rows = places.eight(nth);
                admitted += block.sum_heavy(summary, extras, refused)?;
            }
            block.rows = places.clone();
        }
        // The roots bring this sum with them.
        if plan.needs.has(Needs::MINORITY) && !plan.needs.has(Needs::ROOTS) {
            block.in_place(summaries, |it| &mut it.sums.parted, &|rows, it, next| {
                rows.part(it, plan, next);
            })?;
        }
        if let Some(reference) = plan.reference.filter(|_| plan.needs.has(Needs::EXCESS)) {
            block.in_place(summaries, |it| &mut it.sums.excess, &|rows, it, next| {
                rows.sum_excess(it, reference, next);
            })?;
        }
        let (summaries, extras) = (&self.summaries[..groups], &self.extras[..groups]);
        Ok(Summed { places, summaries, extras, all_valid, admitted })
    }

    /// A row that has to be copied, or cut into parts, is a block of its own.
    fn block_rows(&self, rest: &Places) -> usize {
        match rest {
            Places::Run(rows, grid) => {
                ((BLOCK_CELLS / LANES / grid.width).max(1) * LANES).min(rows.len())
            }
            Places::Listed(rows) => {
                let mut cells = 0;
                let fitting = rows.iter().take(LANES).take_while(|(_, span)| {
                    cells += span.len;
                    cells <= BLOCK_CELLS
                        && Source::is_ready(self.long_row.tiles.simd, self.long_row.job, span.len)
                });
                fitting.count().max(1)
            }
        }
    }
}

/// Gives each row its balance, and says whether all are valid.
#[inline(always)]
fn settle<S: Simd>(job: Job, places: &Places, summaries: &mut [Summary<S>]) -> bool {
    let mut all_valid = true;
    for (nth, Summary { census, balance, .. }) in summaries.iter_mut().enumerate() {
        let (simd, row) = (census.total.simd, |lane| places.get(nth * LANES + lane));
        let stored = match places {
            Places::Run(_, grid) => Vector::splat(simd, length(grid.width)),
            Places::Listed(_) => Vector::from_fn(simd, |lane| length(row(lane).1.len)),
        };
        balance.settle(census, job.class_counts(stored, census, |lane| row(lane).0), job.plan);
        all_valid &= balance.valid.all_true();
    }
    all_valid
}

/// A block of rows, or up to eight of them for the heavy sums.
struct Block<'g, 'a, S: Simd> {
    long_row: &'g mut LongRow<'a, S>,
    threads: usize,
    rows: Places<'g>,
}

type LightSum<'f, S> = dyn Fn(&Adjacent, &mut [Summary<S>], &mut Prefetch) + Sync + 'f;

impl<S: Simd> Block<'_, '_, S> {
    #[inline(always)]
    fn pass(&self, lane: usize, steps: u32) -> Pass {
        Pass { row: self.rows.get(lane), threads: self.threads, steps }
    }

    /// Has `sum` set a `field` of the summaries: at once, or merged over the parts of the only row.
    #[inline(always)]
    fn in_place<T: Partial<S>>(
        &mut self,
        summaries: &mut [Summary<S>],
        field: fn(&mut Summary<S>) -> &mut T,
        sum: &LightSum<S>,
    ) -> Result<()> {
        let (job, pass) = (self.long_row.job, self.pass(0, 1));
        if pass.row.1.len <= PART && Source::is_ready(self.long_row.tiles.simd, job, pass.row.1.len)
        {
            sum(
                &Source::<S>::rows(job, self.rows.clone()),
                summaries,
                &mut self.long_row.tiles.next,
            );
        } else {
            let whole = &summaries[0];
            let merged = self.long_row.fold(pass, &|part, tiles| {
                let mut own = [*whole];
                sum(part, &mut own, &mut tiles.next);
                *field(&mut own[0])
            })?;
            *field(&mut summaries[0]) = merged;
        }
        Ok(())
    }

    /// Returns how many rows the table has admitted.
    #[inline(never)]
    fn sum_heavy(
        &mut self,
        summary: &mut Summary<S>,
        extras: &mut Extras<S>,
        refused: bool,
    ) -> Result<usize> {
        let (simd, plan) = (self.long_row.tiles.simd, self.long_row.job.plan);
        vectorized!(simd, {
            let none = mask64x8::splat(simd, false);
            let (mut in_table, mut quick) = (none, none);
            if plan.needs.has(Needs::DIVERGENCE) && self.rows.get(0).1.len <= PART {
                if !refused {
                    in_table = self.try_table(summary);
                }
                quick = in_table;
                if is_avx512(simd) {
                    quick |= self.try_direct(summary)?;
                }
            }
            for lane in 0..self.rows.len() {
                let mut needs = plan.needs.without(Needs::EXCESS);
                if !needs.has(Needs::ROOTS) {
                    needs = needs.without(Needs::MINORITY);
                }
                if quick.test(lane) {
                    needs = needs.without(Needs::DIVERGENCE);
                }
                self.sum_tiles(summary, lane, Plan { needs, ..plan }, extras)?;
            }
            if plan.needs.has(Needs::DIVERGENCE) {
                let exact = summary.exact_divergence();
                summary.divergence = quick.select(summary.divergence, exact);
            }
            Ok(in_table.to_bitmask().count_ones() as usize)
        })
    }

    #[inline(always)]
    fn try_table(&mut self, summary: &mut Summary<S>) -> mask64x8<S> {
        let offered = summary.offered_to_table();
        if offered.all_false() {
            return offered;
        }
        let LongRow { job, source, tiles, .. } = &mut *self.long_row;
        let first = self.rows.get(0);
        let rows = if Source::is_ready(tiles.simd, *job, first.1.len) {
            Source::<S>::rows(*job, self.rows.clone())
        } else {
            source.part(tiles.simd, *job, first, 0..first.1.len)
        };
        let sums = rows.look_up(offered.to_bitmask(), &mut tiles.next);
        summary.admit_from_table(offered, &sums)
    }

    #[inline(always)]
    fn try_direct(&mut self, summary: &mut Summary<S>) -> Result<mask64x8<S>> {
        let (simd, offered) = (self.long_row.tiles.simd, summary.offered_to_direct());
        let (per_shares, mut sums) = (summary.per_share(), Vector::splat(simd, 0.0));
        for lane in SetBits(offered.to_bitmask()).take_while(|lane| *lane < self.rows.len()) {
            let per_share = per_shares[lane];
            let sum = self.long_row.fold_tiles(self.pass(lane, 2), |tile| {
                vectorized!(simd, {
                    direct::divergence(tile.cells, Vector::splat(simd, per_share), tile.next)
                })
            })?;
            sums.put(mask64x8::from_bitmask(simd, 1 << lane), &sum);
        }
        Ok(summary.admit_from_direct(offered, sums))
    }

    /// The sums of one row that take a tile.
    #[inline(always)]
    fn sum_tiles(
        &mut self,
        summary: &mut Summary<S>,
        lane: usize,
        plan: Plan,
        extras: &mut Extras<S>,
    ) -> Result<()> {
        let simd = self.long_row.tiles.simd;
        if plan.needs.is_within(Needs::LIGHT.and(Needs::LN_CLASSES)) {
            return Ok(());
        }
        let (alone, own) = (summary.lane(lane), mask64x8::from_bitmask(simd, 1 << lane));
        if plan.needs.has(Needs::DIVERGENCE.and(Needs::DISTANCES)) {
            let pass = self.pass(lane, plan.steps_after_census());
            let sums = self.long_row.fold_tiles(pass, |tile| {
                vectorized!(simd, {
                    let (mut summary, mut next) = (alone, *tile.next);
                    if plan.needs.has(Needs::DIVERGENCE) {
                        let reduced = grown(tile.reduced, Reduced::zero(simd), 0..tile.cells.len());
                        summary.start_divergence(tile.cells, reduced, plan, &mut next);
                        summary.finish_divergence(reduced, FINE);
                    }
                    summary.sum_distances(tile.cells, tile.weights, plan, &mut next);
                    *tile.next = next;
                    summary.sums
                })
            })?;
            summary.sums.put(own, &sums);
        }
        if plan.needs.has(Needs::RATIOS.and(Needs::SMOOTHED).and(Needs::OVERLAP)) {
            let mut sums = self.long_row.fold_tiles(self.pass(lane, 1), |tile| {
                let mut sums = Extras::new(simd);
                sums.sum_part(&alone, tile.cells, Weights::Tile(tile.weights), &plan);
                sums
            })?;
            if plan.needs.has(Needs::RATIOS) {
                let whole = sums;
                sums.ratios.scatter = self.long_row.fold_tiles(self.pass(lane, 1), |tile| {
                    let mut sums = whole;
                    sums.sum_scatter(&alone, tile.cells);
                    sums.ratios.scatter
                })?;
            }
            extras.put(own, &sums);
        }
        Ok(())
    }
}
