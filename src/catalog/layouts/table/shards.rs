//! Which numbered files are shards, and whether a set of them is whole.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use lrid_read::text::grouped;
use lrid_store::paths::has_extension;
use lrid_store::tree::{Tree, parent_and_name};

use super::names::{Key, Name, is_padded, joined, with_number};

/// From this many digits on, a number with zeros in front is that of a shard.
const PADDED_DIGITS: usize = 3;

/// A quick look at the names, for a hint.
pub fn has_shards(tree: &Tree) -> bool {
    let is_digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let is_shard = |name: &str| {
        name.strip_prefix("part").and_then(|it| it.strip_prefix(['-', '.'])).is_some_and(is_digit)
            || name.split_once("-of-").is_some_and(|(_, total)| is_digit(total))
    };
    tree.folders.iter().any(|folder| !folder.files.is_empty() && folder.path.contains('='))
        || tree.files.iter().any(|file| is_shard(&file.name))
}

/// Whether this is a part of text as Spark and Hive name it. They write one even with no rows.
pub fn may_be_blank(name: &str) -> bool {
    let is_part = name.starts_with("part-") || name.starts_with("000");
    is_part && !name.contains("-of-") && !has_extension(name, &["parquet", "arrow", "orc", "avro"])
}

#[derive(Clone, Copy)]
enum Numbers {
    Padded,
    Counting,
    Folds,
}

/// In `train_0` and `train_1` a number is a shard's, unless every split has the same ones. Then it
/// may be a fold's or a year's, and each is a data set of its own.
pub fn settle_numbers(names: &mut [Name]) {
    let mut numbers: HashMap<Key, BTreeMap<Option<&str>, BTreeSet<&str>>> = HashMap::default();
    for name in &*names {
        if let Some(number) = name.number {
            let by_split = numbers.entry(name.key()).or_default();
            by_split.entry(name.split.as_deref()).or_default().insert(number);
        }
    }
    let verdict = |by_split: &BTreeMap<_, BTreeSet<&str>>| {
        let mut all = by_split.values().flatten();
        let is_same = by_split.len() > 1 && by_split.values().is_sorted_by(|one, next| one == next);
        if all.clone().any(|number| number.len() >= PADDED_DIGITS && is_padded(number)) {
            Numbers::Padded
        } else if !is_same && all.any(|number| number.parse().is_ok_and(|it: u32| it <= 1)) {
            Numbers::Counting
        } else {
            Numbers::Folds
        }
    };
    let verdicts: HashMap<_, _> = numbers.iter().map(|(key, it)| (*key, verdict(it))).collect();
    let verdicts: Vec<_> = names.iter().map(|it| Some((it.number?, verdicts[&it.key()]))).collect();
    for (name, verdict) in names.iter_mut().zip(verdicts) {
        match verdict {
            Some((_, Numbers::Padded)) => (name.is_shard, name.number) = (true, None),
            Some((_, Numbers::Counting)) => name.is_shard = true,
            Some((number, Numbers::Folds)) => {
                (name.rest, name.number) = (joined(&name.rest, number), None);
            }
            None => {}
        }
    }
}

/// Shards beside those of a usual split are a split too, as `extra-00000-of-00001`.
pub fn settle_other_splits(names: &mut [Name]) {
    let sharded = names.iter().filter(|it| it.split.is_some() && it.is_shard && it.rest.is_empty());
    let sharded: HashSet<_> = sharded.map(|it| (it.folder, it.extension.clone())).collect();
    for name in names.iter_mut().filter(|name| name.split.is_none() && name.is_shard) {
        let (above, parent) = parent_and_name(name.folder);
        if !name.rest.is_empty() && sharded.contains(&(name.folder, name.extension.clone())) {
            name.split = Some(std::mem::take(&mut name.rest));
        } else if name.rest.is_empty() && sharded.contains(&(above, name.extension.clone())) {
            (name.folder, name.split) = (above, Some(parent.to_owned()));
        }
    }
}

/// The fault of the shards of one split. Each of its folders may have a numbered set of its own.
pub fn missing_shard(tree: &Tree, shards: &[&Name]) -> Option<String> {
    let mut sets: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for shard in shards {
        if let Some((number, total)) = shard.one_of {
            let file = shard.table.file;
            sets.entry(tree.files[file].folder).or_default().push((number, total, file));
        }
    }
    sets.values().find_map(|set| {
        let (_, total, first) = set[0];
        let path = tree.path(first);
        if let Some(&(_, other, file)) = set.iter().find(|(_, other, _)| *other != total) {
            return Some(format!(
                "{}: it is one of {} shards, but {} is one of {}: remove the older set",
                tree.path(file),
                grouped(other.into()),
                tree.files[first].name,
                grouped(total.into()),
            ));
        }
        let present: HashSet<_> = set.iter().map(|(number, ..)| *number).collect();
        if present.len() < set.len() {
            return Some(format!(
                "{path}: two of its shards have the same number: remove the older set"
            ));
        }
        let more = u64::from(total).checked_sub(set.len() as u64 + 1)?;
        let lost = (u32::from(present.contains(&total))..=total).find(|n| !present.contains(n))?;
        let more = if more > 0 { format!(", and {} more", grouped(more)) } else { String::new() };
        let lost = with_number(&path, lost);
        Some(format!("{lost}: this shard is missing{more}: download the split again"))
    })
}
