//! What the first cells of a column hold, and whether they could be classes.

use std::hash::BuildHasher;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use foldhash::HashSet;
use foldhash::fast::FixedState;

use crate::columns::label_field;
use crate::columns::{Columns, Types};
use crate::fault::Result;
use crate::file_names::names_file;
use crate::nested::json_text::{entries, unquoted};
use crate::spelling::spell_rows;
use crate::text::{is_gap, looks_numeric, may_mark_thousands, number_of};
use crate::{Batch, Sink, Table};

/// With fewer rows than this, distinct values are no surprise.
const FEWEST_ID_ROWS: usize = 10;
/// With fewer than this, nor are repeated ones.
const FEWEST_CLASS_ROWS: usize = 5;
/// More distinct numbers than this are seldom classes, unless they are codes from 0 or 1.
const FEW_NUMBERS: usize = 12;
const SHARE_ROUNDING: f64 = 0.011;
/// So many items of its lists tell enough of a path.
const MOST_ITEMS: usize = 5000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fitness {
    /// It looks continuous, like an ID, like free text or like the names of files.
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
    /// Those of the fractions whose mark may as well part thousands.
    grouped: usize,
    truths: usize,
    nested: usize,
    words: usize,
    files: usize,
    dates: usize,
    /// The rows of a path that hold a list, whose items are taken for cells.
    lists: usize,
    range: Option<(f64, f64)>,
    sum: f64,
    hashes: HashSet<u64>,
    /// Whether there are rows past those that were seen.
    is_partial: bool,
}

struct Profiler<'a> {
    profiles: Vec<Profile>,
    wanted: &'a [usize],
    columns: &'a Columns,
    rows: usize,
}

