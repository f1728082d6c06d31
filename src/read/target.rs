//! The rule that picks the column of labels.

use super::Table;
use super::columns::{Columns, same_name};
use super::fault::{Cause, Note, Result};
use super::request::{Choice, Purpose, Request};
use super::several::{Joined, Listing, add_class_column, chosen_columns, listing, run_note};
use super::sniff::profile::{Fitness, Profile, profiles};
use super::text::shown;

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
/// These often name what is predicted, and sometimes a feature. They come after the usual names.
const LIKELY_NAMES: [&str; 9] = [
    "survived",
    "churn",
    "churned",
    "attrition",
    "outcome",
    "diagnosis",
    "sentiment",
    "species",
    "intent",
];
/// Beside one of the first few of those, `class` may be that of a ticket or a tariff.
const OUTCOMES: usize = 4;
/// A column of lists could hold classes if its name ends in one of these. Others hold words.
const LIST_NAMES: [&str; 8] =
    ["labels", "classes", "tags", "categories", "genres", "topics", "intents", "emotions"];
/// Wherever they stand in a narrow table, these may be the sizes of its classes.
const TALLY_NAMES: [&str; 12] = [
    "count",
    "counts",
    "freq",
    "frequency",
    "support",
    "train",
    "images",
    "instances",
    "nsamples",
    "numsamples",
    "numimages",
    "numexamples",
];
const TALLY_COLUMNS: usize = 6;
/// A column with one of these, or of the former, in its name is the first rival to a guess.
const HINTS: [&str; 8] =
    ["label", "class", "target", "categor", "result", "status", "decision", "verdict"];
/// Most columns show within these rows that they hold no classes. The others get a longer look.
const GLANCE_ROWS: usize = 64;
const LOOK_ROWS: usize = 2000;
/// A guess looks at this many columns from each end.
const END_COLUMNS: usize = 200;

fn rank_among(names: &[&str], name: &str) -> Option<usize> {
    let letters = || name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase());
    names.iter().position(|known| letters().eq(known.chars()))
}

/// Whether a name has a word that speaks of labels.
pub(super) fn hints_at_labels(name: &str) -> bool {
    let name = name.to_lowercase();
    HINTS.iter().chain(&LIKELY_NAMES).any(|hint| name.contains(hint))
}

/// Whether a column of this name is, as a rule, one of labels.
pub fn names_labels(name: &str) -> bool {
    rank_among(&USUAL_NAMES, name).is_some()
}

/// Whether this is what a table library calls the result of counting the rows of each group.
pub fn names_counts(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let last_word = name.rsplit('_').next().unwrap_or_default();
    matches!(last_word, "count" | "counts")
        || name.strip_prefix("count").is_some_and(|rest| rest.starts_with(['_', '(']))
        || matches!(&*name, "proportion" | "len" | "size")
}

/// Whether a row of this name may be the sum of the others.
pub fn names_total(name: &[u8]) -> bool {
    let name = name.strip_suffix(b":").unwrap_or(name);
    let names = ["total", "totals", "grand total", "grand totals", "sum"];
    names.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(name))
}

/// Whether a column holds lists that could be of classes.
pub(super) fn lists_classes(table: &mut Table, column: usize, request: &Request) -> bool {
    let name = table.columns.names[column].to_ascii_lowercase();
    request.purpose == Purpose::Labels
        && LIST_NAMES.iter().any(|end| name.ends_with(end))
        && listing(table, column) == Listing::Labels
}

/// Whether a cell, as a column's name, would surely make that column the target.
pub(super) fn names_target(cell: &[u8], target: Option<&Choice>) -> bool {
    let Ok(cell) = str::from_utf8(cell) else {
        return false;
    };
    let is_asked = matches!(target, Some(Choice::Name(name))
        if name.parse::<i64>().is_err() && same_name(name, cell));
    is_asked || SURE_NAMES.iter().any(|name| same_name(name, cell))
}

