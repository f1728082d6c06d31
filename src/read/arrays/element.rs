//! One value of an array as it is stored, and a run of them as an Arrow array.

use std::sync::Arc;

use arrow_array::builder::BinaryBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, BooleanArray, make_array};
use arrow_buffer::MutableBuffer;
use arrow_data::ArrayData;
use arrow_schema::{DataType, TimeUnit};

use crate::fault::{Fault, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Boolean,
    Signed,
    Unsigned,
    Float,
    /// Padded with zeros, as is `Unicode`.
    Bytes,
    /// Four bytes to a character.
    Unicode,
    /// Since 1970, in steps of so many of the unit.
    Time(TimeUnit, i64),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Element {
    pub kind: Kind,
    pub size: usize,
    pub is_big_endian: bool,
}

impl Element {
    /// `None` if there is no such type.
    pub fn data_type(self) -> Option<DataType> {
        Some(match (self.kind, self.size) {
            (Kind::Boolean, 1) => DataType::Boolean,
            (Kind::Signed, 1) => DataType::Int8,
            (Kind::Signed, 2) => DataType::Int16,
            (Kind::Signed, 4) => DataType::Int32,
            (Kind::Signed, 8) => DataType::Int64,
            (Kind::Unsigned, 1) => DataType::UInt8,
            (Kind::Unsigned, 2) => DataType::UInt16,
            (Kind::Unsigned, 4) => DataType::UInt32,
            (Kind::Unsigned, 8) => DataType::UInt64,
            (Kind::Float, 2) => DataType::Float16,
            (Kind::Float, 4) => DataType::Float32,
            (Kind::Float, 8) => DataType::Float64,
            (Kind::Bytes, 1..) => DataType::Binary,
            (Kind::Unicode, 4..) => DataType::Utf8,
            (Kind::Time(unit, _), 8) => DataType::Timestamp(unit, None),
            _ => return None,
        })
    }

    pub fn is_number(self) -> bool {
        matches!(self.kind, Kind::Boolean | Kind::Signed | Kind::Unsigned | Kind::Float)
    }

    /// Up to eight bytes, in this byte order.
    pub fn bits(self, bytes: &[u8]) -> u64 {
        let add = |sum, byte: &u8| sum << 8 | u64::from(*byte);
        if self.is_big_endian { bytes.iter().fold(0, add) } else { bytes.iter().rfold(0, add) }
    }

    /// The value of an element that [`Self::is_number`].
    pub fn number(self, bytes: &[u8]) -> f64 {
        let (bits, spare) = (self.bits(bytes), 64 - 8 * self.size);
        match (self.kind, self.size) {
            (Kind::Float, 2) => half::f16::from_bits(bits as u16).to_f64(),
            (Kind::Float, 4) => f64::from(f32::from_bits(bits as u32)),
            (Kind::Float, _) => f64::from_bits(bits),
            (Kind::Signed, _) => ((bits << spare) as i64 >> spare) as f64,
            _ => bits as f64,
        }
    }

    /// The first of `bytes`, and one every `stride` from there.
    pub fn gather(self, bytes: &[u8], stride: usize) -> Result<ArrayRef> {
        let cells = bytes.chunks(stride).map(|row| &row[..self.size]);
        let rows = cells.len();
        match self.kind {
            Kind::Boolean => {
                Ok(Arc::new(BooleanArray::from(cells.map(|it| it[0] != 0).collect::<Vec<_>>())))
            }
            Kind::Bytes => {
                let mut texts = BinaryBuilder::with_capacity(rows, 0);
                for cell in cells {
                    texts.append_value(
                        &cell[..cell.iter().rposition(|it| *it != 0).map_or(0, |at| at + 1)],
                    );
                }
                Ok(Arc::new(texts.finish()))
            }
            Kind::Unicode => Ok(self.texts(cells)),
            Kind::Time(_, step) => {
                let ticks = Self { kind: Kind::Signed, ..self }.gather(bytes, stride)?;
                // The lowest value is NumPy's NaT.
                let time = |tick: i64| tick.checked_mul(step).filter(|_| tick != i64::MIN);
                let times = ticks.as_primitive::<Int64Type>().unary_opt::<_, Int64Type>(time);
                self.typed(ArrayData::from(times).into_builder())
            }
            Kind::Signed | Kind::Unsigned | Kind::Float => {
                let mut values = MutableBuffer::new(rows * self.size);
                if stride == self.size {
                    values.extend_from_slice(bytes);
                } else {
                    cells.for_each(|cell| values.extend_from_slice(cell));
                }
                if self.is_big_endian != cfg!(target_endian = "big") {
                    values.chunks_exact_mut(self.size).for_each(<[u8]>::reverse);
                }
                self.typed(ArrayData::builder(DataType::Null).len(rows).add_buffer(values.into()))
            }
        }
    }

    fn typed(self, data: arrow_data::ArrayDataBuilder) -> Result<ArrayRef> {
        let data = data.data_type(self.data_type().unwrap_or(DataType::Null)).build();
        data.map(make_array).map_err(|error| Fault::damaged("array", error))
    }

    fn texts<'a>(self, cells: impl Iterator<Item = &'a [u8]>) -> ArrayRef {
        let (mut texts, mut text) = (arrow_array::builder::StringBuilder::new(), String::new());
        for cell in cells {
            let units = cell.as_chunks::<4>().0;
            let length = units.iter().rposition(|unit| *unit != [0; 4]).map_or(0, |at| at + 1);
            text.clear();
            for code in units[..length].iter().map(|unit| self.bits(unit) as u32) {
                match char::from_u32(code) {
                    Some(character) => text.push(character),
                    None => push_stray(&mut text, code),
                }
            }
            texts.append_value(&text);
        }
        Arc::new(texts.finish())
    }
}

/// A code that is no character is spelled out, so that two of them stay apart.
pub fn push_stray(text: &mut String, code: u32) {
    use std::fmt::Write;
    // Writing to memory cannot fail.
    let _ = write!(text, "\\u{code:04x}");
}
