//! Reads a whole table, for work that needs the features as well as the labels.

use std::sync::Arc;

use arrow_array::builder::LargeBinaryBuilder;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, Float64Array, LargeBinaryArray, StringViewArray, UInt32Array};
use arrow_schema::DataType;
use foldhash::HashMap;

use super::spellings::{DECLARED, Spelling, Spellings, spelled};
use lrid_core::parallel::Stop;
use lrid_read::columns::{Columns, Types};
use lrid_read::fault::{Cause, Fault, Limit, Result};
use lrid_read::limits::MAX_HELD_BYTES;
use lrid_read::request::Request;
use lrid_read::text::{decode, parse_number};
use lrid_read::{Batch, Sink, Table};
use lrid_tally::column::{Chunk, Column};
use lrid_tally::lists::item_field;
use lrid_tally::{Value, Values, numbered};

#[derive(Default)]
struct Gathering {
    text: Option<LargeBinaryBuilder>,
    stored: Vec<ArrayRef>,
}

struct FeatureSink<'a> {
    columns: Vec<Gathering>,
    rows: usize,
    bytes: usize,
    max_cells: usize,
    stop: &'a Stop<'a>,
}

impl Sink for FeatureSink<'_> {
    fn push(&mut self, batch: &Batch) -> Result<()> {
        let width = self.columns.len();
        self.rows += batch.rows();
        check_cells(self.rows, width, self.max_cells)?;
        for (nth, column) in self.columns.iter_mut().enumerate() {
            match batch {
                Batch::Arrow { arrays, .. } => {
                    // A dictionary serves many batches.
                    let own =
                        arrays[nth].as_any_dictionary_opt().map_or(&*arrays[nth], |it| it.keys());
                    self.bytes += own.to_data().get_slice_memory_size().unwrap_or(0);
                    column.stored.push(Arc::clone(&arrays[nth]));
                }
                Batch::Text { cells, .. } => {
                    let text =
                        column.text.get_or_insert_with(|| LargeBinaryBuilder::with_capacity(0, 0));
                    for cell in cells[nth..].iter().step_by(width) {
                        self.bytes += cell.as_ref().map_or(0, |cell| cell.len());
                        text.append_option(cell.as_deref());
                    }
                }
            }
        }
        if self.bytes > MAX_HELD_BYTES {
            return Err(Limit::TableBytes.into());
        }
        Ok(self.stop.check()?)
    }
}

pub fn check_cells(rows: usize, width: usize, max_cells: usize) -> Result<()> {
    if rows.saturating_mul(width) > max_cells {
        Err(Limit::TableCells(max_cells).into())
    } else {
        Ok(())
    }
}

/// Some columns of a file, whole. Each can be taken once, in the form that its use needs.
pub struct Held<'a> {
    columns: &'a Columns,
    request: &'a Request,
    stop: &'a Stop<'a>,
    gathered: HashMap<usize, Gathering>,
    rows: usize,
}

impl<'a> Held<'a> {
    /// A feature of lists or of bytes is of no use and may hold pictures, so it is not read.
    pub fn read(
        table: &'a Table,
        selected: &[usize],
        features: &[usize],
        max_cells: usize,
        request: &'a Request,
        stop: &'a Stop,
    ) -> Result<Self> {
        let columns = &table.columns;
        let is_of_use = |column: &&usize| {
            stored_type(columns, **column).is_none_or(|kind| {
                !kind.is_nested() && !kind.is_binary()
                    || matches!(kind, DataType::Dictionary(_, values) if !values.is_nested())
            })
        };
        let wanted = selected.iter().chain(features.iter().filter(is_of_use)).copied();
        let mut wanted: Vec<_> = wanted.filter(|it| !columns.constant.contains_key(it)).collect();
        if wanted.is_empty() {
            // Something must be read for the rows to be counted.
            wanted.push(columns.last);
        }
        let empty = wanted.iter().map(|_| Gathering::default()).collect();
        let mut sink = FeatureSink { columns: empty, rows: 0, bytes: 0, max_cells, stop };
        while table.reader.read(&wanted, &mut sink, stop)?.is_some() {}
        let gathered = wanted.into_iter().zip(sink.columns).collect();
        Ok(Self { columns, request, stop, gathered, rows: sink.rows })
    }

    fn take(&mut self, column: usize) -> Result<ArrayRef> {
        self.stop.check()?;
        let Some(Gathering { text, stored }) = self.gathered.remove(&column) else {
            let cell = self.columns.constant.get(&column).and_then(Option::as_deref);
            return Ok(Arc::new(
                std::iter::repeat_n(cell, self.rows).collect::<LargeBinaryArray>(),
            ));
        };
        if stored.is_empty() {
            return Ok(Arc::new(text.unwrap_or_default().finish()));
        }
        let parts: Vec<_> = stored.iter().map(AsRef::as_ref).collect();
        arrow_select::concat::concat(&parts).map_err(|it| Fault::damaged("Arrow", it))
    }

