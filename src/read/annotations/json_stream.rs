//! Walks a JSON document of any size through a window that holds a value or two.

use jiter::JiterError;
use memchr::memchr_iter;

use crate::fault::{AnnotationError, Fault, Result};
use crate::limits::MAX_ANNOTATION_BYTES;
use crate::nested::json_text::{broken_at, is_early_end, leading_entries, parser};
use crate::source::Source;
use lrid_core::parallel::Stop;

const WINDOW_BYTES: usize = 1 << 18;
/// A fault this near the end of the window may be no more than a word that is cut in two.
const LONGEST_WORD: usize = 16;

type Members<'a, const N: usize> = [Option<&'a [u8]>; N];

pub struct JsonStream<'a> {
    source: Source,
    stop: &'a Stop<'a>,
    window: Vec<u8>,
    /// The next byte in the window.
    at: usize,
    has_ended: bool,
    /// A byte of the window, and the number of its line.
    counted: (usize, u64),
}

impl<'a> JsonStream<'a> {
    pub fn new(source: Source, stop: &'a Stop<'a>) -> Self {
        Self { source, stop, window: Vec::new(), at: 0, has_ended: false, counted: (0, 1) }
    }

    pub fn bytes_read(&self) -> u64 {
        self.source.take_progress()
    }

    /// That of the next byte.
    pub fn line(&mut self) -> u64 {
        let (from, line) = self.counted;
        let more = memchr_iter(b'\n', &self.window[from..self.at]).count();
        self.counted = (self.at, line + more as u64);
        self.counted.1
    }

    pub fn locate(&mut self, fault: impl Into<Fault>) -> Fault {
        Fault { line: Some(self.line()), ..fault.into() }
    }

    fn broken(&mut self, ahead: usize, reason: String) -> Fault {
        let flaw = broken_at(&self.window, self.at + ahead, reason);
        self.at = flaw.at.max(self.at);
        self.locate(*flaw.cause)
    }

    /// Drops what is behind, and at least doubles the rest.
    fn refill(&mut self) -> Result<()> {
        let kept = self.window.len() - self.at;
        if kept > MAX_ANNOTATION_BYTES {
            return Err(self.locate(AnnotationError::LargeValue));
        }
        self.counted = (0, self.line());
        self.window.drain(..std::mem::take(&mut self.at));
        let length = (2 * kept).clamp(WINDOW_BYTES, MAX_ANNOTATION_BYTES + 1);
        self.has_ended = self.source.fill(&mut self.window, length, self.stop)?;
        Ok(())
    }

    /// Goes to the next byte that is no space.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            self.at = self.window.len() - self.window[self.at..].trim_ascii_start().len();
            if self.at < self.window.len() || self.has_ended {
                return Ok(self.window.get(self.at).copied());
            }
            self.refill()?;
        }
    }

    /// Takes one of these marks, and returns it.
    pub fn mark(&mut self, marks: &[u8]) -> Result<u8> {
        match self.peek()? {
            Some(mark) if marks.contains(&mark) => {
                self.at += 1;
                Ok(mark)
            }
            Some(_) => Err(self.broken(0, format!("expected `{}`", char::from(marks[0])))),
            None => Err(self.broken(0, "it ends too early".into())),
        }
    }

    pub fn finish(&mut self) -> Result<()> {
        self.peek()?.map_or(Ok(()), |_| Err(self.broken(0, "trailing characters".into())))
    }

    /// Calls `read` at each item of the list or object that starts here, between these marks.
    pub fn each(
        &mut self,
        [open, close]: [u8; 2],
        mut read: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.mark(&[open])?;
        if self.peek()? == Some(close) {
            return self.mark(&[close]).map(drop);
        }
        loop {
            read(self)?;
            if self.mark(&[b',', close])? == close {
                return Ok(());
            }
        }
    }

    /// Takes a value, and gives it as it is written. If it is an object, the members that have these
    /// keys come with it.
    pub fn value<const N: usize>(&mut self, keys: [&str; N]) -> Result<(&[u8], Members<'_, N>)> {
        self.peek()?;
        let (length, spans) = loop {
            let (json, mut spans) = (&self.window[self.at..], [None; N]);
            let mut keep = |key: &[u8], value: &[u8]| {
                if let Some(nth) = keys.iter().position(|wanted| wanted.as_bytes() == key) {
                    spans[nth] = Some((value.as_ptr().addr() - json.as_ptr().addr(), value.len()));
                }
            };
            match length_of(json, &mut keep) {
                // A number may go on.
                Ok(length) if length < json.len() || self.has_ended => break (length, spans),
                Err(error) if self.has_ended || !may_be_cut(&error, json) => {
                    return Err(self.broken(error.index, error.error_type.to_string()));
                }
                _ => self.refill()?,
            }
        };
        let json = &self.window[self.at..self.at + length];
        self.at += length;
        Ok((json, spans.map(|span| span.map(|(start, length)| &json[start..start + length]))))
    }
}

