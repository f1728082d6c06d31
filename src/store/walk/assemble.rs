//! Makes one tree of the paths that were given and the folders that were listed.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_core::parallel::Stop;

use super::Expanded;
use super::descent::Listings;
use crate::paths::as_folder;
use crate::tree::{File, FileId, FileType, Folder, FolderId, Given, Tree, parent_and_name};
use crate::{Entry, Kind, archive};

/// What a folder holds apart from its listing, because it was named or matched.
#[derive(Default)]
struct Added {
    /// Each with whether it was named.
    entries: Vec<(Entry, bool)>,
    /// Those that lead to such entries.
    folders: BTreeSet<String>,
}

struct Assembly {
    listings: Listings,
    added: HashMap<String, Added>,
    roots: BTreeSet<String>,
    tree: Tree,
}

fn is_root(folder: &str) -> bool {
    parent_and_name(folder).1.is_empty() || folder.ends_with("://") || folder.ends_with(":///")
}

pub fn tree(
    texts: &[String],
    expanded: Vec<Expanded>,
    listings: Listings,
    stop: &Stop,
) -> Result<Tree> {
    let (added, roots, tree) = Default::default();
    let mut assembly = Assembly { listings, added, roots, tree };
    for Expanded { tops, is_pattern, .. } in &expanded {
        for (path, kind) in tops {
            assembly.add(path, kind, !is_pattern);
        }
    }
    let mut stack: Vec<_> = assembly.roots.iter().rev().map(|root| (root.clone(), None)).collect();
    while let Some((path, parent)) = stack.pop() {
        stop.check()?;
        let at = assembly.tree.folders.len();
        let inner = assembly.place(&path, parent).into_iter().rev();
        stack.extend(inner.map(|name| (format!("{path}{name}/"), Some(at))));
    }
    let mut tree = assembly.tree;
    tree.given = texts.iter().zip(expanded).map(|(text, own)| given(&tree, text, own)).collect();
    Ok(tree)
}

impl Assembly {
    fn add(&mut self, path: &str, kind: &Kind, is_named: bool) {
        let mut folder = as_folder(path);
        let is_entered = *kind != Kind::Stream && matches!(self.listings.get(&folder), Some(Ok(_)));
        if !is_entered || matches!(kind, Kind::Broken(_)) {
            let (parent, name) = parent_and_name(path);
            let entry = Entry { name: name.into(), kind: kind.clone() };
            parent.clone_into(&mut folder);
            self.added.entry(folder.clone()).or_default().entries.push((entry, is_named));
        }
        let mut folder = folder.as_str();
        while !is_root(folder) {
            let (parent, name) = parent_and_name(folder);
            if !self.added.entry(parent.to_owned()).or_default().folders.insert(name.to_owned()) {
                return;
            }
            folder = parent;
        }
        self.roots.insert(folder.to_owned());
    }

    /// Adds a folder and its files to the tree, and returns the names of the folders in it.
    fn place(&mut self, path: &str, parent: Option<FolderId>) -> BTreeSet<String> {
        let (at, first) = (self.tree.folders.len(), self.tree.files.len());
        let Added { entries: added, mut folders } = self.added.remove(path).unwrap_or_default();
        let listed = self.listings.remove(path).and_then(std::result::Result::ok);
        let is_walked = listed.is_some();
        let needs_order = !added.is_empty();
        let mut entries = added;
        entries.extend(listed.into_iter().flatten().map(|entry| (entry, false)));
        if needs_order {
            entries.sort_by(|one, other| (&one.0.name, other.1).cmp(&(&other.0.name, one.1)));
            entries.dedup_by(|later, first| later.0 == first.0);
        }
        for (Entry { name, kind }, is_named) in entries {
            let may_be_folder =
                kind == Kind::Folder || (kind == Kind::File && archive::has_suffix(&name));
            let listing = may_be_folder.then(|| self.listings.get(&format!("{path}{name}/")));
            let kind = match (listing.flatten(), kind) {
                (Some(Ok(_)), _) => {
                    folders.insert(name.into());
                    continue;
                }
                (Some(Err(problem)), _) => FileType::Broken(problem.to_string().into()),
                (None, Kind::Folder | Kind::File) if may_be_folder && folders.contains(&*name) => {
                    continue;
                }
                (None, Kind::Folder) => FileType::Unentered,
                (None, Kind::File) => FileType::Regular,
                (None, Kind::Stream) => FileType::Stream,
                (None, Kind::Broken(reason)) => FileType::Broken(reason),
            };
            if self.tree.files[first..].last().is_none_or(|last| last.name != name) {
                self.tree.files.push(File { name, folder: at, kind, is_named });
            }
        }
        let (files, path) = (first..self.tree.files.len(), path.to_owned());
        self.tree.by_path.insert(path.clone(), at);
        self.tree.folders.push(Folder { path, parent, folders: Vec::new(), files, is_walked });
        if let Some(parent) = parent {
            self.tree.folders[parent].folders.push(at);
        }
        folders
    }
}

fn given(tree: &Tree, text: &str, Expanded { root, tops, .. }: Expanded) -> Given {
    let mut given = Given { text: text.to_owned(), root, ..Given::default() };
    // A file may both match a pattern and lie in a folder that matches.
    let mut covered = HashSet::default();
    for (path, _) in tops {
        if let Some(file) = tree.file_at(&path) {
            given.files.extend((!covered.contains(&tree.files[file].folder)).then_some(file));
        } else if let Some(folder) = tree.folder_at(&as_folder(&path)) {
            given.folders.push(folder);
            add_files(tree, folder, &mut covered, &mut given.files);
        }
    }
    given
}

/// The files below a folder, with the files and folders of each level together in order of name.
fn add_files(tree: &Tree, top: FolderId, covered: &mut HashSet<FolderId>, files: &mut Vec<FileId>) {
    let level = |at: FolderId| (tree.folders[at].files.clone(), tree.folders[at].folders.iter());
    let mut stack = Vec::from_iter(covered.insert(top).then(|| level(top)));
    while let Some((own, folders)) = stack.last_mut() {
        let Some(&next) = folders.next() else {
            files.extend(own);
            stack.pop();
            continue;
        };
        let name = tree.folders[next].name();
        let before = tree.files[own.clone()].partition_point(|file| *file.name < *name);
        files.extend(own.take(before));
        stack.extend(covered.insert(next).then(|| level(next)));
    }
}
