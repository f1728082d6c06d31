//! Counts the labels of many files, several at a time.
//!
//! Each file has a tally of its own, and is merged into that of the run only once it is whole.
//! The run is handed over in batches, so that memory follows the threads and not the files.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::counted::{About, Outcome};
pub use super::labels::Progress;
use super::labels::{Counting, Tallied};
use super::record::Record;
use super::spellings::{spelled, spelled_levels};
use lrid_core::error::{self, Error};
use lrid_core::isa::Isa;
use lrid_core::parallel::{self, Stop, lock};
use lrid_read::annotations::{self, Annotated, Opening};
use lrid_read::fault::{Cause, Result, guarded};
use lrid_read::formats::{self, Context};
use lrid_read::request::{Choice, Request};
use lrid_read::source::Source;
use lrid_read::{Table, target};
use lrid_tally::{Tally, Value, Values};

/// A batch takes no more files once it has this many labels, pairs or bytes of labels.
const BATCH_LABELS: usize = 1 << 16;
const BATCH_PAIRS: usize = 1 << 20;
const BATCH_BYTES: usize = 32 << 20;
/// Records may be on their way to a cache, and a run that is killed should lose few of them.
const RECORDS_WAIT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Input {
    pub path: PathBuf,
    /// Whether it is known to be a plain file, and no pipe.
    pub is_file: bool,
    /// In place of that of the request.
    pub target: Option<Choice>,
    /// Whether a file without that column is read all the same, with every label missing.
    pub may_lack_target: bool,
    /// If it is no table.
    pub annotated: Option<Arc<Annotated>>,
    /// The keys of the Hive folders that it lies in.
    pub folders: Vec<(String, Option<Vec<u8>>)>,
}

/// Given an input and the names in that archive: for each, `None` if it is to be passed over, and
/// else its own target, if it has one.
pub type Sifter<'a> = &'a (dyn Fn(usize, Vec<&str>) -> Vec<Option<Option<Choice>>> + Sync);

struct Job {
    input: usize,
    member: Option<(usize, String)>,
}

/// What becomes of the counts of each file.
#[derive(Clone, Copy, PartialEq)]
pub enum Keeping {
    /// They are merged into the tally of the batch.
    Merged,
    /// They are its record.
    Apart,
    /// They are its record, whose first key is the file's column named split, or else null.
    BySplit,
}

pub struct Scan {
    keeping: Keeping,
    inputs: Vec<Input>,
    request: Request,
    isa: Isa,
    queue: Mutex<VecDeque<Job>>,
}

/// The work on one batch.
struct Run<'a> {
    scan: &'a Scan,
    /// Its first key is the file's position among the outcomes.
    done: Mutex<(Tally, Vec<Outcome>)>,
    pairs: AtomicUsize,
    start: Instant,
    idle: AtomicUsize,
    threads: usize,
    progress: Progress<'a>,
    stop: &'a Stop<'a>,
}

impl Scan {
    pub fn new(inputs: Vec<Input>, request: Request, keeping: Keeping, isa: Isa) -> Self {
        let queue =
            Mutex::new((0..inputs.len()).map(|input| Job { input, member: None }).collect());
        Self { keeping, inputs, request, isa, queue }
    }

    pub fn is_done(&self) -> bool {
        lock(&self.queue).is_empty()
    }

    /// The archives of which some members are still to be read.
    pub fn unfinished(&self) -> Vec<usize> {
        let queue = lock(&self.queue);
        let mut inputs: Vec<_> =
            queue.iter().take_while(|job| job.member.is_some()).map(|job| job.input).collect();
        inputs.dedup();
        inputs
    }

    pub fn ignores_case(&self) -> bool {
        self.request.ignore_case
    }

    /// Counts the next files. The first key of the tally is a position among the outcomes.
    pub fn next(
        &self,
        threads: usize,
        _: Sifter,
        progress: Progress,
        stop: &Stop,
    ) -> error::Result<(Tally, Vec<Outcome>)> {
        let workers = threads.min(lock(&self.queue).len()).max(1);
        let run = Run {
            scan: self,
            done: Mutex::new((Tally::new(1 + self.request.by.len()), Vec::new())),
            pairs: AtomicUsize::new(0),
            start: Instant::now(),
            idle: AtomicUsize::new(threads.saturating_sub(workers)),
            threads: threads.max(1),
            progress,
            stop,
        };
        parallel::run(0..workers, workers, stop, || (), |(), _| run.work())?;
        Ok(std::mem::replace(&mut *lock(&run.done), (Tally::new(0), Vec::new())))
    }
}