/// The target, followed by the group keys. What is assumed goes into the table's notes.
pub fn select(table: &mut Table, request: &Request) -> Result<Vec<usize>> {
    if table.columns.names.is_empty() {
        return Err(Cause::NoColumns.into());
    }
    let asked = request.target.as_ref().map(|choice| table.columns.find(choice)).transpose()?;
    let keys = request.by.iter().map(|key| table.columns.find(key)).collect::<Result<Vec<_>>>()?;
    if asked.is_some() || request.purpose != Purpose::Labels {
        table.columns.label_columns.clear();
    } else if !request.label_columns.is_empty() {
        table.columns.label_columns = chosen_columns(&table.columns, &request.label_columns)?;
    }
    let target = match asked.or(table.columns.output) {
        _ if !table.columns.label_columns.is_empty() => {
            add_class_column(&mut table.columns, &keys)?
        }
        Some(target) => target,
        None => found(table, &keys, request)?,
    };
    if asked.is_none()
        && request.purpose == Purpose::Labels
        && listing(table, target) == Listing::Floats
    {
        return Err(Cause::ListOfFloats(table.columns.shown(target)).into());
    }
    // Where the format parts its labels, that stands.
    if let Some(separator) = request.label_separator
        && table.columns.joined.is_none_or(|own| own.column != target)
    {
        table.columns.joined = Some(Joined { column: target, separator, is_format: false });
    }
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

/// The column named split, which is then no target; or else a new column of nulls.
pub fn set_split_aside(table: &mut Table, request: &Request) -> usize {
    let is_asked = |it: &usize| {
        request.target.iter().chain(&request.by).any(|choice| table.columns.find(choice) == Ok(*it))
    };
    let column = table.columns.named("split").ok().flatten();
    let column =
        column.filter(|it| *it < table.columns.own && table.columns.own > 1 && !is_asked(it));
    let split = column.filter(|it| fitness(table, &[*it])[0] > Fitness::Unfit);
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

fn found(table: &mut Table, keys: &[usize], request: &Request) -> Result<usize> {
    let mut sure = Vec::new();
    for name in SURE_NAMES {
        match table.columns.named(name) {
            Err(twice) if sure.is_empty() => return Err(twice),
            named => {
                sure.extend(named.ok().flatten().filter(|it| !table.columns.index.contains(it)));
            }
        }
    }
    if let [first, ref others @ ..] = sure[..] {
        let columns = &table.columns;
        if others.is_empty() && first != columns.last && same_name(&columns.names[first], "class") {
            let is_outcome = |name: &&String| rank_among(&LIKELY_NAMES[..OUTCOMES], name).is_some();
            let rival = columns.names.iter().find(is_outcome);
            table.notes.extend(rival.map(|name| Note::Guessed { rival: shown(name) }));
        }
        let is_flat = |column: &usize| {
            *column >= table.columns.own || !profiles(table, &[*column], 1)[0].is_nested()
        };
        return Ok(if others.is_empty() {
            first
        } else {
            sure.into_iter().find(is_flat).unwrap_or(first)
        });
    }
    let is_free = |column: &usize| !table.columns.index.contains(column) && !keys.contains(column);
    let free: Vec<_> = (0..table.columns.own).filter(is_free).collect();
    if let Some(usual) = named(table, &free, &USUAL_NAMES, request) {
        let rival = rival_of_lists(table, usual, &free);
        table.notes.extend(rival.map(|rival| Note::Guessed { rival: table.columns.shown(rival) }));
        return Ok(usual);
    }
    let (last, likely) = (table.columns.last, named(table, &free, &LIKELY_NAMES, request));
    if likely.is_some_and(|it| it != last) && fitness(table, &[last])[0] > Fitness::Unfit {
        table.notes.push(Note::Guessed { rival: table.columns.shown(last) });
    }
    Ok(likely.unwrap_or_else(|| {
        let target = guessed(table, free.clone(), request);
        let note = (target == last).then(|| run_note(table, target, &free)).flatten();
        table.notes.extend(note);
        target
    }))
}

/// The column with the first of these names that could hold classes.
fn named(table: &mut Table, free: &[usize], names: &[&str], request: &Request) -> Option<usize> {
    let columns = &table.columns;
    let ranked = free.iter().filter_map(|&it| Some((rank_among(names, &columns.names[it])?, it)));
    let mut ranked: Vec<_> =
        ranked.filter(|(_, column)| !is_coordinate(columns, *column)).collect();
    ranked.sort_unstable();
    let ranked: Vec<_> = ranked.into_iter().map(|(_, column)| column).collect();
    let fits = fitness(table, &ranked);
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
    let fits = fitness(table, &hinted);
    hinted.into_iter().zip(fits).find(|(_, fit)| *fit == Fitness::Plausible).map(|it| it.0)
}

/// The `y` of `x,y,kind`.
fn is_coordinate(columns: &Columns, column: usize) -> bool {
    let is = |column: usize, name| same_name(&columns.names[column], name);
    column != columns.last && is(column, "y") && (0..columns.own).any(|other| is(other, "x"))
}

/// The last column if it could hold classes, else the first, else the only one, else the last.
fn guessed(table: &mut Table, mut free: Vec<usize>, request: &Request) -> usize {
    let last = table.columns.last;
    if free.len() > 2 * END_COLUMNS {
        free.drain(END_COLUMNS..free.len() - END_COLUMNS);
    }
    if free.iter().all(|column| *column == last) {
        return last;
    }
    let mut fitness: Vec<_> = free.iter().copied().zip(fitness(table, &free)).collect();
    for (column, fit) in &mut fitness {
        if *fit == Fitness::Unfit && lists_classes(table, *column, request) {
            *fit = Fitness::Plausible;
        }
    }
    let at_least = |least| fitness.iter().filter(move |(_, fit)| *fit >= least).map(|it| it.0);
    let is = |column: usize, least| at_least(least).any(|other| other == column);
    let only = |least| at_least(least).next().filter(|_| at_least(least).count() == 1);
    let target = match free[0] {
        // A key that is the last column is an error, not a reason to take another.
        _ if is(last, Fitness::Unproven) || !free.contains(&last) => last,
        first if is(first, Fitness::Possible) => first,
        _ => only(Fitness::Plausible).or_else(|| only(Fitness::Possible)).unwrap_or(last),
    };
    // A target that has not shown a repeated value is doubted sooner.
    let doubt = if is(target, Fitness::Possible) { Fitness::Sorted } else { Fitness::Possible };
    let rivals = at_least(doubt).filter(|column| *column != target);
    let rival = rivals.min_by_key(|&column| {
        let is_weak = column != free[0] && !is(column, Fitness::Plausible);
        (!hints_at_labels(&table.columns.names[column]), is_weak)
    });
    if let Some(nested) = &table.columns.nested_label {
        table.notes.push(Note::Guessed { rival: shown(nested) });
    } else if rival.is_some() || target != last {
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
        let (profile, name) = (longer.as_ref().unwrap_or(first), &table.columns.names[*column]);
        let is_declared = table.columns.declared.contains_key(column) && !profile.is_id(name);
        if is_declared { Fitness::Plausible } else { profile.fitness(name) }
    };
    columns.iter().zip(&glance).map(judge).collect()
}

/// The counts of a table that has a row for each class, or for each split and class.
fn counts_column(table: &mut Table, target: usize) -> Option<usize> {
    let columns = &table.columns;
    let own = (0..columns.own).filter(|column| !columns.index.contains(column));
    let mut own: Vec<_> = own.take(TALLY_COLUMNS + 1).collect();
    // pandas keeps the labels of its counts in the index.
    if own.len() == 1 {
        own.splice(..0, columns.index.first().copied());
    }
    let &last = own.last().filter(|_| (2..=TALLY_COLUMNS).contains(&own.len()))?;
    let name = columns.names[last].to_ascii_lowercase();
    let is_named = names_counts(&name) || matches!(&*name, "n" | "total");
    let is_bare = name.is_empty() && own.len() == 2 && target == last;
    let surely = own.iter().position(|it| rank_among(&TALLY_NAMES, &columns.names[*it]).is_some());
    if !is_named && !is_bare && surely.is_none() {
        return None;
    }
    let found = profiles(table, &own, GLANCE_ROWS);
    let lists_labels = |it: &Profile| it.is_all_distinct() && !it.is_prose();
    if let Some(counts) = surely.filter(|nth| found[*nth].holds_numbers()) {
        // Where there is no other column of labels, the counts themselves are taken.
        let is_label = |nth: &usize| *nth != counts && (own[*nth] == target || own.len() == 2);
        let is_whole = |nth: usize| own.len() == 2 || !found[nth].has_fractions();
        let has_names = || own[counts] == target && found.iter().all(|it| !it.is_prose());
        let are_names = |it: &Profile| it.holds_words() && it.is_all_distinct();
        if (0..own.len()).filter(is_label).any(|nth| lists_labels(&found[nth]) && is_whole(nth))
            || (has_names() && found[counts].is_all_distinct() && found.iter().any(are_names))
        {
            return Some(own[counts]);
        }
    }
    let is_listed = match &found[..] {
        [one, counts] => {
            lists_labels(one)
                && (is_named || (is_bare && one.holds_words() && counts.is_all_distinct()))
        }
        // With a value for each row in a column beside them, these are samples.
        [one, other, _] => {
            let are_keys = !one.is_all_distinct() && !other.is_all_distinct() && !one.is_prose();
            are_keys && is_named && name.starts_with("count")
        }
        _ => false,
    };
    (is_listed && found.last()?.holds_numbers()).then_some(last)
}
