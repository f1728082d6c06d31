//! Counts the labels of one file, on more threads as they come free.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::thread;

use arrow_array::Array;
use arrow_data::ArrayData;

use super::items::{self, Items};
use super::repeats::{self, Pairs};
use super::spellings::spelled;
use super::weights::Weights;
use lrid_core::parallel::{Stop, lock};
use lrid_read::columns::{Columns, Types};
use lrid_read::fault::{Cause, Fault, Note, Result};
use lrid_read::limits::{MAX_DISTINCT, MAX_DISTINCT_BYTES};
use lrid_read::request::Request;
use lrid_read::text::shown;
use lrid_read::{Batch, Cell, Sink, Table};
use lrid_tally::column::{Chunk, Column, Storage};
use lrid_tally::lists::{ListChunk, Lists};
use lrid_tally::{Legend, Samples, Tally, Value, Values};

/// A file is worth another thread each time that it has taken this many more reads.
const READS_PER_THREAD: usize = 4;
/// The limits are checked between so many rows of a long batch.
const PUSHED_ROWS: usize = 1 << 14;
/// Counting the pairs takes a pass over them, so it waits for at least this many rows.
const ROWS_BETWEEN_CHECKS: usize = 1 << 19;
/// The repeats within so many pictures are worked out together.
const RECENT_ITEMS: usize = 1 << 12;

/// Told how many more bytes have been read. Returns false to stop.
pub type Progress<'a> = &'a (dyn Fn(u64) -> bool + Sync);

/// One file's part of a run.
pub struct Counting<'a> {
    pub table: &'a Table,
    /// The target, then the keys.
    pub selected: &'a [usize],
    pub request: &'a Request,
    /// The key that is the item. Rows are then numbered, so one thread must read them all.
    pub item_key: Option<usize>,
    /// Whether the rows are objects or pixels, and so no items themselves.
    pub is_annotated: bool,
    /// Whether the rows of each group are wanted besides its labels.
    pub counts_rows: bool,
    /// How many threads have nothing to do. `None` keeps the file to this one.
    pub idle: Option<&'a AtomicUsize>,
    pub threads: usize,
    pub progress: Progress<'a>,
    pub stop: &'a Stop<'a>,
}

/// A file that is counted.
pub struct Tallied {
    pub tally: Tally,
    /// Not the number of labels, where rows have several.
    pub rows: u64,
    /// How many labels came in lists.
    pub listed: u64,
    /// Those of each group, if they were wanted and may not be its labels.
    pub group_rows: Option<Vec<i64>>,
    /// Empty unless the request counts the holders of each class.
    pub repeats: Pairs,
    pub note: Option<Note>,
}

/// What the threads of a file share.
#[derive(Default)]
struct Shared {
    /// The columns that are read.
    wanted: Vec<usize>,
    total: Mutex<Option<Tally>>,
    has_failed: AtomicBool,
    rows: AtomicU64,
    /// The rows, whatever their weights.
    items: AtomicU64,
    /// How many labels came in lists.
    listed: AtomicU64,
    /// A tally of the keys alone, kept where a row may have several labels or none.
    key_rows: Mutex<Option<Tally>>,
    weights: Weights,
    repeats: Mutex<Option<Tally>>,
    /// Whether the reader has named pictures. Else a file of annotations is one picture.
    has_items: AtomicBool,
}

struct LabelSink<'a> {
    counting: &'a Counting<'a>,
    shared: &'a Shared,
    tally: Tally,
    /// The rows that may be added before the pairs need be counted again.
    unchecked_rows: usize,
    /// The name of the picture whose objects are coming, and whether any has come.
    item: Option<(Vec<u8>, bool)>,
    /// The samples whose repeats are not yet counted, with their item as one more key.
    recent: Tally,
}

