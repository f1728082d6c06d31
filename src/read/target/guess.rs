//! The target of a table in which no name tells it, and whether there is real doubt.

use super::multilabel::{Listing, listing};
use super::names::{
    ends_in_label, hints_at_labels, names_attribute, names_class_lists, names_feature,
};
use super::{END_COLUMNS, GLANCE_ROWS, LOOK_ROWS, doubt};
use crate::Table;
use crate::columns::Basis;
use crate::request::{Purpose, Request};
use crate::sniff::profile::{Fitness, Profile, names_id, profiles};

const MANY_CODES: usize = 20;
/// In so few columns, even a country or an age may be what is predicted.
const NARROW_COLUMNS: usize = 3;

/// A column, and what its first rows hold.
pub(super) struct Candidate {
    pub column: usize,
    pub fitness: Fitness,
    pub profile: Profile,
    /// Whether its name has a word that speaks of labels.
    pub is_hinted: bool,
    pub is_attribute: bool,
}

pub(super) fn candidates(table: &mut Table, columns: &[usize]) -> Vec<Candidate> {
    let glance = profiles(table, columns, GLANCE_ROWS);
    let open = columns.iter().zip(&glance).filter(|(_, it)| !it.is_settled(GLANCE_ROWS));
    let open: Vec<_> = open.map(|(column, _)| *column).collect();
    let mut longer = open.iter().zip(profiles(table, &open, LOOK_ROWS)).peekable();
    let judge = |(&column, first): (&usize, Profile)| {
        let profile = longer.next_if(|(open, _)| **open == column).map_or(first, |it| it.1);
        let name = &table.columns.names[column];
        let is_declared = table.columns.declared.contains_key(&column) && !profile.is_id(name);
        let fitness = if is_declared { Fitness::Plausible } else { profile.fitness(name) };
        let (is_hinted, is_attribute) = (hints_at_labels(name), names_attribute(name));
        Candidate { column, fitness, profile, is_hinted, is_attribute }
    };
    columns.iter().zip(glance).map(judge).collect()
}

pub(super) fn fitness(table: &mut Table, column: usize) -> Fitness {
    candidates(table, &[column])[0].fitness
}

/// Whether a column holds lists that could be of classes.
pub(crate) fn lists_classes(table: &mut Table, column: usize, request: &Request) -> bool {
    request.purpose == Purpose::Labels
        && names_class_lists(&table.columns.names[column])
        && listing(table, column) == Listing::Labels
}

/// Of the `free` columns, those near either end.
pub(super) fn weighed(table: &mut Table, free: &[usize], request: &Request) -> Vec<Candidate> {
    let mut free = free.to_vec();
    if free.len() > 2 * END_COLUMNS {
        free.drain(END_COLUMNS..free.len() - END_COLUMNS);
    }
    let mut all = candidates(table, &free);
    for candidate in all.iter_mut().filter(|it| it.fitness == Fitness::Unfit) {
        if lists_classes(table, candidate.column, request) {
            candidate.fitness = Fitness::Plausible;
        }
    }
    // Between other columns, many numbers are a feature, though they count from 0.
    let first = all.iter().find(|it| !it.profile.is_key()).map(|it| it.column);
    let is_inner = |it: &Candidate| Some(it.column) != first && it.column != table.columns.last;
    for it in all.iter_mut().filter(|it| is_inner(it) && !it.is_hinted) {
        let name = &table.columns.names[it.column];
        if it.profile.holds_numbers() && it.profile.distinct() > MANY_CODES && !names_id(name) {
            it.fitness = Fitness::Unfit;
        }
    }
    all
}

fn basis_of(fitness: Fitness) -> Basis {
    match fitness {
        Fitness::Unfit => Basis::Unfit,
        Fitness::Unproven => Basis::Unproven,
        _ => Basis::Guessed,
    }
}

