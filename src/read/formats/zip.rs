//! A zip container that is one file: a workbook, or NumPy's arrays. An archive is a store.

use lrid_store::archive::zip::{self, Kind, Member};
use lrid_store::budget::Budget;
use lrid_store::stored::Stored;

use super::Context;
use crate::Table;
use crate::arrays::npy;
use crate::fault::{Cause, Refusal, Result};
use crate::source::{Source, Stream};
use crate::workbook::xlsx;

pub use lrid_store::archive::zip::is;

/// A file in the container.
#[derive(Clone)]
pub struct Part {
    pub name: String,
    /// Unpacked.
    pub size: u64,
    member: Member,
    stored: Stored,
    budget: Budget,
}

impl Part {
    pub fn stream(&self) -> Result<Stream> {
        Ok(self.budget.drawn_by(self.member.stream(&self.stored)?))
    }
}

pub fn open(source: Source, context: &Context) -> Result<Table> {
    let (stored, budget) = source.stored_archive(context.stop)?;
    let members = zip::list(&stored)?;
    let part = |member: &Member| Part {
        name: member.name.clone(),
        size: member.size,
        member: member.clone(),
        stored: stored.clone(),
        budget: budget.clone(),
    };
    let parts = || members.iter().filter(|it| it.is_content()).map(part).collect::<Vec<_>>();
    let refusal = match zip::kind(&members, context.path) {
        Kind::Arrays => return npy::open_archive(&parts(), context),
        Kind::Workbook => {
            budget.check(zip::total_size(&members))?;
            return xlsx::open(&stored, &parts(), context);
        }
        Kind::Archive => Refusal::Zip,
        Kind::BinaryWorkbook => Refusal::BinaryExcel,
        Kind::OfficeDocument => Refusal::OfficeDocument,
        Kind::OpenDocument => Refusal::OpenDocument,
        Kind::AppleNumbers => Refusal::AppleNumbers,
        Kind::PyTorch => Refusal::PyTorch,
        Kind::Keras => Refusal::Keras,
    };
    Err(Cause::Refused(refusal).into())
}
