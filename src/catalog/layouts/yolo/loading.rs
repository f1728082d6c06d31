//! The label files and the pictures that the paths of a YAML file lead to.

use foldhash::{HashMap, HashSet};
use lrid_store::tree::{FileId, FolderId, Tree};

use super::pairs::{Pairs, counterpart};
use super::paths::meanings;
use crate::finder::Finder;
use crate::layouts::annotated::legends::Paths;
use crate::layouts::annotated::lists::{lines, media_path};
use crate::layouts::annotated::media_in;
use crate::layouts::annotated::words::{has_extension, stem};

pub type ListTexts = HashMap<FileId, std::result::Result<String, String>>;

/// What one split has. Its paths may overlap.
#[derive(Default)]
pub struct Loaded {
    pub labels: Vec<FileId>,
    /// Pictures with no label file, and those that a list names and that are not there.
    pub bare: Vec<FileId>,
    pub absent: Vec<String>,
    /// The folders of its labels.
    pub folders: Vec<FolderId>,
    pub lists: Vec<FileId>,
    pub error: Option<String>,
    /// The first path that leads nowhere.
    pub lost: Option<String>,
}

pub fn exists(tree: &Tree, path: &str) -> bool {
    tree.folder_at(path).is_some()
        || labels_at(tree, path).is_some()
        || tree.file_at(path).is_some()
}

fn labels_at(tree: &Tree, pictures: &str) -> Option<FolderId> {
    counterpart(tree, pictures, "images", "labels")
}

pub fn list_at(tree: &Tree, yaml: FileId, paths: &Paths, path: &str) -> Option<FileId> {
    let folder = &tree.folders[tree.files[yaml].folder].path;
    let meanings = has_extension(path, "txt").then(|| meanings(folder, &paths.base, path))?;
    meanings.iter().find_map(|path| tree.file_at(path))
}

/// The folder of pictures that a path means, and that of their labels. One of them is there.
fn folders_at(tree: &Tree, meanings: &[String]) -> Option<[Option<FolderId>; 2]> {
    let mut found = meanings.iter().map(|path| [tree.folder_at(path), labels_at(tree, path)]);
    found.find(|pair| pair.iter().flatten().any(|&folder| tree.folders[folder].is_walked))
}

pub fn load(
    finder: &Finder,
    yaml: FileId,
    paths: &Paths,
    pairs: &Pairs,
    texts: &ListTexts,
) -> Vec<(&'static str, Loaded)> {
    let tree = finder.tree;
    let home = &tree.folders[tree.files[yaml].folder].path;
    let mut splits: Vec<(_, Loaded)> = Vec::new();
    let mut seen = HashSet::default();
    for (split, path) in paths.splits.iter().filter(|it| seen.insert(*it)) {
        let at = splits.iter().position(|(own, _)| own == split).unwrap_or_else(|| {
            splits.push((*split, Loaded::default()));
            splits.len() - 1
        });
        let loaded = &mut splits[at].1;
        let is_found = match list_at(tree, yaml, paths, path) {
            Some(list) => load_list(finder, list, &texts[&list], home, pairs, loaded),
            None => folders_at(tree, &meanings(home, &paths.base, path))
                .map(|tops| load_folders(finder, tops, pairs, loaded))
                .is_some(),
        };
        if !is_found {
            loaded.lost.get_or_insert_with(|| path.clone());
        }
    }
    splits
}

fn load_folders(finder: &Finder, tops: [Option<FolderId>; 2], pairs: &Pairs, loaded: &mut Loaded) {
    let (tree, mut paired) = (finder.tree, HashSet::default());
    for folder in tops.into_iter().flatten().flat_map(|top| tree.below(top)) {
        let is_placed = tree.folders[folder].path.split('/').any(|name| name == "labels");
        if let Some(pairing) = pairs.get(folder).filter(|it| is_placed || it.pictures.is_some()) {
            loaded.labels.extend(&pairing.labels);
            loaded.bare.extend(&pairing.bare);
            loaded.folders.push(folder);
            let apart = counterpart(tree, &tree.folders[folder].path, "labels", "images");
            paired.extend(pairing.pictures.into_iter().chain(apart).chain([folder]));
        }
    }
    let others =
        tops[0].into_iter().flat_map(|top| tree.below(top)).filter(|it| !paired.contains(it));
    loaded.bare.extend(others.flat_map(|folder| media_in(finder, folder)));
}

/// Returns whether the list could be used, or has failed the split.
fn load_list(
    finder: &Finder,
    list: FileId,
    text: &std::result::Result<String, String>,
    home: &str,
    pairs: &Pairs,
    loaded: &mut Loaded,
) -> bool {
    let tree = finder.tree;
    loaded.lists.push(list);
    let text = match text {
        Ok(text) => text,
        Err(error) => {
            loaded.error.get_or_insert_with(|| error.clone());
            return true;
        }
    };
    let (mut places, mut absent) = (HashMap::default(), Vec::new());
    let mut seen = HashSet::default();
    for (path, _) in lines(text).filter_map(media_path).filter(|it| seen.insert(it.0)) {
        let (folder, name) = path.split_at(path.rfind(['/', '\\']).map_or(0, |at| at + 1));
        let [pictures, labels] = *places.entry(folder).or_insert_with(|| {
            let starts = [&tree.folders[tree.files[list].folder].path, home];
            let [pictures, labels] =
                folders_at(tree, &starts.map(|it| meanings(it, "", folder)).concat())
                    .unwrap_or_default();
            let labels = labels.into_iter().chain(pictures).find(|&it| pairs.get(it).is_some());
            loaded.folders.extend(labels);
            [pictures, labels]
        });
        let label = labels.and_then(|folder| tree.file_in(folder, &[stem(name), ".txt"].concat()));
        let counts =
            |label: &FileId| pairs[tree.files[*label].folder].labels.binary_search(label).is_ok();
        match (label.filter(counts), pictures.and_then(|folder| tree.file_in(folder, name))) {
            (Some(label), _) => loaded.labels.push(label),
            (None, Some(picture)) => loaded.bare.push(picture),
            // The trainer drops a picture that is not there.
            _ if labels.is_some_and(|folder| pairs.has_pictures(folder)) => {}
            _ => absent.push(path.to_owned()),
        }
    }
    let is_found = places.values().flatten().any(Option::is_some);
    loaded.absent.extend(absent.into_iter().filter(|_| is_found));
    is_found
}
