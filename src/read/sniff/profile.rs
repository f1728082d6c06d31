//! What the first cells of a column hold, and whether they could be classes.

use std::hash::BuildHasher;

use arrow_array::Array;
use foldhash::HashSet;
use foldhash::fast::FixedState;

use crate::columns::Types;
use crate::fault::Result;
use crate::json_text::unquoted;
use crate::spelling::spell_rows;
use crate::text::{is_gap, looks_numeric, number_of};
use crate::{Batch, Sink, Table};

/// With fewer rows than this, distinct values are no surprise.
const FEWEST_ID_ROWS: usize = 10;
/// With fewer than this, nor are repeated ones.
const FEWEST_CLASS_ROWS: usize = 5;
/// More distinct numbers than this are seldom classes, unless they are codes from 0 or 1.
const FEW_NUMBERS: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub enum Fitness {
    /// It looks continuous, like an ID or like free text.
    Unfit,
    /// Nothing rules classes out, but it has one value, or none that comes again.
    Unproven,
    /// Some values come again.
    Possible,
    /// It has one value so far, as where the rows are sorted by class.
    Sorted,
    /// It has the few, repeated values of classes.
    Plausible,
}

#[derive(Default)]
pub struct Profile {
    pub rows: usize,
    /// Cells with digits and no words, which takes in amounts and dates.
    pub numeric: usize,
    /// Lists of numbers, and objects.
    pub vectors: usize,
    pub texts: usize,
    numbers: usize,
    fractions: usize,
    truths: usize,
    nested: usize,
    words: usize,
    range: Option<(f64, f64)>,
    hashes: HashSet<u64>,
    /// Whether there are rows past those that were seen.
    is_partial: bool,
}

struct Profiler<'a> {
    profiles: Vec<Profile>,
    wanted: &'a [usize],
    types: &'a Types,
    rows: usize,
}

/// Those of about the first `rows` of some of the table's own columns.
pub fn profiles(table: &mut Table, wanted: &[usize], rows: usize) -> Vec<Profile> {
    let (types, reader) = (&table.columns.types, &mut table.reader);
    let kind = |column: usize| match types {
        Types::Arrow(fields) => Some(fields[column].data_type()).filter(|it| it.is_nested()),
        _ => None,
    };
    // A nested column may hold pictures, and its type tells enough.
    let flat: Vec<_> = wanted.iter().copied().filter(|column| kind(*column).is_none()).collect();
    let profiles = flat.iter().map(|_| Profile::default()).collect();
    let mut sink = Profiler { profiles, wanted: &flat, types, rows };
    let is_partial = !flat.is_empty() && !reader.preview(&flat, rows, &mut sink);
    let mut seen = sink.profiles.into_iter();
    let profile = |column: &usize| match kind(*column) {
        Some(_) => Profile { nested: 1, ..Profile::default() },
        None => Profile { is_partial, ..seen.next().unwrap_or_default() },
    };
    wanted.iter().map(profile).collect()
}

impl Sink for Profiler<'_> {
    fn push(&mut self, batch: &Batch) -> Result<()> {
        match (batch, self.types) {
            (Batch::Arrow { arrays, .. }, Types::Arrow(fields)) => {
                let columns = self.profiles.iter_mut().zip(*arrays).zip(self.wanted);
                for ((profile, array), &column) in columns {
                    let array = array.slice(0, array.len().min(self.rows));
                    if !spell_rows(&array, &fields[column], |cell| profile.add(cell)) {
                        profile.nested += array.len();
                    }
                }
            }
            (Batch::Text { cells, .. }, types) => {
                for row in cells.chunks(self.wanted.len()) {
                    for (profile, cell) in self.profiles.iter_mut().zip(row) {
                        let cell = cell.as_deref().unwrap_or_default();
                        if matches!(types, Types::Json) {
                            profile.nested += usize::from(matches!(cell, [b'[' | b'{', ..]));
                            profile.add(&unquoted(cell));
                        } else {
                            profile.add(cell);
                        }
                    }
                }
            }
            (Batch::Arrow { .. }, _) => {}
        }
        Ok(())
    }
}

