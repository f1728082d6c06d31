//! Counts columns that are in memory, on several threads.

use std::ops::Range;

use super::column::Column;
use super::dictionary::Dictionary;
use super::lists::Lists;
use super::{Amount, Tally, Values, Weighted};
use lrid_core::error::{Error, Result};
use lrid_core::parallel::{self, Pace, Stop};
use lrid_core::score::counts::Values as Numbers;

/// Each thread's counts must be merged, so it should have many more rows than groups.
const ROWS_PER_THREAD: usize = 1 << 19;

/// A label and keys for each row.
pub struct Samples<'a> {
    pub labels: &'a Column<'a>,
    pub keys: &'a [Column<'a>],
    /// Where rows have several labels, which of them are whose.
    pub lists: Option<&'a Lists<'a>>,
}

impl<'a> Samples<'a> {
    pub fn new(labels: &'a Column<'a>, keys: &'a [Column<'a>]) -> Self {
        Self { labels, keys, lists: None }
    }
}

/// A column's distinct values, and the number of each row's.
pub fn numbered(column: &Column) -> (Values, Vec<u32>) {
    let (mut dictionary, mut codes) = (Dictionary::default(), vec![0; column.len()]);
    dictionary.encode(column, 0..column.len(), &mut codes);
    (dictionary.values, codes)
}

/// Counts the rows.
pub fn count(samples: &Samples, threads: usize, stop: &Stop) -> Result<Tally> {
    tally(samples, threads, &|tally, rows| tally.push_rows(samples, rows, stop))
}

/// Adds up the rows' weights. A weight that is negative or not finite is an [`Error::Count`].
///
/// With `repeats`, each row stands for that many, and its weight is that of them all.
pub fn weigh(
    samples: &Samples,
    weights: Numbers,
    repeats: Option<Numbers>,
    threads: usize,
    stop: &Stop,
) -> Result<Tally<Weighted>> {
    let amount =
        |row| Weighted::new(repeats.map_or(1, |repeats| repeats.get(row) as i64), weights.get(row));
    tally(samples, threads, &|tally, rows| {
        let mut pace = Pace::new(stop);
        for (row, value) in rows.clone().map(|row| (row, weights.get(row))) {
            if !(0.0..f64::INFINITY).contains(&value) {
                return Err(Error::Count { row, class: 0, value });
            }
            pace.advance(1)?;
        }
        tally.push(samples, rows, amount, stop)
    })
}

type Pass<'a, A> = dyn Fn(&mut Tally<A>, Range<usize>) -> Result<()> + Sync + 'a;

fn tally<A: Amount>(samples: &Samples, threads: usize, pass: &Pass<A>) -> Result<Tally<A>> {
    let rows = samples.lists.map_or(samples.labels.len(), Lists::rows);
    if samples.lists.is_some_and(|lists| lists.items() != samples.labels.len()) {
        return Err(Error::shape("the lists do not fit their labels"));
    }
    if samples.keys.iter().any(|key| key.len() != rows) {
        return Err(Error::shape("each key needs one value for each label"));
    }
    divide(samples.keys.len(), 0..rows, threads.min(rows / ROWS_PER_THREAD), pass)
}

/// Halves the rows until each thread has its own, so that the merges too run side by side.
fn divide<A: Amount>(
    keys: usize,
    rows: Range<usize>,
    threads: usize,
    pass: &Pass<A>,
) -> Result<Tally<A>> {
    if threads <= 1 {
        let mut tally = Tally::new(keys);
        pass(&mut tally, rows)?;
        return Ok(tally);
    }
    let middle = rows.end - rows.len() / threads * (threads / 2);
    let (earlier, later) = parallel::join(
        || divide(keys, rows.start..middle, threads.div_ceil(2), pass),
        || divide(keys, middle..rows.end, threads / 2, pass),
    );
    let mut tally = earlier?;
    tally.merge(&later?)?;
    Ok(tally)
}
