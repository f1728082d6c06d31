//! What a feature that comes as text holds: numbers after all, or words.

use foldhash::HashMap;

use lrid_read::text::{may_mark_thousands, number_of, parse_number};

#[derive(Debug, PartialEq)]
pub enum Content<'a> {
    /// NaN is a gap.
    Numbers { values: Vec<f64>, has_decimal_commas: bool },
    Words {
        /// For each cell, the rank of its text, or -1 for a gap. `None` if there are too many.
        ranks: Option<Vec<i32>>,
        /// The first that is no number.
        example: &'a str,
        /// Whether most of the distinct texts are numbers, so that the others may be slips.
        is_mostly_numbers: bool,
    },
}

pub fn content_of<'a>(cells: &[Option<&'a str>], max_words: usize) -> Content<'a> {
    let numbers = |parse: fn(&[u8]) -> Option<f64>| {
        let number =
            |cell: Option<&'a str>| cell.map_or(Ok(f64::NAN), |it| parse(it.as_bytes()).ok_or(it));
        cells.iter().copied().map(number).collect::<Result<Vec<_>, _>>()
    };
    let example = match numbers(parse_number) {
        Ok(values) => return Content::Numbers { values, has_decimal_commas: false },
        Err(word) => word,
    };
    // Commas are decimal if no number has a point, and some comma cannot mark thousands.
    let is_decimal = |cell: &&str| cell.contains(',') && !may_mark_thousands(cell.as_bytes(), b',');
    if let Ok(values) = numbers(|cell| number_of(cell).filter(|_| !cell.contains(&b'.')))
        && cells.iter().flatten().any(is_decimal)
    {
        return Content::Numbers { values, has_decimal_commas: true };
    }
    let mut ranks = HashMap::default();
    let is_few = cells.iter().flatten().all(|word| {
        ranks.insert(*word, 0);
        ranks.len() <= max_words
    });
    let mut words: Vec<_> = ranks.keys().copied().collect();
    words.sort_unstable();
    let n_numbers = words.iter().filter(|word| number_of(word.as_bytes()).is_some()).count();
    let is_mostly_numbers = 2 * n_numbers > words.len();
    ranks.extend(words.into_iter().zip(0..));
    let ranks =
        is_few.then(|| cells.iter().map(|cell| cell.map_or(-1, |word| ranks[word])).collect());
    Content::Words { ranks, example, is_mostly_numbers }
}
