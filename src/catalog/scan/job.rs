//! One file to be counted, or a bundle of small ones. It holds all that is special to that file.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use lrid_core::isa::Isa;
use lrid_core::parallel::Stop;
use lrid_read::annotations::{self, Annotated, Opening};
use lrid_read::columns::Columns;
use lrid_read::fault::{Cause, Fault, Result};
use lrid_read::formats::{self, Context};
use lrid_read::request::{Choice, Marks, Request};
use lrid_read::source::Source;
use lrid_read::{Table, target};
use lrid_store::Stores;

use super::bytes::{Parser, Writer};
use super::file_counts::FileCounts;
use super::item_key;
use super::labels::{Counting, Progress, Tallied};
use super::record::Record;
use super::spellings::{spelled, spelled_levels};
use crate::dataset::Partitions;

#[derive(Default, Clone)]
pub struct Job {
    /// For a bundle, that of its folder.
    pub path: String,
    /// Whether it can be read only once, and only by this process.
    pub is_stream: bool,
    /// In place of that of the request.
    pub target: Option<Choice>,
    /// Whether a file without that column is read all the same, with every label missing.
    pub may_lack_target: bool,
    pub tallying: Option<Arc<Tallying>>,
    pub partitions: Partitions,
    /// If it is no table.
    pub annotated: Option<Arc<Annotated>>,
}

/// A data set's own settings, in place of those of the request.
#[derive(Debug)]
pub struct Tallying {
    pub weights: Option<Choice>,
    pub marks: Marks,
}

/// What all the jobs of a run share.
pub struct Scanner<'a> {
    pub stores: &'a Stores,
    pub request: &'a Request,
    /// Whether the first key of the counts is the file's column named split, or else null.
    pub by_split: bool,
    pub isa: Isa,
    pub threads: usize,
    pub progress: Progress<'a>,
    pub stop: &'a Stop<'a>,
}

impl Job {
    pub fn request<'a>(&self, shared: &'a Request) -> Cow<'a, Request> {
        let mut request = match (&self.annotated, &self.target) {
            (None, None) => Cow::Borrowed(shared),
            (Some(it), None) if annotations::takes_target(&it.layout) => Cow::Borrowed(shared),
            (_, target) => Cow::Owned(Request { target: target.clone(), ..shared.clone() }),
        };
        if let Some(own) = &self.tallying {
            request.to_mut().weights.clone_from(&own.weights);
            request.to_mut().marks.clone_from(&own.marks);
        }
        request
    }

    /// Leaves the file at its first row.
    pub fn open(&self, stores: &Stores, request: &Request, isa: Isa, stop: &Stop) -> Result<Table> {
        let (path, is_file) = (&*self.path, !self.is_stream);
        let request = &*item_key::for_reader(request, self.annotated.is_some());
        if let Some(annotated) = &self.annotated {
            return annotations::open(&Opening { stores, path, is_file, annotated, request, stop });
        }
        let source = Source::open(stores, path, is_file, stop)?;
        let mut table = formats::open(source, &Context { stores, path, request, isa, stop })?;
        for (name, cell) in &self.partitions {
            table.columns.add_constant(name, cell.clone());
        }
        if let (Some(Choice::Name(name)), true) = (&request.target, self.may_lack_target)
            && !target::has_title(&table.columns, name)
        {
            table.columns.add_constant(name, None);
        }
        Ok(table)
    }

    /// `idle` is the number of threads that have nothing to do, and so may help with this file.
    pub(super) fn count(&self, scanner: &Scanner, idle: &AtomicUsize) -> Result<FileCounts> {
        let request = &*self.request(scanner.request);
        let mut table = self.open(scanner.stores, request, scanner.isa, scanner.stop)?;
        if scanner.by_split && !self.is_stream && !table.columns.sections.is_empty() {
            let sections = std::mem::take(&mut table.columns.sections);
            drop(table);
            return self.count_sections(&sections, scanner, idle);
        }
        self.count_table(table, request, scanner, idle)
    }

    /// A table that fails still tells its columns and its target, as far as they are known.
    pub(super) fn count_table(
        &self,
        mut table: Table,
        request: &Request,
        scanner: &Scanner,
        idle: &AtomicUsize,
    ) -> Result<FileCounts> {
        let &Scanner { by_split, threads, progress, stop, .. } = scanner;
        let failed = |fault: Fault, columns: &Columns, target: Option<usize>| {
            if fault.is_stop() {
                return Err(fault);
            }
            let target = target.map(|it| columns.title(it)).unwrap_or_default();
            Ok(FileCounts {
                target,
                basis: columns.basis,
                columns: columns.signature(),
                ..fault.into()
            })
        };
        let item_key = item_key::add_column(&mut table.columns, request);
        let item_key = item_key.map(|key| key + usize::from(by_split));
        let selected = &match select(&mut table, request, by_split) {
            Ok(selected) => selected,
            Err(fault) => {
                if by_split && fault.lacks_column() {
                    // Its own target tells a data set that lacks the column from any other file.
                    drop(target::select(&mut table, &Request::default()));
                }
                return failed(fault, &table.columns, None);
            }
        };
        // A thread that waits for another's read of a pipe would not see Ctrl-C.
        let idle = (!self.is_stream && item_key.is_none()).then_some(idle);
        let counting = Counting {
            table: &table,
            selected,
            request,
            item_key,
            is_annotated: self.annotated.is_some(),
            counts_rows: by_split && item_key.is_none(),
            idle,
            threads,
            progress,
            stop,
        };
        match counting.run() {
            Ok(tallied) if tallied.rows == 0 && table.reader.items().is_none() => {
                failed(Cause::NoRows.into(), &table.columns, Some(selected[0]))
            }
            Ok(tallied) => file_counts(tallied, table, selected, request, item_key),
            Err(fault) => failed(fault, &table.columns, Some(selected[0])),
        }
    }

    /// The files of a bundle.
    pub fn members(&self) -> &[String] {
        self.annotated.as_ref().map_or(&[], |annotated| &annotated.members)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.written(&self.path, self.members())
    }

    pub(super) fn written(&self, path: &str, members: &[String]) -> Vec<u8> {
        let mut out = Writer::default();
        out.bytes(path);
        out.number(self.is_stream);
        out.list(&self.target, write_choice);
        out.number(self.may_lack_target);
        out.list(&self.tallying, |out, own| {
            out.list(&own.weights, write_choice);
            out.list(&own.marks.missing, Writer::bytes);
            out.list(&own.marks.ignored, Writer::bytes);
        });
        out.list(&self.partitions, |out, (key, value)| {
            out.bytes(key);
            out.list(value, Writer::bytes);
        });
        out.list(&self.annotated, |out, annotated| {
            out.bytes(&annotated.layout);
            out.list(members, Writer::bytes);
            out.list(&annotated.codes, |out, codes| {
                out.list(codes, |out, code| out.number(code.cast_unsigned()));
            });
        });
        out.0
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut input = Parser(bytes);
        Some(Self {
            path: input.text()?,
            is_stream: input.flag()?,
            target: input.option(parse_choice)?,
            may_lack_target: input.flag()?,
            tallying: input.option(|input| {
                let weights = input.option(parse_choice)?;
                let mut labels = || input.list(|input| input.bytes().map(<[u8]>::to_vec));
                let marks = Marks { missing: labels()?, ignored: labels()? };
                Some(Arc::new(Tallying { weights, marks }))
            })?,
            partitions: input.list(|input| {
                Some((input.text()?, input.option(Parser::bytes)?.map(<[u8]>::to_vec)))
            })?,
            annotated: input.option(|input| {
                let (layout, members) = (input.text()?, input.list(Parser::text)?);
                let codes = input.option(|input| input.list(Parser::signed))?;
                Some(annotated(layout, members, codes))
            })?,
        })
    }
}

