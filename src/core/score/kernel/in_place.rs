//! LRID of small integers, looked up in the [`table`] where they lie: no tile, and no transposing.
//!
//! The rows that the table refuses are listed, and then take the usual way together. Where most are
//! refused, it is quicker to send all that way. It gives the same bits, so that choice may
//! depend on the rows before.

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

use super::logarithm::Quotient;
use super::prefetch::Prefetch;
use super::sums::Summary;
use super::table::{self, Entries, RowSums, TOTAL_LIMIT};
use super::widen::Count;
use super::{Job, LANES, PART, Places, SHORT_ROW, Vector, grown, length};
use crate::isa::vectorized;
use crate::score::counts::{Classes, Span, Values, with_slice};
use crate::score::metric::Needs;

/// The rows in a block.
const ROWS: usize = 128;
const GROUPS: usize = ROWS / LANES;
/// It pays while the table admits this part of the rows.
const WORTHWHILE: f64 = 0.45;
/// How many values ahead to ask for.
const AHEAD: usize = 512;

/// One thread's buffers, and what it has learnt of the rows.
pub struct InPlace<S: Simd> {
    simd: S,
    /// The part of the latest rows that the table has admitted.
    admitted: f64,
    /// How many rows that stands for.
    memory: f64,
    sums: Vec<Sums>,
    shares: Vec<Quotient<S>>,
    summaries: Vec<Summary<S>>,
}

impl<S: Simd> InPlace<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let (sums, shares, summaries) = Default::default();
        Self { simd, admitted: 0.0, memory: 0.0, sums, shares, summaries }
    }

    /// Whether it can read these rows, gives all that is needed, and is likely to pay.
    #[inline(always)]
    pub fn suits(&self, job: Job, places: &Places) -> bool {
        let is_wanted = self.admitted > WORTHWHILE
            && job.plan.needs == Needs::DIVERGENCE
            && job.plan.epsilon.is_none()
            && job.counts.stride() == 1;
        let longest = match (is_wanted, places) {
            (true, Places::Run(_, grid)) if grid.row_stride == grid.width => grid.width,
            // Short rows come sorted.
            (true, Places::Listed([.., (_, last)])) if last.len <= SHORT_ROW => last.len,
            (true, Places::Listed(rows)) => {
                rows.iter().take(ROWS).fold(0, |longest, (_, span)| longest.max(span.len))
            }
            _ => return false,
        };
        match job.counts.classes {
            Classes::Stored => longest <= PART,
            Classes::Fixed(classes) => longest <= classes.min(PART),
            Classes::Present | Classes::PerRow(_) => false,
        }
    }

    /// Notes how many of some rows the table has admitted, here or in a tile.
    #[inline(always)]
    pub fn learn(&mut self, admitted: usize, rows: usize) {
        let (admitted, rows) = (length(admitted), self.memory + length(rows));
        self.admitted = (self.admitted * self.memory + admitted) / rows;
        self.memory = rows.min(ROWS as f64);
    }

    /// Takes a block off the front of `rest`. Gives its rows, and a summary for every eight. Those
    /// that it adds to `refused` count as invalid there, and must be done again.
    #[inline(always)]
    pub fn summarize<'p>(
        &mut self,
        job: Job,
        rest: &mut Places<'p>,
        refused: &mut Vec<(usize, Span)>,
    ) -> (Places<'p>, &[Summary<S>]) {
        let (places, before) = (rest.take(rest.len().min(ROWS)), refused.len());
        let groups = places.len().div_ceil(LANES);
        look_up(job.counts.values(), &places, grown(&mut self.sums, Sums::default(), 0..groups));
        let admitted = self.finish(job, &places);
        for (first, admitted) in (0..places.len()).step_by(64).zip(admitted.as_chunks().0) {
            let rows = u64::MAX >> (first + 64).saturating_sub(places.len());
            places.list(first, rows & !u64::from_le_bytes(*admitted), refused);
        }
        self.learn(places.len() - (refused.len() - before), places.len());
        (places, &self.summaries[..groups])
    }

    /// From the sums to the divergences. Gives a bit for each row that is admitted.
    #[inline(never)]
    fn finish(&mut self, job: Job, places: &Places) -> [u8; GROUPS] {
        let (simd, groups) = (self.simd, 0..places.len().div_ceil(LANES));
        let common = match (job.counts.classes, places) {
            (Classes::Fixed(classes), _) => Some(classes as f64),
            (_, Places::Run(_, grid)) => Some(grid.width as f64),
            _ => None,
        };
        vectorized!(simd, {
            if self.summaries.len() < groups.end {
                let one = Vector::splat(simd, 1.0);
                grown(&mut self.summaries, Summary::new(simd), groups.clone());
                grown(&mut self.shares, Quotient::new(one, one), groups.clone());
            }
            let (summaries, shares) = (&mut self.summaries[groups], &mut self.shares[..]);
            let sums = &self.sums[..];
            // In two loops, since one would be too long a chain for the CPU to overlap.
            for (nth, (summary, share)) in summaries.iter_mut().zip(&mut *shares).enumerate() {
                let classes = match common {
                    Some(classes) => Vector::splat(simd, classes),
                    None => {
                        Vector::from_fn(simd, |lane| length(places.get(nth * LANES + lane).1.len))
                    }
                };
                let total = table::to_float(u64x8::load_array(simd, sums[nth].totals), 0);
                (summary.census.total, summary.balance.classes) = (total, classes);
                *share = Quotient::new(total, classes);
            }
            let mut admitted = [0; GROUPS];
            for (nth, (summary, share)) in summaries.iter_mut().zip(shares).enumerate() {
                let (total, classes) = (summary.census.total, summary.balance.classes);
                summary.divergence = sums[nth].entries.divergence(total, *share);
                let far = summary.divergence.simd_gt(table::threshold(total, classes));
                summary.balance.valid = far & total.simd_lt(TOTAL_LIMIT as f64);
                admitted[nth] = summary.balance.valid.to_bitmask() as u8;
            }
            admitted
        })
    }
}

