//! How many samples each folder has that no data set has taken yet.

use foldhash::HashSet;
use lrid_store::tree::{FileId, FolderId};

use crate::finder::Finder;
use crate::kinds::Kind;
use crate::layouts::annotated::words::stem;

#[derive(Clone, Copy, Default)]
struct Counts {
    own: usize,
    /// Files that may be tables, but for those that are named after a sample.
    tables: usize,
    /// Whether the samples are the files of text, since the folder has no media.
    has_texts: bool,
    /// With those of all the folders below.
    total: usize,
    /// The same, without the pictures that may be figures.
    sure_total: usize,
}

pub struct Census {
    folders: Vec<Counts>,
    /// Whether files of text may be samples.
    pub with_text: bool,
}

impl Census {
    pub fn new(finder: &Finder, with_text: bool) -> Self {
        let folders = &finder.tree.folders;
        let mut census = Self { folders: vec![Counts::default(); folders.len()], with_text };
        for (folder, own) in folders.iter().enumerate().rev().filter(|(_, own)| own.is_walked) {
            let mut counts = census.count(finder, folder);
            for child in own.folders.iter().map(|&child| census.folders[child]) {
                counts.total += child.total;
                counts.sure_total += child.sure_total;
            }
            census.folders[folder] = counts;
        }
        census
    }

    fn count(&self, finder: &Finder, folder: FolderId) -> Counts {
        if finder.annotated.contains(&folder) {
            return Counts::default();
        }
        let of_kind = |kind| finder.free_in(folder).filter(move |&file| finder.kinds[file] == kind);
        let (mut own, mut tables) = (of_kind(Kind::Media).count(), of_kind(Kind::Data).count());
        let has_texts = self.with_text && own == 0;
        if self.with_text {
            (own, tables) = (if has_texts { tables } else { own }, 0);
        } else if own > 0 && are_figures(own, tables) {
            let stem_of = |file: FileId| stem(&finder.tree.files[file].name);
            let stems: HashSet<_> = of_kind(Kind::Media).map(stem_of).collect();
            let others = of_kind(Kind::Data).filter(|&file| !stems.contains(stem_of(file))).count();
            // One table and its plot may well have the same name.
            tables = if own > 1 { others } else { tables };
        }
        let sure_total = if are_figures(own, tables) { 0 } else { own };
        Counts { own, tables, has_texts, total: own, sure_total }
    }

    pub fn own(&self, folder: FolderId) -> usize {
        self.folders[folder].own
    }

    pub fn total(&self, folder: FolderId) -> usize {
        self.folders[folder].total
    }

    pub fn sure_total(&self, folder: FolderId) -> usize {
        self.folders[folder].sure_total
    }

    pub fn has_tables(&self, folder: FolderId) -> bool {
        self.folders[folder].tables > 0
    }

    pub fn has_figures(&self, folder: FolderId) -> bool {
        are_figures(self.own(folder), self.folders[folder].tables)
    }

    /// Whether there is nothing below it but folders and hidden files.
    pub fn is_empty(&self, finder: &Finder, top: FolderId) -> bool {
        let mut files = finder.tree.below(top).flat_map(|it| finder.tree.folders[it].files.clone());
        self.total(top) == 0 && files.all(|file| finder.kinds[file] == Kind::Hidden)
    }

    pub fn has_only_samples(&self, finder: &Finder, folder: FolderId) -> bool {
        let own = &finder.tree.folders[folder];
        self.total(folder) == self.own(folder)
            && own.files.clone().all(|file| finder.kinds[file] != Kind::Data)
            && (self.own(folder) > 0 || self.is_empty(finder, folder))
    }

    fn samples_in(&self, finder: &Finder, folder: FolderId) -> impl Iterator<Item = FileId> {
        let Counts { own, has_texts, .. } = self.folders[folder];
        let kind = if has_texts { Kind::Data } else { Kind::Media };
        finder.free_in(folder).filter(move |&file| finder.kinds[file] == kind).take(own)
    }

    pub fn samples_below(&self, finder: &Finder, top: FolderId) -> Vec<FileId> {
        finder.tree.below(top).flat_map(|folder| self.samples_in(finder, folder)).collect()
    }

    /// Those below `top` that are in none of `classes`. Text files beside class folders are none.
    pub fn samples_beside(
        &self,
        finder: &Finder,
        top: FolderId,
        classes: &[FolderId],
    ) -> Vec<FileId> {
        let (classes, mut stack): (HashSet<_>, _) = (classes.iter().collect(), vec![top]);
        let mut samples = Vec::new();
        while let Some(folder) = stack.pop() {
            let children = &finder.tree.folders[folder].folders;
            if !(self.folders[folder].has_texts && children.iter().any(|it| classes.contains(it))) {
                samples.extend(self.samples_in(finder, folder));
            }
            stack.extend(children.iter().rev().filter(|child| !classes.contains(child)));
        }
        samples
    }

    /// No folder from this one down can be part of another data set.
    pub fn take(&mut self, finder: &mut Finder, top: FolderId) {
        for folder in finder.tree.below(top) {
            self.folders[folder] = Counts::default();
            finder.annotated.insert(folder);
        }
    }
}

/// A few pictures beside tables are their figures, unless other folders show them to be a class.
fn are_figures(pictures: usize, tables: usize) -> bool {
    tables > 0 && pictures <= 2 * tables
}
