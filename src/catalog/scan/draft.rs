//! A data set while its files are read.

use std::sync::Arc;

use lrid_read::annotations::documents::format_name;
use lrid_store::Stores;
use lrid_store::tree::{FileId, FileType, Tree};

use super::file_counts::FileCounts;
use super::job::{Job, annotated};
use crate::dataset::{ClassNames, Content, Dataset, Evidence, Part, Split, TableFile};
use crate::rules::{Matches, Rules, first};

/// So many small files of annotations are read as one.
const BUNDLED: usize = 256;

/// One job of a data set, and what it gave.
#[derive(Default)]
pub struct Piece {
    pub split: Split,
    pub files: Vec<FileId>,
    pub job: Job,
    pub class_names: Option<ClassNames>,
    /// Whether the user named this very file.
    pub is_named: bool,
    /// For a file that may hold all the splits once more: whether its name leaves that in doubt.
    pub whole: Option<bool>,
    pub is_pending: bool,
    pub counts: FileCounts,
    /// Its first reading, where it was read again under the target of its data set.
    pub first: Option<Box<(Job, FileCounts)>>,
}

#[derive(Default)]
pub struct Draft {
    /// Its parts are only those that need no reading.
    pub dataset: Dataset,
    /// Its position among those that were found.
    pub place: usize,
    pub rule: Option<usize>,
    pub pieces: Vec<Piece>,
    pub pending: usize,
    /// The column that all its tables are counted by, once that is settled.
    pub target: Option<String>,
    /// Whether a split has shown the target by lacking it, so that no guess is left to note.
    pub is_target_shown: bool,
    /// The pairs and the bytes of labels that its pieces have gained since they were added up.
    pub unmerged: (usize, usize),
    pub is_merged: bool,
}

impl Piece {
    /// What it gave under its own target.
    pub fn own_counts(&self) -> &FileCounts {
        self.first.as_ref().map_or(&self.counts, |first| &first.1)
    }

    pub fn is_table(&self) -> bool {
        self.job.annotated.is_none()
    }
}

impl Draft {
    /// With `has_target`, the user has named a target for all, which beats that of a publisher.
    pub fn new(
        mut dataset: Dataset,
        tree: &Tree,
        stores: &Stores,
        rules: &Rules,
        matches: &mut Matches,
        has_target: bool,
    ) -> Self {
        let of_name = first([rules.of_name(&dataset.name), matches.of_folder(&dataset, tree)]);
        // A run may hold a million drafts, most of one piece, and a list would start with room for four.
        let (mut pieces, mut rule) = (Vec::with_capacity(dataset.parts.len().min(2)), of_name);
        let mut of_table = |table: TableFile| {
            let path = tree.path(table.file);
            let own = first([of_name, rules.of_file(&path)]);
            rule = first([rule, own]);
            let naming = rules.of_target(own, &dataset.name, &path);
            matches.mark(naming);
            let asked = naming.and_then(|rule| rules.list[rule].target.clone());
            let target = asked.or(table.target.filter(|_| !has_target));
            let job = Job { path, target, partitions: table.partitions, ..Job::default() };
            piece(tree, vec![table.file], job)
        };
        for Part { split, content, class_names } in std::mem::take(&mut dataset.parts) {
            let place =
                |piece| Piece { split: split.clone(), class_names: class_names.clone(), ..piece };
            match content {
                Content::Table(table) => pieces.push(place(of_table(table))),
                Content::Annotations { format, mut files } => {
                    // A packed tar can only be read in its own order.
                    if files.iter().take(2).any(|file| stores.order(&tree.path(*file)) > 0) {
                        files.sort_by_cached_key(|file| stores.order(&tree.path(*file)));
                    }
                    let with_path =
                        dataset.label_path.as_ref().map(|path| format_name(format, path));
                    let format = with_path.as_deref().unwrap_or(format);
                    let asked = of_name.filter(|_| with_path.is_some());
                    for mut piece in bundles(tree, format, &files, class_names.as_ref()) {
                        piece.job.target = asked.and_then(|rule| rules.list[rule].target.clone());
                        pieces.push(place(piece));
                    }
                }
                content => dataset.parts.push(Part { split, content, class_names }),
            }
        }
        for whole in std::mem::take(&mut dataset.wholes) {
            pieces.push(Piece { whole: Some(whole.is_doubted), ..of_table(whole.table) });
        }
        matches.mark(rule);
        if let Some(own) = rule.and_then(|rule| rules.list[rule].tallying.as_ref()) {
            for piece in pieces.iter_mut().filter(|piece| piece.is_table()) {
                piece.job.tallying = Some(Arc::clone(own));
            }
        }
        Self { dataset, rule, pieces, ..Self::default() }
    }

    /// Another data set, made of pieces that proved not to belong to this one.
    pub fn offshoot(&self, pieces: Vec<Piece>) -> Self {
        let mut dataset = Dataset::new(&pieces[0].job.path, self.dataset.layout);
        if self.dataset.evidence < Evidence::Layout {
            dataset.doubt = self.dataset.doubt;
            let has_splits = pieces.iter().any(|piece| piece.split != pieces[0].split);
            dataset.evidence = if has_splits { Evidence::Names } else { Evidence::None };
        }
        Self { dataset, place: self.place, rule: self.rule, pieces, ..Self::default() }
    }

    /// All that it has claimed.
    pub fn files(&self) -> Vec<FileId> {
        let read = self.pieces.iter().flat_map(|piece| &piece.files);
        let used = self.dataset.used.iter().map(|(file, _)| file);
        read.chain(self.dataset.parts.iter().flat_map(Part::files)).chain(used).copied().collect()
    }
}

fn piece(tree: &Tree, files: Vec<FileId>, mut job: Job) -> Piece {
    let file = &tree.files[files[0]];
    job.is_stream = file.kind == FileType::Stream;
    let counts = match &file.kind {
        FileType::Broken(reason) => FileCounts::failed(&**reason),
        FileType::Regular => FileCounts::default(),
        _ if file.is_named => FileCounts::default(),
        _ => FileCounts::failed("this is not a plain file: move it away"),
    };
    Piece {
        is_named: file.is_named,
        is_pending: counts.is_sound(),
        files,
        job,
        counts,
        ..Piece::default()
    }
}

/// A piece for each large file, and for each run of small ones in a folder.
fn bundles(
    tree: &Tree,
    format: &str,
    files: &[FileId],
    names: Option<&ClassNames>,
) -> impl Iterator<Item = Piece> {
    let is_small = lrid_read::annotations::is_bundled(format);
    let is_bundled = move |file: &FileId| is_small && tree.files[*file].kind == FileType::Regular;
    let folder = |file: &FileId| tree.files[*file].folder;
    let runs = files.chunk_by(move |a, b| is_bundled(a) && is_bundled(b) && folder(a) == folder(b));
    runs.flat_map(|run| run.chunks(BUNDLED)).map(move |files| {
        let (mut path, mut members, mut codes) = (tree.path(files[0]), Vec::new(), None);
        if is_bundled(&files[0]) {
            path.clone_from(&tree.folders[folder(&files[0])].path);
            members = files.iter().map(|file| tree.files[*file].name.to_string()).collect();
            codes = names.map(|names| names.iter().map(|(code, _)| *code).collect());
        }
        let annotated = Some(annotated(format.to_owned(), members, codes));
        piece(tree, files.to_vec(), Job { path, annotated, ..Job::default() })
    })
}
