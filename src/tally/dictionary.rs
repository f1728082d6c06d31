//! Numbers a column's distinct values in the order that they appear.

use std::ops::Range;

use foldhash::HashMap;

use super::column::{Bits, Chunk, Column, Storage};

/// Marks an entry that has no code yet.
const VACANT: u32 = u32::MAX;
/// Text up to this long is packed into an integer, with its length.
const PACKED_BYTES: usize = 15;
/// An Arrow view holds text up to this long in itself.
const INLINE_BYTES: usize = 12;

/// The codes of integers. Those that lie close together are looked up by position.
#[derive(Default)]
struct Integers {
    /// Its last entry stays vacant, and stands for all that is outside.
    window: Vec<u32>,
    base: i64,
    outside: HashMap<i64, u32>,
    /// How many were outside when the window was last considered.
    considered: usize,
}

impl Integers {
    #[inline(always)]
    fn entry(&mut self, value: i64) -> &mut u32 {
        let position = usize::try_from(value.wrapping_sub(self.base) as u64).ok();
        match position.filter(|position| *position < self.window.len().saturating_sub(1)) {
            Some(position) => &mut self.window[position],
            None => self.outside.entry(value).or_insert(VACANT),
        }
    }

    /// Writes the codes that the window has, and says whether that was all of them. Without
    /// branches, many of these reads from memory are under way at once.
    #[inline(always)]
    fn look_up(&self, values: impl Iterator<Item = i64>, codes: &mut [u32]) -> bool {
        let Some(last) = self.window.len().checked_sub(1) else {
            return false;
        };
        for (code, value) in codes.iter_mut().zip(values) {
            *code = self.window[(value.wrapping_sub(self.base) as u64).min(last as u64) as usize];
        }
        codes.iter().fold(true, |all, code| all & (*code != VACANT))
    }

    /// Stretches the window over all `distinct` values, if they would fill enough of it.
    fn rearrange(&mut self, distinct: usize) {
        // Each look costs a pass over the values, so they must have grown by a fraction.
        if self.outside.len() <= 2 * self.considered || self.outside.len() < distinct / 64 {
            return;
        }
        self.considered = self.outside.len();
        let inside = self.window.iter().zip(0..).filter(|(code, _)| **code != VACANT);
        let inside = inside.map(|(code, position)| (self.base.wrapping_add(position), *code));
        let entries = inside.chain(self.outside.iter().map(|(value, code)| (*value, *code)));
        let bounds = |(low, high): (i64, i64), (value, _)| (low.min(value), high.max(value));
        let (low, high) = entries.clone().fold((i64::MAX, i64::MIN), bounds);
        let span = high.abs_diff(low);
        if span > 16 * distinct as u64 + (1 << 16) {
            return;
        }
        // Room on both sides, for keys that come in order.
        let margin = span / 2 + 256;
        let mut wider = Self {
            window: vec![VACANT; (span + 2 * margin) as usize],
            base: low.wrapping_sub_unsigned(margin),
            ..Self::default()
        };
        for (value, code) in entries {
            *wider.entry(value) = code;
        }
        *self = wider;
    }
}

#[derive(Default)]
pub struct Dictionary<'a> {
    /// Where each code's value first stands.
    pub first_rows: Vec<usize>,
    null: Option<u32>,
    integers: Integers,
    packed: HashMap<u128, u32>,
    long: HashMap<&'a [u8], u32>,
}

impl<'a> Dictionary<'a> {
    /// Writes the code of each of `rows`.
    pub fn encode(&mut self, column: &Column<'a>, rows: Range<usize>, mut codes: &mut [u32]) {
        for (chunk, start, part) in column.pieces(rows) {
            let codes = codes.split_off_mut(..part.len()).unwrap_or_default();
            self.encode_chunk(chunk, start, part.start, codes);
        }
        self.integers.rearrange(self.first_rows.len());
    }

    /// Replaces each of `codes` by the code of its pair with one of `others`.
    pub fn encode_pairs(&mut self, first_row: usize, codes: &mut [u32], others: &[u32]) {
        for ((code, other), row) in codes.iter_mut().zip(others).zip(first_row..) {
            let entry = self.integers.entry(i64::from(*code) << 32 | i64::from(*other));
            *code = settled(entry, &mut self.first_rows, row);
        }
    }