    /// The distinct values of a column, and the number of each row's.
    fn numbered(&self, array: &ArrayRef, column: usize) -> Result<(Values, Vec<u32>)> {
        let data = array.to_data();
        let chunk = Chunk::of_arrow(&data)
            .ok_or_else(|| Cause::nested(self.columns, column, data.data_type()))?;
        Ok(numbered(&Column::new(vec![chunk])))
    }

    /// As text, in which one of the `missing` marks is null.
    pub fn text(&mut self, column: usize, missing: &[Vec<u8>]) -> Result<ArrayRef> {
        let array = self.take(column)?;
        self.text_of(&array, column, missing)
    }

    fn text_of(&self, array: &ArrayRef, column: usize, missing: &[Vec<u8>]) -> Result<ArrayRef> {
        let (values, codes) = self.numbered(array, column)?;
        let spelled = spelled(&values, self.columns, column, true, self.request)?;
        let is_there = |it: &Spelling| {
            it.marks & DECLARED != 0 || !missing.iter().any(|mark| *mark == *it.text)
        };
        let text = |value| Spelling::of(value, false).filter(is_there).map(|it| decode(&it.text));
        let texts: StringViewArray = spelled.iter().map(text).collect();
        arrow_select::take::take(&texts, &UInt32Array::from(codes), None)
            .map_err(|it| Fault::damaged("Arrow", it))
    }

    /// In its stored type. Text becomes numbers if all its cells are, and else is as for `text`.
    pub fn feature(&mut self, column: usize, missing: &[Vec<u8>]) -> Result<ArrayRef> {
        let array = self.take(column)?;
        let cells =
            array.as_binary_opt::<i64>().filter(|_| stored_type(self.columns, column).is_none());
        let Some(cells) = cells else {
            return Ok(array);
        };
        let is_declared = self.columns.declared.contains_key(&column);
        let number = |cell: Option<&[u8]>| match cell.map(|cell| (parse_number(cell), cell)) {
            Some((Some(number), _)) => Some((!number.is_nan()).then_some(number)),
            Some((None, word)) => {
                (!is_declared && missing.iter().any(|it| it == word)).then_some(None)
            }
            None => Some(None),
        };
        match cells.iter().map(number).collect::<Option<Float64Array>>() {
            Some(numbers) => Ok(Arc::new(numbers)),
            None => self.text_of(&array, column, missing),
        }
    }

    /// For each row, the position of its label among `classes`, which are as counting spells them,
    /// or else -1. `None` if some row has several labels.
    pub fn classes(&mut self, column: usize, classes: &[Vec<u8>]) -> Result<Option<Vec<i64>>> {
        let array = self.take(column)?;
        if item_field(array.data_type()).is_some() {
            return Ok(None);
        }
        let (values, codes) = self.numbered(&array, column)?;
        let joined = self.columns.joined.filter(|joined| joined.column == column);
        let is_several = |value| match (value, joined) {
            (Value::Bytes([b'[', ..]), _) if matches!(self.columns.types, Types::Json) => true,
            (Value::Bytes(cell), Some(joined)) => {
                let mut labels = 0;
                joined.split(cell, |_| labels += 1);
                labels > 1
            }
            _ => false,
        };
        if values.iter().any(is_several) {
            return Ok(None);
        }
        let spelled = spelled(&values, self.columns, column, true, self.request)?;
        let labels = Spellings::of_labels(&spelled, self.request.ignore_case);
        let mut found = labels.find(&spelled, classes);
        // A class whose bytes are not UTF-8 has them spelled out.
        let by_text: HashMap<_, _> = classes.iter().map(Vec::as_slice).zip(0..).collect();
        for (found, label) in found.iter_mut().zip(labels.iter(&spelled)).filter(|it| *it.0 < 0) {
            *found = by_text.get(decode(&label.text).as_bytes()).copied().unwrap_or(-1);
        }
        let class = |code: u32| found.get(labels.positions[code as usize] as usize).copied();
        Ok(Some(codes.into_iter().map(|code| class(code).unwrap_or(-1)).collect()))
    }

    /// The texts of a key, and the position of each row's. A null comes after them all.
    pub fn key(&mut self, column: usize) -> Result<(Vec<String>, Vec<u32>)> {
        let array = self.take(column)?;
        let (values, codes) = self.numbered(&array, column)?;
        let spelled = spelled(&values, self.columns, column, false, self.request)?;
        let keys = Spellings::of_keys(&spelled);
        let texts = keys.iter(&spelled).map(|key| decode(&key.text)).collect();
        Ok((texts, codes.into_iter().map(|code| keys.positions[code as usize]).collect()))
    }
}

fn stored_type(columns: &Columns, column: usize) -> Option<&DataType> {
    match &columns.types {
        Types::Arrow(fields) => fields.get(column).map(|field| field.data_type()),
        _ => None,
    }
}
