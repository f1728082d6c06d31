//! Settles, from what its files have given, which of them make a data set and under which target.

use foldhash::{HashMap, HashSet};
use lrid_read::columns::Basis;
use lrid_read::request::Choice;
use lrid_read::splits::{TRAIN, TRAINVAL};
use lrid_read::target::{hints_at_labels, names_labels};
use lrid_store::tree::parent_and_name;

use super::draft::{Draft, Piece};
use super::file_counts::{FailureKind, FileCounts};
use super::job::Job;
use crate::dataset::Evidence;
use crate::finder::TWICE;
use crate::kinds::has_word;
use crate::outcomes::Outcomes;

const NAMED_COLUMNS: usize = 3;

impl Piece {
    pub(super) fn is_training(&self) -> bool {
        matches!(self.split.as_deref(), Some(TRAIN | TRAINVAL))
    }

    pub(super) fn name(&self) -> &str {
        parent_and_name(&self.job.path).1
    }
}

impl Draft {
    /// Takes out the discovered files that hold no labelled rows, and returns them. A split that
    /// lies beside one with labels stays, to be read under the target of that one.
    pub(super) fn take_non_data(&mut self) -> Vec<Piece> {
        let has_parts = !matches!(self.dataset.evidence, Evidence::None | Evidence::Layout);
        let is_kept =
            has_parts && self.pieces.iter().any(|it| it.whole.is_none() && it.counts.is_sound());
        let is_other = |it: &mut Piece| {
            !it.is_named
                && it.counts.has_failed_as(FailureKind::NotData)
                && (!is_kept || it.whole.is_some())
        };
        self.pieces.extract_if(.., is_other).collect()
    }

    /// The file that the others must be like: the first of training, else the widest.
    fn lead(&self) -> Option<&FileCounts> {
        let is_read = |piece: &&Piece| piece.is_table() && !piece.own_counts().target.is_empty();
        let read = self.pieces.iter().filter(is_read);
        let first = read.clone().next()?.own_counts();
        let differs = |it: &Piece| {
            (&it.own_counts().target, &it.own_counts().columns) != (&first.target, &first.columns)
        };
        let size = |it: &&Piece| {
            let counts = it.own_counts();
            (counts.column_names().count(), counts.basis, counts.items)
        };
        let widest = || read.clone().any(differs).then(|| read.clone().rev().max_by_key(size))?;
        Some(
            read.clone()
                .find(|it| it.is_training())
                .or_else(widest)
                .map_or(first, Piece::own_counts),
        )
    }

    /// A whole is skipped if it has as many rows as the splits, or else stands in for training.
    /// Those that prove to be neither are returned, as data sets of their own.
    pub(super) fn settle_wholes(&mut self, outcomes: &mut Outcomes) -> Vec<Self> {
        let wholes: Vec<_> = self.pieces.extract_if(.., |it| it.whole.is_some()).collect();
        if wholes.is_empty() {
            return Vec::new();
        }
        let columns = self.lead().map(|lead| lead.columns.clone());
        let rows: u64 = self.pieces.iter().map(|piece| piece.counts.items).sum();
        let mut others = Vec::new();
        for mut whole in wholes {
            let (is_doubted, is_sum) =
                (whole.whole.take() == Some(true), whole.counts.items == rows);
            let is_alike = whole.counts.is_sound()
                && Some(&whole.counts.columns) == columns.as_ref()
                && (is_sum || !is_doubted);
            let has_training = self.pieces.iter().any(Piece::is_training);
            let has_splits = self.pieces.iter().any(|it| it.split != self.pieces[0].split);
            if is_alike && has_splits && (is_sum || has_training) {
                outcomes.skip(&whole.files, TWICE);
            } else if is_alike && !has_training {
                self.dataset.name.clone_from(&whole.job.path);
                self.dataset
                    .notes
                    .push(format!("'{}' was taken as the training split", whole.name()));
                self.pieces.insert(0, Piece { split: Some(TRAIN.into()), ..whole });
            } else {
                others.push(self.offshoot(vec![whole]));
            }
        }
        others
    }

