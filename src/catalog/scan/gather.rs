//! Adds up the records of files, by data set and split.

use foldhash::{HashMap, HashSet};

use super::counted::{About, Counted, Outcome};
use super::record::Record;
use super::spellings::{Spelling, by_names, named_codes, spelled_text};
use lrid_core::error::{Error, Result};
use lrid_core::parallel::{Pace, Stop};
use lrid_read::fault::{Cause, Note};
use lrid_read::spelling::{Nature, compared};
use lrid_tally::{Legend, Tally, Value, Values};

/// The files that share a set of classes.
pub struct Dataset<'a> {
    /// Each with a value that stands in place of its first key: the split, where a name tells it.
    pub records: Vec<(&'a [u8], Option<&'a str>)>,
    /// Where its labels are codes, and another file has their names.
    pub names: Option<Vec<(i64, String)>>,
}

pub struct Gathered {
    /// A data set takes the place of a file. One with no records counts as failed.
    pub counted: Counted,
    /// For each group of the tally; -1 where it is not known.
    pub items: Vec<i64>,
}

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
fn codes_clash(records: &[Record], fold: bool) -> bool {
    let (mut names, mut known) = (HashMap::default(), HashSet::default());
    let form = |name| compared(name, Nature::Text, fold);
    for levels in records.iter().filter_map(|record| record.declared.as_ref()) {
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

/// The records of a data set, and a note if their classes had to be matched by name.
fn parsed(dataset: &Dataset, fold: bool) -> Result<(Vec<Record>, Option<Note>)> {
    let records = dataset.records.iter().map(|(bytes, _)| Record::from_bytes(bytes));
    let mut records: Vec<_> =
        records.collect::<Option<_>>().ok_or_else(|| Error::shape("stored counts are damaged"))?;
    if records.len() < 2 || !codes_clash(&records, fold) {
        return Ok((records, None));
    }
    for record in &mut records {
        record.labels = by_names(&record.labels);
        record.declared = record.declared.as_ref().map(by_names);
    }
    Ok((records, Some(Note::MatchedByName)))
}

pub fn gather(datasets: &[Dataset], keys: usize, fold: bool, stop: &Stop) -> Result<Gathered> {
    let (mut tally, mut outcomes, mut items) = (Tally::new(1 + keys), Vec::new(), Vec::new());
    let mut pace = Pace::new(stop);
    for (input, dataset) in datasets.iter().enumerate() {
        let mut first = FirstSpellings::default();
        let is_alone = dataset.records.len() == 1 && dataset.names.is_none();
        let mut same =
            |labels: Values| if is_alone { labels } else { first.respelled(&labels, fold) };
        let (records, note) = parsed(dataset, fold)?;
        let mut about = About { notes: note.into_iter().collect(), ..About::default() };
        let mut declare = |levels: &Values, tally: &mut Tally| {
            about
                .declared
                .get_or_insert_default()
                .extend(levels.iter().map(|it| tally.declare(it)));
        };
        if let Some(names) = &dataset.names {
            declare(&same(named_codes(names.iter().map(|it| (it.0, &it.1)))), &mut tally);
        }
        let mut has_nulls = false;
        for (record, &(bytes, split)) in records.into_iter().zip(&dataset.records) {
            if let Some(levels) = record.declared {
                declare(&same(levels), &mut tally);
            }
            let split = split.map(spelled_text);
            let shared = [Value::Integer(input as i64)]
                .into_iter()
                .chain(split.as_deref().map(Value::Bytes));
            let own = record.keys.iter().skip(split.is_some().into());
            let own: Vec<_> = own.map(|(values, codes)| (values, &codes[..])).collect();
            let (shared, group_rows) = (&shared.collect::<Vec<_>>(), &vec![0; record.items.len()]);
            let legend = Legend { labels: &same(record.labels), shared, keys: &own, group_rows };
            let groups = tally.add(&legend, &record.pairs)?;
            items.resize(tally.group_rows().len(), 0_i64);
            for (group, more) in groups.into_iter().zip(record.items) {
                let sum = &mut items[group as usize];
                *sum =
                    more.filter(|_| *sum >= 0).map_or(-1, |more| sum.saturating_add_unsigned(more));
            }
            has_nulls |= record.has_nulls;
            pace.advance(bytes.len())?;
        }
        let about = if dataset.records.is_empty() {
            Err(Cause::NoRows.into())
        } else {
            Ok(About { has_nulls, ..about })
        };
        outcomes.push(Outcome { input, member: None, about });
    }
    Ok(Gathered { counted: Counted::new(tally, outcomes, fold), items })
}

/// The record of labels that were counted by other means, in one group with null keys.
pub fn record_of(counts: &[(Vec<u8>, i64)], items: u64, keys: usize) -> Record {
    let texts: Vec<_> = counts.iter().map(|(label, _)| spelled_text(label)).collect();
    Record {
        labels: texts.iter().map(|text| Value::Bytes(text)).collect(),
        keys: vec![([Value::Null].into_iter().collect(), vec![0]); keys],
        items: vec![Some(items)],
        pairs: counts.iter().zip(0..).map(|((_, count), label)| (0, label, *count)).collect(),
        ..Record::default()
    }
}
