//! What a layout works with: the tree, the files that are still free, and a look into them.

use std::io;

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_core::parallel::Stop;
use lrid_read::splits::{TRAIN, TRAINVAL, VALIDATION};
use lrid_store::Stores;
use lrid_store::tree::{FileId, FileType, FolderId, Tree};

use crate::dataset::{ClassNames, Content, Dataset, Part};
use crate::kinds::{self, Kind};
use crate::layouts::table::DeltaReader;

/// The reason for skipping a copy.
pub const TWICE: &str = "it would count samples twice";

const CLUSTERED: &str =
    "the rows of one picture or sound are not independent (lrid split --group keeps them together)";

const HEADS_AT_ONCE: usize = 256;
const FILES_PER_THREAD: usize = 16;

/// The reason for skipping a file that a table has overwritten or deleted.
pub const DEAD: &str = "the table's log does not list it as live";

/// Who has taken a file.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Claim {
    Free,
    /// It is in a part or a whole of a data set, or in its `used`.
    Dataset,
    Skipped(&'static str),
}

/// What comes with a table that labels media, into whichever data set takes the table.
#[derive(Default)]
pub struct Described {
    pub used: Vec<(FileId, &'static str)>,
    pub class_names: Option<ClassNames>,
    /// Whether several rows name one file, as the boxes of a picture do.
    pub is_clustered: bool,
}

pub struct Finder<'a> {
    pub tree: &'a Tree,
    /// For each file, what its name says of it.
    pub kinds: Vec<Kind>,
    pub claims: Vec<Claim>,
    pub datasets: Vec<Dataset>,
    /// Folders whose pictures belong to an annotated data set, and so are no classes.
    pub annotated: HashSet<FolderId>,
    /// The folder of each annotated data set, and its position.
    pub roots: Vec<(FolderId, usize)>,
    pub described: HashMap<FileId, Described>,
    pub stores: &'a Stores,
    pub delta: Option<&'a DeltaReader>,
    pub threads: usize,
    pub stop: &'a Stop<'a>,
    names: HashSet<String>,
}

impl<'a> Finder<'a> {
    pub fn new(tree: &'a Tree, stores: &'a Stores, threads: usize, stop: &'a Stop<'a>) -> Self {
        Self {
            kinds: tree.files.iter().map(|file| kinds::of_name(&file.name)).collect(),
            claims: vec![Claim::Free; tree.files.len()],
            datasets: Vec::new(),
            annotated: HashSet::default(),
            roots: Vec::new(),
            described: HashMap::default(),
            delta: None,
            names: HashSet::default(),
            tree,
            stores,
            threads,
            stop,
        }
    }

    pub fn is_free(&self, file: FileId) -> bool {
        self.claims[file] == Claim::Free
    }

    pub fn free_in(&self, folder: FolderId) -> impl Iterator<Item = FileId> {
        self.tree.folders[folder].files.clone().filter(|file| self.is_free(*file))
    }

    /// Passes over a file, unless a data set has it. The reason reads after "skipped: ".
    pub fn skip(&mut self, file: FileId, reason: &'static str) {
        if self.is_free(file) {
            self.claims[file] = Claim::Skipped(reason);
        }
    }

    /// The first bytes of each file. Ask for many at once: a remote store fetches them together.
    pub fn heads(&self, files: &[FileId], length: usize) -> Result<Vec<io::Result<Vec<u8>>>> {
        self.peek(files, |path| self.stores.head(path, length))
    }

    /// Visits the first bytes of each file, and holds those of only a few at a time.
    pub fn each_head(
        &self,
        files: &[FileId],
        length: usize,
        mut visit: impl FnMut(FileId, io::Result<Vec<u8>>),
    ) -> Result<()> {
        for batch in files.chunks(HEADS_AT_ONCE) {
            batch
                .iter()
                .zip(self.heads(batch, length)?)
                .for_each(|(file, head)| visit(*file, head));
        }
        Ok(())
    }