    /// Every file uses the target that is declared, or else that of the lead. Where that was a
    /// guess, a column that one split lacks is the target instead.
    pub(super) fn settle_target(&mut self, is_asked: bool) {
        let Some(lead) = self.lead().filter(|_| self.target.is_none()) else {
            return;
        };
        let is_asked = is_asked || self.pieces.iter().any(|piece| piece.job.target.is_some());
        if let Some(target) = (!is_asked && !self.dataset.declared_targets.is_empty())
            .then(|| self.declared_target(lead))
            .flatten()
        {
            (self.is_target_shown, self.target) = (true, Some(target));
            return;
        }
        let mut lacked = Vec::new();
        if !is_asked && self.pieces.len() > 1 && !names_labels(&lead.target) {
            let others = self.pieces.iter().filter(|it| !it.is_training()).map(|it| &it.counts);
            let mut seen = HashSet::default();
            let others = others.filter(|it| it.columns != lead.columns && seen.insert(&it.columns));
            lacked.extend(others.filter_map(|other| match differences(other, lead) {
                (lacks, has) if lacks.len() == 1 && has.is_empty() && !other.columns.is_empty() => {
                    Some(lacks[0])
                }
                _ => None,
            }));
        }
        // Where the target is left empty, the column that is lacking may be one that gives it away.
        let is_hinted = lead.basis == Basis::Guessed && hints_at_labels(&lead.target);
        let is_better = |name: &str| !name.is_empty() && (!is_hinted || hints_at_labels(name));
        let shown = lacked.first().filter(|name| lacked.len() == 1 && is_better(name));
        let target = shown.map_or(&*lead.target, |name| name).to_owned();
        (self.is_target_shown, self.target) = (shown.is_some(), Some(target));
    }

    /// Sets the pieces that were read under another target to be read again, and returns them.
    pub(super) fn renew_stale(&mut self) -> Vec<usize> {
        let (Some(lead), Some(target)) = (self.lead(), &self.target) else {
            return Vec::new();
        };
        let is_stale = |nth: &usize| {
            let piece @ Piece { counts, job, .. } = &self.pieces[*nth];
            let has_guess = self.is_target_shown && !counts.notes.is_empty();
            let is_other = !counts.target.is_empty() && (counts.target != *target || has_guess);
            let lacks_target = counts.has_failed_as(FailureKind::NoColumn)
                || counts.has_failed_as(FailureKind::NotData);
            (is_other || lacks_target)
                && piece.first.is_none()
                && piece.is_table()
                && !job.is_stream
                && (self.dataset.evidence >= Evidence::Card || agrees(counts, lead, target))
        };
        let stale: Vec<_> = (0..self.pieces.len()).filter(is_stale).collect();
        for &nth in &stale {
            let (piece, target) = (&mut self.pieces[nth], Some(Choice::Name(target.clone())));
            let again = Job { target, may_lack_target: true, ..piece.job.clone() };
            let first =
                (std::mem::replace(&mut piece.job, again), std::mem::take(&mut piece.counts));
            (piece.first, piece.is_pending) = (Some(Box::new(first)), true);
        }
        stale
    }

    /// Splits with other columns than the lead are taken out: a data set for each set of columns.
    /// A shard with other columns than its split fails that split.
    pub(super) fn separate(&mut self) -> Vec<Self> {
        let may_differ = self.pieces.len() > 1 && self.dataset.evidence != Evidence::Log;
        let (Some(lead), Some(target), true) = (self.lead(), &self.target, may_differ) else {
            return Vec::new();
        };
        let (mut firsts, mut errors) = (HashMap::default(), Vec::new());
        // The lead's split stays, so whatever is taken out is smaller and settling must end.
        let leading = self.pieces.iter().filter(|piece| std::ptr::eq(piece.own_counts(), lead));
        let mut agreeing: HashSet<_> = leading.map(|piece| &piece.split).collect();
        // The columns of a file that failed may be those of its damage.
        let all_agree = self.dataset.evidence == Evidence::Card || !lead.is_sound();
        for piece in self.pieces.iter().filter(|it| it.counts.is_sound() && it.is_table()) {
            if all_agree || agrees(&piece.counts, lead, target) {
                agreeing.insert(&piece.split);
            }
            if !piece.counts.columns.is_empty() {
                let first: &Piece = firsts.entry(&piece.split).or_insert(piece);
                if piece.counts.columns != first.counts.columns {
                    errors.push((piece.split.clone(), disagreement(piece, first)));
                }
            }
        }
        firsts.retain(|split, _| !agreeing.contains(split));
        let sorts = sorted_by_columns(firsts.into_values().collect());
        self.dataset.errors.extend(errors);
        if sorts.is_empty() {
            return Vec::new();
        }
        let mut groups = Vec::<Vec<Piece>>::new();
        groups.resize_with(sorts.values().max().map_or(0, |last| last + 1), Vec::new);
        for mut piece in self.pieces.extract_if(.., |piece| sorts.contains_key(&piece.split)) {
            if let Some(first) = piece.first.take() {
                (piece.job, piece.counts) = *first;
            }
            groups[sorts[&piece.split]].push(piece);
        }
        let mut others: Vec<_> = groups.into_iter().map(|pieces| self.offshoot(pieces)).collect();
        for error in self.dataset.errors.extract_if(.., |error| sorts.contains_key(&error.0)) {
            others[sorts[&error.0]].dataset.errors.push(error);
        }
        if let [only] = &self.pieces[..] {
            self.dataset.name.clone_from(&only.job.path);
        }
        let first = self.pieces.first().map_or("", Piece::name);
        let note =
            format!("its columns are not those of '{first}', so it was taken as another data set");
        for other in &mut others {
            other.dataset.notes.push(note.clone());
        }
        others
    }
}

