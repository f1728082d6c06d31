//! The bytes of a file, a pipe or a member of an archive, unpacked by what they start with.

use std::fs::File;
use std::io::{self, BufReader, Cursor, ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::allowance::Allowance;
use super::fault::{Cause, Fault, Limit, Result};
use super::limits::MAX_HELD_BYTES;
use super::stored::Stored;
use lrid_core::parallel::Stop;

pub type Stream = Box<dyn Read + Send>;

/// Enough for any signature.
const HEAD_BYTES: usize = 4096;
/// A file up to this size is read in one call, whatever its format.
const SMALL_BYTES: u64 = 1 << 17;
const READ_BYTES: usize = 1 << 18;
const WAIT_BETWEEN_CHECKS: Duration = Duration::from_millis(50);
/// `zstd --long=31`. The decoder takes no more memory than the data that it has given.
const ZSTD_WINDOW_LOG: u32 = if usize::BITS == 64 { 31 } else { 30 };

/// A stream of bytes that knows how much of its file it has used up.
pub struct Source {
    /// The first bytes, which are read already.
    head: Vec<u8>,
    /// What follows them, unless they are all.
    rest: Option<Stream>,
    /// A plain file and its size, for formats that are not read from start to end.
    file: Option<(Arc<File>, u64)>,
    packing: Option<&'static str>,
    used: Arc<AtomicU64>,
    /// Whether it is a pipe or a terminal, where a read may never return.
    may_wait: bool,
    /// How much is asked for at a time. It starts at the file's size, since memory must be cleared.
    step: usize,
    /// That of the archive that it is a member of.
    allowance: Option<Allowance>,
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
    pub fn open(path: &Path, is_file: bool, stop: &Stop) -> Result<Self> {
        if path == Path::new("-") {
            return Self::start(Box::new(io::stdin()), None, true, stop);
        }
        if !is_file && !path.is_file() {
            let path = path.to_owned();
            let pipe = awaited(move || File::open(path), stop)??;
            return Self::start(Box::new(pipe), None, true, stop);
        }
        let file = Arc::new(File::open(path)?);
        let size = file.metadata()?.len();
        let mut source = Self::start(Box::new(Arc::clone(&file)), Some(size), false, stop)?;
        source.file = source.packing.is_none().then_some((file, size));
        Ok(source)
    }

    /// Bytes from elsewhere, such as an archive.
    pub fn of_stream(stream: Stream, size: Option<u64>, stop: &Stop) -> Result<Self> {
        Self::start(stream, size, false, stop)
    }

    pub fn of_bytes(bytes: Vec<u8>, stop: &Stop) -> Result<Self> {
        let size = bytes.len() as u64;
        Self::of_stream(Box::new(Cursor::new(bytes)), Some(size), stop)
    }

    fn start(stream: Stream, size: Option<u64>, may_wait: bool, stop: &Stop) -> Result<Self> {
        let used = Arc::default();
        let rest: Option<Stream> = Some(Box::new(Metered(stream, Arc::clone(&used))));
        let small = size.filter(|size| (1..=SMALL_BYTES).contains(size));
        let first_read = small.map_or(HEAD_BYTES, |size| size as usize + 1);
        let mut source = Self {
            head: Vec::new(),
            rest,
            file: None,
            packing: None,
            used,
            may_wait,
            step: first_read,
            allowance: None,
        };
        source.read_head(first_read.max(HEAD_BYTES), stop)?;
        if let Some((packing, unpack)) = packing(&source.head) {
            (source.rest, source.packing) = (Some(unpack(source.take_stream())?), Some(packing));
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
    pub(super) fn stored(self, stop: &Stop) -> Result<Stored> {
        match self.file {
            Some((file, size)) if self.rest.is_some() => Ok(Stored::File(file, size)),
            _ => Ok(Stored::Held(self.read_all(stop)?.into())),
        }
    }

    /// As a member of an archive: what is unpacked from it counts against that.
    pub(super) fn within(mut self, allowance: Allowance) -> Self {
        if self.packing.is_some() {
            self.rest = self.rest.map(|rest| allowance.drawn_by(rest));
        }
        Self { allowance: Some(allowance), ..self }
    }

    /// [`Self::stored`], and how much may be unpacked from it.
    pub(super) fn stored_archive(mut self, stop: &Stop) -> Result<(Stored, Allowance)> {
        let (outer, stored) = (self.allowance.take(), self.stored(stop)?);
        let allowance = outer.unwrap_or_else(|| Allowance::for_archive(stored.size()));
        Ok((stored, allowance))
    }

    /// Whether it can be opened again by its path, and is not packed.
    pub fn is_plain_file(&self) -> bool {
        self.file.is_some()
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
                (outcome, stream, *bytes) = awaited(read, stop)?;
            } else {
                outcome = read_up_to(&mut stream, bytes, wanted);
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
            (Err(error), Some(packing)) => Fault::damaged(packing, error),
            (Err(error), None) => error.into(),
        }
    }
}

impl std::error::Error for Fault {}

type Unpack = fn(Stream) -> io::Result<Stream>;

fn packing(head: &[u8]) -> Option<(&'static str, Unpack)> {
    Some(match head {
        [0x1f, 0x8b, ..] => {
            ("gzip", |bytes| Ok(Box::new(flate2::read::MultiGzDecoder::new(bytes))))
        }
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] | [b'B', b'Z', b'h', _, 0x17, ..] => {
            ("bzip2", |bytes| Ok(Box::new(bzip2::read::MultiBzDecoder::new(bytes))))
        }
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            ("xz", |bytes| Ok(Box::new(lzma_rust2::XzReader::new(BufReader::new(bytes), true))))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => ("zstd", |bytes| {
            let mut decoder = zstd::Decoder::new(bytes)?;
            decoder.window_log_max(ZSTD_WINDOW_LOG)?;
            Ok(Box::new(decoder))
        }),
        _ => return None,
    })
}

/// Passes over `length` bytes, or all that are left.
pub(super) fn skip(stream: &mut Stream, mut length: u64, stop: &Stop) -> Result<()> {
    while length > 0 {
        stop.check()?;
        match io::copy(&mut stream.take(length.min(1 << 22)), &mut io::sink())? {
            0 => break,
            passed => length -= passed,
        }
    }
    Ok(())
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

/// Runs `work` on a thread that can be left behind.
///
/// Ctrl-C does not end a wait for a pipe: polars has the system restart interrupted calls.
fn awaited<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static, stop: &Stop) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || drop(sender.send(work())))?;
    loop {
        match receiver.recv_timeout(WAIT_BETWEEN_CHECKS) {
            Ok(outcome) => return Ok(outcome),
            Err(RecvTimeoutError::Timeout) => stop.check()?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(io::Error::from(ErrorKind::BrokenPipe).into());
            }
        }
    }
}
