//! Weighs the paths into lists and objects against the table's own columns.

use super::doubt;
use super::guess::{Candidate, candidates};
use super::names::{names_class_lists, path_rank};
use crate::Table;
use crate::columns::{Basis, Declared};
use crate::sniff::profile::Fitness;

/// The paths that are named like labels and could hold classes, the surest first.
pub(super) fn named_paths(table: &mut Table, keys: &[usize]) -> Vec<Candidate> {
    let columns = &table.columns;
    // The edges of a graph have a source and a target.
    let is_edge = |name: &str| {
        name.strip_suffix(".target").is_some_and(|edge| {
            let source = format!("{edge}.source");
            columns.names[columns.paths.clone()].contains(&source)
        })
    };
    let rank = |column: usize| {
        let name = &columns.names[column];
        let declared = matches!(columns.declared.get(&column), Some(Declared::Names(_)));
        let rank = path_rank(name).filter(|_| !is_edge(name)).or(declared.then_some(usize::MAX))?;
        Some((!declared, rank, name.matches('.').count(), column))
    };
    let free = columns.paths.clone().filter(|column| !keys.contains(column));
    let mut ranked: Vec<_> = free.filter_map(rank).collect();
    ranked.sort_unstable();
    let ranked: Vec<_> = ranked.into_iter().map(|it| it.3).collect();
    let mut found = candidates(table, &ranked);
    found.retain(|it| it.fitness > Fitness::Unfit && !it.profile.is_empty());
    found
}

/// The first of the `named` paths, unless one of the table's `own` columns has a better claim.
pub(super) fn named_path(
    table: &mut Table,
    named: &[Candidate],
    own: &[Candidate],
) -> Option<(usize, Basis)> {
    let path = named.first()?;
    let (last, name) = (table.columns.last, &table.columns.names[path.column]);
    let is_listed = name.contains(['[', '*']) || path.profile.has_lists();
    let could_hold = || own.iter().filter(|it| it.fitness >= Fitness::Possible);
    // A list may label the parts of a sample, whose own class is in another column.
    let is_whole = |it: &&Candidate| is_listed && it.column == last && !it.is_attribute;
    if let Some(hinted) = could_hold().find(|it| it.is_hinted) {
        doubt(table, Some(path.column));
        return Some((hinted.column, Basis::Guessed));
    }
    if path.fitness < Fitness::Possible && could_hold().any(|it| !it.is_attribute) && !is_listed {
        doubt(table, Some(path.column));
        return None;
    }
    let rank = |it: &Candidate| path_rank(&table.columns.names[it.column]);
    let twin = named.get(1).filter(|other| rank(other) == rank(path));
    doubt(table, twin.or(could_hold().find(is_whole)).map(|it| it.column));
    Some((path.column, Basis::Named))
}

/// The path that could best hold classes, for a table none of whose own columns could.
pub(super) fn guessed_path(table: &mut Table, keys: &[usize]) -> Option<usize> {
    let free: Vec<_> = table.columns.paths.clone().filter(|it| !keys.contains(it)).collect();
    let mut all = candidates(table, &free);
    let names = &table.columns.names;
    // Lists with any other name hold words, boxes or the turns of a dialogue.
    let may_list = |it: &Candidate| it.is_hinted || names_class_lists(&names[it.column]);
    // Numbers under any other name are sizes, corners and settings.
    all.retain(|it| it.is_hinted || it.profile.holds_words());
    all.retain(|it| it.fitness == Fitness::Plausible && (!it.profile.has_lists() || may_list(it)));
    let best = all.iter().max_by_key(|it| (it.is_hinted, !it.is_attribute))?.column;
    doubt(table, all.iter().map(|it| it.column).find(|column| *column != best));
    Some(best)
}

/// Whether the path that the rule would take has shown labels that come again. With `may_guess`, it
/// need not be named like labels.
pub(crate) fn has_labelled_path(table: &mut Table, may_guess: bool) -> bool {
    let known = table.notes.len();
    let has_one = match named_paths(table, &[]).first() {
        Some(named) => named.fitness >= Fitness::Possible,
        None => may_guess && guessed_path(table, &[]).is_some(),
    };
    table.notes.truncate(known);
    has_one
}
