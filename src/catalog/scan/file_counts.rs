//! What the reading of a file gives. It becomes bytes only for the cache or for Dask.

use lrid_read::columns::Basis;
use lrid_read::fault::{Cause, Fault, Refusal};

use super::bytes::{Parser, Writer};
use super::record::Record;

#[derive(Default, Clone)]
pub struct FileCounts {
    /// The name of the column that was counted.
    pub target: String,
    pub basis: Basis,
    pub notes: Vec<String>,
    /// The sorted names of its columns, each ended by a NUL. Empty where the format fixes none.
    pub columns: String,
    /// Its rows, files or pictures.
    pub items: u64,
    /// Whether one item may give several samples, which are then not independent.
    pub is_clustered: bool,
    /// The key of the record that is the item.
    pub item_key: Option<usize>,
    pub record: Record,
    pub failure: Option<Failure>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FailureKind {
    /// The file is sound, but holds no labelled rows.
    NotData,
    /// It is in a format that is known and not read.
    Refused,
    /// What it holds is not known: it is damaged, out of reach, or only a pointer.
    Unreadable,
    /// It has no text at all.
    Blank,
    /// It has no rows.
    Empty,
    NoColumn,
    /// With the other files of its data set, it has too many distinct labels.
    TooManyLabels,
    Other,
}

const BASES: [Basis; 6] =
    [Basis::Unfit, Basis::Unproven, Basis::Guessed, Basis::Named, Basis::Declared, Basis::Asked];

impl FailureKind {
    const ALL: [Self; 8] = [
        Self::NotData,
        Self::Refused,
        Self::Unreadable,
        Self::Blank,
        Self::Empty,
        Self::NoColumn,
        Self::TooManyLabels,
        Self::Other,
    ];
}

impl From<Fault> for FileCounts {
    fn from(fault: Fault) -> Self {
        let kind = match &*fault.cause {
            _ if fault.is_not_data() => FailureKind::NotData,
            Cause::System(_)
            | Cause::OutOfMemory
            | Cause::Damaged { .. }
            | Cause::Refused(Refusal::LfsPointer | Refusal::DvcPointer) => FailureKind::Unreadable,
            Cause::Refused(format) if *format != Refusal::WebPage => FailureKind::Refused,
            Cause::Empty => FailureKind::Blank,
            Cause::NoRows => FailureKind::Empty,
            Cause::NoSuchColumn { .. } => FailureKind::NoColumn,
            _ => FailureKind::Other,
        };
        Self { failure: Some(Failure { kind, message: fault.to_string() }), ..Self::default() }
    }
}

impl FileCounts {
    pub fn failed(message: impl Into<String>) -> Self {
        Fault::from(Cause::System(message.into())).into()
    }

    pub fn is_sound(&self) -> bool {
        self.failure.is_none()
    }

    pub fn has_failed_as(&self, kind: FailureKind) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure.kind == kind)
    }

    /// Whether reading the same bytes again would give the same. Other errors may pass.
    pub fn is_lasting(&self) -> bool {
        self.is_sound() || self.has_failed_as(FailureKind::NotData)
    }

    pub fn column_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.columns.split_inclusive('\0').filter_map(|name| name.strip_suffix('\0'))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Writer::default();
        out.bytes(&self.target);
        out.number(self.basis as u8);
        out.list(&self.notes, Writer::bytes);
        out.bytes(&self.columns);
        out.number(self.items);
        out.number(self.is_clustered);
        out.list(self.item_key, |out, key| out.number(key as u64));
        self.record.write(&mut out);
        out.list(&self.failure, |out, failure| {
            out.number(failure.kind as u8);
            out.bytes(&failure.message);
        });
        out.0
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut input = Parser(bytes);
        let counts = Self {
            target: input.text()?,
            basis: *BASES.get(input.number::<usize>()?)?,
            notes: input.list(Parser::text)?,
            columns: input.text()?,
            items: input.number()?,
            is_clustered: input.flag()?,
            item_key: input.option(Parser::number)?,
            record: Record::parse(&mut input)?,
            failure: input.option(|input| {
                let kind = *FailureKind::ALL.get(input.number::<usize>()?)?;
                Some(Failure { kind, message: input.text()? })
            })?,
        };
        input.0.is_empty().then_some(counts)
    }
}
