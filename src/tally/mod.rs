//! From labels and group keys to counts.
//!
//! [`count`] numbers the distinct labels and keys, and adds up each pair. It reports them by the
//! row where each first stands. The caller looks those rows up, decides on their order and on
//! which are the same, missing or ignored, and has [`Tally::arrange`] lay the counts out that way.

mod amount;
mod arrange;
mod cells;
pub mod column;
mod counter;
mod dictionary;
mod histogram;

use std::ops::Range;

pub use self::amount::{Amount, Weighted};
pub use self::arrange::{Arranged, MISSING};
use self::cells::ByGroup;
use self::column::Column;
use self::counter::Counter;
use crate::error::{Error, Result};
use crate::parallel::{self, Pace, Stop};
use crate::score::counts::Values;

/// Each thread's counts must be merged, so it should have many more rows than groups.
const ROWS_PER_THREAD: usize = 1 << 19;

pub struct Table<'a> {
    pub labels: &'a Column<'a>,
    pub keys: &'a [Column<'a>],
}

pub struct Tally<A: Amount> {
    pub group_rows: Vec<usize>,
    pub class_rows: Vec<usize>,
    cells: ByGroup<A>,
}

/// Counts the rows.
pub fn count(table: &Table, threads: usize, stop: &Stop) -> Result<Tally<i64>> {
    tally(table, threads, stop, &|counter, rows| counter.count_rows(rows, stop))
}

/// Adds up the rows' weights. A weight that is negative or not finite is an [`Error::Count`].
pub fn weigh(
    table: &Table,
    weights: Values,
    threads: usize,
    stop: &Stop,
) -> Result<Tally<Weighted>> {
    tally(table, threads, stop, &|counter, rows| {
        let mut pace = Pace::new(stop);
        for (row, value) in rows.clone().map(|row| (row, weights.get(row))) {
            if !(0.0..f64::INFINITY).contains(&value) {
                return Err(Error::Count { row, class: 0, value });
            }
            pace.advance(1)?;
        }
        counter.count(rows, |row| Weighted::row(weights.get(row)), stop)
    })
}

type Pass<'p, 'a, A> = dyn Fn(&mut Counter<'a, A>, Range<usize>) -> Result<()> + Sync + 'p;

fn tally<'a, A: Amount>(
    table: &'a Table<'a>,
    threads: usize,
    stop: &Stop,
    pass: &Pass<'_, 'a, A>,
) -> Result<Tally<A>> {
    let rows = table.labels.len();
    if table.keys.iter().any(|key| key.len() != rows) {
        return Err(Error::shape("each key needs one value for each label"));
    }
    let counter = divide(table, 0..rows, threads.min(rows / ROWS_PER_THREAD), stop, pass)?;
    let (group_rows, class_rows) = (counter.group_rows().to_vec(), counter.class_rows().to_vec());
    Ok(Tally { cells: counter.cells.into_groups(group_rows.len()), group_rows, class_rows })
}

/// Halves the rows until each thread has its own, so that the merges too run side by side.
fn divide<'a, A: Amount>(
    table: &'a Table<'a>,
    rows: Range<usize>,
    threads: usize,
    stop: &Stop,
    pass: &Pass<'_, 'a, A>,
) -> Result<Counter<'a, A>> {
    if threads <= 1 {
        let mut counter = Counter::new(table);
        pass(&mut counter, rows)?;
        return Ok(counter);
    }
    let middle = rows.end - rows.len() / threads * (threads / 2);
    let (earlier, later) = parallel::join(
        || divide(table, rows.start..middle, threads.div_ceil(2), stop, pass),
        || divide(table, middle..rows.end, threads / 2, stop, pass),
    );
    let mut counter = earlier?;
    counter.absorb(&later?, stop)?;
    Ok(counter)
}
