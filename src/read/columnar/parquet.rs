//! Parquet. Only the pages of the wanted columns are read, and their checksums are verified.

use std::sync::{Arc, Mutex};

use arrow_schema::{DataType, Fields, Schema};
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels, parquet_to_arrow_schema};
use parquet::basic::Encoding;
use parquet::file::metadata::{
    ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader,
    ParquetStatisticsPolicy,
};

use super::arrow_schema::columns_of;
use super::parquet_chunks::Chunks;
use super::parquet_pages::{CheckedFile, RowGroup};
use super::routes::Routes;
use crate::fault::{Fault, Result, guarded};
use crate::formats::Context;
use crate::request::Purpose;
use crate::source::Source;
use crate::{Batch, Reader, Sink, Table};
use lrid_core::parallel::{Stop, lock};
use lrid_store::problem::blame;
use lrid_store::stored::Stored;
use lrid_store::waiting::within;

const NAME: &str = "Parquet";
/// Labels are counted while they are in the cache. Other columns are handed on, at a cost a batch.
const LABEL_ROWS: usize = 1 << 13;
const OTHER_ROWS: usize = 1 << 17;
/// Most footers are shorter, and so come from a remote store in one request.
const FOOTER_BYTES: u64 = 32 << 10;
const BATCH_VALUES: usize = 1 << 21;
const BATCH_BYTES: usize = 32 << 20;

struct Parquet {
    file: Arc<CheckedFile>,
    chunks: Chunks,
    metadata: ParquetMetaData,
    schema: Schema,
    routes: Routes,
    purpose: Purpose,
    /// The next row group, and those that are begun and that no thread is reading.
    queue: Mutex<(usize, Vec<Batches>)>,
}

/// What is left of a row group.
struct Batches {
    reader: ParquetRecordBatchReader,
    rows_left: i64,
}

pub fn is(head: &[u8]) -> bool {
    head.starts_with(b"PAR1\x15")
}

fn damaged(reason: impl std::fmt::Display) -> Fault {
    Fault::damaged(NAME, reason)
}

pub fn open(source: Source, context: &Context) -> Result<Table> {
    let stored = source.stored(context.stop)?;
    guarded(NAME, || {
        let metadata = footer(&stored)?;
        let about = metadata.file_metadata();
        let rows = metadata.row_groups().iter().map(|group| i128::from(group.num_rows()));
        if rows.sum::<i128>() != i128::from(about.num_rows()) && about.num_rows() != 0 {
            return Err(damaged("its row groups do not add up"));
        }
        let schema = parquet_to_arrow_schema(about.schema_descr(), about.key_value_metadata());
        let schema = schema.map_err(damaged)?;
        let (columns, routes) = columns_of(&schema, context.request);
        let (file, purpose) = (Arc::new(CheckedFile::new(stored)), context.request.purpose);
        let reader = Parquet {
            file,
            chunks: Chunks::default(),
            metadata,
            schema,
            routes,
            purpose,
            queue: Mutex::default(),
        };
        Ok(Table { columns, notes: Vec::new(), reader: Box::new(reader) })
    })
}

fn footer(stored: &Stored) -> Result<ParquetMetaData> {
    let stored = stored
        .read_ranges(std::iter::once(stored.size().saturating_sub(FOOTER_BYTES)..stored.size()))?;
    let bytes = |start, length| stored.bytes(start, length).map_err(|error| blame(NAME, error));
    let end = stored.size().saturating_sub(8);
    let tail = bytes(end, 8)?;
    let Some((length, b"PAR1")) = tail.split_first_chunk() else {
        return Err(damaged("it does not end as Parquet does"));
    };
    let length = u32::from_le_bytes(*length);
    let bytes = bytes(end.wrapping_sub(length.into()), length as usize)?;
    let options = ParquetMetaDataOptions::new()
        .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
    ParquetMetaDataReader::decode_metadata_with_options(&bytes, Some(&options)).map_err(damaged)
}

/// Whether every page holds codes, as far as the writer tells.
fn is_coded(chunk: &ColumnChunkMetaData) -> bool {
    let is_code = |it| matches!(it, Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY);
    match chunk.page_encoding_stats_mask() {
        Some(of_pages) => of_pages.encodings().all(is_code),
        None => chunk.encodings().any(is_code),
    }
}

/// The type in which labels are cheapest to count: codes as they are, and other text in place.
fn countable(kind: &DataType, is_coded: bool) -> DataType {
    let coded = |values| DataType::Dictionary(Box::new(DataType::Int32), Box::new(values));
    match kind {
        DataType::Dictionary(_, values) => countable(values, is_coded),
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View if is_coded => {
            coded(DataType::Utf8)
        }
        DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView if is_coded => {
            coded(DataType::Binary)
        }
        DataType::Binary | DataType::LargeBinary => DataType::BinaryView,
        other => other.clone(),
    }
}

