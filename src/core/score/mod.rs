//! The entry points: score a batch into columns, or one short vector.

pub mod compensated;
pub mod counts;
pub mod metric;
pub mod per_class;
pub mod reference;
pub mod row_references;

mod chance;
mod chi_square;
mod extra_formula;
mod formula;
mod kernel;
mod output;
mod significance;
mod task;

use std::hint::black_box;

use fearless_simd::prelude::*;

use self::compensated::Compensated;
use self::counts::Counts;
use self::extra_formula::Setting;
use self::kernel::extras::Extras;
use self::kernel::shifts::Weights;
use self::kernel::sums::Summary;
use self::kernel::{Job, LANES, Plan, Vector, single};
use self::metric::{Metric, Needs};
pub use self::output::Column;
use self::output::Output;
use self::reference::Reference;
use self::task::Task;
use crate::error::{Error, Result};
use crate::isa::{Isa, vectorized, with_simd};
use crate::parallel::{self, Pace, Stop};

/// Enough tasks to even out the threads, but large ones, so that they share few output pages.
const TASKS_PER_THREAD: usize = 8;
pub const DEFAULT_CONFIDENCE: f64 = 0.95;

#[derive(Debug, Clone, Copy)]
pub struct Options<'a> {
    pub isa: Isa,
    pub threads: usize,
    /// The precision that float counts came in.
    pub epsilon: f64,
    pub reference: Option<&'a Reference>,
    /// Give an invalid row NaN measures, in place of an error.
    pub skip_invalid: bool,
    /// The level of the interval, between 0 and 1.
    pub confidence: f64,
}

impl Options<'_> {
    /// For one thread, with no reference.
    pub fn plain(isa: Isa) -> Self {
        Self {
            isa,
            threads: 1,
            epsilon: f64::EPSILON,
            reference: None,
            skip_invalid: false,
            confidence: DEFAULT_CONFIDENCE,
        }
    }
}

type Columns<'a> = Vec<(Metric, Column<'a>)>;

/// Fills `columns` in one pass over `counts`.
pub fn score(counts: &Counts, mut columns: Columns, options: Options, stop: &Stop) -> Result<()> {
    let rows = counts.rows();
    if columns.iter().any(|(_, column)| column.len() != rows) {
        return Err(Error::shape("each output needs one value for each row"));
    }
    let needs = Needs::of(columns.iter().map(|(metric, _)| *metric));
    let plan = Plan {
        needs,
        epsilon: counts.values().is_float().then_some(options.epsilon),
        reference: options.reference.filter(|_| needs.has(Needs::REFERENCE)),
    };
    let job = Job { counts, plan };

    let threads = parallel::worthwhile(options.threads, counts.cells().saturating_add(rows));
    // Threads share out the rows; those left over work inside each row.
    let workers = threads.min(rows).max(1);
    let row_threads = threads / workers;
    let mut task_rows = rows.div_ceil(if workers > 1 { workers * TASKS_PER_THREAD } else { 1 });
    if task_rows > LANES * LANES {
        task_rows = task_rows.next_multiple_of(LANES);
    }
    let tasks = (0..rows).step_by(task_rows.max(1)).map(move |first| {
        let rows = first..rows.min(first + task_rows);
        let columns = columns.iter_mut().map(|(metric, rest)| (*metric, rest.take(rows.len())));
        let setting = Setting::new(plan.reference, options.confidence);
        let output = Output { first: rows.start, columns: columns.collect(), setting };
        Task { output, rows, skip_invalid: options.skip_invalid }
    });
    let work = |(): &mut (), task: Task| task.run(options.isa, job, row_threads, stop);
    parallel::run(tasks, workers, stop, || (), work).map(drop)
}

/// The longest vector for [`score_one`].
pub const ONE_MAX: usize = 64;

/// The measures of one vector, with the bits that [`score`] gives but none of its set-up. Says
/// whether the vector is valid. `epsilon` is for floats.
#[inline(never)]
pub fn score_one(
    values: &[f64],
    epsilon: Option<f64>,
    metrics: &[Metric],
    isa: Isa,
    results: &mut [f64],
) -> bool {
    let plan = Plan { needs: Needs::of(metrics.iter().copied()), epsilon, reference: None };
    with_simd!(isa, simd => vectorized!(simd, {
        let summary = single::summarize(simd, values, plan);
        for (result, metric) in results.iter_mut().zip(metrics) {
            // Or the compiler would work out every measure ahead of the loop.
            *result = black_box(&summary).measure(*metric, None)[0];
        }
        if plan.needs.has(Needs::EXTRAS) {
            extras_of_one(&summary, values, &plan, metrics, results);
        }
        summary.balance.valid.test(0)
    }))
}

#[inline(never)]
fn extras_of_one<S: Simd>(
    summary: &Summary<S>,
    values: &[f64],
    plan: &Plan,
    metrics: &[Metric],
    results: &mut [f64],
) {
    let simd = summary.divergence.simd;
    let tile: Vec<_> = values.iter().map(|n| Vector::splat(simd, *n)).collect();
    let (mut sums, mut setting) = (Extras::new(simd), Setting::new(None, DEFAULT_CONFIDENCE));
    sums.sum(summary, &tile, Weights::ByClass, plan);
    for (result, metric) in results.iter_mut().zip(metrics) {
        if let Metric::Extra(extra) = *metric {
            *result = summary.extra(extra, &sums, &mut setting)[0];
        }
    }
}

/// Adds the valid rows of `counts` to `pool`, class by class.
pub fn pool(counts: &Counts, pool: &mut [Compensated], stop: &Stop) -> Result<()> {
    let mut pace = Pace::new(stop);
    for row in 0..counts.rows() {
        let span = counts.span(row)?;
        pace.advance(span.len + 1)?;
        if counts.fault(row, span).is_none() {
            for (nth, value) in counts.row_values(span).enumerate() {
                let sum = counts.class(span, nth).and_then(|class| pool.get_mut(class));
                sum.ok_or_else(|| Error::Shape(format!("row {row} has a class out of range")))?
                    .add(value);
            }
        }
    }
    Ok(())
}
