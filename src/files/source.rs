//! Opens a file by its first bytes, whatever its name: unpacks it, and decodes it if it is text.

use std::fs::File;
use std::io::{self, BufReader, Cursor, ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::fault::{Fault, Result};
use crate::parallel::Stop;

type Reader = Box<dyn Read + Send>;

/// Enough for the signature of a tar archive, which lies deepest.
const SIGNATURE_BYTES: usize = 262;
const MAX_HELD_BYTES: usize = 2 << 30;
const READ_BYTES: usize = 1 << 18;
const WAIT_BETWEEN_CHECKS: Duration = Duration::from_millis(50);

/// Formats that Python's libraries read.
const FOREIGN: [(&[u8], &str); 4] = [
    (b"PAR1\x15", "parquet"),
    (b"ARROW1\0\0", "arrow"),
    (b"\xff\xff\xff\xff", "arrow stream"),
    (b"\x93NUMPY", "npy"),
];
const REFUSED: [(&[u8], &str); 4] = [
    (b"\xd0\xcf\x11\xe0", "an old or locked Excel workbook: save it as plain .xlsx"),
    (b"\x1f\x9d", "packed with compress (.Z): unpack it with gunzip"),
    (b"%PDF-", "a PDF document, not a table"),
    (b"version https://git-lfs", "a Git LFS pointer, not the data: run git lfs pull"),
];

const WORKBOOK_PARTS: [&str; 8] =
    ["[Content_Types]", "[trash]", "_rels", "customXml", "docMetadata", "docProps", "xl/", "xl\\"];

pub enum Content {
    Text(Source),
    /// The bytes of a zip archive, which may be a workbook.
    Zip(Vec<u8>),
    Foreign(Foreign),
}

pub struct Foreign {
    pub format: &'static str,
    /// What was read from a pipe or unpacked, and so cannot be opened by its path.
    pub bytes: Option<Vec<u8>>,
}

/// A stream of bytes that knows how much of its file it has used up.
pub struct Source {
    reader: Reader,
    packing: Option<&'static str>,
    used: Arc<AtomicU64>,
    /// Whether it is a pipe or a terminal, where a read may never return.
    may_wait: bool,
}

struct Metered(Reader, Arc<AtomicU64>);

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.fetch_add(length as u64, Relaxed);
        Ok(length)
    }
}

