//! Does jobs over threads, a batch at a time, so that memory follows the threads and not the files.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use lrid_core::error::{Error, Result};
use lrid_core::parallel::lock;
use lrid_read::fault::guarded;

use super::file_counts::FileCounts;
use super::job::{Job, Scanner};
use super::record::Record;

/// A batch is full at so many records, labels, pairs of a group and a label, or bytes of labels.
const FULL: [usize; 4] = [1 << 12, 1 << 16, 1 << 20, 32 << 20];
/// Counts may be on their way to a cache, and a run that is killed should lose few of them.
const BATCH_TIME: Duration = Duration::from_secs(1);

/// The number by which a run knows a job.
pub type JobId = usize;
pub type Jobs = VecDeque<(JobId, Job)>;
pub type Reads = Vec<(JobId, FileCounts)>;

/// How much a batch holds, as [`FULL`] measures it.
#[derive(Default)]
pub(super) struct Load([usize; 4]);

impl Load {
    pub fn add(&mut self, record: &Record) {
        let more = [1, record.labels.len(), record.pairs.len(), record.text_bytes()];
        self.0.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
    }

    pub fn has_room(&self) -> bool {
        self.0.iter().zip(FULL).all(|(sum, full)| *sum < full)
    }
}

/// Takes the first jobs out, and does them.
pub fn read_some(jobs: &mut Jobs, scanner: &Scanner) -> Result<Reads> {
    let workers = scanner.threads.min(jobs.len()).max(1);
    let idle = AtomicUsize::new(scanner.threads.saturating_sub(workers));
    let (done, start) = (Mutex::new((Vec::new(), Load::default())), Instant::now());
    let count = jobs.len();
    let next = || {
        let has_room = lock(&done).1.has_room();
        let job = (has_room && start.elapsed() < BATCH_TIME).then(|| jobs.pop_front()).flatten();
        if job.is_none() && idle.load(Relaxed) + 1 < scanner.threads {
            idle.fetch_add(1, Relaxed);
        }
        job
    };
    scanner.stores.run(
        std::iter::from_fn(next).take(count),
        workers,
        scanner.stop,
        |(id, job)| {
            let counts = match guarded("file's", || job.count(scanner, &idle)) {
                Err(fault) if fault.is_stop() => return Err(Error::Stopped),
                counted => counted.unwrap_or_else(FileCounts::from),
            };
            let (reads, load) = &mut *lock(&done);
            load.add(&counts.record);
            reads.push((id, counts));
            Ok(())
        },
    )?;
    Ok(std::mem::take(&mut lock(&done).0))
}
