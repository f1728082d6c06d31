//! Arrow IPC, as a file (Feather) or a stream. Only the buffers of the wanted columns are read.

use std::collections::HashMap;
use std::io::Read;
use std::sync::{Arc, Mutex};

use arrow_array::ArrayRef;
use arrow_buffer::Buffer;
use arrow_ipc::convert::try_fb_to_schema;
use arrow_ipc::reader::{read_dictionary, read_footer_length, read_record_batch};
use arrow_ipc::{MetadataVersion, root_as_footer, root_as_message};
use arrow_schema::{DataType, SchemaRef};
use bytes::Bytes;

use super::arrow_schema::columns_of;
use super::routes::Routes;
use crate::fault::{Cause, Fault, Limit, Note, Result, guarded};
use crate::formats::Context;
use crate::limits::MAX_BATCH_BYTES;
use crate::source::Source;
use crate::{Batch, Reader, Sink, Table};
use lrid_core::parallel::{Stop, lock};
use lrid_store::stored::Stored;

const NAME: &str = "Arrow";
const FILE_MARK: &[u8] = b"ARROW1\0\0";
const MESSAGE_MARK: &[u8] = b"\xff\xff\xff\xff";

struct Ipc {
    stored: Stored,
    schema: SchemaRef,
    routes: Routes,
    /// Where each dictionary and batch starts, in the order that they apply.
    starts: Vec<u64>,
    place: Mutex<Place>,
}

#[derive(Default)]
struct Place {
    next: usize,
    dictionaries: HashMap<i64, ArrayRef>,
}

/// The description of a message, and where its body lies.
struct Framed {
    description: Bytes,
    body: u64,
    end: u64,
}

pub fn is(head: &[u8]) -> bool {
    head.starts_with(FILE_MARK) || head.starts_with(MESSAGE_MARK)
}

fn damaged(reason: impl std::fmt::Display) -> Fault {
    Fault::damaged(NAME, reason)
}

fn unreadable(error: std::io::Error) -> Fault {
    lrid_store::problem::blame(NAME, error).into()
}

pub fn open(source: Source, context: &Context) -> Result<Table> {
    let is_file = source.head().starts_with(FILE_MARK);
    let (stored, mut notes) = (source.stored(context.stop)?, Vec::new());
    guarded(NAME, || {
        let (schema, starts) =
            if is_file { listed(&stored)? } else { walked(&stored, &mut notes, context.stop)? };
        let (columns, routes) = columns_of(&schema, context.request);
        let reader = Box::new(Ipc { stored, schema, routes, starts, place: Mutex::default() });
        Ok(Table { columns, notes, reader })
    })
}

fn schema_of(schema: Option<arrow_ipc::Schema>) -> Result<SchemaRef> {
    let schema = schema.filter(|schema| schema.endianness().equals_to_target_endianness());
    let schema = schema.ok_or_else(|| damaged("it has no schema for this byte order"))?;
    try_fb_to_schema(schema).map(Arc::new).map_err(damaged)
}

/// A file lists its messages in a footer.
fn listed(stored: &Stored) -> Result<(SchemaRef, Vec<u64>)> {
    let (end, mut tail) = (stored.size().saturating_sub(10), [0; 10]);
    stored.reader(end).read_exact(&mut tail).map_err(unreadable)?;
    let length = read_footer_length(tail).map_err(damaged)?;
    let bytes = stored.bytes(end.wrapping_sub(length as u64), length).map_err(unreadable)?;
    let footer = root_as_footer(&bytes).map_err(damaged)?;
    let blocks = [footer.dictionaries(), footer.recordBatches()].into_iter().flatten().flatten();
    Ok((schema_of(footer.schema())?, blocks.map(|block| block.offset() as u64).collect()))
}

