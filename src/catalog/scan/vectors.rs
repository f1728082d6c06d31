//! Reads a file whose rows are count vectors, a few blocks at a time.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::StringViewBuilder;
use arrow_schema::DataType;

use lrid_core::parallel::Stop;
use lrid_read::columns::{Columns, Types};
use lrid_read::fault::{Cause, Fault, Result};
use lrid_read::nested::json_text::{entries, not_json, unquoted};
use lrid_read::sniff::profile::{Profile, names_id, profiles};
use lrid_read::text::{decode, may_mark_thousands, number_of, shown};
use lrid_read::{Batch, Cell, Sink, Table};

/// Enough for the scoring threads, and few enough to keep the memory small.
const BATCH_VALUES: usize = 1 << 20;
const KIND_ROWS: usize = 1000;

/// What most of a column's first cells hold.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Numbers,
    /// Numbers whose name says that they tell which row it is.
    Ids,
    Lists,
    Text,
    Nothing,
}

/// Which columns are what.
pub struct Roles {
    /// Carried to the output.
    pub keys: Vec<usize>,
    /// A column for each class, or one column of lists.
    pub counts: Vec<usize>,
    pub is_list: bool,
    /// Whether a cell that is not a count becomes NaN, in place of an error.
    pub skip_invalid: bool,
}

pub enum Counts {
    /// From text: the counts end to end, and where each row ends.
    Parsed { values: Vec<f64>, ends: Vec<i64> },
    /// The columns as they are stored.
    Stored(Vec<ArrayRef>),
}

pub struct Vectors {
    pub counts: Counts,
    pub keys: Vec<ArrayRef>,
    /// How much of the file was read.
    pub bytes: u64,
}

pub fn kinds(table: &mut Table) -> Vec<Kind> {
    let of_type = |kind: &DataType| match kind {
        DataType::List(inner) | DataType::LargeList(inner) | DataType::FixedSizeList(inner, _)
            if inner.data_type().is_numeric() =>
        {
            Kind::Lists
        }
        _ if kind.is_numeric() => Kind::Numbers,
        _ => Kind::Text,
    };
    let of_cells = |seen: Profile| {
        let votes =
            [(seen.texts, Kind::Text), (seen.vectors, Kind::Lists), (seen.numeric, Kind::Numbers)];
        let winner =
            votes.into_iter().filter(|(count, _)| *count > 0).max_by_key(|(count, _)| *count);
        winner.map_or(Kind::Nothing, |(_, kind)| kind)
    };
    let all: Vec<_> = (0..table.columns.own).collect();
    let mut kinds: Vec<_> = match &table.columns.types {
        Types::Arrow(fields) => fields.iter().map(|field| of_type(field.data_type())).collect(),
        _ => profiles(table, &all, KIND_ROWS).into_iter().map(of_cells).collect(),
    };
    kinds.resize(table.columns.names.len(), Kind::Text);
    for (column, (kind, name)) in kinds.iter_mut().zip(&table.columns.names).enumerate() {
        if *kind == Kind::Numbers && (names_id(name) || table.columns.index.contains(&column)) {
            *kind = Kind::Ids;
        }
    }
    kinds
}

/// The next rows; `None` at the end of the file.
pub fn next_vectors(table: &Table, roles: &Roles, stop: &Stop) -> Result<Option<Vectors>> {
    let columns = &table.columns;
    // Objects from labels to counts each have their own classes, which no sample can list.
    let are_objects = matches!(columns.types, Types::Json) && !roles.is_list;
    let counts = if are_objects { &[Columns::WHOLE_ROW] } else { &roles.counts[..] };
    let mut sink = VectorSink {
        columns,
        roles,
        are_objects,
        values: Vec::new(),
        ends: Vec::new(),
        keys: roles.keys.iter().map(|_| StringViewBuilder::new()).collect(),
        stored: None,
    };
    let (wanted, mut bytes) = ([&roles.keys[..], counts].concat(), 0);
    while sink.stored.is_none()
        && sink.values.len() + sink.ends.len() < BATCH_VALUES
        && let Some(more) = table.reader.read(&wanted, &mut sink, stop)?
    {
        bytes += more;
    }
    let VectorSink { values, ends, mut keys, stored, .. } = sink;
    if let Some(mut keys) = stored {
        let counts = Counts::Stored(keys.split_off(roles.keys.len()));
        return Ok(Some(Vectors { counts, keys, bytes }));
    }
    let keys = keys.iter_mut().map(|key| Arc::new(key.finish()) as ArrayRef).collect();
    Ok((!ends.is_empty()).then_some(Vectors {
        counts: Counts::Parsed { values, ends },
        keys,
        bytes,
    }))
}

