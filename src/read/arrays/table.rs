//! Arrays of one length, side by side.

use std::sync::{Arc, Mutex};

use arrow_array::ArrayRef;
use arrow_schema::{DataType, Field, FieldRef};

use super::array::{Array, Content};
use super::cursor::{Cursor, Pick};
use super::element::Element;
use crate::columns::{Columns, Types};
use crate::fault::{Limit, Result};
use crate::limits::MAX_ARRAY_COLUMNS;
use crate::{Batch, Reader, Sink, Table};
use lrid_core::parallel::{Stop, lock};

const BLOCK_BYTES: usize = 1 << 22;
const BLOCK_ROWS: usize = 1 << 16;

/// A table in the making.
#[derive(Default)]
pub struct Layout {
    arrays: Vec<Array>,
    /// For each column, its array and what is taken from that.
    picks: Vec<(usize, Pick)>,
    names: Vec<String>,
    fields: Vec<FieldRef>,
}

struct ArrayReader {
    arrays: Vec<Array>,
    picks: Vec<(usize, Pick)>,
    rows: usize,
    pass: Mutex<Option<Pass>>,
}

/// One reading of the wanted columns.
struct Pass {
    /// Each with the places of its picks among the wanted columns.
    cursors: Vec<(Cursor, Vec<usize>)>,
    left: usize,
}

impl Layout {
    pub fn columns(&self) -> usize {
        self.names.len()
    }

    fn push(&mut self, name: String, pick: Pick) {
        let kind = match pick {
            Pick::At(_, element) => element.data_type().unwrap_or(DataType::Null),
            Pick::Largest(_) => DataType::Int64,
            Pick::Text => DataType::LargeUtf8,
        };
        let same = self.fields.last().filter(|last| *last.data_type() == kind).cloned();
        self.fields.push(same.unwrap_or_else(|| Arc::new(Field::new("", kind, true))));
        self.picks.push((self.arrays.len(), pick));
        self.names.push(name);
    }

    /// `count` elements in a row are `name[0]`, `name[1]` and so on.
    fn push_run(
        &mut self,
        name: &str,
        offset: usize,
        element: Element,
        count: usize,
    ) -> Result<()> {
        if count.saturating_add(self.columns()) > MAX_ARRAY_COLUMNS {
            return Err(Limit::ArrayColumns.into());
        }
        for nth in 0..count {
            let is_bare = count == 1 || name.is_empty();
            let name = if is_bare { name.to_owned() } else { format!("{name}[{nth}]") };
            self.push(name, Pick::At(offset + nth * element.size, element));
        }
        Ok(())
    }

    /// Adds a column for each value of a row.
    pub fn add(&mut self, array: &Array) -> Result<()> {
        match &array.content {
            Content::Plain(element, _) => self.push_run(&array.name, 0, *element, array.width())?,
            Content::Records(fields, ..) if array.is_vector() => {
                for field in fields {
                    self.push_run(&field.name, field.offset, field.element, field.count)?;
                }
            }
            Content::Texts(_) if array.is_vector() => self.push(array.name.clone(), Pick::Text),
            _ => return Err(array.refusal()),
        }
        self.arrays.push(array.clone());
        Ok(())
    }

    /// Adds one column, of where each row is largest.
    pub fn add_largest(&mut self, array: &Array, element: Element) {
        self.push(array.name.clone(), Pick::Largest(element));
        self.arrays.push(array.clone());
    }

    pub fn table(self, output: Option<usize>) -> Table {
        let Self { arrays, picks, names, fields } = self;
        let columns = Columns { types: Types::Arrow(fields), output, ..Columns::new(names) };
        let rows = arrays.first().map_or(0, Array::rows);
        let reader = Box::new(ArrayReader { arrays, picks, rows, pass: Mutex::default() });
        Table { columns, notes: Vec::new(), reader }
    }
}

/// How many rows of this size are read at a time.
pub fn block_rows(row_bytes: usize) -> usize {
    (BLOCK_BYTES / row_bytes.max(1)).clamp(1, BLOCK_ROWS)
}

impl ArrayReader {
    fn start(&self, wanted: &[usize], rows: usize, stop: &Stop) -> Result<Pass> {
        let mut places: Vec<_> = (0..wanted.len()).collect();
        let of = |place: &usize| self.picks[wanted[*place]];
        places.sort_by_key(|place| of(place).0);
        let cursor = |places: &[usize]| {
            let picks = places.iter().map(|place| of(place).1).collect();
            Ok((Cursor::new(&self.arrays[of(&places[0]).0], picks, rows, stop)?, places.to_vec()))
        };
        let cursors = places.chunk_by(|one, other| of(one).0 == of(other).0).map(cursor);
        Ok(Pass { cursors: cursors.collect::<Result<_>>()?, left: rows })
    }
}

impl Pass {
    /// The columns, their rows and the bytes that those took.
    fn next(&mut self) -> Result<Option<(Vec<ArrayRef>, usize, u64)>> {
        let row_bytes = self.cursors.iter().map(|(cursor, _)| cursor.row_bytes).sum();
        let rows = self.left.min(block_rows(row_bytes));
        if rows == 0 {
            return Ok(None);
        }
        // After a fault, no other thread reads on.
        let (left, mut placed) = (std::mem::take(&mut self.left), Vec::new());
        let mut cursors = std::mem::take(&mut self.cursors);
        for (cursor, places) in &mut cursors {
            placed.extend(places.iter().copied().zip(cursor.next(rows)?));
        }
        (self.left, self.cursors) = (left - rows, cursors);
        placed.sort_by_key(|(place, _)| *place);
        let arrays = placed.into_iter().map(|(_, array)| array).collect();
        Ok(Some((arrays, rows, (rows * row_bytes) as u64)))
    }
}

impl Reader for ArrayReader {
    fn preview(&mut self, wanted: &[usize], rows: usize, sink: &mut dyn Sink) -> bool {
        if let Ok(mut pass) = self.start(wanted, rows.min(self.rows), &Stop::new(&|| false)) {
            while let Ok(Some((arrays, rows, _))) = pass.next()
                && sink.push(&Batch::Arrow { arrays: &arrays, rows }).is_ok()
            {}
        }
        rows >= self.rows
    }

    fn read(&self, wanted: &[usize], sink: &mut dyn Sink, stop: &Stop) -> Result<Option<u64>> {
        stop.check()?;
        let mut guard = lock(&self.pass);
        let pass = match guard.as_mut() {
            Some(pass) => pass,
            None => guard.insert(self.start(wanted, self.rows, stop)?),
        };
        let Some((arrays, rows, bytes)) = pass.next()? else {
            pass.cursors.drain(..).try_for_each(|(cursor, _)| cursor.finish(stop))?;
            return Ok(None);
        };
        drop(guard);
        sink.push(&Batch::Arrow { arrays: &arrays, rows })?;
        Ok(Some(bytes))
    }
}
