//! Numbers a column's distinct values in the order that they appear.

use std::hash::BuildHasher;
use std::ops::Range;

use arrow_data::ArrayData;
use foldhash::HashMap;
use hashbrown::HashTable;

use super::column::{Cell, Chunk, Column, Storage};
use super::integers::{Integers, VACANT, look_up};
use super::values::{Value, Values};

/// Text up to this long is packed into an integer, with its length.
const PACKED_BYTES: usize = 15;
/// An Arrow view holds text up to this long in itself.
const INLINE_BYTES: usize = 12;
/// A few labels in a roomy table seldom collide, which would cost a wrong branch.
const ROOMY: usize = 400;
/// The windows of integers may widen between so many codes.
const REARRANGED_CODES: usize = 1024;

#[derive(Default)]
pub(super) struct Dictionary {
    pub values: Values,
    null: Option<u32>,
    integers: Integers,
    /// Text of a few digits, such as the keys of a CSV file, by its [`numeral`].
    numerals: Integers,
    packed: HashMap<u128, u32>,
    long: HashTable<u32>,
    /// The last list of an Arrow dictionary, and the codes of those of its values that were used.
    translated: Option<(ArrayData, Vec<u32>)>,
}

impl Dictionary {
    /// Writes the code of each of `rows`.
    pub fn encode(&mut self, column: &Column, rows: Range<usize>, mut codes: &mut [u32]) {
        for (chunk, start, part) in column.pieces(rows) {
            let codes = codes.split_off_mut(..part.len()).unwrap_or_default();
            self.encode_chunk(chunk, start, part.start, codes);
        }
        self.rearrange();
    }

    fn rearrange(&mut self) {
        self.integers.rearrange(self.values.len());
        self.numerals.rearrange(self.values.len());
    }

    /// The code of each value of another list.
    pub fn encode_values(&mut self, others: &Values) -> Vec<u32> {
        let rows = others.iter().zip(others.first_rows());
        let encode = |(nth, (value, row)): (usize, (Value, &usize))| {
            if nth % REARRANGED_CODES == REARRANGED_CODES - 1 {
                self.rearrange();
            }
            self.code(value, *row)
        };
        rows.enumerate().map(encode).collect()
    }

    /// Replaces each of `codes` by the code of its pair with one of `others`.
    pub fn encode_pairs(
        &mut self,
        codes: &mut [u32],
        others: impl Iterator<Item = u32>,
        rows: impl Iterator<Item = usize>,
    ) {
        for (nth, ((code, other), row)) in codes.iter_mut().zip(others).zip(rows).enumerate() {
            if nth % REARRANGED_CODES == REARRANGED_CODES - 1 {
                self.rearrange();
            }
            *code = self.integer(i64::from(*code) << 32 | i64::from(other), row);
        }
    }

    /// The two codes that [`Self::encode_pairs`] made this one of.
    pub fn pair(&self, code: u32) -> (u32, u32) {
        match self.values.get(code) {
            Value::Integer(pair) => ((pair >> 32) as u32, pair as u32),
            Value::Null | Value::Bytes(_) => (0, 0),
        }
    }

    #[inline]
    pub fn code(&mut self, value: Value, row: usize) -> u32 {
        match value {
            Value::Null => self.null(row),
            Value::Integer(integer) => self.integer(integer, row),
            Value::Bytes(bytes) => self.text(bytes, row),
        }
    }

