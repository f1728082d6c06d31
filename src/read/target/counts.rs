//! Tables that hold the sizes of classes, and not samples.

use super::names::{names_counts, names_labels, rank_among};
use super::{GLANCE_ROWS, LOOK_ROWS};
use crate::Table;
use crate::columns::{Basis, same_name};
use crate::sniff::profile::{Profile, names_id, profiles};

/// Wherever they stand in a narrow table, these may be the sizes of its classes.
#[rustfmt::skip]
const COUNT_NAMES: [&str; 21] = [
    "count", "counts", "freq", "frequency", "support", "images", "instances", "samples", "examples",
    "nsamples", "numsamples", "numimages", "numexamples", "numinstances", "samplecount",
    "imagecount", "instancecount", "classcount", "labelcount", "rowcount", "countstar",
];
/// These are sizes of classes only after a lone column of labels, or beside their shares.
const VAGUE_NAMES: [&str; 4] = ["n", "len", "size", "total"];
/// The counts of these are a vocabulary.
const WORD_NAMES: [&str; 6] = ["word", "words", "token", "tokens", "term", "ngram"];
/// So are those of more rows than this, unless their column is named like labels.
const MOST_UNNAMED_CLASSES: usize = 200;
const NARROW_COLUMNS: usize = 6;

/// The two columns of a table that has one row for each class.
pub(super) struct CountTable {
    pub labels: usize,
    pub counts: usize,
    pub basis: Basis,
}

/// The columns of data, if they are few.
fn narrow(table: &Table) -> Option<Vec<usize>> {
    let columns = &table.columns;
    let own = (0..columns.own).filter(|column| !columns.index.contains(column));
    let mut own: Vec<_> = own.take(NARROW_COLUMNS + 1).collect();
    // pandas keeps the labels of its counts in the index.
    if own.len() == 1 {
        own.splice(..0, columns.index.first().copied());
    }
    (2..=NARROW_COLUMNS).contains(&own.len()).then_some(own)
}

/// `None` unless the table surely is one. Where `target` was only guessed, another may be taken.
pub(super) fn count_table(table: &mut Table, target: usize) -> Option<CountTable> {
    let (mut own, columns) = (narrow(table)?, &table.columns);
    let is_split = |column: &usize| same_name(&columns.names[*column], "split");
    own.retain(|column| !is_split(column) || *column == target);
    let among = |names: &[&str]| -> Vec<_> {
        own.iter().copied().filter(|it| rank_among(names, &columns.names[*it]).is_some()).collect()
    };
    let sure = among(&COUNT_NAMES);
    let is_vague = sure.is_empty();
    let [counts] = (if is_vague { among(&VAGUE_NAMES) } else { sure })[..] else {
        return None;
    };
    let has_splits = (0..columns.own).any(|it| is_split(&it)) && own.len() == 2 && !is_vague;
    let is_guess = columns.basis < Basis::Named;
    let found = profiles(table, &own, LOOK_ROWS);
    let profile = |column| Some(&found[own.iter().position(|it| *it == column)?]);
    let mut others = own.iter().copied().filter(|column| *column != counts);
    let labels = match own.len() {
        _ if !is_guess => others.find(|column| *column == target)?,
        2 => others.next()?,
        _ => others.find(|it| profile(*it).is_some_and(Profile::holds_words))?,
    };
    let (name, of_labels, of_counts) =
        (&table.columns.names[labels], profile(labels)?, profile(counts)?);
    let is_named = !is_guess || names_labels(name);
    let has_shares = found.iter().any(|it| it.holds_shares_of(of_counts));
    let may_repeat = has_splits || (has_shares && is_named);
    let has_words = rank_among(&WORD_NAMES, name).is_some();
    let are_classes = (of_labels.is_all_distinct() || may_repeat || (has_words && own.len() == 2))
        && (is_named || !names_id(name))
        && !of_labels.has_fractions()
        && found.iter().all(|it| !it.holds_file_names())
        && (is_named || found.iter().all(|it| !it.is_prose()));
    let are_counts = of_counts.holds_numbers()
        && of_counts.may_be_whole()
        && (is_named || (!is_vague && own.len() == 2) || of_counts.is_all_distinct())
        && (!is_vague || (counts > labels && (is_named || of_labels.holds_words())))
        && (!is_vague || own.len() == 2 || has_shares);
    let is_vocabulary = has_words || of_labels.rows > MOST_UNNAMED_CLASSES;
    let basis = match table.columns.basis {
        basis if !is_guess => basis,
        _ if is_named => Basis::Named,
        _ if is_vocabulary => Basis::Unfit,
        _ => Basis::Guessed,
    };
    (are_classes && are_counts).then_some(CountTable { labels, counts, basis })
}

/// A column that may hold the sizes of classes, or their shares.
pub(super) fn doubted_counts(table: &mut Table, target: usize) -> Option<usize> {
    let (own, columns) = (narrow(table)?, &table.columns);
    let &last = own.last()?;
    let name = columns.names[last].to_ascii_lowercase();
    let is_named = names_counts(&name) || matches!(&*name, "n" | "total");
    let is_bare = name.is_empty() && own.len() == 2 && target == last;
    let may_count =
        |name: &str| rank_among(&COUNT_NAMES, name).is_some() || same_name(name, "train");
    let surely = own.iter().position(|it| may_count(&columns.names[*it]));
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
