//! Reads ranges of a remote object in few requests, and fetches little that is not wanted.
//!
//! A reader that knows its ranges asks for them together. For any other, the size of a request
//! grows while its reads follow each other closely, and falls back when they jump.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use lrid_core::parallel::lock;

use super::{Object, Requests};
use crate::limits::MAX_RECENT_BYTES;
use crate::problem::Problem;
use crate::turns::charge;
use crate::waiting::Pending;

const MIN_WINDOW: u64 = 4 << 10;
const MAX_WINDOW: u64 = 4 << 20;
const GROWTH: u64 = 8;
/// So many windows are asked for beyond the one that is being read.
const WINDOWS_AHEAD: usize = 3;
/// An object or a part up to this size is fetched whole.
const SMALL_BYTES: u64 = 128 << 10;
/// A read that skips no more than this follows closely.
const CLOSE_BYTES: u64 = 32 << 10;
/// Ranges that are asked for together are joined across a gap up to this size.
const JOINED_BYTES: u64 = 4 << 10;
const MAX_RECENT_PIECE: usize = 256 << 10;

/// Where some bytes start, and the bytes.
type Piece = (u64, Bytes);

fn from(at: u64, (start, bytes): (&u64, &Bytes)) -> Option<Bytes> {
    let offset = at.checked_sub(*start).filter(|offset| *offset < bytes.len() as u64)?;
    Some(bytes.slice(offset as usize..))
}

/// The latest small pieces of all objects. What a layout has peeked at is soon read again.
#[derive(Default)]
pub(super) struct Recent {
    pieces: BTreeMap<(Arc<str>, u64), Bytes>,
    order: VecDeque<(Arc<str>, u64)>,
    bytes: usize,
}

impl Recent {
    fn get(&self, path: &Arc<str>, at: u64) -> Option<Bytes> {
        let mut before = self.pieces.range((Arc::clone(path), 0)..=(Arc::clone(path), at)).rev();
        // A short piece may lie inside a longer one.
        before.by_ref().take(4).find_map(|((_, start), bytes)| from(at, (start, bytes)))
    }

    fn keep(&mut self, path: &Arc<str>, start: u64, bytes: &Bytes) {
        // Each has a cost of its own, however small it is.
        let cost = |bytes: Bytes| bytes.len() + 256;
        let key = (Arc::clone(path), start);
        self.bytes += cost(bytes.clone());
        match self.pieces.insert(key.clone(), bytes.clone()) {
            Some(earlier) => self.bytes -= cost(earlier),
            None => self.order.push_back(key),
        }
        while self.bytes > MAX_RECENT_BYTES
            && let Some(oldest) = self.order.pop_front()
        {
            self.bytes -= self.pieces.remove(&oldest).map_or(0, cost);
        }
    }
}

/// One reader's way through an object.
pub(crate) struct View {
    requests: Arc<Requests>,
    path: Arc<str>,
    object: Arc<Object>,
    /// Those that were asked for together, in order.
    fetched: Vec<Piece>,
    ahead: Mutex<Ahead>,
}

#[derive(Default)]
struct Ahead {
    current: Option<Piece>,
    window: u64,
    coming: VecDeque<(Range<u64>, Pending<io::Result<Bytes>>)>,
}

impl View {
    /// The most that one reader holds of an object that it reads from start to end.
    pub const BYTES: u64 = MAX_WINDOW * (WINDOWS_AHEAD as u64 + 1);

    pub fn new(requests: Arc<Requests>, path: String, object: Object) -> Self {
        let (fetched, ahead) = Default::default();
        Self { requests, path: path.into(), object: Arc::new(object), fetched, ahead }
    }

    pub fn afresh(&self) -> Self {
        Self {
            requests: Arc::clone(&self.requests),
            path: Arc::clone(&self.path),
            object: Arc::clone(&self.object),
            fetched: Vec::new(),
            ahead: Mutex::default(),
        }
    }