impl Counting<'_> {
    pub fn run(&self) -> Result<Tallied> {
        let (columns, target) = (&self.table.columns, self.selected[0]);
        let mut used = self.selected.iter().chain(&columns.label_columns);
        used.try_for_each(|&column| check_type(columns, column, column == target))?;
        let read = self
            .selected
            .iter()
            .chain(&columns.weights)
            .filter(|column| !columns.constant.contains_key(column));
        let mut wanted: Vec<_> = columns.label_columns.iter().chain(read).copied().collect();
        if wanted.is_empty() {
            // Something must be read for the rows to be counted.
            wanted.push(columns.last);
        }
        let shared = Shared { wanted, ..Shared::default() };
        let work = |between: &mut dyn FnMut()| {
            self.work(&shared, between).inspect_err(|_| shared.has_failed.store(true, Relaxed))
        };
        let first_fault = thread::scope(|scope| {
            let (mut helpers, mut reads) = (Vec::new(), 0);
            let own = work(&mut || {
                reads += 1;
                let take = |idle: &&AtomicUsize| {
                    idle.fetch_update(Relaxed, Relaxed, |n| n.checked_sub(1)).is_ok()
                };
                if let Some(idle) = self.idle.filter(|_| reads % READS_PER_THREAD == 0).filter(take)
                {
                    let help = move || (work(&mut || ()), idle.fetch_add(1, Relaxed)).0;
                    // Where the system refuses a thread, the others do its share.
                    helpers.extend(thread::Builder::new().spawn_scoped(scope, help));
                }
            });
            let others = helpers
                .into_iter()
                .map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            others.chain([own]).filter_map(Result::err).min_by_key(Fault::place)
        });
        first_fault.map_or(Ok(()), Err)?;
        let mut tally = lock(&shared.total).take().unwrap_or_else(|| self.empty());
        let (rows, listed) = (shared.rows.load(Relaxed), shared.listed.load(Relaxed));
        let note =
            items::note(tally.labels(), columns, target, rows, listed).or(shared.weights.note());
        let group_rows = match lock(&shared.key_rows).take() {
            Some(key_rows) => Some(rows_of_groups(&mut tally, &key_rows)?),
            None => (tally.group_rows().len() == 1 && self.counts_rows).then(|| vec![rows as i64]),
        };
        let mut repeats = match lock(&shared.repeats).take() {
            Some(repeats) => repeats::numbered_as_in(&mut tally, &repeats)?,
            None => Vec::new(),
        };
        if self.request.counts_holders && self.is_annotated && !shared.has_items.load(Relaxed) {
            repeats = tally.entry_list();
            repeats::without_firsts(&mut repeats, |label| label, |_| 1);
        }
        Ok(Tallied { tally, rows, listed, group_rows, repeats, note })
    }

    fn empty(&self) -> Tally {
        Tally::new(self.selected.len() - 1)
    }

    fn work(&self, shared: &Shared, between: &mut dyn FnMut()) -> Result<()> {
        let unchecked_rows = MAX_DISTINCT / self.threads;
        let (tally, recent) = (self.empty(), Tally::new(self.selected.len()));
        let mut sink =
            LabelSink { counting: self, shared, tally, unchecked_rows, item: None, recent };
        while !shared.has_failed.load(Relaxed)
            && let Some(bytes) = self.table.reader.read(&shared.wanted, &mut sink, self.stop)?
        {
            if !(self.progress)(bytes) {
                return Err(Cause::Stopped.into());
            }
            between();
        }
        sink.end_item()?;
        sink.count_repeats(None)?;
        sink.hand_in()
    }
}

/// The totals of `key_rows`, in the order of the groups of `tally`.
fn rows_of_groups(tally: &mut Tally, key_rows: &Tally) -> Result<Vec<i64>> {
    let groups = repeats::groups_in(tally, key_rows)?;
    let mut rows = vec![0; tally.group_rows().len()];
    for (group, total) in groups.into_iter().zip(key_rows.totals()) {
        rows[group as usize] = total;
    }
    Ok(rows)
}

