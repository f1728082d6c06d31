//! A batch of counted data sets, with its labels and groups in order.

use lrid_tally::{Tally, Value};

use super::finished::Head;
use super::record::Sum;
use super::spellings::Spellings;

pub struct Summary {
    pub head: Head,
    /// The classes that it declares, by their numbers in the tally.
    pub declared: Option<Vec<u32>>,
    /// Whether its format has a null of its own.
    pub has_nulls: bool,
}

pub struct Counted {
    pub datasets: Vec<Summary>,
    /// Its keys are the data set, any split, and then those that were asked for.
    pub tally: Tally,
    /// The rows, files or pictures of each group of the tally, where that is known.
    pub items: Vec<Option<u64>>,
    /// The samples that repeat a class within an item: a group, a label and a count.
    pub repeats: Vec<(u32, u32, i64)>,
    pub labels: Spellings,
    pub keys: Vec<Spellings>,
    /// A data set has a row for each of its groups, in order, and one row if it failed.
    pub dataset_of_row: Vec<i64>,
    /// For each key, the position of its spelling in each row.
    pub key_of_row: Vec<Vec<u32>>,
    pub row_of_group: Vec<i64>,
}

impl Counted {
    pub fn empty(keys: usize) -> Self {
        Self::new(Sum::new(1 + keys), Vec::new(), false)
    }

    /// The first key of the sum is a position in `datasets`.
    pub(super) fn new(
        Sum { tally, items, repeats }: Sum,
        datasets: Vec<Summary>,
        fold: bool,
    ) -> Self {
        // The groups of the tally, and then one for each failed data set.
        let (codes, values) = (tally.group_keys(), tally.keys().collect::<Vec<_>>());
        let dataset = |code: &u32| match values[0].get(*code) {
            Value::Integer(nth) => nth as u32,
            Value::Null | Value::Bytes(_) => 0,
        };
        let failed = datasets.iter().zip(0..).filter(|it| it.0.head.error.is_some()).map(|it| it.1);
        let dataset_of_group: Vec<u32> = codes[0].iter().map(dataset).chain(failed).collect();
        let keys: Vec<_> = values[1..].iter().map(|values| Spellings::of_keys(values)).collect();
        let key_of_group = keys.iter().zip(&codes[1..]).map(|(key, codes)| {
            let mut positions: Vec<_> =
                codes.iter().map(|it| key.positions[*it as usize]).collect();
            positions.resize(dataset_of_group.len(), key.codes.len() as u32);
            positions
        });
        let key_of_group: Vec<_> = key_of_group.collect();

        let rows =
            key_of_group.iter().fold(dataset_of_group.clone(), |rows, key| ranked(&rows, key));
        let of_row = |of_group: &Vec<u32>| {
            let mut of_row = vec![0; rows.iter().max().map_or(0, |last| *last as usize + 1)];
            rows.iter().zip(of_group).for_each(|(row, value)| of_row[*row as usize] = *value);
            of_row
        };
        Self {
            dataset_of_row: of_row(&dataset_of_group).into_iter().map(i64::from).collect(),
            key_of_row: key_of_group.iter().map(of_row).collect(),
            row_of_group: rows[..codes[0].len()].iter().map(|row| i64::from(*row)).collect(),
            labels: Spellings::of_labels(tally.labels(), fold),
            datasets,
            items,
            repeats,
            tally,
            keys,
        }
    }
}

/// The rank of each pair among the distinct pairs.
fn ranked(first: &[u32], second: &[u32]) -> Vec<u32> {
    let pairs =
        first.iter().zip(second).map(|(one, other)| u64::from(*one) << 32 | u64::from(*other));
    let mut order: Vec<_> = pairs.zip(0_u32..).collect();
    order.sort_unstable_by_key(|(pair, _)| *pair);
    let mut ranks = vec![0; order.len()];
    for (same, rank) in order.chunk_by(|one, other| one.0 == other.0).zip(0..) {
        for (_, at) in same {
            ranks[*at as usize] = rank;
        }
    }
    ranks
}
