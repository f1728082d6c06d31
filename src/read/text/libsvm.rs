//! LIBSVM: a label, then `index:value` for each feature that is not zero.

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::HashMap;
use memchr::memchr;

use super::blocks::{Blocks, Sample};
use super::joined::Joined;
use super::rows::{Rows, TextFormat, TextReader};
use crate::columns::Columns;
use crate::fault::{Cause, Flaw, Result};
use crate::formats::{Context, key_rows};
use crate::request::Purpose;
use crate::text::{is_number, is_space, lines, shown, trim};
use crate::{Cell, Table};

const SNIFFED_ROWS: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Index {
    /// `qid`, the query that a row belongs to.
    Query,
    Feature(u64),
    /// SVMlight's `cost` and `sid`, which steer its training and are no columns.
    Setting,
}

struct Libsvm {
    /// Of the columns after the label.
    indices: Vec<Index>,
    /// Whether a row may have any number of labels, with commas between them.
    takes_several: bool,
}

/// Each row's position, its label and the rest, without comments.
fn samples(text: &[u8]) -> impl Iterator<Item = (usize, &[u8], &[u8])> {
    lines(text).filter_map(|(at, line)| {
        let line = trim(&line[..memchr(b'#', line).unwrap_or(line.len())]);
        let length = line.iter().position(|&byte| is_space(byte));
        let length = length.unwrap_or(line.len());
        // A row with no labels starts with a space, where they would be.
        let is_unlabelled = is_space(text[at]) && feature(&line[..length]).is_some();
        let (label, features) = line.split_at(if is_unlabelled { 0 } else { length });
        (!line.is_empty()).then_some((at, label, features))
    })
}

/// Each feature, or else the word that is not one.
fn features(text: &[u8]) -> impl Iterator<Item = std::result::Result<(Index, &[u8]), &[u8]>> {
    let words = text.split(|&byte| is_space(byte)).filter(|word| !word.is_empty());
    words.map(|word| feature(word).ok_or(word))
}

#[inline]
fn feature(word: &[u8]) -> Option<(Index, &[u8])> {
    let (name, value) = word.split_at(word.iter().position(|&byte| byte == b':')?);
    let value = &value[1..];
    let in_number = |&byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'+' | b'-');
    if name.is_empty() || value.is_empty() || !value.iter().all(in_number) {
        return None;
    }
    match name {
        b"qid" => return Some((Index::Query, value)),
        b"cost" | b"sid" => return Some((Index::Setting, value)),
        _ => {}
    }
    let index = name.iter().try_fold(0_u64, |index, &byte| {
        index.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into())
    })?;
    Some((Index::Feature(index), value))
}

/// Whether most of the first rows are a label and features. `10 12:30` is, and `noon 12:30` is not.
pub fn is(Sample { text, .. }: Sample, context: &Context) -> bool {
    if context.has_extension(&["svm", "libsvm", "svmlight"]) {
        return true;
    }
    if memchr(b':', text).is_none() {
        return false;
    }
    let (mut fitting, mut others, mut is_clear) = (0, 0, false);
    for (_, label, rest) in samples(text).take(SNIFFED_ROWS) {
        match features(rest).try_fold(0, |count, feature| feature.map(|_| count + 1)) {
            Ok(0) if is_number(label) => {}
            Ok(_) if label.is_empty() => {}
            Ok(count @ 1..) if label.split(|&byte| byte == b',').all(is_number) || count > 1 => {
                is_clear = true;
                fitting += 1;
            }
            Ok(_) if !label.contains(&b',') => {}
            _ => others += 1,
        }
    }
    is_clear && fitting >= others
}

/// The columns are `label`, `qid`, and `x1`, `x2` and so on for the features in the first rows.
#[expect(clippy::unnecessary_wraps, reason = "the registry's signature")]
pub fn open(blocks: Blocks, context: &Context) -> Result<Table> {
    let request = context.request;
    let takes_several = request.purpose == Purpose::Labels;
    let names_none = request.target.is_none() && request.label_columns.is_empty();
    let wants_label_only = takes_several && names_none && request.by.is_empty();
    let sampled = samples(blocks.sample().text);
    let sampled = sampled.take(if wants_label_only { 0 } else { key_rows(context) });
    let found = sampled.flat_map(|(_, _, rest)| features(rest).flatten());
    let indices: BTreeSet<_> =
        found.map(|(index, _)| index).filter(|index| *index != Index::Setting).collect();
    let name = |index: &Index| match index {
        Index::Feature(index) => format!("x{index}"),
        _ => "qid".to_owned(),
    };
    let names = std::iter::once("label".to_owned()).chain(indices.iter().map(name));
    let columns = Columns { joined: Some(Joined::first(b',')), ..Columns::new(names.collect()) };
    let format = Libsvm { indices: indices.into_iter().collect(), takes_several };
    let reader = TextReader::boxed(format, blocks);
    Ok(Table { columns, notes: Vec::new(), reader })
}

impl TextFormat for Libsvm {
    fn split<'a>(
        &'a self,
        text: &'a [u8],
        wanted: &[usize],
        rows: &mut Rows<'a, '_>,
    ) -> Result<()> {
        let index_of = |column: usize| self.indices.get(column.checked_sub(1)?).copied();
        let slots: HashMap<Index, usize> = (wanted.iter().enumerate())
            .filter_map(|(slot, &column)| Some((index_of(column)?, slot)))
            .collect();
        let mut cells: Vec<Cell> = Vec::new();
        for (at, label, rest) in samples(text) {
            let fault = |cause| rows.locate(Flaw::new(at, cause));
            let is_odd = |byte: &u8| *byte == b':' || (*byte == b',' && !self.takes_several);
            if label.iter().any(is_odd) || (label.is_empty() && !self.takes_several) {
                return Err(fault(Cause::SeveralLabels(shown(label))));
            }
            cells.extend(
                wanted.iter().map(|&it| Some(Cow::Borrowed(if it == 0 { label } else { b"0" }))),
            );
            for feature in features(rest) {
                let (index, value) =
                    feature.map_err(|word| fault(Cause::NotFeature(shown(word))))?;
                if let Some(&slot) = slots.get(&index) {
                    cells[slot] = Some(Cow::Borrowed(value));
                }
            }
            rows.row(at, cells.drain(..))?;
        }
        Ok(())
    }
}
