//! Makes data sets of the tables whose names differ only in a split or a shard's number.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use lrid_read::splits::is_weak;
use lrid_read::text::{grouped, shown};
use lrid_store::tree::{Tree, parent_and_name};

use super::extensions::{Format, format_of, without_archive};
use super::names::{FEATURES, LABELS, Name};
use super::shards::missing_shard;
use super::wholes::Beside;
use crate::dataset::{Content, Dataset, Evidence, Part, Twin, Whole};
use crate::finder::{Finder, TWICE, dataset_name};

/// Folders that hold a data set's files in one of its formats, and are no part of its name.
const FORMAT_FOLDERS: [&str; 8] =
    ["data", "csv", "tsv", "json", "jsonl", "parquet", "arrow", "arff"];

/// A data set, with the names of its parts.
pub struct Group<'a> {
    pub dataset: Dataset,
    pub names: Vec<&'a Name<'a>>,
}

/// A word such as `eval` tells a split only beside another split: `car_eval.csv` has none.
pub fn settle_weak_words<'a>(tree: &'a Tree, names: &mut [Name<'a>]) {
    fn place<'b>(name: &'b Name) -> [Option<&'b str>; 3] {
        let rest = name.split_folder.is_none().then_some(&*name.rest);
        [Some(name.folder), rest, Some(&name.extension)]
    }
    let is_doubted = |name: &Name| name.split.as_deref().map(is_weak);
    if !names.iter().any(|name| is_doubted(name) == Some(true)) {
        return;
    }
    let sure: HashSet<_> =
        names.iter().filter(|it| is_doubted(it) == Some(false)).map(place).collect();
    let is_alone = |name: &Name| is_doubted(name) == Some(true) && !sure.contains(&place(name));
    let alone: Vec<_> = (0..names.len()).filter(|nth| is_alone(&names[*nth])).collect();
    for nth in alone {
        names[nth] = Name::new(tree, names[nth].table.clone(), false);
    }
}

/// The features of samples whose labels lie in a file of their own.
pub fn skip_features(finder: &mut Finder, names: &[Name]) {
    fn place<'a>(name: &'a Name, words: &[&str]) -> Option<[&'a str; 3]> {
        Some([name.folder, name.split.as_deref()?, name.before_word(words)?])
    }
    let labelled: HashSet<_> = names.iter().filter_map(|name| place(name, &LABELS)).collect();
    for name in names.iter().filter(|_| !labelled.is_empty()) {
        let is_named = finder.tree.files[name.table.file].is_named;
        if !is_named && place(name, &FEATURES).is_some_and(|place| labelled.contains(&place)) {
            finder.skip(name.table.file, TWICE);
        }
    }
}

pub fn groups_of<'a>(tree: &Tree, names: &'a [Name<'a>]) -> Vec<Group<'a>> {
    let (alone, parts): (Vec<_>, Vec<_>) =
        names.iter().partition(|it| it.split.is_none() && !it.is_shard);
    let (mut groups, mut beside) = (Vec::new(), Beside::default());
    for (key, names) in by_key(parts, |name| name.key()) {
        let group = Group::new(tree, names);
        if !alone.is_empty() {
            beside.add(key, &group.dataset, groups.len());
        }
        groups.push(group);
    }
    for name in alone {
        if let Some((nth, is_doubted)) = beside.splits_of(tree, name) {
            groups[nth].dataset.wholes.push(Whole { table: name.table.clone(), is_doubted });
        } else {
            groups.push(Group::new(tree, vec![name]));
        }
    }
    groups
}

/// Marks the data sets that may be one in several formats, and gives each a name of its own.
pub fn mark_twins(groups: &mut [Group]) {
    let place = |group: &Group<'_>| {
        let (first, (above, parent)) = (group.names[0], parent_and_name(group.names[0].folder));
        let is_format = FORMAT_FOLDERS.iter().any(|it| it.eq_ignore_ascii_case(parent));
        [if is_format { above } else { first.folder }, &first.rest].concat()
    };
    let places: Vec<_> = groups.iter().map(place).collect();
    let sets = by_key(0..groups.len(), |nth| &*places[*nth]);
    for (_, set) in sets.into_iter().filter(|(_, set)| set.len() > 1) {
        for (rank, &nth) in set.iter().enumerate() {
            let name = groups[nth].dataset.name.clone();
            let is_taken = set[..rank]
                .iter()
                .any(|it| groups[*it].dataset.twin.as_ref().is_some_and(|it| it.name == name))
                || set[rank + 1..].iter().any(|it| groups[*it].dataset.name == name);
            let Group { dataset, names } = &mut groups[nth];
            dataset.twin = Some(Twin { place: places[nth].clone(), name });
            if is_taken {
                dataset.name = names[0].pattern();
            }
        }
    }
}

