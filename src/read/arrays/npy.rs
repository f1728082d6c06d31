//! NumPy's `.npy`, and the zip of them that is `.npz`. Nothing is ever unpickled.

use std::io::Read;
use std::sync::Arc;

use arrow_schema::TimeUnit;

use super::array::{Array, Content, Data, Field};
use super::element::{Element, Kind};
use super::python_literal::{self, Literal};
use crate::Table;
use crate::arrays;
use crate::fault::{Cause, Fault, Result, Unread};
use crate::formats::Context;
use crate::formats::zip::Part;
use crate::source::{Source, skip};
use lrid_core::parallel::Stop;

const NAME: &str = "NumPy";
const MARK: &[u8] = b"\x93NUMPY";
/// A hundred times what NumPy itself reads.
const MAX_HEADER_BYTES: usize = 1 << 20;

pub fn is(head: &[u8]) -> bool {
    head.starts_with(MARK)
}

pub fn is_array(part: &Part) -> bool {
    part.name.strip_suffix(".npy").is_some()
}

fn damaged(reason: &str) -> Fault {
    Fault::damaged(NAME, reason)
}

pub fn open(source: Source, context: &Context) -> Result<Table> {
    // Pictures are known by their shape, before a packed file is unpacked.
    if let Ok(header) = Header::read(&mut source.head())
        && header.shape.iter().filter(|length| **length != 1).count() > 2
    {
        return Err(Cause::ArrayShape { name: None, shape: header.shape }.into());
    }
    let stored = source.stored(context.stop)?;
    let header = Header::read(&mut stored.reader(0))?;
    let (size, start) = (stored.size(), header.length);
    let array = header.array(String::new(), size, Data::At(stored, start))?;
    arrays::open(&[array], context)
}

pub fn open_archive(parts: &[Part], context: &Context) -> Result<Table> {
    let array = |part: &Part| {
        context.stop.check()?;
        let header = Header::read(&mut part.stream()?)?;
        let (own, start) = (part.clone(), header.length);
        let open = move |stop: &Stop| {
            let mut stream = own.stream()?;
            skip(&mut stream, start, stop)?;
            Ok(stream)
        };
        let name = part.name.strip_suffix(".npy").unwrap_or_default().to_owned();
        header.array(name, part.size, Data::Packed(Arc::new(open)))
    };
    // A name that is damaged in the directory must not hide an array.
    parts.iter().filter(|part| !is_array(part)).try_for_each(|part| part.stream().map(drop))?;
    let all = parts.iter().filter(|part| is_array(part)).map(array);
    arrays::open(&all.collect::<Result<Vec<_>>>()?, context)
}

struct Header {
    length: u64,
    shape: Vec<usize>,
    is_by_columns: bool,
    description: Literal,
}

impl Header {
    fn read(stream: &mut impl Read) -> Result<Self> {
        let mut take = |length: usize| {
            let mut bytes = Vec::new();
            stream.by_ref().take(length as u64).read_to_end(&mut bytes)?;
            if bytes.len() < length { Err(damaged("its header is not whole")) } else { Ok(bytes) }
        };
        let start = take(MARK.len() + 2)?;
        let (version, unsound) =
            (start[MARK.len()], || damaged("its header is not that of an array"));
        let digits = take(if version == 1 { 2 } else { 4 })?;
        let length = digits.iter().rfold(0, |sum, byte| sum << 8 | usize::from(*byte));
        if !is(&start) || !(1..=3).contains(&version) || length > MAX_HEADER_BYTES {
            return Err(unsound());
        }
        let text = take(length)?;
        let text = match version {
            3 => String::from_utf8(text).map_err(|_| unsound())?,
            _ => text.into_iter().map(char::from).collect(),
        };
        let entries = python_literal::parse(&text).ok_or_else(unsound)?;
        Ok(Self {
            length: (start.len() + digits.len() + length) as u64,
            shape: entries.get("shape").and_then(Literal::numbers).ok_or_else(unsound)?,
            is_by_columns: match entries.get("fortran_order") {
                Some(Literal::Truth(truth)) => *truth,
                _ => return Err(unsound()),
            },
            description: entries.get("descr").ok_or_else(unsound)?.clone(),
        })
    }

