//! Many small files of one folder, read as one: each alone would cost more than its reading.

use std::sync::Arc;

use super::{Annotated, Opening, Summary};
use crate::fault::{AnnotationError, Cause, Fault, Result};
use crate::limits::MAX_ANNOTATION_BYTES;
use crate::sniff::refused;
use crate::text::without_bom;
use lrid_core::parallel::Stop;
use lrid_store::paths::as_folder;
use lrid_store::{Stores, printable};

pub struct Bundle {
    stores: Stores,
    /// It ends in `/`, or is empty.
    folder: String,
    pub annotated: Arc<Annotated>,
}

impl Bundle {
    pub fn new(opening: &Opening) -> Self {
        let (stores, folder) = (opening.stores.clone(), as_folder(opening.path));
        Self { stores, folder, annotated: Arc::clone(opening.annotated) }
    }

    /// Visits the name and the text of each file, which is that of one picture. A fault gets the
    /// file's name.
    pub fn read(
        &self,
        stop: &Stop,
        mut visit: impl FnMut(&[u8], &[u8]) -> Result<()>,
    ) -> Result<Summary> {
        let Annotated { members, size, .. } = &*self.annotated;
        let paths = members.iter().map(|name| [&*self.folder, name].concat());
        self.stores.read_each(paths, MAX_ANNOTATION_BYTES + 1, stop, |nth, bytes| {
            stop.check()?;
            let mut visit = |text: &[u8]| visit(members[nth].as_bytes(), text);
            let outcome = bytes.map_err(Fault::from).and_then(|it| read_one(it, &mut visit));
            outcome.map_err(|fault| {
                let name = printable(&members[nth]).into_owned();
                if fault.is_stop() { fault } else { Cause::InFile { name, fault }.into() }
            })
        })?;
        Ok(Summary { pictures: members.len() as u64, bytes: *size, ..Summary::default() })
    }
}

fn read_one(bytes: &[u8], visit: &mut impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    if bytes.len() > MAX_ANNOTATION_BYTES {
        return Err(AnnotationError::LargeFile.into());
    }
    let outcome = visit(&without_bom(bytes));
    outcome.map_err(|fault: Fault| refused::check_signature(bytes).err().unwrap_or(fault))
}
