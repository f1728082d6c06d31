//! Where the measures are written.

use fearless_simd::i64x8;
use fearless_simd::prelude::*;

use crate::score::kernel::{LANES, Places, Vector};

/// Where one measure goes, a value for each row.
#[derive(Debug)]
pub enum Column<'a> {
    Real(&'a mut [f64]),
    Whole(&'a mut [i64]),
}

impl<'a> Column<'a> {
    pub(crate) fn len(&self) -> usize {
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
    pub(crate) fn store<S: Simd>(
        &mut self,
        first: usize,
        places: &Places,
        group: usize,
        values: Vector<S>,
    ) {
        match self {
            Self::Real(column) => store(column, first, places, group, *values),
            Self::Whole(column) => {
                store(column, first, places, group, *values.to_int::<i64x8<S>>());
            }
        }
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
        Places::Run(rows) => {
            column[rows.start - first + group * LANES..][..LANES].copy_from_slice(&lanes);
        }
        Places::Listed(rows) => {
            for ((row, _), value) in rows[group * LANES..].iter().zip(lanes) {
                column[row - first] = value;
            }
        }
    }
}