/// Numbers the splits, given the first file of each, so that those of one table share a number.
/// A split that has all but the target of another is of its table.
fn sorted_by_columns(mut firsts: Vec<&Piece>) -> HashMap<Option<String>, usize> {
    firsts.sort_by_cached_key(|it| {
        (std::cmp::Reverse(it.counts.column_names().count()), &it.job.path)
    });
    let (mut numbers, mut count) = (HashMap::<Vec<&str>, usize>::default(), 0);
    let mut sorts = HashMap::default();
    for Piece { split, counts, .. } in firsts {
        let names: Vec<_> = counts.column_names().collect();
        let number = *numbers.entry(names.clone()).or_insert(count);
        if number == count {
            numbers
                .entry(names.into_iter().filter(|it| *it != counts.target).collect())
                .or_insert(count);
            count += 1;
        }
        sorts.insert(split.clone(), number);
    }
    sorts
}

/// Whether a file has the lead's columns as far as that is known, or some of them and its own IDs.
fn agrees(counts: &FileCounts, lead: &FileCounts, target: &str) -> bool {
    let has_features = || {
        let (_, added) = differences(counts, lead);
        let has_own_target = matches!(counts.basis, Basis::Named | Basis::Declared);
        let is_id = |name: &str| has_word(name, &["id"]);
        counts.column_names().all(|name| !name.is_empty())
            && counts.column_names().any(|name| !is_id(name))
            && added.into_iter().all(is_id)
            && (!has_own_target || counts.column_names().any(|name| name == target))
    };
    counts.columns == lead.columns
        || counts.columns.is_empty()
        || lead.columns.is_empty()
        || counts.column_names().eq(lead.column_names().filter(|name| *name != target))
        || has_features()
}

/// The columns that a file lacks, and those that only it has.
fn differences<'a>(own: &'a FileCounts, usual: &'a FileCounts) -> (Vec<&'a str>, Vec<&'a str>) {
    let without = |one: &'a FileCounts, other: &'a FileCounts| {
        let mut seen: HashSet<_> = other.column_names().collect();
        one.column_names().filter(|name| seen.insert(name)).collect()
    };
    (without(usual, own), without(own, usual))
}

fn disagreement(odd: &Piece, first: &Piece) -> String {
    let (lacks, has) = differences(&odd.counts, &first.counts);
    let told = [("lacks", lacks), ("has", has)].into_iter().filter_map(|(verb, names)| {
        let names = names.into_iter().filter(|name| !name.is_empty()).take(NAMED_COLUMNS);
        let names: Vec<_> = names.map(|name| format!("'{name}'")).collect();
        (!names.is_empty()).then(|| format!("it {verb} {}", names.join(", ")))
    });
    let mut how = told.collect::<Vec<_>>().join(" and ");
    if how.is_empty() {
        let [own, usual] = [odd, first].map(|piece| piece.counts.column_names().count());
        how = format!("it has {own} and not {usual}");
    }
    format!(
        "{}: its columns disagree with those of {} ({how}): write the shards again, or move it away",
        odd.job.path,
        first.name()
    )
}
