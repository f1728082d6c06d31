//! Annotations of pictures, as one column with a row for each object or pixel.
//!
//! They are not told by their content: the layout of their folders has shown what they are.

mod bundle;
mod coco;
pub mod documents;
mod json_stream;
pub(crate) mod lines;
mod masks;
pub mod siblings;
mod tables;
mod voc;
mod yolo;

use std::sync::{Arc, Mutex, OnceLock};

use arrow_array::{ArrayRef, Int64Array};
use arrow_schema::{DataType, Field};

use crate::columns::{Columns, Declared, Types};
use crate::fault::{Cause, Note, Result};
use crate::request::Request;
use crate::{Batch, Reader, Sink, Table};
use lrid_core::parallel::{Stop, lock};
use lrid_store::Stores;

/// Codes are pushed once there are so many.
const BATCH_CODES: usize = 1 << 14;

/// What is known of a file of annotations, or of some small ones in a folder.
pub struct Annotated {
    pub layout: String,
    /// The files to read, where the path is that of their folder.
    pub members: Vec<String>,
    /// The codes that another file declares, in order.
    pub codes: Option<Vec<i64>>,
    /// What the members count for in the progress of the run.
    pub size: u64,
}

/// What a format is given.
pub struct Opening<'a> {
    pub stores: &'a Stores,
    pub path: &'a str,
    /// Whether it is known to be no pipe.
    pub is_file: bool,
    pub annotated: &'a Arc<Annotated>,
    pub request: &'a Request,
    pub stop: &'a Stop<'a>,
}

type Open = fn(&Opening) -> Result<Table>;

const LAYOUTS: &[(&str, Open)] = &[
    ("coco", coco::open),
    ("yolo", yolo::open),
    ("voc", voc::open),
    ("masks", masks::open),
    ("first class masks", |opening| masks::open_for_class(opening, true)),
    ("class masks", |opening| masks::open_for_class(opening, false)),
];

/// Whether the files of a format are small, and so are read many to a job.
pub fn is_bundled(format: &str) -> bool {
    format != "coco" && !format.ends_with("masks")
}

/// Whether the files of a format have other columns than their usual labels.
pub fn takes_target(format: &str) -> bool {
    format.contains(':')
}

pub fn open(opening: &Opening) -> Result<Table> {
    let layout = &opening.annotated.layout;
    if let Some((extension, path)) = layout.split_once(':') {
        let is_table = tables::EXTENSIONS.contains(&extension);
        return Ok(if is_table {
            tables::open(path, opening)
        } else {
            documents::open(extension, path, opening)
        });
    }
    if let Some(signature) = lines::named(layout) {
        return Ok(lines::open(signature, opening));
    }
    match LAYOUTS.iter().find(|(name, _)| name == layout) {
        Some((_, open)) => open(opening),
        None => Err(Cause::System(format!("there is no layout {layout}")).into()),
    }
}

/// What is known once all is read.
#[derive(Default)]
struct Summary {
    pictures: u64,
    /// Whether no picture gave more than one row.
    has_one_row_each: bool,
    bytes: u64,
    notes: Vec<Note>,
    declared: Option<Declared>,
}

type Work = Box<dyn FnOnce(&mut dyn Sink, &Stop) -> Result<Summary> + Send>;

/// Reads all in one go.
struct Whole {
    work: Mutex<Option<Work>>,
    summary: OnceLock<Summary>,
}

impl Reader for Whole {
    fn preview(&mut self, _: &[usize], _: usize, _: &mut dyn Sink) -> bool {
        false
    }

    fn read(&self, _: &[usize], sink: &mut dyn Sink, stop: &Stop) -> Result<Option<u64>> {
        let Some(work) = lock(&self.work).take() else {
            return Ok(None);
        };
        let summary = work(sink, stop)?;
        Ok(Some(self.summary.get_or_init(|| summary).bytes))
    }

    fn late_notes(&self) -> Vec<Note> {
        self.summary.get().map(|summary| summary.notes.clone()).unwrap_or_default()
    }

    fn late_declared(&self) -> Option<Declared> {
        self.summary.get()?.declared.clone()
    }

    fn items(&self) -> Option<u64> {
        Some(self.summary.get()?.pictures)
    }

    fn has_rows_in_clusters(&self) -> bool {
        self.summary.get().is_some_and(|summary| !summary.has_one_row_each)
    }
}

fn table(
    target: &str,
    types: Types,
    work: impl FnOnce(&mut dyn Sink, &Stop) -> Result<Summary> + Send + 'static,
) -> Table {
    let names = vec![target.to_owned()];
    let columns = Columns { types, output: Some(0), has_own_null: true, ..Columns::new(names) };
    let reader = Whole { work: Mutex::new(Some(Box::new(work))), summary: OnceLock::new() };
    Table { columns, notes: Vec::new(), reader: Box::new(reader) }
}

fn typed(kind: DataType) -> Types {
    Types::Arrow(vec![Arc::new(Field::new("", kind, false))])
}

fn push_array(array: ArrayRef, sink: &mut dyn Sink) -> Result<()> {
    sink.push(&Batch::Arrow { rows: array.len(), arrays: &[array] })
}

/// Gathers integers into batches for a sink.
struct Codes<'a> {
    waiting: Vec<i64>,
    sink: &'a mut dyn Sink,
}

impl<'a> Codes<'a> {
    fn new(sink: &'a mut dyn Sink) -> Self {
        Self { waiting: Vec::new(), sink }
    }

    #[inline]
    fn push(&mut self, code: i64) -> Result<()> {
        self.waiting.push(code);
        if self.waiting.len() < BATCH_CODES { Ok(()) } else { self.flush() }
    }

    fn start_item(&mut self, name: &[u8]) -> Result<()> {
        if self.sink.wants_items() && !self.waiting.is_empty() {
            self.flush()?;
        }
        self.sink.start_item(name)
    }

    fn flush(&mut self) -> Result<()> {
        let room = Vec::with_capacity(self.waiting.len());
        let codes = std::mem::replace(&mut self.waiting, room);
        push_array(Arc::new(Int64Array::from(codes)), self.sink)
    }
}

/// A whole number, however it is written: `3`, `3.0` or `3e0`.
#[inline]
fn whole_number(text: &[u8]) -> Option<i64> {
    match *text {
        [ones @ b'0'..=b'9'] => Some((ones - b'0').into()),
        [tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => Some(((tens - b'0') * 10 + ones - b'0').into()),
        _ => {
            let text = str::from_utf8(text).ok()?;
            let is_exact = |float: &f64| float.fract() == 0.0 && float.abs() < 1e15;
            text.parse().ok().or_else(|| text.parse().ok().filter(is_exact).map(|it| it as i64))
        }
    }
}
