//! Reads text whose rows are count vectors, a few blocks at a time.

use super::blocks::Block;
use super::fault::{Flaw, Parsed, Result};
use super::json_lines::{self, JsonLines};
use super::table::{Format, Separator, Table};
use super::text::{Cell, is_gap, lines, looks_numeric, parse_number, shown};
use crate::parallel::Stop;

/// Enough for the scoring threads, and few enough to keep the memory small.
const BATCH_BYTES: usize = 4 << 20;
const KIND_ROWS: usize = 1000;

/// What most of a column's first cells hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Numbers,
    Lists,
    Text,
    Nothing,
}

/// Which columns are what.
pub struct Roles {
    /// Carried to the output as text.
    pub keys: Vec<usize>,
    /// A column for each class, or one column of lists.
    pub counts: Vec<usize>,
    pub is_list: bool,
    /// Whether a cell that is not a count becomes NaN, in place of an error.
    pub skip_invalid: bool,
}

#[derive(Default)]
pub struct Vectors {
    pub values: Vec<f64>,
    /// Where each row ends in `values`.
    pub ends: Vec<i64>,
    /// For each key, its cell in each row.
    pub keys: Vec<Vec<Option<Vec<u8>>>>,
    /// How much of the file was read.
    pub bytes: u64,
}

/// A count as it is written. `1,234` is refused: it is 1234 to some and 1.234 to others.
#[inline]
fn parse_count(cell: &[u8]) -> Option<f64> {
    if (1..16).contains(&cell.len()) && cell.iter().all(u8::is_ascii_digit) {
        let whole = cell.iter().fold(0, |sum, byte| 10 * sum + i64::from(byte - b'0'));
        return Some(whole as f64);
    }
    let number = parse_number(cell).or_else(|| {
        let (whole, fraction) = str::from_utf8(cell).ok()?.split_once(',')?;
        let is_decimal = fraction.len() != 3 || whole == "0";
        is_decimal.then(|| format!("{whole}.{fraction}").parse().ok())?
    });
    number.filter(|number| number.is_finite() && *number >= 0.0)
}

/// `1.200`, which is 1200 wherever spreadsheets write semicolons.
fn may_be_thousands(cell: &[u8]) -> bool {
    matches!(cell, [b'1'..=b'9', .., b'.', _, _, _] if cell.len() <= 7)
}

impl Roles {
    #[inline]
    fn push(
        &self,
        values: &mut Vec<f64>,
        (cell, count): (&[u8], Option<f64>),
        at: usize,
        class: impl FnOnce() -> String,
    ) -> Parsed<()> {
        match count {
            Some(count) => values.push(count),
            None if self.skip_invalid => values.push(f64::NAN),
            None => {
                let value = if cell.is_empty() { "empty".to_owned() } else { shown(cell) };
                let message = format!(
                    "the count of class {} is {value}, but must be finite and not negative, with \
                     no mark for thousands: correct it, pass --key if the column is not a class, \
                     or pass --invalid nan to give such rows NaN",
                    class()
                );
                return Err(Flaw::new(at, message));
            }
        }
        Ok(())
    }

    /// The values of a JSON list or object, but for those whose key is passed over.
    fn push_all(
        &self,
        values: &mut Vec<f64>,
        json: &[u8],
        at: usize,
        is_class: impl Fn(&[u8]) -> bool,
    ) -> Parsed<()> {
        let first = values.len();
        if !matches!(json, [b'[' | b'{', ..]) {
            // A lone number is no vector, so it must not pass for a count.
            let cell = [b"not a list: ", json].concat();
            return self.push(values, (&cell, None), at, || "0".to_owned());
        }
        let mut outcome = Ok(());
        let push = |key: Option<&[u8]>, value| {
            if outcome.is_ok() && key.is_none_or(&is_class) {
                let position = values.len() - first;
                outcome = self.push(values, (value, parse_count(value)), at, || {
                    key.map_or(position.to_string(), shown)
                });
            }
        };
        json_lines::entries(json, push).map_err(|error| json_lines::not_json(at, json, &error))?;
        outcome
    }
}

