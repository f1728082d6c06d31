//! Text files with a line for each object, whose label stands among numbers. The table of
//! signatures says where.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::bundle::Bundle;
use super::{Opening, table};
use crate::columns::{Columns, Types};
use crate::fault::{AnnotationError, Cause, Fault, Flaw, Note, Result};
use crate::formats::Context;
use crate::request::{Choice, Purpose};
use crate::sniff::refused::check_signature;
use crate::text::blocks::{Blocks, Sample};
use crate::text::rows::{Rows, TextFormat, TextReader};
use crate::text::{lines, looks_numeric, shown, strip_prefix_any_case};
use crate::{Batch, Cell, Table};
use lrid_store::paths::has_extension;

pub struct Signature {
    pub name: &'static str,
    pub extension: &'static str,
    /// The name of the label's field.
    target: &'static str,
    /// The form of a line, for a message.
    form: &'static str,
    /// How many fields come before the label. `None` is as many as are numbers.
    before: Option<usize>,
    /// How many numbers follow it. Without a range, anything may follow a label of one word.
    after: Option<RangeInclusive<usize>>,
    /// Fields that hold only 0, 1 or 2. With this sign, the label may be a number itself.
    flags: &'static [usize],
    /// Lines that start with one of these describe the file.
    remarks: &'static [&'static str],
    /// Only the lines that start with this are samples.
    start: &'static str,
    /// A label that trainers treat as no class, and the note on it.
    doubted: Option<(&'static str, &'static str)>,
    /// A file that is read alone must have this in its path. `None` is never read alone.
    hint: Option<&'static str>,
    /// Whether the form shows that a file holds labels, with no picture or text beside it.
    pub is_telling: bool,
}

/// The name of the one signature that is of no tool.
pub const UNSIGNED: &str = "lines";
/// Words among any numbers, as in the label tracks of Audacity.
const WORDS: Signature = Signature {
    name: UNSIGNED,
    extension: "txt",
    target: "label",
    form: "a label among numbers",
    before: None,
    after: Some(0..=usize::MAX),
    flags: &[],
    remarks: &[],
    start: "",
    doubted: None,
    hint: None,
    is_telling: false,
};
const KITTI: Signature = Signature {
    name: "kitti",
    target: "type",
    form: "a class and then 14 or 15 numbers",
    before: Some(0),
    after: Some(14..=15),
    doubted: Some((
        "DontCare",
        "'DontCare' marks regions with no labels, and was counted as a class (--ignore DontCare \
         leaves it out)",
    )),
    hint: Some("label"),
    is_telling: true,
    ..WORDS
};

/// The first that fits is taken.
pub const SIGNATURES: &[Signature] = &[
    KITTI,
    Signature {
        name: "kitti tracking",
        form: "a frame, a track, a class and then 14 or 15 numbers",
        before: Some(2),
        ..KITTI
    },
    Signature {
        name: "dota",
        target: "category",
        form: "eight coordinates, a class and a difficulty",
        before: Some(8),
        after: Some(0..=1),
        flags: &[9],
        remarks: &["imagesource", "gsd", "acquisition dates"],
        hint: Some("labeltxt"),
        is_telling: true,
        ..WORDS
    },
    Signature {
        name: "visdrone",
        target: "category",
        form: "eight numbers, of which the sixth is the class",
        before: Some(5),
        after: Some(2..=2),
        flags: &[4, 6, 7],
        doubted: Some((
            "0",
            "category 0 marks regions to ignore, and was counted as a class (--ignore 0 leaves it \
             out)",
        )),
        hint: Some("visdrone"),
        ..WORDS
    },
    Signature {
        name: "brat",
        extension: "ann",
        target: "type",
        form: "an ID, a type, two offsets and a text",
        before: Some(1),
        after: None,
        start: "T",
        hint: Some(""),
        is_telling: true,
        ..WORDS
    },
    Signature {
        name: "webdataset",
        extension: "cls",
        target: "cls",
        form: "one label",
        before: Some(0),
        after: Some(0..=0),
        ..WORDS
    },
    WORDS,
];

/// More words than this are a caption.
const MOST_WORDS: usize = 4;
const SNIFFED_LINES: usize = 50;

fn split<'a>(line: &'a [u8], fields: &mut Vec<&'a [u8]>) {
    fields.clear();
    fields.extend(line.split(|byte| b" \t,".contains(byte)).filter(|field| !field.is_empty()));
}

impl Signature {
    fn is_sample(&self, line: &[u8]) -> bool {
        // The text of an entity may run on over the next lines.
        let has_id =
            || line.iter().take_while(|it| !it.is_ascii_whitespace()).any(u8::is_ascii_digit);
        (self.start.is_empty() || (line.starts_with(self.start.as_bytes()) && has_id()))
            && !self.remarks.iter().any(|remark| strip_prefix_any_case(line, remark).is_some())
    }