/// `-` is standard input.
pub fn open(path: &Path, encoding: Option<&'static Encoding>, stop: &Stop) -> Result<Content> {
    let is_stdin = path == Path::new("-");
    let is_file = !is_stdin && path.is_file();
    let reader: Reader = if is_stdin {
        Box::new(io::stdin())
    } else {
        let path = path.to_owned();
        let open = move || File::open(path);
        let file = if is_file { open() } else { awaited(open, stop)? };
        Box::new(file.map_err(|error| Fault::new(plain(&error)))?)
    };
    let mut source = Source::new(reader);
    source.may_wait = !is_file;
    let mut start = source.signature(stop)?;
    source = source.unpacked(&start)?;
    if source.packing.is_some() {
        start = source.signature(stop)?;
    }

    let find = |table: &[(&[u8], &'static str)]| {
        let mut found = table.iter().filter(|(magic, _)| start.starts_with(magic));
        found.next().map(|&(_, name)| name)
    };
    if let Some(what) = find(&REFUSED) {
        return Err(Fault::new(format!("this is {what}")));
    }
    if start.get(256..) == Some(b"\0ustar") {
        return Err(Fault::new("this is a tar archive: unpack it first"));
    }
    if let Some(format) = find(&FOREIGN) {
        let in_place = is_file && source.packing.is_none();
        let bytes = (!in_place).then(|| source.read_all(stop)).transpose()?;
        return Ok(Content::Foreign(Foreign { format, bytes }));
    }
    if start.starts_with(b"PK\x03\x04") {
        // Any other archive is refused unread, since it may be huge.
        let first_name = start.get(30..).unwrap_or_default();
        if !WORKBOOK_PARTS.iter().any(|part| first_name.starts_with(part.as_bytes())) {
            return Err(Fault::new(
                "this is a zip archive, not an xlsx workbook: unpack it, or save it as .xlsx",
            ));
        }
        return source.read_all(stop).map(Content::Zip);
    }
    let decoded = DecodeReaderBytesBuilder::new()
        .encoding(encoding.filter(|&encoding| encoding != encoding_rs::UTF_8))
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(source.reader);
    source.reader = Box::new(decoded);
    Ok(Content::Text(source))
}

impl Source {
    pub(super) fn new(reader: Reader) -> Self {
        let used = Arc::default();
        Self {
            reader: Box::new(Metered(reader, Arc::clone(&used))),
            packing: None,
            used,
            may_wait: false,
        }
    }

    /// The bytes of the file that were used up since the last call.
    pub(super) fn take_progress(&self) -> u64 {
        self.used.swap(0, Relaxed)
    }

    /// Extends `bytes` to `length`, and returns whether the stream ended first.
    pub(super) fn fill(&mut self, bytes: &mut Vec<u8>, length: usize, stop: &Stop) -> Result<bool> {
        while bytes.len() < length {
            stop.check()?;
            let wanted = length.min(bytes.len() + READ_BYTES);
            let outcome = if self.may_wait {
                let mut reader = std::mem::replace(&mut self.reader, Box::new(io::empty()));
                let mut taken = std::mem::take(bytes);
                let read = move || (read_up_to(&mut reader, &mut taken, wanted), reader, taken);
                let outcome;
                (outcome, self.reader, *bytes) = awaited(read, stop)?;
                outcome
            } else {
                read_up_to(&mut self.reader, bytes, wanted)
            };
            outcome.map_err(|error| self.fault(&error))?;
            if bytes.len() < wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read_all(&mut self, stop: &Stop) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if self.fill(&mut bytes, MAX_HELD_BYTES + 1, stop)? {
            return Ok(bytes);
        }
        Err(Fault::new(format!(
            "packed or piped, this format is held in memory, and it is over the limit of {} GiB: \
             save it as a plain file first",
            MAX_HELD_BYTES >> 30
        )))
    }

    /// The first bytes, which stay in the stream.
    fn signature(&mut self, stop: &Stop) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        let ended = self.fill(&mut start, SIGNATURE_BYTES, stop)?;
        let rest = std::mem::replace(&mut self.reader, Box::new(Cursor::new(start.clone())));
        // A terminal would wait for a second end of input.
        if !ended {
            self.reader = Box::new(Cursor::new(start.clone()).chain(rest));
        }
        Ok(start)
    }

    fn unpacked(self, start: &[u8]) -> Result<Self> {
        let packed = self.reader;
        let (packing, reader): (_, Reader) = match start {
            [0x1f, 0x8b, ..] => (Some("gzip"), Box::new(flate2::read::MultiGzDecoder::new(packed))),
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] | [b'B', b'Z', b'h', _, 0x17, ..] => {
                (Some("bzip2"), Box::new(bzip2::read::MultiBzDecoder::new(packed)))
            }
            [0xfd, b'7', b'z', b'X', b'Z', ..] => {
                (Some("xz"), Box::new(lzma_rust2::XzReader::new(BufReader::new(packed), true)))
            }
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => (
                Some("zstd"),
                Box::new(zstd::Decoder::new(packed).map_err(|error| Fault::new(plain(&error)))?),
            ),
            _ => (None, packed),
        };
        Ok(Self { reader, packing, ..self })
    }

    fn fault(&self, error: &io::Error) -> Fault {
        Fault::new(match self.packing {
            Some(packing) => format!(
                "the {packing} data is cut off or damaged ({}): download the file again",
                plain(error)
            ),
            None => plain(error),
        })
    }
}

/// Stops short of `length` only at the end of the stream.
fn read_up_to(reader: &mut Reader, bytes: &mut Vec<u8>, length: usize) -> io::Result<()> {
    let mut filled = bytes.len();
    bytes.resize(length, 0);
    while filled < length {
        match reader.read(&mut bytes[filled..]) {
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
    // If no thread can be started, the sender is dropped and the wait fails.
    drop(std::thread::Builder::new().spawn(move || drop(sender.send(work()))));
    loop {
        match receiver.recv_timeout(WAIT_BETWEEN_CHECKS) {
            Ok(outcome) => return Ok(outcome),
            Err(RecvTimeoutError::Timeout) => stop.check()?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Fault::new("the pipe could not be read: save its data as a file"));
            }
        }
    }
}

/// The system's words, without its error number.
fn plain(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_owned()
}