/// Those of about the first `rows` of some columns. Of a path, the items of its lists are the cells.
pub fn profiles(table: &mut Table, wanted: &[usize], rows: usize) -> Vec<Profile> {
    let (columns, reader) = (&table.columns, &mut table.reader);
    let kind = |column: usize| match &columns.types {
        _ if columns.paths.contains(&column) => None,
        Types::Arrow(fields) => Some(fields[column].data_type()).filter(|it| it.is_nested()),
        _ => None,
    };
    // A nested column may hold pictures, and its type tells enough.
    let flat: Vec<_> = wanted.iter().copied().filter(|column| kind(*column).is_none()).collect();
    let profiles = flat.iter().map(|_| Profile::default()).collect();
    let mut sink = Profiler { profiles, wanted: &flat, columns, rows };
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
        let is_path = |column: &usize| self.columns.paths.contains(column);
        match (batch, &self.columns.types) {
            (Batch::Arrow { arrays, .. }, Types::Arrow(fields)) => {
                let columns = self.profiles.iter_mut().zip(*arrays).zip(self.wanted);
                for ((profile, array), &column) in columns {
                    let mut array = array.slice(0, array.len().min(self.rows));
                    if let Some(lists) = array.as_list_opt::<i64>() {
                        let ends = lists.offsets();
                        let (start, end) = (ends[0] as usize, ends[lists.len()] as usize);
                        profile.lists += lists.len();
                        array = lists.values().slice(start, (end - start).min(MOST_ITEMS));
                    }
                    if !spell_rows(&array, label_field(&fields[column]), |cell| profile.add(cell)) {
                        profile.nested += array.len();
                    }
                }
            }
            (Batch::Text { cells, .. }, types) => {
                for row in cells.chunks(self.wanted.len()) {
                    for ((profile, cell), column) in
                        self.profiles.iter_mut().zip(row).zip(self.wanted)
                    {
                        let cell = cell.as_deref().unwrap_or_default();
                        if cell.starts_with(b"[") && is_path(column) {
                            profile.add_items(cell);
                        } else if matches!(types, Types::Json) {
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
    fn add_items(&mut self, list: &[u8]) {
        self.lists += 1;
        if self.rows < MOST_ITEMS {
            drop(entries(list, |_, item| {
                self.nested += usize::from(matches!(item, [b'[' | b'{', ..]));
                self.add(&unquoted(item));
            }));
        }
    }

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
            self.sum += number;
            if number.fract() != 0.0 {
                self.fractions += 1;
                self.grouped += usize::from(b",.".iter().any(|it| may_mark_thousands(cell, *it)));
            }
        } else {
            let truths = [&b"true"[..], b"false"];
            self.truths += usize::from(truths.iter().any(|it| it.eq_ignore_ascii_case(cell)));
            self.dates += usize::from(is_date(cell));
            self.files += usize::from(names_file(cell));
            self.words += 1 + memchr::memchr_iter(b' ', cell).count();
        }
    }

    fn filled(&self) -> usize {
        self.numeric + self.vectors + self.texts
    }

    pub fn distinct(&self) -> usize {
        self.hashes.len()
    }

    pub fn is_all_distinct(&self) -> bool {
        self.hashes.len() == self.rows && self.rows > 1
    }

    /// Whether it holds the rounded shares, or percentages, of the numbers of another column.
    pub fn holds_shares_of(&self, counts: &Self) -> bool {
        let (Some(own), Some(other)) = (self.range, counts.range) else { return false };
        let is_near = |one: f64, other: f64| (one - other).abs() <= SHARE_ROUNDING;
        [1.0, 100.0].iter().any(|whole| is_near(self.sum / whole, 1.0))
            && is_near(own.0 / self.sum, other.0 / counts.sum)
            && is_near(own.1 / self.sum, other.1 / counts.sum)
            && (self.numbers, counts.numbers) == (self.rows, self.rows)
            && self.fractions > 0
    }

    /// A few stray words do not make a column of numbers any less of one.
    pub fn holds_numbers(&self) -> bool {
        2 * self.numbers > self.filled()
    }

    /// Whether it holds only truth values, or whole numbers from `least` to 1.
    pub fn is_mark_from(&self, least: f64) -> bool {
        let (low, high) = self.range.unwrap_or_default();
        let are_marks = self.numbers + self.truths == self.filled() && self.fractions == 0;
        self.filled() > 0 && are_marks && low >= least && high <= 1.0
    }

    pub fn is_empty(&self) -> bool {
        self.filled() == 0
    }

    pub fn has_lists(&self) -> bool {
        self.lists > 0
    }

    pub fn holds_file_names(&self) -> bool {
        2 * self.files > self.filled()
    }

    /// Whether it holds measurements, which a regression may predict.
    pub fn holds_amounts(&self, name: &str) -> bool {
        let (low, high) = self.range.unwrap_or_default();
        let counts_rows = self.is_all_distinct() && high - low + 1.0 == self.rows as f64;
        self.holds_numbers() && (self.has_fractions() || !(counts_rows || names_id(name)))
    }

    /// Whether it only says which row this is.
    pub fn is_key(&self) -> bool {
        !self.has_fractions() && (self.is_all_distinct() || self.is_id(""))
    }

    /// Whether its numbers are whole, if their marks part thousands.
    pub fn may_be_whole(&self) -> bool {
        self.fractions == self.grouped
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
        let is_content = self.is_prose() || self.holds_file_names() || 2 * self.dates > filled;
        if self.is_nested() || self.is_id(name) || is_continuous || is_content {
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

/// Whether it starts as `2024-03-01` or `1/3/2024` does.
fn is_date(cell: &[u8]) -> bool {
    let digits = |part: &[u8]| part.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let mut parts = cell.splitn(3, |byte| b"-/.".contains(byte));
    let mut whole = || parts.next().filter(|part| digits(part) == part.len()).map(<[u8]>::len);
    let (first, second) = (whole(), whole());
    let lengths = (first, second, parts.next().map(digits));
    matches!(lengths, (Some(4), Some(1 | 2), Some(1 | 2)) | (Some(1 | 2), Some(1 | 2), Some(4)))
}

/// Whether numbers under this name say which row it is.
pub fn names_id(name: &str) -> bool {
    let last_word = name.rsplit([' ', '_', '-', '.']).next().unwrap_or_default();
    last_word.eq_ignore_ascii_case("id")
        || name.ends_with("Id")
        || ["index", "row"].iter().any(|word| word.eq_ignore_ascii_case(name))
}
