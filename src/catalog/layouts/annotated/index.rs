//! Finds a file by the name that a list gives it, which may be the end of a path on another machine.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use lrid_store::tree::{FileId, Tree};

use super::lists::media_path;
use super::words::{stem, without_mask_ending};

/// So many folders above a file may tell it from others of the same name.
const DEPTH: usize = 4;

/// Finds a file by its stem and, where several have that stem, by the folders above it.
pub struct Index<'a> {
    tree: &'a Tree,
    files: Vec<FileId>,
    /// `None` where several files have the key.
    by_stem: HashMap<&'a str, Option<FileId>>,
    /// By the hash of a stem and some folders above it.
    by_path: OnceLock<HashMap<u64, Option<FileId>>>,
    /// Masks by the stems of their pictures.
    by_picture: OnceLock<HashMap<&'a str, Option<FileId>>>,
}

fn unique<Key: Eq + std::hash::Hash>(
    keys: impl Iterator<Item = (Key, FileId)>,
) -> HashMap<Key, Option<FileId>> {
    let mut files = HashMap::default();
    for (key, file) in keys {
        files.entry(key).and_modify(|it| *it = None).or_insert(Some(file));
    }
    files
}

/// The keys of a stem with one more folder each. Labels lie in a folder beside their pictures.
fn keys<'b>(stem: &str, folders: impl Iterator<Item = &'b str>) -> impl Iterator<Item = u64> {
    let hasher = FixedState::default();
    folders.take(DEPTH).scan(hasher.hash_one(stem), move |key, folder| {
        *key = hasher.hash_one((*key, if folder == "labels" { "images" } else { folder }));
        Some(*key)
    })
}

impl<'a> Index<'a> {
    pub fn new(tree: &'a Tree, files: Vec<FileId>) -> Self {
        let by_stem = unique(files.iter().map(|&file| (stem(&tree.files[file].name), file)));
        Self { tree, files, by_stem, by_path: OnceLock::new(), by_picture: OnceLock::new() }
    }

    fn stems(&self) -> impl Iterator<Item = (&'a str, FileId)> {
        self.files.iter().map(|&file| (stem(&self.tree.files[file].name), file))
    }

    /// `path` has no extension, and either kind of slash.
    pub fn has_stem(&self, path: &str) -> bool {
        path.rsplit(['/', '\\']).next().is_some_and(|stem| self.by_stem.contains_key(stem))
    }

    /// `path` has no extension, and either kind of slash.
    pub fn get(&self, path: &str) -> Option<FileId> {
        let mut names = path.rsplit(['/', '\\']);
        let stem = names.next()?;
        if let Some(file) = self.by_stem.get(stem)? {
            return Some(*file);
        }
        let by_path = || {
            let shared = self.stems().filter(|(stem, _)| self.by_stem[stem].is_none());
            unique(shared.flat_map(|(stem, file)| {
                let above = self.tree.above(self.tree.files[file].folder);
                keys(stem, above.map(|it| self.tree.folders[it].name())).map(move |key| (key, file))
            }))
        };
        keys(stem, names).find_map(|key| *self.by_path.get_or_init(by_path).get(&key)?)
    }

    /// A line is a picture's name or path, with or without its extension, and perhaps more.
    pub fn named_by(&self, line: &str) -> Option<FileId> {
        let by_picture =
            || unique(self.stems().filter_map(|(it, file)| Some((without_mask_ending(it)?, file))));
        let get = |path: &str| {
            let mask = || {
                *self.by_picture.get_or_init(by_picture).get(path.rsplit(['/', '\\']).next()?)?
            };
            self.get(path).or_else(mask)
        };
        match media_path(line) {
            Some((path, _)) => get(stem(path)),
            None => [line, stem(line), line.split_whitespace().next()?].into_iter().find_map(get),
        }
    }
}
