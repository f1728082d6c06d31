//! The rule that picks the column of labels.

use super::Table;
use super::columns::{Columns, same_name};
use super::fault::{Cause, Note, Result};
use super::request::{Choice, Request};
use super::sniff::profile::{Fitness, Profile, profiles};

/// These name the target whatever it holds, in order of preference.
const SURE_NAMES: [&str; 3] = ["class", "target", "label"];
/// These do if it could hold classes. They are in lower case, and only their letters count.
const USUAL_NAMES: [&str; 25] = [
    "labels",
    "classes",
    "targets",
    "label",
    "class",
    "target",
    "goldlabel",
    "truelabel",
    "classlabel",
    "targetlabel",
    "targetclass",
    "groundtruth",
    "labelname",
    "labeltext",
    "classname",
    "targetname",
    "labelid",
    "classid",
    "classindex",
    "classe",
    "clase",
    "klasse",
    "klass",
    "ytrue",
    "y",
];
/// A column with one of these in its name is the first rival to a guess.
const HINTS: [&str; 12] = [
    "label",
    "class",
    "target",
    "outcome",
    "surviv",
    "diagnos",
    "sentiment",
    "categor",
    "species",
    "churn",
    "result",
    "type",
];
/// Most columns show within these rows that they hold no classes. The others get a longer look.
const GLANCE_ROWS: usize = 64;
const LOOK_ROWS: usize = 2000;
/// A guess looks at this many columns from each end.
const END_COLUMNS: usize = 200;

fn usual_rank(name: &str) -> Option<usize> {
    let letters = || name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase());
    USUAL_NAMES.iter().position(|usual| letters().eq(usual.chars()))
}

/// Whether a column of this name is, as a rule, one of labels.
pub fn names_labels(name: &str) -> bool {
    usual_rank(name).is_some()
}

/// Whether this is what a table library calls the result of counting the rows of each group.
pub fn names_counts(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let last_word = name.rsplit('_').next().unwrap_or_default();
    matches!(last_word, "count" | "counts")
        || name.strip_prefix("count").is_some_and(|rest| rest.starts_with(['_', '(']))
        || matches!(&*name, "proportion" | "len" | "size")
}

/// Whether a cell, as a column's name, would surely make that column the target.
pub(super) fn names_target(cell: &[u8], target: Option<&Choice>) -> bool {
    let cell = String::from_utf8_lossy(cell);
    let is_asked = matches!(target, Some(Choice::Name(name))
        if name.parse::<i64>().is_err() && same_name(name, &cell));
    is_asked || SURE_NAMES.iter().any(|name| same_name(name, &cell))
}

/// The target, followed by the group keys. What is assumed goes into the table's notes.
pub fn select(table: &mut Table, request: &Request) -> Result<Vec<usize>> {
    if table.columns.names.is_empty() {
        return Err(Cause::NoColumns.into());
    }
    let asked = request.target.as_ref().map(|choice| table.columns.find(choice)).transpose()?;
    let keys = request.by.iter().map(|key| table.columns.find(key)).collect::<Result<Vec<_>>>()?;
    let target = match asked.or(table.columns.output) {
        Some(target) => target,
        None => found(table, &keys)?,
    };
    let selected = [&[target][..], &keys].concat();
    for (nth, &column) in selected.iter().enumerate() {
        if selected[..nth].contains(&column) {
            let name = table.columns.shown(column);
            return Err(Cause::ChosenTwice { name, is_target: column == target }.into());
        }
    }
    if let Some(counts) = counts_column(table, target) {
        table.notes.push(Note::CountsTable(table.columns.shown(counts)));
    }
    Ok(selected)
}

fn found(table: &mut Table, keys: &[usize]) -> Result<usize> {
    let columns = &table.columns;
    for name in SURE_NAMES {
        if let Some(column) = columns.named(name)?.filter(|it| !columns.index.contains(it)) {
            return Ok(column);
        }
    }
    let is_free = |column: &usize| !columns.index.contains(column) && !keys.contains(column);
    let free: Vec<_> = (0..columns.own).filter(is_free).collect();
    let ranked = free.iter().filter(|&&column| !is_coordinate(columns, column));
    let mut usual: Vec<_> =
        ranked.filter_map(|&column| Some((usual_rank(&columns.names[column])?, column))).collect();
    usual.sort_unstable();
    let usual: Vec<_> = usual.into_iter().map(|(_, column)| column).collect();
    let fit = usual.iter().zip(fitness(table, &usual)).find(|(_, fit)| *fit > Fitness::Unfit);
    Ok(fit.map_or_else(|| guessed(table, free), |(column, _)| *column))
}

