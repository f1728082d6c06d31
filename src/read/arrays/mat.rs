//! MATLAB 5 files, which `save` writes up to `-v7`. Of each variable only the start is unpacked,
//! until its values are wanted.

use std::io::{self, BufReader, Read};
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::LargeStringBuilder;

use super::array::{Array, Content, Data};
use super::element::{Element, Kind, push_stray};
use crate::Table;
use crate::arrays;
use crate::fault::{Fault, Limit, Result, Unread};
use crate::formats::Context;
use crate::limits::{MAX_CHARACTERS_BYTES, MAX_TEXT_ARRAY_BYTES};
use crate::source::{Source, Stream, skip};
use lrid_core::parallel::Stop;
use lrid_store::budget::Budget;
use lrid_store::limits::MAX_MEMBERS;
use lrid_store::problem::Problem;
use lrid_store::stored::Stored;

const NAME: &str = "MATLAB";
const HEADER_BYTES: u64 = 128;
/// Of the flags, the shape or the name of a variable.
const MAX_DETAIL_BYTES: usize = 1 << 12;
const CELLS_BETWEEN_CHECKS: usize = 1 << 12;

// The types of elements.
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;
const UTF8: u32 = 16;

// The classes of variables, and one of their flags.
const CELL: u32 = 1;
const STRUCT: u32 = 2;
const CHAR: u32 = 4;
const SPARSE: u32 = 5;
const NUMERIC: std::ops::RangeInclusive<u32> = 6..=15;
const OPAQUE: u32 = 17;
const COMPLEX: u32 = 1 << 11;

pub fn is(head: &[u8]) -> bool {
    matches!(head.get(124..128), Some(b"\0\x01IM" | b"\x01\0MI")) && !head[..4].contains(&0)
}

fn damaged(reason: impl std::fmt::Display) -> Fault {
    Fault::damaged(NAME, reason)
}

fn unsound() -> Fault {
    damaged("the parts of a variable do not fit together")
}

pub fn open(source: Source, context: &Context) -> Result<Table> {
    let is_big_endian = source.head()[126] == b'M';
    let (stored, budget) = source.stored_archive(context.stop)?;
    let (mut all, mut start) = (Vec::new(), HEADER_BYTES);
    for seen in 0.. {
        if start >= stored.size() {
            break;
        }
        context.stop.check()?;
        if seen == MAX_MEMBERS {
            return Err(Problem::TooManyMembers.into());
        }
        let tag = Elements::new(Box::new(stored.reader(start)), is_big_endian).tag()?;
        let end = start + 8 + tag.size as u64;
        if end > stored.size() || ![MATRIX, COMPRESSED].contains(&tag.kind) {
            return Err(damaged("a variable is not whole"));
        }
        let (stored, budget, is_packed) = (stored.clone(), budget.clone(), tag.kind == COMPRESSED);
        let variable = Variable { stored, budget, start, end, is_packed, is_big_endian };
        // What has no name is MATLAB's own.
        all.extend(Some(variable.array()?).filter(|array| !array.name.is_empty()));
        start = end;
    }
    arrays::open(&all, context)
}

#[derive(Clone)]
struct Variable {
    stored: Stored,
    budget: Budget,
    start: u64,
    end: u64,
    is_packed: bool,
    is_big_endian: bool,
}

/// The start of a variable, or of a cell.
#[derive(Default)]
struct Start {
    class: u32,
    is_complex: bool,
    shape: Vec<usize>,
    name: String,
    /// Where it ends among the elements.
    end: u64,
}

struct Tag {
    kind: u32,
    size: usize,
    padding: usize,
}

struct Elements {
    stream: Stream,
    position: u64,
    word: Element,
}

/// Words the faults of the unpacking as those of the file.
struct Inflated(flate2::read::ZlibDecoder<io::Take<lrid_store::stored::StoredReader>>);

impl Read for Inflated {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| io::Error::other(damaged(error)))
    }
}

impl Variable {
    fn open(&self) -> Result<(Elements, Start)> {
        let from = if self.is_packed { self.start + 8 } else { self.start };
        let bytes = self.stored.reader(from).take(self.end - from);
        let stream: Stream = if self.is_packed {
            self.budget.drawn_by(Box::new(Inflated(flate2::read::ZlibDecoder::new(bytes))))
        } else {
            Box::new(bytes)
        };
        let buffered = Box::new(BufReader::with_capacity(MAX_DETAIL_BYTES, stream));
        let mut elements = Elements::new(buffered, self.is_big_endian);
        let start = elements.start()?;
        Ok((elements, start))
    }

