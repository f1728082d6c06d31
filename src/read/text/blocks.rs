//! Cuts a stream into blocks of whole rows, so that each can be parsed alone, on any thread.

use memchr::{memchr, memchr_iter, memrchr2};

use super::lines;
use crate::fault::{Cause, Fault, Flaw, Limit, Result};
use crate::limits::MAX_ROW_BYTES;
use crate::nested::json_text::is_unfinished;
use crate::source::Source;
use lrid_core::parallel::Stop;

/// Small enough to stay in the cache between being read and being parsed.
/// A fuzzer's inputs are short, and must be cut too.
const BLOCK_BYTES: usize = if cfg!(fuzzing) { 256 } else { 1 << 18 };
/// A sample of long lines grows until it has this many, or is this large.
const SAMPLE_LINES: usize = 32;
const SAMPLE_BYTES: usize = 4 << 20;
/// A title, a header and a row.
const FEWEST_SAMPLE_LINES: usize = 3;

/// Where some text starts in its file.
#[derive(Clone, Copy, Default)]
pub struct Origin {
    lines_before: u64,
    /// The byte that is counted: a line feed, unless the file has none.
    line_end: u8,
    /// Whether the text runs to the end of the file.
    pub is_last: bool,
}

impl Origin {
    /// The number of the line that holds byte `at` of the text that starts here.
    pub fn line(self, text: &[u8], at: usize) -> u64 {
        let before = &text[..at.min(text.len())];
        self.lines_before + memchr_iter(self.line_end, before).count() as u64 + 1
    }

    pub fn locate(self, text: &[u8], flaw: Flaw) -> Fault {
        Fault { line: Some(self.line(text, flaw.at)), cause: flaw.cause }
    }
}

#[derive(Default)]
pub struct Block {
    pub text: Vec<u8>,
    pub origin: Origin,
}

/// Whole lines from the start of a file, from which its layout is worked out.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub text: &'a [u8],
    pub origin: Origin,
}

impl Sample<'_> {
    pub fn line(&self, at: usize) -> u64 {
        self.origin.line(self.text, at)
    }

    pub fn locate(&self, flaw: Flaw) -> Fault {
        self.origin.locate(self.text, flaw)
    }
}

pub struct Blocks {
    pub source: Source,
    /// Read, but not yet handed out.
    pending: Vec<u8>,
    origin: Origin,
    ended: bool,
    /// Whether the file starts with a long JSON value, whose lines may be of any length.
    is_unlined: bool,
}

/// The length of the whole lines at the start of `text`.
pub fn whole_lines(text: &[u8]) -> usize {
    memrchr2(b'\n', b'\r', text).map_or(0, |at| at + 1)
}

impl Blocks {
    /// Reads enough for a first [`Sample`].
    pub fn new(source: Source, stop: &Stop) -> Result<Self> {
        let (pending, origin) = (Vec::new(), Origin::default());
        let mut blocks = Self { source, pending, origin, ended: false, is_unlined: false };
        blocks.fill(BLOCK_BYTES, stop)?;
        blocks.is_unlined = !blocks.ended && is_unfinished(&blocks.pending);
        while !blocks.ended && !blocks.is_unlined {
            let wanted = match blocks.pending.len() {
                ..SAMPLE_BYTES => SAMPLE_LINES,
                _ => FEWEST_SAMPLE_LINES,
            };
            if lines(blocks.sample().text).nth(wanted - 1).is_some() || !blocks.grow(stop)? {
                break;
            }
        }
        let has_feeds = blocks.is_unlined || memchr(b'\n', &blocks.pending).is_some();
        blocks.origin.line_end = if has_feeds { b'\n' } else { b'\r' };
        if !blocks.ended && blocks.sample().text.is_empty() {
            return Err(blocks.row_too_long());
        }
        Ok(blocks)
    }

    pub fn sample(&self) -> Sample<'_> {
        let is_whole = self.ended || self.is_unlined;
        let length = if is_whole { self.pending.len() } else { whole_lines(&self.pending) };
        Sample {
            text: &self.pending[..length],
            origin: Origin { is_last: self.ended, ..self.origin },
        }
    }

    /// Whether the sample is all that is left.
    pub fn has_ended(&self) -> bool {
        self.ended
    }

    /// Doubles what is pending, and returns whether there was any more within the limit.
    pub fn grow(&mut self, stop: &Stop) -> Result<bool> {
        let length = self.pending.len();
        if self.ended || length > MAX_ROW_BYTES {
            return Ok(false);
        }
        self.fill((2 * length).clamp(BLOCK_BYTES, MAX_ROW_BYTES + 1), stop)?;
        Ok(true)
    }

    pub fn fill(&mut self, length: usize, stop: &Stop) -> Result<()> {
        self.ended = self.ended || self.source.fill(&mut self.pending, length, stop)?;
        Ok(())
    }

    /// Leaves out the first bytes of the sample.
    pub fn skip(&mut self, length: usize) {
        let length = length.min(self.pending.len());
        self.origin.lines_before = self.origin.line(&self.pending, length) - 1;
        self.pending.drain(..length);
    }

    /// Puts the next rows in `block`, and returns whether there were any.
    ///
    /// `whole_rows` gives the length of the whole rows at the start of a text.
    pub fn next(
        &mut self,
        block: &mut Block,
        whole_rows: impl Fn(&[u8]) -> usize,
        stop: &Stop,
    ) -> Result<bool> {
        stop.check()?;
        self.fill(BLOCK_BYTES, stop)?;
        let length = loop {
            if self.ended {
                break self.pending.len();
            }
            match whole_rows(&self.pending) {
                0 if self.grow(stop)? => {}
                0 => return Err(self.row_too_long()),
                length => break length,
            }
        };
        std::mem::swap(&mut block.text, &mut self.pending);
        self.pending.clear();
        self.pending.extend_from_slice(&block.text[length..]);
        block.text.truncate(length);
        block.origin = Origin { is_last: self.ended, ..self.origin };
        if !self.ended {
            self.origin.lines_before = self.origin.line(&block.text, length) - 1;
        }
        Ok(length > 0)
    }

    /// Hands out no more blocks.
    pub fn close(&mut self) {
        self.pending.clear();
        self.ended = true;
    }

    pub fn row_too_long(&self) -> Fault {
        self.origin.locate(&self.pending, Flaw::new(0, Cause::Over(Limit::RowBytes)))
    }
}
