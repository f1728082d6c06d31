//! One short vector on its own, which stands in every lane: the bits that it would get in a
//! batch, with none of a batch's set-up.

use std::f64::consts::LN_2;

use fearless_simd::prelude::*;

use super::balance::Balance;
use super::logarithm::{QUICK, reduce};
use super::prefetch::Prefetch;
use super::sums::Summary;
use super::table::{self, Entries};
use super::{Cell, LANES, Plan, Vector, is_avx512};
use crate::score::metric::Needs;

#[inline(always)]
pub fn summarize<S: Simd>(simd: S, values: &[f64], plan: Plan) -> Summary<S> {
    let mut summary = Summary::new(simd);
    let next = &mut Prefetch::idle(values);
    summary.census.take(values, plan, next);
    let classes = Vector::splat(simd, values.len() as f64);
    summary.balance.settle(&summary.census, classes, plan);
    if plan.needs.has(Needs::DIVERGENCE)
        && !try_table(&mut summary, values)
        && (!is_avx512(simd) || summary.try_direct(values, next).any_false())
    {
        summary.sums.divergence = divergence(values, &summary.balance);
        summary.divergence = summary.exact_divergence();
    }
    summary.sum_distances(values, &[], plan, next);
    summary
}

#[inline(always)]
fn try_table<S: Simd>(summary: &mut Summary<S>, values: &[f64]) -> bool {
    let offered = summary.offered_to_table();
    if offered.all_false() {
        return false;
    }
    let entries = Entries::splat(table::sum_row(values, |_| ()).unwrap_or_default().n_ln_n);
    summary.admit_from_table(offered, &entries).all_true()
}

/// Works out eight terms at a time, but adds them up one by one, as a batch does.
#[inline(always)]
fn divergence<S: Simd>(values: &[f64], balance: &Balance<S>) -> Vector<S> {
    let simd = balance.share.simd;
    let (mut octaves, mut remainder) = (0.0.lanes(simd), 0.0.lanes(simd));
    for chunk in values.chunks(LANES) {
        let n = Vector::from_fn(simd, |lane| chunk.get(lane).copied().unwrap_or(0.0));
        let (terms, rest) = reduce(balance.scaled_or_share(n), balance.share);
        let (leading, correction) = rest.factors(QUICK);
        for lane in 0..chunk.len() {
            octaves = terms.spread(lane).add_to(octaves);
            remainder = leading[lane].lanes(simd).mul_add(correction[lane], remainder);
        }
    }
    octaves * LN_2 + remainder
}