    fn array(self) -> Result<Array> {
        let (mut elements, Start { class, is_complex, mut shape, name, end }) = self.open()?;
        let content = match class {
            _ if is_complex && class != SPARSE => Content::Unread(Unread::OtherType),
            _ if NUMERIC.contains(&class) => {
                let tag = elements.tag()?;
                let element = elements.element(tag.kind)?;
                let size = shape.iter().try_fold(element.size, |all, it| all.checked_mul(*it));
                if size != Some(tag.size) || elements.position + tag.size as u64 > end {
                    return Err(unsound());
                }
                if !self.is_packed && self.start + end > self.end {
                    return Err(unsound());
                }
                Content::Plain(element, self.data(elements.position))
            }
            CELL | CHAR => {
                // A matrix of characters has a text in each row.
                shape.truncate(if class == CHAR && shape.len() == 2 { 1 } else { usize::MAX });
                Content::Texts(Arc::new(move |stop| self.texts(stop)))
            }
            SPARSE => Content::Unread(Unread::Sparse),
            STRUCT => Content::Unread(Unread::Struct),
            _ => Content::Unread(Unread::MatlabObject),
        };
        Ok(Array { name, shape, is_by_columns: true, content })
    }

    fn data(self, offset: u64) -> Data {
        if !self.is_packed {
            return Data::At(self.stored, self.start + offset);
        }
        Data::Packed(Arc::new(move |_| {
            let (mut elements, _) = self.open()?;
            elements.tag()?;
            Ok(elements.stream)
        }))
    }

    fn texts(&self, stop: &Stop) -> Result<ArrayRef> {
        let ((mut elements, start), mut texts) = (self.open()?, LargeStringBuilder::new());
        let count = start.shape.iter().copied().fold(1, usize::saturating_mul);
        if start.end > MAX_TEXT_ARRAY_BYTES as u64 {
            return Err(Limit::TextArrayBytes.into());
        }
        if start.class == CHAR {
            let (units, rows) = (elements.characters(count)?, start.shape[0]);
            for row in 0..rows.min(units.len()) {
                let text = text_of(units[row..].iter().step_by(rows).copied());
                texts.append_value(text.trim_end_matches([' ', '\0']));
            }
        } else {
            for nth in 0..count {
                if nth % CELLS_BETWEEN_CHECKS == 0 {
                    stop.check()?;
                }
                let cell = elements.start()?;
                if cell.end > start.end {
                    return Err(unsound());
                }
                texts.append_option(elements.cell(&cell, &start.name)?);
                elements.pass_to(cell.end)?;
            }
        }
        skip(&mut elements.stream, u64::MAX, stop)?;
        Ok(Arc::new(texts.finish()))
    }
}

/// Codes of UTF-16, or of whole characters.
fn text_of(codes: impl Iterator<Item = u32>) -> String {
    let (mut codes, mut text) = (codes.peekable(), String::new());
    while let Some(mut code) = codes.next() {
        if (0xd800..0xdc00).contains(&code)
            && let Some(low) = codes.next_if(|low| (0xdc00..0xe000).contains(low))
        {
            code = 0x1_0000 + ((code & 0x3ff) << 10 | low & 0x3ff);
        }
        match char::from_u32(code) {
            Some(character) => text.push(character),
            None => push_stray(&mut text, code),
        }
    }
    text
}

impl Elements {
    fn new(stream: Stream, is_big_endian: bool) -> Self {
        Self { stream, position: 0, word: Element { kind: Kind::Unsigned, size: 4, is_big_endian } }
    }

