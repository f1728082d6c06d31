//! Where the measures are written.

use fearless_simd::i64x8;
use fearless_simd::prelude::*;

use super::extra_formula::Setting;
use super::kernel::extras::Extras;
use super::kernel::prefetch::Prefetch;
use super::kernel::sums::Summary;
use super::kernel::{LANES, Places, Vector};
use super::metric::{Distance, Metric};
use crate::isa::vectorized;

/// How many rows ahead to ask for the lines of a column.
const AHEAD: usize = 128;

/// Where one measure goes, a value for each row.
#[derive(Debug)]
pub enum Column<'a> {
    Real(&'a mut [f64]),
    Whole(&'a mut [i64]),
}

impl<'a> Column<'a> {
    #[allow(clippy::len_without_is_empty, reason = "nothing asks that")]
    pub fn len(&self) -> usize {
        match self {
            Self::Real(values) => values.len(),
            Self::Whole(values) => values.len(),
        }
    }

    /// Splits off the first `len` values.
    pub(crate) fn take(&mut self, len: usize) -> Column<'a> {
        match self {
            Self::Real(rest) => Self::Real(rest.split_off_mut(..len).unwrap_or_default()),
            Self::Whole(rest) => Self::Whole(rest.split_off_mut(..len).unwrap_or_default()),
        }
    }

    /// Stores the lanes of one group of `places`, in a column that starts at row `first`.
    #[inline(always)]
    fn store<S: Simd>(&mut self, first: usize, places: &Places, group: usize, values: Vector<S>) {
        match self {
            Self::Real(column) => store(column, first, places, group, *values),
            Self::Whole(column) => {
                store(column, first, places, group, *values.to_int::<i64x8<S>>());
            }
        }
    }
}

/// The columns of some consecutive rows.
pub(super) struct Output<'a> {
    pub first: usize,
    pub columns: Vec<(Metric, Column<'a>)>,
    pub setting: Setting<'a>,
}

impl Output<'_> {
    /// Writes every measure of the rows in `places`. Only the extra ones read `extras`.
    #[inline(never)]
    #[allow(clippy::redundant_pattern, reason = "the last arm of `fill`")]
    pub fn write<S: Simd>(
        &mut self,
        simd: S,
        places: &Places,
        summaries: &[Summary<S>],
        extras: &[Extras<S>],
    ) {
        let (first, reference) = (self.first, self.setting.reference);
        vectorized!(simd, {
            for (metric, column) in &mut self.columns {
                if let Metric::Extra(extra) = *metric {
                    for (group, (summary, sums)) in summaries.iter().zip(extras).enumerate() {
                        let values = summary.extra(extra, sums, &mut self.setting);
                        column.store(first, places, group, values);
                    }
                    continue;
                }
                // A loop of its own spares each of the usual measures the choice among all.
                macro_rules! fill {
                    ($($pattern:pat),*) => {
                        match *metric {
                            $(metric @ $pattern => {
                                for (group, summary) in summaries.iter().enumerate() {
                                    column.store(first, places, group, summary.measure(metric, reference));
                                }
                            })*
                        }
                    };
                }
                fill!(
                    Metric::Samples,
                    Metric::Classes,
                    Metric::Minority,
                    Metric::Ratio,
                    Metric::Lrid,
                    Metric::LridNormalized,
                    Metric::Degree(Distance::TotalVariation),
                    Metric::Degree(Distance::Hellinger),
                    Metric::ShiftVariation,
                    _
                );
            }
        });
    }
}

#[inline(always)]
fn store<T: Copy>(
    column: &mut [T],
    first: usize,
    places: &Places,
    group: usize,
    lanes: [T; LANES],
) {
    match places {
        Places::Run(rows, _) => {
            let at = rows.start - first + group * LANES;
            // A store that misses the cache would hold up those of the next tile.
            Prefetch::of(column, at + AHEAD).step();
            column[at..][..LANES].copy_from_slice(&lanes);
        }
        Places::Listed(rows) => {
            for ((row, _), value) in rows[group * LANES..].iter().zip(lanes) {
                column[row - first] = value;
            }
        }
    }
}
