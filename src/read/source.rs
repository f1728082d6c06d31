//! The bytes of a file, a pipe or a member of an archive, unpacked by what they start with.

use std::io::{self, Cursor, ErrorKind, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use lrid_core::parallel::Stop;
pub use lrid_store::Stream;
use lrid_store::budget::Budget;
use lrid_store::packing::{self, Packing};
use lrid_store::problem::blame;
use lrid_store::stored::Stored;
use lrid_store::turns::charge;
use lrid_store::waiting::{self, awaited, within};
use lrid_store::{Content, Opened, Stores};

use super::fault::{Cause, Fault, Limit, Result};
use super::limits::MAX_HELD_BYTES;

/// Enough for any signature.
const HEAD_BYTES: usize = 4096;
/// A file up to this size is read in one call, whatever its format.
const SMALL_BYTES: u64 = 1 << 17;
const FOOTER_CHARGE: u64 = 1 << 20;
const READ_BYTES: usize = 1 << 18;

/// A stream of bytes that knows how much of its file it has used up.
pub struct Source {
    /// The first bytes, which are read already.
    head: Vec<u8>,
    /// What follows them, unless they are all.
    rest: Option<Stream>,
    /// The same bytes unless they are packed, for formats that are not read from start to end.
    stored: Option<Stored>,
    packing: Option<&'static str>,
    used: Arc<AtomicU64>,
    /// Whether it is a pipe or a terminal, where a read may never return.
    may_wait: bool,
    /// How much is asked for at a time. It starts at the file's size, since memory must be cleared.
    step: usize,
    /// That of the archive that it is a member of.
    budget: Option<Budget>,
}

struct Metered(Stream, Arc<AtomicU64>);

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.fetch_add(length as u64, Relaxed);
        Ok(length)
    }
}

impl Source {
    /// `-` is standard input. Unless `is_file` vouches for the path, it may be a pipe.
    pub fn open(stores: &Stores, path: &str, is_file: bool, stop: &Stop) -> Result<Self> {
        let open = if is_file { Stores::open } else { Stores::open_any };
        let Opened { content, budget } = within(stop, || open(stores, path))?;
        let whole = if let Content::Stored(it) = &content { Some(it.clone()) } else { None };
        // Of Parquet only some ranges are fetched, and those are charged when they are.
        let most =
            if whole.is_some() && path.ends_with(".parquet") { FOOTER_CHARGE } else { u64::MAX };
        charge(content.held_bytes().min(most));
        let (size, may_wait) = (content.size(), matches!(content, Content::Pipe(_)));
        let mut source = Self::start(content.into_stream(), size, may_wait, stop)?;
        if source.packing.is_none() {
            source.stored = whole;
        } else if let Some(budget) = &budget {
            source.rest = source.rest.map(|rest| budget.drawn_by(rest));
        }
        Ok(Self { budget, ..source })
    }

    pub fn of_bytes(bytes: Vec<u8>, stop: &Stop) -> Result<Self> {
        let size = bytes.len() as u64;
        Self::start(Box::new(Cursor::new(bytes)), Some(size), false, stop)
    }

    fn start(stream: Stream, size: Option<u64>, may_wait: bool, stop: &Stop) -> Result<Self> {
        let used = Arc::default();
        let rest: Option<Stream> = Some(Box::new(Metered(stream, Arc::clone(&used))));
        let small = size.filter(|size| (1..=SMALL_BYTES).contains(size));
        let first_read = small.map_or(HEAD_BYTES, |size| size as usize + 1);
        let mut source = Self {
            head: Vec::new(),
            rest,
            stored: None,
            packing: None,
            used,
            may_wait,
            step: first_read,
            budget: None,
        };
        source.read_head(first_read.max(HEAD_BYTES), stop)?;
        if let Some(Packing { name, unpack }) = packing::of(&source.head) {
            (source.rest, source.packing) = (Some(unpack(source.take_stream())?), Some(name));
            source.step = HEAD_BYTES;
            source.read_head(HEAD_BYTES, stop)?;
        }
        Ok(source)
    }

    fn read_head(&mut self, length: usize, stop: &Stop) -> Result<()> {
        let mut head = Vec::new();
        self.fill(&mut head, length, stop)?;
        self.head = head;
        Ok(())
    }

    fn take_stream(&mut self) -> Stream {
        let head = Cursor::new(std::mem::take(&mut self.head));
        match self.rest.take() {
            Some(rest) => Box::new(head.chain(rest)),
            None => Box::new(head),
        }
    }

