//! Work on many files at once.

use std::sync::Mutex;

use lrid_core::error::{Error, Result};
use lrid_core::parallel::{self, Stop, lock};

use crate::Stores;
use crate::limits::MAX_REQUESTS_IN_FLIGHT;
use crate::turns::Turns;
use crate::waiting::within;

impl Stores {
    /// How many tasks are best run at once, of which only `threads` compute.
    pub fn workers(&self, threads: usize) -> usize {
        threads.max(if self.remote().is_some() { MAX_REQUESTS_IN_FLIGHT } else { 1 })
    }

    /// Runs `work` on each task. Tasks start in order, and none starts after a failure.
    ///
    /// A task must not hold a lock that others wait for while it reads from a store.
    pub fn run<Task>(
        &self,
        tasks: impl Iterator<Item = Task> + Send,
        threads: usize,
        stop: &Stop,
        work: impl Fn(Task) -> Result<()> + Sync,
    ) -> Result<()> {
        let workers = self.workers(threads).min(tasks.size_hint().1.unwrap_or(usize::MAX));
        if workers <= threads {
            let work = |(): &mut (), task| within(stop, || work(task));
            return parallel::run(tasks, workers, stop, || (), work).map(drop);
        }
        // A task is taken only with a turn, or else tasks would start far out of order.
        let (turns, queue) = (Turns::new(threads), Mutex::new(Some(tasks)));
        let next = || lock(&queue).as_mut()?.next();
        let work_next = || next().map(&work).transpose().inspect_err(|_| *lock(&queue) = None);
        let worker = || {
            while turns.run(work_next).map_err(|_| Error::Stopped)??.is_some() {}
            Ok(())
        };
        parallel::run(0..workers, workers, stop, || (), |(), _| within(stop, worker)).map(drop)
    }

    /// What `work` makes of each item, in their order.
    pub fn map<Item: Sync, Made: Send>(
        &self,
        items: &[Item],
        threads: usize,
        stop: &Stop,
        work: impl Fn(&Item) -> Made + Sync,
    ) -> Result<Vec<Made>> {
        let mut made: Vec<_> = items.iter().map(|_| None).collect();
        self.run(items.iter().zip(&mut made), threads, stop, |(item, slot)| {
            stop.check().map(|()| *slot = Some(work(item)))
        })?;
        stop.check()?;
        Ok(made.into_iter().flatten().collect())
    }
}