/// In the order of their first members.
pub fn by_key<T, K: Hash + Eq + Copy>(
    items: impl IntoIterator<Item = T>,
    key_of: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let (mut groups, mut places) = (Vec::new(), HashMap::default());
    for item in items {
        let key = key_of(&item);
        let nth = *places.entry(key).or_insert(groups.len());
        if nth == groups.len() {
            groups.push((key, Vec::new()));
        }
        groups[nth].1.push(item);
    }
    groups
}

impl<'a> Group<'a> {
    fn new(tree: &Tree, names: Vec<&'a Name<'a>>) -> Self {
        let first = names[0];
        let is_one_file = names.len() == 1 && !first.is_shard;
        let name =
            if is_one_file { tree.path(first.table.file) } else { shared_name(first, &first.rest) };
        let mut dataset =
            Dataset { evidence: evidence(tree, &names), ..Dataset::new(name, "table") };
        let part = |name: &&Name| Part::new(name.split.clone(), Content::Table(name.table.clone()));
        dataset.parts = names.iter().map(part).collect();
        if names.len() > 2
            || first.is_shard
            || names[1..].iter().any(|it| it.is_shard || it.split == first.split)
        {
            for (split, own) in by_key(names.iter().copied(), |name| name.split.as_deref()) {
                match missing_shard(tree, &own) {
                    Some(error) => dataset.errors.push((split.map(str::to_owned), error)),
                    None => {
                        dataset.notes.extend(split.and_then(|split| sum_note(tree, split, &own)));
                    }
                }
            }
        }
        Self { dataset, names }
    }
}

/// That of a data set of several files, of which this is one.
pub fn shared_name(name: &Name, rest: &str) -> String {
    let (above, parent) = parent_and_name(name.folder);
    if rest.is_empty() && parent == "data" && !above.is_empty() && name.one_of.is_some() {
        // As on the Hugging Face hub.
        dataset_name(above, "")
    } else if rest.eq_ignore_ascii_case(without_archive(parent)) {
        // GunPoint/GunPoint_TRAIN.ts
        dataset_name(name.folder, "")
    } else {
        dataset_name(name.folder, rest)
    }
}

/// `test.txt`, `train_log.csv`, and `train_loss.pkl` beside `val_loss.pkl` need be no splits.
fn evidence(tree: &Tree, names: &[&Name]) -> Evidence {
    let first = names[0];
    let has_splits = names.iter().any(|name| name.split != first.split);
    let is_plain =
        first.split.is_some() && (first.rest.is_empty() || first.before_word(&LABELS).is_some());
    let is_sure = match format_of(&tree.files[first.table.file].name) {
        Format::Table => first.is_shard || has_splits || is_plain,
        Format::General => first.is_shard || has_splits,
        Format::Container | Format::Unknown => has_splits && is_plain,
    };
    if is_sure { Evidence::Names } else { Evidence::None }
}

/// Of several files that were added up as one split, where their names leave that in doubt.
fn sum_note(tree: &Tree, split: &str, names: &[&Name]) -> Option<String> {
    let first = names[0];
    let is_rival = |name: &&&Name| {
        !name.is_shard || !first.is_shard || name.split_folder != first.split_folder
    };
    if let Some(rival) = names[1..].iter().find(is_rival) {
        let [one, other] =
            [first, rival].map(|it| shown(&tree.path(it.table.file)[it.folder.len()..]));
        return Some(format!(
            "{one} and {other} both claim the split {}, and were added up",
            shown(split)
        ));
    }
    (names.len() > 1 && names.iter().any(|name| name.number.is_some())).then(|| {
        format!(
            "the {} numbered files of {} were taken as its shards (lrid score keeps them apart)",
            grouped(names.len() as u64),
            shown(split),
        )
    })
}