fn check_type(columns: &Columns, column: usize, takes_lists: bool) -> Result<()> {
    let Types::Arrow(fields) = &columns.types else {
        return Ok(());
    };
    let Some(kind) = fields.get(column).map(|field| field.data_type()) else {
        return Ok(());
    };
    let data = ArrayData::new_empty(kind);
    if Chunk::of_arrow(&data).is_some() || (takes_lists && ListChunk::of_arrow(&data).is_some()) {
        return Ok(());
    }
    Err(Cause::nested(columns, column, kind).into())
}

impl<'a> LabelSink<'a> {
    /// The labels of a batch, where they must first be taken out of their cells.
    fn items<'b>(&self, batch: &'b Batch, constant: &'b [Cell]) -> Result<Option<Items<'b>>>
    where
        'a: 'b,
    {
        let (columns, target) = (&self.counting.table.columns, self.counting.selected[0]);
        let wanted = &self.shared.wanted;
        if !columns.label_columns.is_empty() {
            return Items::of_indicators(columns, target, batch, wanted.len()).map(Some);
        }
        let joined = columns.joined.filter(|joined| joined.column == target);
        let of_cells = |cells: &'b [Cell], stride: usize, is_json| {
            let cells = (0..batch.rows()).map(|row| cells.get(row * stride)?.as_deref());
            Items::of_cells(cells, is_json, joined)
        };
        Ok(match (batch, &columns.types) {
            _ if wanted[0] != target => of_cells(constant, 0, false),
            (Batch::Text { cells, .. }, types) => {
                of_cells(cells, wanted.len(), matches!(types, Types::Json))
            }
            (Batch::Arrow { arrays, .. }, Types::Arrow(fields)) => {
                joined.and_then(|joined| Items::of_arrow_text(&arrays[0], &fields[target], joined))
            }
            (Batch::Arrow { .. }, _) => None,
        })
    }

    /// Moves this thread's counts to those of the file, where the limits hold for all together.
    fn hand_in(&mut self) -> Result<()> {
        let Counting { table, selected, .. } = self.counting;
        let own = std::mem::replace(&mut self.tally, self.counting.empty());
        let mut total = lock(&self.shared.total);
        let total = match total.as_mut() {
            Some(total) => total.merge(&own).map(|()| total)?,
            None => total.insert(own),
        };
        let most_pairs = total.group_rows().len().saturating_mul(total.labels().len());
        if total.text_bytes() > MAX_DISTINCT_BYTES
            || (most_pairs > MAX_DISTINCT && total.pairs() > MAX_DISTINCT)
        {
            let (target, is_grouped) = (table.columns.shown(selected[0]), selected.len() > 1);
            return Err(Cause::TooManyLabels { target, is_grouped }.into());
        }
        Ok(())
    }

    /// A picture with no objects has a group too.
    fn end_item(&mut self) -> Result<()> {
        let Counting { table, selected, item_key, .. } = *self.counting;
        if let (Some((name, false)), Some(item_key)) = (self.item.take(), item_key) {
            let constant = |column| table.columns.constant.get(column)?.as_deref();
            let values =
                selected[1..].iter().map(|it| constant(it).map_or(Value::Null, Value::Bytes));
            let mut keys: Vec<_> = values.collect();
            keys[item_key] = Value::Bytes(&name);
            let labels = &Values::default();
            self.tally.add(&Legend { labels, shared: &keys, keys: &[], group_rows: &[0] }, &[])?;
        }
        Ok(())
    }

    /// `weights` are those of the rows of the batch, where its rows are the recent items.
    fn count_repeats(&mut self, weights: Option<&[i64]>) -> Result<()> {
        let Counting { table, selected, request, .. } = *self.counting;
        if self.recent.group_rows().is_empty() {
            return Ok(());
        }
        let recent = std::mem::replace(&mut self.recent, Tally::new(selected.len()));
        let labels = spelled(recent.labels(), &table.columns, selected[0], true, request)?;
        let weight = |item: Value| match (item, weights) {
            (Value::Integer(row), Some(weights)) => weights[row as usize],
            _ => 1,
        };
        let mut all = lock(&self.shared.repeats);
        let all = all.get_or_insert_with(|| self.counting.empty());
        Ok(repeats::add(all, &recent, (&labels, request.ignore_case), weight)?)
    }

    fn is_over_share(&mut self, rows: usize) -> bool {
        let threads = self.counting.threads;
        self.unchecked_rows = self.unchecked_rows.saturating_sub(rows);
        if self.unchecked_rows > 0 {
            return self.tally.text_bytes() > MAX_DISTINCT_BYTES / threads;
        }
        let room = (MAX_DISTINCT / threads).checked_sub(self.tally.pairs());
        self.unchecked_rows = room.unwrap_or(MAX_DISTINCT / threads).max(ROWS_BETWEEN_CHECKS);
        room.is_none()
    }

    /// An object, or a list within a list, is no label. Only the few new labels are looked at.
    fn check_json(&self, known: usize, batch: &Batch, lists: Option<&Lists>) -> Result<()> {
        let (Types::Json, Batch::Text { line, .. }) = (&self.counting.table.columns.types, batch)
        else {
            return Ok(());
        };
        if !self.counting.table.columns.label_columns.is_empty() {
            return Ok(());
        }
        let labels = self.tally.labels();
        for (code, &item) in labels.first_rows().iter().enumerate().skip(known) {
            if let Value::Bytes(nested @ [b'[' | b'{', ..]) = labels.get(code as u32) {
                let row = lists.and_then(|lists| lists.locate(item)).map_or(item, |(row, _)| row);
                return Err(Fault {
                    line: Some(line(row)),
                    ..Cause::NotOneLabel(shown(nested)).into()
                });
            }
        }
        Ok(())
    }
}

