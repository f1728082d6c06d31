//! One short vector on its own, which stands in every lane: the bits that it would get in a
//! batch, with none of a batch's set-up.

use fearless_simd::prelude::*;

use super::balance::Balance;
use super::sums::Summary;
use super::{Plan, Vector};
use crate::metric::Needs;

#[inline(always)]
pub fn summarize<S: Simd>(simd: S, values: &[f64], plan: Plan) -> Summary<S> {
    let mut summary = Summary::new(simd);
    summary.census.take(values, plan);
    let classes = Vector::splat(simd, values.len() as f64);
    summary.balance = Balance::of(&summary.census, classes, plan);
    if plan.needs.has(Needs::DIVERGENCE) {
        summary.sum_divergence(values);
    }
    summary.sum_distances(values, &[], plan);
    summary
}
