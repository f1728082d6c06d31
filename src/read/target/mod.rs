//! The rule that picks the column of labels.

mod counts;
mod guess;
mod multilabel;
mod names;
mod paths;

use self::counts::{count_table, doubted_counts};
pub(crate) use self::guess::lists_classes;
use self::guess::{candidates, fitness, guessed, weighed};
use self::multilabel::{
    Listing, add_class_column, chosen_columns, columns_after_content, listing, run_note,
    titled_columns,
};
use self::names::{
    HANDLING_NAMES, LIKELY_NAMES, OPINIONS, OUTCOMES, SURE_NAMES, USUAL_NAMES, rank_among,
};
pub use self::names::{hints_at_labels, names_counts, names_labels, names_total};
pub(crate) use self::names::{names_target, path_rank};
pub(crate) use self::paths::has_labelled_path;
use crate::Table;
use crate::columnar::categories::declare_categories;
use crate::columns::{Basis, Columns, Types, same_name};
use crate::fault::{Cause, Note, Result};
use crate::request::{Choice, Purpose, Request};
use crate::sniff::profile::{Fitness, profiles};
use crate::text::joined::Joined;

/// Most columns show within these rows that they hold no classes. The others get a longer look.
const GLANCE_ROWS: usize = 64;
const LOOK_ROWS: usize = 2000;
/// A guess looks at this many columns from each end.
const END_COLUMNS: usize = 200;

/// So many rows show that a column holds the names of files.
const FILE_ROWS: usize = 2;

/// The target, followed by the group keys. How it was chosen goes into the table's columns, and
/// what is assumed into its notes.
pub fn select(table: &mut Table, request: &Request) -> Result<Vec<usize>> {
    if table.columns.names.is_empty() {
        return Err(Cause::NoColumns.into());
    }
    let asked = asked_target(&mut table.columns, request)?;
    let keys = request.by.iter().map(|key| table.columns.find(key)).collect::<Result<Vec<_>>>()?;
    set_weights_aside(&mut table.columns, request, asked)?;
    let is_asked = request.target.is_some() || !request.label_columns.is_empty();
    let (target, basis) = match asked.or(table.columns.output) {
        _ if !table.columns.label_columns.is_empty() => {
            (add_class_column(&mut table.columns, &keys)?, Basis::Declared)
        }
        Some(target) => (target, Basis::Declared),
        None => found(table, &keys, request)?,
    };
    table.columns.basis = if is_asked { Basis::Asked } else { basis };
    let target = with_counts(table, target, request);
    if request.purpose == Purpose::Labels {
        if table.columns.basis < Basis::Declared && listing(table, target) == Listing::Floats {
            return Err(Cause::ListOfFloats(table.columns.shown(target)).into());
        }
        declare_categories(table, target);
    }
    if table.columns.basis == Basis::Declared {
        let rival = table.columns.rival.filter(|it| fitness(table, *it) > Fitness::Unfit);
        doubt(table, rival);
    }
    // Where the format parts its labels, that stands.
    if let Some(separator) = request.label_separator
        && table.columns.joined.is_none_or(|own| own.column != target)
    {
        table.columns.joined = Some(Joined { column: target, separator, is_format: false });
    }
    table.columns.marks.clone_from(&request.marks);
    let selected = [&[target][..], &keys].concat();
    for (nth, &column) in selected.iter().enumerate() {
        let name = || table.columns.shown(column);
        if selected[..nth].contains(&column) {
            return Err(Cause::ChosenTwice { name: name(), is_target: column == target }.into());
        }
        if table.columns.weights == Some(column) {
            return Err(Cause::WeightsChosenTwice(name()).into());
        }
    }
    Ok(selected)
}

/// Whether a table has the target that has this title in another. A title that is a number may be
/// a column's name there, and is then no position here.
pub fn has_title(columns: &Columns, title: &str) -> bool {
    match columns.find(&Choice::Name(title.to_owned())) {
        Ok(found) => title.parse::<i64>().is_err() || columns.title(found) == title,
        Err(_) => {
            columns.label_title.as_deref() == Some(title)
                || titled_columns(columns, title).is_some()
        }
    }
}