fn may_be_cut(error: &JiterError, json: &[u8]) -> bool {
    is_early_end(error) || error.index + LONGEST_WORD >= json.len()
}

fn length_of(
    json: &[u8],
    visit: &mut impl FnMut(&[u8], &[u8]),
) -> std::result::Result<usize, JiterError> {
    match plain_object(json, visit) {
        Some(length) => Ok(length),
        None => leading_entries(json, |key, value| visit(key.unwrap_or_default(), value)),
    }
}

/// The quick way through an object. It gives up at whatever is unusual or wrong.
#[inline]
fn plain_object(json: &[u8], visit: &mut impl FnMut(&[u8], &[u8])) -> Option<usize> {
    let mut rest = json.strip_prefix(b"{")?;
    loop {
        let key = rest.trim_ascii_start().strip_prefix(b"\"")?;
        let (key, after) = key.split_at(key.iter().position(|&it| it == b'"' || it == b'\\')?);
        let value = after.strip_prefix(b"\":")?.trim_ascii_start();
        let length = lists_of_numbers(value).or_else(|| {
            let mut parser = parser(value);
            parser.next_skip().ok().map(|()| parser.current_index())
        })?;
        visit(key, &value[..length]);
        match value[length..].trim_ascii_start() {
            [b',', more @ ..] => rest = more,
            [b'}', more @ ..] => return Some(json.len() - more.len()),
            _ => return None,
        }
    }
}

/// The length of a list that has only lists and the characters of numbers in it. Polygons are most
/// of a file, and nothing that is counted can hide in them, so their numbers are not parsed.
#[inline]
fn lists_of_numbers(json: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (0, 0_usize);
    loop {
        match json.get(at)? {
            b'[' => depth += 1,
            b']' if depth == 1 => return Some(at + 1),
            b']' => depth = depth.checked_sub(1)?,
            _ => return None,
        }
        at += 1 + numbers_ahead(&json[at + 1..])?;
    }
}

/// How many bytes are digits, signs, points, commas and spaces. `None` near the end of the text.
#[inline]
fn numbers_ahead(text: &[u8]) -> Option<usize> {
    let is_space = |byte: u8| (byte == b' ') | (byte == b'\n') | (byte == b'\r') | (byte == b'\t');
    let fits = |byte: u8| (byte.wrapping_sub(b'+') <= b'9' - b'+') | is_space(byte);
    text.as_chunks::<16>().0.iter().enumerate().find_map(|(nth, chunk)| {
        let mut misfits = [0; 16];
        for (error, &byte) in misfits.iter_mut().zip(chunk) {
            *error = if fits(byte) { 0 } else { u8::MAX };
        }
        let misfits = u128::from_le_bytes(misfits);
        (misfits != 0).then(|| 16 * nth + misfits.trailing_zeros() as usize / 8)
    })
}