    /// The label of a line, which may have several words.
    fn label<'a>(&self, line: &'a [u8], fields: &[&'a [u8]]) -> Option<&'a [u8]> {
        let is_number = |field: &&&[u8]| looks_numeric(field);
        let before = self.before.unwrap_or_else(|| fields.iter().take_while(is_number).count());
        let (first, rest) = fields.get(before..)?.split_first()?;
        let Some(after) = &self.after else {
            return (rest.iter().take(2).filter(is_number).count() == 2).then_some(first);
        };
        let numbers = rest.iter().rev().take_while(is_number).count();
        let words = &rest[..rest.len() - numbers];
        let is_sound = after.contains(&numbers)
            && fields[..before].iter().all(|field| looks_numeric(field))
            && (words.is_empty() || !looks_numeric(first));
        let last = words.last().unwrap_or(first);
        let at = |field: &[u8]| field.as_ptr().addr() - line.as_ptr().addr();
        is_sound.then(|| &line[at(first)..at(last) + last.len()])
    }

    /// Visits the position and the label of each sample.
    fn labels<'a>(
        &self,
        text: &'a [u8],
        mut visit: impl FnMut(usize, &'a [u8]) -> Result<()>,
        locate: impl Fn(usize, AnnotationError) -> Fault,
    ) -> Result<()> {
        let mut fields = Vec::new();
        for (at, line) in lines(text).filter(|(_, line)| self.is_sample(line)) {
            split(line, &mut fields);
            let odd =
                || locate(at, AnnotationError::OddLine { line: shown(line), form: self.form });
            visit(at, self.label(line, &fields).ok_or_else(odd)?)?;
        }
        Ok(())
    }

    /// The labels of the first lines of a text, if they all have this form.
    pub fn sniff<'a>(&self, text: &'a [u8]) -> Option<Vec<&'a [u8]>> {
        let mut fields = Vec::new();
        let label = |(_, line): (usize, &'a [u8])| {
            split(line, &mut fields);
            let label = self.label(line, &fields)?;
            let is_flag = |at: &usize| matches!(fields.get(*at), Some([b'0'..=b'2']));
            let may_be_number = self.extension != "txt"
                || (!self.flags.is_empty() && self.flags.iter().all(is_flag));
            // A calibration has names too, each with a colon.
            let is_word = !label.contains(&b':')
                && label.split(|byte| b" \t,".contains(byte)).count() <= MOST_WORDS;
            let fits =
                if looks_numeric(label) { may_be_number } else { is_word || self.after.is_none() };
            fits.then_some(label)
        };
        lines(text)
            .filter(|(_, line)| self.is_sample(line))
            .take(SNIFFED_LINES)
            .map(label)
            .collect()
    }

    fn note_on(&self, label: &[u8]) -> Option<Note> {
        self.doubted
            .filter(|(own, _)| own.as_bytes() == label)
            .map(|(_, words)| Note::OfTool(words))
    }
}

pub fn named(name: &str) -> Option<&'static Signature> {
    SIGNATURES.iter().find(|signature| signature.name == name)
}

/// Many files as one.
pub fn open(signature: &'static Signature, opening: &Opening) -> Table {
    let bundle = Bundle::new(opening);
    table(signature.target, Types::Text, move |sink, stop| {
        let (mut note, mut most) = (None, 0);
        let mut summary = bundle.read(stop, |name, text| {
            sink.start_item(name)?;
            // A form that passes over lines, or takes any words, would not notice another format.
            check_signature(text)?;
            let mut cells = Vec::<Cell>::new();
            let add = |_, label| {
                note = note.take().or_else(|| signature.note_on(label));
                cells.push(Some(Cow::Borrowed(label)));
                Ok(())
            };
            signature.labels(text, add, |at, odd| Fault::on_line(text, at, odd))?;
            most = most.max(cells.len());
            sink.push(&Batch::Text { cells: &cells, rows: cells.len(), line: &|_| 1 })
        })?;
        summary.notes.extend(note);
        summary.has_one_row_each = most <= 1;
        Ok(summary)
    })
}

/// That of a file that is read alone. With other columns asked for, it is read as a table.
fn of_file(Sample { text, .. }: Sample, context: &Context) -> Option<&'static Signature> {
    let request = context.request;
    let is_plain = request.purpose == Purpose::Labels
        && request.columns_by().next().is_none()
        && (request.weights.is_none() && request.label_columns.is_empty())
        && (request.separator.is_none() && request.header.is_none());
    let may_be = |signature: &&Signature| {
        let is_own = |it: &Choice| matches!(it, Choice::Name(name) if name == signature.target);
        is_plain
            && has_extension(context.path, &[signature.extension])
            && request.target.as_ref().is_none_or(is_own)
            && signature.hint.is_some_and(|hint| context.path.to_ascii_lowercase().contains(hint))
    };
    SIGNATURES.iter().filter(may_be).find(|it| it.sniff(text).is_some_and(|all| !all.is_empty()))
}

pub fn is_alone(sample: Sample, context: &Context) -> bool {
    of_file(sample, context).is_some()
}

pub fn open_alone(blocks: Blocks, context: &Context) -> Result<Table> {
    let signature = of_file(blocks.sample(), context).ok_or(Cause::NoColumns)?;
    let columns = Columns { output: Some(0), ..Columns::new(vec![signature.target.to_owned()]) };
    Ok(Table { columns, notes: Vec::new(), reader: TextReader::boxed(Alone(signature), blocks) })
}

struct Alone(&'static Signature);

impl TextFormat for Alone {
    fn split<'a>(&'a self, text: &'a [u8], _: &[usize], rows: &mut Rows<'a, '_>) -> Result<()> {
        let rows = std::cell::RefCell::new(rows);
        self.0.labels(
            text,
            |at, label| rows.borrow_mut().row(at, [Some(Cow::Borrowed(label))]),
            |at, odd| rows.borrow().locate(Flaw::new(at, Cause::Annotation(odd))),
        )
    }
}
