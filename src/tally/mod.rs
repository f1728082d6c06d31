//! From labels and group keys to counts.
//!
//! [`count`] numbers the distinct labels and keys, and adds up each pair. It reports them by the
//! row where each first stands. The caller looks those rows up, decides on their order and on
//! which are the same, missing or ignored, and has [`Tally::arrange`] lay the counts out that way.

mod cells;
pub mod column;
mod counter;
mod dictionary;
mod histogram;

use std::ops::Range;

pub use self::cells::{Amount, Weighted};
use self::cells::{Buckets, ByGroup};
use self::column::Column;
use self::counter::Counter;
use crate::counts::Values;
use crate::error::{Error, Result};
use crate::parallel::{self, Pace, Stop};

/// Each thread's counts must be merged, so it should have many more rows than groups.
const ROWS_PER_THREAD: usize = 1 << 19;

/// In a map of classes: the label is missing. Any other negative entry leaves it out.
pub const MISSING: i64 = -1;

pub struct Table<'a> {
    pub labels: &'a Column<'a>,
    pub keys: &'a [Column<'a>],
}

pub struct Tally<A> {
    pub group_rows: Vec<usize>,
    pub class_rows: Vec<usize>,
    cells: ByGroup<A>,
}

/// Counts the rows.
pub fn count(table: &Table, threads: usize, stop: &Stop) -> Result<Tally<u64>> {
    tally(table, threads, stop, &|counter, rows| {
        counter.count_rows(rows, stop)
    })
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
                return Err(Error::Count {
                    row,
                    class: 0,
                    value,
                });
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
    let counter = divide(
        table,
        0..rows,
        threads.min(rows / ROWS_PER_THREAD),
        stop,
        pass,
    )?;
    let (group_rows, class_rows) = (counter.group_rows().to_vec(), counter.class_rows().to_vec());
    Ok(Tally {
        cells: counter.cells.into_groups(group_rows.len()),
        group_rows,
        class_rows,
    })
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

/// Compressed sparse rows, with the positive sums only, and each row's missing labels.
pub struct Arranged<A> {
    pub offsets: Vec<i64>,
    pub positions: Vec<i32>,
    pub weights: Vec<f64>,
    pub missing: Vec<A>,
}

impl<A: Amount> Tally<A> {
    /// Sends each group to one of `rows`, and each class to a position. Those that meet add up.
    pub fn arrange(
        &self,
        group_map: &[i64],
        rows: usize,
        class_map: &[i64],
        stop: &Stop,
    ) -> Result<Arranged<A>> {
        let fits = group_map.len() == self.group_rows.len()
            && class_map.len() == self.class_rows.len()
            && group_map.iter().all(|row| (0..rows as i64).contains(row))
            && class_map
                .iter()
                .all(|position| i32::try_from(*position).is_ok());
        if !fits {
            return Err(Error::shape("the maps do not fit the groups and classes"));
        }
        let members = Buckets::new(
            rows,
            group_map.iter().map(|row| *row as usize).zip(0usize..),
        );
        let mut arranged = Arranged {
            offsets: vec![0],
            positions: Vec::new(),
            weights: Vec::new(),
            missing: vec![A::default(); rows],
        };
        let mut order = Vec::new();
        let (mut pace, mut sums) = (
            Pace::new(stop),
            vec![
                A::default();
                class_map
                    .iter()
                    .max()
                    .map_or(0, |last| (last + 1).max(0) as usize)
            ],
        );
        for (row, missing) in arranged.missing.iter_mut().enumerate() {
            for group in members.get(row) {
                self.cells.get(*group).for_each(|(class, amount)| {
                    match class_map[class as usize] {
                        MISSING => missing.add(amount),
                        ..0 => {}
                        position => {
                            let sum = &mut sums[position as usize];
                            if sum.rows() == 0 {
                                order.push(position as i32);
                            }
                            sum.add(amount);
                        }
                    }
                });
            }
            pace.advance(order.len() + 1)?;
            order.sort_unstable();
            for position in order.drain(..) {
                let weight = std::mem::take(&mut sums[position as usize]).weight();
                if weight > 0.0 {
                    arranged.positions.push(position);
                    arranged.weights.push(weight);
                }
            }
            arranged.offsets.push(arranged.weights.len() as i64);
        }
        Ok(arranged)
    }
}
