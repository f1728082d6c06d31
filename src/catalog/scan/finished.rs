//! A data set whose files are all read and reconciled. A split is counted whole or not at all.

use foldhash::{HashMap, HashSet};
use lrid_read::splits::usual_name;
use lrid_store::printable;
use lrid_store::tree::Tree;

use super::draft::{Draft, Piece};
use super::file_counts::{FailureKind, FileCounts};
use super::job::Job;
use super::record::Record;
use crate::dataset::{ClassNames, Content, Dataset, Part, Split};
use crate::layouts::table::may_be_blank;
use crate::outcomes::{Outcome, Outcomes, Verdict};

/// What is known of a data set besides its counts.
#[derive(Default)]
pub struct Head {
    pub name: String,
    pub layout: &'static str,
    /// Its position among those that were found.
    pub place: usize,
    pub rule: Option<usize>,
    pub target: Option<String>,
    pub notes: Vec<String>,
    /// Where it has no splits to fail, as in `score`.
    pub error: Option<String>,
    pub split_notes: Vec<(Split, String)>,
    pub split_errors: Vec<(Split, String)>,
    /// Whether one item may give several samples, which are then not independent.
    pub is_clustered: bool,
    /// Whether the item is one of the keys.
    pub is_by_item: bool,
    /// The tables that were counted, each with the name of its target.
    pub tables: Vec<(Split, Job, String)>,
}

/// The counts of some samples of one split.
pub struct Share {
    /// Where it is `None`, the first key of the record tells it.
    pub split: Split,
    pub record: Record,
    pub class_names: Option<ClassNames>,
}

pub struct Finished {
    pub head: Head,
    pub shares: Vec<Share>,
}

impl Draft {
    /// `keys` counts the split, if there is one, and the groups. `items` has the position of the
    /// key that may be the item, and the tree that names the files.
    pub(super) fn finish(
        mut self,
        by_split: bool,
        keys: usize,
        items: Option<(usize, &Tree)>,
        outcomes: &mut Outcomes,
    ) -> Finished {
        let splits = self.pieces.iter_mut().map(|it| &mut it.split);
        let splits = splits.chain(self.dataset.parts.iter_mut().map(|it| &mut it.split));
        for split in splits.chain(self.dataset.errors.iter_mut().map(|it| &mut it.0)).flatten() {
            *split = usual_name(&printable(split)).to_owned();
        }
        let errors = self.split_errors();
        self.tell(&errors, outcomes);
        let Dataset { name, layout, parts, notes, is_clustered, .. } = self.dataset;
        let mut head = Head {
            name: printable(&name).into_owned(),
            notes: notes.iter().map(|note| printable(note).into_owned()).collect(),
            layout,
            is_clustered,
            place: self.place,
            rule: self.rule,
            target: self.target,
            ..Head::default()
        };
        let mut shares = unread_shares(&parts, &errors, keys, items);
        head.is_by_item = items.is_some() && !shares.is_empty();
        shares.reserve_exact(self.pieces.len());
        head.tables.reserve_exact(self.pieces.len());
        let (mut empty, mut told) = (Vec::new(), HashSet::default());
        for piece in self.pieces.into_iter().filter(|piece| !errors.contains_key(&piece.split)) {
            let is_table = piece.is_table();
            let Piece { split, counts, job, class_names, .. } = piece;
            if !counts.is_sound() {
                empty.push(split);
                continue;
            }
            let notes = counts.notes.into_iter().map(|note| (split.clone(), note));
            head.split_notes.extend(notes.filter(|note| told.insert(note.clone())));
            head.is_by_item |= counts.item_key.is_some();
            head.is_clustered |= counts.is_clustered;
            head.tables.extend(is_table.then(|| (split.clone(), job, counts.target)));
            // One that is left with no group was added to another.
            if !counts.record.items.is_empty() {
                shares.push(Share { split, record: counts.record, class_names });
            }
        }
        if by_split {
            // Every split has a row.
            if !empty.is_empty() {
                let filled: HashSet<_> = shares.iter().map(|share| &share.split).collect();
                empty.retain(|split| !filled.contains(split));
            }
            for split in empty.into_iter().chain(errors.keys().cloned()) {
                shares.push(Share {
                    split,
                    record: Record::of_counts(&[], 0, keys),
                    class_names: None,
                });
            }
            head.split_errors = errors.into_iter().collect();
        } else {
            head.notes.extend(head.split_notes.drain(..).map(|(_, note)| note));
            head.error = errors.into_values().next();
            head.target.take_if(|_| head.error.is_some());
        }
        Finished { head, shares }
    }

