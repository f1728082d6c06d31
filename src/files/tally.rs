//! Counts the labels of files: several files at a time, and a large one on several threads.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::blocks::Block;
use super::fault::{Fault, Result};
use super::table::{self, Opened, Request, Table};
use super::text::{Cell, shown};
use crate::error::{self, Error};
use crate::parallel::{self, Stop};

/// Distinct labels in a file or, with groups, distinct pairs of a group and a label.
pub const MAX_DISTINCT: usize = 5_000_000;
const MAX_DISTINCT_BYTES: usize = 512 << 20;
/// A thread hands in its counts at these sizes, so the limits hold for all threads together.
const LOCAL_DISTINCT: usize = 1 << 16;
const LOCAL_BYTES: usize = 8 << 20;
/// A file is given a thread for about this many of its bytes, at most.
const BYTES_PER_THREAD: u64 = 1 << 20;
/// Stands for the length of a cell that has no value.
const NO_VALUE: u32 = u32::MAX;

/// Told how many more bytes have been read. Returns false to stop.
pub type Progress<'a> = &'a (dyn Fn(u64) -> bool + Sync);

/// The distinct values of a column, and which of them each count belongs to.
#[derive(Default)]
pub struct Coded {
    pub values: Vec<Option<Vec<u8>>>,
    pub codes: Vec<u32>,
}

pub struct Counted {
    pub target: String,
    pub declared: Option<Vec<Vec<u8>>>,
    pub notes: Vec<String>,
    /// The target, then the group keys.
    pub columns: Vec<Coded>,
    pub counts: Vec<i64>,
}

/// Rows by their wanted cells, which are laid end to end, each after its length.
#[derive(Default)]
struct Tally {
    counts: HashMap<Box<[u8]>, i64>,
    bytes: usize,
}

impl Tally {
    #[inline]
    fn add(&mut self, cells: &[Cell], key: &mut Vec<u8>) {
        key.clear();
        for cell in cells {
            let length = cell.as_ref().map_or(NO_VALUE, |cell| cell.len() as u32);
            key.extend_from_slice(&length.to_le_bytes());
            key.extend_from_slice(cell.as_deref().unwrap_or_default());
        }
        if let Some(count) = self.counts.get_mut(&key[..]) {
            *count += 1;
        } else {
            self.bytes += key.len();
            self.counts.insert(key[..].into(), 1);
        }
    }

    /// Empties `other`, and returns whether the sum is within the limits.
    fn absorb(&mut self, other: &mut Self) -> bool {
        for (key, count) in other.counts.drain() {
            let length = key.len();
            *self.counts.entry(key).or_insert_with(|| {
                self.bytes += length;
                0
            }) += count;
        }
        other.bytes = 0;
        self.counts.len() <= MAX_DISTINCT && self.bytes <= MAX_DISTINCT_BYTES
    }

    fn coded(&self, width: usize) -> Vec<Coded> {
        let mut columns: Vec<_> = (0..width).map(|_| Coded::default()).collect();
        let mut known = vec![HashMap::<Option<&[u8]>, u32>::default(); width];
        for key in self.counts.keys() {
            let mut rest = &key[..];
            for (column, known) in columns.iter_mut().zip(&mut known) {
                let Some((length, after)) = rest.split_first_chunk() else {
                    break;
                };
                let length = Some(u32::from_le_bytes(*length)).filter(|&n| n != NO_VALUE);
                let (value, after) = after.split_at(length.unwrap_or(0) as usize);
                let value = length.map(|_| value);
                column.codes.push(*known.entry(value).or_insert_with(|| {
                    column.values.push(value.map(<[u8]>::to_vec));
                    column.values.len() as u32 - 1
                }));
                rest = after;
            }
        }
        columns
    }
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
    let tally = count_rows(&mut table, &wanted, threads, progress, stop)?;
    Ok(Opened::Here(Counted {
        target: table.columns.title(wanted[0]),
        declared: table.levels(wanted[0]).map(<[_]>::to_vec),
        notes: table.notes,
        columns: tally.coded(wanted.len()),
        counts: tally.counts.into_values().collect(),
    }))
}

/// Each thread takes the next block in turn, and parses it while the others read.
fn count_rows(
    table: &mut Table,
    wanted: &[usize],
    threads: usize,
    progress: Progress,
    stop: &Stop,
) -> Result<Tally> {
    let (format, blocks) = (&table.format, Mutex::new(&mut table.blocks));
    let total = Mutex::new(Tally::default());
    let hand_in = |tally: &mut Tally| {
        let fits = lock(&total).absorb(tally);
        let fault = || too_many_labels(&table.columns.title(wanted[0]), wanted.len() > 1);
        fits.then_some(()).ok_or_else(fault)
    };
    let work = || {
        let (mut block, mut tally, mut key) = (Block::default(), Tally::default(), Vec::new());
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
                tally.add(cells, &mut key);
                Ok(())
            })?;
            if tally.counts.len() > LOCAL_DISTINCT || tally.bytes > LOCAL_BYTES {
                hand_in(&mut tally)?;
            }
            if !progress(read) {
                return Err(Fault::Stopped);
            }
        }
        hand_in(&mut tally)
    };
    let faults = parallel::run(0..threads, threads, stop, Vec::new, |faults, _| {
        faults.extend(work().inspect_err(|_| lock(&blocks).close()).err());
        Ok(())
    })?;
    match faults.into_iter().flatten().min_by_key(Fault::place) {
        Some(first) => Err(first),
        None => Ok(std::mem::take(&mut lock(&total))),
    }
}
