//! All that lies under the paths that were given, as a walk has found it.
//!
//! A path is text with `/` between its names, on every system. An archive is a folder.

use std::ops::Range;

use compact_str::CompactString;
use foldhash::HashMap;

/// A position in [`Tree::files`].
pub type FileId = usize;
/// A position in [`Tree::folders`].
pub type FolderId = usize;

#[derive(Debug, Clone, PartialEq)]
pub enum FileType {
    /// A file, or a link to one.
    Regular,
    /// A pipe, a device or standard input. It can be read once, and a read may wait for ever.
    Stream,
    /// A link to nothing, a loop of links, or a folder or archive that cannot be listed.
    Broken(Box<str>),
    /// A folder that was not walked, such as `.git`.
    Unentered,
}

#[derive(Debug, Clone)]
pub struct File {
    pub name: CompactString,
    pub folder: FolderId,
    pub kind: FileType,
    /// Whether the user named this very file.
    pub is_named: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Folder {
    /// It ends in `/`, or is empty for the current folder.
    pub path: String,
    pub parent: Option<FolderId>,
    /// In order of name.
    pub folders: Vec<FolderId>,
    /// In order of name.
    pub files: Range<FileId>,
    /// Whether it was listed. Otherwise it holds only what was named, or matched by a pattern.
    pub is_walked: bool,
}

/// A path or pattern, as the user gave it.
#[derive(Debug, Clone, Default)]
pub struct Given {
    pub text: String,
    /// The path itself, or the folder where the wildcards of a pattern start.
    pub root: String,
    /// The folders that it names or matches.
    pub folders: Vec<FolderId>,
    /// Every file that it leads to, in order of path.
    pub files: Vec<FileId>,
}

#[derive(Debug, Default)]
pub struct Tree {
    pub given: Vec<Given>,
    /// Each comes before those inside it.
    pub folders: Vec<Folder>,
    pub files: Vec<File>,
    pub(crate) by_path: HashMap<String, FolderId>,
}

impl Folder {
    pub fn name(&self) -> &str {
        parent_and_name(&self.path).1
    }
}

impl Tree {
    pub fn path(&self, file: FileId) -> String {
        let File { name, folder, .. } = &self.files[file];
        [&self.folders[*folder].path, &**name].concat()
    }

    /// `path` ends in `/`.
    pub fn folder_at(&self, path: &str) -> Option<FolderId> {
        self.by_path.get(path).copied()
    }

    pub fn file_in(&self, folder: FolderId, name: &str) -> Option<FileId> {
        let files = self.folders[folder].files.clone();
        let found = self.files[files.clone()].binary_search_by(|file| (*file.name).cmp(name));
        found.ok().map(|nth| files.start + nth)
    }

    pub fn file_at(&self, path: &str) -> Option<FileId> {
        let (folder, name) = parent_and_name(path);
        self.file_in(self.folder_at(folder)?, name)
    }

    /// A folder and all that lie under it, each before those inside it.
    pub fn below(&self, top: FolderId) -> impl Iterator<Item = FolderId> {
        let mut stack = vec![top];
        std::iter::from_fn(move || {
            let folder = stack.pop()?;
            stack.extend(self.folders[folder].folders.iter().rev());
            Some(folder)
        })
    }

    /// A folder and those that hold it, nearest first.
    pub fn above(&self, folder: FolderId) -> impl Iterator<Item = FolderId> {
        std::iter::successors(Some(folder), |folder| self.folders[*folder].parent)
    }

    /// Whether a walk has found it. The name of a folder that the user gave says nothing of its files.
    pub fn is_discovered(&self, folder: FolderId) -> bool {
        self.folders[folder].parent.is_some_and(|parent| self.folders[parent].is_walked)
    }

    /// The names of a folder and of those above it, nearest first, up to the path that was given.
    pub fn discovered_names(&self, folder: FolderId) -> impl Iterator<Item = &str> {
        self.above(folder)
            .take_while(|it| self.is_discovered(*it))
            .map(|it| self.folders[it].name())
    }
}

/// Of a file or a folder. The parent keeps its `/`, as the path of a [`Folder`] does.
pub fn parent_and_name(path: &str) -> (&str, &str) {
    let path = path.trim_end_matches('/');
    path.split_at(path.rfind('/').map_or(0, |at| at + 1))
}
