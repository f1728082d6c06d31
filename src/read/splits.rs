//! The names of splits: in the name of a file, a folder, a sheet, an array or a JSON key.

pub const TRAIN: &str = "train";
pub const VALIDATION: &str = "validation";
pub const TEST: &str = "test";
/// The training and the validation split together, which would count both twice.
pub const TRAINVAL: &str = "trainval";

const TRAINING: [&str; 2] = ["training", "train"];
const VALIDATING: [&str; 7] =
    ["validation", "validate", "valid", "val", "development", "devel", "dev"];
const TESTING: [&str; 3] = ["testing", "test", "tst"];
/// These are splits of their own, under the name as it is written.
const OTHERS: [&str; 9] = [
    "test-dev", "test_dev", "testdev", "dev-test", "dev_test", "devtest", "testa", "testb",
    "minival",
];
/// Splits of their own too, but words with other uses, as in `car_eval` and `test_eval`.
const WEAK: [&str; 6] = ["eval", "evaluation", "holdout", "heldout", "hold_out", "held_out"];
/// As in `trainSet` and `test_data`.
const ENDINGS: [&str; 3] = ["set", "data", "split"];

/// A split that a name tells, and the text before and after its word.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SplitWord<'a> {
    pub split: &'static str,
    pub before: &'a str,
    pub after: &'a str,
}

/// From the last such word of a name. A word ends where the letters or their case do, as in
/// `X_TRAIN`, `trainSet` and `val2017`.
pub fn split_in(name: &str) -> Option<SplitWord<'_>> {
    let (bytes, mut at, mut last) = (name.as_bytes(), 0, None);
    while at < bytes.len() {
        let may_start = matches!(bytes[at] | 0x20, b't' | b'v' | b'd' | b'm' | b'e' | b'h')
            && starts(bytes, at);
        match may_start.then(|| word_at(bytes, at)).flatten() {
            Some((split, end)) => {
                if !is_weak(split) || last.is_none_or(|it: SplitWord| is_weak(it.split)) {
                    last = Some(SplitWord { split, before: &name[..at], after: &name[end..] });
                }
                at = end;
            }
            None => at += 1,
        }
    }
    last
}

/// Whether the word of this split may well mean something else, where no other split lies beside it.
pub fn is_weak(split: &str) -> bool {
    WEAK.contains(&split)
}

/// The split, if the whole name is its word.
pub fn split_named(name: &str) -> Option<&'static str> {
    split_in(name).filter(|it| it.before.is_empty() && it.after.is_empty()).map(|it| it.split)
}

/// The split and the rest of letters such as `ytrain` or `tex`, in lower case. With nothing between
/// the two, only a rest that `is_known` shows where the word ends, and then a short word will do.
pub fn split_glued(letters: &str, is_known: impl Fn(&str) -> bool) -> Option<(&'static str, &str)> {
    let spellings: [(_, &[&str]); 5] = [
        (TRAIN, &TRAINING),
        (VALIDATION, &VALIDATING),
        (TEST, &TESTING),
        (TRAIN, &["trn", "tr"]),
        (TEST, &["te", "ts"]),
    ];
    spellings.into_iter().find_map(|(split, words)| {
        let rests =
            words.iter().flat_map(|it| [letters.strip_prefix(it), letters.strip_suffix(it)]);
        Some((split, rests.flatten().find(|rest| is_known(rest))?))
    })
}

/// These sheets or arrays in the order of their splits, if they are two or more splits, each once.
pub fn sections(all: impl Iterator<Item = (&'static str, String)>) -> Vec<(&'static str, String)> {
    let mut all: Vec<_> = all.filter(|(split, _)| *split != TRAINVAL).collect();
    all.sort_by_key(|(split, _)| split_order(Some(split)));
    if all.len() < 2 || !all.is_sorted_by(|one, next| one.0 != next.0) {
        all.clear();
    }
    all
}

/// `train`, `validation` or `test` for their spellings. Any other split keeps its name.
pub fn usual_name(split: &str) -> &str {
    split_named(split).filter(|name| [TRAIN, VALIDATION, TEST].contains(name)).unwrap_or(split)
}

/// Train, validation, test, the others by name, and then none.
pub fn split_order(split: Option<&str>) -> (usize, &str) {
    let rank = |split| [TRAIN, VALIDATION, TEST].iter().position(|it| *it == split).unwrap_or(3);
    (split.map_or(4, rank), split.unwrap_or_default())
}

fn is_hump(bytes: &[u8], at: usize) -> bool {
    bytes[at - 1].is_ascii_lowercase() && bytes.get(at).is_some_and(u8::is_ascii_uppercase)
}

fn starts(bytes: &[u8], at: usize) -> bool {
    at == 0 || !bytes[at - 1].is_ascii_alphabetic() || is_hump(bytes, at)
}

/// The split whose word starts here, and where that word ends.
fn word_at(bytes: &[u8], start: usize) -> Option<(&'static str, usize)> {
    let past = |at: usize, word: &str| {
        let own = bytes.get(at..at + word.len())?;
        own.eq_ignore_ascii_case(word.as_bytes()).then_some(at + word.len())
    };
    let past_mark = |at: usize, marks: &[u8]| {
        at + usize::from(bytes.get(at).is_some_and(|byte| marks.contains(byte)))
    };
    let ends =
        |at: &usize| !bytes.get(*at).is_some_and(u8::is_ascii_alphabetic) || is_hump(bytes, *at);
    let end_of = |at: usize, words: &[&str]| {
        words.iter().filter_map(|word| past(at, word)).find_map(|end| {
            let longer = ENDINGS.iter().filter_map(|it| past(past_mark(end, b"-_ "), it));
            longer.chain([end]).find(ends)
        })
    };
    let mut trained = TRAINING.iter().filter_map(|word| past(start, word));
    // KEEL has `1tra`.
    let keel: &[_] = if start > 0 && bytes[start - 1].is_ascii_digit() { &["tra"] } else { &[] };
    let found = |split, words: &[&str]| Some((split, end_of(start, words)?));
    (trained.find_map(|end| end_of(past_mark(end, b"-_ +"), &VALIDATING)))
        .map(|end| (TRAINVAL, end))
        .or_else(|| OTHERS.iter().chain(&WEAK).find_map(|word| found(*word, &[word])))
        .or_else(|| [&TRAINING, &["trn"][..], keel].iter().find_map(|words| found(TRAIN, words)))
        .or_else(|| found(VALIDATION, &VALIDATING))
        .or_else(|| found(TEST, &TESTING))
}