    fn bytes(&mut self, length: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length.min(MAX_DETAIL_BYTES));
        self.position += self.stream.by_ref().take(length as u64).read_to_end(&mut bytes)? as u64;
        if bytes.len() < length { Err(damaged("a variable is not whole")) } else { Ok(bytes) }
    }

    fn pass_to(&mut self, end: u64) -> Result<()> {
        let length = end.saturating_sub(self.position);
        self.position += io::copy(&mut self.stream.by_ref().take(length), &mut io::sink())?;
        Ok(())
    }

    /// Up to four bytes of data stand in the tag itself, and their size beside its type.
    fn tag(&mut self) -> Result<Tag> {
        let first = self.word.bits(&self.bytes(4)?) as u32;
        let (kind, size) = (first & 0xffff, first as usize >> 16);
        if size > 0 {
            return Ok(Tag { kind, size, padding: 4_usize.checked_sub(size).ok_or_else(unsound)? });
        }
        let size = self.word.bits(&self.bytes(4)?) as usize;
        Ok(Tag { kind, size, padding: size.wrapping_neg() % 8 })
    }

    /// The type and the bytes of the next element, unless it has more than `most`.
    fn next(&mut self, most: usize) -> Result<Option<(u32, Vec<u8>)>> {
        let tag = self.tag()?;
        if tag.size > most {
            return Ok(None);
        }
        let bytes = self.bytes(tag.size)?;
        self.pass_to(self.position + tag.padding as u64)?;
        Ok(Some((tag.kind, bytes)))
    }

    fn detail(&mut self) -> Result<Vec<u8>> {
        Ok(self.next(MAX_DETAIL_BYTES)?.ok_or_else(unsound)?.1)
    }

    fn start(&mut self) -> Result<Start> {
        let tag = Some(self.tag()?).filter(|tag| tag.kind == MATRIX).ok_or_else(unsound)?;
        let (end, word) = (self.position + tag.size as u64, self.word);
        if tag.size == 0 {
            return Ok(Start { shape: vec![0, 0], end, ..Start::default() });
        }
        let flags = word.bits(self.detail()?.get(..4).ok_or_else(unsound)?) as u32;
        let class = flags & 0xff;
        // An object does not tell its shape, so it is taken for a vector.
        let shape: Vec<_> = match class {
            OPAQUE => vec![usize::MAX, 1],
            _ => self.detail()?.chunks(4).map(|length| word.bits(length) as usize).collect(),
        };
        let name = String::from_utf8_lossy(&self.detail()?).into_owned();
        let start = Start { class, is_complex: flags & COMPLEX != 0, shape, name, end };
        Some(start).filter(|start| start.shape.len() >= 2).ok_or_else(unsound)
    }

    /// A variable of any numeric class is stored in the smallest type that holds its values.
    fn element(&self, kind: u32) -> Result<Element> {
        let (kind, size) = match kind {
            1 => (Kind::Signed, 1),
            2 | UTF8 => (Kind::Unsigned, 1),
            3 => (Kind::Signed, 2),
            4 | 17 => (Kind::Unsigned, 2),
            5 => (Kind::Signed, 4),
            6 | 18 => (Kind::Unsigned, 4),
            7 => (Kind::Float, 4),
            9 => (Kind::Float, 8),
            12 => (Kind::Signed, 8),
            13 => (Kind::Unsigned, 8),
            _ => return Err(unsound()),
        };
        Ok(Element { kind, size, ..self.word })
    }

    fn characters(&mut self, count: usize) -> Result<Vec<u32>> {
        let (kind, bytes) = self.next(MAX_CHARACTERS_BYTES)?.ok_or(Limit::TextArrayBytes)?;
        let element = self.element(kind)?;
        let codes: Vec<_> = match str::from_utf8(&bytes).ok().filter(|_| kind == UTF8) {
            Some(text) if text.chars().count() == count => text.chars().map(u32::from).collect(),
            Some(text) => text.encode_utf16().map(u32::from).collect(),
            None => bytes.chunks(element.size).map(|code| element.bits(code) as u32).collect(),
        };
        Some(codes).filter(|codes| codes.len() == count).ok_or_else(unsound)
    }

    /// One text or one number. An empty cell has no label.
    fn cell(&mut self, cell: &Start, name: &str) -> Result<Option<String>> {
        let count = cell.shape.iter().copied().fold(1, usize::saturating_mul);
        match cell.class {
            _ if count == 0 => Ok(None),
            CHAR if cell.shape[0] == 1 => Ok(Some(text_of(self.characters(count)?.into_iter()))),
            class if NUMERIC.contains(&class) && count == 1 && !cell.is_complex => {
                let (kind, bytes) = self.next(8)?.ok_or_else(unsound)?;
                let number = self.element(kind)?.number(&bytes);
                Ok((!number.is_nan()).then(|| number.to_string()))
            }
            _ => {
                let content = Content::Unread(Unread::NestedCells);
                let (name, shape) = (name.to_owned(), cell.shape.clone());
                Err(Array { name, shape, is_by_columns: true, content }.refusal())
            }
        }
    }
}