/// The column that the user names. Any 0/1 columns that are named instead go into `columns`.
fn asked_target(columns: &mut Columns, request: &Request) -> Result<Option<usize>> {
    let takes_several = request.purpose == Purpose::Labels;
    let Some(choice) = &request.target else {
        if !takes_several {
            columns.label_columns.clear();
        } else if !request.label_columns.is_empty() {
            columns.label_columns = chosen_columns(columns, &request.label_columns)?;
        }
        return Ok(None);
    };
    if matches!(choice, Choice::Name(name) if Some(name) == columns.label_title.as_ref()) {
        return Ok(None);
    }
    columns.label_columns.clear();
    match (columns.find(choice), choice) {
        (Err(fault), Choice::Name(title)) if takes_several && fault.lacks_column() => {
            columns.label_columns = titled_columns(columns, title).ok_or(fault)?;
            Ok(None)
        }
        (found, _) => found.map(Some),
    }
}

/// A column of weights is no target. Those that a format declares hold only for its own target.
fn set_weights_aside(columns: &mut Columns, request: &Request, asked: Option<usize>) -> Result<()> {
    columns.weights = match &request.weights {
        Some(Choice::Name(name)) if name.is_empty() => None,
        Some(choice) => Some(columns.find(choice)?),
        None => columns.weights.filter(|_| asked.is_none() || asked == columns.output),
    };
    if let Some(weights) = columns.weights.filter(|it| *it < columns.own) {
        columns.index.push(weights);
        if weights == columns.last {
            columns.last = weights.saturating_sub(1);
        }
    }
    Ok(())
}

/// Takes the counts of a table that has a row for each class, and returns its column of labels.
fn with_counts(table: &mut Table, target: usize, request: &Request) -> usize {
    if request.weights.is_some() || table.columns.weights.is_some() {
        return target;
    }
    let may_count = request.purpose == Purpose::Labels && table.columns.label_columns.is_empty();
    if let Some(found) = may_count.then(|| count_table(table, target)).flatten() {
        (table.columns.weights, table.columns.basis) = (Some(found.counts), found.basis);
        table.notes.retain(|note| !matches!(note, Note::Guessed { .. }));
        table.notes.push(Note::TakenAsCounts(table.columns.shown(found.counts)));
        return found.labels;
    }
    if let Some(counts) = doubted_counts(table, target) {
        table.notes.push(Note::CountsTable(table.columns.shown(counts)));
    }
    target
}

/// The column named split, which is then no target; or else a new column of nulls.
pub fn set_split_aside(table: &mut Table, request: &Request) -> usize {
    let is_asked = |it: &usize| {
        request.target.iter().chain(&request.by).any(|choice| table.columns.find(choice) == Ok(*it))
    };
    let column = table.columns.split.or_else(|| table.columns.named("split").ok().flatten());
    let column =
        column.filter(|it| *it < table.columns.own && table.columns.own > 1 && !is_asked(it));
    let split = column.filter(|it| fitness(table, *it) > Fitness::Unfit);
    let columns = &mut table.columns;
    let Some(split) = split else {
        columns.constant.insert(columns.names.len(), None);
        columns.names.push(String::new());
        return columns.names.len() - 1;
    };
    columns.index.push(split);
    if split == columns.last && request.target.is_none() {
        columns.last = split.saturating_sub(1);
    }
    split
}

/// Notes that the target may be this other column.
fn doubt(table: &mut Table, rival: Option<usize>) {
    table.notes.extend(rival.map(|rival| Note::Guessed { rival: table.columns.shown(rival) }));
}