impl Sink for LabelSink<'_> {
    fn wants_items(&self) -> bool {
        self.counting.item_key.is_some() || self.counting.request.counts_holders
    }

    fn start_item(&mut self, name: &[u8]) -> Result<()> {
        if self.wants_items() {
            self.end_item()?;
            if self.recent.group_rows().len() >= RECENT_ITEMS {
                self.count_repeats(None)?;
            }
            self.item = Some((name.to_vec(), false));
            self.shared.has_items.store(true, Relaxed);
        }
        Ok(())
    }

    fn push(&mut self, batch: &Batch) -> Result<()> {
        let Counting { table, selected, stop, .. } = self.counting;
        let (wanted, len) = (&self.shared.wanted, batch.rows());
        let data: Vec<_> = match batch {
            Batch::Arrow { arrays, .. } => arrays.iter().map(Array::to_data).collect(),
            Batch::Text { .. } => Vec::new(),
        };
        let constant = |column| table.columns.constant.get(column)?.as_deref().map(Into::into);
        let constants: Vec<[Cell; 1]> = selected.iter().map(|column| [constant(column)]).collect();
        let of_cells = |cells, stride| Chunk {
            len,
            storage: Storage::Cells { cells, stride },
            validity: None,
        };
        let picture = self.item.as_mut().map(|(name, has_objects)| {
            *has_objects |= len > 0;
            [Some(name.clone().into())]
        });
        let item_slot = self.counting.item_key.map(|key| key + 1);
        let first = self.shared.items.fetch_add(len as u64, Relaxed);
        let numbered = if item_slot.is_some() && !self.counting.is_annotated { len } else { 0 };
        let number = |row| Some((first + row as u64).to_string().into_bytes().into());
        let numbers: Vec<Cell> = (0..numbered).map(number).collect();
        let chunk = |slot: usize| {
            let chunk = match (wanted.iter().position(|read| *read == selected[slot]), batch) {
                _ if item_slot == Some(slot) && numbered > 0 => Some(of_cells(&numbers[..], 1)),
                _ if item_slot == Some(slot) => picture
                    .as_ref()
                    .map(|name| of_cells(&name[..], 0))
                    .or(Some(of_cells(&constants[slot][..], 0))),
                (None, _) => Some(of_cells(&constants[slot][..], 0)),
                (Some(nth), Batch::Text { cells, .. }) => {
                    Some(of_cells(&cells[nth..], wanted.len()))
                }
                (Some(nth), Batch::Arrow { .. }) => {
                    Chunk::of_arrow(&data[nth]).filter(|it| it.len == len)
                }
            };
            chunk.ok_or_else(|| Fault::damaged("Arrow", "a column is not as declared"))
        };
        let keys = (1..selected.len()).map(|slot| Ok(Column::new(vec![chunk(slot)?])));
        let mut keys = keys.collect::<Result<Vec<_>>>()?;
        let rows = Chunk { len, storage: Storage::Runs(NonZeroUsize::MIN), validity: None };
        if self.counting.request.counts_holders {
            keys.push(Column::new(vec![picture.as_ref().map_or(rows, |it| of_cells(&it[..], 0))]));
        }
        let (keys_and_item, keys) = (&keys[..], &keys[..selected.len() - 1]);
        let items = self.items(batch, &constants[0])?;
        let stored = data.first().filter(|_| wanted[0] == selected[0]);
        let stored = stored.and_then(ListChunk::of_arrow).filter(|(lists, _)| lists.rows == len);
        let (lists, labels) = match items.as_ref().map(Items::chunks).or(stored) {
            Some((lists, labels)) => (Some(Lists::new([lists])), labels),
            None => (None, chunk(0)?),
        };
        let labels = Column::new(vec![labels]);
        let samples = Samples { labels: &labels, keys, lists: lists.as_ref() };
        let weigh = |column| self.shared.weights.of(batch, &table.columns, column, wanted);
        let weights = table.columns.weights.map(weigh).transpose()?;
        let push = |tally: &mut Tally, samples: &Samples, rows| match &weights {
            Some(weights) => tally.push(samples, rows, |row| weights[row], stop),
            None => tally.push_rows(samples, rows, stop),
        };
        let samples_in_batch = weights.as_ref().map_or(len as i64, |all| all.iter().sum());
        self.shared.rows.fetch_add(samples_in_batch as u64, Relaxed);
        if lists.is_some() {
            self.shared.listed.fetch_add(labels.len() as u64, Relaxed);
        }
        // In JSON and in joined cells, one batch may have lists and the next none.
        let columns = &table.columns;
        let may_list =
            lists.is_some() || columns.joined.is_some() || matches!(columns.types, Types::Json);
        let has_groups = selected[1..].iter().any(|key| !columns.constant.contains_key(key));
        let counts_rows = self.counting.counts_rows && may_list && has_groups;
        let may_repeat = picture.is_some() || (lists.is_some() && columns.label_columns.is_empty());
        for start in (0..len).step_by(PUSHED_ROWS) {
            let (rows, known) = (start..len.min(start + PUSHED_ROWS), self.tally.labels().len());
            push(&mut self.tally, &samples, rows.clone())?;
            self.check_json(known, batch, samples.lists)?;
            if counts_rows {
                let mut key_rows = lock(&self.shared.key_rows);
                let key_rows = key_rows.get_or_insert_with(|| self.counting.empty());
                push(key_rows, &Samples::new(&keys[0], keys), rows.clone())?;
            }
            if self.counting.request.counts_holders && may_repeat {
                push(&mut self.recent, &Samples { keys: keys_and_item, ..samples }, rows.clone())?;
                if picture.is_none() {
                    self.count_repeats(weights.as_deref())?;
                }
            }
            if self.is_over_share(rows.len() * labels.len().div_ceil(len)) {
                self.hand_in()?;
            }
            if start > 0 {
                stop.check()?;
            }
        }
        Ok(())
    }
}