/// Each file of a bundle counts for so many bytes in the progress of a run.
const NOMINAL_BYTES: u64 = 4096;

pub(super) fn annotated(
    layout: String,
    members: Vec<String>,
    codes: Option<Vec<i64>>,
) -> Arc<Annotated> {
    Arc::new(Annotated { size: NOMINAL_BYTES * members.len() as u64, layout, members, codes })
}

/// The target, the split if it is wanted, and the group keys.
pub fn select(table: &mut Table, request: &Request, by_split: bool) -> Result<Vec<usize>> {
    let split = by_split.then(|| target::set_split_aside(table, request));
    let mut selected = target::select(table, request)?;
    selected.splice(1..1, split);
    Ok(selected)
}

fn file_counts(
    Tallied { tally, rows, listed, group_rows, repeats, note }: Tallied,
    table: Table,
    selected: &[usize],
    request: &Request,
    item_key: Option<usize>,
) -> Result<FileCounts> {
    let Table { mut columns, mut notes, reader, .. } = table;
    notes.extend(note.into_iter().chain(reader.late_notes()));
    columns.declared.extend(reader.late_declared().map(|declared| (0, declared)));
    let (items, has_clusters) = (reader.items(), reader.has_rows_in_clusters());
    drop(reader);
    let keys = tally.keys().zip(&selected[1..]).zip(tally.group_keys());
    let keys = keys.map(|((values, &column), codes)| {
        Ok((spelled(values, &columns, column, false, request)?, codes))
    });
    let mut record = Record {
        has_nulls: columns.has_nulls(selected[0]),
        labels: spelled(tally.labels(), &columns, selected[0], true, request)?,
        declared: spelled_levels(&columns, selected[0]),
        keys: keys.collect::<Result<_>>()?,
        items: Vec::new(),
        pairs: tally.entry_list(),
        repeats,
    };
    let groups = tally.group_rows().len();
    match item_key {
        Some(_) if groups > 1 || items.is_none() => record.items = vec![Some(1); groups],
        _ => record.set_items(&group_rows.unwrap_or_else(|| tally.totals()), items),
    }
    Ok(FileCounts {
        target: columns.title(selected[0]),
        basis: columns.basis,
        notes: notes.iter().map(ToString::to_string).collect(),
        columns: columns.signature(),
        items: items.unwrap_or(rows),
        is_clustered: has_clusters || listed > 0,
        item_key,
        record,
        failure: None,
    })
}

fn write_choice(out: &mut Writer, choice: &Choice) {
    out.number(matches!(choice, Choice::Name(_)));
    match choice {
        Choice::Name(name) => out.bytes(name),
        Choice::Position(position) => out.number(position.cast_unsigned()),
    }
}

fn parse_choice(input: &mut Parser) -> Option<Choice> {
    if input.flag()? {
        input.text().map(Choice::Name)
    } else {
        input.signed().map(Choice::Position)
    }
}
