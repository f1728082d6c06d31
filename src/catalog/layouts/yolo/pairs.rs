//! Matches label files with their pictures. The trainer starts from the pictures, so a picture
//! with no file has no objects, and a file with no picture is never read.

use std::ops::Index;

use foldhash::{HashMap, HashSet};
use lrid_store::tree::{FileId, FolderId, Tree};

use super::paths::with_other_folder;
use crate::dataset::{Content, Dataset, Part, Split};
use crate::finder::Finder;
use crate::kinds::{self, Kind};
use crate::layouts::annotated::groups::{Files, Group};
use crate::layouts::annotated::words::{counted, stem, word_in};
use crate::layouts::annotated::{Draft, media_in};

/// A folder with more folders than this is a collection, and is not searched for each data set.
const MOST_NEIGHBOURS: usize = 256;

/// A folder of label files.
#[derive(Default)]
pub struct Pairing {
    /// Where its pictures are, if any of them has a file.
    pub pictures: Option<FolderId>,
    /// The files that count, in order: those with a picture, or all where there are no pictures.
    pub labels: Vec<FileId>,
    pub orphans: Vec<FileId>,
    /// The pictures with no file.
    pub bare: Vec<FileId>,
    /// Whether its folder of pictures has only pictures of other names.
    is_unmatched: bool,
}

pub struct Pairs(HashMap<FolderId, Pairing>);

impl Pairs {
    pub fn new(finder: &Finder, files: &[Files]) -> Self {
        Self(
            files
                .iter()
                .map(|(folder, files)| (*folder, pairing(finder, *folder, files)))
                .collect(),
        )
    }

    pub fn get(&self, folder: FolderId) -> Option<&Pairing> {
        self.0.get(&folder)
    }

    pub fn has_pictures(&self, folder: FolderId) -> bool {
        self[folder].pictures.is_some()
    }
}

impl Index<FolderId> for Pairs {
    type Output = Pairing;

    fn index(&self, folder: FolderId) -> &Pairing {
        &self.0[&folder]
    }
}

impl Pairing {
    pub fn bare_part(&self, split: &Split) -> Option<Part> {
        unlabelled(split, self.bare.clone())
    }
}

pub fn unlabelled(split: &Split, files: Vec<FileId>) -> Option<Part> {
    (!files.is_empty()).then(|| Part::new(split.clone(), Content::Labelled { label: None, files }))
}

/// The folder whose path has `new` in place of the last folder named `old`.
pub fn counterpart(tree: &Tree, path: &str, old: &str, new: &str) -> Option<FolderId> {
    tree.folder_at(&with_other_folder(path, old, new)?)
}

/// The path of the picture of a label file, which has this name in the folder at `path`.
pub fn picture_of(tree: &Tree, path: &str, name: &str) -> Option<String> {
    let start = [stem(name), "."].concat();
    let in_folder = |folder: FolderId| {
        let files = tree.folders[folder].files.clone();
        let first = files.start + tree.files[files.clone()].partition_point(|it| *it.name < *start);
        let named = (first..files.end).map(|file| (file, &*tree.files[file].name));
        let mut alike = named.take_while(|(_, other)| other.starts_with(&start));
        alike.find(|(_, other)| stem(other) == stem(name) && kinds::of_name(other) == Kind::Media)
    };
    let folders =
        counterpart(tree, path, "labels", "images").into_iter().chain(tree.folder_at(path));
    folders.filter_map(in_folder).map(|(file, _)| tree.path(file)).next()
}

/// The pictures lie beside the labels, or where `images` stands for the last `labels`.
fn pairing(finder: &Finder, folder: FolderId, files: &[FileId]) -> Pairing {
    let tree = finder.tree;
    let stem_of = |file: &FileId| stem(&tree.files[*file].name);
    let apart = counterpart(tree, &tree.folders[folder].path, "labels", "images");
    for pictures in apart.into_iter().chain([folder]) {
        let stems: HashSet<_> = media_in(finder, pictures).map(|file| stem_of(&file)).collect();
        let (labels, orphans): (Vec<_>, _) =
            files.iter().partition(|it| stems.contains(stem_of(it)));
        if !labels.is_empty() {
            let labelled: HashSet<_> = labels.iter().map(stem_of).collect();
            let bare =
                media_in(finder, pictures).filter(|it| !labelled.contains(stem_of(it))).collect();
            return Pairing {
                pictures: Some(pictures),
                labels,
                orphans,
                bare,
                is_unmatched: false,
            };
        }
    }
    let is_unmatched = apart.is_some_and(|apart| media_in(finder, apart).next().is_some());
    Pairing { labels: files.to_vec(), is_unmatched, ..Pairing::default() }
}

/// For the folders of labels of a draft: skips the files with no picture, and adds the folders of
/// the pictures.
pub fn note_pairs(finder: &mut Finder, pairs: &Pairs, draft: &mut Draft) {
    let pairings: Vec<_> = draft.folders.iter().filter_map(|&folder| pairs.get(folder)).collect();
    draft.folders.extend(pairings.iter().filter_map(|pairing| pairing.pictures));
    let orphans: Vec<_> = pairings.iter().flat_map(|pairing| &pairing.orphans).collect();
    for &&file in &orphans {
        finder.skip(file, "it has no picture, so the trainer ignores it");
    }
    let notes = &mut draft.dataset.notes;
    if !orphans.is_empty() {
        let files = counted(orphans.len(), "label file");
        notes.push(format!("{files} with no picture left out, as the trainer does"));
    }
    let unmatched = pairings.iter().filter(|it| it.is_unmatched).map(|it| it.labels.len()).sum();
    if unmatched > 0 {
        let files = counted(unmatched, "label file");
        notes.push(format!("{files} counted, though none has the name of a picture in its split"));
    }
}

/// As `images/test`, where there is no `labels/test`.
pub fn add_unlabelled_splits(finder: &Finder, group: &Group, dataset: &mut Dataset) {
    let (tree, place) = (finder.tree, group.place());
    let star = place.steps.iter().position(|step| step.contains('*'));
    let Some(star) = star.filter(|_| place.steps.iter().any(|step| step == "labels")) else {
        return;
    };
    let path = |steps: &[String]| -> String {
        steps
            .iter()
            .flat_map(|step| [if step == "labels" { "images" } else { step }, "/"])
            .collect()
    };
    let start = tree.folders[place.root].path.clone() + &path(&place.steps[..star]);
    let parent =
        tree.folder_at(&start).filter(|&it| tree.folders[it].folders.len() <= MOST_NEIGHBOURS);
    let Some(parent) = parent else { return };
    let known = group.members.iter().filter_map(|member| member.place.split.clone());
    let known: HashSet<_> =
        known.chain(dataset.splits().into_iter().flatten().map(Into::into)).collect();
    for child in tree.folders[parent].folders.iter().map(|&child| &tree.folders[child]) {
        let word = word_in(child.name()).filter(|word| word.pattern == place.steps[star]);
        let Some(word) = word.filter(|word| !known.contains(word.split)) else { continue };
        let top = tree.folder_at(&(child.path.clone() + &path(&place.steps[star + 1..])));
        let pictures =
            top.into_iter().flat_map(|top| tree.below(top)).flat_map(|it| media_in(finder, it));
        dataset.parts.extend(unlabelled(&Some(word.split.to_owned()), pictures.collect()));
    }
}
