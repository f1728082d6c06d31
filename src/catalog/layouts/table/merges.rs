//! Joins data sets that their names only suggest to be one. Each file keeps the data set and the
//! split that it would have had, and goes back there if its columns prove to differ.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use lrid_read::splits::{TRAIN, split_named};
use lrid_store::tree::Tree;
use regex::Regex;

use super::extensions::{Format, format_of, without_ending};
use super::groups::{Group, by_key, shared_name};
use super::names::{FEATURES, LABELS, Name, is_padded, joined, numbered};
use crate::dataset::{Dataset, Home};
use crate::kinds::{names_output, whole};

/// Positions among the groups. The first takes in the others.
type Merge = Vec<usize>;

pub fn merge<'a>(tree: &Tree, mut groups: Vec<Group<'a>>) -> Vec<Group<'a>> {
    for merge in writers_shards(tree, &groups).into_iter().chain(split_folders(&groups)) {
        join(&mut groups, &merge, "", |_| None);
    }
    groups.retain(|group| !group.names.is_empty());
    for merge in suffixed_splits(&groups) {
        let rest = groups[merge[0]].names[0].rest.clone();
        join(&mut groups, &merge, &rest, |name| Some(name.around_split?.1));
    }
    groups.retain(|group| !group.names.is_empty());
    for merge in mixed_formats(tree, &groups) {
        let rest = groups[merge[0]].names[0].rest.clone();
        join(&mut groups, &merge, &rest, |_| None);
    }
    groups.retain(|group| !group.names.is_empty());
    for merge in lone_splits(tree, &groups) {
        join(&mut groups, &merge, "", |_| None);
    }
    groups.retain(|group| !group.names.is_empty());
    groups
}

/// Empties all but the first group. `split_of` may give their files another split.
fn join<'a>(
    groups: &mut [Group<'a>],
    merge: &Merge,
    rest: &str,
    split_of: fn(&Name<'a>) -> Option<&'a str>,
) {
    let mut all = Group { dataset: Dataset::default(), names: Vec::new() };
    for &nth in merge {
        let (mut own, names) =
            (std::mem::take(&mut groups[nth].dataset), std::mem::take(&mut groups[nth].names));
        let mut renamed = HashMap::default();
        for (part, name) in own.parts.iter_mut().zip(&names) {
            let home = || Home {
                name: own.name.clone(),
                split: part.split.clone(),
                evidence: own.evidence,
            };
            own.homes.entry(name.table.file).or_insert_with(home);
            if let Some(split) = split_of(name).filter(|_| nth != merge[0]) {
                renamed.insert(part.split.replace(split.to_owned()), split);
            }
        }
        for (split, error) in own.errors {
            all.dataset
                .errors
                .push((renamed.get(&split).map(|it| (*it).to_owned()).or(split), error));
        }
        all.dataset.evidence =
            if nth == merge[0] { own.evidence } else { all.dataset.evidence.max(own.evidence) };
        all.dataset.parts.extend(own.parts);
        all.dataset.wholes.extend(own.wholes);
        all.dataset.notes.extend(own.notes);
        all.dataset.homes.extend(own.homes);
        all.names.extend(names);
    }
    (all.dataset.name, all.dataset.layout) = (shared_name(all.names[0], rest), "table");
    groups[merge[0]] = all;
}

/// The sets of two or more groups that have the same key.
fn alike<'a, K: std::hash::Hash + Eq + Copy>(
    groups: &[Group<'a>],
    key_of: impl Fn(&Group<'a>) -> Option<K>,
) -> impl Iterator<Item = Merge> {
    let keyed = groups.iter().zip(0..).filter_map(|(group, nth)| Some((key_of(group)?, nth)));
    let sets = by_key(keyed, |(key, _)| *key).into_iter().filter(|(_, set)| set.len() > 1);
    sets.map(|(_, set)| set.into_iter().map(|(_, nth)| nth).collect())
}

/// Files as DuckDB, polars, Dask, Arrow and the warehouses name them, or as Spark has marked them.
fn writers_shards<'a>(tree: &Tree, groups: &[Group<'a>]) -> Vec<Merge> {
    static COUNTED: LazyLock<Regex> =
        LazyLock::new(|| whole(r"(data|export)[-_]\d+(_\d+_\d+)? | \d+\.part | 0000[0-9a-f]{4}"));
    static RANDOM: LazyLock<Regex> =
        LazyLock::new(|| whole(r"(data_)?[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}([-_]\d+)*"));
    let family = |group: &Group<'a>| {
        let (name, file) = (group.names[0], &tree.files[group.names[0].table.file]);
        let is_table =
            format_of(&file.name) == Format::Table || without_ending(&name.rest, ".part").is_some();
        if name.split.is_some() || name.is_shard || !is_table {
            return None;
        }
        let is_number =
            name.extension == ".parquet" && numbered(&name.rest).is_some_and(|it| it.0.is_empty());
        let is_marked = tree.file_in(file.folder, "_SUCCESS").is_some();
        let is_counted = !is_marked && (is_number || COUNTED.is_match(&name.rest));
        // BigQuery follows any name with twelve digits.
        let exported =
            name.rest.rsplit_once(['-', '_']).filter(|it| it.1.len() == 12 && is_padded(it.1));
        let prefix = (is_marked || is_counted || RANDOM.is_match(&name.rest)).then_some("");
        Some((file.folder, &*name.extension, is_counted, prefix.or(exported.map(|it| it.0))?))
    };
    // A writer counts from 0, and people from 1 or from a year.
    let is_first = |nth: &usize| {
        let has_count = family(&groups[*nth]).is_some_and(|it| it.2);
        !has_count || !groups[*nth].names[0].rest.contains(|c| matches!(c, '1'..='9'))
    };
    alike(groups, family).filter(|merge| merge.iter().any(is_first)).collect()
}

