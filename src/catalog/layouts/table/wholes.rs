//! Tables that lie beside splits, and may hold them all once more.

use foldhash::HashMap;
use lrid_read::splits::{TRAIN, TRAINVAL};
use lrid_store::tree::{FileType, Tree, parent_and_name};

use super::extensions::{without_archive, without_ending};
use super::names::{Key, Name};
use crate::dataset::Dataset;

#[rustfmt::skip]
const WHOLE: [&str; 12] = [
    "all", "full", "whole", "complete", "total", "combined", "data", "dataset",
    "alldata", "all_data", "fulldata", "full_data",
];

/// The data sets that a lone table may be the whole of, or the training split of.
#[derive(Default)]
pub struct Beside<'a> {
    by_key: HashMap<Key<'a>, usize>,
    /// Those of two or more splits, each with its rest, by their folder and extension.
    with_splits: HashMap<(&'a str, &'a str), Vec<(&'a str, usize)>>,
}

impl<'a> Beside<'a> {
    pub fn add(&mut self, key @ (folder, rest, extension): Key<'a>, dataset: &Dataset, nth: usize) {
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
    pub fn splits_of(&self, tree: &Tree, name: &Name) -> Option<(usize, bool)> {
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