/// A stream is walked from message to message. The format lets it end without a marker.
fn walked(stored: &Stored, notes: &mut Vec<Note>, stop: &Stop) -> Result<(SchemaRef, Vec<u64>)> {
    let first = framed(stored, 0)?.ok_or(Cause::Empty)?;
    let schema =
        schema_of(root_as_message(&first.description).map_err(damaged)?.header_as_schema())?;
    let (mut starts, mut start) = (Vec::new(), first.end);
    while start < stored.size() {
        stop.check()?;
        match framed(stored, start)? {
            Some(message) => starts.push(std::mem::replace(&mut start, message.end)),
            None if stored.size() - start <= 8 => return Ok((schema, starts)),
            None => return Err(damaged("more follows its end marker")),
        }
    }
    notes.push(Note::NoEndMarker);
    Ok((schema, starts))
}

/// `None` at the end marker.
fn framed(stored: &Stored, start: u64) -> Result<Option<Framed>> {
    let word = |at: u64| stored.bytes(at, 4).map_err(unreadable);
    // Old files have the length alone.
    let start = if word(start)? == MESSAGE_MARK { start + 4 } else { start };
    let length = word(start)?.iter().rfold(0, |sum, byte| sum << 8 | usize::from(*byte));
    if length == 0 {
        return Ok(None);
    }
    let description = stored.bytes(start + 4, length).map_err(unreadable)?;
    let body = start + 4 + length as u64;
    let body_length = root_as_message(&description).map_err(damaged)?.bodyLength() as u64;
    let end = body.checked_add(body_length).filter(|end| *end <= stored.size());
    Ok(Some(Framed {
        description,
        body,
        end: end.ok_or_else(|| damaged("a batch lies past its end"))?,
    }))
}

/// How many of a batch's buffers a column takes. Each view has a number of its own in `more`.
fn buffers_of(
    kind: &DataType,
    version: MetadataVersion,
    more: &mut impl Iterator<Item = i64>,
) -> usize {
    let layout = arrow_data::layout(kind);
    let is_old_union = matches!(kind, DataType::Union(..)) && version < MetadataVersion::V5;
    let own = layout.buffers.len() + usize::from(layout.can_contain_null_mask || is_old_union);
    let own =
        own.saturating_add(if layout.variadic { more.next().unwrap_or(0) as usize } else { 0 });
    let inner = match kind {
        DataType::List(field)
        | DataType::LargeList(field)
        | DataType::ListView(field)
        | DataType::LargeListView(field)
        | DataType::FixedSizeList(field, _)
        | DataType::Map(field, _) => vec![field],
        DataType::Struct(fields) => fields.iter().collect(),
        DataType::Union(fields, _) => fields.iter().map(|(_, field)| field).collect(),
        DataType::RunEndEncoded(ends, values) => vec![ends, values],
        _ => Vec::new(),
    };
    let inner = inner.into_iter().map(|field| buffers_of(field.data_type(), version, more));
    inner.fold(own, usize::saturating_add)
}

