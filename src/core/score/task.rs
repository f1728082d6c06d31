//! One thread's share of a batch: sends each block of rows the way that suits it.

use std::any::Any;
use std::cell::Cell;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::counts::Span;
use super::kernel::across::Block;
use super::kernel::along::Along;
use super::kernel::in_place::InPlace;
use super::kernel::window::Window;
use super::kernel::{Job, Places, SHORT_ROW};
use super::metric::Needs;
use super::output::Output;
use super::significance;
use crate::error::Result;
use crate::isa::{Isa, vectorized, with_simd};
use crate::parallel::{Pace, Stop};

/// For a batch of up to this many values, making the buffers would be much of the work.
const SMALL_BATCH: usize = 1 << 12;

thread_local! {
    /// The [`Buffers`] of this thread's last small batch.
    static KEPT: Cell<Option<Box<dyn Any>>> = const { Cell::new(None) };
}

/// Consecutive rows, and their part of the output.
pub struct Task<'a> {
    pub rows: Range<usize>,
    pub output: Output<'a>,
    pub skip_invalid: bool,
}

struct Buffers<S: Simd> {
    /// The sums, and whether the counts are floats. A summary keeps fields that these never set.
    purpose: (Needs, bool),
    window: Window,
    block: Block<S>,
    in_place: InPlace<S>,
    refused: Vec<(usize, Span)>,
}

impl Task<'_> {
    /// Kept out of line, so that there is one copy of the kernel for each instruction set.
    #[inline(never)]
    pub fn run(mut self, isa: Isa, job: Job, row_threads: usize, stop: &Stop) -> Result<()> {
        with_simd!(isa, simd => self.run_on(simd, job, row_threads, stop))?;
        let Some(reference) = job.plan.reference else { return Ok(()) };
        let (columns, pace) = (&mut self.output.columns, &mut Pace::new(stop));
        significance::finish(job.counts, self.rows, reference, columns, pace)
    }

    fn run_on<S: Simd>(&mut self, simd: S, job: Job, threads: usize, stop: &Stop) -> Result<()> {
        let purpose = (job.plan.needs, job.plan.epsilon.is_some());
        let kept = KEPT.try_with(Cell::take).ok().flatten();
        let kept = kept.and_then(|kept| kept.downcast::<Buffers<S>>().ok());
        let mut buffers = kept.filter(|kept| kept.purpose == purpose).unwrap_or_else(|| {
            let (window, refused) = Default::default();
            let (block, in_place) = (Block::new(simd), InPlace::new(simd));
            Box::new(Buffers { purpose, window, block, in_place, refused })
        });
        let mut along = Along::new(simd, job, threads, stop);
        vectorized!(simd, self.sum(simd, job, &mut buffers, &mut along, stop))?;
        if job.counts.cells() <= SMALL_BATCH {
            // A thread that is ending has nowhere to keep them.
            let _ = KEPT.try_with(|kept| kept.set(Some(buffers)));
        }
        Ok(())
    }

    #[inline(always)]
    fn sum<S: Simd>(
        &mut self,
        simd: S,
        job: Job,
        Buffers { window, block, in_place, refused, .. }: &mut Buffers<S>,
        along: &mut Along<S>,
        stop: &Stop,
    ) -> Result<()> {
        let mut pace = Pace::new(stop);
        window.rows = 0..0;
        while window.rows.end < self.rows.end {
            window.advance(job.counts, &self.rows)?;
            block.look_ahead(job, window.end);
            let mut valid = true;
            // Sums a block off the front of some rows, and says how many the table has admitted.
            let mut sum = |output: &mut Output, rest: &mut Places, refused: bool| {
                let summed = if along.suits(rest) {
                    along.summarize(rest, refused)?
                } else {
                    block.summarize(job, rest, refused)
                };
                output.write(simd, &summed.places, summed.summaries, summed.extras);
                valid &= summed.all_valid;
                Ok((summed.admitted, summed.places.len()))
            };
            for mut rest in [window.short_rows(), Places::Listed(&window.long)] {
                refused.clear();
                while rest.len() > 0 {
                    if in_place.suits(job, &rest) {
                        let (places, summaries) = in_place.summarize(job, &mut rest, refused);
                        self.output.write(simd, &places, summaries, &[]);
                    } else {
                        let (admitted, rows) = sum(&mut self.output, &mut rest, false)?;
                        in_place.learn(admitted, rows);
                    }
                }
                let mut rest = Places::Listed(refused);
                while rest.len() > 0 {
                    sum(&mut self.output, &mut rest, true)?;
                }
            }
            if !valid && !self.skip_invalid {
                return Err(job.counts.explain(window.rows.clone()));
            }
            pace.advance(window.rows.len() * SHORT_ROW)?;
        }
        Ok(())
    }
}