impl Table {
    pub fn kinds(&self) -> Vec<Kind> {
        let sample = self.blocks.sample();
        let block = Block { text: sample.text.to_vec(), origin: sample.origin };
        let all: Vec<_> = (0..self.columns.names.len()).collect();
        let kinds = [Kind::Text, Kind::Lists, Kind::Numbers];
        let (mut votes, mut rows) = (vec![[0_usize; 3]; all.len()], 0);
        // A flaw ends the vote, and is reported when the rows are read.
        drop(self.format.rows(&block, &all, |at, cells| {
            for (votes, cell) in votes.iter_mut().zip(cells) {
                match cell.as_deref().unwrap_or_default() {
                    [b'[' | b'{', rest @ ..] if is_list(rest) => votes[1] += 1,
                    cell if looks_numeric(cell) => votes[2] += 1,
                    cell => votes[0] += usize::from(!is_gap(cell)),
                }
            }
            rows += 1;
            if rows < KIND_ROWS { Ok(()) } else { Err(Flaw::new(at, "")) }
        }));
        let winner = |votes: [usize; 3]| {
            let cast = votes.into_iter().zip(kinds).filter(|&(count, _)| count > 0);
            cast.max_by_key(|&(count, _)| count).map_or(Kind::Nothing, |(_, kind)| kind)
        };
        votes.into_iter().map(winner).collect()
    }

    /// The next rows; none at the end of the file.
    pub fn next_vectors(&mut self, roles: &Roles, stop: &Stop) -> Result<Vectors> {
        let mut vectors =
            Vectors { keys: vec![Vec::new(); roles.keys.len()], ..Vectors::default() };
        let (mut block, mut read) = (Block::default(), 0);
        while (read < BATCH_BYTES || vectors.ends.is_empty())
            && self.format.next_block(&mut self.blocks, &mut block, stop)?
        {
            read += block.text.len();
            match &self.format {
                Format::JsonLines(json) if !roles.is_list => {
                    self.add_objects(json, &block, roles, &mut vectors)?;
                }
                _ => self.add_rows(&block, roles, &mut vectors)?,
            }
        }
        vectors.bytes = self.blocks.source.take_progress();
        Ok(vectors)
    }

    fn add_rows(&self, block: &Block, roles: &Roles, vectors: &mut Vectors) -> Result<()> {
        let has_semicolons = matches!(&self.format, Format::Delimited(rows) if rows.dialect.separator == Separator::Byte(b';'));
        let wanted = [&roles.keys[..], &roles.counts].concat();
        self.format.rows(block, &wanted, |at, cells| {
            let (keys, counts) = cells.split_at(roles.keys.len());
            for (cell, &column) in counts.iter().zip(&roles.counts) {
                let cell = cell.as_deref().unwrap_or(b"null");
                if roles.is_list {
                    roles.push_all(&mut vectors.values, cell, at, |_| true)?;
                } else {
                    let count =
                        parse_count(cell).filter(|_| !(has_semicolons && may_be_thousands(cell)));
                    roles.push(&mut vectors.values, (cell, count), at, || {
                        shown(self.columns.title(column))
                    })?;
                }
            }
            vectors.end_row(keys);
            Ok(())
        })
    }

    /// Objects from labels to counts. Each has its own classes, which no sample can list.
    fn add_objects(
        &self,
        json: &JsonLines,
        block: &Block,
        roles: &Roles,
        vectors: &mut Vectors,
    ) -> Result<()> {
        let is_class = |key: &[u8]| roles.keys.iter().all(|&column| json.key(column) != key);
        let mut lines = lines(&block.text);
        self.format.rows(block, &roles.keys, |at, keys| {
            let line = lines.next().map_or(&[][..], |(_, line)| line);
            roles.push_all(&mut vectors.values, line, at, is_class)?;
            vectors.end_row(keys);
            Ok(())
        })
    }
}

/// Whether what follows an opening bracket starts a list of numbers or an object.
fn is_list(rest: &[u8]) -> bool {
    let is_object = rest.ends_with(b"}");
    is_object || matches!(rest.trim_ascii_start(), [b'0'..=b'9' | b'-' | b']', ..])
}

impl Vectors {
    fn end_row(&mut self, keys: &[Cell]) {
        self.ends.push(self.values.len() as i64);
        for (column, key) in self.keys.iter_mut().zip(keys) {
            column.push(key.as_deref().map(<[u8]>::to_vec));
        }
    }
}