    /// `size` is that of the file, which the header must account for.
    fn array(self, name: String, size: u64, data: Data) -> Result<Array> {
        let mut record = Record::default();
        let known = record.add("", &self.description, 1);
        known.ok_or_else(|| damaged("its type is not one of NumPy's"))?;
        let bytes = self.shape.iter().try_fold(record.size, |all, length| all.checked_mul(*length));
        let end = bytes.and_then(|bytes| self.length.checked_add(bytes as u64));
        let content = match (&self.description, record.fields.first()) {
            _ if record.has_objects => Content::Unread(Unread::Objects),
            _ if end.is_none_or(|end| end > size) => {
                return Err(damaged("it ends before its last value"));
            }
            _ if end != Some(size) => return Err(damaged("more follows its last value")),
            (_, None) => Content::Unread(Unread::OtherType),
            (Literal::Text(_), Some(field)) => Content::Plain(field.element, data),
            _ => Content::Records(record.fields, record.size, data),
        };
        Ok(Array { name, shape: self.shape, is_by_columns: self.is_by_columns, content })
    }
}

/// The fields of a type that can be read. Nested ones have dotted names.
#[derive(Default)]
struct Record {
    fields: Vec<Field>,
    size: usize,
    has_objects: bool,
}

impl Record {
    fn add(&mut self, name: &str, description: &Literal, count: usize) -> Option<()> {
        let (offset, known) = (self.size, self.fields.len());
        match description {
            Literal::Text(code) => {
                self.has_objects |= code.get(1..2)? == "O";
                let (size, element) = if self.has_objects { (0, None) } else { element(code)? };
                let field = |element| Field { name: name.to_owned(), offset, element, count };
                self.fields.extend(element.map(field));
                self.size = offset.checked_add(size)?;
            }
            Literal::Items(fields) => {
                for field in fields {
                    let Literal::Items(field) = field else { return None };
                    // A field may have a title before its name.
                    let own = match field.first()? {
                        Literal::Items(titled) => titled.last()?,
                        own => own,
                    };
                    let Literal::Text(own) = own else { return None };
                    let shape = field.get(2).map_or(Some(Vec::new()), Literal::numbers)?;
                    let count = shape.into_iter().try_fold(1, usize::checked_mul)?;
                    let own = if name.is_empty() { own.clone() } else { format!("{name}.{own}") };
                    self.add(Some(&own).filter(|own| own.len() < 1 << 10)?, field.get(1)?, count)?;
                }
                // A list of records in each row is no column.
                self.fields.truncate(if count == 1 { usize::MAX } else { known });
            }
            _ => return None,
        }
        self.size = offset.checked_add((self.size - offset).checked_mul(count)?)?;
        Some(())
    }
}

/// The size of a type such as `<i4`, and its element if it can be read.
fn element(code: &str) -> Option<(usize, Option<Element>)> {
    let (code, unit) = code.split_once('[').unwrap_or((code, ""));
    let (order, letter) = (code.get(..1).filter(|it| "<>|=".contains(it))?, code.get(1..2)?);
    let size = code[2..].parse::<usize>().ok()?.checked_mul(if letter == "U" { 4 } else { 1 })?;
    let kind = match (letter, unit) {
        ("b", _) => Kind::Boolean,
        ("i", _) => Kind::Signed,
        ("u", _) => Kind::Unsigned,
        ("f", _) => Kind::Float,
        ("S" | "a", _) => Kind::Bytes,
        ("U", _) => Kind::Unicode,
        ("M", "D]") => Kind::Time(TimeUnit::Millisecond, 86_400_000),
        ("M", "h]") => Kind::Time(TimeUnit::Millisecond, 3_600_000),
        ("M", "m]") => Kind::Time(TimeUnit::Millisecond, 60_000),
        ("M", "s]") => Kind::Time(TimeUnit::Millisecond, 1000),
        ("M", "ms]") => Kind::Time(TimeUnit::Millisecond, 1),
        ("M", "us]") => Kind::Time(TimeUnit::Microsecond, 1),
        ("M", "ns]") => Kind::Time(TimeUnit::Nanosecond, 1),
        ("M" | "m" | "c" | "V", _) => return Some((size, None)),
        _ => return None,
    };
    let element = Element { kind, size, is_big_endian: order == ">" };
    Some((size, element.data_type().map(|_| element)))
}
