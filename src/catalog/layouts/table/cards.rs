//! Hugging Face data set cards: the YAML that opens a `README.md` says which files make each split,
//! and what the classes are called.

use lrid_core::error::Result;
use lrid_read::limits::MAX_YAML_BYTES;
use lrid_read::nested::card::{Card, Config, front_matter};
use lrid_read::text::{grouped, shown};
use lrid_store::tree::FileId;

use super::extensions::{DVC, Format, format_of};
use super::patterns::{Search, default_splits};
use super::{Declared, Hive, table_part};
use crate::dataset::{Dataset, Evidence};
use crate::finder::{Claim, Finder, dataset_name};
use crate::kinds::Kind;

const ROLE: &str = "the data set's card";
/// The loader passes over these, unless a pattern spells out the name.
const IGNORED: [&str; 4] =
    ["config.json", "dataset_info.json", "dataset_infos.json", "dataset_dict.json"];

/// Adds the data sets whose files a card lists. What the other cards say goes into `declared`.
pub fn find(finder: &mut Finder, hive: &Hive, declared: &mut Declared) -> Result<()> {
    let tree = finder.tree;
    // A card further down speaks for its own folder, so it goes first.
    let readmes = (0..tree.folders.len()).rev().filter_map(|it| tree.file_in(it, "README.md"));
    let readmes: Vec<_> = readmes.filter(|file| finder.is_free(*file)).collect();
    let mut cards = Vec::new();
    finder.each_head(&readmes, 2 * MAX_YAML_BYTES, |file, head| {
        cards.extend(head.ok().and_then(|head| Some((file, Card::parse(&front_matter(&head)?)?))));
    })?;
    for (file, card) in cards {
        finder.stop.check()?;
        let folder = &tree.folders[tree.files[file].folder].path;
        match card {
            Ok(card) if add_configs(finder, hive, file, &card.configs) => {}
            Ok(card) => {
                for (config, targets) in card.targets {
                    let inner = if config == "default" {
                        ["", "data/"].map(str::to_owned)
                    } else {
                        [format!("{config}/"), format!("data/{config}/")]
                    };
                    for inner in inner {
                        declared.insert(format!("{folder}{inner}"), (file, ROLE, targets.clone()));
                    }
                }
            }
            Err(fault) => {
                let error = format!("{}: {fault}", tree.path(file));
                let dataset = Dataset::failed(&dataset_name(folder, ""), "table", &error);
                finder.add(Dataset { used: vec![(file, ROLE)], ..dataset });
                skip_unlisted(finder, file, "its data set's card cannot be read");
            }
        }
    }
    Ok(())
}

/// Returns whether the card has made any data set.
fn add_configs(finder: &mut Finder, hive: &Hive, card: FileId, configs: &[Config]) -> bool {
    let (tree, top) = (finder.tree, finder.tree.files[card].folder);
    let folder = &tree.folders[top];
    let mut search = Search::new(tree);
    let (mut present, mut absent, mut is_whole) = (Vec::new(), Vec::new(), true);
    for config in configs {
        let name = if config.name == "default" { "" } else { &config.name };
        let mut dataset = Dataset {
            evidence: Evidence::Card,
            used: vec![(card, ROLE)],
            declared_targets: config.targets.clone(),
            ..Dataset::new(dataset_name(&folder.path, name), "table")
        };
        // Pictures, and the tables about them, belong to other layouts.
        let mut is_left = false;
        for (split, pattern) in &config.files {
            let Some(mut files) = search.matches(top, pattern) else {
                let error = format!(
                    "{}: its patterns are too many to match: name the files instead",
                    tree.path(card)
                );
                dataset.errors.push((split.clone(), error));
                break;
            };
            is_left |= files
                .iter()
                .any(|it| finder.kinds[*it] == Kind::Media || finder.claims[*it] == Claim::Dataset);
            files.retain(|file| {
                finder.kinds[*file] == Kind::Data && is_loaded(&tree.files[*file].name, pattern)
            });
            if files.is_empty() && folder.is_walked {
                let error = format!(
                    "{}: it lists {}, but no such file is here: download the split again",
                    tree.path(card),
                    shown(pattern)
                );
                dataset.errors.push((split.clone(), error));
            }
            files.retain(|file| finder.is_free(*file));
            let files = match split {
                Some(split) => files.into_iter().map(|file| (split.clone(), file)).collect(),
                None => {
                    default_splits(tree, &files, folder.path.len() + pattern.len() - "**".len())
                }
            };
            let part = |(split, file)| table_part(Some(split), file, hive.partitions(file));
            dataset.parts.extend(files.into_iter().map(part));
        }
        is_whole &= !is_left;
        if !is_left && !dataset.splits().is_empty() {
            if dataset.parts.is_empty() { &mut absent } else { &mut present }.push(dataset);
        }
    }
    // One config of many may well be all that was downloaded.
    if let (Some(first), 1..) = (present.first_mut(), absent.len()) {
        let (count, name) = (grouped(absent.len() as u64), &absent[0].name);
        first.notes.push(format!(
            "the card lists {count} more whose files are not here, such as '{name}'"
        ));
    }
    let datasets = if present.is_empty() && is_whole { absent } else { present };
    let has_any = !datasets.is_empty();
    for dataset in datasets {
        finder.add(dataset);
    }
    if has_any && is_whole {
        skip_unlisted(finder, card, "its data set's card does not list it");
    }
    has_any
}

fn is_loaded(name: &str, pattern: &str) -> bool {
    let is_spelled = pattern.ends_with(name.trim_end_matches(DVC));
    is_spelled
        || (format_of(name) >= Format::Container && !IGNORED.contains(&name))
        || lrid_store::archive::has_suffix(name)
}

fn skip_unlisted(finder: &mut Finder, card: FileId, reason: &'static str) {
    let tree = finder.tree;
    for file in tree.below(tree.files[card].folder).flat_map(|it| tree.folders[it].files.clone()) {
        if finder.kinds[file] == Kind::Data && !tree.files[file].is_named {
            finder.skip(file, reason);
        }
    }
}
