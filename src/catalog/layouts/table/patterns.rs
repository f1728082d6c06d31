//! The files that a card's patterns match, and their splits, as the loader of `datasets` finds them.

use lrid_read::splits::{TEST, TRAIN, is_weak, split_in};
use lrid_store::pattern::{WILDCARDS, fits};
use lrid_store::tree::{FileId, FolderId, Tree, parent_and_name};

use super::extensions::{DVC, stem_of};
use super::names::one_of;

/// A card's patterns may look at so many names for each file and folder of the tree.
const LOOKS_PER_ENTRY: usize = 1000;
/// A match takes memory, so it counts as this many looks.
const LOOKS_PER_MATCH: usize = 20;

/// For a config that lists no files. The first way that gives any file a split decides, and files
/// that it gives none are left out. `start` is the length of the path of the config's folder.
pub fn default_splits(tree: &Tree, files: &[FileId], start: usize) -> Vec<(String, FileId)> {
    fn word(name: &str) -> Option<&str> {
        split_in(name).map(|it| if is_weak(it.split) { TEST } else { it.split })
    }
    let ways: [for<'a> fn(&'a str, &'a str) -> Option<&'a str>; 4] = [
        |folder, name| one_of(stem_of(name)).filter(|_| folder == "data/").map(|it| it.0),
        |folder, _| folder.split('/').find_map(word),
        |_, name| word(name),
        |_, _| Some(TRAIN),
    ];
    let found = ways.into_iter().map(|way| {
        let split = |file: &FileId| {
            let path = tree.path(*file);
            let (folder, name) = parent_and_name(path.get(start..)?);
            Some((way(folder, name)?.to_owned(), *file))
        };
        files.iter().filter_map(split).collect::<Vec<_>>()
    });
    found.into_iter().find(|splits| !splits.is_empty()).unwrap_or_default()
}

pub struct Search<'a> {
    tree: &'a Tree,
    /// How many more names it may look at.
    looks: usize,
}

impl<'a> Search<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self { tree, looks: LOOKS_PER_ENTRY * (tree.files.len() + tree.folders.len()) }
    }

    /// The files below `top` that a pattern matches. An archive stands for the files in it.
    /// `None` once the patterns have looked at too many names.
    pub fn matches(&mut self, top: FolderId, pattern: &str) -> Option<Vec<FileId>> {
        let tree = self.tree;
        let mut names: Vec<_> = pattern.split('/').filter(|it| !matches!(*it, "" | ".")).collect();
        names.extend((names.last() == Some(&"**")).then_some("*"));
        let (mut folders, mut files) = (vec![top], Vec::new());
        for (name, left) in names.iter().zip((0..names.len()).rev()) {
            let mut inner = Vec::new();
            for &at in &folders {
                let folder = &tree.folders[at];
                if *name == "**" {
                    let known = inner.len();
                    inner.extend(tree.below(at));
                    self.looks = self.looks.checked_sub(inner.len() - known)?;
                    continue;
                }
                let found =
                    self.fitting(&folder.folders, |tree, it| tree.folders[*it].name(), name)?;
                inner.extend(found.into_iter().map(|nth| folder.folders[nth]));
                if left == 0 {
                    let own = &tree.files[folder.files.clone()];
                    let mut found = self.fitting(own, |_, it| &it.name, name)?;
                    if found.is_empty() {
                        found = self.fitting(own, |_, it| &it.name, &format!("{name}{DVC}"))?;
                    }
                    files.extend(found.into_iter().map(|nth| folder.files.start + nth));
                }
            }
            inner.sort_unstable();
            inner.dedup();
            folders = inner;
        }
        let archives = folders
            .into_iter()
            .filter(|it| lrid_store::archive::has_suffix(tree.folders[*it].name()) && *it != top);
        files.extend(
            archives.flat_map(|it| tree.below(it)).flat_map(|it| tree.folders[it].files.clone()),
        );
        let is_special = |name: &str| name.starts_with("__") && !pattern.contains("__");
        let is_shown = |file: &FileId| {
            !tree.folders[tree.files[*file].folder].path[tree.folders[top].path.len()..]
                .split('/')
                .any(is_special)
        };
        files.retain(is_shown);
        self.looks = self.looks.checked_sub(LOOKS_PER_MATCH * files.len())?;
        Some(files)
    }

    /// The positions of the items, which are in order of name, that fit a pattern of one name.
    fn fitting<T>(
        &mut self,
        items: &[T],
        name_of: for<'b> fn(&'b Tree, &'b T) -> &'b str,
        pattern: &str,
    ) -> Option<Vec<usize>> {
        let tree = self.tree;
        let prefix = &pattern[..pattern.find(WILDCARDS).unwrap_or(pattern.len())];
        let start = items.partition_point(|item| name_of(tree, item) < prefix);
        let near = items[start..]
            .iter()
            .map(|it| name_of(tree, it))
            .take_while(|name| name.starts_with(prefix));
        let mut found = Vec::new();
        for (name, nth) in near.zip(start..) {
            self.looks = self.looks.checked_sub(1)?;
            found.extend(fits(pattern, name).then_some(nth));
        }
        Some(found)
    }
}
