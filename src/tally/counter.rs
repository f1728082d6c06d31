//! One thread's pass over its rows, a block at a time.

use std::ops::Range;

use super::Table;
use super::amount::Amount;
use super::cells::Cells;
use super::column::Column;
use super::dictionary::Dictionary;
use super::histogram::histogram;
use crate::error::{Error, Result};
use crate::parallel::{Pace, Stop};

/// The codes of a block stay in the first-level cache.
const BLOCK_ROWS: usize = 2048;
/// A histogram has a fixed cost, which pays off for runs of one group from this length.
const HISTOGRAM_ROWS: Range<usize> = 1024..1 << 20;
/// Codes are `u32`, and a block may add one for each of its rows.
const MAX_CODES: usize = (u32::MAX as usize) - 2 * BLOCK_ROWS;

pub(super) struct Counter<'a, A: Amount> {
    table: &'a Table<'a>,
    classes: Dictionary<'a>,
    keys: Vec<Dictionary<'a>>,
    /// Several keys are combined two at a time, so that only the combinations that occur count.
    combined: Vec<Dictionary<'a>>,
    pub cells: Cells<A>,
    key_codes: Vec<u32>,
}

impl<'a, A: Amount> Counter<'a, A> {
    pub fn new(table: &'a Table<'a>) -> Self {
        let dictionaries = |keys: &[Column]| keys.iter().map(|_| Dictionary::default()).collect();
        Self {
            table,
            classes: Dictionary::default(),
            keys: dictionaries(table.keys),
            combined: dictionaries(table.keys.get(1..).unwrap_or_default()),
            cells: Cells::default(),
            key_codes: Vec::new(),
        }
    }

    pub fn class_rows(&self) -> &[usize] {
        &self.classes.first_rows
    }

    /// Without keys there is one group, even of no rows.
    pub fn group_rows(&self) -> &[usize] {
        let last = self.combined.last().or(self.keys.first());
        last.map_or(&[0], |dictionary| &dictionary.first_rows)
    }

    pub fn count(
        &mut self,
        rows: Range<usize>,
        amount: impl Fn(usize) -> A,
        stop: &Stop,
    ) -> Result<()> {
        let mut pace = Pace::new(stop);
        let (mut groups, mut classes) = ([0; BLOCK_ROWS], [0; BLOCK_ROWS]);
        for start in rows.clone().step_by(BLOCK_ROWS) {
            let block = start..rows.end.min(start + BLOCK_ROWS);
            let (groups, classes) = (&mut groups[..block.len()], &mut classes[..block.len()]);
            self.encode_groups(block.clone(), groups);
            self.classes.encode(self.table.labels, block.clone(), classes);
            self.make_room()?;
            let codes = groups.iter().zip(&*classes).zip(block);
            self.cells.add_all(codes.map(|((group, class), row)| (*group, *class, amount(row))));
            pace.advance(BLOCK_ROWS)?;
        }
        Ok(())
    }

    /// Adds the counts of later rows, whose codes are found by looking their first rows up here.
    pub fn absorb(&mut self, later: &Self, stop: &Stop) -> Result<()> {
        let mut pace = Pace::new(stop);
        let groups =
            codes_at(later.group_rows(), &mut pace, |rows, codes| self.encode_groups(rows, codes))?;
        let classes = codes_at(later.class_rows(), &mut pace, |rows, codes| {
            self.classes.encode(self.table.labels, rows, codes);
        })?;
        self.make_room()?;
        self.cells.absorb(&later.cells, &groups, &classes);
        Ok(())
    }

    fn make_room(&mut self) -> Result<()> {
        let (groups, classes) = (self.group_rows().len(), self.class_rows().len());
        if groups.max(classes) > MAX_CODES {
            return Err(Error::shape(
                "there are over 4 billion groups or classes: count them in parts",
            ));
        }
        self.cells.fit(groups, classes);
        Ok(())
    }

    fn encode_groups(&mut self, rows: Range<usize>, codes: &mut [u32]) {
        let mut keys = self.keys.iter_mut().zip(self.table.keys);
        if let Some((dictionary, column)) = keys.next() {
            dictionary.encode(column, rows.clone(), codes);
        }
        for ((dictionary, column), combined) in keys.zip(&mut self.combined) {
            self.key_codes.resize(codes.len(), 0);
            dictionary.encode(column, rows.clone(), &mut self.key_codes);
            combined.encode_pairs(rows.start, codes, &self.key_codes);
        }
    }

    fn group_of(&mut self, row: usize) -> u32 {
        let mut code = [0];
        self.encode_groups(row..row + 1, &mut code);
        code[0]
    }

    fn class_of(&mut self, row: usize) -> u32 {
        let mut code = [0];
        self.classes.encode(self.table.labels, row..row + 1, &mut code);
        code[0]
    }
}

/// The codes of some rows. Where many lie close together, it is quicker to encode all between.
fn codes_at(
    mut rows: &[usize],
    pace: &mut Pace,
    mut encode: impl FnMut(Range<usize>, &mut [u32]),
) -> Result<Vec<u32>> {
    const STEP: usize = 32;
    let (mut codes, mut block) = (Vec::with_capacity(rows.len()), [0; BLOCK_ROWS]);
    while let Some(&first) = rows.first() {
        let close = |pair: &&[usize]| {
            pair[0] < pair[1] && pair[1] < (pair[0] + STEP).min(first + BLOCK_ROWS)
        };
        let (some, rest) = rows.split_at(1 + rows.windows(2).take_while(close).count());
        let len = some[some.len() - 1] - first + 1;
        encode(first..first + len, &mut block[..len]);
        codes.extend(some.iter().map(|row| block[row - first]));
        pace.advance(len)?;
        rows = rest;
    }
    Ok(codes)
}

impl Counter<'_, i64> {
    /// Counts rows without weights: by histograms where single bytes come in long runs of a group.
    pub fn count_rows(&mut self, rows: Range<usize>, stop: &Stop) -> Result<()> {
        let run = match self.table.keys {
            [] => Some(usize::MAX),
            [key] => key.run_length().filter(|run| *run >= HISTOGRAM_ROWS.start),
            _ => None,
        };
        let (Some(bytes), Some(run)) = (self.table.labels.as_bytes(), run) else {
            return self.count(rows, |_| 1, stop);
        };
        let (mut pace, mut codes, mut start) = (Pace::new(stop), [None; 256], rows.start);
        while start < rows.end {
            let len = (rows.end - start).min(run - start % run).min(HISTOGRAM_ROWS.end);
            let (part, group) = (&bytes[start..start + len], self.group_of(start));
            let counts = (0..=u8::MAX).zip(histogram(part)).zip(&mut codes);
            for ((byte, count), code) in counts.filter(|((_, count), _)| *count > 0) {
                let first = || part.iter().position(|other| *other == byte).unwrap_or(0);
                let class = *code.get_or_insert_with(|| self.class_of(start + first()));
                self.make_room()?;
                self.cells.add(group, class, count.into());
            }
            pace.advance(len)?;
            start += len;
        }
        Ok(())
    }
}