impl Run<'_> {
    fn work(&self) -> error::Result<()> {
        let next = || lock(&self.scan.queue).pop_front();
        let is_due = || self.scan.keeping != Keeping::Merged && self.start.elapsed() > RECORDS_WAIT;
        while self.pairs.load(Relaxed) < BATCH_PAIRS
            && !is_due()
            && let Some(Job { input, member }) = next()
        {
            let name = member.as_ref().map(Clone::clone);
            let outcome = |about| Outcome { input, member: name.clone(), about };
            match guarded("file's", || self.count(Job { input, member }, &outcome)) {
                Err(fault) if fault.is_stop() => return Err(Error::Stopped),
                Err(fault) => lock(&self.done).1.push(outcome(Err(fault))),
                Ok(()) => {}
            }
        }
        self.idle.fetch_add(1, Relaxed);
        Ok(())
    }

    fn count(&self, job: Job, outcome: &dyn Fn(Result<About>) -> Outcome) -> Result<()> {
        let (input, is_member) = (&self.scan.inputs[job.input], job.member.is_some());
        let (stores, path) = (&lrid_store::Stores::default(), &lrid_store::from_os(&input.path));
        if let Some(annotated) = &input.annotated {
            // It has one column, whatever the tables beside it are asked for.
            let request = Request { target: None, ..self.scan.request.clone() };
            let (is_file, encoding) = (input.is_file, request.encoding);
            let table = annotations::open(&Opening {
                stores,
                path,
                is_file,
                annotated,
                encoding,
                stop: self.stop,
            })?;
            return self.count_table(table, &request, false, false, outcome);
        }
        let source = Source::open(stores, path, input.is_file, self.stop)?;
        let target = input.target.clone();
        let own = target.map(|it| Request { target: Some(it), ..self.scan.request.clone() });
        let (request, may_wait) = (own.as_ref().unwrap_or(&self.scan.request), source.may_wait());
        let context = Context { stores, path, request, isa: self.scan.isa, stop: self.stop };
        let mut table = formats::open(source, &context)?;
        for (name, cell) in &input.folders {
            table.columns.add_constant(name, cell.clone());
        }
        if let (Some(Choice::Name(name)), true) = (&request.target, input.may_lack_target)
            && table.columns.find(&Choice::Name(name.clone())).is_err()
        {
            table.columns.add_constant(name, None);
        }
        // A thread that waits for another's read of a pipe would not see Ctrl-C.
        self.count_table(table, request, is_member, !may_wait, outcome)
    }

    fn count_table(
        &self,
        mut table: Table,
        request: &Request,
        is_member: bool,
        may_share: bool,
        outcome: &dyn Fn(Result<About>) -> Outcome,
    ) -> Result<()> {
        let split = (self.scan.keeping == Keeping::BySplit)
            .then(|| target::set_split_aside(&mut table, request));
        let mut selected = target::select(&mut table, request)?;
        selected.splice(1..1, split);
        // An archive's members are not its bytes.
        let progress = |bytes| (self.progress)(if is_member { 0 } else { bytes });
        let tallied = Counting {
            table: &table,
            selected: &selected,
            counts_rows: self.scan.keeping == Keeping::BySplit,
            idle: may_share.then_some(&self.idle),
            threads: self.threads,
            progress: &progress,
            stop: self.stop,
        }
        .run()?;
        self.merge(tallied, table, &selected, request, outcome)
    }

    fn merge(
        &self,
        Tallied { tally, rows, group_rows, note }: Tallied,
        Table { mut columns, mut notes, reader }: Table,
        selected: &[usize],
        request: &Request,
        outcome: &dyn Fn(Result<About>) -> Outcome,
    ) -> Result<()> {
        notes.extend(note.into_iter().chain(reader.late_notes()));
        columns.declared.extend(reader.late_declared().map(|declared| (0, declared)));
        let items = reader.items();
        drop(reader);
        if rows == 0 && items.is_none() {
            return Err(Cause::NoRows.into());
        }
        let labels = spelled(tally.labels(), &columns, selected[0], true, request)?;
        let keys = tally.keys().zip(&selected[1..]);
        let keys = keys.map(|(values, &column)| spelled(values, &columns, column, false, request));
        let keys = keys.collect::<Result<Vec<Values>>>()?;
        let (declared, target) =
            (spelled_levels(&columns, selected[0]), columns.title(selected[0]));
        let (pairs, has_nulls) = (tally.pairs(), columns.has_nulls(selected[0]));
        let mut about = About { target, notes, has_nulls, ..About::default() };
        if self.scan.keeping != Keeping::Merged {
            let mut record = Record { has_nulls, labels, declared, ..Record::default() };
            record.keys = keys.into_iter().zip(tally.group_keys()).collect();
            record.pairs = tally.entries().collect();
            record.set_items(&group_rows.unwrap_or_else(|| tally.totals()), items);
            (about.record, about.columns) = (record.to_bytes(), columns.signature());
            self.pairs.fetch_add(about.record.len() / 16, Relaxed);
            lock(&self.done).1.push(outcome(Ok(about)));
            return Ok(());
        }

        let (run, outcomes) = &mut *lock(&self.done);
        let file = Value::Integer(outcomes.len() as i64);
        run.merge_as(&tally, &[file], &labels, &keys.iter().collect::<Vec<_>>())?;
        about.declared = declared.map(|levels| levels.iter().map(|it| run.declare(it)).collect());
        outcomes.push(outcome(Ok(about)));
        let is_full = run.labels().len() > BATCH_LABELS || run.text_bytes() > BATCH_BYTES;
        self.pairs.fetch_add(if is_full { BATCH_PAIRS } else { pairs }, Relaxed);
        Ok(())
    }
}