impl Ipc {
    /// A message's body, with the buffers that `is_wanted` takes. The others are left as zeros,
    /// for which the system gives no memory.
    fn body(
        &self,
        message: &Framed,
        batch: Option<arrow_ipc::RecordBatch>,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Result<Buffer> {
        let length = (message.end - message.body) as usize;
        let words = bytemuck::try_zeroed_vec::<i128>(length.div_ceil(16));
        let mut words = words.map_err(|()| Cause::OutOfMemory)?;
        let (bytes, mut unpacked) = (bytemuck::cast_slice_mut::<_, u8>(&mut words), 0_u64);
        let buffers = batch.and_then(|batch| batch.buffers()).into_iter().flatten().enumerate();
        for (_, buffer) in buffers.filter(|(nth, _)| is_wanted(*nth)) {
            let part = bytes[..length].get_mut(buffer.offset() as usize..);
            let part = part.and_then(|rest| rest.get_mut(..buffer.length() as usize));
            let part = part.ok_or_else(|| damaged("a buffer lies outside its batch"))?;
            self.stored.reader(message.body + buffer.offset() as u64).read_exact(part)?;
            // A packed buffer starts with its size.
            let size = batch.and_then(|batch| batch.compression()).and(part.first_chunk());
            let size = size.map_or(0, |size| i64::from_le_bytes(*size).max(0));
            unpacked = unpacked.saturating_add(size as u64);
        }
        if unpacked > MAX_BATCH_BYTES as u64 {
            return Err(Limit::BatchBytes.into());
        }
        Ok(Buffer::from_vec(words).slice_with_length(0, length))
    }

    /// The next batch, and the dictionaries as they then stand.
    fn advance(&self, place: &mut Place) -> Result<Option<(Framed, HashMap<i64, ArrayRef>)>> {
        while let Some(&start) = self.starts.get(place.next) {
            place.next += 1;
            let framed = framed(&self.stored, start)?.ok_or_else(|| damaged("a batch is empty"))?;
            let message = root_as_message(&framed.description).map_err(damaged)?;
            let Some(dictionary) = message.header_as_dictionary_batch() else {
                return Ok(Some((framed, place.dictionaries.clone())));
            };
            let (body, known) =
                (self.body(&framed, dictionary.data(), |_| true)?, &mut place.dictionaries);
            read_dictionary(&body, dictionary, &self.schema, known, &message.version())
                .map_err(damaged)?;
        }
        Ok(None)
    }

    fn decode(
        &self,
        (framed, dictionaries): &(Framed, HashMap<i64, ArrayRef>),
        wanted: &[usize],
    ) -> Result<(Vec<ArrayRef>, usize)> {
        let message = root_as_message(&framed.description).map_err(damaged)?;
        let batch = message.header_as_record_batch();
        let batch =
            batch.ok_or_else(|| damaged("a message is neither a batch nor a dictionary"))?;
        let (roots, version) = (self.routes.roots(wanted), message.version());
        let (mut more, mut end) = (batch.variadicBufferCounts().into_iter().flatten(), 0_usize);
        let ends = self.schema.fields().iter().map(|field| {
            end = end.saturating_add(buffers_of(field.data_type(), version, &mut more));
            end
        });
        let ends: Vec<_> = ends.collect();
        let is_wanted = |nth| roots.binary_search(&ends.partition_point(|end| *end <= nth)).is_ok();
        let (body, schema) = (self.body(framed, Some(batch), is_wanted)?, Arc::clone(&self.schema));
        read_record_batch(&body, batch, schema, dictionaries, Some(&roots), &version)
            .and_then(|batch| Ok((self.routes.arrays(&batch, wanted)?, batch.num_rows())))
            .map_err(damaged)
    }

    /// Returns the rows and the bytes of the batch.
    fn push(
        &self,
        place: &Mutex<Place>,
        wanted: &[usize],
        sink: &mut dyn Sink,
    ) -> Result<Option<(usize, u64)>> {
        let Some(next) = guarded(NAME, || self.advance(&mut lock(place)))? else {
            return Ok(None);
        };
        let (arrays, rows) = guarded(NAME, || self.decode(&next, wanted))?;
        sink.push(&Batch::Arrow { arrays: &arrays, rows })?;
        Ok(Some((rows, next.0.end - next.0.body)))
    }
}

impl Reader for Ipc {
    fn preview(&mut self, wanted: &[usize], rows: usize, sink: &mut dyn Sink) -> bool {
        let (place, mut pushed) = (Mutex::default(), 0);
        while pushed <= rows {
            let Ok(Some((more, _))) = self.push(&place, wanted, sink) else {
                return true;
            };
            pushed += more;
        }
        false
    }

    fn read(&self, wanted: &[usize], sink: &mut dyn Sink, stop: &Stop) -> Result<Option<u64>> {
        stop.check()?;
        let pushed = lrid_store::waiting::within(stop, || self.push(&self.place, wanted, sink))?;
        Ok(pushed.map(|(_, bytes)| bytes))
    }
}
