//! Reads a whole table, for work that needs the features as well as the labels.

use std::sync::Arc;

use arrow_array::builder::BinaryViewBuilder;
use arrow_array::{Array, ArrayRef, StringViewArray, UInt32Array, new_empty_array};

use super::spellings::{DECLARED, Spelling, spelled};
use crate::parallel::Stop;
use crate::read::columns::{Columns, Types};
use crate::read::fault::{Cause, Fault, Limit, Result};
use crate::read::request::Request;
use crate::read::text::decode;
use crate::read::{Batch, Sink, Table};
use crate::tally::column::{Chunk, Column};
use crate::tally::numbered;

struct FeatureSink {
    /// The parts of each column.
    columns: Vec<Vec<ArrayRef>>,
    cells: usize,
    max_cells: usize,
}

impl Sink for FeatureSink {
    fn push(&mut self, batch: &Batch) -> Result<()> {
        let width = self.columns.len();
        self.cells += batch.rows() * width;
        if self.cells > self.max_cells {
            return Err(Limit::TableCells(self.max_cells).into());
        }
        for (nth, parts) in self.columns.iter_mut().enumerate() {
            parts.push(match batch {
                Batch::Arrow { arrays, .. } => Arc::clone(&arrays[nth]),
                Batch::Text { cells, rows, .. } => {
                    let mut part = BinaryViewBuilder::with_capacity(*rows);
                    part.extend(cells[nth..].iter().step_by(width).map(Option::as_deref));
                    Arc::new(part.finish())
                }
            });
        }
        Ok(())
    }
}

/// The columns `wanted`, of which the first is the target. That, and all of a file of text, become
/// text, in which one of the `missing` marks is null. Other columns keep their stored types.
pub fn read_features(
    table: &Table,
    wanted: &[usize],
    missing: &[Vec<u8>],
    max_cells: usize,
    request: &Request,
    stop: &Stop,
) -> Result<Vec<ArrayRef>> {
    let mut sink = FeatureSink { columns: vec![Vec::new(); wanted.len()], cells: 0, max_cells };
    while table.reader.read(wanted, &mut sink, stop)?.is_some() {}
    let whole = |(parts, &column): (Vec<ArrayRef>, &usize)| {
        stop.check()?;
        let array = match &parts.iter().map(AsRef::as_ref).collect::<Vec<_>>()[..] {
            [] => new_empty_array(&arrow_schema::DataType::BinaryView),
            parts => {
                arrow_select::concat::concat(parts).map_err(|it| Fault::damaged("Arrow", it))?
            }
        };
        if column != wanted[0] && matches!(table.columns.types, Types::Arrow(_)) {
            return Ok(array);
        }
        as_text(&array, &table.columns, column, missing, request)
    };
    sink.columns.into_iter().zip(wanted).map(whole).collect()
}

fn as_text(
    array: &ArrayRef,
    columns: &Columns,
    column: usize,
    missing: &[Vec<u8>],
    request: &Request,
) -> Result<ArrayRef> {
    let data = array.to_data();
    let chunk =
        Chunk::of_arrow(&data).ok_or_else(|| Cause::nested(columns, column, data.data_type()))?;
    let (values, codes) = numbered(&Column::new(vec![chunk]));
    let spelled = spelled(&values, columns, column, true, request)?;
    let is_there =
        |it: &Spelling| it.marks & DECLARED != 0 || !missing.iter().any(|mark| *mark == *it.text);
    let text = |value| Spelling::of(value, false).filter(is_there).map(|it| decode(&it.text));
    let texts: StringViewArray = spelled.iter().map(text).collect();
    arrow_select::take::take(&texts, &UInt32Array::from(codes), None)
        .map_err(|it| Fault::damaged("Arrow", it))
}
