//! Corrects the labels of a data set where counting them as written would be wrong.
//!
//! Each correction gives a note, and leaves alone the labels that the user has named.

use foldhash::{HashMap, HashSet};
use lrid_read::spelling::{Exact, bare};
use lrid_read::splits::TRAIN;
use lrid_read::text::{decode, is_number, shown};
use lrid_tally::{Value, Values};

use super::finished::Share;
use super::spellings::{BINARY, DECLARED, Spelling, TYPED, VERBATIM};

/// With more distinct labels than this, a column holds no classes anyway.
const MOST_LABELS: usize = 100_000;
/// What PyTorch's losses ignore.
const IGNORE_INDEX: i128 = -100;
const VOID: i128 = 255;
/// Class indices lie below this, or else close together. Shades of grey lie far apart.
const SMALL_INDEX: i128 = 40;
const LARGEST_INDEX: i128 = 200;
const WAY_OUT: &str = "--classes or --missing overrules it";

/// What the user has said of labels. They are in their compared form.
#[derive(Debug, Clone, Default)]
pub struct LabelSettings {
    /// The marks of a missing label.
    pub marks: Vec<Vec<u8>>,
    /// Whether those are the user's, so that nothing else is missing.
    pub has_own_marks: bool,
    /// The labels that are listed as classes, or ignored.
    pub named: Vec<Vec<u8>>,
}

/// A distinct label that is not missing.
struct Label<'a> {
    value: Value<'a>,
    spelling: Spelling<'a>,
    number: Option<Exact>,
    /// The splits that have it, each once, by their numbers.
    splits: Vec<usize>,
}

impl Label<'_> {
    fn whole(&self) -> Option<i128> {
        match self.number? {
            Exact::Whole(whole) => Some(whole),
            Exact::Float(_) => None,
        }
    }

    fn is_declared(&self) -> bool {
        self.spelling.marks & DECLARED != 0
    }

    fn bytes(&self) -> Vec<u8> {
        match self.value {
            Value::Bytes(bytes) => bytes.to_vec(),
            Value::Null | Value::Integer(_) => Vec::new(),
        }
    }
}

/// The labels of one data set, and what is to become of some.
struct Review<'a> {
    labels: Vec<Label<'a>>,
    settings: &'a LabelSettings,
    training: Option<usize>,
    /// From a spelled value to another, or to a missing label.
    changes: HashMap<Vec<u8>, Option<Vec<u8>>>,
    notes: Vec<String>,
}

/// Returns the notes. With `by_split`, the first key of a record may tell its splits.
pub(super) fn correct(
    shares: &mut [Share],
    layout: &str,
    by_split: bool,
    settings: &LabelSettings,
    fold: bool,
) -> Vec<String> {
    let Some(mut review) = Review::new(shares, by_split, settings, fold) else {
        return Vec::new();
    };
    if !settings.has_own_marks {
        review.drop_void(layout);
        review.drop_negative_codes();
    }
    review.merge_numbers();
    review.match_splits();
    let Review { changes, notes, .. } = review;
    for share in shares.iter_mut().filter(|_| !changes.is_empty()) {
        let changed = |value| match value {
            Value::Bytes(bytes) => match changes.get(bytes) {
                Some(new) => new.as_deref().map_or(Value::Null, Value::Bytes),
                None => value,
            },
            other => other,
        };
        share.record.labels = share.record.labels.iter().map(changed).collect::<Values>();
    }
    notes
}