    /// The last bytes of each file, as [`Self::heads`] gives the first.
    pub fn tails(&self, files: &[FileId], length: usize) -> Result<Vec<io::Result<Vec<u8>>>> {
        self.peek(files, |path| self.stores.tail(path, length))
    }

    fn peek(
        &self,
        files: &[FileId],
        read: impl Fn(&str) -> io::Result<Vec<u8>> + Sync,
    ) -> Result<Vec<io::Result<Vec<u8>>>> {
        let mut in_order: Vec<_> =
            files.iter().map(|it| (self.tree.path(*it), *it)).zip(0..).collect();
        in_order.sort_by_cached_key(|((path, _), _)| self.stores.order(path));
        let peek = |((path, file), nth): &((String, FileId), usize)| {
            let bytes = match &self.tree.files[*file].kind {
                FileType::Regular => read(path),
                FileType::Stream | FileType::Unentered => Ok(Vec::new()),
                FileType::Broken(reason) => Err(io::Error::other(&**reason)),
            };
            (*nth, bytes)
        };
        // A thread takes longer to start than a few local files take to read.
        let threads = self.threads.min(files.len().div_ceil(FILES_PER_THREAD));
        let mut peeked = self.stores.map(&in_order, threads, self.stop, peek)?;
        peeked.sort_by_key(|(nth, _)| *nth);
        Ok(peeked.into_iter().map(|(_, bytes)| bytes).collect())
    }

    /// A name for a data set: the short one, if no other has it. A last star says nothing.
    pub fn new_name(&mut self, short: Option<&str>, long: &str) -> String {
        let bare = long.strip_suffix("/*").unwrap_or(long).trim_end_matches('/');
        let mut names = short.into_iter().chain([bare, long]);
        let name = names.find(|name| !name.is_empty() && !self.names.contains(*name));
        let name = name.unwrap_or(if long.is_empty() { "." } else { long }).to_owned();
        self.names.insert(name.clone());
        name
    }

    /// Claims its files. `trainval` is left out where the splits that it sums are there.
    pub fn add(&mut self, mut dataset: Dataset) {
        let is_sum = |part: &Part| part.split.as_deref() == Some(TRAINVAL);
        let mut sums = Vec::new();
        if dataset.splits().iter().any(|split| matches!(*split, Some(TRAIN | VALIDATION))) {
            sums.extend(dataset.parts.extract_if(.., |part| is_sum(part)));
            dataset.errors.retain(|(split, _)| split.as_deref() != Some(TRAINVAL));
        }
        for part in dataset.parts.iter_mut().filter(|_| !self.described.is_empty()) {
            if let Content::Table(table) = &part.content
                && let Some(own) = self.described.get(&table.file)
            {
                dataset.used.extend(&own.used);
                dataset.is_clustered |= own.is_clustered;
                part.class_names = part.class_names.take().or_else(|| own.class_names.clone());
            }
        }
        dataset.notes.extend(dataset.is_clustered.then(|| CLUSTERED.to_owned()));
        let described = dataset.used.iter().map(|(file, _)| file);
        let wholes = dataset.wholes.iter().map(|whole| &whole.table.file);
        for &file in dataset.parts.iter().flat_map(Part::files).chain(described).chain(wholes) {
            self.claims[file] = Claim::Dataset;
        }
        sums.iter().flat_map(Part::files).for_each(|&file| self.skip(file, TWICE));
        self.datasets.push(dataset);
    }
}

/// A folder, followed by what is left of a name once its split and its number are gone.
pub fn dataset_name(folder: &str, rest: &str) -> String {
    let names = [folder.trim_end_matches('/'), folder, "."];
    match rest {
        "" => names.into_iter().find(|name| !name.is_empty()).unwrap_or_default().to_owned(),
        _ => [folder, rest].concat(),
    }
}
