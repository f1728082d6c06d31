//! Many small files of one folder, read as one: each alone would cost more than its reading.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;

use super::{Annotated, Opening, Summary};
use crate::fault::{Cause, Fault, Misfit, Result};
use crate::formats::refused;
use crate::limits::MAX_ANNOTATION_BYTES;
use lrid_core::parallel::Stop;

const FIRST_READ_BYTES: usize = 1 << 14;

pub struct Bundle {
    folder: PathBuf,
    pub annotated: Arc<Annotated>,
}

impl Bundle {
    pub fn new(opening: &Opening) -> Self {
        Self { folder: opening.path.to_owned(), annotated: Arc::clone(opening.annotated) }
    }

    /// Visits the text of each file, which is that of one picture. A fault gets the file's name.
    pub fn read(&self, stop: &Stop, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<Summary> {
        let (mut path, mut bytes) = (PathBuf::new(), Vec::with_capacity(FIRST_READ_BYTES));
        let Annotated { members, size, .. } = &*self.annotated;
        for name in members {
            stop.check()?;
            path.clone_from(&self.folder);
            path.push(name);
            read_one(&path, &mut bytes, &mut visit).map_err(|fault| {
                let name = name.to_string_lossy().into_owned();
                if fault.is_stop() { fault } else { Cause::InFile { name, fault }.into() }
            })?;
        }
        Ok(Summary { pictures: members.len() as u64, bytes: *size, ..Summary::default() })
    }
}

fn read_one(
    path: &Path,
    bytes: &mut Vec<u8>,
    visit: &mut impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    bytes.clear();
    File::open(path)?.take(MAX_ANNOTATION_BYTES as u64 + 1).read_to_end(bytes)?;
    if bytes.len() > MAX_ANNOTATION_BYTES {
        return Err(Misfit::LargeFile.into());
    }
    let outcome = match Encoding::for_bom(bytes) {
        Some((encoding, _)) => visit(encoding.decode_with_bom_removal(bytes).0.as_bytes()),
        None => visit(bytes),
    };
    outcome.map_err(|fault: Fault| refused::check_signature(bytes).err().unwrap_or(fault))
}
