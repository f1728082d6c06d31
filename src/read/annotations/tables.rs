//! A small table with a header for each picture or sound, such as the events of a recording.

use super::bundle::Bundle;
use super::{Opening, table};
use crate::Table;
use crate::columns::Types;
use crate::fault::Result;
use crate::formats::Context;
use crate::request::{Choice, Request};
use crate::source::Source;
use crate::text::blocks::Blocks;
use crate::text::delimited;
use lrid_core::isa::Isa;
use lrid_core::parallel::Stop;
use lrid_store::Stores;

pub const EXTENSIONS: [&str; 2] = ["csv", "tsv"];

/// One such file, whose first row is its header however few rows follow.
pub(super) fn table_of(text: &[u8], request: &Request, stop: &Stop) -> Result<Table> {
    let (stores, isa) = (&Stores::default(), Isa::Scalar);
    let request = &Request { header: Some(true), ..request.clone() };
    let source = Source::of_bytes(text.to_vec(), stop)?.decoded(request.encoding);
    delimited::open(
        Blocks::new(source, stop)?,
        &Context { stores, path: "a.csv", request, isa, stop },
    )
}

/// `usual` is the name of the column of labels.
pub fn open(usual: &str, opening: &Opening) -> Table {
    let (bundle, request) = (Bundle::new(opening), opening.request.clone());
    let target = request.target.clone().unwrap_or_else(|| Choice::Name(usual.to_owned()));
    let name = if let Choice::Name(name) = &target { name.clone() } else { usual.to_owned() };
    table(&name, Types::Text, move |sink, stop| {
        bundle.read(stop, |name, text| {
            sink.start_item(name)?;
            if !text.trim_ascii().is_empty() {
                let table = table_of(text, &request, stop)?;
                let wanted = [table.columns.find(&target)?];
                while table.reader.read(&wanted, sink, stop)?.is_some() {}
            }
            Ok(())
        })
    })
}