/// The last column if it could hold classes, else the first, else the only one, else the last.
pub(super) fn guessed(table: &mut Table, all: &[Candidate]) -> (usize, Basis) {
    // A key that is the last column is an error, not a reason to take another.
    let Some(last) = all.iter().find(|it| it.column == table.columns.last) else {
        return (table.columns.last, Basis::Unfit);
    };
    let at_least = |least| all.iter().filter(move |it| it.fitness >= least);
    let only = |least| at_least(least).next().filter(|_| at_least(least).count() == 1);
    // A last column of amounts may be the target of a regression. IDs, dates and text are none.
    let is_amount = last.profile.holds_amounts(&table.columns.names[last.column]);
    let best = || {
        let enough =
            if last.profile.holds_file_names() { Fitness::Unproven } else { Fitness::Plausible };
        let rank = |it: &&Candidate| (it.is_hinted, !it.is_attribute, it.fitness);
        at_least(enough).max_by_key(rank).filter(|_| !is_amount)
    };
    // A source or a remark is often added after the labels.
    let is_added = last.is_attribute || last.profile.distinct() == 1;
    let is_better = |it: &&Candidate| {
        it.is_hinted && (is_added || ends_in_label(&table.columns.names[it.column]))
    };
    if !last.is_hinted
        && last.fitness >= Fitness::Unproven
        && let Some(hinted) = at_least(Fitness::Plausible).rfind(is_better)
    {
        doubt(table, Some(last.column));
        return (hinted.column, Basis::Guessed);
    }
    let target = match &all[0] {
        _ if last.fitness >= Fitness::Unproven => last,
        first if first.fitness >= Fitness::Possible => first,
        _ => (only(Fitness::Plausible).or_else(|| only(Fitness::Possible)))
            .or_else(best)
            .unwrap_or(last),
    };
    let is_passed_over = target.column != last.column && is_amount && !target.is_hinted;
    let is_nameless = table.columns.names[target.column].is_empty();
    let rival = rival(all, target, target.column == last.column, is_nameless);
    doubt(table, rival.or(is_passed_over.then_some(last.column)));
    let (name, is_last) = (&table.columns.names[target.column], target.column == last.column);
    let is_feature = all.len() > NARROW_COLUMNS
        && names_feature(name, is_last, target.profile.holds_numbers())
        && !at_least(Fitness::Possible).any(|it| it.is_hinted);
    (target.column, if is_feature { Basis::Unfit } else { basis_of(target.fitness) })
}

/// The column that may as well be the target. Most tables have features of few values, so being
/// able to hold classes is not enough.
fn rival(all: &[Candidate], target: &Candidate, is_last: bool, is_nameless: bool) -> Option<usize> {
    let others = || all.iter().filter(|it| it.column != target.column);
    // Labels that do not come last come first, or right after the IDs.
    let first = all.iter().find(|it| !it.profile.is_key()).map(|it| it.column);
    let is_lone_word =
        is_nameless && target.profile.holds_words() && others().all(|it| !it.profile.holds_words());
    // Beside a text or a file, the other columns are annotations rather than features.
    let has_content = others().any(|it| it.profile.is_prose() || it.profile.holds_file_names());
    let is_weak = target.fitness < Fitness::Plausible || target.is_attribute || !is_last;
    let is_serious = |it: &&Candidate| {
        let stands_out = !it.is_attribute && (has_content || Some(it.column) == first);
        it.is_hinted || (!target.is_hinted && (is_weak || (stands_out && !is_lone_word)))
    };
    // A target that has not shown a repeated value is doubted sooner.
    let least =
        if target.fitness >= Fitness::Possible { Fitness::Sorted } else { Fitness::Possible };
    let rivals = others().filter(|it| it.fitness >= least).filter(is_serious);
    let is_minor = |it: &Candidate| it.column != all[0].column && it.fitness < Fitness::Plausible;
    rivals.min_by_key(|it| (!it.is_hinted, is_minor(it))).map(|it| it.column)
}