/// A block of no rows, with the types that any would have.
pub fn no_vectors(columns: &Columns, roles: &Roles) -> Vectors {
    let empty = |&column: &usize| match &columns.types {
        Types::Arrow(fields) => arrow_array::new_empty_array(fields[column].data_type()),
        _ => arrow_array::new_empty_array(&DataType::Utf8View),
    };
    let counts = match columns.types {
        Types::Arrow(_) => Counts::Stored(roles.counts.iter().map(empty).collect()),
        _ => Counts::Parsed { values: Vec::new(), ends: Vec::new() },
    };
    Vectors { counts, keys: roles.keys.iter().map(empty).collect(), bytes: 0 }
}

struct VectorSink<'a> {
    columns: &'a Columns,
    roles: &'a Roles,
    are_objects: bool,
    values: Vec<f64>,
    ends: Vec<i64>,
    keys: Vec<StringViewBuilder>,
    stored: Option<Vec<ArrayRef>>,
}

type Added = std::result::Result<(), Box<Cause>>;

impl Sink for VectorSink<'_> {
    fn push(&mut self, batch: &Batch) -> Result<()> {
        match batch {
            Batch::Arrow { arrays, .. } => self.stored = Some(arrays.to_vec()),
            Batch::Text { cells, rows, line } => {
                for (row, cells) in cells.chunks((cells.len() / rows).max(1)).enumerate() {
                    self.add_row(cells).map_err(|cause| Fault { line: Some(line(row)), cause })?;
                }
            }
        }
        Ok(())
    }
}

impl VectorSink<'_> {
    fn add_row(&mut self, cells: &[Cell]) -> Added {
        let (columns, roles) = (self.columns, self.roles);
        let (keys, counts) = cells.split_at(roles.keys.len());
        let text =
            |cell| if matches!(columns.types, Types::Json) { unquoted(cell) } else { cell.into() };
        for (cell, &column) in counts.iter().zip(&roles.counts) {
            let cell = cell.as_deref().unwrap_or(b"null");
            if roles.is_list || self.are_objects {
                self.add_all(&text(cell))?;
            } else {
                let count = parse_count(cell, columns.has_decimal_commas);
                self.add(cell, count, || columns.shown(column).to_string())?;
            }
        }
        self.ends.push(self.values.len() as i64);
        for (column, key) in self.keys.iter_mut().zip(keys) {
            column.append_option(
                key.as_deref().map(text).filter(|key| !key.is_empty()).map(|key| decode(&key)),
            );
        }
        Ok(())
    }

    #[inline]
    fn add(&mut self, cell: &[u8], count: Option<f64>, class: impl FnOnce() -> String) -> Added {
        let value = || (!cell.is_empty()).then(|| shown(cell));
        let count = count.or(self.roles.skip_invalid.then_some(f64::NAN));
        self.values.push(count.ok_or_else(|| Cause::NotCount { class: class(), value: value() })?);
        Ok(())
    }

    /// The values of a JSON list or object, but for those of a row's keys.
    fn add_all(&mut self, json: &[u8]) -> Added {
        if !matches!(json, [b'[' | b'{', ..]) {
            // A lone number is no vector, so it must not pass for a count.
            return self.add(&[b"not a list: ", json].concat(), None, || "0".to_owned());
        }
        let (names, first, mut outcome) = (&self.columns.names, self.values.len(), Ok(()));
        let keys = if self.are_objects { &self.roles.keys[..] } else { &[] };
        let add = |key: Option<&[u8]>, value| {
            let is_key = |key| keys.iter().any(|&column| names[column].as_bytes() == key);
            if outcome.is_ok() && !key.is_some_and(is_key) {
                let position = self.values.len() - first;
                let class = || key.map_or(position.to_string(), |key| shown(key).to_string());
                outcome = self.add(value, parse_count(value, false), class);
            }
        };
        entries(json, add).map_err(|error| not_json(0, json, &error).cause)?;
        outcome
    }
}

/// A count as it is written. `1,234` is refused: it is 1234 to some and 1.234 to others. So is
/// `1.234`, wherever spreadsheets write decimal commas.
#[inline]
fn parse_count(cell: &[u8], has_decimal_commas: bool) -> Option<f64> {
    if (1..16).contains(&cell.len()) && cell.iter().all(u8::is_ascii_digit) {
        let whole = cell.iter().fold(0, |sum, byte| 10 * sum + i64::from(byte - b'0'));
        return Some(whole as f64);
    }
    let is_unclear =
        may_mark_thousands(cell, b',') || (has_decimal_commas && may_mark_thousands(cell, b'.'));
    number_of(cell).filter(|number| *number >= 0.0 && !is_unclear)
}