    fn encode_chunk(&mut self, chunk: &Chunk<'a>, start: usize, first: usize, codes: &mut [u32]) {
        codes.fill(VACANT);
        if self.first_rows.is_empty() {
            // A few labels in a roomy table seldom collide, which would cost a wrong branch.
            self.packed.reserve(400);
        }
        // One loop for each layout, with the lookup inlined.
        macro_rules! each {
            ($index:ident => $entry:expr) => {{
                let validity: Option<Bits> = chunk.validity;
                let unknown = codes.iter_mut().zip(first..).filter(|(code, _)| **code == VACANT);
                for (code, $index) in unknown {
                    let entry = if validity.is_none_or(|valid| valid.get($index)) {
                        $entry
                    } else {
                        self.null.get_or_insert(VACANT)
                    };
                    *code = settled(entry, &mut self.first_rows, start + $index);
                }
            }};
        }
        macro_rules! integers {
            ($bytes:expr, $type:ty) => {{
                let values = $bytes.as_chunks().0;
                if chunk.validity.is_none() {
                    let rest = values.get(first..).unwrap_or_default().iter();
                    if self.integers.look_up(rest.map(|bytes| <$type>::from_ne_bytes(*bytes).into()), codes) {
                        return;
                    }
                }
                each!(index => {
                    let bytes = values.get(index).copied().unwrap_or_default();
                    self.integers.entry(<$type>::from_ne_bytes(bytes).into())
                })
            }};
        }
        macro_rules! text {
            ($bytes:expr, $start:expr, $len:expr) => {
                text_entry(&mut self.packed, &mut self.long, $bytes, $start, $len)
            };
        }
        match chunk.storage {
            Storage::Fixed { bytes, width: 1 } => integers!(bytes, i8),
            Storage::Fixed { bytes, width: 2 } => integers!(bytes, i16),
            Storage::Fixed { bytes, width: 4 } => integers!(bytes, i32),
            Storage::Fixed { bytes, width: 8 } => integers!(bytes, i64),
            Storage::Fixed { bytes, width } => each!(index => text!(bytes, index * width, width)),
            Storage::Bits(bits) => each!(index => self.integers.entry(bits.get(index).into())),
            Storage::Runs(length) => each!(index => self.integers.entry((index / length) as i64)),
            Storage::Offsets { offsets, bytes } => each!(index => {
                let offset = |index| offsets.get(index).unwrap_or(0);
                text!(bytes, offset(index), offset(index + 1).saturating_sub(offset(index)))
            }),
            Storage::Views { views, ref buffers } => each!(index => {
                let view = views.get(index).unwrap_or(&[0; 16]);
                let field = |nth: usize| u32::from_ne_bytes(view.as_chunks().0[nth]) as usize;
                if field(0) <= INLINE_BYTES {
                    packed_entry(&mut self.packed, u128::from_le_bytes(*view) >> 32, field(0))
                } else {
                    text!(buffers.get(field(2)).copied().unwrap_or_default(), field(3), field(0))
                }
            }),
        }
    }
}

/// The entry's code, which is the next one if it has none.
#[inline(always)]
fn settled(entry: &mut u32, first_rows: &mut Vec<usize>, row: usize) -> u32 {
    if *entry == VACANT {
        *entry = first_rows.len() as u32;
        first_rows.push(row);
    }
    *entry
}

#[inline(always)]
fn text_entry<'m, 'a>(
    packed: &'m mut HashMap<u128, u32>,
    long: &'m mut HashMap<&'a [u8], u32>,
    bytes: &'a [u8],
    start: usize,
    len: usize,
) -> &'m mut u32 {
    let rest = bytes.get(start..).unwrap_or_default();
    if len > PACKED_BYTES {
        return long.entry(rest.get(..len).unwrap_or_default()).or_insert(VACANT);
    }
    // Reading on past the text's end and masking that off is quicker than a copy of its length.
    let sixteen = rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    });
    packed_entry(packed, u128::from_le_bytes(sixteen), len)
}

#[inline(always)]
fn packed_entry(packed: &mut HashMap<u128, u32>, bytes: u128, len: usize) -> &mut u32 {
    // Shifts of 128 bits by a variable are slow.
    const MASKS: [u128; PACKED_BYTES + 1] = {
        let (mut masks, mut len) = ([0; PACKED_BYTES + 1], 1);
        while len <= PACKED_BYTES {
            masks[len] = masks[len - 1] << 8 | 0xFF;
            len += 1;
        }
        masks
    };
    let key = bytes & MASKS[len] | (len as u128) << (8 * PACKED_BYTES);
    packed.entry(key).or_insert(VACANT)
}
