//! Counts the samples that repeat a class within their item. A class's count, less its repeats, is
//! the number of items that hold it. Only the latest items are kept in memory.

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_tally::{Legend, Tally, Value, Values};

use super::spellings::Spelling;

/// A group, a label and a count.
pub type Pairs = Vec<(u32, u32, i64)>;

/// Adds the repeats of `recent`, whose last key is the item, to `repeats`, which lacks that key.
///
/// `spelled` are the labels of `recent`, and `weight` is what one sample of an item counts for.
pub fn add(
    repeats: &mut Tally,
    recent: &Tally,
    (spelled, fold): (&Values, bool),
    weight: impl Fn(Value) -> i64,
) -> Result<()> {
    // Two spellings of one class may stand in one item.
    let mut firsts = HashMap::default();
    let class_of = |(label, code)| {
        let identity = Spelling::of(label, fold).map(|label| label.identity().into_owned());
        *firsts.entry(identity).or_insert(code)
    };
    let classes: Vec<u32> = spelled.iter().zip(0..).map(class_of).collect();
    let codes = recent.group_keys();
    let mut keys: Vec<_> = recent.keys().zip(codes.iter().map(Vec::as_slice)).collect();
    let Some((items, item_of_group)) = keys.pop() else { return Ok(()) };
    let mut pairs: Pairs = recent.entry_list();
    without_firsts(
        &mut pairs,
        |label| classes[label as usize],
        |group| weight(items.get(item_of_group[group as usize])),
    );
    let (labels, group_rows) = (recent.labels(), recent.group_rows());
    repeats.add(&Legend { labels, shared: &[], keys: &keys, group_rows }, &pairs).map(drop)
}

/// Takes one sample of each class out of each group, which is one item.
pub fn without_firsts(pairs: &mut Pairs, class: impl Fn(u32) -> u32, weight: impl Fn(u32) -> i64) {
    let mut seen = HashSet::default();
    pairs.retain_mut(|(group, label, count)| {
        if seen.insert((*group, class(*label))) {
            *count -= weight(*group);
        }
        *count > 0
    });
}

/// The pairs of `repeats`, by the numbers that their groups and labels have in `tally`.
pub fn numbered_as_in(tally: &mut Tally, repeats: &Tally) -> Result<Pairs> {
    let groups = groups_in(tally, repeats)?;
    Ok(renumbered(tally, &groups, repeats.labels(), repeats.entries()))
}

/// The number in `tally` of each group of `other`, which has the same keys.
pub fn groups_in(tally: &mut Tally, other: &Tally) -> Result<Vec<u32>> {
    let (codes, labels) = (other.group_keys(), &Values::default());
    let keys: Vec<_> = other.keys().zip(codes.iter().map(Vec::as_slice)).collect();
    tally.add(&Legend { labels, shared: &[], keys: &keys, group_rows: other.group_rows() }, &[])
}

/// `groups` are the numbers in `tally` of the groups of `pairs`, and `labels` are their labels.
pub fn renumbered(
    tally: &mut Tally,
    groups: &[u32],
    labels: &Values,
    pairs: impl Iterator<Item = (u32, u32, i64)>,
) -> Pairs {
    let renumber = |(group, label, count): (u32, u32, i64)| {
        Some((*groups.get(group as usize)?, tally.declare(labels.get(label)), count))
    };
    pairs.filter_map(renumber).collect()
}
