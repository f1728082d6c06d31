//! The registry of formats. Each is one file, and is told from its content.

pub(crate) mod zip;

use super::Table;
use super::fault::{Cause, Limit, Refusal, Result};
use super::limits::MAX_HELD_BYTES;
use super::request::{Purpose, Request};
use super::source::Source;
use crate::annotations::lines;
use crate::arrays::{mat, npy};
use crate::columnar::{ipc, parquet};
use crate::nested::{json, xml};
use crate::sniff::refused;
pub use crate::text::arff_outputs::companions;
use crate::text::blocks::{Blocks, Sample};
use crate::text::{
    arff, coded_lines, conll, delimited, fasttext, libsvm, orange, path_list, time_series,
};
use lrid_core::isa::Isa;
use lrid_core::parallel::Stop;
use lrid_store::Stores;

/// What a format may ask about the file that it opens.
pub struct Context<'a> {
    pub stores: &'a Stores,
    pub path: &'a str,
    pub request: &'a Request,
    pub isa: Isa,
    pub stop: &'a Stop<'a>,
}

impl Context<'_> {
    /// Whether the name has one of these after a dot, as `a.csv.gz` has `csv`.
    pub(crate) fn has_extension(&self, any: &[&str]) -> bool {
        lrid_store::paths::has_extension(self.path, any)
    }
}

/// A format that is known by its first bytes.
struct Signed {
    is: fn(&[u8]) -> bool,
    open: fn(Source, &Context) -> Result<Table>,
}

/// A format of text that is known by its first lines.
struct Worded {
    is: fn(Sample, &Context) -> bool,
    open: fn(Blocks, &Context) -> Result<Table>,
}

/// The first that fits is taken.
const SIGNED: &[Signed] = &[
    Signed { is: parquet::is, open: parquet::open },
    Signed { is: ipc::is, open: ipc::open },
    Signed { is: zip::is, open: zip::open },
    Signed { is: npy::is, open: npy::open },
    Signed { is: mat::is, open: mat::open },
];

/// The first that fits is taken, and else the text is delimited.
const WORDED: &[Worded] = &[
    Worded { is: arff::is, open: arff::open },
    Worded { is: time_series::is, open: time_series::open },
    Worded { is: json::is, open: json::open },
    Worded { is: lines::is_alone, open: lines::open_alone },
    Worded { is: fasttext::is, open: fasttext::open },
    Worded { is: libsvm::is, open: libsvm::open },
    Worded { is: orange::is, open: orange::open },
    Worded { is: conll::is, open: conll::open },
    Worded { is: path_list::is, open: path_list::open },
    Worded { is: coded_lines::is, open: coded_lines::open },
];

/// Works out the format, and leaves the file at its first row.
pub fn open(source: Source, context: &Context) -> Result<Table> {
    if let Some(format) = SIGNED.iter().find(|format| (format.is)(source.head())) {
        return (format.open)(source, context);
    }
    if context.has_extension(&["dvc"]) {
        return Err(Cause::Refused(Refusal::DvcPointer).into());
    }
    refused::check_signature(source.head())?;
    let mut blocks = Blocks::new(source.decoded(context.request.encoding), context.stop)?;
    if context.request.purpose == Purpose::Features {
        blocks.fill(MAX_HELD_BYTES, context.stop)?;
        if !blocks.has_ended() {
            return Err(Limit::TableBytes.into());
        }
    }
    if xml::is(blocks.sample(), context) {
        return xml::open(blocks, context);
    }
    refused::check_text(blocks.sample(), context.request)?;
    let format = WORDED.iter().find(|format| (format.is)(blocks.sample(), context));
    let open = format.map_or(delimited::open as fn(_, &Context) -> _, |format| format.open);
    open(blocks, context)
}

/// The rows that are searched for the columns of a format that has no header.
pub(crate) fn key_rows(context: &Context) -> usize {
    if context.request.purpose == Purpose::Features { usize::MAX } else { 1000 }
}
