//! The folders that `save_to_disk` of Hugging Face's `datasets` writes. Each has a `state.json`
//! that lists its files, and a `dataset_dict.json` above them lists the splits.

use std::collections::BTreeMap;

use foldhash::HashMap;
use lrid_core::error::Result;
use lrid_read::nested::json_text::{entries, member, unquoted};
use lrid_read::splits::split_named;
use lrid_read::text::decode;
use lrid_store::tree::{FileId, FolderId};

use super::table_part;
use crate::dataset::{Dataset, Evidence, Split};
use crate::finder::{Finder, TWICE, dataset_name};

const STATE_BYTES: usize = 1 << 20;
const ROLE: &str = "it describes a saved data set";

/// The free files of this name, each with the texts of its list `key`, or a member of each item.
fn lists(
    finder: &Finder,
    name: &str,
    key: &str,
    inner: &[&str],
) -> Result<Vec<(FileId, Vec<String>)>> {
    let files = (0..finder.tree.folders.len()).filter_map(|it| finder.tree.file_in(it, name));
    let files: Vec<_> = files.filter(|file| finder.is_free(*file)).collect();
    let mut lists = Vec::new();
    finder.each_head(&files, STATE_BYTES, |file, head| {
        let mut texts = Vec::new();
        if let Some(list) = head.as_ref().ok().and_then(|head| member(head, &[key])) {
            let text = |item| member(item, inner).map(|it| decode(&unquoted(it)));
            if entries(list, |_, item| texts.extend(text(item))).is_ok() && !texts.is_empty() {
                lists.push((file, texts));
            }
        }
    })?;
    Ok(lists)
}

pub fn find(finder: &mut Finder) -> Result<()> {
    let tree = finder.tree;
    let states = lists(finder, "state.json", "_data_files", &["filename"])?;
    if states.is_empty() {
        return Ok(());
    }
    let dicts = lists(finder, "dataset_dict.json", "splits", &[])?;
    let dicts: HashMap<_, _> = dicts.iter().map(|it| (tree.files[it.0].folder, it)).collect();
    let mut datasets = BTreeMap::<FolderId, Dataset>::new();
    for (state, names) in states {
        let at = tree.files[state].folder;
        let folder = &tree.folders[at];
        let is_split = |parent: &FolderId| match dicts.get(parent) {
            Some((_, splits)) => splits.iter().any(|split| split == folder.name()),
            None => split_named(folder.name()).is_some(),
        };
        let parent = folder.parent.filter(is_split);
        let split: Split = parent.map(|_| folder.name().to_owned());
        let root = parent.unwrap_or(at);
        let dataset = datasets.entry(root).or_insert_with(|| Dataset {
            evidence: Evidence::Card,
            ..Dataset::new(dataset_name(&tree.folders[root].path, ""), "table")
        });
        for name in names {
            match tree.file_in(at, &name) {
                Some(file) => dataset.parts.push(table_part(split.clone(), file, Vec::new())),
                None if folder.is_walked => {
                    dataset.errors.push((split.clone(), missing(&folder.path, &name)));
                }
                None => {}
            }
        }
        let described = [Some(state), tree.file_in(at, "dataset_info.json")];
        dataset.used.extend(described.into_iter().flatten().map(|file| (file, ROLE)));
        // What `map` and `filter` have made lies beside the data.
        for file in folder.files.clone().filter(|it| !tree.files[*it].is_named) {
            if tree.files[file].name.ends_with(".arrow") {
                finder.skip(file, TWICE);
            }
        }
    }
    for (root, mut dataset) in datasets {
        let folder = &tree.folders[root];
        if let Some((file, splits)) = dicts.get(&root) {
            dataset.used.push((*file, ROLE));
            let is_lost = |it: &&String| {
                folder.is_walked && tree.folder_at(&format!("{}{it}/", folder.path)).is_none()
            };
            dataset.errors.extend(
                splits
                    .iter()
                    .filter(is_lost)
                    .map(|it| (Some(it.clone()), missing(&folder.path, it))),
            );
        }
        if !dataset.splits().is_empty() {
            finder.add(dataset);
        }
    }
    Ok(())
}

fn missing(folder: &str, name: &str) -> String {
    format!("{folder}{name}: this part of the saved data set is missing: save or download it again")
}
