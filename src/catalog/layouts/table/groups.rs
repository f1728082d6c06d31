//! Makes data sets of the tables whose names differ only in a split or a shard's number.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use lrid_read::splits::{TRAIN, TRAINVAL};
use lrid_read::text::{grouped, shown};
use lrid_store::tree::{FileType, Tree, parent_and_name};

use super::names::{Key, Name, without_archive, without_ending};
use super::shards::missing_shard;
use crate::dataset::{Content, Dataset, Part, Whole};
use crate::finder::{Finder, TWICE, dataset_name};

#[rustfmt::skip]
const WHOLE: [&str; 12] = [
    "all", "full", "whole", "complete", "total", "combined", "data", "dataset",
    "alldata", "all_data", "fulldata", "full_data",
];
/// As in `X_train` beside `y_train`, or `train_text` beside `train_labels`.
const FEATURES: [&str; 8] =
    ["x", "text", "texts", "sentences", "features", "inputs", "values", "images"];
const LABELS: [&str; 5] = ["y", "label", "labels", "target", "targets"];

pub fn add_datasets(finder: &mut Finder, names: &[Name]) {
    let tree = finder.tree;
    skip_features(finder, names);
    let names = names.iter().filter(|name| finder.is_free(name.table.file));
    let (alone, parts): (Vec<_>, Vec<_>) = names.partition(|it| it.split.is_none() && !it.is_shard);
    let groups = by_key(parts, |name| name.key());

    let mut formats: HashMap<_, usize> = HashMap::default();
    for ((folder, rest, _), _) in &groups {
        *formats.entry((*folder, *rest)).or_default() += 1;
    }
    let (mut datasets, mut beside) = (Vec::with_capacity(groups.len()), Beside::default());
    for (key @ (folder, rest, extension), names) in &groups {
        let mut dataset = dataset(tree, names);
        // The same data set in two formats is two, which their names must tell apart.
        if formats[&(*folder, *rest)] > 1 && names.len() > 1 {
            dataset.name = format!("{folder}{rest}*{extension}");
        }
        if !alone.is_empty() {
            beside.add(*key, &dataset, datasets.len());
        }
        datasets.push(dataset);
    }
    for name in alone {
        if let Some((nth, is_doubted)) = beside.splits_of(tree, name) {
            datasets[nth].wholes.push(Whole { table: name.table.clone(), is_doubted });
        } else {
            datasets.push(dataset(tree, &[name]));
        }
    }
    for dataset in datasets {
        finder.add(dataset);
    }
}

/// In the order of their first members.
fn by_key<T, K: Hash + Eq + Copy>(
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

fn skip_features(finder: &mut Finder, names: &[Name]) {
    fn place<'a>(name: &'a Name, words: &[&str]) -> Option<(&'a str, &'a str, &'a str)> {
        let (before, last) =
            name.rest.split_at(name.rest.rfind(['-', '_', '.']).map_or(0, |at| at + 1));
        let split = name.split.as_deref()?;
        words.iter().any(|word| word.eq_ignore_ascii_case(last)).then_some((
            name.folder,
            split,
            before,
        ))
    }
    let labelled: HashSet<_> = names.iter().filter_map(|name| place(name, &LABELS)).collect();
    for name in names.iter().filter(|_| !labelled.is_empty()) {
        let is_named = finder.tree.files[name.table.file].is_named;
        if !is_named && place(name, &FEATURES).is_some_and(|place| labelled.contains(&place)) {
            finder.skip(name.table.file, TWICE);
        }
    }
}

fn dataset(tree: &Tree, names: &[&Name]) -> Dataset {
    let first = names[0];
    let (above, parent) = parent_and_name(first.folder);
    let name = if names.len() == 1 && !first.is_shard {
        tree.path(first.table.file)
    } else if first.rest.is_empty()
        && parent == "data"
        && !above.is_empty()
        && first.one_of.is_some()
    {
        // As on the Hugging Face hub.
        dataset_name(above, "")
    } else if first.rest.eq_ignore_ascii_case(without_archive(parent)) {
        // GunPoint/GunPoint_TRAIN.ts
        dataset_name(first.folder, "")
    } else {
        dataset_name(first.folder, &first.rest)
    };
    let mut dataset = Dataset::new(name, "table");
    let part = |name: &&Name| Part::new(name.split.clone(), Content::Table(name.table.clone()));
    dataset.parts = names.iter().map(part).collect();
    if names.iter().any(|name| name.is_shard) {
        for (split, shards) in by_key(names.iter().copied(), |name| name.split.as_deref()) {
            if let Some(error) = missing_shard(tree, &shards) {
                dataset.errors.push((split.map(str::to_owned), error));
            } else if shards.len() > 1 && shards.iter().any(|shard| shard.number.is_some()) {
                dataset.notes.push(format!(
                    "the {} numbered files of {} were taken as its shards (lrid score keeps them \
                     apart)",
                    grouped(shards.len() as u64),
                    shown(split.unwrap_or_default()),
                ));
            }
        }
    }
    dataset
}

/// The data sets that a lone table may be the whole of, or the training split of.
#[derive(Default)]
struct Beside<'a> {
    by_key: HashMap<Key<'a>, usize>,
    /// Those of two or more splits, each with its rest, by their folder and extension.
    with_splits: HashMap<(&'a str, &'a str), Vec<(&'a str, usize)>>,
}

impl<'a> Beside<'a> {
    fn add(&mut self, key @ (folder, rest, extension): Key<'a>, dataset: &Dataset, nth: usize) {
        let mut splits = dataset.splits();
        if splits.contains(&Some(TRAIN)) {
            splits.retain(|split| *split != Some(TRAINVAL));
        }
        if splits.len() > 1 {
            self.with_splits.entry((folder, extension)).or_default().push((rest, nth));
        }
        if !matches!(splits[..], [None | Some(TRAIN)]) {
            self.by_key.insert(key, nth);
        }
    }

    /// The data set, and whether the name says so little that the number of rows must show it.
    fn splits_of(&self, tree: &Tree, name: &Name) -> Option<(usize, bool)> {
        let (file, (folder, rest, extension)) = (&tree.files[name.table.file], name.key());
        if file.kind != FileType::Regular {
            return None;
        }
        let is_general = WHOLE.iter().any(|word| word.eq_ignore_ascii_case(rest))
            || rest == without_archive(parent_and_name(folder).1);
        let stem = ["all", "full"]
            .iter()
            .find_map(|it| without_ending(rest, it)?.strip_suffix(['-', '_', '.']));
        let mut rests = [Some(rest), stem, is_general.then_some("")].into_iter().flatten();
        // UCI has adult.data beside adult.test.
        let extensions = [extension, if extension == ".data" { "" } else { extension }];
        let sure = rests
            .find_map(|rest| extensions.iter().find_map(|it| self.by_key.get(&(folder, rest, it))));
        // As pet_labels.csv beside train_labels.csv and test_labels.csv.
        let doubted = || match self.with_splits.get(&(folder, extension))?[..] {
            [(own, nth)] if rest.ends_with(own) && !file.is_named => Some((nth, true)),
            _ => None,
        };
        sure.map(|nth| (*nth, false)).or_else(doubted)
    }
}
