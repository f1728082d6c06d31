//! The counts of one file, with its labels as the file has them, before any rule on classes.

use lrid_core::error::Result;
use lrid_tally::{Legend, Tally, Value, Values};

use super::bytes::{Parser, Writer};
use super::repeats::{self, Pairs};
use super::spellings::VERBATIM;

#[derive(Default, Clone)]
pub struct Record {
    pub has_nulls: bool,
    pub labels: Values,
    pub declared: Option<Values>,
    /// For each key: its values, and the number of each group's.
    pub keys: Vec<(Values, Vec<u32>)>,
    /// For each group: its rows, files or pictures, where that is known.
    pub items: Vec<Option<u64>>,
    pub pairs: Pairs,
    /// The samples of a class beyond its first in each item, if they were asked for.
    pub repeats: Pairs,
}

/// The one place where records are added up.
pub struct Sum {
    pub tally: Tally,
    /// For each group of the tally.
    pub items: Vec<Option<u64>>,
    /// A pair may come several times.
    pub repeats: Pairs,
}

impl Sum {
    pub fn new(keys: usize) -> Self {
        Self { tally: Tally::new(keys), items: Vec::new(), repeats: Vec::new() }
    }

    /// `first` are the first keys of all its groups, and replace `replaced` of the record's own.
    pub fn add(&mut self, record: &Record, first: &[Value], replaced: usize) -> Result<()> {
        let keys = record.keys.iter().skip(replaced).map(|(values, codes)| (values, &codes[..]));
        let (keys, group_rows) = (&keys.collect::<Vec<_>>(), &vec![0; record.items.len()]);
        let legend = Legend { labels: &record.labels, shared: first, keys, group_rows };
        let groups = self.tally.add(&legend, &record.pairs)?;
        let own = record.repeats.iter().copied();
        self.repeats.extend(repeats::renumbered(&mut self.tally, &groups, &record.labels, own));
        self.items.resize(self.tally.group_rows().len(), Some(0));
        for (group, more) in groups.into_iter().zip(&record.items) {
            let sum = &mut self.items[group as usize];
            *sum = sum.zip(*more).map(|(sum, more)| sum.saturating_add(more));
        }
        Ok(())
    }

    pub fn into_record(self) -> Record {
        Record {
            labels: self.tally.labels().clone(),
            keys: self.tally.keys().cloned().zip(self.tally.group_keys()).collect(),
            pairs: self.tally.entry_list(),
            items: self.items,
            repeats: self.repeats,
            ..Record::default()
        }
    }
}

impl Record {
    /// Labels that were counted without reading, in one group with null keys.
    pub fn of_counts(counts: &[(&[u8], usize)], items: usize, keys: usize) -> Self {
        let texts: Vec<_> =
            counts.iter().map(|(label, _)| [&[VERBATIM], *label].concat()).collect();
        Self {
            labels: texts.iter().map(|text| Value::Bytes(text)).collect(),
            keys: vec![([Value::Null].into_iter().collect(), vec![0]); keys],
            items: vec![Some(items as u64)],
            pairs: counts.iter().zip(0..).map(|(it, label)| (0, label, it.1 as i64)).collect(),
            ..Self::default()
        }
    }

    /// From the rows of each group, and the `items` of the whole file where those are not its rows.
    pub(super) fn set_items(&mut self, rows: &[i64], items: Option<u64>) {
        self.items = match items {
            Some(_) if rows.len() > 1 => vec![None; rows.len()],
            Some(items) => vec![Some(items)],
            None => rows.iter().map(|sum| Some(*sum as u64)).collect(),
        };
        // A picture with no objects has no group of its own.
        for (values, codes) in self.keys.iter_mut().filter(|_| rows.is_empty()) {
            codes.push(values.push(Value::Null, 0));
        }
    }

    /// The bytes of its distinct labels and keys.
    pub fn text_bytes(&self) -> usize {
        self.keys.iter().map(|key| &key.0).chain([&self.labels]).map(Values::text_bytes).sum()
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.number(self.has_nulls);
        write_values(out, &self.labels);
        out.list(&self.declared, write_values);
        out.list(&self.keys, |out, (values, codes)| {
            write_values(out, values);
            out.list(codes, |out, code| out.number(*code));
        });
        out.list(&self.items, |out, items| out.list(*items, Writer::number));
        for pairs in [&self.pairs, &self.repeats] {
            out.list(pairs, |out, &(group, label, count)| {
                for number in [group.into(), label.into(), count.cast_unsigned()] {
                    out.number(number);
                }
            });
        }
    }

    pub(super) fn parse(input: &mut Parser) -> Option<Self> {
        Some(Self {
            has_nulls: input.flag()?,
            labels: parse_values(input)?,
            declared: input.option(parse_values)?,
            keys: input.list(|input| Some((parse_values(input)?, input.list(Parser::number)?)))?,
            items: input.list(|input| input.option(Parser::number))?,
            pairs: input.list(parse_pair)?,
            repeats: input.list(parse_pair)?,
        })
    }
}

fn parse_pair(input: &mut Parser) -> Option<(u32, u32, i64)> {
    Some((input.number()?, input.number()?, input.number()?))
}

/// A spelled value is never empty, since it starts with its marks.
fn write_values(out: &mut Writer, values: &Values) {
    out.list(values.iter(), |out, value| match value {
        Value::Bytes(bytes) => out.bytes(bytes),
        Value::Null | Value::Integer(_) => out.bytes([]),
    });
}

fn parse_values(input: &mut Parser) -> Option<Values> {
    input.list(|input| {
        input.bytes().map(|it| if it.is_empty() { Value::Null } else { Value::Bytes(it) })
    })
}
