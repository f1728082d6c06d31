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

/// A batch takes no more files once it has this many pairs of a group and a label, or bytes of them.
pub(super) const BATCH_PAIRS: usize = 1 << 20;
pub(super) const BATCH_BYTES: usize = 32 << 20;
/// Counts may be on their way to a cache, and a run that is killed should lose few of them.
const BATCH_TIME: Duration = Duration::from_secs(1);

/// The number by which a run knows a job.
pub type JobId = usize;
pub type Jobs = VecDeque<(JobId, Job)>;
pub type Reads = Vec<(JobId, FileCounts)>;

/// Takes the first jobs out, and does them.
pub fn read_some(jobs: &mut Jobs, scanner: &Scanner) -> Result<Reads> {
    let workers = scanner.threads.min(jobs.len()).max(1);
    let idle = AtomicUsize::new(scanner.threads.saturating_sub(workers));
    let (pairs, bytes, start) = (AtomicUsize::new(0), AtomicUsize::new(0), Instant::now());
    let reads = Mutex::new(Vec::new());
    let count = jobs.len();
    let next = || {
        let has_room = pairs.load(Relaxed) < BATCH_PAIRS && bytes.load(Relaxed) < BATCH_BYTES;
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
            pairs.fetch_add(counts.record.pairs.len(), Relaxed);
            bytes.fetch_add(counts.record.text_bytes(), Relaxed);
            lock(&reads).push((id, counts));
            Ok(())
        },
    )?;
    Ok(std::mem::take(&mut *lock(&reads)))
}