impl Parquet {
    fn begin(
        &self,
        group: usize,
        wanted: &[usize],
        most_rows: usize,
        is_preview: bool,
    ) -> Result<Batches> {
        let (layout, chunks) =
            (self.metadata.file_metadata().schema_descr(), self.metadata.row_group(group));
        let mut first_leaves = vec![0; self.schema.fields().len()];
        for leaf in (0..layout.num_columns()).rev() {
            first_leaves[layout.get_column_root_idx(leaf)] = leaf;
        }
        let branches = wanted.iter().flat_map(|&column| self.routes.branches(column));
        let leaves =
            branches.flat_map(|it| it.leaves.clone().map(|nth| first_leaves[it.root] + nth));
        let mut leaves: Vec<_> = leaves.collect();
        leaves.sort_unstable();
        leaves.dedup();
        let mut fields = self.schema.fields().to_vec();
        for &leaf in leaves.iter().filter(|_| self.purpose == Purpose::Labels) {
            let field = &mut fields[layout.get_column_root_idx(leaf)];
            let kind = countable(field.data_type(), is_coded(chunks.column(leaf)));
            if kind != *field.data_type() {
                *field = Arc::new(field.as_ref().clone().with_data_type(kind));
            }
        }
        // Wide rows make short batches.
        let rows = chunks.num_rows().max(1) as usize;
        let each = |size: fn(&ColumnChunkMetaData) -> i64| {
            let sizes = leaves.iter().map(|&leaf| size(chunks.column(leaf)).max(0) as usize);
            (sizes.fold(0, usize::saturating_add) / rows).max(1)
        };
        let batch_rows = (BATCH_VALUES / each(ColumnChunkMetaData::num_values))
            .min(BATCH_BYTES / each(ColumnChunkMetaData::uncompressed_size))
            .clamp(1, most_rows.min(rows));
        let mask = ProjectionMask::leaves(layout, leaves.iter().copied());
        let levels = parquet_to_arrow_field_levels(layout, mask, Some(&Fields::from(fields)));
        let mut file = Arc::clone(&self.file);
        if file.stored.is_remote() {
            let fetched =
                self.chunks.fetch(&file.stored, &self.metadata, (group, &leaves), is_preview)?;
            file = Arc::new(file.with(fetched));
        }
        let pages = RowGroup { file: &file, metadata: &self.metadata, group };
        let reader = levels.and_then(|levels| {
            ParquetRecordBatchReader::try_new_with_row_groups(&levels, &pages, batch_rows, None)
        });
        Ok(Batches { reader: reader.map_err(damaged)?, rows_left: chunks.num_rows() })
    }

    /// Returns the number of rows. There are none at the end of the row group.
    fn push(&self, batches: &mut Batches, wanted: &[usize], sink: &mut dyn Sink) -> Result<usize> {
        let next = guarded(NAME, || {
            let batch = batches.reader.next().transpose().and_then(|batch| {
                batch.map(|it| Ok((self.routes.arrays(&it, wanted)?, it.num_rows()))).transpose()
            });
            batch.map_err(|error| self.file.fault().unwrap_or_else(|| damaged(error)))
        })?;
        let (arrays, rows) = next.unwrap_or_default();
        batches.rows_left -= rows as i64;
        if batches.rows_left < 0 || (rows == 0 && batches.rows_left > 0) {
            return Err(damaged("a row group does not have the rows that it should"));
        }
        if rows > 0 {
            sink.push(&Batch::Arrow { arrays: &arrays, rows })?;
        }
        Ok(rows)
    }
}

impl Reader for Parquet {
    fn preview(&mut self, wanted: &[usize], rows: usize, sink: &mut dyn Sink) -> bool {
        let mut left = rows;
        for group in 0..self.metadata.num_row_groups() {
            let batches = guarded(NAME, || self.begin(group, wanted, left, true));
            match batches.and_then(|mut batches| self.push(&mut batches, wanted, sink)) {
                Ok(pushed) if pushed < left => left -= pushed,
                _ => break,
            }
        }
        self.metadata.file_metadata().num_rows() <= rows as i64
    }

    fn read(&self, wanted: &[usize], sink: &mut dyn Sink, stop: &Stop) -> Result<Option<u64>> {
        stop.check()?;
        let begun = {
            let (next, begun) = &mut *lock(&self.queue);
            begun.pop().ok_or_else(|| std::mem::replace(next, *next + 1))
        };
        let most_rows = if self.purpose == Purpose::Labels { LABEL_ROWS } else { OTHER_ROWS };
        let mut batches = match begun {
            Ok(batches) => batches,
            Err(group) if group >= self.metadata.num_row_groups() => return Ok(None),
            Err(group) => {
                within(stop, || guarded(NAME, || self.begin(group, wanted, most_rows, false)))?
            }
        };
        let rows = within(stop, || self.push(&mut batches, wanted, sink))?;
        if rows > 0 {
            lock(&self.queue).1.push(batches);
        }
        let share = rows as f64 / self.metadata.file_metadata().num_rows().max(1) as f64;
        Ok(Some((share.min(1.0) * self.file.size() as f64) as u64))
    }
}
