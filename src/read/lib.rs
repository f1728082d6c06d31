//! Data files to rows.
//!
//! Bytes flow one way. `source` unpacks them, the registry in `formats` tells which format they
//! are in, and that format's [`Reader`] pushes the wanted columns into a [`Sink`], of which it
//! knows nothing else. Text stays bytes: no type is inferred for a label.

pub mod annotations;
pub mod columnar;
pub mod columns;
pub mod fault;
pub mod file_names;
pub mod formats;
pub mod limits;
pub mod nested;
pub mod request;
pub mod sniff;
pub mod source;
pub mod spelling;
pub mod splits;
pub mod target;
pub mod text;

mod arrays;
mod workbook;

use arrow_array::ArrayRef;

use self::columns::{Columns, Declared};
use self::fault::{Note, Result};
use lrid_core::parallel::Stop;
pub use lrid_tally::column::Cell;

/// Some rows of the wanted columns.
pub enum Batch<'a> {
    Text {
        /// Row after row.
        cells: &'a [Cell<'a>],
        rows: usize,
        /// Gives the line that a row stands on.
        line: &'a dyn Fn(usize) -> u64,
    },
    Arrow {
        arrays: &'a [ArrayRef],
        rows: usize,
    },
}

impl Batch<'_> {
    pub fn rows(&self) -> usize {
        match self {
            Self::Text { rows, .. } | Self::Arrow { rows, .. } => *rows,
        }
    }
}

/// Takes rows, and does what it is for with them.
pub trait Sink {
    fn push(&mut self, batch: &Batch) -> Result<()>;

    /// Whether it must be told which picture each object is of.
    fn wants_items(&self) -> bool {
        false
    }

    /// The next rows, if any, are all the objects of the picture with this name.
    fn start_item(&mut self, _name: &[u8]) -> Result<()> {
        Ok(())
    }
}

/// The rows of a file.
pub trait Reader: Send + Sync {
    /// Pushes about the first `rows`, which stay to be read, and returns whether they are all.
    ///
    /// A fault only ends them early: it is reported when the rows are read.
    fn preview(&mut self, wanted: &[usize], rows: usize, sink: &mut dyn Sink) -> bool;

    /// Pushes the next rows, and returns how many bytes of the file that took; `None` at the end.
    ///
    /// `wanted` must be the same each time. One thread gets the rows in order; several may read at
    /// once, each into a sink of its own.
    fn read(&self, wanted: &[usize], sink: &mut dyn Sink, stop: &Stop) -> Result<Option<u64>>;

    /// What came to light among the rows.
    fn late_notes(&self) -> Vec<Note> {
        Vec::new()
    }

    /// The classes of the first column, where they may come after its rows.
    fn late_declared(&self) -> Option<Declared> {
        None
    }

    /// Once all is read: the number of pictures, where the rows are objects or pixels.
    fn items(&self) -> Option<u64> {
        None
    }

    /// Once all is read: whether one picture may have given several rows.
    fn has_rows_in_clusters(&self) -> bool {
        false
    }
}

/// A file that is open at its first row.
pub struct Table {
    pub columns: Columns,
    /// What was assumed on thin evidence.
    pub notes: Vec<Note>,
    pub reader: Box<dyn Reader>,
}
