//! Counts rows by their cells, with no allocation for a row or for a distinct value.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::text::Cell;

/// Stands for the length of a cell that has no value.
const NO_VALUE: u32 = u32::MAX;

/// The distinct values of a column, and which of them each count belongs to.
#[derive(Default)]
pub struct Coded {
    pub values: Vec<Option<Vec<u8>>>,
    pub codes: Vec<u32>,
}

struct Entry {
    hash: u64,
    start: usize,
    end: usize,
    count: i64,
}

/// A key is a row's cells end to end, each after its length.
pub struct Counter {
    hasher: RandomState,
    entries: HashTable<Entry>,
    /// All the distinct keys, end to end.
    keys: Vec<u8>,
}

impl Counter {
    /// Counters that are to be merged share a hasher.
    pub fn new(hasher: &RandomState) -> Self {
        Self { hasher: hasher.clone(), entries: HashTable::new(), keys: Vec::new() }
    }

    /// The number of distinct keys, and their bytes.
    pub fn size(&self) -> (usize, usize) {
        (self.entries.len(), self.keys.len())
    }

    #[inline]
    pub fn add(&mut self, cells: &[Cell]) {
        let start = self.keys.len();
        for cell in cells {
            let length = cell.as_ref().map_or(NO_VALUE, |cell| cell.len() as u32);
            self.keys.extend_from_slice(&length.to_le_bytes());
            self.keys.extend_from_slice(cell.as_deref().unwrap_or_default());
        }
        self.count_last(start, self.hasher.hash_one(&self.keys[start..]), 1);
    }

    /// Moves the counts of `other` here.
    pub fn absorb(&mut self, other: &mut Self) {
        if self.entries.is_empty() {
            return std::mem::swap(self, other);
        }
        // Entries come in the order of their hashes, and would pile up in a table that has to grow.
        self.entries.reserve(other.entries.len(), |entry| entry.hash);
        for entry in other.entries.drain() {
            let start = self.keys.len();
            self.keys.extend_from_slice(&other.keys[entry.start..entry.end]);
            self.count_last(start, entry.hash, entry.count);
        }
        other.keys.clear();
    }

    /// Counts the key from `start` on, and keeps its bytes only if it is new.
    #[inline]
    fn count_last(&mut self, start: usize, hash: u64, count: i64) {
        let (known, key) = self.keys.split_at(start);
        let is_same = |entry: &Entry| entry.hash == hash && known[entry.start..entry.end] == *key;
        if let Some(entry) = self.entries.find_mut(hash, is_same) {
            entry.count += count;
            self.keys.truncate(start);
        } else {
            let end = self.keys.len();
            let entry = Entry { hash, start, end, count };
            self.entries.insert_unique(hash, entry, |entry| entry.hash);
        }
    }

    /// The `width` columns that the keys were made of, and the counts.
    pub fn finish(self, width: usize) -> (Vec<Coded>, Vec<i64>) {
        // In the order of their keys in memory, which is far quicker to read.
        let mut counts: Vec<_> = self.entries.iter().map(|it| (it.start, it.count)).collect();
        counts.sort_unstable_by_key(|&(start, _)| start);
        let mut columns: Vec<_> = (0..width).map(|_| Coded::default()).collect();
        let mut known = vec![HashMap::<Option<&[u8]>, u32>::default(); width];
        let (mut rest, mut at) = (&self.keys[..], 0);
        while let Some((length, after)) = rest.split_first_chunk() {
            let length = Some(u32::from_le_bytes(*length)).filter(|&length| length != NO_VALUE);
            let (value, after) = after.split_at(length.unwrap_or(0) as usize);
            let value = length.map(|_| value);
            let Coded { values, codes } = &mut columns[at];
            let mut add = || {
                values.push(value.map(<[u8]>::to_vec));
                values.len() as u32 - 1
            };
            // The keys of one column are distinct already.
            codes.push(if width == 1 {
                add()
            } else {
                *known[at].entry(value).or_insert_with(add)
            });
            (rest, at) = (after, (at + 1) % width);
        }
        (columns, counts.into_iter().map(|(_, count)| count).collect())
    }
}
