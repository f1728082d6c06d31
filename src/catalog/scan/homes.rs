//! Settles which of the files that were joined on the strength of their names alone belong together.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use lrid_read::text::{grouped, shown};

use super::draft::{Draft, Piece};
use super::file_counts::{FailureKind, FileCounts};
use crate::dataset::{Evidence, Home};
use crate::layouts::table::extensions::{Format, format_of};

/// The columns of a table. Where its format fixes none, its target must stand for them.
fn shape(counts: &FileCounts) -> &str {
    if counts.columns.is_empty() { &counts.target } else { &counts.columns }
}

impl Draft {
    /// Returns the data sets of the files that prove to differ.
    pub(super) fn settle_homes(&mut self) -> Vec<Self> {
        let homes = std::mem::take(&mut self.dataset.homes);
        let home = |piece: &Piece| homes.get(&piece.files[0]);
        let Some(first) = self.pieces.iter().find_map(home) else {
            return Vec::new();
        };
        // Files that were a data set already stay. Else those of the commonest shape do.
        let is_host = |piece: &Piece| {
            home(piece).is_none_or(|it| it.name == first.name && it.evidence == Evidence::Names)
        };
        let usual = self
            .usual_shape(|piece| piece.whole.is_none() && is_host(piece))
            .or_else(|| self.usual_shape(|_| true));
        let usual = usual.map(|it| FileCounts {
            columns: it.columns.clone(),
            target: it.target.clone(),
            ..FileCounts::default()
        });
        let names: HashSet<_> = usual.iter().flat_map(FileCounts::column_names).collect();
        let filled = self
            .pieces
            .iter()
            .filter(|it| usual.as_ref().is_some_and(|usual| shape(&it.counts) == shape(usual)));
        let filled: HashSet<_> = filled.map(|piece| piece.split.clone()).collect();
        let belongs = |piece: &Piece| {
            let (counts, Some(usual)) = (&piece.counts, &usual) else { return false };
            let lacks_one = counts.column_names().count() + 1 == names.len()
                && counts.column_names().all(|it| names.contains(it));
            match &counts.failure {
                Some(failure) if counts.target.is_empty() && counts.columns.is_empty() => {
                    failure.kind == FailureKind::Unreadable
                        || format_of(piece.name()) == Format::Table
                }
                _ => {
                    shape(counts) == shape(usual)
                        || (lacks_one && !piece.is_training() && !filled.contains(&piece.split))
                }
            }
        };
        let mut left = BTreeMap::<_, Vec<Piece>>::new();
        for piece in self.pieces.extract_if(.., |piece| !is_host(piece) && !belongs(piece)) {
            left.entry(home(&piece).map(|it| &it.name)).or_default().push(piece);
        }
        let mut others: Vec<_> = left.into_values().map(|pieces| self.offshoot(pieces)).collect();
        for other in &mut others {
            other.go_home(&homes);
        }
        let mut stayed = self.pieces.iter().filter_map(home).map(|it| &it.name);
        if stayed.next().is_some_and(|name| stayed.all(|other| other == name)) {
            self.go_home(&homes);
        } else {
            self.dataset.evidence = Evidence::Names.max(self.dataset.evidence);
            self.note_shards(&homes);
        }
        others
    }

    fn usual_shape(&self, is_wanted: impl Fn(&Piece) -> bool) -> Option<&FileCounts> {
        let read = self.pieces.iter().filter(|it| !it.counts.target.is_empty() && is_wanted(it));
        let mut weights = HashMap::<_, (bool, usize, u64)>::default();
        let read: Vec<_> = read.collect();
        for piece in &read {
            let weight = weights.entry(shape(&piece.counts)).or_default();
            *weight =
                (weight.0 || piece.is_training(), weight.1 + 1, weight.2 + piece.counts.items);
        }
        read.iter().rev().map(|piece| &piece.counts).max_by_key(|counts| weights[shape(counts)])
    }

    /// All its pieces have one home.
    fn go_home(&mut self, homes: &HashMap<usize, Home>) {
        for piece in &mut self.pieces {
            if let Some(home) = homes.get(&piece.files[0]) {
                piece.split.clone_from(&home.split);
                self.dataset.name.clone_from(&home.name);
                self.dataset.evidence = home.evidence;
            }
        }
    }

    /// Of the first split that has files from several homes.
    fn note_shards(&mut self, homes: &HashMap<usize, Home>) {
        let mut firsts = HashMap::default();
        let is_mixed = |piece: &&Piece| {
            homes.get(&piece.files[0]).is_some_and(|it| {
                *firsts.entry(piece.split.clone()).or_insert(&it.name) != &it.name
            })
        };
        if let Some(Piece { split, .. }) = self.pieces.iter().find(is_mixed) {
            let count =
                grouped(self.pieces.iter().filter(|piece| piece.split == *split).count() as u64);
            let of =
                split.as_ref().map(|split| format!(" of {}", shown(split))).unwrap_or_default();
            let note = format!(
                "the {count} files{of} were taken as its shards (lrid score keeps them apart)"
            );
            self.dataset.notes.push(note);
        }
    }
}
