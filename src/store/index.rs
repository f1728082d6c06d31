//! Folders, made from a flat list of paths such as an archive or a bucket has.

use std::collections::BTreeMap;
use std::io;

use crate::problem::{Problem, is_folder, not_found};
use crate::{Entry, Kind, Meta};

/// As on Linux.
const MAX_LINKS_FOLLOWED: usize = 40;

pub struct Index<T> {
    /// The root is first.
    folders: Vec<Folder<T>>,
}

struct Folder<T> {
    parent: Option<usize>,
    folders: BTreeMap<Box<str>, usize>,
    /// A bucket may have a file and a folder of one name.
    files: BTreeMap<Box<str>, Node<T>>,
}

pub enum Node<T> {
    File {
        size: u64,
        item: T,
    },
    /// With its target.
    Link(Box<str>),
}

enum Found<'a, T> {
    Folder(usize),
    File(u64, &'a T),
}

impl<T> Default for Index<T> {
    fn default() -> Self {
        Self { folders: vec![Folder::new(None)] }
    }
}

impl<T> Folder<T> {
    fn new(parent: Option<usize>) -> Self {
        Self { parent, folders: BTreeMap::new(), files: BTreeMap::new() }
    }

    /// Hadoop marks a folder with an empty file of the same name.
    fn file(&self, name: &str) -> Option<&Node<T>> {
        let is_marker = |node: &&Node<T>| {
            matches!(node, Node::File { size: 0, .. }) && self.folders.contains_key(name)
        };
        self.files.get(name).filter(|node| !is_marker(node))
    }
}

/// As `unzip` has them: no name leads out of the root.
fn names(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|name| !matches!(*name, "" | "." | ".."))
}

impl<T> Index<T> {
    pub fn folder_count(&self) -> usize {
        self.folders.len()
    }

    pub fn add_folder(&mut self, path: &str) {
        self.folder_of(names(path));
    }

    pub fn add(&mut self, path: &str, node: Node<T>) {
        let mut names = names(path);
        let name = names.next_back().unwrap_or("_");
        let folder = self.folder_of(names);
        self.folders[folder].files.insert(name.into(), node);
    }

    fn folder_of<'a>(&mut self, names: impl Iterator<Item = &'a str>) -> usize {
        names.fold(0, |parent, name| {
            self.folders[parent].folders.get(name).copied().unwrap_or_else(|| {
                let new = self.folders.len();
                self.folders.push(Folder::new(Some(parent)));
                self.folders[parent].folders.insert(name.into(), new);
                new
            })
        })
    }

    fn find(&self, start: usize, path: &str, links: &mut usize) -> Option<Found<'_, T>> {
        let (mut found, mut names) = (Found::Folder(start), path.split('/').peekable());
        while let Some(name) = names.next() {
            let Found::Folder(at) = found else {
                return None;
            };
            let folder = &self.folders[at];
            found = match (name, folder.folders.get(name), folder.file(name)) {
                ("" | ".", ..) => found,
                ("..", ..) => Found::Folder(folder.parent?),
                (_, Some(inner), file) if file.is_none() || names.peek().is_some() => {
                    Found::Folder(*inner)
                }
                (.., Some(Node::File { size, item })) => Found::File(*size, item),
                (.., Some(Node::Link(target))) if !target.starts_with('/') => {
                    *links += 1;
                    (*links <= MAX_LINKS_FOLLOWED).then(|| self.find(at, target, links))??
                }
                _ => return None,
            };
        }
        Some(found)
    }

    /// Its size, and what was added with it.
    pub fn file(&self, path: &str) -> io::Result<(u64, &T)> {
        match self.find(0, path, &mut 0).ok_or_else(not_found)? {
            Found::File(size, item) => Ok((size, item)),
            Found::Folder(_) => Err(is_folder()),
        }
    }

    /// `root` is what tells this index from others. `describe` gives a file its version.
    pub fn stat(
        &self,
        path: &str,
        root: &[u8],
        describe: impl FnOnce(&T) -> Meta,
    ) -> io::Result<Meta> {
        Ok(match self.find(0, path, &mut 0).ok_or_else(not_found)? {
            Found::File(size, item) => Meta { size, ..describe(item) },
            Found::Folder(at) => {
                let version = [root, &at.to_le_bytes()].concat();
                Meta { kind: Kind::Folder, version, ..Meta::default() }
            }
        })
    }

    pub fn list(&self, path: &str) -> io::Result<Vec<Entry>> {
        let Some(Found::Folder(at)) = self.find(0, path, &mut 0) else {
            return Err(not_found());
        };
        let folder = &self.folders[at];
        let kind = |name| match folder.file(name)? {
            Node::File { .. } => Some(Kind::File),
            Node::Link(_) => Some(match self.find(at, name, &mut 0) {
                Some(Found::File(..)) => Kind::File,
                Some(Found::Folder(_)) => Kind::Folder,
                None => Kind::Broken(Problem::LinkOutOfArchive.to_string().into()),
            }),
        };
        let files = folder.files.keys().filter_map(|name| Some((name, kind(name)?)));
        let all = folder.folders.keys().map(|name| (name, Kind::Folder)).chain(files);
        Ok(all.map(|(name, kind)| Entry { name: (&**name).into(), kind }).collect())
    }
}