impl<'a> Review<'a> {
    fn new(
        shares: &'a [Share],
        by_split: bool,
        settings: &'a LabelSettings,
        fold: bool,
    ) -> Option<Self> {
        let (mut labels, mut known) = (Vec::new(), HashMap::default());
        let (mut splits, mut pairs) = (HashMap::default(), HashSet::default());
        for Share { split, record, .. } in shares {
            if known.len() > MOST_LABELS || record.labels.len() > MOST_LABELS {
                return None;
            }
            let position = |value: Value<'a>| {
                *known.entry(value).or_insert_with(|| {
                    let spelling =
                        Spelling::of(value, fold).filter(|it| !settings.is_missing(it))?;
                    let number = Exact::of(&spelling.text).filter(|_| is_number(&spelling.text));
                    labels.push(Label { value, spelling, number, splits: Vec::new() });
                    Some(labels.len() - 1)
                })
            };
            let positions: Vec<_> = record.labels.iter().map(position).collect();
            let mut number = |name: Option<&'a [u8]>| {
                let count = splits.len();
                *splits.entry(name).or_insert(count)
            };
            let mut add = |label: u32, split| {
                if let Some(&Some(at)) = positions.get(label as usize)
                    && pairs.insert((at, split))
                {
                    labels[at].splits.push(split);
                }
            };
            let column =
                record.keys.first().filter(|key| by_split && split.is_none() && key.0.len() > 1);
            if let Some((values, codes)) = column {
                for &(group, label, _) in &record.pairs {
                    let name = match values.get(*codes.get(group as usize)?) {
                        Value::Bytes([_marks, name @ ..]) => Some(name),
                        _ => None,
                    };
                    add(label, number(name));
                }
            } else {
                let split = number(split.as_deref().map(str::as_bytes));
                (0..positions.len() as u32).for_each(|label| add(label, split));
            }
        }
        let training = splits.get(&Some(TRAIN.as_bytes())).copied();
        Some(Self { labels, settings, training, changes: HashMap::default(), notes: Vec::new() })
    }

    fn is_named(&self, label: &Label) -> bool {
        let is_it = |name: &Vec<u8>| {
            **name == *label.spelling.text
                || (label.number.is_some() && Exact::of(name) == label.number)
        };
        self.settings.named.iter().any(is_it)
    }

    /// Makes the labels with this value missing.
    fn drop(&mut self, value: i128, reason: &str) {
        let is_it = |label: &Label| label.whole() == Some(value);
        if self.labels.iter().any(|it| is_it(it) && (it.is_declared() || self.is_named(it))) {
            return;
        }
        let dropped = self.labels.extract_if(.., |label| is_it(label));
        self.changes.extend(dropped.map(|label| (label.bytes(), None)));
        self.notes.push(format!("{value} was taken as missing, {reason} ({WAY_OUT})"));
    }

    /// The values of the labels, in order, if all are whole numbers.
    fn wholes(&self) -> Option<Vec<i128>> {
        let mut wholes: Vec<_> = self.labels.iter().map(Label::whole).collect::<Option<_>>()?;
        wholes.sort_unstable();
        wholes.dedup();
        Some(wholes)
    }

    fn drop_void(&mut self, layout: &str) {
        if layout == "masks"
            && let Some([indices @ .., VOID]) = self.wholes().as_deref()
            && let [_, .., last] = *indices
            && (last < SMALL_INDEX || last < LARGEST_INDEX.min(8 * indices.len() as i128))
        {
            self.drop(VOID, "since beside class indices it marks pixels with no label");
        }
    }

    fn drop_negative_codes(&mut self) {
        let Some(wholes) = self.wholes() else { return };
        let (negative, codes) = wholes.split_at(wholes.partition_point(|whole| *whole < 0));
        let are_named = self.labels.iter().any(|label| label.spelling.name.is_some());
        // A quantity from -100 to 100 has other negative values.
        let are_codes =
            codes.first() == Some(&0) && negative.iter().all(|it| [IGNORE_INDEX, -1].contains(it));
        for &value in negative {
            if are_named && negative.len() <= 3 {
                self.drop(value, "since it is the code of no class");
            } else if are_codes && value == IGNORE_INDEX {
                self.drop(value, "since beside codes from 0 it marks samples with no label");
            } else if are_codes && self.fills_its_splits(value) {
                self.drop(value, "since a split has nothing else and the other codes start at 0");
            }
        }
    }

    /// Whether every split that has this label has no other.
    fn fills_its_splits(&self, value: i128) -> bool {
        let splits_of = |is_it: bool| {
            let labels = self.labels.iter().filter(|it| (it.whole() == Some(value)) == is_it);
            labels.flat_map(|label| &label.splits).collect::<HashSet<_>>()
        };
        splits_of(true).is_disjoint(&splits_of(false))
    }

    /// pandas writes 1.0 for 1 once a label is missing. A zero in front shows that they are codes.
    fn merge_numbers(&mut self) {
        let is_plain = |label: &Label| {
            let text = label.spelling.text.strip_prefix(b"-").unwrap_or(&label.spelling.text);
            label.number.is_some() && !matches!(text, [b'0', b'0'..=b'9', ..])
        };
        let mut listed = HashSet::default();
        if !self.labels.iter().all(is_plain)
            || !self
                .settings
                .named
                .iter()
                .filter_map(|name| Exact::of(name))
                .all(|it| listed.insert(it))
        {
            return;
        }
        let mut by_value = HashMap::<_, Vec<&Label>>::default();
        for label in self.labels.iter().filter(|label| !label.is_declared()) {
            by_value.entry(label.number).or_default().push(label);
        }
        let mut merged = Vec::new();
        for mut same in by_value.into_values().filter(|same| same.len() > 1) {
            same.sort_by_key(|label| (label.spelling.text.len(), &label.spelling.text));
            // A typed label is found by its value, so the user may name either spelling.
            let typed = [&[TYPED], &*same[0].spelling.text].concat();
            self.changes.extend(same.iter().map(|label| (label.bytes(), Some(typed.clone()))));
            merged.push([0, 1].map(|nth| decode(&same[nth].spelling.text)));
        }
        if let Some([one, other]) = merged.iter().min() {
            self.notes.push(format!(
                "labels that spell the same number, such as '{one}' and '{other}', were taken as one \
                 class (--classes overrules it)"
            ));
        }
    }

    /// UCI's adult.test has `<=50K.` for the `<=50K` of adult.data.
    fn match_splits(&mut self) {
        let (mut by_split, mut shared) =
            (HashMap::<_, Vec<&Label>>::default(), HashSet::<usize>::default());
        let lead = self.training.unwrap_or(0);
        if !self.changes.is_empty() || self.labels.iter().all(|label| label.splits.contains(&lead))
        {
            return;
        }
        for label in &self.labels {
            label.splits.iter().for_each(|split| by_split.entry(*split).or_default().push(label));
            shared.extend(label.splits.iter().filter(|_| label.splits.contains(&lead)));
        }
        let by_form = |labels: &[&'_ Label<'a>]| {
            let forms =
                labels.iter().enumerate().map(|(nth, label)| (bare(&label.spelling.text), nth));
            Some(forms.collect::<HashMap<_, _>>()).filter(|forms| forms.len() == labels.len())
        };
        let Some((leads, forms)) = by_split.get(&lead).and_then(|own| Some((own, by_form(own)?)))
        else {
            return;
        };
        let mut matched = Vec::new();
        for (_, own) in by_split.iter().filter(|(split, _)| !shared.contains(*split)) {
            let pairs = by_form(own).into_iter().flatten();
            let pairs: Vec<_> = pairs
                .filter_map(|(form, nth)| Some((own[nth], leads[*forms.get(&form)?])))
                .collect();
            let is_free = |(label, _): &(&Label, _)| {
                !self.is_named(label) && label.spelling.marks & BINARY == 0
            };
            if pairs.len() == own.len().min(leads.len()) && pairs.iter().all(is_free) {
                matched.extend(pairs);
            }
        }
        if let Some((one, other)) = matched.iter().min_by_key(|(label, _)| &label.spelling.text) {
            self.notes.push(format!(
                "the splits spell their classes differently, so {} was taken as {} (--classes overrules it)",
                shown(&one.spelling.text),
                shown(&other.spelling.text)
            ));
        }
        self.changes
            .extend(matched.iter().map(|(label, lead)| (label.bytes(), Some(lead.bytes()))));
    }
}

impl LabelSettings {
    /// A default mark is a label like any other where it is declared, or stored as text.
    pub fn is_missing(&self, label: &Spelling) -> bool {
        (self.has_own_marks || label.marks & (DECLARED | VERBATIM) == 0)
            && self.marks.iter().any(|mark| **mark == *label.text)
    }
}