/// N and S of eight rows. A row with a count that the table lacks gets too large an N.
#[derive(Clone, Copy, Default)]
struct Sums {
    totals: [u64; LANES],
    entries: Entries,
}

#[inline(never)]
fn look_up(values: Values, places: &Places, sums: &mut [Sums]) {
    match (values, places) {
        (Values::I64(values), Places::Run(_, grid)) if grid.width <= 10 => {
            look_up_narrow(&values[grid.start..][..places.len() * grid.width], grid.width, sums);
        }
        (Values::I32(values), Places::Run(_, grid)) if grid.width <= 10 => {
            look_up_narrow(&values[grid.start..][..places.len() * grid.width], grid.width, sums);
        }
        _ => with_slice!(values, values => {
            let spans = (0..places.len()).map(|nth| places.get(nth).1);
            fill(spans.map(|span| &values[span.start..][..span.len]), sums);
        }),
    }
}

/// A loop over so few classes costs as much as its body, so the usual types get it unrolled.
fn look_up_narrow<T: Count>(values: &[T], width: usize, sums: &mut [Sums]) {
    macro_rules! unrolled {
        ($($width:literal)*) => {
            match width {
                $($width => fill(values.as_chunks::<$width>().0.iter().map(|row| &row[..]), sums),)*
                _ => fill(values.chunks(width), sums),
            }
        };
    }
    unrolled!(2 3 4 5 6 7 8 9 10);
}

#[inline(never)]
fn fill<'a, T: Count + 'a>(mut rows: impl Iterator<Item = &'a [T]>, sums: &mut [Sums]) {
    for sums in sums {
        for (lane, row) in (0..LANES).zip(&mut rows) {
            let row = table::sum_row(row, |counts| Prefetch::of(counts, AHEAD).step());
            let row = row.unwrap_or(RowSums { total: TOTAL_LIMIT, n_ln_n: 0 });
            sums.totals[lane] = row.total;
            sums.entries.set(lane, row.n_ln_n);
        }
    }
}