    fn request(&self, range: Range<u64>) -> io::Result<Pending<io::Result<Bytes>>> {
        let (path, object) = (Arc::clone(&self.path), Arc::clone(&self.object));
        let requests = Arc::clone(&self.requests);
        self.requests.start(move |client| {
            let bytes = client.read(&path, &object, range.clone())?;
            if bytes.len() as u64 != range.end - range.start {
                return Err(Problem::Changed.into());
            }
            if bytes.len() <= MAX_RECENT_PIECE {
                lock(&requests.recent).keep(&path, range.start, &bytes);
            }
            Ok(bytes)
        })
    }

    fn known(&self, at: u64) -> Option<Bytes> {
        let before = self.fetched[..self.fetched.partition_point(|it| it.0 <= at)].last();
        let fetched = before.and_then(|(start, bytes)| from(at, (start, bytes)));
        fetched.or_else(|| lock(&self.requests.recent).get(&self.path, at))
    }

    /// A view that holds these ranges, which are fetched at the same time.
    pub fn with_ranges(&self, mut ranges: Vec<Range<u64>>) -> io::Result<Self> {
        ranges.sort_unstable_by_key(|range| range.start);
        let (mut view, mut wanted) = (self.afresh(), Vec::<Range<u64>>::new());
        for range in ranges.into_iter().filter(|range| !range.is_empty()) {
            let known = self.known(range.start);
            match (known.filter(|it| it.len() as u64 >= range.end - range.start), wanted.last_mut())
            {
                (Some(bytes), _) => view.fetched.push((range.start, bytes)),
                (_, Some(last)) if range.start <= last.end + JOINED_BYTES => {
                    last.end = last.end.max(range.end);
                }
                _ => wanted.push(range),
            }
        }
        charge(wanted.iter().map(|range| range.end - range.start).sum());
        let windows = wanted.into_iter().flat_map(|Range { start, end }| {
            (start..end).step_by(MAX_WINDOW as usize).map(move |at| at..end.min(at + MAX_WINDOW))
        });
        let started = windows.map(|window| Ok((window.start, self.request(window)?)));
        for (start, pending) in started.collect::<io::Result<Vec<_>>>()? {
            view.fetched.push((start, pending.wait()??));
        }
        view.fetched.sort_unstable_by_key(|(start, _)| *start);
        Ok(view)
    }

    /// Some bytes from `at` on. The reader wants `length` of them now, and none outside `part`.
    pub fn some(&self, at: u64, length: u64, part: Range<u64>) -> io::Result<Bytes> {
        let ahead = &mut *lock(&self.ahead);
        let current = ahead.current.as_ref();
        if let Some(bytes) =
            current.and_then(|it| from(at, (&it.0, &it.1))).or_else(|| self.known(at))
        {
            return Ok(bytes);
        }
        let end = current.map(|(start, bytes)| start + bytes.len() as u64);
        let is_close = end.is_some_and(|end| (end..=end + CLOSE_BYTES).contains(&at));
        let grown = if is_close { ahead.window * GROWTH } else { MIN_WINDOW };
        ahead.window = grown.max(length).min(MAX_WINDOW);
        ahead.coming.retain(|(range, _)| is_close && range.end > at);
        if part.end - part.start <= SMALL_BYTES {
            ahead.window = SMALL_BYTES;
        }
        let count = if is_close && ahead.window == MAX_WINDOW { 1 + WINDOWS_AHEAD } else { 1 };
        let mut next = ahead.coming.back().map_or(at, |(range, _)| range.end);
        while ahead.coming.len() < count && next < part.end {
            let range = next..part.end.min(next + ahead.window);
            next = range.end;
            ahead.coming.push_back((range.clone(), self.request(range)?));
        }
        ahead.current = None;
        let (range, pending) = ahead.coming.pop_front().ok_or(io::ErrorKind::UnexpectedEof)?;
        let (start, bytes) = ahead.current.insert((range.start, pending.wait()??));
        Ok(from(at, (start, bytes)).ok_or(io::ErrorKind::UnexpectedEof)?)
    }
}
