//! The [`Reader`] of every format of text: the format only splits a block into rows of cells.

use std::sync::{Mutex, PoisonError};

use super::blocks::{Block, Blocks, Origin, whole_lines};
use super::lines;
use crate::fault::{Fault, Flaw, Note, Result};
use crate::{Batch, Cell, Reader, Sink};
use lrid_core::parallel::{Stop, lock};

/// The cells of a batch stay in the cache.
const BATCH_CELLS: usize = 1024;

pub trait TextFormat: Send + Sync {
    /// The length of the whole rows at the start of `text`.
    fn whole_rows(&self, text: &[u8]) -> usize {
        whole_lines(text)
    }

    /// The length of about the first `rows` of `text`, or `None` if it has no more.
    fn first_rows(&self, text: &[u8], rows: usize) -> Option<usize> {
        lines(text).nth(rows).map(|(end, _)| self.whole_rows(&text[..end]))
    }

    /// Adds the `wanted` cells of each row of `text` to `rows`.
    fn split<'a>(&'a self, text: &'a [u8], wanted: &[usize], rows: &mut Rows<'a, '_>)
    -> Result<()>;

    fn late_notes(&self) -> Vec<Note> {
        Vec::new()
    }
}

/// Gathers rows into batches for a sink.
pub struct Rows<'a, 's> {
    text: &'a [u8],
    origin: Origin,
    sink: &'s mut dyn Sink,
    cells: Vec<Cell<'a>>,
    /// Where each row starts in the text.
    starts: Vec<usize>,
}

impl<'a> Rows<'a, '_> {
    /// Adds the next cell of the row that is being read.
    #[inline(always)]
    pub fn cell(&mut self, cell: Cell<'a>) {
        self.cells.push(cell);
    }

    /// Adds a cell that is a part of the text. `push` would build it on the stack first, and the
    /// copy from there stalls the CPU for longer than a short row takes.
    #[inline(always)]
    pub fn borrowed_cell(&mut self, text: &'a [u8]) {
        self.cells.extend(std::iter::once_with(|| Some(text.into())));
    }

    /// Takes back the last cells.
    pub fn undo(&mut self, cells: usize) {
        self.cells.truncate(self.cells.len().saturating_sub(cells));
    }

    /// Ends the row that starts at byte `at`.
    #[inline(always)]
    pub fn end_row(&mut self, at: usize) -> Result<()> {
        self.starts.push(at);
        if self.cells.len() < BATCH_CELLS { Ok(()) } else { self.flush() }
    }

    /// Adds a whole row, which starts at byte `at`.
    #[inline(always)]
    pub fn row(&mut self, at: usize, cells: impl IntoIterator<Item = Cell<'a>>) -> Result<()> {
        self.cells.extend(cells);
        self.end_row(at)
    }

    /// Whether no more of the file follows this text.
    pub fn ends_file(&self) -> bool {
        self.origin.is_last
    }

    pub fn locate(&self, flaw: Flaw) -> Fault {
        self.origin.locate(self.text, flaw)
    }

    fn flush(&mut self) -> Result<()> {
        let line = |row: usize| self.origin.line(self.text, self.starts[row]);
        let batch = Batch::Text { cells: &self.cells, rows: self.starts.len(), line: &line };
        let outcome = if self.starts.is_empty() { Ok(()) } else { self.sink.push(&batch) };
        self.cells.clear();
        self.starts.clear();
        outcome
    }
}

pub struct TextReader {
    format: Box<dyn TextFormat>,
    /// With the blocks that no thread is using, whose memory serves again.
    blocks: Mutex<(Blocks, Vec<Block>)>,
}

impl TextReader {
    /// `blocks` must be at the first row.
    pub fn boxed(format: impl TextFormat + 'static, blocks: Blocks) -> Box<dyn Reader> {
        Box::new(Self { format: Box::new(format), blocks: Mutex::new((blocks, Vec::new())) })
    }
}

fn push(
    format: &dyn TextFormat,
    (text, origin): (&[u8], Origin),
    wanted: &[usize],
    sink: &mut dyn Sink,
) -> Result<()> {
    let room = BATCH_CELLS.min(text.len() / 8);
    let (cells, starts) = (Vec::with_capacity(room), Vec::with_capacity(room));
    let mut rows = Rows { text, origin, sink, cells, starts };
    let outcome = format.split(text, wanted, &mut rows);
    // The rows above a fault may have one of their own.
    rows.cells.truncate(rows.starts.len() * wanted.len());
    rows.flush().and(outcome)
}

impl Reader for TextReader {
    fn preview(&mut self, wanted: &[usize], rows: usize, sink: &mut dyn Sink) -> bool {
        let (blocks, _) = self.blocks.get_mut().unwrap_or_else(PoisonError::into_inner);
        let sample = blocks.sample();
        let length = self.format.first_rows(sample.text, rows);
        let text = &sample.text[..length.filter(|length| *length > 0).unwrap_or(sample.text.len())];
        let mut origin = sample.origin;
        origin.is_last &= text.len() == sample.text.len();
        drop(push(&*self.format, (text, origin), wanted, sink));
        origin.is_last
    }

    /// Each thread takes the next block in turn, and splits it while the others read.
    fn read(&self, wanted: &[usize], sink: &mut dyn Sink, stop: &Stop) -> Result<Option<u64>> {
        let (block, bytes) = {
            let (blocks, spare) = &mut *lock(&self.blocks);
            let mut block = spare.pop().unwrap_or_default();
            let next = blocks.next(&mut block, |text| self.format.whole_rows(text), stop);
            if !next.inspect_err(|_| blocks.close())? {
                return Ok(None);
            }
            (block, blocks.source.take_progress())
        };
        push(&*self.format, (&block.text, block.origin), wanted, sink)?;
        lock(&self.blocks).1.push(block);
        Ok(Some(bytes))
    }

    fn late_notes(&self) -> Vec<Note> {
        self.format.late_notes()
    }
}