    /// The first error of each split that has one.
    fn split_errors(&self) -> HashMap<Split, String> {
        let mut errors = HashMap::default();
        let mut fail = |split: &Split, error: &str| {
            errors.entry(split.clone()).or_insert_with(|| printable(error).into_owned());
        };
        self.dataset.errors.iter().for_each(|(split, error)| fail(split, error));
        let is_empty = |counts: &FileCounts| {
            counts.has_failed_as(FailureKind::Empty) || counts.has_failed_as(FailureKind::Blank)
        };
        let mut filled = None;
        for piece @ Piece { split, counts, job, .. } in &self.pieces {
            let Some(failure) = &counts.failure else { continue };
            // A writer of shards leaves some with no rows. Only Spark's text has no bytes then.
            if failure.kind == FailureKind::Empty
                || (failure.kind == FailureKind::Blank && may_be_blank(piece.name()))
            {
                let with_rows = || {
                    self.pieces
                        .iter()
                        .filter(|it| !is_empty(&it.counts))
                        .map(|it| &it.split)
                        .collect::<HashSet<_>>()
                };
                if filled.get_or_insert_with(with_rows).contains(split) {
                    continue;
                }
            }
            let is_alone = self.pieces.len() == 1 && job.path == self.dataset.name;
            let place = match failure.kind {
                FailureKind::TooManyLabels => ["", ""],
                _ if is_alone => ["", ""],
                FailureKind::NoColumn => [&*job.path, ": "],
                // The fault of a file in a bundle starts with its name.
                _ if !job.members().is_empty() => [&*job.path, ""],
                _ => [&*job.path, ": "],
            };
            fail(split, &[place[0], place[1], &failure.message].concat());
        }
        errors
    }

    fn tell(&self, errors: &HashMap<Split, String>, outcomes: &mut Outcomes) {
        let dataset = outcomes.text(Some(&printable(&self.dataset.name)));
        let read = self.pieces.iter().map(|piece| (&piece.split, &piece.files[..], true));
        let unread = self.dataset.parts.iter().map(|part| {
            (
                &part.split,
                part.files(),
                matches!(part.content, Content::Labelled { label: Some(_), .. }),
            )
        });
        for (split, files, has_labels) in read.chain(unread) {
            let (outcome, reason) = match errors.get(split) {
                Some(error) => (Outcome::Failed, Some(&**error)),
                None if has_labels => (Outcome::Counted, None),
                None => (Outcome::Used, Some("an item with no labels")),
            };
            let (split, reason) = (outcomes.text(split.as_deref()), outcomes.text(reason));
            outcomes.set(files, Verdict { outcome, dataset, split, reason });
        }
        for same in self.dataset.used.chunk_by(|one, other| one.1 == other.1) {
            let files: Vec<_> = same.iter().map(|(file, _)| *file).collect();
            let reason = outcomes.text(Some(same[0].1));
            outcomes.set(&files, Verdict { outcome: Outcome::Used, dataset, split: None, reason });
        }
    }
}

/// The samples whose classes were known without reading.
fn unread_shares(
    parts: &[Part],
    errors: &HashMap<Split, String>,
    keys: usize,
    items: Option<(usize, &Tree)>,
) -> Vec<Share> {
    let share = |part: &Part| {
        let (label, size) = match &part.content {
            Content::Labelled { label, files } => (label, files.len()),
            Content::Listed { label, names } => (label, names.len()),
            Content::Table(_) | Content::Annotations { .. } => return None,
        };
        let label = label.as_deref().filter(|_| size > 0).map(lrid_store::paths::to_bytes);
        let counts: Vec<_> = label.iter().map(|label| (&label[..], size)).collect();
        let record = match (items.filter(|_| size > 0), &part.content) {
            (Some((key, _)), Content::Listed { names, .. }) => {
                Record::of_items(label.as_deref(), names.iter().cloned(), keys, key)
            }
            (Some((key, tree)), _) => {
                let names = part.files().iter().map(|file| tree.path(*file));
                Record::of_items(label.as_deref(), names, keys, key)
            }
            (None, _) => Record::of_counts(&counts, size, keys),
        };
        Some(Share { split: part.split.clone(), record, class_names: part.class_names.clone() })
    };
    parts.iter().filter(|part| !errors.contains_key(&part.split)).filter_map(share).collect()
}
