//! Adds up the files of finished data sets, so that each has one set of labels.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use lrid_core::error::Result;
use lrid_core::parallel::{Pace, Stop};
use lrid_read::fault::Note;
use lrid_read::spelling::{Nature, compared};
use lrid_tally::{Value, Values};

use super::counted::{Counted, Summary};
use super::finished::{Finished, Share};
use super::label_defaults::{LabelSettings, correct};
use super::record::Sum;
use super::spellings::{Spelling, by_names, named_codes, spelled_text};

/// The first spelling of each label of a data set. 1 in one shard is 1.0 in the next.
#[derive(Default)]
struct FirstSpellings(HashMap<Vec<u8>, u32>, Values);

impl FirstSpellings {
    fn respelled(&mut self, labels: &Values, fold: bool) -> Values {
        let mut same = Values::default();
        for value in labels.iter() {
            let Some(label) = Spelling::of(value, fold) else {
                same.push(value, 0);
                continue;
            };
            let identity = label.identity();
            let known = self.0.get(&*label.text).or_else(|| self.0.get(&*identity)).copied();
            let code = known.unwrap_or_else(|| {
                let code = self.1.push(value, 0);
                self.0.extend([(label.text.to_vec(), code), (identity.to_vec(), code)]);
                code
            });
            same.push(self.1.get(code), 0);
        }
        same
    }
}

/// Whether a code has one name in one file and another in the next, or a name another code.
fn codes_clash(shares: &[Share], fold: bool) -> bool {
    let (mut names, mut known) = (HashMap::default(), HashSet::default());
    let form = |name| compared(name, Nature::Text, fold);
    for levels in shares.iter().filter_map(|share| share.record.declared.as_ref()) {
        let spelled = levels.iter().filter_map(|level| Spelling::of(level, false));
        let own: Vec<_> = spelled.filter_map(|it| Some((it.text, form(it.name?)))).collect();
        let clashes = |(code, name): &(_, _)| match names.get(code) {
            Some(first) => first != name,
            None => known.contains(name),
        };
        if own.iter().any(clashes) {
            return true;
        }
        known.extend(own.iter().map(|(_, name)| name.clone()));
        names.extend(own);
    }
    false
}

/// Gives each code the name that a legend has for it. The first share of a legend declares it.
fn apply_legends(shares: &mut [Share], fold: bool) {
    let mut legends = HashMap::default();
    for Share { record, class_names, .. } in shares {
        let Some(names) = class_names else { continue };
        let legend = legends.entry(Arc::as_ptr(names)).or_insert_with(|| {
            let mut legend = FirstSpellings::default();
            let codes = named_codes(names.iter().map(|(code, name)| (*code, name)));
            record.declared = Some(legend.respelled(&codes, fold));
            legend
        });
        record.labels = legend.respelled(&record.labels, fold);
    }
}

/// Spells each label of a data set in one way. Returns a note if classes were matched by name.
fn match_labels(shares: &mut [Share], fold: bool) -> Option<Note> {
    apply_legends(shares, fold);
    if shares.len() < 2 {
        return None;
    }
    let (is_by_name, mut first) = (codes_clash(shares, fold), FirstSpellings::default());
    let mut respell = |values: &mut Values| {
        if is_by_name {
            *values = by_names(values);
        }
        *values = first.respelled(values, fold);
    };
    shares.iter_mut().filter_map(|share| share.record.declared.as_mut()).for_each(&mut respell);
    shares.iter_mut().map(|share| &mut share.record.labels).for_each(respell);
    is_by_name.then_some(Note::MatchedByName)
}

pub struct Gathering<'a> {
    /// The split, if there is one, and the groups.
    pub keys: usize,
    pub by_split: bool,
    /// Whether labels that differ only in case are the same.
    pub fold: bool,
    pub labels: &'a LabelSettings,
}

pub fn gather(datasets: Vec<Finished>, gathering: &Gathering, stop: &Stop) -> Result<Counted> {
    let &Gathering { keys, by_split, fold, labels } = gathering;
    let (mut sum, mut summaries, mut pace) = (Sum::new(1 + keys), Vec::new(), Pace::new(stop));
    for (Finished { mut head, mut shares }, nth) in datasets.into_iter().zip(0..) {
        head.notes.extend(match_labels(&mut shares, fold).as_ref().map(ToString::to_string));
        head.notes.extend(correct(&mut shares, head.layout, by_split, labels, fold));
        let mut summary = Summary { head, declared: None, has_nulls: false };
        for Share { split, record, .. } in shares {
            if let Some(levels) = &record.declared {
                let codes = levels.iter().map(|level| sum.tally.declare(level));
                summary.declared.get_or_insert_default().extend(codes);
            }
            let split = split.map(spelled_text);
            let first = [Value::Integer(nth), Value::Bytes(split.as_deref().unwrap_or_default())];
            let replaced = usize::from(split.is_some());
            sum.add(&record, &first[..=replaced], replaced)?;
            summary.has_nulls |= record.has_nulls;
            pace.advance(record.pairs.len())?;
        }
        summaries.push(summary);
    }
    Ok(Counted::new(sum, summaries, fold))
}
