//! The `.ts` of sktime and aeon: on each line, series of values and then a label, with `:` between.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memrchr};

use super::blocks::{Blocks, Sample};
use super::rows::{Rows, TextFormat, TextReader};
use crate::columns::{Columns, Declared};
use crate::fault::{Cause, Flaw, Limit, Note, Result};
use crate::formats::Context;
use crate::limits::MAX_COLUMNS;
use crate::request::Purpose;
use crate::text::{is_space, line_end, lines, strip_prefix_any_case, trim};
use crate::{Cell, Table};

const KEYWORDS: [&str; 9] = [
    "@problemName",
    "@timeStamps",
    "@missing",
    "@univariate",
    "@dimension",
    "@equalLength",
    "@seriesLength",
    "@classLabel",
    "@targetLabel",
];

#[derive(Default)]
struct TimeSeries {
    has_labels: bool,
    is_regression: bool,
    levels: Vec<Vec<u8>>,
    dimensions: usize,
    /// The series and the step of each column before the label. Without steps, it is whole.
    features: Vec<(usize, Option<usize>)>,
}

fn statements(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    lines(text).filter(|(_, line)| !matches!(line, [b'#' | b'%', ..]))
}

pub fn is(Sample { text, .. }: Sample, _: &Context) -> bool {
    let is_setting = |line| KEYWORDS.iter().any(|word| strip_prefix_any_case(line, word).is_some());
    let mut header = statements(text).take_while(|(_, line)| line.starts_with(b"@"));
    header.any(|(_, line)| is_setting(line))
}

/// The settings, and the position of the first row. `None` if the text ends before that.
fn header(text: &[u8]) -> Option<(TimeSeries, usize)> {
    let mut format = TimeSeries::default();
    for (at, line) in statements(text) {
        let mut words = line.split(|&byte| is_space(byte)).filter(|word| !word.is_empty());
        let (keyword, value) = (words.next()?.to_ascii_lowercase(), words.next());
        let is_true = value.is_some_and(|value| value.eq_ignore_ascii_case(b"true"));
        match &keyword[..] {
            b"@classlabel" if is_true => {
                (format.has_labels, format.levels) = (true, words.map(<[u8]>::to_vec).collect());
            }
            b"@targetlabel" if is_true => (format.has_labels, format.is_regression) = (true, true),
            b"@data" => return Some((format, line_end(text, at))),
            _ => {}
        }
    }
    None
}

/// Splits at a byte, but not inside the brackets of `(12:30:00,4.5)`.
fn parts(text: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    let mut is_inside = false;
    text.split(move |&byte| {
        is_inside = byte == b'(' || (is_inside && byte != b')');
        byte == separator && !is_inside
    })
}

/// The columns are `dim0`, `dim1` and so on, then `class` or `target`. For work that needs the
/// features, each step of a series is a column: `dim0_0`, `dim0_1`.
pub fn open(mut blocks: Blocks, context: &Context) -> Result<Table> {
    let (mut format, start) = loop {
        if let Some(header) = header(blocks.sample().text) {
            break header;
        }
        if !blocks.grow(context.stop)? {
            return Err(Cause::NoDataLine.into());
        }
    };
    blocks.skip(start);
    while statements(blocks.sample().text).next().is_none() && blocks.grow(context.stop)? {}
    let text = blocks.sample().text;
    let first = statements(text).next().map_or(1, |(_, row)| parts(row, b':').count());
    format.dimensions = (first - usize::from(format.has_labels)).max(1);
    let wants_steps = context.request.purpose == Purpose::Features;
    let mut lengths = vec![1; format.dimensions.min(MAX_COLUMNS + 1)];
    for (_, row) in statements(text).take_while(|_| wants_steps) {
        for (longest, series) in lengths.iter_mut().zip(parts(row, b':')) {
            *longest = parts(series, b',').count().max(*longest);
        }
    }
    if lengths.iter().sum::<usize>() > MAX_COLUMNS {
        return Err(Limit::RowCells.into());
    }
    for (series, length) in lengths.into_iter().enumerate() {
        format.features.extend((0..length).map(|step| (series, wants_steps.then_some(step))));
    }
    let name = |&(series, step): &(usize, Option<usize>)| match step {
        Some(step) => format!("dim{series}_{step}"),
        None => format!("dim{series}"),
    };
    let label = if format.is_regression { "target" } else { "class" };
    let names = format.features.iter().map(name).chain([label.to_owned()]).collect();
    let output = Some(format.features.len());
    let mut columns = Columns { output, has_own_null: true, ..Columns::new(names) };
    if !format.levels.is_empty() {
        columns.declared.insert(columns.last, Declared::Labels(format.levels.clone()));
    }
    let is_lacking = !format.has_labels && context.request.target.is_none();
    let notes = is_lacking.then_some(Note::NoClassLabel).into_iter().collect();
    Ok(Table { columns, notes, reader: TextReader::boxed(format, blocks) })
}

impl TimeSeries {
    /// A row's series and its label, or `None` if it has too few parts or too many.
    fn parted<'a>(&self, row: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
        let (series, label) = match memrchr(b':', row) {
            _ if !self.has_labels => (row, &b"?"[..]),
            colon => (&row[..colon?], trim(&row[colon? + 1..])),
        };
        let dimensions = match memchr(b'(', series) {
            Some(_) => parts(series, b':').count(),
            None => memchr_iter(b':', series).count() + 1,
        };
        let is_label = !label.contains(&b',') || self.levels.iter().any(|level| level == label);
        (dimensions == self.dimensions && is_label).then_some((series, label))
    }

    /// The readers of sktime and aeon put all in lower case, so the header's case may differ.
    fn label<'a>(&'a self, label: &'a [u8]) -> Cell<'a> {
        let levels = || self.levels.iter().map(Vec::as_slice);
        let declared = (levels().find(|level| *level == label))
            .or_else(|| levels().find(|level| level.eq_ignore_ascii_case(label)));
        declared.or(Some(label).filter(|label| *label != b"?")).map(Cow::Borrowed)
    }
}

/// The value of `4.5` or of `(12:30:00,4.5)`.
fn value(step: &[u8]) -> Cell<'_> {
    let step = trim(step);
    let value = trim(step.strip_suffix(b")").unwrap_or(step).rsplit(|&byte| byte == b',').next()?);
    (!matches!(value, b"?" | b"" | b"NaN")).then_some(Cow::Borrowed(value))
}

impl TextFormat for TimeSeries {
    fn split<'a>(
        &'a self,
        text: &'a [u8],
        wanted: &[usize],
        rows: &mut Rows<'a, '_>,
    ) -> Result<()> {
        let wants_features = wanted.iter().any(|&column| column < self.features.len());
        for (at, row) in statements(text) {
            let Some((all, label)) = self.parted(row) else {
                let cause = Cause::NotSeries { dimensions: self.dimensions };
                return Err(rows.locate(Flaw::new(at, cause)));
            };
            let series = parts(if wants_features { all } else { &[] }, b':');
            let series = series.filter(|_| wants_features);
            let series: Vec<(_, Vec<_>)> =
                series.map(|it| (it, parts(it, b',').collect())).collect();
            let cell = |&column: &usize| match self.features.get(column) {
                Some(&(nth, Some(step))) => value(series.get(nth)?.1.get(step)?),
                Some(&(nth, None)) => Some(Cow::Borrowed(series.get(nth)?.0)),
                None => self.label(label),
            };
            rows.row(at, wanted.iter().map(cell))?;
        }
        Ok(())
    }
}