/// The `y` of `x,y,kind`.
fn is_coordinate(columns: &Columns, column: usize) -> bool {
    let is = |column: usize, name| same_name(&columns.names[column], name);
    column != columns.last && is(column, "y") && (0..columns.own).any(|other| is(other, "x"))
}

/// The last column if it could hold classes, else the first, else the only one, else the last.
fn guessed(table: &mut Table, mut free: Vec<usize>) -> usize {
    let last = table.columns.last;
    if free.len() > 2 * END_COLUMNS {
        free.drain(END_COLUMNS..free.len() - END_COLUMNS);
    }
    if free.iter().all(|column| *column == last) {
        return last;
    }
    let fitness: Vec<_> = free.iter().copied().zip(fitness(table, &free)).collect();
    let at_least = |least| fitness.iter().filter(move |(_, fit)| *fit >= least).map(|it| it.0);
    let is = |column: usize, least| at_least(least).any(|other| other == column);
    let only = |least| at_least(least).next().filter(|_| at_least(least).count() == 1);
    let target = match free[0] {
        // A key that is the last column is an error, not a reason to take another.
        _ if is(last, Fitness::Unproven) || !free.contains(&last) => last,
        first if is(first, Fitness::Possible) => first,
        _ => only(Fitness::Plausible).or_else(|| only(Fitness::Possible)).unwrap_or(last),
    };
    let is_hinted = |column: usize| {
        let name = table.columns.names[column].to_lowercase();
        HINTS.iter().any(|hint| name.contains(hint))
    };
    let rivals = at_least(Fitness::Plausible).filter(|column| *column != target);
    let rival = rivals.min_by_key(|column| !is_hinted(*column));
    if rival.is_some() || target != last {
        let rival = table.columns.shown(rival.unwrap_or(last));
        table.notes.push(Note::Guessed { rival });
    }
    target
}

fn fitness(table: &mut Table, columns: &[usize]) -> Vec<Fitness> {
    let glance = profiles(table, columns, GLANCE_ROWS);
    let open = columns.iter().zip(&glance).filter(|(_, it)| !it.is_settled(GLANCE_ROWS));
    let open: Vec<_> = open.map(|(column, _)| *column).collect();
    let mut longer = open.iter().zip(profiles(table, &open, LOOK_ROWS)).peekable();
    let judge = |(column, first): (&usize, &Profile)| {
        let longer = longer.next_if(|(open, _)| *open == column).map(|(_, profile)| profile);
        match table.columns.declared.get(column) {
            Some(_) => Fitness::Plausible,
            None => longer.as_ref().unwrap_or(first).fitness(&table.columns.names[*column]),
        }
    };
    columns.iter().zip(&glance).map(judge).collect()
}

/// The second column of `label,count`, or the third of `split,label,count`.
fn counts_column(table: &mut Table, target: usize) -> Option<usize> {
    let columns = &table.columns;
    let own = (0..columns.own).filter(|column| !columns.index.contains(column));
    let own: Vec<_> = own.take(4).collect();
    let (&counts, labels) = own.split_last().filter(|_| matches!(own.len(), 2 | 3))?;
    let name = columns.names[counts].to_ascii_lowercase();
    let is_named = names_counts(&name)
        || matches!(&*name, "n" | "freq" | "frequency" | "total" | "support" | "n_samples");
    let is_bare = name.is_empty() && labels.len() == 1 && target == counts;
    if !is_named && !is_bare {
        return None;
    }
    let found = profiles(table, &own, GLANCE_ROWS);
    let (last, others) = found.split_last()?;
    let is_listed = match others {
        [one] => {
            one.is_all_distinct() && (is_named || (one.holds_words() && last.is_all_distinct()))
        }
        // With a value for each row in a column beside them, these are samples.
        _ => !others.iter().any(Profile::is_all_distinct) && name.starts_with("count"),
    };
    (is_listed && last.holds_numbers() && !others[0].is_prose()).then_some(counts)
}
