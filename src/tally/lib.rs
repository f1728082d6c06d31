//! The one counter: labels and group keys go in, and counts come out.
//!
//! A [`Tally`] numbers the distinct labels and keys, keeps a copy of each, and adds up each pair.
//! It can be pushed to any number of times, and merged with another. It tells values apart by
//! their bytes alone. The caller decides on their order and on which are the same, missing or
//! ignored, and has [`Tally::arrange`] lay the counts out that way.

mod amount;
mod arrange;
mod cells;
pub mod column;
mod dictionary;
mod histogram;
mod integers;
pub mod lists;
mod merge;
mod push;
mod push_lists;
mod table;
#[cfg(test)]
mod tests;
mod values;

pub use self::amount::{Amount, Weighted};
pub use self::arrange::{Arranged, MISSING};
use self::cells::Cells;
use self::dictionary::Dictionary;
pub use self::histogram::count_close;
pub use self::merge::Legend;
pub use self::table::{Samples, count, numbered, weigh};
pub use self::values::{Value, Values};
use lrid_core::error::{Error, Result};

/// Codes are `u32`, and many may be added between two checks.
const MAX_CODES: usize = 4_000_000_000;

pub struct Tally<A: Amount = i64> {
    labels: Dictionary,
    keys: Vec<Dictionary>,
    /// Several keys are combined two at a time, so that only the combinations that occur count.
    combined: Vec<Dictionary>,
    cells: Cells<A>,
}

impl<A: Amount> Tally<A> {
    pub fn new(keys: usize) -> Self {
        let dictionaries = |count| (0..count).map(|_| Dictionary::default()).collect();
        Self {
            labels: Dictionary::default(),
            keys: dictionaries(keys),
            combined: dictionaries(keys.saturating_sub(1)),
            cells: Cells::default(),
        }
    }

    /// The distinct labels, in the order that they came.
    pub fn labels(&self) -> &Values {
        &self.labels.values
    }

    /// The distinct values of each key.
    pub fn keys(&self) -> impl Iterator<Item = &Values> {
        self.keys.iter().map(|key| &key.values)
    }

    /// Where each group first stands. Without keys there is one group, even of no rows.
    pub fn group_rows(&self) -> &[usize] {
        let last = self.combined.last().or(self.keys.first());
        last.map_or(&[0], |dictionary| dictionary.values.first_rows())
    }

    /// For each key, the number of its value in each group.
    pub fn group_keys(&self) -> Vec<Vec<u32>> {
        let mut codes: Vec<_> = (0..self.group_rows().len() as u32).collect();
        let mut keys = Vec::new();
        for combined in self.combined.iter().rev() {
            let later;
            (codes, later) = codes.iter().map(|code| combined.pair(*code)).unzip();
            keys.push(later);
        }
        keys.extend((!self.keys.is_empty()).then_some(codes));
        keys.reverse();
        keys
    }

    /// The pairs of a group and a label that occur. This takes a pass over them.
    pub fn pairs(&self) -> usize {
        self.cells.pairs()
    }

    /// The bytes of the distinct labels and keys.
    pub fn text_bytes(&self) -> usize {
        self.keys().chain([self.labels()]).map(Values::text_bytes).sum()
    }

    /// Numbers a label that no row has.
    pub fn declare(&mut self, label: Value) -> u32 {
        self.labels.code(label, 0)
    }

    fn make_room(&mut self) -> Result<()> {
        let (groups, labels) = (self.group_rows().len(), self.labels().len());
        if groups.max(labels) > MAX_CODES {
            return Err(Error::shape(
                "there are over 4 billion groups or classes: count them in parts",
            ));
        }
        self.cells.fit(groups, labels);
        Ok(())
    }
}
