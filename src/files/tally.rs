//! Counts the labels of files: several files at a time, and a large one on several threads.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::fast::RandomState;

use super::blocks::Block;
use super::counter::{Coded, Counter};
use super::fault::{Fault, Result};
use super::table::{self, Opened, Request, Table};
use super::text::shown;
use crate::error::{self, Error};
use crate::parallel::{self, Stop};

/// Distinct labels in a file or, with groups, distinct pairs of a group and a label.
pub const MAX_DISTINCT: usize = 5_000_000;
const MAX_DISTINCT_BYTES: usize = 512 << 20;
/// A file is given a thread for about this many of its bytes, at most.
const BYTES_PER_THREAD: u64 = 1 << 20;

/// Told how many more bytes have been read. Returns false to stop.
pub type Progress<'a> = &'a (dyn Fn(u64) -> bool + Sync);

pub struct Counted {
    pub target: String,
    pub declared: Option<Vec<Vec<u8>>>,
    pub notes: Vec<String>,
    /// The target, then the group keys.
    pub columns: Vec<Coded>,
    pub counts: Vec<i64>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn too_many_labels(target: &str, grouped: bool) -> Fault {
    Fault::new(format!(
        "column {} has more distinct labels{} than the limit of {} million (or {} MiB): it may be \
         an ID, so choose another column with --target",
        shown(target),
        if grouped { " in all its groups" } else { "" },
        MAX_DISTINCT / 1_000_000,
        MAX_DISTINCT_BYTES >> 20
    ))
}

/// The outcome for each file, in order. A file's share of the threads is its share of the bytes.
pub fn count_files(
    files: &[(PathBuf, u64)],
    request: &Request,
    threads: usize,
    progress: Progress,
    stop: &Stop,
) -> error::Result<Vec<Result<Opened<Counted>>>> {
    let total: f64 = files.iter().map(|&(_, size)| size as f64).sum();
    let share = |size: u64| {
        let share = (threads as f64 * size as f64 / total.max(1.0)).round() as u64;
        share.min(size / BYTES_PER_THREAD).max(1) as usize
    };
    // The largest go first, so that no thread is left alone with one at the end.
    let mut order: Vec<_> = (0..files.len()).collect();
    order.sort_by_key(|&at| std::cmp::Reverse(files[at].1));
    let count = |outcomes: &mut Vec<_>, at: usize| {
        let (path, size) = &files[at];
        match count_file(path, request, share(*size), progress, stop) {
            Err(Fault::Stopped) => return Err(Error::Stopped),
            outcome => outcomes.push((at, outcome)),
        }
        Ok(())
    };
    let workers = threads.min(files.len());
    let outcomes = parallel::run(order.into_iter(), workers, stop, Vec::new, count)?;
    let mut outcomes: Vec<_> = outcomes.into_iter().flatten().collect();
    outcomes.sort_by_key(|&(at, _)| at);
    Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
}

fn count_file(
    path: &Path,
    request: &Request,
    threads: usize,
    progress: Progress,
    stop: &Stop,
) -> Result<Opened<Counted>> {
    let mut table = match table::open(path, request, stop)? {
        Opened::Here(table) => table,
        Opened::Foreign(foreign) => return Ok(Opened::Foreign(foreign)),
    };
    let wanted = table.columns.select(request.target.as_ref(), &request.by)?;
    let counter = count_rows(&mut table, &wanted, threads, progress, stop)?;
    let (columns, counts) = counter.finish(wanted.len());
    Ok(Opened::Here(Counted {
        target: table.columns.title(wanted[0]),
        declared: table.levels(wanted[0]).map(<[_]>::to_vec),
        notes: table.notes,
        columns,
        counts,
    }))
}

/// Each thread takes the next block in turn, and parses it while the others read.
fn count_rows(
    table: &mut Table,
    wanted: &[usize],
    threads: usize,
    progress: Progress,
    stop: &Stop,
) -> Result<Counter> {
    let (format, blocks) = (&table.format, Mutex::new(&mut table.blocks));
    let hasher = RandomState::default();
    let total = Mutex::new(Counter::new(&hasher));
    let fits = |counter: &Counter, share: usize| {
        let (distinct, bytes) = counter.size();
        distinct <= MAX_DISTINCT / share && bytes <= MAX_DISTINCT_BYTES / share
    };
    let hand_in = |counter: &mut Counter| {
        let mut total = lock(&total);
        total.absorb(counter);
        let fault = || too_many_labels(&table.columns.title(wanted[0]), wanted.len() > 1);
        fits(&total, 1).then_some(()).ok_or_else(fault)
    };
    let work = || {
        let (mut block, mut counter) = (Block::default(), Counter::new(&hasher));
        loop {
            let read = {
                let mut blocks = lock(&blocks);
                let next = format.next_block(&mut blocks, &mut block, stop);
                if !next.inspect_err(|_| blocks.close())? {
                    break;
                }
                blocks.source.take_progress()
            };
            format.rows(&block, wanted, |_, cells| {
                counter.add(cells);
                Ok(())
            })?;
            // So that the limits hold for all threads together.
            if !fits(&counter, threads) {
                hand_in(&mut counter)?;
            }
            if !progress(read) {
                return Err(Fault::Stopped);
            }
        }
        hand_in(&mut counter)
    };
    let faults = parallel::run(0..threads, threads, stop, Vec::new, |faults, _| {
        faults.extend(work().inspect_err(|_| lock(&blocks).close()).err());
        Ok(())
    })?;
    match faults.into_iter().flatten().min_by_key(Fault::place) {
        Some(first) => Err(first),
        None => Ok(total.into_inner().unwrap_or_else(PoisonError::into_inner)),
    }
}
