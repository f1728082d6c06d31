//! The entry points: score a batch into columns, or one short vector.

pub mod compensated;
pub mod counts;
pub mod metric;
pub mod reference;

mod chi_square;
mod formula;
mod kernel;
mod output;
#[cfg(test)]
mod tests;

use std::ops::Range;

use fearless_simd::prelude::*;

use self::compensated::Compensated;
use self::counts::Counts;
use self::kernel::across::Block;
use self::kernel::along::LongRow;
use self::kernel::sums::Summary;
use self::kernel::window::Window;
use self::kernel::{Job, LANES, Places, Plan, SHORT_ROW, single};
use self::metric::{Metric, Needs};
pub use self::output::Column;
use self::reference::Reference;
use crate::error::{Error, Result};
use crate::isa::{Isa, vectorized, with_simd};
use crate::parallel::{self, Pace, Stop};

/// Enough tasks to even out the threads, but large ones, so that they share few output pages.
const TASKS_PER_THREAD: usize = 8;

#[derive(Debug, Clone, Copy)]
pub struct Options<'a> {
    pub isa: Isa,
    pub threads: usize,
    /// The precision that float counts came in.
    pub epsilon: f64,
    pub reference: Option<&'a Reference>,
    /// Give an invalid row NaN measures, in place of an error.
    pub skip_invalid: bool,
}

type Columns<'a> = Vec<(Metric, Column<'a>)>;

/// Fills `columns` in one pass over `counts`.
pub fn score(counts: &Counts, mut columns: Columns, options: Options, stop: &Stop) -> Result<()> {
    let rows = counts.rows();
    if columns.iter().any(|(_, column)| column.len() != rows) {
        return Err(Error::shape("each output needs one value for each row"));
    }
    let needs = columns.iter().fold(Needs::NOTHING, |needs, (metric, _)| needs.and(metric.needs()));
    let plan = Plan {
        needs,
        epsilon: counts.values().is_float().then_some(options.epsilon),
        reference: options.reference.filter(|_| needs.has(Needs::SHIFT)),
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
        Task { columns: columns.collect(), rows, skip_invalid: options.skip_invalid }
    });
    let work = |(): &mut (), task| run_task(task, options.isa, job, row_threads, stop);
    parallel::run(tasks, workers, stop, || (), work).map(drop)
}

/// Kept out of line, so that there is one copy of the kernel for each instruction set.
#[inline(never)]
fn run_task(task: Task, isa: Isa, job: Job, row_threads: usize, stop: &Stop) -> Result<()> {
    with_simd!(isa, simd => vectorized!(simd, task.run(simd, job, row_threads, stop)))
}

/// The longest vector for [`score_one`].
pub const ONE_MAX: usize = 64;

/// One measure of one vector, with the bits that [`score`] gives but none of its set-up. `None`
/// for an invalid vector. `epsilon` is for floats.
pub fn score_one(values: &[f64], epsilon: Option<f64>, metric: Metric, isa: Isa) -> Option<f64> {
    let plan = Plan { needs: metric.needs(), epsilon, reference: None };
    with_simd!(isa, simd => vectorized!(simd, {
        let summary = single::summarize(simd, values, plan);
        let value = summary.measure(metric, None)[0];
        summary.balance.valid.test(0).then_some(value)
    }))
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

/// Consecutive rows, and their part of the output.
struct Task<'a> {
    rows: Range<usize>,
    columns: Columns<'a>,
    skip_invalid: bool,
}

impl Task<'_> {
    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S, job: Job, row_threads: usize, stop: &Stop) -> Result<()> {
        let (mut window, mut pace) = (Window::default(), Pace::new(stop));
        let mut block = Block::new(simd, self.rows.len());
        let mut long_row = LongRow::new(simd, job, stop);
        while window.rows.end < self.rows.end {
            window.fill(job.counts, window.rows.end.max(self.rows.start)..self.rows.end)?;
            let (mut done, mut valid) = (0, true);
            while done < window.rows.len() - window.long.len() {
                let places = block.load(job, &window, done)?;
                valid &= self.write(job, &places, block.summarize(job, &places));
                done += places.len();
            }
            for long in &window.long {
                let summary = long_row.summarize(long.0, long.1, row_threads)?;
                let places = Places::Listed(std::slice::from_ref(long));
                valid &= self.write(job, &places, std::iter::once(&summary));
            }
            if !valid && !self.skip_invalid {
                return Err(job.counts.explain(window.rows));
            }
            pace.advance(window.rows.len() * SHORT_ROW)?;
        }
        Ok(())
    }

    /// Writes every measure, and says whether all the rows are valid.
    #[inline(always)]
    fn write<'s, S: Simd>(
        &mut self,
        job: Job,
        places: &Places,
        summaries: impl Iterator<Item = &'s Summary<S>> + Clone,
    ) -> bool {
        for (metric, column) in &mut self.columns {
            for (group, summary) in summaries.clone().enumerate() {
                let values = summary.measure(*metric, job.plan.reference);
                column.store(self.rows.start, places, group, values);
            }
        }
        for summary in summaries {
            if summary.balance.valid.any_false() {
                return false;
            }
        }
        true
    }
}
