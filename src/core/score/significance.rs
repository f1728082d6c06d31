//! The p-values of a row against a reference, from its G statistic.
//!
//! G follows chi-square only when the classes expect enough samples ([`chi_square_holds`]).
//! Elsewhere the test is on Pearson's statistic with a floor under each class's variance:
//!
//! ```text
//! T = Σ w (n - e)²        w = 1 / max(variance of n, 1)
//! ```
//!
//! Without the floor, one class that is too rare to be seen would set the variance of T, and every
//! row would seem significant. T is a quadratic form, so its mean and variance are exact in a few
//! sums over the classes ([`Powers`]). The p-value is the gamma tail that has those two moments.

use std::ops::Range;

use super::chi_square::{SMALL_SAMPLE, chi_square_holds, gamma_tail, upper_tail};
use super::counts::{Counts, Span};
use super::metric::{Extra, Metric};
use super::output::Column;
use super::reference::Reference;
use crate::error::Result;
use crate::parallel::Pace;

/// Replaces the G statistics that the kernel wrote for `rows` with their p-values.
pub(super) fn finish(
    counts: &Counts,
    rows: Range<usize>,
    reference: &Reference,
    columns: &mut [(Metric, Column)],
    pace: &mut Pace,
) -> Result<()> {
    for (metric, column) in columns {
        let test = match metric {
            Metric::ShiftPValue => one_sample,
            Metric::Extra(Extra::TwoSamplePValue) => two_samples,
            _ => continue,
        };
        let Column::Real(values) = column else { continue };
        for (row, value) in rows.clone().zip(&mut **values).filter(|(_, g)| !g.is_nan()) {
            let span = counts.span(row)?;
            pace.advance(span.len + 1)?;
            *value = test(*value, Row::new(counts, span, reference));
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Row<'a> {
    counts: &'a Counts<'a>,
    span: Span,
    reference: &'a Reference,
    total: f64,
}

impl<'a> Row<'a> {
    fn new(counts: &'a Counts<'a>, span: Span, reference: &'a Reference) -> Self {
        Self { counts, span, reference, total: counts.row_values(span).sum() }
    }

    /// Each positive count, with the reference's weight for its class times `scale`.
    fn classes(self, scale: f64) -> impl Iterator<Item = (f64, f64)> {
        let present = self.counts.row_values(self.span).enumerate().filter(|(_, n)| *n > 0.0);
        present.map(move |(nth, n)| {
            (n, self.reference.weight(self.counts.class(self.span, nth)) * scale)
        })
    }
}

/// Against shares that are known exactly.
fn one_sample(g: f64, row: Row) -> f64 {
    let (reference, total) = (row.reference, row.total);
    let freedom = reference.support as f64 - 1.0;
    let correction = (reference.inverse_total * reference.total() - 1.0) / total;
    if freedom < 1.0 || g.is_infinite() || chi_square_holds(correction, freedom) {
        return upper_tail(g, freedom);
    }
    let scale = 1.0 / reference.total();
    let all = reference.ranked().powers(scale, total);
    let (mut statistic, mut absent, mut shared) = (0.0, all.w_t2, 0);
    for (n, share) in row.classes(scale) {
        let w = weight(share, total);
        statistic += w * (n - total * share).powi(2);
        absent -= w * share * share;
        shared += 1;
    }
    if shared < reference.support {
        statistic += total * total * absent.max(0.0);
    }
    let Centred { trace, squares, diagonal } = all.centred(1.0);
    let test = Test {
        mean: total * trace,
        variance: total * (2.0 * (total - 1.0) * squares + diagonal - trace * trace),
        step: weight(reference.ranked().least() * scale, total),
        is_sparse: reference.ranked().greatest() * scale * total < 1.0,
        samples: total,
        part: 0.0,
    };
    test.tail(statistic)
}

/// Against a second sample, given how many samples each side and each class have.
fn two_samples(g: f64, row: Row) -> f64 {
    let (reference, ours) = (row.reference, row.total);
    let Some(scale) = reference.samples_per_weight else { return f64::NAN };
    let in_both = |n: f64, m: f64| if reference.is_pooled { m.max(n) } else { m + n };
    let total = in_both(ours, reference.total() * scale);
    let theirs = total - ours;

    let (mut inverses, mut classes, mut shared) =
        (reference.inverse_total / scale, reference.support, 0);
    for (n, m) in row.classes(scale) {
        if m > 0.0 {
            inverses -= 1.0 / m;
            shared += 1;
        } else {
            classes += 1;
        }
        inverses += 1.0 / in_both(n, m);
    }
    let freedom = classes as f64 - 1.0;
    let correction = (total / ours + total / theirs - 1.0) * (inverses - 1.0 / total);
    if freedom < 1.0 || g == 0.0 || chi_square_holds(correction, freedom) {
        return upper_tail(g, freedom);
    }

    let (part, ranked) = (ours / total, reference.ranked());
    let spread = part * (theirs / total);
    let whole = ranked.powers(scale, spread);
    let (mut present, mut replaced, mut statistic) = (Powers::default(), Powers::default(), 0.0);
    let (mut least, mut greatest) = (f64::INFINITY, ranked.greatest() * scale);
    for (n, m) in row.classes(scale) {
        let t = in_both(n, m);
        statistic += weight(t, spread) * (n - part * t).powi(2);
        present = present.plus(Powers::of(t, spread), 1.0);
        replaced = replaced.plus(Powers::of(m, spread), 1.0);
        (least, greatest) = (least.min(t), greatest.max(t));
    }
    let mut all = present;
    if shared < reference.support {
        let absent = whole.plus(replaced, -1.0);
        statistic += part * part * absent.w_t2.max(0.0);
        all = all.plus(absent, 1.0);
        least = least.min(ranked.least() * scale);
    }
    let (mean, variance) = all.centred(total).moments_of_a_split(total, spread);
    let test = Test {
        mean,
        variance,
        step: weight(least, spread),
        is_sparse: greatest * spread < 1.0,
        samples: ours.min(theirs),
        part: spread,
    };
    test.tail(statistic)
}

/// w, for a class of size `t` whose count has about the variance `t * spread`.
fn weight(t: f64, spread: f64) -> f64 {
    1.0 / (t * spread).max(1.0)
}

/// The distribution of T when nothing differs.
struct Test {
    mean: f64,
    variance: f64,
    /// The greatest w. T moves in steps of about this size, or twice it if `is_sparse`.
    step: f64,
    /// No class expects as much as one sample.
    is_sparse: bool,
    /// The size of the smaller sample.
    samples: f64,
    /// f (1 - f), for the row's part f of both samples. The steps shrink as the two become equal.
    part: f64,
}

impl Test {
    /// T is discrete and gamma is not, so part of a step is taken off first. The constants come
    /// from enumerating small tables: they keep false alarms at 5% between 2.5% and 7.5%.
    fn tail(&self, statistic: f64) -> f64 {
        let smallness = 1.0 - self.samples / SMALL_SAMPLE;
        let steps = if smallness > 0.0 {
            1.0 + 0.6 * smallness * (statistic / self.step).sqrt().min(5.0)
        } else {
            (if self.is_sparse { 1.0 } else { 0.7 }) * (1.0 - 3.0 * self.part)
        };
        // Rounding is all that is left of the mean where one class has nearly all, and of the
        // variance where every table gives the same T.
        let mean = self.mean.max(1e-12);
        let rate = mean / self.variance.max(1e-12 * mean * mean);
        let excess = statistic - steps * self.step;
        if excess > 0.0 { gamma_tail(mean * rate, excess * rate) } else { 1.0 }
    }
}

/// Sums of w^a t^b over classes of size t.
#[derive(Clone, Copy, Default)]
struct Powers {
    w_t: f64,
    w_t2: f64,
    w2_t: f64,
    w2_t2: f64,
    w2_t3: f64,
}

impl Powers {
    fn of(t: f64, spread: f64) -> Self {
        let w = weight(t, spread);
        let w_t = w * t;
        Self { w_t, w_t2: w_t * t, w2_t: w * w_t, w2_t2: w_t * w_t, w2_t3: w_t * w_t * t }
    }

    fn plus(self, other: Self, sign: f64) -> Self {
        Self {
            w_t: self.w_t + sign * other.w_t,
            w_t2: self.w_t2 + sign * other.w_t2,
            w2_t: self.w2_t + sign * other.w2_t,
            w2_t2: self.w2_t2 + sign * other.w2_t2,
            w2_t3: self.w2_t3 + sign * other.w2_t3,
        }
    }

    /// `total` is Σ t.
    fn centred(self, total: f64) -> Centred {
        let mean = self.w_t2 / total;
        Centred {
            trace: self.w_t - mean,
            squares: self.w2_t2 - 2.0 * self.w2_t3 / total + mean * mean,
            diagonal: self.w2_t
                + (4.0 * (self.w2_t3 / total - self.w2_t2) + mean * (2.0 * self.w_t - 3.0 * mean))
                    / total,
        }
    }
}

/// T is z'Bz, where z marks the samples that are the row's. B has w where two samples are of one
/// class, and is then centred so that its rows add up to 0.
struct Centred {
    trace: f64,
    /// The sum of the squares of all entries, and of those on the diagonal.
    squares: f64,
    diagonal: f64,
}

impl Centred {
    /// The mean and variance of T over all ways to deal `total` samples to the two sides.
    fn moments_of_a_split(&self, total: f64, spread: f64) -> (f64, f64) {
        let Self { trace, squares, diagonal } = *self;
        // Moments of the centred z: m211 is the mean of z₁² z₂ z₃. Each follows from Σ z = 0.
        let m4 = spread * (1.0 - 3.0 * spread);
        let m31 = -m4 / (total - 1.0);
        let m22 = (total * spread * spread - m4) / (total - 1.0);
        let m211 = -(m31 + m22) / (total - 2.0).max(1.0);
        let m1111 = -3.0 * m211 / (total - 3.0).max(1.0);
        let mean = trace * spread * total / (total - 1.0);
        let second = (m4 - 3.0 * m22 - 4.0 * m31 + 12.0 * m211 - 6.0 * m1111) * diagonal
            + (m22 - 2.0 * m211 + m1111) * (trace * trace + 2.0 * squares);
        (mean, second - mean * mean)
    }
}

/// A reference's positive weights in rising order, with running sums. They give the [`Powers`] of
/// all its classes at any sample size, so a sparse row costs only its stored values.
#[derive(Debug)]
pub(super) struct Ranked(Vec<Rank>);

#[derive(Debug, Clone, Copy, Default)]
struct Rank {
    weight: f64,
    /// The sums of the first three powers of the weights before this one.
    before: [f64; 3],
    /// The sum of the weights from this one on, and of their inverses.
    onward: [f64; 2],
}

impl Ranked {
    pub fn new(weights: &[f64]) -> Self {
        let mut ranks = Vec::with_capacity(weights.len() + 1);
        let positive = weights.iter().copied().filter(|weight| *weight > 0.0);
        let closed = positive.chain([f64::INFINITY]);
        ranks.extend(closed.map(|weight| Rank { weight, ..Rank::default() }));
        ranks.sort_unstable_by(|a, b| a.weight.total_cmp(&b.weight));
        for nth in 1..ranks.len() {
            let Rank { weight: t, before: [first, second, third], .. } = ranks[nth - 1];
            ranks[nth].before = [first + t, second + t * t, third + t * t * t];
        }
        for nth in (0..ranks.len() - 1).rev() {
            let (t, [sum, inverses]) = (ranks[nth].weight, ranks[nth + 1].onward);
            ranks[nth].onward = [sum + t, inverses + 1.0 / t];
        }
        Self(ranks)
    }

    fn least(&self) -> f64 {
        self.0[0].weight
    }

    fn greatest(&self) -> f64 {
        self.0[self.0.len().saturating_sub(2)].weight
    }

    /// For classes whose sizes are the weights times `scale`.
    fn powers(&self, scale: f64, spread: f64) -> Powers {
        let floored = self.0.partition_point(|rank| rank.weight * scale * spread < 1.0);
        let Rank { before, onward, .. } = self.0[floored];
        let (t, t2, t3) = (before[0] * scale, before[1] * scale.powi(2), before[2] * scale.powi(3));
        let (others, sum) = ((self.0.len() - 1 - floored) as f64, onward[0] * scale);
        let square = spread * spread;
        Powers {
            w_t: t + others / spread,
            w_t2: t2 + sum / spread,
            w2_t: t + onward[1] / scale / square,
            w2_t2: t2 + others / square,
            w2_t3: t3 + sum / square,
        }
    }
}