    /// The first bytes, until any are read.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    pub fn may_wait(&self) -> bool {
        self.may_wait
    }

    /// Honours a byte-order mark, or else `encoding`. Other bytes pass as they are.
    pub(super) fn decoded(mut self, encoding: Option<&'static Encoding>) -> Self {
        self.step = self.step.max(self.head.len() + 1);
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(encoding.filter(|&encoding| encoding != encoding_rs::UTF_8))
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(self.take_stream());
        Self { rest: Some(Box::new(decoded)), ..self }
    }

    /// A plain file stays where it is. Anything else is held in memory.
    pub(crate) fn stored(self, stop: &Stop) -> Result<Stored> {
        match self.stored {
            Some(stored) if self.rest.is_some() => Ok(stored),
            _ => Ok(Stored::held(self.read_all(stop)?)),
        }
    }

    /// [`Self::stored`], and how much may be unpacked from it.
    pub(super) fn stored_archive(mut self, stop: &Stop) -> Result<(Stored, Budget)> {
        let (outer, stored) = (self.budget.take(), self.stored(stop)?);
        let budget = outer.unwrap_or_else(|| Budget::for_archive(stored.size()));
        Ok((stored, budget))
    }

    /// Whether it is a whole local file that is not packed, so that a library can open its path.
    pub fn is_plain_file(&self) -> bool {
        self.stored.as_ref().is_some_and(Stored::is_open_file) && self.budget.is_none()
    }

    pub fn read_all(mut self, stop: &Stop) -> Result<Vec<u8>> {
        let mut bytes = std::mem::take(&mut self.head);
        if self.fill(&mut bytes, MAX_HELD_BYTES + 1, stop)? {
            return Ok(bytes);
        }
        Err(Limit::HeldBytes.into())
    }

    /// The bytes of the file that were used up since the last call.
    pub(super) fn take_progress(&self) -> u64 {
        self.used.swap(0, Relaxed)
    }

    /// Extends `bytes` to `length`, and returns whether the stream ended first.
    pub(super) fn fill(&mut self, bytes: &mut Vec<u8>, length: usize, stop: &Stop) -> Result<bool> {
        bytes.append(&mut self.head);
        while bytes.len() < length {
            // Once it has ended it is gone: a terminal would wait for a second end of input.
            let Some(mut stream) = self.rest.take() else {
                return Ok(true);
            };
            stop.check()?;
            let wanted = length.min(bytes.len() + self.step);
            if wanted > bytes.capacity() {
                let more = (wanted - bytes.len()).max(bytes.len() / 4);
                bytes.try_reserve_exact(more).map_err(|_| Cause::OutOfMemory)?;
            }
            let outcome;
            if self.may_wait {
                let mut taken = std::mem::take(bytes);
                let read = move || (read_up_to(&mut stream, &mut taken, wanted), stream, taken);
                (outcome, stream, *bytes) = within(stop, || awaited(read))?;
            } else {
                outcome = within(stop, || read_up_to(&mut stream, bytes, wanted));
            }
            outcome.map_err(|error| self.fault(error))?;
            if bytes.len() == wanted {
                (self.rest, self.step) = (Some(stream), READ_BYTES);
            }
        }
        Ok(false)
    }

    /// A stream may pass a fault of its own on inside the error.
    fn fault(&self, error: io::Error) -> Fault {
        match (error.downcast::<Fault>(), self.packing) {
            (Ok(fault), _) => fault,
            (Err(error), Some(packing)) => blame(packing, error).into(),
            (Err(error), None) => error.into(),
        }
    }
}

impl std::error::Error for Fault {}

/// Passes over `length` bytes, or all that are left.
pub(super) fn skip(stream: &mut Stream, length: u64, stop: &Stop) -> Result<()> {
    Ok(within(stop, || waiting::skip(stream, length)).map(drop)?)
}

/// Stops short of `length` only at the end of the stream.
fn read_up_to(stream: &mut Stream, bytes: &mut Vec<u8>, length: usize) -> io::Result<()> {
    let mut filled = bytes.len();
    bytes.resize(length, 0);
    while filled < length {
        match stream.read(&mut bytes[filled..]) {
            Ok(0) => break,
            Ok(read) => filled += read,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    bytes.truncate(filled);
    Ok(())
}
