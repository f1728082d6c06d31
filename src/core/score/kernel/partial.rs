//! How the sums over the parts of a long row are put together.

use std::ops::Add;

use fearless_simd::mask64x8;
use fearless_simd::prelude::*;

use super::Vector;
use super::balance::Census;
use super::extras::{Extras, Ratios, Smoothed};
use super::linear::Parted;
use super::shifts::Shifts;
use super::sums::Sums;

/// Sums over a part of a row.
pub trait Partial<S: Simd>: Copy + Send + Sync {
    /// With those of another part, lane by lane.
    fn merge(&self, other: &Self) -> Self;
    /// Those of all the lanes together, in every lane.
    fn over_lanes(&self) -> Self;
    /// Takes some lanes from `other`.
    fn put(&mut self, lanes: mask64x8<S>, other: &Self);
}

impl<S: Simd> Partial<S> for Vector<S> {
    #[inline(always)]
    fn merge(&self, other: &Self) -> Self {
        Add::add(*self, *other)
    }

    #[inline(always)]
    fn over_lanes(&self) -> Self {
        Vector::splat(self.simd, self.reduce_sum())
    }

    #[inline(always)]
    fn put(&mut self, lanes: mask64x8<S>, other: &Self) {
        *self = lanes.select(*other, *self);
    }
}

/// Names the fields that add up, and then the extremes with how each combines.
macro_rules! impl_partial {
    ($type:ident { $($sum:ident),* $(; $($extreme:ident: $merge:ident | $reduce:ident),*)? }) => {
        impl<S: Simd> Partial<S> for $type<S> {
            #[inline(always)]
            fn merge(&self, other: &Self) -> Self {
                Self {
                    $($sum: self.$sum.merge(&other.$sum),)*
                    $($($extreme: self.$extreme.$merge(other.$extreme),)*)?
                }
            }

            #[inline(always)]
            fn over_lanes(&self) -> Self {
                Self {
                    $($sum: self.$sum.over_lanes(),)*
                    $($($extreme: Vector::splat(self.$extreme.simd, self.$extreme.$reduce()),)*)?
                }
            }

            #[inline(always)]
            fn put(&mut self, lanes: mask64x8<S>, other: &Self) {
                $(self.$sum.put(lanes, &other.$sum);)*
                $($(self.$extreme.put(lanes, &other.$extreme);)*)?
            }
        }
    };
}

impl_partial!(Census {
    total, present;
    lowest: min | reduce_min,
    least: min | reduce_min,
    greatest: max | reduce_max,
    fractions: max | reduce_max
});
impl_partial!(Parted { majorities, minority_total });
impl_partial!(Sums {
    parted,
    excess,
    squared,
    roots,
    divergence,
    shift,
    coarse_weight,
    fine_weight
});
impl_partial!(Ratios { sum, shortfall, scatter });
impl_partial!(Smoothed { divergence, squares });
impl_partial!(Shifts {
    shared,
    coarse_weight,
    fine_weight,
    roots,
    jensen_shannon,
    stability,
    two_sample
});
impl_partial!(Extras { ratios, smoothed, shifts });