    fn encode_chunk(&mut self, chunk: &Chunk, start: usize, first: usize, codes: &mut [u32]) {
        codes.fill(VACANT);
        let (validity, is_long) = (chunk.validity, codes.len() > ROOMY);
        // One loop for each layout, with the lookup inlined.
        macro_rules! each {
            ($index:ident, $row:ident => $code:expr) => {{
                let unknown = codes.iter_mut().zip(first..).filter(|(code, _)| **code == VACANT);
                for (code, $index) in unknown {
                    let $row = start + $index;
                    let is_valid = validity.is_none_or(|valid| valid.get($index));
                    *code = if is_valid { $code } else { self.null($row) };
                }
            }};
        }
        macro_rules! texts {
            ($($loop:tt)*) => {{
                if is_long && self.values.len() < ROOMY / 2 {
                    self.packed.reserve(ROOMY / 2);
                }
                each!($($loop)*)
            }};
        }
        macro_rules! integers {
            ($bytes:expr, $type:ty) => {{
                let values = $bytes.as_chunks().0;
                let value = |bytes: &_| i64::from(<$type>::from_ne_bytes(*bytes));
                let rest = values.get(first..).unwrap_or_default().iter();
                if validity.is_some() || !self.integers.look_up(rest.map(value), codes) {
                    each!(index, row => self.integer(values.get(index).map_or(0, value), row));
                }
            }};
        }
        macro_rules! coded {
            ($bytes:expr, $type:ty, $list:expr) => {{
                let positions = $bytes.as_chunks().0;
                let position = |bytes: &_| u64::from(<$type>::from_ne_bytes(*bytes));
                let rest = positions.get(first..).unwrap_or_default().iter();
                let (list, mut table) = self.translation($list);
                if validity.is_some() || !look_up(&table, rest.map(position), codes) {
                    let values = Chunk::of_arrow($list);
                    each!(index, row => {
                        let position = positions.get(index).map_or(u64::MAX, position);
                        self.translate(values.as_ref(), &mut table, position, row)
                    });
                }
                self.translated = Some((list, table));
            }};
        }
        match chunk.storage {
            Storage::Fixed { bytes, width: 1 } => integers!(bytes, i8),
            Storage::Fixed { bytes, width: 2 } => integers!(bytes, i16),
            Storage::Fixed { bytes, width: 4 } => integers!(bytes, i32),
            Storage::Fixed { bytes, width: 8 } => integers!(bytes, i64),
            Storage::Fixed { bytes, width } => {
                texts!(index, row => self.text_at(bytes, index * width, width, row));
            }
            Storage::Coded { bytes, width: 1, values } => coded!(bytes, u8, values),
            Storage::Coded { bytes, width: 2, values } => coded!(bytes, u16, values),
            Storage::Coded { bytes, width: 4, values } => coded!(bytes, u32, values),
            Storage::Coded { bytes, values, .. } => coded!(bytes, u64, values),
            Storage::Bits(bits) => each!(index, row => self.integer(bits.get(index).into(), row)),
            Storage::Runs(length) => {
                each!(index, row => self.integer((index / length) as i64, row));
            }
            Storage::Cells { cells, stride } => {
                if validity.is_none() && stride > 0 {
                    self.look_up_numerals(
                        cells.get(first * stride..).unwrap_or_default(),
                        stride,
                        codes,
                    );
                }
                texts!(index, row => match cells.get(index * stride) {
                    Some(Some(cell)) => self.text(cell, row),
                    _ => self.null(row),
                });
            }
            Storage::Offsets { offsets, bytes } => texts!(index, row => {
                let offset = |index| offsets.get(index).unwrap_or(0);
                self.text_at(bytes, offset(index), offset(index + 1).saturating_sub(offset(index)), row)
            }),
            Storage::Views { views, ref buffers } => texts!(index, row => {
                let view = views.get(index).unwrap_or(&[0; 16]);
                let field = |nth: usize| u32::from_ne_bytes(view.as_chunks().0[nth]) as usize;
                if field(0) <= INLINE_BYTES {
                    self.short(masked(u128::from_le_bytes(*view) >> 32, field(0)), field(0), row)
                } else {
                    let buffer = buffers.get(field(2)).copied().unwrap_or_default();
                    self.text_at(buffer, field(3), field(0), row)
                }
            }),
        }
    }

    /// Writes the known codes of a column that starts with digits. Parsing all of them first lets
    /// many reads of their codes be under way at once.
    fn look_up_numerals(&self, cells: &[Cell], stride: usize, codes: &mut [u32]) {
        let number = |row: usize| {
            let text = cells.get(row * stride)?.as_deref().filter(|text| text.len() <= 8)?;
            numeral(padded(text) as u64, text.len())
        };
        if codes.len() < ROOMY || number(0).is_none() {
            return;
        }
        // No text has the number -1, and those that are left stay vacant.
        let numbers: Vec<_> = (0..codes.len()).map(|row| number(row).unwrap_or(-1)).collect();
        self.numerals.look_up(numbers.into_iter(), codes);
    }

    /// The batches of a file share their list, so each of its values is looked up once.
    fn translation(&mut self, list: &ArrayData) -> (ArrayData, Vec<u32>) {
        let kept = self.translated.take().filter(|(known, _)| known.ptr_eq(list));
        kept.unwrap_or_else(|| (list.clone(), vec![VACANT; list.len() + 1]))
    }

    #[inline(always)]
    fn translate(&mut self, list: Option<&Chunk>, table: &mut [u32], at: u64, row: usize) -> u32 {
        let Some(list) = list.filter(|list| at < list.len as u64) else {
            return self.null(row);
        };
        let at = at as usize;
        if table[at] == VACANT {
            self.encode_chunk(list, row.saturating_sub(at), at, &mut table[at..=at]);
        }
        table[at]
    }

    #[inline(always)]
    fn null(&mut self, row: usize) -> u32 {
        *self.null.get_or_insert_with(|| self.values.push(Value::Null, row))
    }