/// The target of a table that declares none: by its name, or else by a guess.
fn found(table: &mut Table, keys: &[usize], request: &Request) -> Result<(usize, Basis)> {
    let sure = surely_named(table)?;
    if let Some(sure) = sure.filter(|column| !is_container(table, *column)) {
        let opinion = opinion_on(table, sure, keys);
        if opinion.is_none() {
            let rival = rival_of_sure(table, sure);
            doubt(table, rival);
        }
        return Ok((opinion.unwrap_or(sure), Basis::Named));
    }
    let is_free = |column: &usize| !table.columns.index.contains(column) && !keys.contains(column);
    let free: Vec<_> = (0..table.columns.own).filter(is_free).collect();
    if let Some(usual) = named(table, &free, &USUAL_NAMES, request) {
        let rival = rival_of_lists(table, usual, &free);
        doubt(table, rival);
        return Ok((usual, Basis::Named));
    }
    if request.purpose == Purpose::Labels
        && let Some(classes) = columns_after_content(table, &free, request)
    {
        table.columns.label_columns = classes;
        return Ok((add_class_column(&mut table.columns, keys)?, Basis::Named));
    }
    let paths = paths::named_paths(table, keys);
    if let Some(likely) = named(table, &free, &LIKELY_NAMES, request) {
        let rival = paths.first().map(|it| it.column).or_else(|| rival_of_likely(table, likely));
        doubt(table, rival);
        return Ok((likely, Basis::Named));
    }
    let free = without_handling(&mut table.columns, free);
    let own = weighed(table, &free, request);
    if let Some(chosen) = paths::named_path(table, &paths, &own) {
        return Ok(chosen);
    }
    if own.iter().all(|it| it.fitness < Fitness::Possible)
        && let Some(path) = paths::guessed_path(table, keys)
    {
        return Ok((path, Basis::Guessed));
    }
    let known = table.notes.len();
    let (target, basis) = guessed(table, &own);
    if let Some(sure) = sure.filter(|_| basis == Basis::Unfit) {
        table.notes.truncate(known);
        return Ok((sure, basis));
    }
    let note = (target == table.columns.last).then(|| run_note(table, target, &free)).flatten();
    table.notes.extend(note);
    Ok((target, basis))
}

/// Those of the `free` columns that are no folds, annotators or leading IDs, if there are any.
fn without_handling(columns: &mut Columns, free: Vec<usize>) -> Vec<usize> {
    let is_handling = |&column: &usize| {
        let name = &columns.names[column];
        rank_among(&HANDLING_NAMES, name).is_some()
            || (column < columns.last && same_name(name, "id"))
    };
    let kept: Vec<_> = free.iter().copied().filter(|it| !is_handling(it)).collect();
    let Some(&last) = kept.iter().rfind(|it| **it <= columns.last) else { return free };
    if free.contains(&columns.last) {
        columns.last = last;
    }
    kept
}

/// The column named class, target or label. A stored index must be able to hold classes as well.
fn surely_named(table: &mut Table) -> Result<Option<usize>> {
    let mut sure = Vec::new();
    for name in SURE_NAMES {
        match table.columns.named(name) {
            Err(twice) if sure.is_empty() => return Err(twice),
            named => sure.extend(named.ok().flatten()),
        }
    }
    let (index, mut sure): (Vec<_>, Vec<_>) =
        sure.into_iter().partition(|column| table.columns.index.contains(column));
    if sure.is_empty() {
        let is_free = |column: &usize| table.columns.weights != Some(*column);
        let index: Vec<_> = index.into_iter().filter(is_free).collect();
        let fit = candidates(table, &index).into_iter().find(|it| it.fitness >= Fitness::Possible);
        sure.extend(fit.map(|it| it.column));
    }
    if let [only] = sure[..] {
        return Ok(Some(only));
    }
    let is_flat = |column: &usize| {
        *column >= table.columns.own || !profiles(table, &[*column], 1)[0].is_nested()
    };
    Ok(sure.iter().copied().find(is_flat).or(sure.first().copied()))
}

/// The column of opinions, if the one named target says what they are about.
fn opinion_on(table: &mut Table, sure: usize, keys: &[usize]) -> Option<usize> {
    let columns = &table.columns;
    if sure >= columns.own || !same_name(&columns.names[sure], "target") {
        return None;
    }
    let is_free =
        |it: &usize| *it < columns.own && !keys.contains(it) && !columns.index.contains(it);
    let named = |name| columns.named(name).ok().flatten().filter(is_free);
    let (rank, opinion) =
        OPINIONS.iter().enumerate().find_map(|(nth, it)| Some((nth, named(it)?)))?;
    let is_stance = rank == 0;
    let [subject, own] = &candidates(table, &[sure, opinion])[..] else { return None };
    // Two columns with as many values are, as a rule, the names and the codes of the same classes.
    let is_apart = opinion > sure && subject.profile.distinct() != own.profile.distinct();
    if !subject.profile.holds_words() || own.fitness == Fitness::Unfit || !(is_stance || is_apart) {
        return None;
    }
    doubt(table, (!is_stance && subject.fitness > Fitness::Unproven).then_some(sure));
    Some(opinion)
}

