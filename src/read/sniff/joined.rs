//! Whether the distinct labels of a column look like lists of labels, and what parts them.

use foldhash::{HashMap, HashSet};

use crate::text::joined::{bracketed, quoted};
use crate::text::{is_gap, trim};

/// Each with the number of its parts that must be labels in their own right, for a cell to be a
/// list. The later marks are common in ordinary labels.
const SEPARATORS: [(u8, usize); 6] =
    [(b'|', 1), (b';', 1), (b',', 2), (b'+', 2), (b'/', 2), (b' ', 2)];

/// The separator, and a label that shows it.
pub fn separator_in(labels: &[Vec<u8>], has_decimal_commas: bool) -> Option<(u8, &[u8])> {
    let labels: Vec<_> = labels.iter().map(|it| trim(it)).filter(|it| !is_gap(it)).collect();
    printed_lists(&labels).or_else(|| {
        let mut marks = SEPARATORS.into_iter().filter(|it| it.0 != b',' || !has_decimal_commas);
        marks.find_map(|(mark, least)| Some((mark, joined_by(&labels, mark, least)?)))
    })
}

/// All are in brackets, and they are not intervals or points, such as `[0, 10]`, nor `[tags]`.
fn printed_lists<'a>(labels: &[&'a [u8]]) -> Option<(u8, &'a [u8])> {
    let lists: Vec<_> =
        labels.iter().map(|label| bracketed(label).map(trim)).collect::<Option<_>>()?;
    let commas = |list: &[u8]| memchr::memchr_iter(b',', list).count();
    let has_quotes = lists.iter().any(|list| quoted(list).is_some());
    let are_numbers =
        lists.iter().all(|list| list.iter().all(|it| b"0123456789-. \n".contains(it)));
    let longest = (0..lists.len()).max_by_key(|nth| (commas(lists[*nth]), lists[*nth].len()))?;
    let (has_commas, has_spaces) = (commas(lists[longest]) > 0, lists[longest].contains(&b' '));
    let are_lists = if has_commas {
        lists.iter().any(|list| commas(list) != 1)
    } else {
        are_numbers && has_spaces
    };
    // NumPy prints no commas.
    let separator = if has_commas || !has_spaces { b',' } else { b' ' };
    (has_quotes || are_lists).then_some((separator, labels[longest]))
}

/// A part is a label in its own right if it stands alone, or both first and later.
fn joined_by<'a>(labels: &[&'a [u8]], mark: u8, least: usize) -> Option<&'a [u8]> {
    labels.iter().find(|label| label.contains(&mark))?;
    let parts = |label: &'a [u8]| {
        label.split(move |byte| *byte == mark).map(trim).filter(|part| !part.is_empty())
    };
    let mut places = HashMap::<&[u8], [bool; 2]>::default();
    for label in labels {
        let is_alone = parts(label).nth(1).is_none();
        for (nth, part) in parts(label).enumerate() {
            let [first, later] = places.entry(part).or_default();
            (*first, *later) = (*first || nth == 0, *later || nth > 0 || is_alone);
        }
    }
    // Free text has more words than lines.
    if places.len() > 2 * labels.len() {
        return None;
    }
    // Many labels that are made of a few parts, in varying numbers, are combinations.
    let lengths: HashSet<_> = labels.iter().map(|label| parts(label).count()).collect();
    if lengths.len() > 2 && 2 * places.len() <= labels.len() && mark != b'/' {
        return labels.iter().copied().find(|label| parts(label).nth(1).is_some());
    }
    let is_list = |label: &&'a [u8]| {
        parts(label).filter(|part| places[part] == [true; 2]).collect::<HashSet<_>>().len() >= least
    };
    let joined = labels.iter().copied().filter(|label| parts(label).nth(1).is_some());
    let (lists, others): (Vec<_>, Vec<_>) = joined.partition(is_list);
    lists.first().copied().filter(|_| lists.len() >= others.len())
}
