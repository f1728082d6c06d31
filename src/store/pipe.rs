//! A look at the start of a stream that can be read only once.

use std::io::{self, Cursor, Read};
use std::sync::{Arc, Mutex};

use lrid_core::parallel::lock;

use crate::Stream;

/// Keeps all that is read through it.
#[derive(Clone)]
struct Recorder(Arc<Mutex<(Stream, Vec<u8>)>>);

impl Read for Recorder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (stream, seen) = &mut *lock(&self.0);
        let length = stream.read(buffer)?;
        seen.extend(&buffer[..length]);
        if length == 0 && !buffer.is_empty() {
            // A terminal would wait for a second end of input.
            *stream = Box::new(io::empty());
        }
        Ok(length)
    }
}

/// What `look` makes of the stream, and the stream from its start again.
pub fn peek<T>(stream: Stream, look: impl FnOnce(Stream) -> T) -> (T, Stream) {
    let recorder = Recorder(Arc::new(Mutex::new((stream, Vec::new()))));
    let outcome = look(Box::new(recorder.clone()));
    let ended: Stream = Box::new(io::empty());
    let (rest, seen) = std::mem::replace(&mut *lock(&recorder.0), (ended, Vec::new()));
    (outcome, Box::new(Cursor::new(seen).chain(rest)))
}
