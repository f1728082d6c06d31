//! The light sums of a block of rows, each read where it lies.
//!
//! Each row's sums take one lane of a summary. From there on the rows look like eight short ones.
//! These loops are compiled for every type of count, so they are few. Scalar code, which is slow to
//! compile and seldom run, has them for `f64` only.

use fearless_simd::prelude::*;

use super::prefetch::Prefetch;
use super::row::{Row, STEP, first_step};
use super::sums::Summary;
use super::table::{self, Entries};
use super::{LANES, Places, Plan, SetBits, Vector, is_scalar, length};
use crate::isa::vectorized;
use crate::score::counts::{Values, with_slice};
use crate::score::reference::Reference;

/// Some rows, or a part of one, whose values are adjacent.
pub struct Adjacent<'a> {
    pub values: Values<'a>,
    pub rows: Places<'a>,
    /// The reference's weight for each value of a row, where there is one.
    pub weights: &'a [f64],
}

/// `with_slice`, for the types that a [`Source`](super::source::Source) leaves where they lie.
macro_rules! with_readable {
    ($simd:ident, $values:expr, $slice:ident => $body:expr) => {
        match (is_scalar($simd), $values) {
            (false, values) => with_slice!(values, $slice => $body),
            (true, Values::F64($slice)) => $body,
            (true, _) => unreachable!("scalar code is given a copy"),
        }
    };
}

/// Runs `$body` for each row, with its summary and its lane there. `$head` runs once for a summary.
macro_rules! each_row {
    ($rows:expr, $summaries:ident, $next:ident, |$summary:ident| { $($head:tt)* } |$lane:ident, $row:ident| $body:expr) => {{
        let simd = $summaries[0].divergence.simd;
        with_readable!(simd, $rows.values, values => vectorized!(simd, {
            let (outer, rows, mut spare) = ($next, $rows.rows.clone(), [Default::default(); STEP]);
            let $next = &mut { *outer };
            for (first, $summary) in (0..rows.len()).step_by(LANES).zip($summaries) {
                $($head)*
                for $lane in 0..(rows.len() - first).min(LANES) {
                    let $row = Row::new(simd, values, rows.get(first + $lane).1, &mut spare);
                    $body
                }
            }
            *outer = *$next;
        }))
    }};
}

impl Adjacent<'_> {
    #[inline(never)]
    pub fn take_census<S: Simd>(&self, summaries: &mut [Summary<S>], next: &mut Prefetch) {
        each_row!(
            self,
            summaries,
            next,
            |summary| {
                // A lane that has no row is valid, and has no samples.
                let (census, zero) =
                    (&mut summary.census, Vector::splat(summary.divergence.simd, 0.0));
                (census.total, census.lowest) = (zero, zero);
            } | lane,
            row | {
                let extent = row.extent(next);
                (census.total[lane], census.lowest[lane]) = (extent.total, extent.lowest);
                (census.greatest[lane], census.fractions[lane]) =
                    (extent.greatest, extent.fractions);
                (census.present[lane], census.least[lane]) = if extent.lowest > 0.0 {
                    (length(row.len), extent.lowest)
                } else {
                    row.positives()
                };
            }
        );
    }

    #[inline(never)]
    pub fn part<S: Simd>(&self, summaries: &mut [Summary<S>], plan: Plan, next: &mut Prefetch) {
        each_row!(
            self,
            summaries,
            next,
            |summary| {
                let (bounds, parted) =
                    (summary.balance.minority_bound(plan), &mut summary.sums.parted);
            } | lane,
            row | {
                (parted.majorities[lane], parted.minority_total[lane]) =
                    row.parted(bounds[lane], summary.census.total[lane], next);
            }
        );
    }

    #[inline(never)]
    pub fn sum_excess<S: Simd>(
        &self,
        summaries: &mut [Summary<S>],
        reference: &Reference,
        next: &mut Prefetch,
    ) {
        // Rows of one length share the weights of their last step.
        let (mut known, mut last) = (usize::MAX, [0.0; STEP]);
        each_row!(
            self,
            summaries,
            next,
            |summary| {
                let (scales, per_weights) = summary.balance.against(reference);
            } | lane,
            row | {
                if known != row.last_start() {
                    known = row.last_start();
                    last = *first_step(
                        self.weights.get(known..).unwrap_or_default(),
                        &mut [0.0; STEP],
                    );
                }
                summary.sums.excess[lane] =
                    row.excess((self.weights, &last), (scales[lane], per_weights[lane]), next);
            }
        );
    }

    /// Σ n ln n of the rows whose bits are set in `chosen`, all of whose counts the table has.
    #[inline(never)]
    pub fn look_up(&self, chosen: u64, next: &mut Prefetch) -> Entries {
        let (mut entries, mut ahead) = (Entries::default(), *next);
        for lane in SetBits(chosen).take_while(|lane| *lane < self.rows.len()) {
            let span = self.rows.get(lane).1;
            let sums = with_slice!(self.values, values => {
                table::sum_row(&values[span.start..][..span.len], |_| ahead.stride())
            });
            entries.set(lane, sums.unwrap_or_default().n_ln_n);
        }
        *next = ahead;
        entries
    }
}