/// The files in the folders of splits, as `train/jan.csv`, `train/feb.csv` and `test/mar.csv`.
fn split_folders<'a>(groups: &[Group<'a>]) -> Vec<Merge> {
    let place = |group: &Group<'a>| {
        let first = group.names[0];
        let is_inside = |name: &&Name| name.split_folder.is_some() && name.around_split.is_none();
        // A data set with no rest has the name that they would take.
        (first.split.is_some() && (first.rest.is_empty() || group.names.iter().all(is_inside)))
            .then_some((first.folder, &*first.extension))
    };
    // Labels beside features, and folds, describe the same samples again.
    let stands_apart = |nth: &usize| {
        let names = &groups[*nth].names;
        names.iter().any(|name| name.split_folder.is_none())
            || names[0].before_word(&LABELS).is_some()
            || names[0].rest.to_ascii_lowercase().contains("fold")
    };
    let mut merges: Vec<_> =
        alike(groups, place).filter(|it| !it.iter().any(stands_apart)).collect();
    for merge in &mut merges {
        merge.sort_by_key(|nth| !groups[*nth].names[0].rest.is_empty());
    }
    merges
}

/// `validation_matched` beside `train`. But `test_v2` belongs with a `train_v2`, if there is one.
fn suffixed_splits(groups: &[Group]) -> Vec<Merge> {
    let mut suffixed = Vec::new();
    for (Group { names, .. }, nth) in groups.iter().zip(0..) {
        let first = names[0];
        let has_splits = names.iter().any(|name| name.split != first.split);
        let before = |name: &Name<'_>| {
            let (before, own) = name.around_split.filter(|_| name.number.is_none())?;
            let is_rival =
                name.split.as_deref() == Some(TRAIN) && (name.one_of.is_none() || has_splits);
            (!is_rival && split_named(own).is_none()).then(|| joined(before, ""))
        };
        let Some(rest) = before(first).filter(|rest| *rest != first.rest) else { continue };
        let is_other = first.before_word(&LABELS).or(first.before_word(&FEATURES)).is_some()
            || names_output(&first.rest);
        if !is_other && names.iter().all(|name| before(name).as_ref() == Some(&rest)) {
            suffixed.push((rest, nth));
        }
    }
    if suffixed.is_empty() {
        return Vec::new();
    }
    let guests: HashSet<_> = suffixed.iter().map(|(_, nth)| *nth).collect();
    let hosts = groups
        .iter()
        .zip(0..)
        .filter(|(it, nth)| it.names[0].split.is_some() && !guests.contains(nth));
    let hosts: HashMap<_, _> = hosts.map(|(group, nth)| (group.names[0].key(), nth)).collect();
    let pairs = suffixed.iter().filter_map(|(rest, nth)| {
        let (folder, _, extension) = groups[*nth].names[0].key();
        Some((*hosts.get(&(folder, rest, extension))?, *nth))
    });
    let merge = |(host, pairs): (usize, Vec<(usize, usize)>)| {
        [host].into_iter().chain(pairs.into_iter().map(|it| it.1)).collect()
    };
    by_key(pairs, |(host, _)| *host).into_iter().map(merge).collect()
}

/// `train_x7Qa` beside `test_9bTz`, where a folder has no other table that starts with a split.
fn lone_splits<'a>(tree: &Tree, groups: &[Group<'a>]) -> Vec<Merge> {
    let place = |group: &Group<'a>| {
        let first = group.names[0];
        let is_table = format_of(&tree.files[first.table.file].name) == Format::Table;
        let starts_with_split = first.around_split.is_some_and(|it| it.0.is_empty());
        (is_table && starts_with_split && !names_output(&first.rest)).then_some(first.folder)
    };
    let first = |nth: &usize| groups[*nth].names[0];
    let are_lone = |merge: &Merge| {
        let mut seen = HashSet::default();
        merge.iter().all(|nth| {
            let is_apart = first(nth).before_word(&LABELS).is_some();
            groups[*nth].names.len() == 1 && !is_apart && seen.insert(first(nth).split.as_deref())
        }) && seen.contains(&Some(TRAIN))
    };
    let mut merges: Vec<_> = alike(groups, place).filter(are_lone).collect();
    for merge in &mut merges {
        merge.sort_by_key(|nth| first(nth).split.as_deref() != Some(TRAIN));
    }
    merges
}

/// `train.csv.gz` beside `test.csv`, where no split comes in two formats.
fn mixed_formats<'a>(tree: &Tree, groups: &[Group<'a>]) -> Vec<Merge> {
    let place = |group: &Group<'a>| {
        let first = group.names[0];
        let is_table = format_of(&tree.files[first.table.file].name) == Format::Table;
        (is_table && first.split.is_some()).then_some((first.folder, &*first.rest))
    };
    let are_disjoint = |merge: &Merge| {
        let mut seen = HashSet::default();
        merge.iter().flat_map(|nth| groups[*nth].dataset.splits()).all(|split| seen.insert(split))
    };
    alike(groups, place).filter(are_disjoint).collect()
}
