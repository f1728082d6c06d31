//! LRID of small integers, looked up in the [`table`] where they lie: no tile, and no transposing.
//!
//! The rows that the table refuses are listed, and then go through a tile together. Where most are
//! refused, it is quicker to send all that way. A tile gives the same bits, so that choice may
//! depend on the rows before.

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

use super::logarithm::Quotient;
use super::prefetch::Prefetch;
use super::sums::Summary;
use super::table::{self, END, TOTAL_LIMIT};
use super::{Job, LANES, Places, Vector, grown, length};
use crate::isa::vectorized;
use crate::score::counts::{Classes, Span, Values, with_slice};
use crate::score::metric::Needs;

/// The rows in a block.
const ROWS: usize = 128;
const GROUPS: usize = ROWS / LANES;
/// It pays while the table admits this part of the rows.
const WORTHWHILE: f64 = 0.45;
/// How many values ahead to ask for.
const AHEAD: usize = 256;

/// One thread's buffers, and what it has learnt of the rows.
pub struct InPlace<S: Simd> {
    simd: S,
    /// The part of the latest rows that the table has admitted.
    admitted: f64,
    /// How many rows that stands for.
    memory: f64,
    totals: [u64; ROWS],
    sums: [u64; ROWS],
    shares: Vec<Quotient<S>>,
    summaries: Vec<Summary<S>>,
}

impl<S: Simd> InPlace<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let (shares, summaries) = (Vec::new(), Vec::new());
        Self {
            simd,
            admitted: 0.0,
            memory: 0.0,
            totals: [0; ROWS],
            sums: [0; ROWS],
            shares,
            summaries,
        }
    }

    /// Whether it can read these rows, gives all that is needed, and is likely to pay.
    #[inline(always)]
    pub fn suits(&self, job: Job, places: &Places) -> bool {
        let (adjacent, longest) = match places {
            Places::Run(_, grid) => (grid.row_stride == grid.width, grid.width),
            Places::Listed(rows) => (true, rows.last().map_or(0, |(_, span)| span.len)),
        };
        let classes_known = match job.counts.classes {
            Classes::Stored => true,
            Classes::Fixed(classes) => longest <= classes,
            Classes::Present | Classes::PerRow(_) => false,
        };
        self.admitted > WORTHWHILE
            && job.plan.needs == Needs::DIVERGENCE
            && job.plan.epsilon.is_none()
            && adjacent
            && job.counts.stride() == 1
            && classes_known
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
        look_up(job.counts.values(), &places, &mut self.totals, &mut self.sums);
        let admitted = self.finish(job, &places);
        for (first, admitted) in (0..places.len()).step_by(64).zip(admitted.as_chunks().0) {
            let rows = u64::MAX >> (first + 64).saturating_sub(places.len());
            places.list(first, rows & !u64::from_le_bytes(*admitted), refused);
        }
        self.learn(places.len() - (refused.len() - before), places.len());
        let groups = places.len().div_ceil(LANES);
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
            let (totals, sums) = (self.totals.as_chunks().0, self.sums.as_chunks().0);
            // In two loops, since one would be too long a chain for the CPU to overlap.
            for (nth, (summary, share)) in summaries.iter_mut().zip(&mut *shares).enumerate() {
                let classes = match common {
                    Some(classes) => Vector::splat(simd, classes),
                    None => {
                        Vector::from_fn(simd, |lane| length(places.get(nth * LANES + lane).1.len))
                    }
                };
                let total = table::to_float(u64x8::load_array(simd, totals[nth]), 0);
                (summary.census.total, summary.balance.classes) = (total, classes);
                *share = Quotient::new(total, classes);
            }
            let mut admitted = [0; GROUPS];
            for (nth, (summary, share)) in summaries.iter_mut().zip(shares).enumerate() {
                let (total, classes) = (summary.census.total, summary.balance.classes);
                summary.divergence =
                    table::divergence(u64x8::load_array(simd, sums[nth]), total, *share);
                let far = summary.divergence.simd_gt(table::threshold(total, classes));
                summary.balance.valid = far & table::fits(total);
                admitted[nth] = summary.balance.valid.to_bitmask() as u8;
            }
            admitted
        })
    }
}

/// Sets N and S of each row. One with a count that the table lacks gets too large an N.
///
/// This is scalar code, the same for every instruction set: a gather is no quicker than its loads.
#[inline(never)]
fn look_up(values: Values, places: &Places, totals: &mut [u64], sums: &mut [u64]) {
    match (values, places) {
        (Values::I64(values), Places::Run(_, grid)) if grid.width <= 10 => {
            look_up_narrow(
                &values[grid.start..][..places.len() * grid.width],
                grid.width,
                totals,
                sums,
            );
        }
        (Values::I32(values), Places::Run(_, grid)) if grid.width <= 10 => {
            look_up_narrow(
                &values[grid.start..][..places.len() * grid.width],
                grid.width,
                totals,
                sums,
            );
        }
        _ => with_slice!(values, values => {
            let spans = (0..places.len()).map(|nth| places.get(nth).1);
            fill(spans.map(|span| &values[span.start..][..span.len]), totals, sums);
        }),
    }
}

/// A loop over so few classes costs as much as its body, so the usual types get it unrolled.
fn look_up_narrow<T: Index>(values: &[T], width: usize, totals: &mut [u64], sums: &mut [u64]) {
    macro_rules! unrolled {
        ($($width:literal)*) => {
            match width {
                $($width => fill(values.as_chunks::<$width>().0.iter().map(|row| &row[..]), totals, sums),)*
                _ => fill(values.chunks(width), totals, sums),
            }
        };
    }
    unrolled!(2 3 4 5 6 7 8 9 10);
}

#[inline(never)]
fn fill<'a, T: Index + 'a>(
    rows: impl Iterator<Item = &'a [T]>,
    totals: &mut [u64],
    sums: &mut [u64],
) {
    for ((row, total), sum) in rows.zip(totals).zip(sums) {
        let (mut sums, (eights, rest)) = (Sums::default(), row.as_chunks::<8>());
        for eight in eights {
            sums.add(eight);
        }
        sums.add(rest);
        *total = if sums.bits < END as u64 { sums.total } else { TOTAL_LIMIT };
        *sum = sums.n_ln_n;
    }
}

#[derive(Default)]
struct Sums {
    total: u64,
    n_ln_n: u64,
    /// Every bit that a count has had.
    bits: u64,
}

impl Sums {
    #[inline(always)]
    fn add<T: Index>(&mut self, counts: &[T]) {
        Prefetch::of(counts, AHEAD).step();
        for count in counts {
            let n = count.index();
            (self.total, self.bits) = (self.total.wrapping_add(n), self.bits | n);
            self.n_ln_n = self.n_ln_n.wrapping_add(table::entry(n));
        }
    }
}

/// A count as a place in the table. A negative one lies past its end.
trait Index: Copy {
    fn index(self) -> u64;
}

macro_rules! impl_index {
    ($($type:ty),* => |$count:pat_param| $body:expr) => {$(
        impl Index for $type {
            #[inline(always)]
            #[allow(trivial_numeric_casts, clippy::cast_lossless, clippy::unnecessary_cast)]
            fn index(self) -> u64 {
                let $count = self;
                $body
            }
        }
    )*};
}
impl_index!(i8, i16, i32, i64, u8, u16, u32, u64 => |count| count as u64);
// Floats do not come this way: it takes a census to tell which are whole.
impl_index!(f32, f64 => |_| u64::MAX);