    #[inline(always)]
    fn integer(&mut self, integer: i64, row: usize) -> u32 {
        let entry = self.integers.entry(integer);
        if *entry == VACANT {
            *entry = self.values.push(Value::Integer(integer), row);
        }
        *entry
    }

    /// Reading on past the text's end and masking that off is quicker than a copy of its length.
    #[inline(always)]
    fn text_at(&mut self, bytes: &[u8], start: usize, len: usize, row: usize) -> u32 {
        let rest = bytes.get(start..).unwrap_or_default();
        match rest.first_chunk() {
            Some(sixteen) if len <= PACKED_BYTES => {
                self.short(masked(u128::from_le_bytes(*sixteen), len), len, row)
            }
            _ => self.text(rest.get(..len).unwrap_or_default(), row),
        }
    }

    #[inline(always)]
    fn text(&mut self, text: &[u8], row: usize) -> u32 {
        if text.len() <= PACKED_BYTES {
            return self.short(padded(text), text.len(), row);
        }
        let (hasher, values) = (self.packed.hasher(), &mut self.values);
        let hash = hasher.hash_one(Value::Bytes(text));
        if let Some(code) = self.long.find(hash, |code| values.get(*code) == Value::Bytes(text)) {
            return *code;
        }
        let code = values.push(Value::Bytes(text), row);
        self.long.insert_unique(hash, code, |code| hasher.hash_one(values.get(*code)));
        code
    }

    #[inline(always)]
    fn short(&mut self, bytes: u128, len: usize, row: usize) -> u32 {
        if let Some(number) = numeral(bytes as u64, len) {
            let entry = self.numerals.entry(number);
            if *entry == VACANT {
                *entry = self.values.push(Value::Bytes(&bytes.to_le_bytes()[..len]), row);
            }
            return *entry;
        }
        let key = bytes | (len as u128) << (8 * PACKED_BYTES);
        match self.packed.get(&key) {
            Some(code) => *code,
            None => self.add_short(key, len, row),
        }
    }

    #[inline(never)]
    fn add_short(&mut self, key: u128, len: usize, row: usize) -> u32 {
        let code = self.values.push(Value::Bytes(&key.to_le_bytes()[..len]), row);
        self.packed.insert(key, code);
        code
    }
}

/// The rank of a text of one to eight digits among all such texts, the shorter ones first. So `7`
/// and `07` differ, and neighbouring numbers are neighbours.
#[inline(always)]
fn numeral(bytes: u64, len: usize) -> Option<i64> {
    const ONES: u64 = u64::MAX / 0xFF;
    if !(1..=8).contains(&len) {
        return None;
    }
    // The last digit goes to the highest byte, and zeros come in before the first.
    let unused = 64 - 8 * len;
    let digits = (bytes ^ (ONES * u64::from(b'0'))) << unused;
    if (digits | digits.wrapping_add(ONES * 6)) & (ONES * 0xF0) != 0 {
        return None;
    }
    // With digits from 1 to 10, each text has a value of its own. Add up twos, fours and eights.
    let digits = digits + (ONES << unused);
    let twos = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (twos.wrapping_mul(100) + (twos >> 16)) & 0x0000_FFFF_0000_FFFF;
    Some(((fours & 0xFFFF_FFFF) * 10_000 + (fours >> 32)) as i64)
}

/// The first `len` bytes.
#[inline(always)]
fn masked(bytes: u128, len: usize) -> u128 {
    // Shifts of 128 bits by a variable are slow.
    const MASKS: [u128; PACKED_BYTES + 1] = {
        let (mut masks, mut len) = ([0; PACKED_BYTES + 1], 1);
        while len <= PACKED_BYTES {
            masks[len] = masks[len - 1] << 8 | 0xFF;
            len += 1;
        }
        masks
    };
    bytes & MASKS[len]
}

/// Short text as an integer, from reads that overlap, since a copy of any length is a call.
#[inline(always)]
fn padded(text: &[u8]) -> u128 {
    let len = text.len();
    if let (Some(head), Some(tail)) = (text.first_chunk::<8>(), text.last_chunk()) {
        let high = u64::from_le_bytes(*tail) >> 8 >> (8 * (PACKED_BYTES - len));
        u128::from(u64::from_le_bytes(*head)) | u128::from(high) << 64
    } else if let (Some(head), Some(tail)) = (text.first_chunk(), text.last_chunk()) {
        let word = |bytes: &[u8; 4]| u64::from(u32::from_le_bytes(*bytes));
        (word(head) | word(tail) << (8 * (len - 4))).into()
    } else if len > 0 {
        let byte = |at: usize| u32::from(text[at]) << (8 * at);
        (byte(0) | byte(len / 2) | byte(len - 1)).into()
    } else {
        0
    }
}
