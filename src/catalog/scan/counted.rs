//! A batch of counted files, with its labels and groups in order.

use super::spellings::Spellings;
use lrid_read::fault::{Note, Result};
use lrid_tally::{Tally, Value};

/// What became of a file.
pub struct Outcome {
    pub input: usize,
    /// Its position and name in an archive.
    pub member: Option<(usize, String)>,
    pub about: Result<About>,
}

#[derive(Default)]
pub struct About {
    pub target: String,
    pub notes: Vec<Note>,
    /// The classes that it declares, by their numbers in the tally.
    pub declared: Option<Vec<u32>>,
    /// Whether its format has a null of its own.
    pub has_nulls: bool,
    /// Where the files of a batch are kept apart: its counts, and the names of its columns.
    pub record: Vec<u8>,
    pub columns: String,
}

pub struct Counted {
    /// In the order of the input.
    pub files: Vec<Outcome>,
    /// Its keys are the file, and then those that were asked for.
    pub tally: Tally,
    pub labels: Spellings,
    pub keys: Vec<Spellings>,
    /// A file has a row for each of its groups, in order, and one row if it failed.
    pub file_of_row: Vec<i64>,
    /// For each key, the position of its spelling in each row.
    pub key_of_row: Vec<Vec<u32>>,
    pub row_of_group: Vec<i64>,
}

impl Counted {
    /// The first key of `tally` is a position in `outcomes`.
    pub fn new(tally: Tally, outcomes: Vec<Outcome>, fold: bool) -> Self {
        let mut files: Vec<_> = outcomes.into_iter().enumerate().collect();
        files.sort_by_key(|(_, file)| (file.input, file.member.as_ref().map(|(nth, _)| *nth)));
        let mut ranks = vec![0; files.len()];
        files.iter().zip(0..).for_each(|((arrival, _), rank)| ranks[*arrival] = rank);
        let files: Vec<_> = files.into_iter().map(|(_, file)| file).collect();

        // The groups of the tally, and then one for each failed file.
        let (codes, values) = (tally.group_keys(), tally.keys().collect::<Vec<_>>());
        let file = |code: &u32| match values[0].get(*code) {
            Value::Integer(arrival) => ranks[arrival as usize],
            Value::Null | Value::Bytes(_) => 0,
        };
        let failed = files.iter().zip(0..).filter(|(file, _)| file.about.is_err()).map(|it| it.1);
        let file_of_group: Vec<u32> = codes[0].iter().map(file).chain(failed).collect();
        let keys: Vec<_> = values[1..].iter().map(|values| Spellings::of_keys(values)).collect();
        let key_of_group = keys.iter().zip(&codes[1..]).map(|(key, codes)| {
            let mut positions: Vec<_> =
                codes.iter().map(|it| key.positions[*it as usize]).collect();
            positions.resize(file_of_group.len(), key.codes.len() as u32);
            positions
        });
        let key_of_group: Vec<_> = key_of_group.collect();

        let rows = key_of_group.iter().fold(file_of_group.clone(), |rows, key| ranked(&rows, key));
        let of_row = |of_group: &Vec<u32>| {
            let mut of_row = vec![0; rows.iter().max().map_or(0, |last| *last as usize + 1)];
            rows.iter().zip(of_group).for_each(|(row, value)| of_row[*row as usize] = *value);
            of_row
        };
        Self {
            file_of_row: of_row(&file_of_group).into_iter().map(i64::from).collect(),
            key_of_row: key_of_group.iter().map(of_row).collect(),
            row_of_group: rows[..codes[0].len()].iter().map(|row| i64::from(*row)).collect(),
            labels: Spellings::of_labels(tally.labels(), fold),
            files,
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