/// Another column with such a name; or an outcome, where `class` may be that of a ticket.
fn rival_of_sure(table: &mut Table, sure: usize) -> Option<usize> {
    let columns = &table.columns;
    let is_other = |it: &usize| *it != sure && !columns.index.contains(it);
    let first_of = |names: &[&str]| {
        let is_among = |it: &usize| names.iter().any(|name| same_name(name, &columns.names[*it]));
        (0..columns.own).filter(is_other).find(is_among)
    };
    let is_ticket = sure < columns.last && same_name(&columns.names[sure], "class");
    if is_ticket && let Some(outcome) = first_of(&LIKELY_NAMES[..OUTCOMES]) {
        return Some(outcome);
    }
    let last = (is_ticket && sure > 1).then_some(columns.last);
    let rival = first_of(&SURE_NAMES).or(last).filter(|_| sure < columns.own)?;
    let [own, other] = &candidates(table, &[sure, rival])[..] else { return None };
    let differs = own.profile.distinct() != other.profile.distinct();
    (differs && other.fitness == Fitness::Plausible && !other.is_attribute).then_some(rival)
}

/// Whether a column only leads to labels: it holds objects, or the names of files such as masks.
fn is_container(table: &mut Table, column: usize) -> bool {
    let columns = &table.columns;
    let is_below = |path: &String| {
        path.strip_prefix(&columns.names[column]).is_some_and(|rest| rest.starts_with(['.', '[']))
    };
    // A look into a binary format would decode a page of each file twice.
    let is_text = column < columns.own && !matches!(columns.types, Types::Arrow(_));
    columns.names[columns.paths.clone()].iter().any(is_below)
        || (is_text
            && columns.own > 1
            && profiles(table, &[column], FILE_ROWS)[0].holds_file_names())
}

/// The column with the first of these names that could hold classes.
fn named(table: &mut Table, free: &[usize], names: &[&str], request: &Request) -> Option<usize> {
    let columns = &table.columns;
    let ranked = free.iter().filter_map(|&it| Some((rank_among(names, &columns.names[it])?, it)));
    let mut ranked: Vec<_> =
        ranked.filter(|(_, column)| !is_coordinate(columns, *column)).collect();
    ranked.sort_unstable();
    let ranked: Vec<_> = ranked.into_iter().map(|(_, column)| column).collect();
    let fits = candidates(table, &ranked).into_iter().map(|it| it.fitness);
    // Sets of labels may be as varied as IDs.
    let could_hold = |&(column, fit): &(usize, Fitness)| match listing(table, column) {
        Listing::NoLists => fit > Fitness::Unfit || request.label_separator.is_some(),
        lists => lists == Listing::Labels && request.purpose == Purpose::Labels,
    };
    ranked.into_iter().zip(fits).find(could_hold).map(|(column, _)| column)
}

/// Lists may label the parts of a sample, whose own class is in another column.
fn rival_of_lists(table: &mut Table, target: usize, free: &[usize]) -> Option<usize> {
    let is_hinted = |it: &usize| *it != target && hints_at_labels(&table.columns.names[*it]);
    let hinted: Vec<_> = free.iter().copied().filter(is_hinted).take(END_COLUMNS).collect();
    if hinted.is_empty() || listing(table, target) != Listing::Labels {
        return None;
    }
    candidates(table, &hinted)
        .iter()
        .find(|it| it.fitness == Fitness::Plausible)
        .map(|it| it.column)
}

/// A column such as `sentiment` may be a feature, of a target that comes last.
fn rival_of_likely(table: &mut Table, likely: usize) -> Option<usize> {
    let last = Some(table.columns.last).filter(|last| *last != likely)?;
    let is_outcome = rank_among(&LIKELY_NAMES[..OUTCOMES], &table.columns.names[likely]).is_some();
    let rival = candidates(table, &[last]).pop()?;
    let stands_out = !is_outcome && !rival.is_attribute && rival.fitness >= Fitness::Sorted;
    (stands_out || (rival.is_hinted && rival.fitness > Fitness::Unfit)).then_some(last)
}

/// The `y` of `x,y,kind`.
fn is_coordinate(columns: &Columns, column: usize) -> bool {
    let is = |column: usize, name| same_name(&columns.names[column], name);
    column != columns.last && is(column, "y") && (0..columns.own).any(|other| is(other, "x"))
}
