//! What the name of a column says of its cells.

use crate::columns::same_name;
use crate::request::Choice;

/// These name the target whatever it holds, in order of preference.
pub(super) const SURE_NAMES: [&str; 3] = ["class", "target", "label"];
/// These do if it could hold classes. They are in lower case, and only their letters count.
#[rustfmt::skip]
pub(super) const USUAL_NAMES: [&str; 26] = [
    "labels", "classes", "targets", "label", "class", "target", "goldlabel", "truelabel",
    "classlabel", "targetlabel", "targetclass", "groundtruth", "labelname", "labeltext",
    "classname", "targetname", "labelid", "classid", "classindex", "classe", "clase", "klasse",
    "klass", "ytrue", "y", "stance",
];
/// These often name what is predicted, and sometimes a feature. They come after the usual names.
#[rustfmt::skip]
pub(super) const LIKELY_NAMES: [&str; 13] = [
    "survived", "churn", "churned", "attrition", "exited", "isfraud", "outcome", "diagnosis",
    "sentiment", "species", "intent", "emotion", "polarity",
];
/// Beside one of these, a `target` of words may be what an opinion is about.
pub(super) const OPINIONS: [&str; 4] = ["stance", "label", "sentiment", "polarity"];
/// Beside one of the first few of those, `class` may be that of a ticket or a tariff.
pub(super) const OUTCOMES: usize = 6;
/// A column of lists could hold classes if its name ends in one of these. Others hold words.
const LIST_NAMES: [&str; 8] =
    ["labels", "classes", "tags", "categories", "genres", "topics", "intents", "emotions"];
/// Inside a list or an object, these name labels too. Some are the last two steps of a path.
#[rustfmt::skip]
const NESTED_NAMES: [&str; 15] = [
    "category", "categories", "categoryname", "categoryid", "classtitle", "labelsname",
    "categoriesname", "objectname", "objectsname", "objecttype", "objectstype", "entitytype",
    "entitiestype", "entities", "tag",
];
/// The labels under these are the letters of a question's possible answers.
const OPTION_NAMES: [&str; 2] = ["choices", "options"];
/// A column with one of these, or a likely name, in its name is the first rival to a guess.
const HINTS: [&str; 8] =
    ["label", "class", "target", "categor", "result", "status", "decision", "verdict"];
/// These have few values, and as a rule describe a sample or say where it came from.
#[rustfmt::skip]
const ATTRIBUTE_NAMES: [&str; 24] = [
    "sex", "gender", "age", "year", "month", "day", "weekday", "country", "region", "state", "city",
    "site", "source", "lang", "language", "split", "version", "width", "height", "user",
    "location", "maritalstatus", "smokingstatus", "employmentstatus",
];
/// A last column of numbers whose name ends in one of these holds amounts, however few.
const AMOUNT_WORDS: [&str; 6] = ["price", "cost", "amount", "count", "total", "freq"];
/// These have few values too, but only say how the samples were handled.
#[rustfmt::skip]
pub(super) const HANDLING_NAMES: [&str; 7] =
    ["fold", "kfold", "foldid", "annotator", "annotatorid", "workerid", "raterid"];
/// The words by which a column says that it names a file, though its cells have no extension.
const FILE_WORDS: [&str; 4] = ["file", "image", "img", "path"];

pub(super) fn rank_among(names: &[&str], name: &str) -> Option<usize> {
    let letters = || name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase());
    names.iter().position(|known| letters().eq(known.chars()))
}

/// Whether a name has a word that speaks of labels.
pub fn hints_at_labels(name: &str) -> bool {
    let name = name.to_lowercase();
    HINTS.iter().chain(&LIKELY_NAMES).any(|hint| name.contains(hint)) && !names_attribute(&name)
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

/// Whether a cell, as a column's name, would surely make that column the target.
pub(crate) fn names_target(cell: &[u8], target: Option<&Choice>) -> bool {
    let Ok(cell) = str::from_utf8(cell) else {
        return false;
    };
    let is_asked = matches!(target, Some(Choice::Name(name))
        if name.parse::<i64>().is_err() && same_name(name, cell));
    is_asked || SURE_NAMES.iter().any(|name| same_name(name, cell))
}

pub(super) fn names_class_lists(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    LIST_NAMES.iter().any(|end| name.ends_with(end))
}

pub(super) fn names_attribute(name: &str) -> bool {
    rank_among(&ATTRIBUTE_NAMES, name).is_some()
}

fn words(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

pub(super) fn ends_in_label(name: &str) -> bool {
    words(name).next_back().is_some_and(|last| rank_among(&["label", "labels"], last).is_some())
}

/// Whether it names what a table describes its samples by, such as `gender_F` or `child_price`.
pub(super) fn names_feature(name: &str, is_last: bool, holds_numbers: bool) -> bool {
    let is_amount =
        words(name).next_back().is_some_and(|it| rank_among(&AMOUNT_WORDS, it).is_some());
    (is_amount && holds_numbers) || (!is_last && words(name).next().is_some_and(names_attribute))
}

pub(super) fn names_files(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    FILE_WORDS.iter().any(|word| name.contains(word))
}

/// How surely a path such as `shapes[].label` leads to labels. The surest has the lowest rank.
pub(crate) fn path_rank(path: &str) -> Option<usize> {
    let steps = path.trim_end_matches(".#text").rsplit('.');
    let mut steps = steps.map(|step| step.split('[').next().unwrap_or_default());
    let (last, parent) = (steps.next()?, steps.next().unwrap_or_default());
    let is_y = rank_among(&["y"], last).is_some();
    // `y` is a coordinate, unless each client of a federated data set has one.
    if rank_among(&OPTION_NAMES, parent).is_some() || (is_y && parent != "*") {
        return None;
    }
    let lists: [&[&str]; 4] = [&SURE_NAMES, &USUAL_NAMES, &NESTED_NAMES, &LIKELY_NAMES];
    let both = [parent, last].concat();
    let rank = lists.iter().enumerate().find_map(|(nth, names)| {
        let rank = rank_among(names, last).or_else(|| rank_among(names, &both))?;
        Some(nth * USUAL_NAMES.len() + rank)
    });
    // Such as the `rectanglelabels` of Label Studio.
    rank.or(last.ends_with("labels").then_some(lists.len() * USUAL_NAMES.len()))
}