impl Profile {
    fn add(&mut self, cell: &[u8]) {
        self.rows += 1;
        match cell {
            [b'{', .., b'}'] => self.vectors += 1,
            [b'[', rest @ ..]
                if matches!(rest.trim_ascii_start(), [b'0'..=b'9' | b'-' | b']', ..]) =>
            {
                self.vectors += 1;
            }
            _ if looks_numeric(cell) => self.numeric += 1,
            _ if is_gap(cell) => return,
            _ => self.texts += 1,
        }
        self.hashes.insert(FixedState::default().hash_one(cell));
        if let Some(number) = number_of(cell) {
            let (low, high) = self.range.unwrap_or((number, number));
            self.range = Some((low.min(number), high.max(number)));
            self.numbers += 1;
            self.fractions += usize::from(number.fract() != 0.0);
        } else {
            let truths = [&b"true"[..], b"false"];
            self.truths += usize::from(truths.iter().any(|it| it.eq_ignore_ascii_case(cell)));
            self.words += 1 + memchr::memchr_iter(b' ', cell).count();
        }
    }

    fn filled(&self) -> usize {
        self.numeric + self.vectors + self.texts
    }

    pub fn is_all_distinct(&self) -> bool {
        self.hashes.len() == self.rows && self.rows > 1
    }

    /// A few stray words do not make a column of numbers any less of one.
    pub fn holds_numbers(&self) -> bool {
        2 * self.numbers > self.filled()
    }

    pub fn is_zero_or_one(&self) -> bool {
        let (low, high) = self.range.unwrap_or_default();
        let are_marks = self.numbers + self.truths == self.filled() && self.fractions == 0;
        self.filled() > 0 && are_marks && low >= 0.0 && high <= 1.0
    }

    pub fn has_fractions(&self) -> bool {
        self.fractions > 0
    }

    pub fn holds_words(&self) -> bool {
        2 * self.texts > self.filled()
    }

    pub fn is_prose(&self) -> bool {
        let (filled, is_varied) = (self.filled(), 4 * self.hashes.len() > self.filled());
        self.words >= 12 * filled.max(1) || (self.words >= 4 * filled && is_varied)
    }

    /// Whether more rows than these `rows` would hardly change its fitness.
    pub fn is_settled(&self, rows: usize) -> bool {
        let is_varied = 2 * self.hashes.len() > rows;
        !self.is_partial
            || self.nested > 0
            || (is_varied && (self.fractions > 0 || self.is_prose()))
    }

    pub fn is_nested(&self) -> bool {
        self.nested > 0
    }

    pub fn is_id(&self, name: &str) -> bool {
        (self.filled() >= FEWEST_ID_ROWS && 10 * self.hashes.len() >= 9 * self.filled())
            || (self.is_all_distinct() && names_id(name))
    }

    pub fn fitness(&self, name: &str) -> Fitness {
        let (filled, distinct) = (self.filled(), self.hashes.len());
        let is_few = distinct <= FEW_NUMBERS;
        let (low, high) = self.range.unwrap_or_default();
        let are_codes = (-1.0..=1.0).contains(&low) && high <= 2.0 * distinct as f64;
        let is_continuous = match self.fractions {
            // Dates and amounts.
            _ if !self.holds_numbers() => 2 * self.numeric > filled && distinct > 2 * FEW_NUMBERS,
            // A sample of many classes has codes from near 0, with few gaps.
            0 => {
                !is_few
                    && 5 * distinct > filled
                    && (high > 5.0 * distinct as f64 || low.abs() > 1.0 + high / 30.0)
            }
            _ => !is_few || 10 * distinct > filled,
        };
        if self.is_nested() || self.is_id(name) || is_continuous || self.is_prose() {
            return Fitness::Unfit;
        }
        if filled == 0 {
            return if self.is_partial { Fitness::Unproven } else { Fitness::Unfit };
        }
        if distinct == filled || (distinct == 1 && !self.is_partial) {
            return Fitness::Unproven;
        }
        if distinct == 1 {
            return Fitness::Sorted;
        }
        let is_repeated = filled >= FEWEST_CLASS_ROWS && 3 * distinct <= 2 * filled;
        let is_like_codes = self.fractions == 0 && (is_few || are_codes);
        if is_repeated && (!self.holds_numbers() || is_like_codes) {
            Fitness::Plausible
        } else {
            Fitness::Possible
        }
    }
}

/// Whether numbers under this name say which row it is.
pub fn names_id(name: &str) -> bool {
    let last_word = name.rsplit([' ', '_', '-', '.']).next().unwrap_or_default();
    last_word.eq_ignore_ascii_case("id")
        || name.ends_with("Id")
        || ["index", "row"].iter().any(|word| word.eq_ignore_ascii_case(name))
}
